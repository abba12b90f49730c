"""What makes two models the same, for the name of a checkpoint."""

import sys
from collections.abc import Mapping
from functools import partial
from types import CodeType, FunctionType

import joblib

_DEEPEST = 12


def describe(value: object, depth: int = 0) -> object:
    """Plain values that change with a model's parameters, its code or its library's version.

    A `repr` would not do: it cuts long parameters short, and gives a function only its name.
    """
    if depth > _DEEPEST:
        return None
    inner = partial(describe, depth=depth + 1)
    if isinstance(value, type):
        own = [base for base in value.__mro__ if base is value or _version(base) is None]
        members = [each for base in own for each in vars(base).values()]
        methods = [each for each in members if isinstance(each, FunctionType)]
        code = [inner([method.__code__, _globals_used(method)]) for method in methods]
        return value.__qualname__, _version(value), code
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = [value.__defaults__, value.__kwdefaults__]
        return inner([value.__code__, defaults, cells, _globals_used(value)])
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, inner(value.co_consts)
    if isinstance(value, partial):
        return inner([value.func, value.args, value.keywords])
    if isinstance(value, Mapping):
        return sorted((repr(key), inner(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if hasattr(value, "get_params"):
        return inner([type(value), value.get_params(deep=False)])
    if hasattr(value, "fit"):
        return inner([type(value), vars(value)])
    return joblib.hash(value)


def _version(value: type | FunctionType) -> object:
    """That of the library in which it is defined, or None for a user's own code."""
    package = sys.modules.get((value.__module__ or "").partition(".")[0])
    return getattr(package, "__version__", None)


def _globals_used(function: FunctionType) -> dict[str, object]:
    """The constants and functions that a user's own function reads from its module."""
    if _version(function) is not None:
        return {}
    found = {name: function.__globals__.get(name) for name in function.__code__.co_names}
    kinds = int | float | str | FunctionType
    return {name: each for name, each in found.items() if isinstance(each, kinds)}
