"""Trading: the weights that scores give, and what those weights earn. Nothing here fits."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ridgeless.stats.stocks import (
    DECILES,
    at_gross_exposure,
    decile_shares,
    spread_weights,
    trade_stocks,
    value_weighted,
)
from ridgeless.studies.cross_section.scores import Period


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

    def weights(self, periods: list[Period]) -> list[np.ndarray]:
        """The weights held in each of these periods, in the order of its stocks."""
        return [self.target(period.scores) for period in periods]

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


def proportional_returns(periods: list[Period]) -> np.ndarray:
    """The returns, before costs, of weights in proportion to the scores less their mean."""
    strategy = Strategy(by_decile=False, centred=True, cost=0.0)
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
