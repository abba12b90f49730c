"""Lets one function serve NumPy arrays on a CPU and PyTorch tensors on a GPU."""

import sys
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any

_CACHED_VALUES = 1 << 14


def namespace(array: Array) -> Any:
    """The module, `numpy` or `torch`, that an array belongs to."""
    return sys.modules[type(array).__module__.partition(".")[0]]


def to_numpy(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


def cast(array: Array, dtype: object) -> Array:
    """The array as `dtype`, which may be a name; a copy only if that is a change."""
    xp = namespace(array)
    return xp.asarray(array, dtype=getattr(xp, dtype) if isinstance(dtype, str) else dtype)


def zeros(like: Array, *shape: int) -> Array:
    """Zeros with the type and device of `like`."""
    return namespace(like).zeros(shape, dtype=like.dtype, device=like.device)


def identity(like: Array) -> Array:
    """The identity matrix with the length, type and device of `like`."""
    return namespace(like).eye(len(like), dtype=like.dtype, device=like.device)


def row_blocks(table: Array) -> list[slice]:
    """Slices of rows whose temporaries stay in a CPU's cache; a GPU takes all rows at once."""
    on_cpu = isinstance(table, np.ndarray)
    step = max(_CACHED_VALUES // table.shape[1], 1) if on_cpu else len(table)
    return [slice(start, start + step) for start in range(0, len(table), step)]


def two_sum(x: Array, y: Array) -> tuple[Array, Array]:
    """A rounded sum, and exactly what the rounding dropped (Knuth)."""
    total = x + y
    kept = total - x
    return total, (x - (total - kept)) + (y - kept)


def selection(mask: np.ndarray) -> slice | list[int]:
    """An index of the true places: a slice, which copies nothing, if they are consecutive."""
    places = np.flatnonzero(mask)
    if len(places) and places[-1] - places[0] == len(places) - 1:
        return slice(int(places[0]), int(places[-1]) + 1)
    return places.tolist()


def split(whole: range, longest: int, multiple: int = 1) -> list[range]:
    """Nearly equal parts of about `longest` items at most, cut at multiples of `multiple`."""
    parts = -(-len(whole) // max(longest, 1))
    step = round_up(-(-len(whole) // max(parts, 1)), multiple)
    return [whole[start : start + step] for start in range(0, len(whole), max(step, 1))]


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
