"""The decision that a cross-sectional study's verdict puts into words."""

import math
from collections.abc import Mapping
from enum import Enum, auto

import numpy as np
import pandas as pd

from ridgeless.data.checks.smoothing import Echo
from ridgeless.stats.statistics import SIGNIFICANT_T, alpha_scores, hac_alpha_t
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

# A return this many standard deviations from its median is huge. The deviation is that of a normal
# distribution with the same 90th percentile of distances, so that huge moves cannot raise it.
_HUGE_DEVIATIONS = 6
_NORMAL_90TH_DISTANCE = 1.645


class Outcome(Enum):
    """What the headline's alpha over both rivals shows."""

    LEAK = auto()
    UNDECIDABLE = auto()
    NO_EVIDENCE = auto()
    ONLY_WITHOUT_SKIPPING = auto()
    ONLY_BEFORE_COSTS = auto()
    EVIDENCE = auto()


def alpha_over_both(
    gains: np.ndarray, benchmarks: list[np.ndarray], per_year: int
) -> dict[str, float]:
    """The verdict's alpha and t-statistic, which may not rest on a few huge moves.

    One such period decides the regression's slopes and leaves no residual, so the error misses it.
    The regression is repeated without those periods, and the weaker result counts.
    """
    series = np.array([gains, *benchmarks])
    distances = np.abs(series - np.median(series, axis=1, keepdims=True))
    deviations = np.quantile(distances, 0.9, axis=1, keepdims=True) / _NORMAL_90TH_DISTANCE
    is_huge = ((distances > _HUGE_DEVIATIONS * deviations) & (deviations > 0)).any(0)

    def regress(table: np.ndarray) -> dict[str, float]:
        alpha = float(alpha_scores(*table)[0]) * per_year
        return {"alpha_both": alpha, "alpha_both_t": float(hac_alpha_t(*table))}

    whole = regress(series)
    if not is_huge.any():
        return whole
    calm = regress(series[:, ~is_huge])
    t, calm_t = whole["alpha_both_t"], calm["alpha_both_t"]
    if math.isnan(t) or 0 < t <= calm_t or (t <= 0 and abs(t) <= abs(calm_t)):
        return whole
    return calm | {"alpha_both_left_out": float(is_huge.sum())}


def echo_of(headline: pd.Series) -> Echo:
    """The smoothing or bounce that the headline's statistics record, if any."""
    if "skipped_periods" not in headline:
        return Echo()
    return Echo(headline["skipped_autocorrelation"], int(headline["skipped_periods"]))


def decide(headline: pd.Series, periods: int, counts: Mapping[str, int]) -> Outcome:
    """The outcome, from the headline's statistics over this many periods out of sample."""
    if counts.get("future_characteristics"):
        return Outcome.LEAK
    if periods < FEWEST_FORECASTS or not headline["volatility"] > 0:
        return Outcome.UNDECIDABLE
    # The t-statistic is NaN where the rivals explain the headline entirely.
    if not headline["alpha_both_t"] >= SIGNIFICANT_T:
        return Outcome.NO_EVIDENCE
    net_returns = [headline["net_expected_return"]]
    if echo_of(headline).periods:
        if not headline["skipped_alpha_both_t"] >= SIGNIFICANT_T:
            return Outcome.ONLY_WITHOUT_SKIPPING
        net_returns.append(headline["skipped_net_expected_return"])
    if counts.get("suspects"):
        return Outcome.LEAK
    if not all(net > 0 for net in net_returns):
        return Outcome.ONLY_BEFORE_COSTS
    return Outcome.EVIDENCE
