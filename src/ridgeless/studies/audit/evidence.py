"""What one test of the audit finds, and how much simulation the tests use."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ridgeless.stats.statistics import LEVEL

RULED_OUT = "ruled out"
NOT_RULED_OUT = "not ruled out"
DESCRIBES = "describes"
SKIPPED = "skipped"


@dataclass(frozen=True)
class Design:
    """The audit's own settings, with the defaults filled in.

    `weight_draws` are those behind the weights on past returns.
    """

    average: str
    refits: int
    refit_draws: int
    weight_draws: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one test found.

    Attributes
    ----------
    statistic : float
    sentence : str
        The finding in plain words, or why the test was skipped.
    figures : dict of str to float
        Further numbers, by name.
    data : pandas.DataFrame
        What the test's picture shows.
    null : numpy.ndarray
        The statistic in each simulated case, for a test that simulates.
    p_value : float
        NaN for a test that only describes.
    """

    statistic: float
    sentence: str
    figures: dict[str, float] = field(default_factory=dict)
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    null: np.ndarray = field(default_factory=lambda: np.empty(0))
    p_value: float = math.nan

    @property
    def verdict(self) -> str:
        """What becomes of the sceptic's explanation, at the 5% level."""
        if math.isnan(self.statistic):
            return SKIPPED
        if math.isnan(self.p_value):
            return DESCRIBES
        return RULED_OUT if self.p_value <= LEVEL else NOT_RULED_OUT
