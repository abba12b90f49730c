"""Phrases that messages share."""

from collections.abc import Iterable


def option(name: str) -> str:
    """An option as messages name it, for users of Python and of the command line alike."""
    return f"{name} (--{name.replace('_', '-')})"


def listing(names: Iterable[str], most: int = 30) -> str:
    """The names with commas between them, cut short after `most`."""
    names = list(names)
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown
