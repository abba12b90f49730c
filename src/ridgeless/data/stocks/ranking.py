"""Ranks within each period, a column at a time.

`ranks` takes any values and needs only NumPy. Its compiled twin for a model's features is
`engine.cross_section.ranks`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ridgeless.machine.threads import in_threads

# With fewer, threads spend their time waiting for Python's lock. More would not stay in the cache.
_CELLS_AT_ONCE = 2**17
_MISSING = np.finfo(float).max


class _Stretch(NamedTuple):
    """Periods that are ranked together, as the rows of a table that gaps make rectangular."""

    rows: slice
    is_filled: np.ndarray  # (periods, stocks of the fullest)


def rank_columns(
    load: Callable[[str], np.ndarray], names: Sequence[str], offsets: np.ndarray, threads: int
) -> np.ndarray:
    """The columns' `ranks` within the periods that `offsets` bound, as float32 (rows, names)."""
    ranked = np.empty((offsets[-1], len(names)), np.float32)
    if not ranked.size:
        return ranked
    stretches = _stretches(offsets)

    def by_column(rows: slice) -> np.ndarray:
        # Written row by row, each column would touch all of the memory again.
        return ranked[rows].reshape(len(names), -1)

    def rank_column(place: int) -> None:
        column = load(names[place])
        for rows, is_filled in stretches:
            table = np.full(is_filled.shape, np.nan)
            table[is_filled] = column[rows]
            by_column(rows)[place] = ranks(table)[is_filled]

    def transpose(stretch: _Stretch) -> None:
        ranked[stretch.rows] = by_column(stretch.rows).T.copy()

    list(in_threads(rank_column, range(len(names)), threads))
    list(in_threads(transpose, stretches, threads))
    return ranked


def ranks(values: np.ndarray) -> np.ndarray:
    """Centred ranks along each row: (rank - 0.5) / n - 0.5, averaged over ties. NaN gives 0."""
    if not values.size:
        return np.empty(values.shape, np.float32)
    rows, length = values.shape
    values = np.clip(values, -_MISSING / 2, _MISSING / 2)
    order, ordered = _sort(np.fmin(values, _MISSING, out=values))
    # Equal values of a row form a run, and each takes the middle of it.
    flat = ordered.ravel()
    is_edge = np.empty(values.size + 1, bool)
    is_edge[1:-1] = flat[1:] != flat[:-1]
    is_edge[::length] = True
    edges = np.flatnonzero(is_edge)
    middles = ((edges[1:] + edges[:-1]) / 2).repeat(edges[1:] - edges[:-1]).reshape(values.shape)
    middles -= length * np.arange(rows)[:, None]
    is_known = ordered < _MISSING
    middles /= np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    middles -= 0.5
    result = np.empty(values.size, np.float32)
    result[order] = np.where(is_known, middles.astype(np.float32), 0)
    return result.reshape(values.shape)


def _stretches(offsets: np.ndarray) -> list[_Stretch]:
    counts = np.diff(offsets)
    step = max(_CELLS_AT_ONCE // int(counts.max()), 1)
    stretches = []
    for first in range(0, len(counts), step):
        own = counts[first : first + step]
        rows = slice(offsets[first], offsets[first + len(own)])
        stretches.append(_Stretch(rows, np.arange(own.max()) < own[:, None]))
    return stretches


def _sort(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat places that sort each row of finite values, and the sorted rows.

    NumPy sorts values several times faster than it argsorts, so each value carries its place in
    its last bits. Should those bits have mattered, the rows are sorted again.
    """
    rows, length = values.shape
    mask, starts = (1 << length.bit_length()) - 1, length * np.arange(rows)[:, None]
    keys = values.view(np.int64) & ~mask
    keys |= np.arange(length)
    keys.view(float).sort()
    keys &= mask
    keys += starts
    ordered = values.take(keys)
    if (ordered[:, 1:] < ordered[:, :-1]).any():
        keys = values.argsort() + starts
        ordered = values.take(keys)
    return keys, ordered
