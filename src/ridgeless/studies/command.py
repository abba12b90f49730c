"""How a study declares its command. It imports no NumPy, so that `--help` is instant."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ridgeless.options import Option, Options, declared

if TYPE_CHECKING:
    from ridgeless.studies.result import Output


@dataclass(frozen=True)
class Call:
    """What a command was asked to do.

    Attributes
    ----------
    files : sequence of str
        Those typed, or else those of the settings file.
    typed, stored : mapping
        The options that were typed, and those of the settings file. `typed` also has the output
        folder's `checkpoint`, any cluster's `client`, and whether to show `progress`.
    tell : function
        Prints notes on standard error, such as how the files were read.
    settings, out : Path or None
        The settings file and the output folder, if there are any.
    """

    files: Sequence[str]
    typed: Mapping[str, object]
    stored: Mapping[str, object]
    tell: Callable[[Iterable[str]], None]
    settings: Path | None = None
    out: Path | None = None

    def keywords(self, group: type[Options]) -> dict[str, Any]:
        """Those of a group's options that were given. A typed one wins over a stored one."""
        given = {**self.stored, **self.typed}
        return {name: given[name] for name in declared(group) if name in given}


@dataclass(frozen=True, kw_only=True)
class Command:
    """A command. Its flags, its settings file and its page of the reference follow from this.

    Attributes
    ----------
    name, summary, description : str
        The summary is its line in the list of commands, and the description opens its help.
    options : sequence of classes of Options
    run : function
        Calls the study's public function, which it imports only then.
    files : {"none", "one", "several"}
        How many files follow the command. `files_help` describes them.
    study : str
        The study that its settings are for, if it shares them with another command.
    also_stored : sequence of classes of Options
        The options that such shared settings may hold for the other commands.
    only_typed : sequence of str
        Options that it does not take from a settings file.
    writes : sequence of str
        Files that it is sure to write, so that a folder can be refused before the work.
    has_default_folder : bool
        Whether it writes to ``out/NAME`` when `--out` is left out.
    json_paths : mapping
        Keys to add to the JSON, each with the file in the output folder that it names.
    closing : function, optional
        Of the result and the output folder: a last note, such as where a file is.
    offers_forecast : bool
        Whether it ends by saying how to forecast from its settings.
    variants : sequence of Command
        Commands that take its place when `--settings` names the settings of their `study`.
    """

    name: str
    summary: str
    description: str
    options: Sequence[type[Options]]
    run: Callable[[Call], Output]
    files: Literal["none", "one", "several"] = "none"
    files_help: str = ""
    study: str = ""
    also_stored: Sequence[type[Options]] = ()
    only_typed: Sequence[str] = ()
    writes: Sequence[str] = ("report.html",)
    has_default_folder: bool = True
    json_paths: Mapping[str, str] = field(default_factory=lambda: {"report": "report.html"})
    closing: Callable[[Any, Path], str] | None = None
    offers_forecast: bool = False
    variants: Sequence[Command] = ()

    @property
    def declarations(self) -> list[Option]:
        """Its options, once each."""
        return _declarations(self.options)

    @property
    def flags(self) -> list[Option]:
        """Those of its options that can be typed."""
        return [option for option in self.declarations if option.kind.in_shell]

    @property
    def storable(self) -> list[Option]:
        """The options that its settings file may hold."""
        return _declarations([*self.options, *self.also_stored])


def _declarations(groups: Iterable[type[Options]]) -> list[Option]:
    by_name: dict[str, Option] = {}
    for group in groups:
        for name, option in declared(group).items():
            by_name.setdefault(name, option)
    return list(by_name.values())
