"""What the forecasts of the adaptive model and of any other have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from ridgeless.data.sampling import next_trading_days
from ridgeless.errors import OptionError
from ridgeless.studies.adaptive.evidence import Evidence, accuracy, decide
from ridgeless.studies.adaptive.paths import FORECAST_COLUMNS, AdaptiveSettings, Paths
from ridgeless.studies.backtest.origin import Origin
from ridgeless.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ridgeless.data.checks.smoothing import Echo
    from ridgeless.engine.adaptive.significance import Predictions
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Section
    from ridgeless.report.tables import Table
    from ridgeless.studies.backtest.decision import Claim
    from ridgeless.studies.backtest.preparation import Checked


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ForecastStudy(Result):
    """A model's out-of-sample forecasts of one asset or many, tested against a baseline.

    Attributes
    ----------
    paths : Paths
        The forecasts as tables of periods by assets, dated when they are made.
    evidence : Evidence
        The tests behind `p_values` and the verdict.
    suspects : tuple of str
        The predictors that look like the future.
    origin : Origin
        Any files that were read, and how.
    fit, checked
        The fitted arrays and the aligned data.
    """

    # Its place in the JSON of an evaluation.
    json_key: ClassVar[str] = "forecasts"

    paths: Paths
    settings: AdaptiveSettings
    evidence: Evidence
    suspects: tuple[str, ...]
    origin: Origin = field(default=Origin())
    fit: Predictions | None = None
    checked: Checked | None = None

    @property
    @abstractmethod
    def name(self) -> str:
        """What tables call the model."""

    @property
    @abstractmethod
    def title(self) -> str:
        """What sentences call it."""

    @abstractmethod
    def verdict_finding(self) -> Finding:
        """Whether the forecasts add to the baseline, costs aside."""

    @abstractmethod
    def explanations(self) -> Sequence[Finding]:
        """What else the model says of itself."""

    @abstractmethod
    def sections(self) -> Sequence[Section]:
        """Its part of a report."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """Its data and settings, for the end of a report."""

    def draw_importance(self, ax: Axes) -> None:
        """Draw how much each predictor matters."""
        raise OptionError("That plot is of the adaptive and the rolling model only.")

    @property
    def periods(self) -> pd.Index:
        """The periods that have a forecast and a return."""
        return self._rows.index.unique("period")

    @property
    def forecasts(self) -> pd.DataFrame:
        """`expected_return`, `baseline` and `deviation` by the period forecast, and by any asset.

        The baseline is the forecast of the mean alone, and the deviation that of the error.
        """
        return self._rows[list(FORECAST_COLUMNS)]

    @property
    def outcomes(self) -> pd.Series:
        """The returns that `forecasts` are for. NaN where the horizon is not complete."""
        return self._rows["outcome"].copy()

    @property
    def latest(self) -> pd.DataFrame:
        """The forecast for `next_period`, by asset. NaN for one with no return in the last row."""
        last = {name: getattr(self.paths, name).iloc[-1] for name in FORECAST_COLUMNS}
        return pd.DataFrame(last).where(self.paths.returns.iloc[-1].notna(), axis=0)

    @property
    def as_of(self) -> pd.Period:
        """The period of the last return."""
        return self.paths.returns.index[-1]

    @property
    def next_period(self) -> pd.Period:
        """The period that `latest` is for, or the first of its horizon."""
        wait = 1 + self.settings.execution_lag
        if self.settings.frequency != "daily":
            return self.as_of + wait
        return next_trading_days(self.paths.returns.index.to_timestamp(), wait)[-1].to_period("D")

    @property
    def p_values(self) -> dict[str, float]:
        """One-sided p-values, in which each date counts once.

        "predictors" tests whether they add to what past returns alone forecast, and
        "after_skipping" does so once any smoothing has passed. "timing" tests whether anything,
        a drifting mean included, adds to the baseline.
        """
        return dict(self.evidence.p_values)

    @property
    def missable_r2(self) -> float:
        """The R2 of a line in one predictor that this sample would reveal four times in five."""
        return self.evidence.missable_r2

    @property
    def echo(self) -> Echo:
        """The longest smoothing or bounce in any asset's returns."""
        return self.evidence.echo

    @cached_property
    def claim(self) -> Claim:
        """The kind of verdict."""
        return decide(self.evidence, self.paths.returns, len(self.periods), self.suspects)

    @property
    def has_evidence(self) -> bool:
        """Whether the verdict says that the predictors forecast the returns."""
        return self.claim.is_evidence

    @cached_property
    def statistics(self) -> pd.Series:
        """The number of `forecasts`, `r2_baseline`, `r2_historical_mean` and 90% `coverage`."""
        return accuracy(self._rows, self.settings.shared)

    def summary(self) -> pd.DataFrame:
        """The `statistics`, the p-value of the predictors and `missable_r2`, as one row."""
        tests = {"p_value": self.p_values["predictors"], "missable_r2": self.missable_r2}
        table = pd.DataFrame([{**self.statistics, **tests}], index=[self.name])
        return table.astype({"forecasts": int})

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return self.paths.by_period_forecast(self.settings)

    def _main_tables(self) -> Sequence[Table]:
        from ridgeless.studies.adaptive.report.tables import accuracy_table

        return [accuracy_table(self)]

    def _json(self) -> Mapping[str, object]:
        return {
            "model": self.name,
            "periods": len(self.periods),
            "start": self.periods[0],
            "end": self.periods[-1],
            "p_values": self.p_values,
            "statistics": self.statistics,
            "missable_r2": self.missable_r2,
            "next_period": self.next_period,
            "latest": self.latest.assign(asset=list(map(str, self.latest.index))),
        }
