"""Many targets' squared coefficient norms, added up over windows without being stored.

With A tridiagonal, g(p) = y'(A + p)^-1 y takes one forward pass, and so does its derivative g'
in the penalty p. The squared norm is g + p g' in the dual, and -g' otherwise.
"""

from typing import NamedTuple

import numpy as np

from ridgeless.engine.cpu.compiling import helper
from ridgeless.engine.cpu.simd import (
    Pointer,
    Stack,
    aligned_zeros,
    at,
    filled,
    gather,
    if_greater,
    numbers,
    rows,
    scatter,
    vectors,
)

TARGETS_TOGETHER = 4
_TARGETS = rows(TARGETS_TOGETHER)
_CARRY, _CARRY_FALL, _SQUARE, _PRODUCT, _TERMS = range(5)


class NormSums(NamedTuple):
    """One draw's sums. Each block of windows has its own, so no thread shares one."""

    series: np.ndarray  # (padded targets, padded rows), with zeros for missing values
    scored: np.ndarray  # the same shape, by window: 1 or 0
    block: int
    totals: np.ndarray  # (blocks, sizes, padded targets, penalties, LANES)


def _no_sums(dtype: type) -> NormSums:
    empty: np.ndarray = np.zeros((0, 1), dtype)
    return NormSums(empty, empty, 1, aligned_zeros(1, 1, 1, 1, dtype=dtype))


NO_NORM_SUMS = _no_sums(np.float64)
NO_SINGLE_NORM_SUMS = _no_sums(np.float32)


def work_vectors(order: int, penalties: int) -> int:
    return order * (_TERMS * penalties + TARGETS_TOGETHER)


@helper
def add_norms(
    sums: NormSums,
    basis: tuple[Pointer, int, int],
    system: tuple[Pointer, Pointer, int, bool],
    penalties: Pointer,
    margin: Stack,
    size: int,
    time: int,
    work: Pointer,
) -> None:
    """Add the windows from `time` on, but for those whose margin is not positive.

    `units[i * width + j]` is entry i of row j's unit vector, in the tridiagonal basis.
    """
    (units, window, width), (diagonal, beside, order, dual) = basis, system
    (_, sizes, targets, count, _), length = sums.totals.shape, sums.series.shape[1]
    rotated = at(work, _TERMS * count * order)
    for k in range(count):
        penalty = penalties[k]
        inverse = fall = filled(work, 1, 0.0)  # One over a pivot, and how fast that falls with p.
        for i in range(order):
            terms = at(work, (k * order + i) * _TERMS)
            terms[_CARRY], terms[_CARRY_FALL] = beside[i] * inverse, beside[i] * fall
            schur, rise = diagonal[i] - beside[i] * terms[_CARRY], beside[i] * terms[_CARRY_FALL]
            inverse = 1.0 / (schur + penalty)
            fall = (1.0 + rise) * inverse * inverse
            terms[_SQUARE] = (schur - penalty * rise) * inverse * inverse if dual else fall
            terms[_PRODUCT] = 2.0 * inverse * (penalty if dual else filled(work, 1, -1.0))

    totals = at(vectors(sums.totals), (time // sums.block * sizes + size) * targets * count)
    for first in range(0, targets, TARGETS_TOGETHER):
        start = first * length + time
        for i in range(order):
            values = filled(work, TARGETS_TOGETHER, 0.0)
            for j in range(window):
                past = gather(at(numbers(sums.series), start + j), _TARGETS, length)
                values += units[i * width + j] * past
            scatter(at(rotated, i * TARGETS_TOGETHER), _TARGETS, 1, values)
        for k in range(count):
            z = z_slope = norm = filled(work, TARGETS_TOGETHER, 0.0)
            for i in range(order):
                terms = at(work, (k * order + i) * _TERMS)
                z_slope = terms[_CARRY_FALL] * z - terms[_CARRY] * z_slope
                z = gather(at(rotated, i * TARGETS_TOGETHER), _TARGETS, 1) - terms[_CARRY] * z
                norm += z * (terms[_SQUARE] * z + terms[_PRODUCT] * z_slope)
            counts = gather(at(numbers(sums.scored), start), _TARGETS, length)
            norm = if_greater(counts * margin, 0.0, norm, 0.0)
            total = at(totals, first * count + k)
            scatter(total, _TARGETS, count, gather(total, _TARGETS, count) + norm)
