"""Positions in one asset, and what they earn after costs."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ridgeless.stats.market import Market
from ridgeless.stats.statistics import alpha_statistics, hac_alpha_t, holding_statistics
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.stats.trailing import delayed, trailing_mean

# About that of a stock market, which then gets the whole volatility target.
TYPICAL_SHARPE = 0.4
TYPICAL_YEARS = 5
# Forecasts are believed to earn what they say, give or take half, until their record shows more.
_PRIOR_PRECISION = 4.0
_LEAST_BELIEF = 0.02


@dataclass(frozen=True, eq=False)
class Trading:
    """A strategy's trades and their statistics.

    `trades` has, by period, the `position` and the value `traded` as shares of capital, and the
    excess returns of the `asset` and of the position, `gross` and `net` of costs.
    """

    trades: pd.DataFrame
    periods_per_year: int

    @cached_property
    def statistics(self) -> dict[str, float]:
        """The statistics of the returns after costs. Alphas are against the asset."""
        trades = self.trades
        periods = self.periods_per_year
        gross = trades["gross"]
        traded = float(trades["traded"].mean())
        return return_statistics(trades["net"], trades["asset"], periods) | {
            "gross_sharpe": return_statistics(gross, trades["asset"], periods)["sharpe"],
            "max_drawdown": float(drawdown(trades["net"]).min()),
            "turnover": traded * periods,
            "break_even_cost": float(gross.mean()) / traded if traded else math.nan,
        }

    @property
    def ruin(self) -> Hashable | None:
        """The first period that loses all capital, if one does."""
        return next(iter(self.trades.index[self.trades["net"] <= -1]), None)


def positions(
    forecasts: np.ndarray,
    volatility: np.ndarray,
    periods_per_year: int,
    rule: TradingRule,
    horizon: int = 1,
    market: Market | None = None,
) -> np.ndarray:
    """The share of capital to hold in the asset during each period.

    Shrinkage sets the size of a forecast arbitrarily, so each is divided by the root mean square
    of the last year's forecasts, itself included. Each is then held for its horizon, with an
    equal share of the risk. `volatility` is the asset's, per period, as known beforehand. A rule
    that is aware of costs finds them in `market`.
    """
    typical = np.sqrt(trailing_mean(forecasts**2, periods_per_year))
    conviction = trailing_mean(forecasts / np.where(typical > 0, typical, np.inf), horizon)
    return _sized(conviction, TYPICAL_SHARPE, volatility, periods_per_year, rule, market)


def risk_positions(
    expected: np.ndarray,
    deviation: np.ndarray,
    periods_per_year: int,
    rule: TradingRule,
    horizon: int = 1,
    market: Market | None = None,
) -> np.ndarray:
    """The share of capital to hold, from expected returns (time,) whose size means something.

    Both arrays are for the sum of `horizon` returns. The risk taken is in proportion to the
    expected Sharpe ratio, and meets the target at `TYPICAL_SHARPE`, so a faint forecast takes a
    small position. Where the last years' ratios were larger, their root mean square takes its
    place. A period without a forecast adds no risk. The costs in `market` count by default.
    """
    rule = rule.aware_by_default()
    volatility = np.where(deviation > 0, deviation, np.nan) / np.sqrt(horizon)
    sharpe = expected / horizon / volatility * np.sqrt(periods_per_year)
    squares = pd.Series(sharpe**2).rolling(TYPICAL_YEARS * periods_per_year, min_periods=1)
    typical = np.sqrt(np.fmax(squares.mean().to_numpy(), TYPICAL_SHARPE**2))
    conviction = trailing_mean(np.nan_to_num(sharpe / typical), horizon)
    return _sized(conviction, typical, volatility, periods_per_year, rule, market)


def _sized(
    conviction: np.ndarray,
    sharpe: np.ndarray | float,
    volatility: np.ndarray,
    periods_per_year: int,
    rule: TradingRule,
    market: Market | None,
) -> np.ndarray:
    """The position whose volatility is `conviction` times the target, within the rule's limits.

    A conviction of 1 claims the annual ratio `sharpe`, against which costs are weighed.
    """
    target = rule.volatility_target / np.sqrt(periods_per_year)
    risk = np.where(volatility > 0, volatility, np.inf)
    lowest = 0.0 if rule.long_only else -rule.max_leverage
    if market is None or not rule.is_cost_aware:
        return (conviction * target / risk).clip(lowest, rule.max_leverage)
    # Numba is slow to import.
    from ridgeless.engine.portfolio.pacing import Course, paced_positions

    claimed = sharpe / np.sqrt(periods_per_year)
    belief = _belief(conviction * claimed, market.returns / risk, market.lag)
    course = Course(
        conviction=conviction,
        unit=target / risk,
        reward=belief * claimed * risk,
        cost=np.array(market.cost),
        impact=market.impact * market.stake,
        borrow=np.array(market.borrow),
        # With a lag, the last return is not known in time to let the position drift with it.
        last_return=delayed(market.returns, 1) * (market.lag == 0),
        lowest=lowest,
        highest=rule.max_leverage,
    )
    return paced_positions(course, periods_per_year)


def _belief(claimed: np.ndarray, outcomes: np.ndarray, lag: int) -> np.ndarray:
    """How much of a claimed Sharpe ratio to expect: the slope of the earlier outcomes on theirs."""
    earned = delayed(np.nancumsum(claimed * outcomes), 1 + lag)
    promised = delayed(np.cumsum(claimed**2), 1 + lag)
    return np.maximum((_PRIOR_PRECISION + earned) / (_PRIOR_PRECISION + promised), _LEAST_BELIEF)


def forecasts_per_position(periods_per_year: int, horizon: int) -> int:
    """How many of the latest forecasts the latest position depends on."""
    return periods_per_year + horizon - 1


def trade(
    position: np.ndarray, returns: pd.Series, periods_per_year: int, cost: float | Market
) -> Trading:
    """Hold positions in an asset with these decimal excess returns, and pay for each change."""
    earned, by_asset = earn(position[:, None], returns.to_numpy()[:, None])
    gross = pd.Series(earned, returns.index)
    traded = by_asset[:, 0]
    paid = cost.charges(position, traded) if isinstance(cost, Market) else cost * traded
    columns = {"position": position, "traded": traded, "asset": returns, "gross": gross}
    return Trading(pd.DataFrame(columns | {"net": gross - paid}), periods_per_year)


@np.errstate(divide="ignore", invalid="ignore")
def earn(weights: np.ndarray, returns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gross return of weights (time, assets), and the value traded in each asset.

    Trading starts from cash, and includes undoing the drift of the previous weights.
    """
    gross = (weights * returns).sum(axis=1, keepdims=True)
    drifted = np.where(gross > -1, weights * (1 + returns) / (1 + gross), 0.0)
    return gross[:, 0], np.abs(weights - np.pad(drifted[:-1], [(1, 0), (0, 0)]))


def wealth(returns: pd.Series) -> pd.Series:
    """What one unit compounds to. After a loss of everything it stays at zero."""
    return (1 + returns).clip(lower=0).cumprod()


def drawdown(returns: pd.Series) -> pd.Series:
    """Wealth against its peak so far, the starting capital included, from 0 down to -1."""
    grown = wealth(returns)
    return grown / grown.cummax().clip(lower=1) - 1


def return_statistics(
    gains: pd.Series, benchmark: pd.Series, periods_per_year: int
) -> dict[str, float]:
    """Statistics of any series of excess returns, with its alpha on a benchmark."""
    own = gains.to_numpy()
    other = benchmark.to_numpy()
    statistics = holding_statistics(own, periods_per_year)
    statistics |= alpha_statistics(own, other, periods_per_year)
    statistics["alpha_t_hac"] = hac_alpha_t(own, other)
    return {name: float(value) for name, value in statistics.items()}
