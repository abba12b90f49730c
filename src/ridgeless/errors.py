"""What the library raises. Each message says what was found and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class RidgelessError(Exception):
    """A failure that the user can act on; the command line prints it without a traceback."""


class InputError(RidgelessError, ValueError):
    """Data or settings that cannot give a right answer."""


class RidgelessWarning(UserWarning):
    """The result is right, but may not be what the user meant to ask for."""


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Put the file's name in front of any `InputError` that does not have one yet."""
    try:
        yield
    except InputError as error:
        is_named = str(error).startswith("Could not use")
        raise error if is_named else InputError(f"Could not use {file}. {error}") from None
