"""The decision that a cross-sectional study's verdict puts into words."""

import math
from collections.abc import Mapping
from enum import Enum, auto

import pandas as pd

from ridgeless.data.checks.smoothing import Echo
from ridgeless.stats.statistics import SIGNIFICANT_T
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS


class Outcome(Enum):
    """What the headline's alpha over both rivals shows."""

    LEAK = auto()
    UNDECIDABLE = auto()
    NO_EVIDENCE = auto()
    ONLY_WITHOUT_SKIPPING = auto()
    ONLY_BEFORE_COSTS = auto()
    EVIDENCE = auto()


def echo_of(headline: pd.Series) -> Echo:
    """The smoothing or bounce that the headline's statistics record, if any."""
    if "skipped_periods" not in headline:
        return Echo()
    return Echo(headline["skipped_autocorrelation"], int(headline["skipped_periods"]))


def decide(headline: pd.Series, periods: int, counts: Mapping[str, int]) -> Outcome:
    """The outcome, from the headline's statistics over this many periods out of sample."""
    if counts.get("future_characteristics"):
        return Outcome.LEAK
    if periods < FEWEST_FORECASTS or not math.isfinite(headline["alpha_both_t"]):
        return Outcome.UNDECIDABLE
    if headline["alpha_both_t"] < SIGNIFICANT_T:
        return Outcome.NO_EVIDENCE
    net_returns = [headline["net_expected_return"]]
    if echo_of(headline).periods:
        if not headline["skipped_alpha_both_t"] >= SIGNIFICANT_T:
            return Outcome.ONLY_WITHOUT_SKIPPING
        net_returns.append(headline["skipped_net_expected_return"])
    if not all(net > 0 for net in net_returns):
        return Outcome.ONLY_BEFORE_COSTS
    return Outcome.EVIDENCE
