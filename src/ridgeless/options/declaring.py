"""How an option is declared: as a field of a frozen dataclass, with its kind and its help."""

import dataclasses
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, TypeVar

from ridgeless.options.kinds import Kind

_Group = TypeVar("_Group", bound="Options")
_KEY = "option"
_declared: dict[type["Options"], dict[str, "Option"]] = {}


@dataclass(frozen=True)
class Option:
    """An option's declaration. `declared` fills in its name and its group."""

    default: object
    kind: Kind
    help: str
    details: str = ""
    default_text: str = ""
    flag_name: str = ""
    allows_none: bool = False
    name: str = ""
    title: str = ""
    section: str | None = None

    @property
    def flag(self) -> str:
        """The option as it is typed in a shell."""
        return "--" + (self.flag_name or self.name).replace("_", "-")

    @property
    def shown_default(self) -> str:
        """The default in words. It is empty where leaving the option out needs no comment."""
        if self.default_text or self.default is None:
            return self.default_text
        if isinstance(self.default, bool):
            return "yes" if self.default else "no"
        return " ".join(self.kind.to_words(self.default))

    def checked(self, value: object) -> object:
        """The value as it will be used. None is allowed where it is the default."""
        if value is None and (self.default is None or self.allows_none):
            return None
        return self.kind.check(self.name, value)


def option(
    default: object,
    kind: Kind,
    help: str,
    *,
    details: str = "",
    default_text: str = "",
    flag: str = "",
) -> Any:
    """Declare a field of an `Options` dataclass.

    Parameters
    ----------
    default : object
        None stands for a default that depends on the data.
    kind : Kind
        What values it takes, which gives its check and how it is typed.
    help : str
        A phrase that a newcomer understands without the manual.
    details : str
        Full sentences for the docstring and the reference, which `--help` leaves out.
    default_text : str
        The default in words, where its value would say too little.
    flag : str
        The name in a shell, if it differs from the field's.
    """
    return _field(Option(default, kind, help, details, default_text, flag))


def inherited(group: type["Options"], name: str, default: object, default_text: str = "") -> Any:
    """Declare another group's option again, with a default that suits this study."""
    original = declared(group)[name]
    allows_none = original.default is None
    changed = dataclasses.replace(
        original, default=default, default_text=default_text, allows_none=allows_none
    )
    return _field(changed)


def _field(declaration: Option) -> Any:
    metadata = {_KEY: declaration}
    if isinstance(declaration.default, dict):
        return dataclasses.field(default_factory=declaration.default.copy, metadata=metadata)
    return dataclasses.field(default=declaration.default, metadata=metadata)


@dataclass(frozen=True)
class Options:
    """A group of options, checked when it is made. A study's request inherits several groups.

    `title` heads the group in `--help`. `section` names its table in a settings file, and is None
    for options that change no result. A rule that spans options goes in `__post_init__`, after
    a call of `super().__post_init__()`.
    """

    title: ClassVar[str] = "options"
    section: ClassVar[str | None] = "model"
    # For a request, `takes` sets this to the arguments as the caller passed them.
    passed: ClassVar[Mapping[str, Any]] = MappingProxyType({})

    def __post_init__(self) -> None:
        for name, declaration in declared(type(self)).items():
            object.__setattr__(self, name, declaration.checked(getattr(self, name)))

    def values(self, group: type["Options"] | None = None) -> dict[str, Any]:
        """The options by name, or only those of one group."""
        return {name: getattr(self, name) for name in declared(group or type(self))}

    def part(self, group: type[_Group]) -> _Group:
        """One of the groups that this inherits, on its own."""
        return group(**self.values(group))


def declared(group: type[Options]) -> dict[str, Option]:
    """A class's options by name: its own first, then those of each base class in turn."""
    if group not in _declared:
        _declared[group] = _collect(group)
    return _declared[group]


def _collect(group: type[Options]) -> dict[str, Option]:
    fields = {field.name: field for field in dataclasses.fields(group) if _KEY in field.metadata}
    owners: dict[str, type[Options]] = {}
    for base in group.__mro__:
        for name in inspect.get_annotations(base):
            if name in fields and issubclass(base, Options):
                # An option that is declared again stays in the group that first declared it.
                owners.pop(name, None)
                owners[name] = base
    found = {}
    for name, owner in owners.items():
        declaration: Option = fields[name].metadata[_KEY]
        found[name] = dataclasses.replace(
            declaration,
            name=name,
            title=declaration.title or owner.title,
            section=declaration.section if declaration.name else _section(owner),
        )
    return found


def _section(group: type[Options]) -> str | None:
    """A section of None is not inherited, or a request's own options could go unstored."""
    return group.section or vars(group).get("section", Options.section)
