"""What is kept of finished draws: each one's moments, and the sum of their forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.engine.arrays import Array, namespace, selection, to_numpy, two_sum
from ridgeless.engine.backend import Fits
from ridgeless.engine.moments import moments
from ridgeless.engine.problem import Problem


@dataclass
class Tally:
    """The finished draws' moments, and the sum of their forecasts.

    The sum is held in two floats, `high + low`, which makes it exact. It therefore does not depend
    on the order in which threads, workers or resumed runs add draws.
    """

    moments: dict[int, np.ndarray] = field(default_factory=dict)  # (targets, sizes, ridge, moments)
    high: Array = None  # (summed outputs * sizes * ridge, windows)
    low: Array = None
    whole: bool = True  # False if Ctrl-C cut an addition short

    def add(self, by_draw: dict[int, np.ndarray], terms: Sequence[Array]) -> None:
        """Count these draws, whose forecasts add up to the sum of `terms`."""
        self.whole = False
        for term in terms:
            if self.high is None:
                self.high, self.low = term + 0.0, namespace(term).zeros_like(term)
                continue
            if isinstance(term, np.ndarray):
                from ridgeless.engine.cpu.moments import add_exactly

                add_exactly(self.high, self.low, term)
            else:
                self.high, dropped = two_sum(self.high, term)
                self.low += dropped
        self.moments |= by_draw
        self.whole = True

    def merge(self, other: "Tally") -> None:
        """Take in the draws of another tally, from any device."""
        self.add(other.moments, [to_numpy(other.high), to_numpy(other.low)])


def reduce_fits(
    problem: Problem, draws: Sequence[int], fits: Fits
) -> tuple[dict[int, np.ndarray], Array]:
    """The arguments of `Tally.add` for a finished batch."""
    first = problem.targets.shape[1] if problem.sums_weights else 0
    summed = fits.forecasts[:, first:, ..., : problem.windows]
    by_draw = dict(zip(draws, _moments(problem, fits), strict=True))
    return by_draw, summed.reshape(len(draws), -1, problem.windows)


def _moments(problem: Problem, fits: Fits) -> np.ndarray:
    xp = namespace(fits.forecasts)
    if xp is np:
        from ridgeless.engine.cpu.moments import draw_moments

        return draw_moments(problem, fits)[None]
    realised = xp.asarray(problem.targets[problem.span :].T.copy(), device=fits.forecasts.device)
    by_target = []
    for k, times in enumerate(map(selection, problem.scored)):
        forecasts, norms = fits.forecasts[:, k][..., times], fits.norms[:, k][..., times]
        by_target.append(moments(forecasts, norms, realised[k][times]))
    return to_numpy(xp.stack(by_target, 1))


def mean_forecasts(problem: Problem, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """The targets' forecasts and any weights, each (series, sizes, ridge, windows)."""
    count, grid = problem.targets.shape[1], (len(problem.sizes), len(problem.ridge))
    mean = (tally.high + tally.low).reshape(-1, *grid, problem.windows)
    mean /= len(tally.moments)
    forecasts, weights = mean[:count], mean[count:]
    if problem.sums_weights:
        past = sliding_window_view(problem.targets, problem.window, 0)[: problem.windows]
        by_window = np.moveaxis(mean, -1, 0).reshape(problem.windows, problem.window, -1)
        product = np.ascontiguousarray(past) @ np.ascontiguousarray(by_window)
        forecasts, weights = np.moveaxis(product.reshape(-1, count, *grid), 0, -1), mean
    np.moveaxis(forecasts, -1, 1)[~problem.scored] = np.nan
    return forecasts, weights
