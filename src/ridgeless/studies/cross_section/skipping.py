"""What the headline earns if it waits before trading, where returns are smoothed or bounce."""

import numpy as np

from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.cross_section.scores import Period, with_earlier_scores
from ridgeless.studies.cross_section.smoothing import panel_echo
from ridgeless.studies.cross_section.trading import Strategy, market_returns, proportional_returns
from ridgeless.studies.cross_section.verdict import guarded_alpha


def skipping_statistics(
    job: CrossSectionJob, strategy: Strategy, headline: list[Period], linear: list[Period], lag: int
) -> dict[str, float]:
    """The verdict's statistics, with both models' scores traded late. Empty if there is no need.

    `lag` is the number of periods by which they are late already. `linear` is empty if the
    verdict is on the alpha over the market alone.
    """
    if len(headline) < FEWEST_FORECASTS:
        return {}
    echo = panel_echo(job)
    if echo.periods <= lag:
        return {}
    found = {"autocorrelation": echo.autocorrelation, "periods": float(echo.periods)}
    alpha = "alpha_both" if linear else "alpha_market"
    headline = with_earlier_scores(headline, echo.periods - lag)
    linear = with_earlier_scores(linear, echo.periods - lag)
    found |= dict.fromkeys((alpha, f"{alpha}_t", "net_sharpe", "net_expected_return"), np.nan)
    if len(headline) > 1:
        per_year = job.panel.periods_per_year
        series = strategy.history(headline)
        benchmarks = [market_returns(headline)]
        if linear:
            benchmarks.append(strategy.history(linear)["gross"])
        if linear and strategy.by_decile:
            benchmarks.append(proportional_returns(linear, strategy.horizon))
        found |= guarded_alpha(alpha, series["gross"], benchmarks, per_year)
        found["net_sharpe"] = float(sharpe_ratio(series["net"], per_year))
        found["net_expected_return"] = float(series["net"].mean()) * per_year
    return {f"skipped_{name}": value for name, value in found.items()}
