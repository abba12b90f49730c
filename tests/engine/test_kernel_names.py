"""Cached machine code is linked by name, so no two compiled functions may share one."""

import importlib
import pkgutil
from collections import Counter

from numba.core.dispatcher import Dispatcher

from ridgeless import engine


def test_each_compiled_function_has_a_name_of_its_own():
    functions = set()
    for module in pkgutil.walk_packages(engine.__path__, "ridgeless.engine."):
        if ".gpu" not in module.name:
            members = vars(importlib.import_module(module.name)).values()
            functions |= {each.py_func for each in members if isinstance(each, Dispatcher)}
    names = Counter((function.__module__, function.__qualname__) for function in functions)
    assert len(names) > 20
    assert [name for name, count in names.items() if count > 1] == []
