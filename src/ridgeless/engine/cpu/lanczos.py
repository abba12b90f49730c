"""Lanczos reduction of `LANES` symmetric matrices, started from the targets and stopped early.

With many more features than rows a Gram matrix is well conditioned, and the answers for every
penalty lie in the span of y, Ay, A^2 y and a few more. Each step costs one product with the matrix.
A lane stops by its own residual, so its result does not depend on the windows beside it.

A small residual can hide a large error along a weak eigenvector that y barely touches. So a lane
is tried only if its least eigenvalue is known to be large enough. More features never lower that
eigenvalue, and so a floor under it, from one whole reduction, serves many later sizes.

It serves float32 alone. Float64 needs three times the steps, which is no gain on slow predictors.
"""

from ridgeless.engine.cpu.compiling import helper
from ridgeless.engine.cpu.passes import SLOTS, P, U, V, W, multiply
from ridgeless.engine.cpu.simd import (
    Pointer,
    Stack,
    filled,
    if_greater,
    positive_lanes,
    sqrt,
)
from ridgeless.engine.cpu.tridiagonal import definite, eliminate

# With fewer features for each row than this, too many steps are needed.
LEAST_COMPLEXITY = 1.5
# A lane has converged when its residual is this share of its targets.
_RESIDUAL = 3e-5
# A lane gives up when its residual is this many times what a steady fall would have left.
_PATIENCE = 10.0
# The shares of the mean eigenvalue that are tried as a floor.
_FLOOR_SHARES = (1 / 256, 1 / 64, 1 / 16, 1 / 4)
# The squares of smaller targets would lose digits.
_LEAST_SQUARES = 1e-20


def steady_fall(order: int) -> float:
    """The factor on the residual, at each step, that is about as fast as the whole reduction."""
    return _RESIDUAL ** (1 / min(order, order // 2 + 6))


@helper
def eigenvalue_floor(diagonal: Pointer, beside: Pointer, order: int) -> Stack:
    """A bound under the least eigenvalue of a tridiagonal matrix, or zero if that is small."""
    trace = floor = filled(diagonal, 1, 0.0)
    for i in range(order):
        trace += diagonal[i]
    for share in _FLOOR_SHARES:
        trial = trace * (share / order)
        floor = if_greater(definite(diagonal, beside, order, 1.0, 0.0 - trial), 0.0, trial, floor)
    return floor


@helper
def reduce_partly(
    matrix: Pointer,
    order: int,
    right_sides: Pointer,
    diagonal: Pointer,
    beside: Pointer,
    work: Pointer,
    pivots: tuple[Pointer, int, Pointer],
    safety: Stack,
    fall: float,
) -> tuple[int, Stack]:
    """Fill the outputs of `tridiagonalise` from the last row up to the row that is returned.

    The matrix is only read. `work` holds the targets in slot U and the test row in slot W. Lanes
    are tried where `safety` is positive. The second result is positive where they converged.
    """
    zero, one, (_, count, inverses) = filled(work, 1, 0.0), filled(work, 1, 1.0), pivots
    for k in range(count):
        inverses[order * count + k] = zero
    squares, tested = zero, zero
    for j in range(order):
        u = work[j * SLOTS + U]
        work[j * SLOTS + V] = zero
        squares += u * u
        tested += u * work[j * SLOTS + W]
    # Vectors are kept unscaled, so that a product with the matrix need not wait for a root.
    length = sqrt(squares)
    running = if_greater(squares, _LEAST_SQUARES, if_greater(safety, 0.0, one, zero), zero)
    scale, last_scale = if_greater(running, 0.0, 1.0 / length, zero), zero
    target, below = length, zero
    residual, allowed, converged = one, _PATIENCE, zero
    for row in range(order - 1, -1, -1):
        # A lane that has stopped fills its further rows with those of an identity matrix.
        entry = if_greater(running, 0.0, multiply(matrix, work, order) * (scale * scale), one)
        right_sides[2 * row], right_sides[2 * row + 1] = tested * scale, target
        with_u, with_v = entry * scale, length * last_scale
        squares, tested = zero, zero
        for j in range(order):
            u = work[j * SLOTS + U]
            following = work[j * SLOTS + P] * scale - with_v * work[j * SLOTS + V] - with_u * u
            work[j * SLOTS + V], work[j * SLOTS + U] = u, following
            squares += following * following
            tested += following * work[j * SLOTS + W]
        eliminate(pivots, row, entry, below)
        length = sqrt(squares)
        residual *= length * inverses[row * count]  # The least penalty is the last to converge.
        allowed *= fall
        converged = if_greater(_RESIDUAL, residual, converged + running, converged)
        running = if_greater(
            residual, _RESIDUAL, if_greater(allowed, residual, running, zero), zero
        )
        link = if_greater(running, 0.0, length, zero)
        last_scale = if_greater(running, 0.0, scale, zero)
        scale = if_greater(running, 0.0, 1.0 / length, zero)
        diagonal[row], beside[row], below, target = entry, link, link * link, zero
        if not positive_lanes(running):
            return row, converged
    return 0, converged
