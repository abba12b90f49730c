"""The weights that scores ask for, before costs and the other limits have their say.

A target may lie outside the limits on purpose. The nearest weights within them are then the
portfolio, and the stocks that just missed it are the first to be taken when a limit needs more.
"""

from dataclasses import dataclass

import numpy as np

from ridgeless.engine.cross_section.ranks import assign_by_rank
from ridgeless.stats.stocks import DECILES, GROSS_EXPOSURE
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.scores import Period
from ridgeless.studies.cross_section.trading import Strategy

# Weights that fall to zero across the best fifth are about as concentrated as the best tenth.
_LONG_ONLY_SHARE = 0.2
# A score is wild at this many times the distance from the median that nine in ten are within.
_WILD = 4


@dataclass(frozen=True, kw_only=True)
class LimitedStrategy(Strategy):
    """A strategy that may be long only, or hold few stocks."""

    long_only: bool
    max_names: int | None

    @property
    def is_long_short(self) -> bool:
        return self.centred and not self.long_only

    def target(self, scores: np.ndarray) -> np.ndarray:
        is_flat = not len(scores) or not np.ptp(scores)
        if self.long_only:
            return np.zeros(len(scores)) if is_flat else self._long_target(scores)
        weights = super().target(scores)
        if is_flat or not self.max_names or np.count_nonzero(weights) <= self.max_names:
            return weights
        if self.by_decile:
            side = self.max_names // 2
            places = np.zeros(len(scores))
            places[:side], places[-side:] = -1 / side, 1 / side
            return assign_by_rank(scores[None].copy(), places)[0]
        _, beyond = _cut(np.abs(weights), self.max_names)
        return weights * GROSS_EXPOSURE / beyond

    def _long_target(self, scores: np.ndarray) -> np.ndarray:
        share = 1 / DECILES if self.by_decile else _LONG_ONLY_SHARE
        count = min(max(int(len(scores) * share + 0.5), 1), self.max_names or len(scores))
        if not self.by_decile:
            cut, beyond = _cut(scores, count)
            return (scores - cut) / beyond
        places = (np.arange(len(scores)) - (len(scores) - count)) / count**2
        places[-count:] = 1 / count
        return assign_by_rank(scores[None].copy(), places)[0]


def _cut(values: np.ndarray, count: int) -> tuple[float, float]:
    """The value that `count` others exceed, and the sum of their excesses."""
    falling = np.sort(values)[::-1]
    lower = falling[count:][falling[count:] < falling[0]]
    cut = float(lower[0]) if len(lower) else 0.0
    return cut, float((values - cut).clip(0).sum())


def _without_outliers(scores: np.ndarray) -> np.ndarray:
    """Given scores in the same order, with the wild ones drawn in.

    Weights may follow the scores, and a ratio such as price to earnings has no bound.
    """
    if not len(scores):
        return scores
    middle = np.median(scores)
    distances = np.abs(scores - middle)
    limit = _WILD * np.quantile(distances, 0.9)
    if not 0 < limit < distances.max():
        return scores
    drawn_in = limit * (1.5 - 0.5 * limit / np.maximum(distances, limit))
    return np.where(distances > limit, middle + np.sign(scores - middle) * drawn_in, scores)


def eligible(period: Period, terms: Terms, centred: bool) -> Period:
    """The stocks that may be held, with the neutral groups and exposures taken out of scores."""
    rows = terms.rows(period)
    may_hold = terms.may_hold[rows]
    if not may_hold.all():
        period, rows = period.among(may_hold), rows[may_hold]
    if terms.panel.scores is not None:
        period = period._replace(scores=_without_outliers(period.scores))
    if not len(rows) or not (terms.groups or terms.exposures):
        return period
    table = terms.neutral_table(rows)
    if centred:
        table = np.vstack([table, np.ones(len(rows))])
    slopes = np.linalg.pinv(table @ table.T, 1e-12, hermitian=True) @ (table @ period.scores)
    residuals = period.scores - slopes @ table
    # Scores that the groups explain in full leave only rounding, which must not be traded.
    is_explained = np.abs(residuals).max() <= 1e-6 * np.abs(period.scores).max()
    return period._replace(scores=np.zeros(len(rows)) if is_explained else residuals)
