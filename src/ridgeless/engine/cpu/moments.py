"""The sums of `engine.moments`, its plain twin, in one pass over memory."""

from typing import Any

import numpy as np

from ridgeless.engine.backend import Fits
from ridgeless.engine.cpu.compiling import SOURCES, kernel
from ridgeless.engine.cpu.simd import (
    LANES,
    aligned_zeros,
    at,
    full,
    gather,
    if_greater,
    numbers,
    rows,
    vectors,
)
from ridgeless.engine.moments import MOMENTS
from ridgeless.engine.problem import Problem

_ONE = rows(1)
_COUNT, _WORST = len(MOMENTS), MOMENTS.index("worst_gain")


def draw_moments(problem: Problem, fits: Fits) -> np.ndarray:
    """(targets, sizes, ridge, moments) of one draw, over each target's scored windows."""
    _, _, sizes, penalties, padded = fits.forecasts.shape
    count = problem.targets.shape[1]
    realised, scored = np.zeros((2, count, padded))
    realised[:, : problem.windows] = problem.targets[problem.span :].T
    scored[:, : problem.windows] = problem.scored
    sums = np.empty((count, sizes * penalties, _COUNT))
    _add_up(sums, fits.forecasts, fits.norms, realised, scored, aligned_zeros(_COUNT))
    return sums.reshape(count, sizes, penalties, _COUNT)


def _entry_point(sources: int) -> Any:
    def add_up(
        sums: np.ndarray,
        forecasts: np.ndarray,
        norms: np.ndarray,
        realised: np.ndarray,
        scored: np.ndarray,
        by_lane: np.ndarray,
    ) -> int:
        (targets, cells, _), times, out = sums.shape, scored.shape[1], vectors(by_lane)
        for series in range(targets * cells):
            target, cell = divmod(series, cells)
            level = gain = cross = square = second = third = norm = full(1, 0.0)
            worst = full(1, np.inf)
            for time in range(0, times, LANES):
                own, shared = series * times + time, target * times + time
                # Unscored places may hold NaN, so they are passed over, not multiplied by zero.
                counts = gather(at(numbers(scored), shared), _ONE, 0)
                f = if_greater(counts, 0.0, gather(at(numbers(forecasts), own), _ONE, 0), 0.0)
                y = if_greater(counts, 0.0, gather(at(numbers(realised), shared), _ONE, 0), 0.0)
                norm += if_greater(counts, 0.0, gather(at(numbers(norms), own), _ONE, 0), 0.0)
                g = f * y
                level, gain, cross, square = level + f, gain + g, cross + g * y, square + f * f
                second, third = second + g * g, third + g * g * g
                worst = if_greater(counts, 0.0, if_greater(worst, g, g, worst), worst)
            out[0], out[1], out[2], out[3] = level, gain, cross, square
            out[4], out[5], out[6], out[7] = second, third, worst, norm
            for k in range(_COUNT):
                total = by_lane[k, 0]
                for lane in range(1, LANES):
                    value = by_lane[k, lane]
                    total = min(total, value) if k == _WORST else total + value
                sums[target, cell, k] = total
        return sources

    return kernel(add_up)


_add_up = _entry_point(SOURCES)
