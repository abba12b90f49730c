"""A fitted model's scores, period by period: what fitting gives and trading takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.stats.stocks import quantile_groups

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


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model's out-of-sample scores, and what its draws recorded. See `methods`."""

    job: CrossSectionJob
    records: np.ndarray  # One for each draw.
    scores: np.ndarray  # The mean over the draws, for each row of the tested periods.
    # With a horizon or a lag, the same model on the panel that it learnt from. See `horizon`.
    learnt: "FittedModel | None" = None

    @cached_property
    def periods(self) -> list[Period]:
        """The tested periods. The last may have no returns yet."""
        job = self.job
        panel = job.panel
        edges = job.counts[job.first : -1].cumsum()
        periods = []
        for period, scores in zip(job.tested, np.split(self.scores, edges), strict=True):
            rows = panel.rows(period)
            if panel.market_values is None:
                market_values = np.full(len(scores), np.nan)
            else:
                market_values = panel.market_values[rows]
            periods.append(
                Period(
                    time=period - job.first,
                    scores=scores,
                    stocks=panel.stocks[rows],
                    returns=panel.next_returns[rows],
                    values=market_values,
                    late=late_returns(job, period),
                )
            )
        return periods

    @property
    def has_grid(self) -> bool:
        """Whether this is one of our fits, which record every size and penalty."""
        return bool(self.job.sizes)

    @property
    def times(self) -> slice:
        """The places in the panel of the tested periods that have returns."""
        return slice(self.job.first, self.job.panel.realised)

    @property
    def realised(self) -> list[Period]:
        """The tested periods that have returns."""
        return self.periods[: self.times.stop - self.times.start]

    @property
    def ridge(self) -> np.ndarray:
        """The median of the draws' chosen penalties in each tested period."""
        return np.take(self.job.ridge, np.sort(self.records["chosen"], 0)[len(self.records) // 2])

    @cached_property
    def variation(self) -> float:
        """The sum of squares of the returns about their periods' means."""
        return sum(period.returns.var() * len(period.returns) for period in self.realised) or np.nan

    def recorded(self, name: str) -> np.ndarray:
        """One field of the records, of shape (draws, ..., realised periods)."""
        return self.records[name][..., : len(self.realised)]


def late_returns(job: CrossSectionJob, period: int) -> csr_array | None:
    """The moves across halts of one period's stocks, as `Period.late` holds them."""
    late = job.panel.late
    rows = job.panel.rows(period)
    own = slice(*late.rows.searchsorted([rows.start, rows.stop]))
    if own.start == own.stop:
        return None
    places = (late.rows[own] - rows.start, late.periods[own] - job.first)
    shape = (rows.stop - rows.start, job.panel.realised - job.first)
    return csr_array((late.returns[own], places), shape)


def with_earlier_scores(periods: list[Period], skip: int) -> list[Period]:
    """The later periods, each with the scores from `skip` periods before and the stocks in both."""
    delayed = []
    for earlier, period in zip(periods, periods[skip:], strict=False):
        _, before, now = np.intersect1d(
            earlier.stocks, period.stocks, assume_unique=True, return_indices=True
        )
        delayed.append(period.among(now)._replace(scores=earlier.scores[before]))
    return _with_stocks(delayed)


def by_size(periods: list[Period]) -> list[list[Period]]:
    """The periods of each size group. A stock of unknown value is in no group."""
    groups: list[list[Period]] = [[] for _ in SIZE_GROUPS]
    for period in periods:
        numbers = quantile_groups(period.values, len(SIZE_GROUPS))
        for number, group in enumerate(groups):
            group.append(period.among(numbers == number))
    return [_with_stocks(group) for group in groups]


def _with_stocks(periods: list[Period]) -> list[Period]:
    return [period for period in periods if len(period.stocks)]
