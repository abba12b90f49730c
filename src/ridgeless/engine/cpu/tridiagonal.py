"""Householder reduction of `LANES` symmetric matrices to tridiagonal form, without branches.

Rows are eliminated from the last upward. The last diagonal entry is never touched, so it may
dwarf the others at no cost in accuracy. Each pass over the matrix applies the previous step's
update, `A -= v w' + w v'`, and multiplies by the next reflector, `p = A u`.
"""

from typing import Any

from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.gram import triangle
from ridgeless.engine.cpu.simd import (
    AVX512,
    Pointer,
    add_products,
    at,
    full,
    gather,
    if_greater,
    rows,
    scatter,
    sqrt,
)

# The four working vectors are interleaved, so that one register addresses them all.
_V, _W, _U, _P, SLOTS = range(5)
_HEIGHT = 4 if AVX512 else 3
_PAIR = rows(2)
# Below this a row is zero already, and its reflector would overflow.
_NEGLIGIBLE = 1e-290


def _row_pass(height: int) -> Any:
    """A kernel for `height` rows of the pass."""
    block = rows(height)
    column = tuple((i, i * (i + 1) // 2) for i in range(height))
    cells = [(i, j) for i in range(height) for j in range(i + 1)]
    lower = tuple((i, i * (i + 1) // 2 + j) for i, j in cells)
    cell_rows, cell_columns = tuple((i, 0) for i, _ in cells), tuple((j, 0) for _, j in cells)
    symmetric = tuple(
        tuple(lower[cells.index((max(i, j), min(i, j)))] for i in range(height))
        for j in range(height)
    )

    def row_pass(matrix: Pointer, work: Pointer, row: int) -> None:
        start, own = at(matrix, triangle(row)), at(work, row * SLOTS)
        v, w = gather(at(own, _V), block, SLOTS), gather(at(own, _W), block, SLOTS)
        u = gather(at(own, _U), block, SLOTS)
        p = full(height, 0.0)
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
        for j in range(height):
            p += gather(corner, symmetric[j], row) * own[j * SLOTS + _U]
        scatter(at(own, _P), block, SLOTS, p)

    return inlined(row_pass)


_pass_one, _pass_block = _row_pass(1), _row_pass(_HEIGHT)


@helper
def tridiagonalise(
    matrix: Pointer,
    order: int,
    passengers: Pointer,
    width: int,
    diagonal: Pointer,
    beside: Pointer,
    work: Pointer,
) -> None:
    """Destroy a packed `matrix`, leaving `diagonal[i]` and `beside[i]`, which joins i - 1 to i.

    The `width` (an even number) vectors `passengers[i][width]` move into the same basis.
    `work` holds `SLOTS * order` vectors.
    """
    zero = full(1, 0.0)
    for j in range(order):
        work[j * SLOTS + _V] = work[j * SLOTS + _W] = zero
    for last in range(order - 1, 0, -1):
        entries = at(matrix, triangle(last))
        v, w = work[last * SLOTS + _V], work[last * SLOTS + _W]
        diagonal[last] = entries[last] - 2.0 * v * w
        norm_squared = head = zero
        for j in range(last):
            other = at(work, j * SLOTS)
            head = entries[j] - v * other[_W] - w * other[_V]
            other[_U] = head
            norm_squared += head * head
        norm = sqrt(norm_squared)
        link = if_greater(head, 0.0, 0.0 - norm, norm)
        beside[last] = link
        work[(last - 1) * SLOTS + _U] = head - link
        factor = if_greater(norm_squared, _NEGLIGIBLE, 1.0 / (norm_squared - head * link), 0.0)

        spare = last % _HEIGHT
        for row in range(spare):
            _pass_one(matrix, work, row)
        for row in range(spare, last, _HEIGHT):
            _pass_block(matrix, work, row)

        for first in range(0, width, 2):
            curvature, shares = zero, full(2, 0.0)
            for j in range(last):
                u = work[j * SLOTS + _U]
                curvature += work[j * SLOTS + _P] * u
                shares += gather(at(passengers, j * width + first), _PAIR, 1) * u
            curvature *= 0.5 * factor * factor
            shares *= factor
            for j in range(last):
                other, place = at(work, j * SLOTS), at(passengers, j * width + first)
                u = other[_U]
                other[_V], other[_W] = u, other[_P] * factor - curvature * u
                scatter(place, _PAIR, 1, gather(place, _PAIR, 1) - shares * u)
    diagonal[0] = matrix[0] - 2.0 * work[_V] * work[_W]
    beside[0] = zero
