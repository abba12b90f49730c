"""What a tally keeps of a draw, each in one pass over memory. `engine.moments` is a plain twin."""

from typing import Any

import numpy as np

from ridgeless.engine.arrays import round_up, two_sum
from ridgeless.engine.backend import STRETCH_MULTIPLE, Fits
from ridgeless.engine.cpu.compiling import SOURCES, inlined, kernel
from ridgeless.engine.cpu.norms import TARGETS_TOGETHER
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
_two_sum = inlined(two_sum)
_COUNT, _WORST = len(MOMENTS), MOMENTS.index("worst_gain")


def padded_targets(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """By target: its values with zeros for NaN, and 1 for each scored window. Both have slack."""
    length, count = problem.targets.shape
    series, scored = np.zeros((2, round_up(count, TARGETS_TOGETHER), length + STRETCH_MULTIPLE))
    series[:count, :length] = np.nan_to_num(problem.targets.T)
    scored[:count, : problem.windows] = problem.scored
    return series, scored


def draw_moments(problem: Problem, fits: Fits, from_weights: bool = False) -> np.ndarray:
    """(targets, sizes, ridge, moments) of one draw, over each target's scored windows.

    With `from_weights`, `fits` holds the weights on the window's rows, and the norms come out 0.
    """
    count, grid = problem.targets.shape[1], fits.forecasts.shape[2:4]
    sums = np.empty((count, grid[0] * grid[1], _COUNT))
    targets, lags = padded_targets(problem), problem.window * from_weights
    _add_up(sums, fits.forecasts, fits.norms, *targets, problem.span, lags, aligned_zeros(_COUNT))
    return sums.reshape(count, *grid, _COUNT)


def _entry_points(sources: int) -> tuple[Any, Any]:
    def add_exactly(high: np.ndarray, low: np.ndarray, term: np.ndarray) -> int:
        """Add a table to `high`, and what rounding drops to `low`."""
        for i in range(term.shape[0]):
            for j in range(term.shape[1]):
                high[i, j], dropped = _two_sum(high[i, j], term[i, j])
                low[i, j] += dropped
        return sources

    def add_up(
        sums: np.ndarray,
        forecasts: np.ndarray,
        norms: np.ndarray,
        series: np.ndarray,
        scored: np.ndarray,
        span: int,
        lags: int,
        by_lane: np.ndarray,
    ) -> int:
        (targets, cells, _), times, out = sums.shape, forecasts.shape[4], vectors(by_lane)
        for pair in range(targets * cells):
            cell, target = divmod(pair, targets)
            level = gain = cross = square = second = third = norm = full(1, 0.0)
            worst = full(1, np.inf)
            for time in range(0, times, LANES):
                past = at(numbers(series), target * series.shape[1] + time)
                counts = gather(at(numbers(scored), target * series.shape[1] + time), _ONE, 0)
                # Unscored places may hold NaN, so they are passed over, not multiplied by zero.
                if lags:
                    f = full(1, 0.0)
                    for lag in range(lags):
                        weight = at(numbers(forecasts), (lag * cells + cell) * times + time)
                        f += gather(weight, _ONE, 0) * gather(at(past, lag), _ONE, 0)
                else:
                    own = (target * cells + cell) * times + time
                    f = gather(at(numbers(forecasts), own), _ONE, 0)
                    norm += if_greater(counts, 0.0, gather(at(numbers(norms), own), _ONE, 0), 0.0)
                f, y = if_greater(counts, 0.0, f, 0.0), gather(at(past, span), _ONE, 0)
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

    return kernel(add_exactly), kernel(add_up)


add_exactly, _add_up = _entry_points(SOURCES)
