"""Ranks within each period, a few columns at a time.

`ranks` takes any values and needs only NumPy. Its compiled twin for a model's features is
`engine.cross_section.ranks`.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ridgeless.machine.threads import in_threads

_COLUMNS_AT_ONCE = 4
_CELLS_AT_ONCE = 2**15  # Enough to spare Python's overhead, and few enough to stay in the cache.
_MISSING = np.finfo(float).max


def rank_columns(
    load: Callable[[str], np.ndarray], names: Sequence[str], offsets: np.ndarray, threads: int
) -> np.ndarray:
    """The columns' `ranks` within the periods that `offsets` bound, as float32 (rows, names)."""
    ranked = np.empty((offsets[-1], len(names)), np.float32)
    if not names:
        return ranked
    width = int(max(_COLUMNS_AT_ONCE, _CELLS_AT_ONCE // (offsets[-1] / len(offsets)) // 4))

    periods = [slice(start, stop) for start, stop in pairwise(offsets.tolist())]

    def by_column(rows: slice) -> np.ndarray:
        # Written row by row, each group of columns would touch all of the memory again.
        return ranked[rows].reshape(len(names), -1)

    def rank_group(first: int) -> None:
        columns = [load(name) for name in names[first : first + width]]
        for rows in periods:
            by_column(rows)[first : first + width] = ranks(np.array([c[rows] for c in columns]))

    def transpose(rows: slice) -> None:
        ranked[rows] = by_column(rows).T.copy()

    list(in_threads(rank_group, range(0, len(names), width), threads))
    list(in_threads(transpose, periods, threads))
    return ranked


def ranks(values: np.ndarray) -> np.ndarray:
    """Centred ranks along each row: (rank - 0.5) / n - 0.5, averaged over ties. NaN gives 0."""
    values = np.clip(values, -_MISSING / 2, _MISSING / 2)
    order, ordered = _sort(np.fmin(values, _MISSING, out=values))
    result = np.zeros(values.size, np.float32)
    untied = np.arange(0.5, values.shape[1])
    for places, row in zip(order, ordered, strict=True):
        known = int(row.searchsorted(_MISSING))
        if not known:
            continue
        is_new = row[1:known] != row[: known - 1]
        if is_new.all():
            result[places[:known]] = (untied[:known] / known - 0.5).astype(np.float32)
        else:
            edges = np.concatenate([[0], np.flatnonzero(is_new) + 1, [known]])
            shared = ((edges[1:] + edges[:-1]) / 2 / known - 0.5).astype(np.float32)
            result[places[:known]] = shared.repeat(edges[1:] - edges[:-1])
    return result.reshape(values.shape)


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
