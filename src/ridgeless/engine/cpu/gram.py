"""Gram matrices of `LANES` consecutive windows, stored as packed lower triangles."""

import math
from typing import Any

from ridgeless.engine.cpu.compiling import helper, inlined, named_for
from ridgeless.engine.cpu.simd import (
    AVX512,
    Pointer,
    at,
    filled,
    gather,
    if_greater,
    is_single,
    rows,
    scatter,
    sqrt,
)
from ridgeless.engine.windows import CONSTANT_VARIANCE, SINGLE_VARIANCE

# A panel holds this many features of a window, row by row.
DEPTH = 40
PACKED_TOGETHER = 4 if AVX512 else 2
_TOGETHER = rows(PACKED_TOGETHER)
# A tile's sums, and the values they need, fill the registers.
_HEIGHT, _WIDTH = (4, 6) if AVX512 else (4, 3)
LEAST_ORDER = _HEIGHT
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
    span: int,
    rescale: bool,
) -> None:
    """Write `count` columns of a window as `panel[row][stride]`; see `windows.window_rows`.

    Works on whole groups of `PACKED_TOGETHER` columns, so both buffers need that slack.
    """
    root, degrees = math.sqrt(window), window - 1.0
    to_mean, to_centre, constant = 1 / window, 1 / (window + root), CONSTANT_VARIANCE * degrees
    totals, scales = at(panel, (window - 1) * stride), at(panel, window * stride)
    # One loop divides and the other takes roots, so that each hides behind other work.
    for first in range(0, count, PACKED_TOGETHER):
        source, unpaired = at(columns, first * length), 1 - window % 2
        # Sums about a value inside the window cannot cancel, however large the mean.
        anchor = gather(source, _TOGETHER, length)
        total = anchor - gather(at(source, unpaired), _TOGETHER, length)
        odd_squares, even_squares = total * total, filled(panel, PACKED_TOGETHER, 0.0)
        for row in range(unpaired + 1, window, 2):
            odd = anchor - gather(at(source, row), _TOGETHER, length)
            even = anchor - gather(at(source, row + 1), _TOGETHER, length)
            total += odd + even
            odd_squares += odd * odd
            even_squares += even * even
        spread = odd_squares + even_squares - total * total * to_mean
        if is_single(spread):
            spread += SINGLE_VARIANCE * degrees * anchor * anchor
        inverse = if_greater(spread, constant * anchor * anchor, degrees / spread, 0.0)
        scatter(at(totals, first), _TOGETHER, 1, total)
        scatter(
            at(scales, first),
            _TOGETHER,
            1,
            inverse if rescale else filled(panel, PACKED_TOGETHER, 1.0),
        )
    following = sqrt(gather(scales, _TOGETHER, 1))
    for first in range(0, count, PACKED_TOGETHER):
        source, target, scale = at(columns, first * length), at(panel, first), following
        if first + PACKED_TOGETHER < count:
            following = sqrt(gather(at(scales, first + PACKED_TOGETHER), _TOGETHER, 1))
        anchor, total = gather(source, _TOGETHER, length), gather(at(totals, first), _TOGETHER, 1)
        mean, centre = (anchor - total * to_mean) * scale, (anchor - total * to_centre) * scale
        test = gather(at(source, span), _TOGETHER, length)
        scatter(at(totals, first), _TOGETHER, 1, mean * root)
        scatter(at(scales, first), _TOGETHER, 1, test * scale - mean)
        for row in range(1, window):
            value = gather(at(source, row), _TOGETHER, length)
            scatter(at(target, (row - 1) * stride), _TOGETHER, 1, value * scale - centre)


def _tile(cells: list[tuple[int, int]], diagonal: bool) -> Any:
    """A kernel that adds a panel's products to these cells, counted from a corner."""
    in_gram = tuple((i, i * (i + 1) // 2 + j) for i, j in cells)
    left_rows, right_rows = tuple((i, 0) for i, _ in cells), tuple((j, 0) for _, j in cells)
    count = len(cells)

    def add_tile(gram: Pointer, panel: Pointer, depth: int, row: int, column: int) -> None:
        corner = at(gram, triangle(row) + column)
        left = at(panel, row * DEPTH)
        right = left if diagonal else at(panel, column * DEPTH)
        sums = filled(gram, count, 0.0)
        # In float32 each panel is summed by itself, so that small terms do not meet a large total.
        if not is_single(sums):
            sums = gather(corner, in_gram, row)
        for k in range(depth):
            sums += gather(at(right, k), right_rows, DEPTH) * gather(at(left, k), left_rows, DEPTH)
        if is_single(sums):
            sums += gather(corner, in_gram, row)
        scatter(corner, in_gram, row, sums)

    return helper(named_for((cells, diagonal), add_tile))


def _rectangle(width: int) -> Any:
    return _tile([(i, j) for i in range(_HEIGHT) for j in range(width)], diagonal=False)


_add_wide, _add_pair, _add_column = _rectangle(_WIDTH), _rectangle(2), _rectangle(1)


def _triangle(heights: range) -> Any:
    return _tile([(i, j) for i in heights for j in range(i + 1)], diagonal=True)


_add_diagonal, _add_first_three = _triangle(range(_HEIGHT)), _triangle(range(3))
_add_fourth_and_fifth, _add_fifth_and_sixth = _triangle(range(3, 5)), _triangle(range(4, 6))


@helper
def add_panel(gram: Pointer, panel: Pointer, order: int, depth: int) -> None:
    """Add the products of `order` rows of `panel[row][DEPTH]`, over their first `depth` entries.

    Both must have room for at least `LEAST_ORDER` rows.
    """
    # A tile of few cells waits on its own sums, so leftover rows join the first tiles.
    spare = order % _HEIGHT
    if spare % 2:
        _add_first_three(gram, panel, depth, 0, 0)
    else:
        _add_diagonal(gram, panel, depth, 0, 0)
    if spare == 1 and order > _HEIGHT:
        _add_fourth_and_fifth(gram, panel, depth, 0, 0)
    elif spare == 2 and order > _HEIGHT:
        _add_fifth_and_sixth(gram, panel, depth, 0, 0)
    for top in range(spare if spare == 3 else spare + _HEIGHT, order, _BAND):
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
