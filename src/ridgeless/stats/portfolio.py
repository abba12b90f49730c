"""Portfolios of several assets. Tables are (time, assets), with NaN where one is not traded."""

import numpy as np
import pandas as pd

from ridgeless.data.stretches import column_stretches
from ridgeless.stats.market import Market
from ridgeless.stats.trading import earn, positions
from ridgeless.stats.trading_rule import TradingRule

_RISK_YEARS = 3
_LEAST_RISK_YEARS = 1


def periods_per_weight(per_year: int, execution_lag: int) -> int:
    """How many periods of positions a class's latest weights depend on."""
    return _RISK_YEARS * per_year + 1 + execution_lag


def asset_positions(
    forecasts: np.ndarray,
    volatility: np.ndarray,
    per_year: int,
    rule: TradingRule,
    horizon: int,
    market: Market,
) -> np.ndarray:
    """Each asset's position if it had all the capital. After a gap it starts afresh."""
    held = np.full(forecasts.shape, np.nan)
    for stretch in column_stretches(forecasts):
        own = forecasts[stretch], volatility[stretch]
        held[stretch] = positions(*own, per_year, rule, horizon, market[stretch])
    return held


def class_weights(
    held: pd.DataFrame,
    returns: pd.DataFrame,
    per_year: int,
    rule: TradingRule,
    execution_lag: int,
    unshrunk: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """One class's weights: equal shares, scaled to the target by the mix's past volatility.

    The first year has no such past and is not scaled. Gross exposure is capped by the rule.

    With price impact, `unshrunk` are the positions that would be held without it. They set the
    scale, which would otherwise restore all that the impact took away.
    """
    equal = held.div(held.count(axis=1), axis=0)
    mix = equal if unshrunk is None else unshrunk.div(unshrunk.count(axis=1), axis=0)
    squares = (mix * returns).sum(axis=1, min_count=1) ** 2
    variance = squares.rolling(_RISK_YEARS * per_year, _LEAST_RISK_YEARS * per_year).mean()
    risk = np.sqrt(variance.where(variance > 0) * per_year).shift(1 + execution_lag)
    scale = (rule.volatility_target / risk).fillna(1.0)
    exposure = np.maximum(equal.abs().sum(axis=1), mix.abs().sum(axis=1))
    return equal.mul(scale.clip(upper=rule.max_leverage / exposure), axis=0)


def combine_classes(weights: list[pd.DataFrame]) -> pd.DataFrame:
    """The weights of all classes, with equal capital for those traded in each period."""
    live = pd.concat([each.notna().any(axis=1) for each in weights], axis=1, sort=True)
    return pd.concat(weights, axis=1, sort=True).div(live.eq(True).sum(axis=1), axis=0)


def trade_portfolio(
    weights: pd.DataFrame, returns: pd.DataFrame, markets: list[Market]
) -> pd.DataFrame:
    """A portfolio's `exposure`, value `traded`, and `gross` and `net` excess returns by period.

    The `markets` hold the assets in turn. One that stops is sold at its last price, and pays for
    that. A period without a live asset has no row, and a sale in it is charged to the next row or
    else the last.
    """
    held = np.nan_to_num(weights.to_numpy())
    gross, traded = earn(held, np.nan_to_num(returns.to_numpy()))
    columns = {"exposure": np.abs(held).sum(1), "traded": traded.sum(1), "gross": gross}
    edges = np.cumsum([market.returns.shape[1] for market in markets])[:-1]
    parts = zip(markets, np.hsplit(held, edges), np.hsplit(traded, edges), strict=True)
    paid = sum(market.charges(own, trades).sum(1) for market, own, trades in parts)
    trades = pd.DataFrame(columns | {"net": gross - paid}, weights.index)
    live = np.flatnonzero(returns.notna().any(axis=1))
    if not len(live):
        return trades
    rows = np.searchsorted(live, np.arange(len(trades))).clip(max=len(live) - 1)
    return trades.groupby(rows).sum().set_axis(trades.index[live])
