"""Trading: the weights that scores give, and what those weights earn. Nothing here fits."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.stats.stocks import (
    DECILES,
    GROSS_EXPOSURE,
    at_gross_exposure,
    decile_shares,
    spread_weights,
    trade_stocks,
    value_weighted,
)
from ridgeless.studies.cross_section.scores import FittedModel, Period
from ridgeless.studies.cross_section.settings import CrossSectionSettings


def earnings(periods: list[Period], weights: Iterable[np.ndarray]) -> np.ndarray:
    """The return in each period of its weights (..., stocks), with the moves across halts."""
    times = np.array([period.time for period in periods])
    earned, late = [], []
    for period, held in zip(periods, weights, strict=True):
        earned.append(held @ period.returns)
        if period.late is not None:
            late.append(period.late.T @ np.nan_to_num(held).T)
    total = np.array(earned)
    if late:
        # A move that falls in a period left out of `periods` is booked in the next that is in.
        booked = np.cumsum(np.sum(late, axis=0), axis=0)[times]
        total += np.diff(booked, axis=0, prepend=0)
    return total


@dataclass(frozen=True)
class Strategy:
    """The rule that turns scores into weights, and the cost of trading to them."""

    by_decile: bool  # Buy the top decile and sell the bottom one. Otherwise follow the scores.
    centred: bool  # Stay as short as long, within any group of stocks.
    cost: float
    keeps_leverage: bool = False  # Hold the scores as they are, at whatever exposure.
    horizon: int = 1  # Hold the mean of so many periods' targets.

    @classmethod
    def of(cls, job: CrossSectionJob, settings: CrossSectionSettings, cost: float) -> "Strategy":
        """The strategy of a study."""
        horizon = settings.horizon // settings.span
        return cls(settings.method == "pooled", job.centred, cost, job.keeps_leverage, horizon)

    def weights(self, periods: list[Period]) -> list[np.ndarray]:
        """The weights held in each of these periods, in the order of its stocks."""
        targets = [self.target(period.scores) for period in periods]
        if self.horizon == 1:
            return targets
        means = _overlapping(periods, targets, self.horizon)
        return list(map(_balanced, means)) if self.is_long_short else means

    @property
    def is_long_short(self) -> bool:
        """Whether the weights add up to zero."""
        return self.centred

    def history(self, periods: list[Period]) -> dict[str, np.ndarray]:
        """What is earned and traded on paper: without limits, and at one cost for all stocks."""
        weights = self.weights(periods)
        stocks = [period.stocks for period in periods]
        returns = [period.returns for period in periods]
        series = trade_stocks(weights, stocks, returns)
        series["gross"] = earnings(periods, weights)
        series["net"] = series["gross"] - self.cost * series["traded"]
        return series

    def target(self, scores: np.ndarray) -> np.ndarray:
        """The weights that one period's scores ask for."""
        if not len(scores) or (self.centred and not np.ptp(scores)):
            return np.zeros(len(scores))
        if self.by_decile:
            return spread_weights(scores[None])[0]
        if self.keeps_leverage:
            return scores
        return at_gross_exposure(scores - scores.mean() if self.centred else scores)


def _overlapping(
    periods: list[Period], targets: list[np.ndarray], horizon: int
) -> list[np.ndarray]:
    """Each period's mean of the latest targets, in the stocks that are still there."""
    count = 1 + max(period.stocks.max(initial=0) for period in periods)
    recent = np.zeros((horizon, count))
    means = []
    for place, (period, target) in enumerate(zip(periods, targets, strict=True)):
        recent[place % horizon] = 0
        recent[place % horizon, period.stocks] = target
        means.append(recent[:, period.stocks].sum(0) / min(place + 1, horizon))
    return means


def _balanced(weights: np.ndarray) -> np.ndarray:
    """The weights with the larger side cut to the other's size, as after stocks have left."""
    long, short = weights.clip(0), weights.clip(None, 0)
    size = min(long.sum(), -short.sum())
    return size * (long / long.sum() - short / short.sum()) if size else np.zeros(len(weights))


def shown_scores(fitted: FittedModel, period: Period, strategy: Strategy) -> np.ndarray:
    """The forecasts, or the SDF's weights at their own scale."""
    if strategy.by_decile:
        return period.scores
    exposure = float(fitted.records["exposure"][:, period.time].mean())
    if strategy.keeps_leverage:
        return period.scores * exposure / (np.abs(period.scores).sum() or 1)
    return period.scores * exposure / GROSS_EXPOSURE


def proportional_returns(periods: list[Period], horizon: int) -> np.ndarray:
    """The returns, before costs, of weights in proportion to the scores less their mean."""
    strategy = Strategy(by_decile=False, centred=True, cost=0.0, horizon=horizon)
    return earnings(periods, strategy.weights(periods))


def decile_returns(periods: list[Period]) -> tuple[np.ndarray, np.ndarray]:
    """The returns (time, decile) with equal weights, and with weights by market value."""

    def weights(period: Period) -> np.ndarray:
        shares = np.concatenate([decile_shares(period.scores[None], k) for k in range(DECILES)])
        return np.concatenate([shares, value_weighted(shares, period.values)])

    earned = earnings(periods, map(weights, periods))
    return earned[:, :DECILES], earned[:, DECILES:]


def market_returns(periods: list[Period]) -> np.ndarray:
    """The returns of equal weights."""
    return earnings(periods, (np.full(len(p.stocks), 1 / len(p.stocks)) for p in periods))
