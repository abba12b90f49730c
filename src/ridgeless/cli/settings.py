"""The settings file that `backtest` and `audit` write, and that they and `forecast` read."""

import argparse
import os
import shlex
import tomllib
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import tomli_w

from ridgeless.cli.inputs import read_options, reclaim_files
from ridgeless.data.options import ReadOptions
from ridgeless.data.reading import Reading
from ridgeless.errors import InputError
from ridgeless.files import read_bytes, write_file
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.job import Comparisons
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.presets import preset
from ridgeless.studies.backtest.settings import Settings

SETTINGS_FILE = "settings.toml"
AUDIT_SETTINGS_FILE = "audit.toml"
_KINDS = {
    "read": ReadOptions,
    "model": RollingOptions,
    "trading": TradingRule,
    "report": Comparisons,
}
_KEYS = {
    section: [f.name for f in fields(kind) if f.name not in ("weights", "return_weights")]
    for section, kind in _KINDS.items()
} | {"audit": ["tests", "average", "refits", "refit_draws", "nagel"]}


@dataclass(frozen=True)
class Request:
    """What was asked for. The dictionaries hold keywords of a study."""

    files: list[str]
    read: ReadOptions
    model: dict[str, Any]
    trading: dict[str, Any]
    report: dict[str, Any]
    audit: dict[str, Any]
    settings_file: Path | None = None

    @property
    def inputs(self) -> list[str | Path]:
        """Every file that the run reads."""
        named = (*self.files, self.read.welch_goyal, self.settings_file)
        return [file for file in named if isinstance(file, str | Path)]

    def notes(self, data: Reading) -> tuple[str, ...]:
        """How the files were read, and which row forecasts which."""
        return data.notes_for(self.model.get("horizon", 1), self.model.get("execution_lag", 0))


def request(arguments: argparse.Namespace, only_typed: tuple[str, ...] = ()) -> Request:
    """The typed options, over those of any preset, over those of any settings file.

    The reading options in `only_typed` are not taken from the file.
    """
    reclaim_files(arguments)
    for file in arguments.files:
        if file.lower().endswith(".toml"):
            raise InputError(f"{file} holds settings, not data. Pass it as --settings {file}.")
    source = None if arguments.settings is None else Path(arguments.settings).expanduser()
    if source is not None and source.is_dir():
        source /= SETTINGS_FILE
    stored = {} if source is None else _load(source)
    typed = {} if arguments.preset is None else preset(arguments.preset)
    typed |= {name: value for name, value in vars(arguments).items() if value is not None}
    model, trading, report, audit = (
        stored.get(section, {}) | {key: typed[key] for key in _KEYS[section] if key in typed}
        for section in ("model", "trading", "report", "audit")
    )
    kept = {key: value for key, value in stored.get("read", {}).items() if key not in only_typed}
    read = read_options(arguments, ReadOptions(**kept))
    files = arguments.files or stored.get("files", [])
    return Request(files, read, model, trading, report, audit, source)


def settings_path(folder: Path, asked: Request, name: str = SETTINGS_FILE) -> Path:
    """Where the run's settings go: under `name`, or beside the file that they were read from."""
    path, source = folder / name, asked.settings_file
    if source is None:
        return path
    for read_from in (path, *folder.glob(f"{path.stem}.used*.toml")):
        if read_from.exists() and read_from.samefile(source):
            return read_from.with_suffix(".used.toml")
    return path


def settings_command(command: str, path: Path, asked: Request) -> str:
    """The command that repeats a run from the settings that it wrote."""
    words = ["ridgeless", command, "--settings", path.name]
    if asked.read.last_complete:  # The file leaves it out.
        words.append("--last-complete")
    return f"{shlex.join(words)}, in this folder"


def write_settings(path: Path, asked: Request, data: Reading, used: Settings) -> Path:
    """Spell out the defaults and predictors, so that no upgrade or new column changes the model.

    Returns the file that holds them: `path`, or the one beside it that they were read from if that
    says the same already.
    """
    folder = path.parent.resolve()
    read = replace(data.pinned, last_complete=False)  # It will not hold for the next download.
    if isinstance(read.welch_goyal, str):
        read = replace(read, welch_goyal=_relative(read.welch_goyal, folder))
    model = {key: getattr(used, key) for key in _KEYS["model"]}
    model["gamma"] = asked.model.get("gamma", "auto")
    if used.features == "kernel":
        del model["sizes"]
    document = {
        "files": [_relative(file, folder) for file in asked.files],
        "read": {key: value for key, value in asdict(read).items() if value is not None},
        "model": model,
        "trading": asdict(TradingRule(**asked.trading)),
    }
    if data.returns.ndim == 1:
        document["report"] = asdict(Comparisons(**asked.report))
    if asked.audit:
        document["audit"] = asked.audit
    content, source = tomli_w.dumps(document).encode(errors="replace"), asked.settings_file
    if source is not None and source.parent.resolve() == folder and read_bytes(source) == content:
        return path.with_name(source.name)
    return write_file(path, content)


def _load(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct it.") from None
    files = stored.pop("files", [])
    if not isinstance(files, list) or not all(isinstance(file, str) for file in files):
        raise InputError(f'In {path}, files is {files!r}. Write it as files = ["data.csv"].')
    for section, values in stored.items():
        if section not in _KEYS or not isinstance(values, dict):
            raise InputError(
                f"{path} has {section!r} at the top. Put each setting under one of: "
                f"{', '.join(f'[{name}]' for name in _KEYS)}."
            )
        if unknown := values.keys() - _KEYS[section]:
            raise InputError(
                f"{path} has no setting {min(unknown)!r} under [{section}]. The settings there: "
                f"{', '.join(_KEYS[section])}."
            )
    folder = path.parent.resolve()
    if isinstance(goyal := stored.get("read", {}).get("welch_goyal"), str):
        stored["read"]["welch_goyal"] = _absolute(goyal, folder)
    return stored | {"files": [_absolute(file, folder) for file in files]}


def _absolute(file: str, folder: Path) -> str:
    return os.path.normpath(folder / Path(file).expanduser())


def _relative(file: str, folder: Path) -> str:
    """From the settings file, so that a project can move. A link to the latest data stays one."""
    path = Path(file).expanduser()
    path = path.parent.resolve() / path.name
    # Every system reads forward slashes, and only Windows reads its own.
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()
