"""Options as a settings file: TOML, with a table for each section.

A path is stored relative to the file, so that a project can move.
"""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ridgeless.errors import OptionError
from ridgeless.files import read_bytes
from ridgeless.options.declaring import Option

SETTINGS_FILE = "settings.toml"
# The study that a file is for, unless it names another.
TIMING = "backtest"


@dataclass(frozen=True)
class Stored:
    """What a settings file holds, with absolute paths."""

    path: Path | None = None
    files: list[str] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)
    in_python: list[str] = field(default_factory=list)  # Options that the file could not hold.

    def require_objects(self, given: Mapping[str, object]) -> None:
        """Refuse to go on without a model or scores that the stored run had as Python objects."""
        for name in self.in_python:
            if given.get(name) is None:
                raise OptionError(
                    f"The run that wrote {self.path} got its {name} in Python, and no settings "
                    f"file can hold that. Pass {name} again."
                )


def settings_file(path: str | os.PathLike[str]) -> Path:
    """The file that a path means: itself, or the one in an output folder."""
    named = Path(path).expanduser()
    return named / SETTINGS_FILE if named.is_dir() else named


def stored_study(path: str | os.PathLike[str]) -> str:
    """The study that a settings file is for."""
    return str(_document(settings_file(path)).get("study", TIMING))


def read_settings(path: str | os.PathLike[str], study: str, options: Sequence[Option]) -> Stored:
    """Read a file that must be for this study, and may set only these options."""
    file = settings_file(path)
    document = _document(file)
    written_for = document.pop("study", None)
    if written_for not in (None, study):
        raise OptionError(
            f"{file} holds the settings of another study. Pass it to: ridgeless {written_for}"
        )
    files = document.pop("files", [])
    if not isinstance(files, list) or not all(isinstance(name, str) for name in files):
        raise OptionError(f'In {file}, files is {files!r}. Write it as files = ["data.csv"].')
    in_python = document.pop("passed_in_python", [])
    if not isinstance(in_python, list):
        raise OptionError(f"In {file}, passed_in_python must be a list of names.")
    folder = file.parent.resolve()
    sections = _by_section(options)
    values = {}
    for section, table in document.items():
        if section not in sections or not isinstance(table, dict):
            raise OptionError(
                f"{file} has {section!r} at the top. Put each setting under one of: "
                f"{', '.join(f'[{name}]' for name in sections)}."
            )
        for name, value in table.items():
            if name not in sections[section]:
                raise OptionError(
                    f"{file} has no setting {name!r} under [{section}]. The settings there: "
                    f"{', '.join(sections[section])}."
                )
            is_path = sections[section][name].kind.names_path(value)
            values[name] = _absolute(value, folder) if is_path else value
    return Stored(
        file, [_absolute(name, folder) for name in files], values, list(map(str, in_python))
    )


def settings_text(
    study: str,
    files: Sequence[str],
    options: Mapping[str, Option],
    values: Mapping[str, object],
    folder: Path,
    in_python: Sequence[str] = (),
) -> str:
    """The content of a settings file in `folder`. TOML has no None, so those are left out."""
    import tomli_w

    folder = folder.resolve()
    sections: dict[str, dict[str, object]] = {}
    for name, value in values.items():
        option = options[name]
        if value is None or option.section is None:
            continue
        if option.kind.names_path(value):
            value = _relative(str(value), folder)
        sections.setdefault(option.section, {})[name] = value
    top: dict[str, object] = {} if study == TIMING else {"study": study}
    top["files"] = [_relative(file, folder) for file in files]
    if in_python:
        top["passed_in_python"] = list(in_python)
    return tomli_w.dumps({**top, **sections})


def _document(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_bytes(file).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise OptionError(f"{file} is not valid TOML: {error}. Correct it.") from None


def _by_section(options: Sequence[Option]) -> dict[str, dict[str, Option]]:
    sections: dict[str, dict[str, Option]] = {}
    for option in options:
        if option.section is not None and option.kind.in_shell:
            sections.setdefault(option.section, {})[option.name] = option
    return sections


def _absolute(file: str, folder: Path) -> str:
    return os.path.normpath(folder / Path(file).expanduser())


def _relative(file: str, folder: Path) -> str:
    # Only the folder is resolved, so that a link to the latest data stays one.
    path = Path(file).expanduser()
    path = path.parent.resolve() / path.name
    # Every system reads forward slashes, and only Windows reads its own.
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
