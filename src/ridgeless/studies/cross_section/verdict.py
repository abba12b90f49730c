"""The decision that a cross-sectional study's verdict puts into words."""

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
_DOMINANT_SHARE = 0.8
_FEWEST_SPANS = 12


class Outcome(Enum):
    """What the headline's alpha over both rivals shows."""

    LEAK = auto()
    UNDECIDABLE = auto()
    NO_EVIDENCE = auto()
    ONLY_WITHOUT_SKIPPING = auto()
    ONLY_BEFORE_COSTS = auto()
    EVIDENCE = auto()


def guarded_alpha(
    name: str,
    gains: np.ndarray,
    benchmarks: list[np.ndarray],
    per_year: float,
    is_robust: bool = True,
) -> dict[str, float]:
    """An alpha and its t-statistic, which may not rest on a few huge moves.

    One such period decides the regression's slopes and leaves no residual, so the error misses it.
    A significant result is repeated without those periods, and the weaker of the two counts.

    Unless the fit `is_robust`, a move that outweighs all the others also spoils the later fits, and
    the linear model's most. The periods after it are then left out too.
    """
    series = np.array([gains, *benchmarks])
    distances = np.abs(series - np.median(series, axis=1, keepdims=True))
    deviations = np.quantile(distances, 0.9, axis=1, keepdims=True) / _NORMAL_90TH_DISTANCE
    is_huge = ((distances > _HUGE_DEVIATIONS * deviations) & (deviations > 0)).any(0)
    if not is_robust:
        squares = distances**2
        dominates = (squares > _DOMINANT_SHARE * squares.sum(1, keepdims=True)).any(0)
        is_huge |= np.logical_or.accumulate(dominates & is_huge)

    def regress(table: np.ndarray) -> dict[str, float]:
        alpha = float(alpha_scores(*table)[0]) * per_year
        return {name: alpha, f"{name}_t": float(hac_alpha_t(*table))}

    whole = regress(series)
    t = whole[f"{name}_t"]
    if not (is_huge.any() and abs(t) >= SIGNIFICANT_T):
        return whole
    calm = dict.fromkeys(whole, np.nan)
    if 2 * (~is_huge).sum() >= min(len(gains), FEWEST_FORECASTS):
        calm = regress(series[:, ~is_huge])
    calm_t = calm[f"{name}_t"]
    # To leave out a huge loss may soften a negative alpha, but never turns it into evidence.
    is_weaker = not calm_t >= t if t > 0 else t < calm_t < min(-t, SIGNIFICANT_T)
    return calm | {f"{name}_left_out": float(is_huge.sum())} if is_weaker else whole


def echo_of(headline: pd.Series) -> Echo:
    """The smoothing or bounce that the headline's statistics record, if any."""
    if "skipped_periods" not in headline:
        return Echo()
    return Echo(headline["skipped_autocorrelation"], int(headline["skipped_periods"]))


def deciding_alpha(headline: pd.Series) -> str:
    """The name of the verdict's alpha. Only our own models must also add to the linear one."""
    return "alpha_market" if "alpha_market" in headline else "alpha_both"


def fewest_periods(span: int) -> int:
    """The periods out of sample that a verdict takes, if each return spans this many."""
    return max(FEWEST_FORECASTS, _FEWEST_SPANS * span)


def decide(headline: pd.Series, periods: int, counts: Mapping[str, int], span: int = 1) -> Outcome:
    """The outcome, from the headline's statistics over this many periods out of sample."""
    if counts.get("future_characteristics"):
        return Outcome.LEAK
    if periods < fewest_periods(span) or not headline["volatility"] > 0:
        return Outcome.UNDECIDABLE
    alpha = deciding_alpha(headline)
    # The t-statistic is NaN where the rivals explain the headline entirely.
    if not headline[f"{alpha}_t"] >= SIGNIFICANT_T:
        return Outcome.NO_EVIDENCE
    # A long-only portfolio earns the market's premium, which would hide any costs.
    net_returns = [headline.get("active_return", headline["net_expected_return"])]
    if echo_of(headline).periods:
        if not headline[f"skipped_{alpha}_t"] >= SIGNIFICANT_T:
            return Outcome.ONLY_WITHOUT_SKIPPING
        net_returns.append(headline["skipped_net_expected_return"])
    if counts.get("suspects"):
        return Outcome.LEAK
    if not all(net > 0 for net in net_returns):
        return Outcome.ONLY_BEFORE_COSTS
    return Outcome.EVIDENCE
