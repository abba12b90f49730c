"""The decision that a cross-sectional study's verdict puts into words."""

import math
from collections.abc import Mapping
from enum import Enum, auto

import pandas as pd

from ridgeless.studies.settings import FEWEST_FORECASTS

SIGNIFICANT_T = 1.96


class Outcome(Enum):
    """What the headline's alpha over both rivals shows."""

    LEAK = auto()
    UNDECIDABLE = auto()
    NO_EVIDENCE = auto()
    ONLY_BEFORE_COSTS = auto()
    EVIDENCE = auto()


def decide(headline: pd.Series, periods: int, counts: Mapping[str, int]) -> Outcome:
    """The outcome, from the headline's statistics over this many periods out of sample."""
    if counts.get("future_characteristics"):
        return Outcome.LEAK
    if periods < FEWEST_FORECASTS or not math.isfinite(headline["alpha_both_t"]):
        return Outcome.UNDECIDABLE
    if headline["alpha_both_t"] < SIGNIFICANT_T:
        return Outcome.NO_EVIDENCE
    if not headline["net_expected_return"] > 0:
        return Outcome.ONLY_BEFORE_COSTS
    return Outcome.EVIDENCE
