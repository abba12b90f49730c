"""The result of `ridgeless.adaptive`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.data.sampling import next_trading_days
from ridgeless.errors import OptionError
from ridgeless.machine.threads import one_blas_thread
from ridgeless.options.models import Horizon
from ridgeless.studies.adaptive.evidence import Evidence, accuracy, decide
from ridgeless.studies.adaptive.explanation import Explanation, explain_fit
from ridgeless.studies.adaptive.paths import FORECAST_COLUMNS, AdaptiveSettings, Paths
from ridgeless.studies.backtest.origin import Origin, adaptive_recipe
from ridgeless.studies.result import PathLike, Result
from ridgeless.words import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.data.checks.smoothing import Echo
    from ridgeless.engine.adaptive.model import Fit
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table
    from ridgeless.studies.backtest.decision import Claim
    from ridgeless.studies.backtest.preparation import Checked
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.provenance import Provenance
    from ridgeless.studies.recipe import Recipe
    from ridgeless.studies.storage import Format


@dataclass(frozen=True, repr=False, eq=False)
class AdaptiveStudy(Result):
    """The adaptive model's out-of-sample forecasts, their tests, and what the model has learned.

    Forecasts and effects are in the units of the returns, for the sum over the horizon.

    Attributes
    ----------
    weights : DataFrame
        The weight on each kind of model, by the period forecast. Each row sums to one.
    paths : Paths
        The forecasts as tables of periods by assets, dated when they are made.
    suspects : tuple of str
        The predictors that look like the future.
    origin : Origin
        Any files that were read, and how. `save` leaves it out, with `fit` and `checked`, which
        are the fitted arrays and the aligned data.
    """

    paths: Paths
    settings: AdaptiveSettings
    weights: pd.DataFrame
    evidence: Evidence
    suspects: tuple[str, ...]
    provenance: Provenance
    origin: Origin = field(default=Origin())
    fit: Fit | None = None
    checked: Checked | None = None
    _loaded_explanation: Explanation | None = None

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
        return decide(self.evidence, self.paths.returns, len(self.weights), self.suspects)

    @property
    def has_evidence(self) -> bool:
        """Whether the verdict says that the predictors forecast the returns."""
        return self.claim.is_evidence

    @cached_property
    def statistics(self) -> pd.Series:
        """The number of `forecasts`, `r2_baseline`, `r2_historical_mean` and 90% `coverage`."""
        return accuracy(self._rows, self.settings.shared)

    @property
    def importance(self) -> pd.Series:
        """The standard deviation of each predictor's part in the last model, largest first."""
        return self._explanation.importance

    @property
    def curves(self) -> pd.DataFrame:
        """The `effect` of each `predictor` alone at each `value`, in the last model.

        The `view` is the predictor's "level", its "gap" from its recent mean, or its "change".
        """
        return self._explanation.curves

    @property
    def pairs(self) -> pd.DataFrame:
        """The `strength` of the `first` and `second` predictors' interaction, largest first.

        It is the standard deviation of what the two add together beyond their effects alone.
        """
        return self._explanation.pairs

    @property
    def latest_parts(self) -> pd.DataFrame:
        """Each predictor's part in the `latest` forecast less its baseline, by asset.

        What they leave is an intercept, a drifting mean and interactions of three or more.
        """
        return self._explanation.latest_parts

    def curve(self, predictor: str) -> pd.Series:
        """A predictor's effect by its value, in the view where it is largest."""
        if predictor not in self.settings.predictors:
            raise OptionError(
                f"There is no predictor {predictor!r}. Name one of: "
                f"{listing(self.settings.predictors)}."
            )
        points = self.curves[self.curves["predictor"] == predictor]
        view = "level" if points.empty else points.groupby("view")["effect"].std().idxmax()
        effects = points[points["view"] == view].set_index("value")["effect"]
        return effects.rename_axis(view).rename(predictor)

    def summary(self) -> pd.DataFrame:
        """The `statistics`, the p-value of the predictors and `missable_r2`, as one row."""
        tests = {"p_value": self.p_values["predictors"], "missable_r2": self.missable_r2}
        table = pd.DataFrame([{**self.statistics, **tests}], index=["adaptive"])
        return table.astype({"forecasts": int})

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the weight on each kind of model through time."""
        from ridgeless.studies.adaptive.report.charts import plot_weights

        return plot_weights(self, ax)

    def save(self, path: PathLike) -> Path:
        """Write the study as netCDF, for `ridgeless.load`, and return its path."""
        from ridgeless.studies.adaptive.storage import encode
        from ridgeless.studies.storage import save

        arrays, record = encode(self)
        return save(arrays, file_format(), record, path)

    def __repr__(self) -> str:
        from ridgeless.report.text import date

        periods = self.weights.index
        return (
            f"<AdaptiveStudy: {len(self._rows):,} {self.settings.frequency} forecasts, "
            f"{date(periods[0])} to {date(periods[-1])}. "
            f"R2 {self.statistics['r2_baseline']:z.2%} against the baseline, "
            f"p = {self.p_values['predictors']:.3g}>"
        )

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return self.paths.by_period_forecast(self.settings)

    @cached_property
    def _explanation(self) -> Explanation:
        # Computed when first asked for, since a placebo or a live forecast needs none.
        if self._loaded_explanation is not None:
            return self._loaded_explanation
        assert self.fit is not None
        with one_blas_thread():
            return explain_fit(self.fit, self.paths, self.settings)

    def _findings(self) -> Sequence[Finding]:
        from ridgeless.studies.adaptive.report.findings import findings

        return findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.adaptive.report.page import adaptive_page

        return adaptive_page(self)

    def _main_tables(self) -> Sequence[Table]:
        from ridgeless.studies.adaptive.report.tables import accuracy_table

        return [accuracy_table(self)]

    def _json(self) -> Mapping[str, object]:
        return {
            "model": "adaptive",
            "periods": len(self.weights),
            "start": self.weights.index[0],
            "end": self.weights.index[-1],
            "p_values": self.p_values,
            "statistics": self.statistics,
            "missable_r2": self.missable_r2,
            "weights": self.weights.iloc[-1],
            "importance": self.importance,
            "next_period": self.next_period,
            "latest": self.latest.assign(asset=list(map(str, self.latest.index))),
        }

    def _track_record(self) -> TrackRecord:
        from ridgeless.studies.compare.adaptive_record import of_adaptive

        return of_adaptive(self)

    def _recipe(self) -> Recipe:
        timing = Horizon(horizon=self.settings.horizon, execution_lag=self.settings.execution_lag)
        recipe = adaptive_recipe("backtest", self.origin, timing)
        if self.settings.classes is None:
            return recipe
        return replace(recipe, in_memory=(*recipe.in_memory, "classes"))

    def _saved_studies(self) -> Mapping[str, AdaptiveStudy]:
        return {"adaptive": self}


def file_format() -> Format[AdaptiveStudy]:
    """The kind of file that `save` writes. Its modules load xarray, which a fit does not need."""
    from ridgeless.studies.adaptive.storage import decode
    from ridgeless.studies.storage import Format

    return Format("ridgeless adaptive study", 1, lambda *saved: AdaptiveStudy(**decode(*saved)))
