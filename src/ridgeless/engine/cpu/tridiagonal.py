"""Householder reduction of `LANES` symmetric matrices to tridiagonal form, without branches.

Rows are eliminated from the last upward. The last diagonal entry is never touched, so it may
dwarf the others at no cost in accuracy. Each pass over the matrix applies the previous step's
update, `A -= v w' + w v'`, and multiplies by the next reflector, `p = A u`.
"""

from typing import Any

import numpy as np

from ridgeless.engine.cpu.compiling import helper, inlined, named_for
from ridgeless.engine.cpu.gram import triangle
from ridgeless.engine.cpu.simd import (
    AVX512,
    Pointer,
    Stack,
    add_products,
    at,
    filled,
    gather,
    if_greater,
    is_single,
    rows,
    scatter,
    sqrt,
)

# The four working vectors are interleaved, so that one register addresses them all.
_V, _W, _U, _P, SLOTS = range(5)
_HEIGHT = 4 if AVX512 else 3
_PAIR = rows(2)
# Below this a row is zero already, and its reflector would overflow.
_NEGLIGIBLE, _SINGLE_NEGLIGIBLE = 1e-290, 1e-30


def _row_pass(height: int) -> Any:
    """A kernel for `height` rows of the pass, which adds their share of u'Au to `form`."""
    block = rows(height)
    column = tuple((i, i * (i + 1) // 2) for i in range(height))
    cells = [(i, j) for i in range(height) for j in range(i + 1)]
    lower = tuple((i, i * (i + 1) // 2 + j) for i, j in cells)
    cell_rows, cell_columns = tuple((i, 0) for i, _ in cells), tuple((j, 0) for _, j in cells)
    symmetric = tuple(
        tuple(lower[cells.index((max(i, j), min(i, j)))] for i in range(height))
        for j in range(height)
    )

    def row_pass(matrix: Pointer, work: Pointer, row: int, form: Stack) -> Stack:
        start, own = at(matrix, triangle(row)), at(work, row * SLOTS)
        v, w = gather(at(own, _V), block, SLOTS), gather(at(own, _W), block, SLOTS)
        u = gather(at(own, _U), block, SLOTS)
        p = filled(work, height, 0.0)
        for j in range(row):
            other = at(work, j * SLOTS)
            entries = gather(at(start, j), column, row) - v * other[_W] - w * other[_V]
            scatter(at(start, j), column, row, entries)
            p += entries * other[_U]
            other[_P] = add_products(other[_P], entries, u)

        corner = at(start, row)
        square = gather(corner, lower, row)
        square -= gather(at(own, _V), cell_rows, SLOTS) * gather(at(own, _W), cell_columns, SLOTS)
        square -= gather(at(own, _W), cell_rows, SLOTS) * gather(at(own, _V), cell_columns, SLOTS)
        scatter(corner, lower, row, square)
        within = p
        for j in range(height):
            within += gather(corner, symmetric[j], row) * own[j * SLOTS + _U]
        scatter(at(own, _P), block, SLOTS, within)
        return add_products(form, within + p, u)

    return inlined(named_for(height, row_pass))


_pass_one, _pass_two, _pass_block = _row_pass(1), _row_pass(2), _row_pass(_HEIGHT)


@helper
def tridiagonalise(
    matrix: Pointer,
    order: int,
    right_sides: Pointer,
    width: int,
    diagonal: Pointer,
    beside: Pointer,
    work: Pointer,
    pivots: tuple[Pointer, int, Pointer],
) -> None:
    """Destroy a packed `matrix`, leaving `diagonal[i]` and `beside[i]`, which joins i - 1 to i.

    The `width` (an even number) vectors `right_sides[i][width]` move into the same basis.
    `work` holds `SLOTS * order` vectors. `pivots` is (penalties, their count, inverses):
    `inverses[i][count]` receives one over pivot i of the penalised result, eliminated upward.
    """
    zero, (penalties, count, inverses) = filled(work, 1, 0.0), pivots
    below = zero
    negligible = _SINGLE_NEGLIGIBLE if is_single(zero) else _NEGLIGIBLE
    for k in range(count):
        inverses[order * count + k] = zero
    for j in range(order):
        work[j * SLOTS + _U] = work[j * SLOTS + _P] = zero
    # The previous step leaves v = u, w = factor * p - curvature * u, and u's product with the pair.
    factor, curvature, shares = zero, zero, filled(work, 2, 0.0)
    for last in range(order - 1, -1, -1):
        entries, pair_at = at(matrix, triangle(last)), at(right_sides, last * width)
        v = work[last * SLOTS + _U]
        w = work[last * SLOTS + _P] * factor - curvature * v
        diagonal[last] = pivot = entries[last] - 2.0 * v * w
        scatter(pair_at, _PAIR, 1, gather(pair_at, _PAIR, 1) - shares * v)
        with_u, with_p = w - curvature * v, v * factor
        norm_squared, head, pair, products = zero, zero, filled(work, 2, 0.0), filled(work, 2, 0.0)
        for j in range(last):
            other, pair_at = at(work, j * SLOTS), at(right_sides, j * width)
            u = other[_U]
            head = entries[j] - with_u * u - with_p * other[_P]
            other[_V], other[_W], other[_U] = u, other[_P] * factor - curvature * u, head
            pair = gather(pair_at, _PAIR, 1) - shares * u
            scatter(pair_at, _PAIR, 1, pair)
            norm_squared += head * head
            products += pair * head
        link, factor = head, zero
        if last > 1:
            norm = sqrt(norm_squared)
            link = if_greater(head, 0.0, 0.0 - norm, norm)
            factor = if_greater(norm_squared, negligible, 1.0 / (norm_squared - head * link), 0.0)
        # These divisions are here because the pass below leaves the divider idle.
        own = at(inverses, last * count)
        for k in range(count):
            own[k] = 1.0 / (pivot + penalties[k] - below * own[count + k])
        beside[last], below = link, link * link
        if last == 0:
            break
        work[(last - 1) * SLOTS + _U] = head - link
        shares = (products - pair * link) * factor

        spare, form = last % _HEIGHT, zero
        if spare % 2:
            form = _pass_one(matrix, work, np.int64(0), form)
        if spare >= 2:
            form = _pass_two(matrix, work, spare - 2, form)
        for row in range(spare, last, _HEIGHT):
            form = _pass_block(matrix, work, row, form)
        curvature = form * (0.5 * factor * factor)
        if width > 2:
            _reflect_others(right_sides, width, work, last, factor)


@helper
def _reflect_others(
    right_sides: Pointer, width: int, work: Pointer, last: int, factor: Stack
) -> None:
    """Reflect the right-hand sides after the first two, which the main loop handles."""
    for first in range(2, width, 2):
        shares = filled(work, 2, 0.0)
        for j in range(last):
            shares += gather(at(right_sides, j * width + first), _PAIR, 1) * work[j * SLOTS + _U]
        shares *= factor
        for j in range(last):
            place = at(right_sides, j * width + first)
            scatter(place, _PAIR, 1, gather(place, _PAIR, 1) - shares * work[j * SLOTS + _U])
