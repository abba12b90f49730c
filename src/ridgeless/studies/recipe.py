"""How to repeat a result: the command, the files and the options that gave it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ridgeless.files import read_bytes, write_file
from ridgeless.options import Option, Options, declared
from ridgeless.options.flags import flag_words
from ridgeless.options.settings import settings_text

# These describe the data as they are today, and would not hold for the next download.
_NEVER_STORED = ("last_complete",)
# Without these, the same settings would quietly run another model.
_REPLACE_THE_MODEL = ("model", "scores")


@dataclass(frozen=True)
class Recipe:
    """A run's options as plain values. It keeps none of the data alive.

    Attributes
    ----------
    command : str
        The command that repeats the run.
    study : str
        The study that its settings file is for. Commands that share their settings have one name.
    files : tuple of str
        The files that follow the command.
    options, values : mapping
        By name, each option's declaration and its value.
    in_memory : tuple of str
        The inputs that Python passed as objects, which no command can name.
    """

    command: str
    study: str
    files: tuple[str, ...]
    options: Mapping[str, Option]
    values: Mapping[str, object]
    in_memory: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        command: str,
        *groups: Options,
        study: str | None = None,
        files: Sequence[str | os.PathLike[str]] = (),
        in_memory: Sequence[str] = (),
    ) -> "Recipe":
        """Collect the options of these groups.

        Spell out the defaults that were used, so that no upgrade or new column changes the model.
        """
        options: dict[str, Option] = {}
        values: dict[str, object] = {}
        objects = list(in_memory)
        for group in groups:
            for name, option in declared(type(group)).items():
                value = option.kind.stored(getattr(group, name))
                if option.section is None:
                    continue
                if not _is_plain(value):
                    objects.append(name)
                elif option.kind.in_shell:
                    options[name] = option
                    is_path = option.kind.names_path(value)
                    values[name] = _from_anywhere(str(value)) if is_path else value
        paths = tuple(map(_from_anywhere, files))
        return cls(command, study or command, paths, options, values, tuple(objects))

    @property
    def inputs(self) -> list[str]:
        """Every file that the run read."""
        return [*self.files, *self._paths().values()]

    def with_flags(self) -> str:
        """The command, with a flag for each option. It is run in the folder of the data."""
        names = {name: Path(path).name for name, path in self._paths().items()}
        files = [Path(file).name for file in self.files]
        flags = flag_words(self.options, {**self.values, **names})
        return self._completed(shlex.join(["ridgeless", self.command, *files, *flags]))

    def with_settings(self, settings: Path) -> str:
        """The command, with the settings file that `write` wrote."""
        typed = {name: self.values[name] for name in _NEVER_STORED if name in self.values}
        words = ["ridgeless", self.command, "--settings", settings.name]
        words += flag_words(self.options, typed)
        return self._completed(f"{shlex.join(words)}, in this folder")

    def write(self, path: Path, source: Path | None = None) -> Path:
        """Write the settings file at its `place`, and return that."""
        place = self.place(path, source)
        if source is None or not _is_same_file(place, source):
            write_file(place, self._content(path.parent))
        return place

    def place(self, path: Path, source: Path | None) -> Path:
        """Where the settings go: at `path`, unless that would replace their `source`.

        A source in the same folder that says the same already stands for them.
        """
        if source is None:
            return path
        is_beside = source.parent.resolve() == path.parent.resolve()
        if is_beside and read_bytes(source) == self._content(path.parent):
            return path.with_name(source.name)
        for taken in (path, *path.parent.glob(f"{path.stem}.used*.toml")):
            if _is_same_file(taken, source):
                return taken.with_suffix(".used.toml")
        return path

    def _content(self, folder: Path) -> bytes:
        values = {name: v for name, v in self.values.items() if name not in _NEVER_STORED}
        objects = [name for name in _REPLACE_THE_MODEL if name in self.in_memory]
        text = settings_text(self.study, self.files, self.options, values, folder, objects)
        return text.encode(errors="replace")

    def _paths(self) -> dict[str, str]:
        return {
            name: str(value)
            for name, value in self.values.items()
            if self.options[name].kind.names_path(value)
        }

    def _completed(self, command: str) -> str:
        if not self.in_memory:
            return command
        return f"{command}. It also needs what was passed in Python: {', '.join(self.in_memory)}"


def _is_same_file(path: Path, other: Path) -> bool:
    return path.exists() and path.samefile(other)


def _from_anywhere(path: str | os.PathLike[str]) -> str:
    """An absolute path, since the working directory may change before the settings are written."""
    return os.fspath(Path(path).expanduser().absolute())


def _is_plain(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_plain, value.values()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
