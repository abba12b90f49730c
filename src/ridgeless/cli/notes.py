"""Warnings and the account of how files were read, each said once on standard error."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_warned: set[str] = set()


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Show each distinct warning once, without the source line that raised it."""
    _warned.clear()
    with warnings.catch_warnings():
        warnings.showwarning = _show
        yield


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(message, file=sys.stderr)


def describe(notes: Iterable[str]) -> None:
    """Print the notes of a reading, less those that it has just warned of."""
    print("\n".join(line for line in notes if line not in _warned), file=sys.stderr)


def _show(message: Warning | str, *_where: object, **_options: object) -> None:
    if str(message) not in _warned:
        _warned.add(str(message))
        print(f"Note: {message}", file=sys.stderr)
