"""What the library raises and warns of. Each message says what was found and what to do."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import ClassVar, Literal

# What a note or a warning is about.
NoteKind = Literal[
    "file", "dates", "units", "sample", "missing", "left_out", "timing", "leak", "model", "machine"
]


class RidgelessError(Exception):
    """A failure that the user can act on. The command line prints it without a traceback.

    Its `kind` lets a program tell failures apart without reading their text.
    """

    kind: ClassVar[str] = "system"


class InputError(RidgelessError, ValueError):
    """Data or settings that cannot give a right answer."""

    kind = "data"
    file: str | None = None  # The file at fault, once the message names it.


class OptionError(InputError):
    """An option with a wrong value, or one that clashes with another."""

    kind = "option"


class FileError(InputError):
    """A file that is missing, damaged or ambiguous, or that would be lost."""

    kind = "file"


class LimitError(InputError):
    """A job that is too large for a stated limit or for this machine's memory."""

    kind = "limit"


class RidgelessWarning(UserWarning):
    """The result is right, but may not be what the user meant to ask for."""

    def __init__(self, message: str, kind: NoteKind = "sample") -> None:
        super().__init__(message)
        self.kind = kind


class Note(str):
    """A sentence on how data were read, with the `kind` of thing that it is about."""

    kind: NoteKind

    def __new__(cls, text: str, kind: NoteKind = "sample") -> "Note":
        note = super().__new__(cls, text)
        note.kind = kind
        return note


def warn(kind: NoteKind, message: str) -> Note:
    """Warn at the line that called the library, and return the message as a note."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and _is_ours(frame):
        frame = frame.f_back
        level += 1
    warnings.warn(RidgelessWarning(message, kind), stacklevel=level)
    return Note(message, kind)


def _is_ours(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("ridgeless", "contextlib", "functools")


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Put the file's name in front of any `InputError` that names no file yet."""
    try:
        yield
    except InputError as error:
        if error.file is None:
            error.file = str(file)
            error.args = (f"Could not use {file}. {error}",)
        raise
