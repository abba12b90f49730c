"""What any model must supply to be the headline of an evaluation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ridgeless.data.periods import sum_ahead
from ridgeless.stats.statistics import (
    against_benchmark,
    forecast_statistics,
    hac_alpha_t,
    holding_statistics,
)
from ridgeless.stats.trailing import trailing_mean

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ridgeless.options.models import Horizon
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Saveable, Section
    from ridgeless.studies.backtest.decision import Claim


@dataclass(frozen=True, eq=False)
class Headline(ABC):
    """A table of forecasts with a baseline and a deviation, and the model's account of them.

    Attributes
    ----------
    name, title : str
        What tables and sentences call the model.
    table : pandas.DataFrame
        `expected_return`, `baseline` and `deviation` of the horizon's sum, by its first period.
    returns : pandas.Series
        The asset's one-period returns, from before the first forecast if there are any.
    claim : Claim
        What the test of the predictors allows the verdict to say.
    skipped : int
        The periods of smoothing or bounce that the execution lag does not skip already.
    """

    name: str
    title: str
    table: pd.DataFrame
    returns: pd.Series
    periods_per_year: int
    timing: Horizon
    claim: Claim
    skipped: int
    suspects: tuple[str, ...]

    @abstractmethod
    def verdict(self) -> Finding:
        """Whether the forecasts add to the baseline, costs aside."""

    @abstractmethod
    def findings(self) -> Sequence[Finding]:
        """What else the model says of itself."""

    @abstractmethod
    def sections(self) -> Sequence[Section]:
        """Its part of the report."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """Its data and settings, for the end of the report."""

    @abstractmethod
    def draw_importance(self, ax: Axes) -> None:
        """Draw how much each predictor matters."""

    @abstractmethod
    def json(self) -> Mapping[str, object]:
        """The keys that it adds to the JSON."""

    @abstractmethod
    def saved(self) -> Mapping[str, Saveable | None]:
        """What the output folder keeps of it, by the stem of its file."""

    def scaled(self, column: str) -> pd.Series:
        """A column of forecasts in units of their deviation."""
        return self.table[column] / self.table["deviation"]

    def against_historical_mean(self, column: str) -> dict[str, float]:
        """A column's R² and Clark-West t against the mean return known when it was forecast."""
        horizon = self.timing.horizon
        mean = self.returns.expanding().mean().shift(1 + self.timing.execution_lag) * horizon
        known = self.table.assign(mean=mean, outcome=self._outcomes()).dropna()
        forecasts, benchmark, outcomes = known[[column, "mean", "outcome"]].to_numpy().T
        return against_benchmark(forecasts, benchmark, outcomes, horizon)

    def statistics(self) -> tuple[dict[str, float], dict[str, float]]:
        """The statistics of the forecasts and of holding, on scaled returns before costs."""
        horizon = self.timing.horizon
        per_year = self.periods_per_year / horizon
        deviation = self.table["deviation"]
        forecasts = self.scaled("expected_return")
        outcomes = (self._outcomes().loc[deviation.index] / deviation).dropna()
        model = forecast_statistics(forecasts[outcomes.index].to_numpy(), outcomes.values, per_year)
        # As for a rolling study, overlapping gains are regrouped by period or counted once.
        returns = self.returns.loc[deviation.index].to_numpy()
        stakes = trailing_mean(np.array([forecasts / deviation, 1 / deviation]), horizon)
        model["alpha_t_hac"] = hac_alpha_t(*(stakes * returns))
        model["alpha_t"] /= np.sqrt(horizon)
        held = holding_statistics(outcomes.to_numpy(), per_year)
        return _floats(model) | {"beta_norm_sq": np.nan}, _floats(held)

    def _outcomes(self) -> pd.Series:
        return sum_ahead(self.returns.to_frame(), self.timing.horizon).iloc[:, 0]


def _floats(statistics: Mapping[str, np.ndarray]) -> dict[str, float]:
    return {name: float(value) for name, value in statistics.items()}
