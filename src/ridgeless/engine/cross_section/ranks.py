"""Ranks along the rows of a table, with exact ties.

NumPy sorts plain integers with SIMD several times faster than it finds an order. So each value is
rounded to a key whose low bits hold its place, and the few that round alike are then compared.

This is the compiled twin of `data.stocks.ranking.ranks`, several times faster on bounded values
such as features. Reading cannot use it: loading it takes most of a second, and a heavy tail makes
most values round alike.
"""

import numpy as np

from ridgeless.engine.arrays import Array, namespace
from ridgeless.engine.cpu.compiling import SOURCES, kernel

# Longer rows would leave a 32-bit key too few bits to tell the values apart.
_LONGEST_SHORT_KEYS = 1 << 15


def centred_ranks(table: Array) -> Array:
    """Centred ranks along each row: (rank - 0.5) / n - 0.5, averaged over ties.

    `table` may be overwritten.
    """
    xp, count = namespace(table), table.shape[1]
    if xp is np:
        return assign_by_rank(table, (np.arange(count) + 0.5) / count - 0.5)
    table = table.contiguous()
    ordered = table.sort(1).values
    below = xp.searchsorted(ordered, table, out_int32=True)
    below += xp.searchsorted(ordered, table, out_int32=True, right=True)
    return (below - count).to(table.dtype) / (2 * count)


def assign_by_rank(table: np.ndarray, by_rank: np.ndarray) -> np.ndarray:
    """Replace the k-th smallest of each row by `by_rank[k]`, in place.

    Tied values get the mean of theirs. The values must be finite.
    """
    count = table.shape[1]
    keys = np.empty(table.shape, np.int32 if count <= _LONGEST_SHORT_KEYS else np.int64)
    place_bits = (count - 1).bit_length()
    levels = 2.0 ** min(8 * keys.itemsize - 1 - place_bits, 40) - 1
    lows = table.min(1).astype(float)
    scales = levels / np.maximum(table.max(1) - lows, 1e-250)
    for_kernels = _whole_rows(table)
    _pack(keys, for_kernels, lows, scales, place_bits)
    keys.sort()
    _settle(keys, for_kernels, by_rank, place_bits)
    return table


def _whole_rows(table: np.ndarray) -> np.ndarray:
    """A view that takes in any padding between the rows, which lets loops over it vectorise."""
    if table.flags.c_contiguous:
        return table
    shape = (len(table), table.strides[0] // table.itemsize)
    assert table.strides[1] == table.itemsize
    return np.lib.stride_tricks.as_strided(table, shape)


def _entry_points(sources: int) -> tuple[Array, Array]:
    def pack(
        keys: np.ndarray, table: np.ndarray, lows: np.ndarray, scales: np.ndarray, place_bits: int
    ) -> int:
        for row in range(len(keys)):
            low, scale = lows[row], scales[row]
            for place in range(keys.shape[1]):
                level = keys.dtype.type((table[row, place] - low) * scale)
                keys[row, place] = level << place_bits | place
        return sources

    def settle(keys: np.ndarray, table: np.ndarray, by_rank: np.ndarray, place_bits: int) -> int:
        count, mask = keys.shape[1], (1 << place_bits) - 1
        for row in range(len(keys)):
            order, values, start = keys[row], table[row], 0
            while start < count:
                # Nearly every key differs from the next. Unsigned places need no checks.
                key = order[start]
                while start + 1 < count:
                    following = order[np.uint64(start + 1)]
                    if key ^ following <= mask:
                        break
                    values[np.uint64(key & mask)] = by_rank[np.uint64(start)]
                    key, start = following, start + 1
                stop = start + 1
                while stop < count and order[start] ^ order[stop] <= mask:
                    key, slot = order[stop], stop
                    while slot > start and values[order[slot - 1] & mask] > values[key & mask]:
                        order[slot] = order[slot - 1]
                        slot -= 1
                    order[slot] = key
                    stop += 1
                while start < stop:
                    value, end, total = values[order[start] & mask], start + 1, by_rank[start]
                    while end < stop and values[order[end] & mask] == value:
                        total += by_rank[end]
                        end += 1
                    for tied in range(start, end):
                        values[order[tied] & mask] = total / (end - start)
                    start = end
        return sources

    return kernel(pack), kernel(settle)


_pack, _settle = _entry_points(SOURCES)
