"""Refuses options that would have no effect."""

from collections.abc import Iterable

from ridgeless.errors import OptionError
from ridgeless.options.declaring import Options, declared


def changed(options: Options, names: Iterable[str]) -> list[str]:
    """Those of these options whose value is not their default."""
    known = declared(type(options))
    return [n for n in names if _differs(getattr(options, n), known[n].checked(known[n].default))]


def _differs(value: object, default: object) -> bool:
    # An array of weights has no single answer to `!=`.
    return value is not None if default is None else value != default


def refuse_changed(options: Options, names: Iterable[str], reason: str) -> None:
    """Stop if any of these options is set. `reason` completes a sentence that starts with it."""
    found = changed(options, names)
    if found:
        raise OptionError(f"{declared(type(options))[found[0]].flag} {reason}")
