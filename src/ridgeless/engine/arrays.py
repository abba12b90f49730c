"""Lets one function serve NumPy arrays on a CPU and PyTorch tensors on a GPU."""

import sys
from typing import Any, TypeAlias

Array: TypeAlias = Any


def namespace(array: Array) -> Any:
    """The module, `numpy` or `torch`, that an array belongs to."""
    return sys.modules[type(array).__module__.partition(".")[0]]
