"""Gram matrices of `LANES` consecutive windows, stored as packed lower triangles."""

import math
from typing import Any

from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.simd import (
    AVX512,
    Pointer,
    at,
    full,
    gather,
    if_greater,
    rows,
    scatter,
    sqrt,
)
from ridgeless.engine.windows import CONSTANT_VARIANCE

# A panel holds this many features of a window, row by row.
DEPTH = 48
PACKED_TOGETHER = 4
_TOGETHER = rows(PACKED_TOGETHER)
# A tile's sums, and the values they need, fill the registers.
_HEIGHT, _WIDTH = (4, 6) if AVX512 else (4, 3)
# Rows that stay in the first-level cache while the rest of the panel streams past.
_BAND = 2 * _HEIGHT


@inlined
def triangle(order: int) -> int:
    """Where row `order` of a packed lower triangle starts."""
    return order * (order + 1) >> 1


@helper
def pack(
    panel: Pointer,
    stride: int,
    columns: Pointer,
    length: int,
    count: int,
    window: int,
    rescale: bool,
) -> None:
    """Write `count` columns of a window as `panel[row][stride]`; see `windows.window_rows`.

    Works on whole groups of `PACKED_TOGETHER` columns, so both buffers need that slack.
    """
    root = math.sqrt(window)
    to_mean, to_centre, to_variance = 1 / window, 1 / (window + root), 1 / (window - 1)
    for first in range(0, count, PACKED_TOGETHER):
        source, target = at(columns, first * length), at(panel, first)
        # Sums about a value inside the window cannot cancel, however large the mean.
        anchor = gather(source, _TOGETHER, length)
        total, squares = full(PACKED_TOGETHER, 0.0), full(PACKED_TOGETHER, 0.0)
        for row in range(1, window):
            step = gather(at(source, row), _TOGETHER, length) - anchor
            total += step
            squares += step * step
        scale = full(PACKED_TOGETHER, 1.0)
        if rescale:
            variance = (squares - total * total * to_mean) * to_variance
            floor = CONSTANT_VARIANCE * anchor * anchor
            scale = if_greater(variance, floor, 1.0 / sqrt(variance), 0.0)
        mean, centre = anchor + total * to_mean, anchor + total * to_centre
        for row in range(1, window):
            value = gather(at(source, row), _TOGETHER, length)
            scatter(at(target, (row - 1) * stride), _TOGETHER, 1, (value - centre) * scale)
        scatter(at(target, (window - 1) * stride), _TOGETHER, 1, mean * root * scale)
        test = gather(at(source, window), _TOGETHER, length)
        scatter(at(target, window * stride), _TOGETHER, 1, (test - mean) * scale)


def _tile(cells: list[tuple[int, int]], diagonal: bool) -> Any:
    """A kernel that adds a panel's products to these cells, counted from a corner."""
    in_gram = tuple((i, i * (i + 1) // 2 + j) for i, j in cells)
    left_rows, right_rows = tuple((i, 0) for i, _ in cells), tuple((j, 0) for _, j in cells)

    def add_tile(gram: Pointer, panel: Pointer, depth: int, row: int, column: int) -> None:
        corner = at(gram, triangle(row) + column)
        left = at(panel, row * DEPTH)
        right = left if diagonal else at(panel, column * DEPTH)
        sums = gather(corner, in_gram, row)
        for k in range(depth):
            sums += gather(at(right, k), right_rows, DEPTH) * gather(at(left, k), left_rows, DEPTH)
        scatter(corner, in_gram, row, sums)

    return helper(add_tile)


def _rectangle(width: int) -> Any:
    return _tile([(i, j) for i in range(_HEIGHT) for j in range(width)], diagonal=False)


_add_wide, _add_pair, _add_column = _rectangle(_WIDTH), _rectangle(2), _rectangle(1)
_add_one, _add_two, _add_three, _add_diagonal = (
    _tile([(i, j) for i in range(height) for j in range(i + 1)], diagonal=True)
    for height in range(1, _HEIGHT + 1)
)


@helper
def add_panel(gram: Pointer, panel: Pointer, order: int, depth: int) -> None:
    """Add the products of `order` rows of `panel[row][DEPTH]`, over their first `depth` entries."""
    spare = order % _HEIGHT
    if spare == 1:
        _add_one(gram, panel, depth, 0, 0)
    elif spare == 2:
        _add_two(gram, panel, depth, 0, 0)
    elif spare == 3:
        _add_three(gram, panel, depth, 0, 0)
    for top in range(spare, order, _BAND):
        bottom = min(top + _BAND, order)
        shared = top // _WIDTH * _WIDTH
        for column in range(0, shared, _WIDTH):
            for row in range(top, bottom, _HEIGHT):
                _add_wide(gram, panel, depth, row, column)
        for row in range(top, bottom, _HEIGHT):
            column = shared
            while row - column >= _WIDTH:
                _add_wide(gram, panel, depth, row, column)
                column += _WIDTH
            while row - column >= 2:
                _add_pair(gram, panel, depth, row, column)
                column += 2
            if column < row:
                _add_column(gram, panel, depth, row, column)
            _add_diagonal(gram, panel, depth, row, row)
