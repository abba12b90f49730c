"""Householder reduction of `LANES` symmetric matrices to tridiagonal form, without branches.

Rows are eliminated from the last upward. The last diagonal entry is never touched, so it may
dwarf the others at no cost in accuracy. Each pass over the matrix applies the previous step's
update, `A -= v w' + w v'`, and multiplies by the next reflector, `p = A u`.
"""

import numpy as np

from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.gram import triangle
from ridgeless.engine.cpu.passes import SLOTS, P, U, V, W, update_and_multiply
from ridgeless.engine.cpu.simd import (
    Pointer,
    Stack,
    at,
    filled,
    gather,
    if_greater,
    is_single,
    rows,
    scatter,
    sqrt,
)

_PAIR = rows(2)
# Below this a row is zero already, and its reflector would overflow.
_NEGLIGIBLE, _SINGLE_NEGLIGIBLE = 1e-290, 1e-30


@inlined
def eliminate(pivots: tuple[Pointer, int, Pointer], row: int, entry: Stack, below: Stack) -> None:
    """Store one over a row's pivot for each penalty. `below` is its link to the next, squared."""
    penalties, count, inverses = pivots
    own = at(inverses, row * count)
    for k in range(count):
        own[k] = 1.0 / (entry + penalties[k] - below * own[count + k])


@helper
def definite(diagonal: Pointer, beside: Pointer, order: int, scale: float, shift: Stack) -> Stack:
    """Positive where the matrix stays positive definite with its diagonal scaled and shifted."""
    least = pivot = filled(diagonal, 1, np.inf)
    for i in range(order):
        pivot = diagonal[i] * scale + shift - beside[i] * beside[i] / pivot
        least = if_greater(least, 0.0, pivot, least)
    return least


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
    zero, (_, count, inverses) = filled(work, 1, 0.0), pivots
    below = zero
    negligible = _SINGLE_NEGLIGIBLE if is_single(zero) else _NEGLIGIBLE
    for k in range(count):
        inverses[order * count + k] = zero
    for j in range(order):
        work[j * SLOTS + U] = work[j * SLOTS + P] = zero
    # The previous step leaves v = u, w = factor * p - curvature * u, and u's product with the pair.
    factor, curvature, shares = zero, zero, filled(work, 2, 0.0)
    for last in range(order - 1, -1, -1):
        entries, pair_at = at(matrix, triangle(last)), at(right_sides, last * width)
        v = work[last * SLOTS + U]
        w = work[last * SLOTS + P] * factor - curvature * v
        diagonal[last] = pivot = entries[last] - 2.0 * v * w
        scatter(pair_at, _PAIR, 1, gather(pair_at, _PAIR, 1) - shares * v)
        with_u, with_p = w - curvature * v, v * factor
        norm_squared, head, pair, products = zero, zero, filled(work, 2, 0.0), filled(work, 2, 0.0)
        for j in range(last):
            other, pair_at = at(work, j * SLOTS), at(right_sides, j * width)
            u = other[U]
            head = entries[j] - with_u * u - with_p * other[P]
            other[V], other[W], other[U] = u, other[P] * factor - curvature * u, head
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
        eliminate(pivots, last, pivot, below)
        beside[last], below = link, link * link
        if last == 0:
            break
        work[(last - 1) * SLOTS + U] = head - link
        shares = (products - pair * link) * factor

        form = update_and_multiply(matrix, work, last)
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
            shares += gather(at(right_sides, j * width + first), _PAIR, 1) * work[j * SLOTS + U]
        shares *= factor
        for j in range(last):
            place = at(right_sides, j * width + first)
            scatter(place, _PAIR, 1, gather(place, _PAIR, 1) - shares * work[j * SLOTS + U])
