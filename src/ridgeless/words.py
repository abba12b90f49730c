"""Phrases that messages share."""

from collections.abc import Iterable


def option(name: str) -> str:
    """An option as messages name it, for users of Python and of the command line alike."""
    return f"{name} (--{name.replace('_', '-')})"


def listing(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
