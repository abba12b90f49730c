"""What the library raises. Each message says what was found and what to do."""


class RidgelessError(Exception):
    """A failure that the user can act on; the command line prints it without a traceback."""


class InputError(RidgelessError, ValueError):
    """Data or settings that cannot give a right answer."""


class RidgelessWarning(UserWarning):
    """The result is right, but may not be what the user meant to ask for."""
