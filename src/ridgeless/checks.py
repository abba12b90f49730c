"""Checks of options, each of which returns the value as it will be used."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from ridgeless.errors import InputError


def whole_number(name: str, value: Any, least: int) -> int:
    """`value` as an int; 1e6 is accepted, 1.5 and True are not."""
    whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not whole or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    return int(value)


def switch(name: str, value: Any) -> bool:
    """`value` as a bool. Text is refused, since "False" would count as true."""
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def one_of(name: str, value: Any, *choices: str) -> str:
    """`value`, if it is among these words."""
    if not isinstance(value, str) or value not in choices:
        others = ", ".join(f'"{choice}"' for choice in choices[:-1])
        raise InputError(f'{name} must be {others} or "{choices[-1]}"; got {value!r}.')
    return value


def size_grid(sizes: Any) -> tuple[int, ...]:
    """Distinct sizes in rising order."""
    values = at_least_one("sizes", sizes)
    return tuple(sorted({whole_number("Each of sizes", size, least=1) for size in values}))


def ridge_grid(ridge: Any) -> tuple[float, ...]:
    """Distinct penalties in rising order."""
    values = at_least_one("ridge", ridge)
    for value in values:
        if not is_finite(value) or value < 0:
            raise InputError(
                f"ridge must hold finite numbers from 0 (ridgeless) upward; got {value!r}."
            )
    return tuple(sorted({float(value) for value in values}))


def gamma_values(gamma: Any) -> tuple[float, ...]:
    """One bandwidth or a mixture, in the order given."""
    values = at_least_one("gamma", gamma)
    for value in values:
        if not is_finite(value) or value <= 0:
            raise InputError(
                f'gamma must be "auto", a positive number or a list of them; got {value!r}.'
            )
    return tuple(float(value) for value in values)


def is_finite(value: Any) -> bool:
    """Whether it is a finite number, and no bool."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def listed(values: Any) -> list[Any]:
    """The items of a sequence or array, or a single value as a list of one."""
    if hasattr(values, "__array__"):
        values = np.asarray(values).tolist()
    return list(values) if np.iterable(values) and not isinstance(values, str) else [values]


def at_least_one(name: str, values: Any) -> list[Any]:
    """`listed`, for an option that may not be empty."""
    if not (items := listed(values)):
        raise InputError(f"{name} is empty. Give at least one value, or leave it out.")
    return items
