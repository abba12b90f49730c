"""What a model's scores earn: in the whole panel, by decile and within size groups."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ridgeless.engine.cross_section.job import Job
from ridgeless.evaluation.stocks import (
    DECILES,
    at_gross_exposure,
    decile_shares,
    quantile_groups,
    rank_correlations,
    spread_weights,
    trade_stocks,
    value_weighted,
)

SIZE_GROUPS = ("small", "middle", "large")


class Period(NamedTuple):
    """The stocks of one period. Market values may be NaN, and so may returns in an open one."""

    scores: np.ndarray
    stocks: np.ndarray
    returns: np.ndarray
    values: np.ndarray

    def among(self, chosen: np.ndarray) -> "Period":
        return Period(*(array[chosen] for array in self))


def by_period(job: Job, scores: np.ndarray) -> list[Period]:
    """The tested periods, from a score for each of their rows."""
    panel, rows = job.panel, job.rows(job.tested)
    values = panel.market_values
    values = np.full(len(scores), np.nan) if values is None else values[rows]
    edges = job.counts[job.first : -1].cumsum()
    columns = (scores, panel.stocks[rows], panel.next_returns[rows], values)
    return list(map(Period, *(np.split(column, edges) for column in columns)))


@dataclass(frozen=True)
class Strategy:
    """How scores become weights. A `centred` SDF stays neutral within any group of stocks."""

    pooled: bool
    centred: bool
    cost: float

    def weights(self, scores: np.ndarray) -> np.ndarray:
        if not len(scores) or (self.centred and not np.ptp(scores)):
            return np.zeros(len(scores))
        if self.pooled:
            return spread_weights(scores[None])[0]
        return at_gross_exposure(scores - scores.mean() * self.centred)

    def history(self, periods: list[Period]) -> dict[str, np.ndarray]:
        """Series of what the weights earned and traded."""
        scores, stocks, returns, _ = zip(*periods, strict=True)
        series = trade_stocks([self.weights(each) for each in scores], stocks, returns)
        series["net"] = series["gross"] - self.cost * series["traded"]
        if self.pooled:
            series["ic"] = np.array(
                [
                    rank_correlations(own[None], later)[0] if len(own) else np.nan
                    for own, later in zip(scores, returns, strict=True)
                ]
            )
        return series


def a_period_late(periods: list[Period]) -> list[Period]:
    """Each period but the first, with the scores of the one before and the stocks in both."""
    late = []
    for earlier, period in pairwise(periods):
        _, before, now = np.intersect1d(
            earlier.stocks, period.stocks, assume_unique=True, return_indices=True
        )
        late.append(period.among(now)._replace(scores=earlier.scores[before]))
    return late


def decile_returns(periods: list[Period]) -> tuple[np.ndarray, np.ndarray]:
    """(time, decile), with equal weights and with weights by market value, where known."""
    equal, by_value = np.empty((2, len(periods), DECILES))
    for time, (scores, _, returns, values) in enumerate(periods):
        shares = np.concatenate([decile_shares(scores[None], k) for k in range(DECILES)])
        equal[time], by_value[time] = shares @ returns, value_weighted(shares, values) @ returns
    return equal, by_value


def by_size(periods: list[Period]) -> list[list[Period]]:
    """The periods of each size group. A stock of unknown value is in none."""
    groups = [quantile_groups(period.values, len(SIZE_GROUPS)) for period in periods]
    return [
        [period.among(own == group) for period, own in zip(periods, groups, strict=True)]
        for group in range(len(SIZE_GROUPS))
    ]
