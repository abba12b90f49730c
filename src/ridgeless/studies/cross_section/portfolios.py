"""What a model's scores earn: in the whole panel, by decile and within size groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ridgeless.engine.cross_section.job import Job
from ridgeless.stats.stocks import (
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
    """The stocks of one period. Market values may be NaN, and so may returns in an open one.

    `late` is (stocks, tested periods with returns): what a unit held in a stock that halts earns
    when it trades again. It is None if no stock of the period halts.
    """

    time: int  # its place among the tested periods
    scores: np.ndarray
    stocks: np.ndarray
    returns: np.ndarray
    values: np.ndarray
    late: csr_array | None

    def among(self, chosen: np.ndarray) -> "Period":
        """The period with only some of its stocks."""
        return Period(
            time=self.time,
            scores=self.scores[chosen],
            stocks=self.stocks[chosen],
            returns=self.returns[chosen],
            values=self.values[chosen],
            late=None if self.late is None else self.late[chosen],
        )


def by_period(job: Job, scores: np.ndarray) -> list[Period]:
    """The tested periods, from a score for each of their rows."""
    panel, periods = job.panel, []
    edges = job.counts[job.first : -1].cumsum()
    for period, own in zip(job.tested, np.split(scores, edges), strict=True):
        rows = panel.rows(period)
        if panel.market_values is None:
            values = np.full(len(own), np.nan)
        else:
            values = panel.market_values[rows]
        stocks, returns = panel.stocks[rows], panel.next_returns[rows]
        late = late_returns(job, period)
        periods.append(Period(period - job.first, own, stocks, returns, values, late))
    return periods


def late_returns(job: Job, period: int) -> csr_array | None:
    """`Period.late` for one of the panel's periods."""
    late, rows = job.panel.late, job.panel.rows(period)
    own = slice(*late.rows.searchsorted([rows.start, rows.stop]))
    if own.start == own.stop:
        return None
    places = (late.rows[own] - rows.start, late.periods[own] - job.first)
    shape = (rows.stop - rows.start, job.panel.realised - job.first)
    return csr_array((late.returns[own], places), shape)


def earnings(periods: list[Period], weights: Iterable[np.ndarray]) -> np.ndarray:
    """(periods, ...): what each period's weights (..., stocks) earn, halted stocks included."""
    times = np.array([period.time for period in periods])
    earned, late = [], []
    for period, own in zip(periods, weights, strict=True):
        earned.append(own @ period.returns)
        if period.late is not None:
            late.append(period.late.T @ np.nan_to_num(own).T)
    total = np.array(earned)
    if late:
        # A move that falls in a period left out of `periods` is booked in the next that is in.
        booked = np.cumsum(np.sum(late, axis=0), axis=0)[times]
        total += np.diff(booked, axis=0, prepend=0)
    return total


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

    def proportional(self, periods: list[Period]) -> np.ndarray:
        """What weights in proportion to the scores, less their mean, earned."""
        strategy = Strategy(pooled=False, centred=True, cost=self.cost)
        return earnings(periods, (strategy.weights(period.scores) for period in periods))

    def history(self, periods: list[Period]) -> dict[str, np.ndarray]:
        """Series of what the weights earned and traded."""
        _, scores, stocks, returns, _, _ = zip(*periods, strict=True)
        weights = [self.weights(each) for each in scores]
        series = trade_stocks(weights, stocks, returns)
        series["gross"] = earnings(periods, weights)
        series["net"] = series["gross"] - self.cost * series["traded"]
        if self.pooled:
            series["ic"] = np.array(
                [
                    rank_correlations(own[None], later)[0] if len(own) else np.nan
                    for own, later in zip(scores, returns, strict=True)
                ]
            )
        return series


def with_earlier_scores(periods: list[Period], skip: int) -> list[Period]:
    """The later periods, each with the scores from `skip` periods before and the stocks in both."""
    skipped = []
    for earlier, period in zip(periods, periods[skip:], strict=False):
        _, before, now = np.intersect1d(
            earlier.stocks, period.stocks, assume_unique=True, return_indices=True
        )
        skipped.append(period.among(now)._replace(scores=earlier.scores[before]))
    return skipped


def decile_returns(periods: list[Period]) -> tuple[np.ndarray, np.ndarray]:
    """(time, decile), with equal weights and with weights by market value, where known."""

    def weights(period: Period) -> np.ndarray:
        shares = np.concatenate([decile_shares(period.scores[None], k) for k in range(DECILES)])
        return np.concatenate([shares, value_weighted(shares, period.values)])

    earned = earnings(periods, map(weights, periods))
    return earned[:, :DECILES], earned[:, DECILES:]


def market_returns(periods: list[Period]) -> np.ndarray:
    """What equal weights earned."""
    return earnings(periods, (np.full(len(p.stocks), 1 / len(p.stocks)) for p in periods))


def by_size(periods: list[Period]) -> list[list[Period]]:
    """The periods of each size group. A stock of unknown value is in none."""
    groups = [quantile_groups(period.values, len(SIZE_GROUPS)) for period in periods]
    return [
        [period.among(own == group) for period, own in zip(periods, groups, strict=True)]
        for group in range(len(SIZE_GROUPS))
    ]
