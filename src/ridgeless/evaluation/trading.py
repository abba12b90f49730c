"""Forecasts to positions in the asset, and what those earn after costs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ridgeless.evaluation.statistics import alpha_statistics, forecast_statistics, hac_alpha_t

_RETURN_STATISTICS = ("sharpe", "expected_return", "volatility", "max_loss", "skew")


@dataclass(frozen=True)
class TradingRule:
    """How forecasts are traded.

    Attributes
    ----------
    volatility_target : float
        Annual volatility of a position whose forecast is of typical size.
    max_leverage : float
        The largest position, long or short, as a share of capital.
    cost : float
        Cost per unit of value traded: 0.001 is 10 basis points.
    """

    volatility_target: float = 0.10
    max_leverage: float = 2.0
    cost: float = 0.001


@dataclass(frozen=True, eq=False)
class Trading:
    """What a rule did.

    `trades` has, by period, the `position` and the value `traded` as shares of capital, and the
    excess returns of the `asset` and of the position, `gross` and `net` of costs.
    """

    trades: pd.DataFrame
    rule: TradingRule
    periods_per_year: int

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """Rows `gross`, `net` and `asset`, with alphas on the asset and annual `turnover`."""
        trades, periods = self.trades, self.periods_per_year
        turnover = trades["traded"].mean() * periods
        rows = {
            name: return_statistics(trades[name], trades["asset"], periods) | {"turnover": traded}
            for name, traded in (("gross", turnover), ("net", turnover), ("asset", 0.0))
        }
        return pd.DataFrame.from_dict(rows, orient="index")


def positions(
    forecasts: pd.Series, volatility: pd.Series, periods_per_year: int, rule: TradingRule
) -> pd.Series:
    """The share of capital to hold in the asset during each period.

    Shrinkage sets the size of a forecast arbitrarily, so each is divided by the root mean square
    of the last year's forecasts, itself included. The latest position therefore needs only
    `periods_per_year` forecasts. `volatility` is the asset's, per period, as known beforehand.
    """
    # Summed window by window: a running sum would let older forecasts leak in as rounding error.
    squares = (forecasts**2).rolling(periods_per_year, min_periods=1).apply(np.mean, raw=True)
    conviction = (forecasts / np.sqrt(squares)).where(squares > 0, 0.0)
    unit = rule.volatility_target / np.sqrt(periods_per_year) / volatility
    return (conviction * unit).clip(-rule.max_leverage, rule.max_leverage)


def trade(
    forecasts: pd.Series,
    returns: pd.Series,
    volatility: pd.Series,
    periods_per_year: int,
    rule: TradingRule,
) -> Trading:
    """Hold `positions` in an asset with these decimal excess returns, and pay for each change.

    Trading starts from cash, and includes undoing the drift of the previous position.
    """
    position = positions(forecasts, volatility, periods_per_year, rule)
    gross = position * returns
    drifted = (position * (1 + returns) / (1 + gross)).where(gross > -1, 0.0)
    traded = (position - drifted.shift(1, fill_value=0.0)).abs()
    columns = {"position": position, "traded": traded, "asset": returns, "gross": gross}
    trades = pd.DataFrame(columns | {"net": gross - rule.cost * traded})
    return Trading(trades, rule, periods_per_year)


def return_statistics(
    gains: pd.Series, benchmark: pd.Series, periods_per_year: int
) -> dict[str, float]:
    """Statistics of any series of excess returns, with its alpha on a benchmark."""
    own, other = gains.to_numpy(), benchmark.to_numpy()
    held = forecast_statistics(np.ones_like(own), own, periods_per_year)
    statistics = {name: held[name] for name in _RETURN_STATISTICS}
    statistics |= alpha_statistics(own, other, periods_per_year)
    statistics["alpha_t_hac"] = hac_alpha_t(own, other)
    return {name: float(value) for name, value in statistics.items()}
