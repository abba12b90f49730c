"""Checks of single values. Each returns the value as it will be used."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, TypeGuard

from ridgeless.errors import OptionError


def whole_number(name: str, value: object, least: int) -> int:
    """The value as an int. 1e6 is accepted, but 1.5 and True are not."""
    if not is_finite(value) or int(value) != value or value < least:
        raise OptionError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def switch(name: str, value: object) -> bool:
    """The value as a bool. Text is refused, since "False" would count as true."""
    plain = _as_python(value)
    if not isinstance(plain, Integral) or plain not in (0, 1):
        raise OptionError(f"{name} must be True or False; got {value!r}.")
    return bool(plain)


def one_of(name: str, value: object, *choices: str) -> str:
    """The value, if it is among these words."""
    if not isinstance(value, str) or value not in choices:
        quoted = [f'"{choice}"' for choice in choices]
        allowed = " or ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
        raise OptionError(f"{name} must be {allowed}; got {value!r}.")
    return value


def is_finite(value: object) -> TypeGuard[float]:
    """Whether the value is a finite number, and not a bool."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return isinstance(value, Integral) or math.isfinite(value)


def listed(values: object) -> list[Any]:
    """The items of a sequence or an array, or a single value as a list of one."""
    plain = _as_python(values)
    if isinstance(plain, Iterable) and not isinstance(plain, str):
        return list(plain)
    return [plain]


def at_least_one(name: str, values: object) -> list[Any]:
    """The items of an option that may not be empty."""
    items = listed(values)
    if not items:
        raise OptionError(f"{name} is empty. Give at least one value, or leave it out.")
    return items


def _as_python(value: object) -> object:
    """An array as a list, and one of NumPy's scalars as Python's own."""
    return value.__array__().tolist() if hasattr(value, "__array__") else value
