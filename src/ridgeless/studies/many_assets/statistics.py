"""Statistics across the assets of one or more classes, with 95% intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ridgeless.stats.bootstrap import resampled_sharpe
from ridgeless.stats.market import Market
from ridgeless.stats.portfolio import combine_classes, trade_portfolio
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.stats.trading import Trading
from ridgeless.studies.many_assets.classes import Group

_PORTFOLIO_STATISTICS = [
    "sharpe",
    "gross_sharpe",
    "expected_return",
    "volatility",
    "max_drawdown",
    "turnover",
    "alpha_t_hac",
]


def mean_sharpes(groups: Sequence[Group], skipping: bool = False) -> pd.DataFrame:
    """By strategy, the mean of the assets' Sharpe ratios and the model's lead in it."""
    settings = groups[0].settings
    strategies = list(groups[0].forecasts)
    per_year = settings.periods_per_year / settings.horizon
    in_means = np.concatenate([group.in_means for group in groups])
    means = []
    resampled = []
    for strategy in strategies:
        gains = pd.concat([group.gains(strategy, skipping) for group in groups], axis=1, sort=True)
        # The dates of an asset that is left out must not be resampled either.
        gains = gains.loc[:, in_means].dropna(how="all") if in_means.any() else gains * np.nan
        means.append(pd.Series(sharpe_ratio(gains.to_numpy().T, per_year)).mean())
        # Every asset and strategy gets the same dates, which keeps their correlation.
        by_asset = resampled_sharpe(gains.to_numpy().T, per_year, settings.horizon)
        resampled.append(pd.DataFrame(by_asset).mean().to_numpy())
    table = pd.DataFrame({"mean_sharpe": means}, strategies)
    table[["mean_sharpe_low", "mean_sharpe_high"]] = _interval(np.array(resampled))
    table["model_lead"] = means[0] - table["mean_sharpe"]
    table[["model_lead_low", "model_lead_high"]] = _interval(resampled[0] - np.array(resampled))
    table.loc["model", ["model_lead", "model_lead_low", "model_lead_high"]] = np.nan
    return table


def trade_classes(groups: Sequence[Group], weights: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The trades of one portfolio of these classes, from each class's own weights."""
    returns = pd.concat([group.returns for group in groups], axis=1, sort=True)
    markets = [
        Market.of(
            group.rule,
            group.returns.reindex(returns.index),
            group.settings.periods_per_year,
            group.settings.execution_lag,
        )
        for group in groups
    ]
    held = combine_classes(list(weights))
    # A strategy with a longer warm-up has no return until it trades.
    live = returns.where(held.notna().to_numpy()) if held.notna().any(axis=None) else returns
    return trade_portfolio(held, live, markets)


def portfolio_statistics(portfolios: Mapping[str, Trading], per_year: int) -> pd.DataFrame:
    """By strategy, the portfolio's statistics after costs."""
    rows = [trading.statistics for trading in portfolios.values()]
    table = pd.DataFrame(rows, list(portfolios))[_PORTFOLIO_STATISTICS]
    net = pd.DataFrame({name: each.trades["net"] for name, each in portfolios.items()}).to_numpy().T
    table[["sharpe_low", "sharpe_high"]] = _interval(resampled_sharpe(net, per_year))
    return table.add_prefix("portfolio_")


def _interval(resampled: np.ndarray) -> np.ndarray:
    return pd.DataFrame(resampled.T).quantile([0.025, 0.975]).to_numpy().T
