"""One pass over `LANES` packed symmetric matrices, which multiplies them by a vector: `p = A u`.

A pass may first apply the update `A -= v w' + w v'`, so that each entry is loaded only once.
"""

from typing import Any

import numpy as np

from ridgeless.engine.cpu.compiling import inlined, named_for
from ridgeless.engine.cpu.gram import triangle
from ridgeless.engine.cpu.simd import (
    AVX512,
    Pointer,
    Stack,
    add_products,
    at,
    filled,
    gather,
    rows,
    scatter,
)

# The four working vectors are interleaved, so that one register addresses them all.
V, W, U, P, SLOTS = range(5)


def _row_pass(height: int, updates: bool) -> Any:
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
        v, w = gather(at(own, V), block, SLOTS), gather(at(own, W), block, SLOTS)
        u = gather(at(own, U), block, SLOTS)
        p = filled(work, height, 0.0)
        for j in range(row):
            other = at(work, j * SLOTS)
            entries = gather(at(start, j), column, row)
            if updates:
                entries = entries - v * other[W] - w * other[V]
                scatter(at(start, j), column, row, entries)
            p += entries * other[U]
            other[P] = add_products(other[P], entries, u)

        corner = at(start, row)
        if updates:
            square = gather(corner, lower, row)
            square -= gather(at(own, V), cell_rows, SLOTS) * gather(at(own, W), cell_columns, SLOTS)
            square -= gather(at(own, W), cell_rows, SLOTS) * gather(at(own, V), cell_columns, SLOTS)
            scatter(corner, lower, row, square)
        within = p
        for j in range(height):
            within += gather(corner, symmetric[j], row) * own[j * SLOTS + U]
        scatter(at(own, P), block, SLOTS, within)
        return add_products(form, within + p, u)

    return inlined(named_for((height, updates), row_pass))


def _whole_pass(height: int, updates: bool) -> Any:
    """A kernel for the first `order` rows, which returns u'Au. `height` is at most four."""
    one, two, block = (_row_pass(count, updates) for count in (1, 2, height))

    def whole_pass(matrix: Pointer, work: Pointer, order: int) -> Stack:
        spare, form = order % height, filled(work, 1, 0.0)
        if spare % 2:
            form = one(matrix, work, np.int64(0), form)
        if spare >= 2:
            form = two(matrix, work, spare - 2, form)
        for row in range(spare, order, height):
            form = block(matrix, work, row, form)
        return form

    return inlined(named_for((height, updates), whole_pass))


multiply = _whole_pass(4, updates=False)
update_and_multiply = _whole_pass(4 if AVX512 else 3, updates=True)
