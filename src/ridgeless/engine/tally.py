"""What is kept of finished draws: each one's moments, and the sum of their forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ridgeless.engine.arrays import Array, namespace, row_blocks, to_numpy
from ridgeless.engine.backend import Fits
from ridgeless.engine.moments import moments
from ridgeless.engine.problem import Problem


@dataclass
class Tally:
    """The sum is held in two floats, `high + low`, which makes it exact.

    It therefore does not depend on the order in which threads, workers or resumed runs add draws.
    """

    moments: dict[int, np.ndarray] = field(default_factory=dict)  # (targets, sizes, ridge, moments)
    high: Array = None  # (outputs * sizes * ridge, windows)
    low: Array = None
    whole: bool = True  # False if Ctrl-C cut an addition short

    def add(self, by_draw: dict[int, np.ndarray], terms: Sequence[Array]) -> None:
        """Count these draws, whose forecasts add up to the sum of `terms`."""
        self.whole = False
        for term in terms:
            if self.high is None:
                self.high, self.low = term + 0.0, namespace(term).zeros_like(term)
                continue
            for rows in row_blocks(term):
                # Knuth's two-sum: `low` gathers what rounding drops from `high`.
                high, addend = self.high[rows], term[rows]
                total = high + addend
                kept = total - high
                high -= total - kept
                high += addend - kept
                self.low[rows] += high
                high[...] = total
        self.moments |= by_draw
        self.whole = True

    def merge(self, other: "Tally") -> None:
        """Take in the draws of another tally, from any device."""
        self.add(other.moments, [to_numpy(other.high), to_numpy(other.low)])


def reduce_fits(
    problem: Problem, draws: Sequence[int], fits: Fits
) -> tuple[dict[int, np.ndarray], Array]:
    """The arguments of `Tally.add` for a finished batch."""
    xp = namespace(fits.forecasts)
    forecasts, norms = fits.forecasts[..., : problem.windows], fits.norms[..., : problem.windows]
    realised = xp.asarray(problem.targets[problem.span :].T.copy(), device=forecasts.device)
    by_target = [moments(forecasts[:, k], norms[:, k], row) for k, row in enumerate(realised)]
    by_draw = dict(zip(draws, to_numpy(xp.stack(by_target, 1)), strict=True))
    return by_draw, forecasts.reshape(len(draws), -1, problem.windows)
