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
        package = sys.modules.get(value.__module__.partition(".")[0])
        methods = [each for each in vars(value).values() if isinstance(each, FunctionType)]
        code = [inner(method.__code__) for method in methods]
        return value.__qualname__, getattr(package, "__version__", None), code
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return inner([value.__code__, value.__defaults__, cells])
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
