"""What the headline earns if it waits before trading, where returns are smoothed or bounce."""

import numpy as np

from ridgeless.engine.cross_section.job import Job
from ridgeless.stats.statistics import alpha_scores, hac_alpha_t, sharpe_ratio
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.cross_section.echo import panel_echo
from ridgeless.studies.cross_section.portfolios import (
    Period,
    Strategy,
    market_returns,
    with_earlier_scores,
)


def skipping_statistics(
    job: Job, strategy: Strategy, headline: list[Period], linear: list[Period]
) -> dict[str, float]:
    """The verdict's statistics, with both models' scores traded late. Empty if there is no need."""
    if len(headline) < FEWEST_FORECASTS:
        return {}
    echo = panel_echo(job)
    if not echo.periods:
        return {}
    found = {"autocorrelation": echo.autocorrelation, "periods": float(echo.periods)}
    own, rival = (
        [period for period in with_earlier_scores(periods, echo.periods) if len(period.stocks)]
        for periods in (headline, linear)
    )
    found |= dict.fromkeys(
        ("alpha_both", "alpha_both_t", "net_sharpe", "net_expected_return"), np.nan
    )
    if len(own) > 1:
        year, series = job.panel.periods_per_year, strategy.history(own)
        benchmarks = [strategy.history(rival)["gross"], market_returns(own)]
        if strategy.pooled:
            benchmarks.append(strategy.proportional(rival))
        found["alpha_both"] = float(alpha_scores(series["gross"], *benchmarks)[0]) * year
        found["alpha_both_t"] = float(hac_alpha_t(series["gross"], *benchmarks))
        found["net_sharpe"] = float(sharpe_ratio(series["net"], year))
        found["net_expected_return"] = float(series["net"].mean()) * year
    return {f"skipped_{name}": value for name, value in found.items()}
