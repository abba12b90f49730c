"""The result of `ridgeless.adaptive`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.errors import OptionError
from ridgeless.machine.threads import one_blas_thread
from ridgeless.options.models import Horizon
from ridgeless.studies.adaptive.explanation import Explanation, explain_fit
from ridgeless.studies.adaptive.forecast_study import ForecastStudy
from ridgeless.studies.backtest.origin import adaptive_recipe
from ridgeless.studies.result import PathLike
from ridgeless.words import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.engine.adaptive.model import Fit
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page, Section
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.provenance import Provenance
    from ridgeless.studies.recipe import Recipe
    from ridgeless.studies.storage import Format


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AdaptiveStudy(ForecastStudy):
    """The adaptive model's out-of-sample forecasts, their tests, and what the model has learned.

    Forecasts and effects are in the units of the returns, for the sum over the horizon. `save`
    leaves out `origin`, `fit`, `checked` and `threads`.

    Attributes
    ----------
    weights : DataFrame
        The weight on each kind of model, by the period forecast. Each row sums to one.
    threads : int or None
        The most threads that the fit was allowed, which an audit's refits keep to.
    """

    json_key = "adaptive"

    weights: pd.DataFrame
    provenance: Provenance
    fit: Fit | None = None
    threads: int | None = None
    _loaded_explanation: Explanation | None = None

    @property
    def name(self) -> str:
        """What tables call the model."""
        return "adaptive"

    @property
    def title(self) -> str:
        """What sentences call it."""
        return "the adaptive model"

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
    def _explanation(self) -> Explanation:
        # Computed when first asked for, since a placebo or a live forecast needs none.
        if self._loaded_explanation is not None:
            return self._loaded_explanation
        assert self.fit is not None
        with one_blas_thread():
            return explain_fit(self.fit, self.paths, self.settings)

    def verdict_finding(self) -> Finding:
        """Whether the predictors add to the baseline."""
        from ridgeless.studies.adaptive.report.findings import verdict

        return verdict(self)

    def explanations(self) -> Sequence[Finding]:
        """Which kinds of model and which predictors carry the forecasts."""
        from ridgeless.studies.adaptive.report.findings import explanations

        return explanations(self)

    def sections(self) -> Sequence[Section]:
        """The forecasts' accuracy and their explanations."""
        from ridgeless.studies.adaptive.report.page import model_sections

        return model_sections(self)

    def facts(self) -> dict[str, str]:
        """The files and the settings."""
        from ridgeless.studies.adaptive.report.page import settings_facts

        return settings_facts(self)

    def draw_importance(self, ax: Axes) -> None:
        """Draw each predictor's importance."""
        from ridgeless.studies.adaptive.report.charts import importance_chart

        (draw,) = importance_chart(self).panels
        draw(ax)

    def _findings(self) -> Sequence[Finding]:
        from ridgeless.studies.adaptive.report.findings import findings

        return findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.adaptive.report.page import adaptive_page

        return adaptive_page(self)

    def _json(self) -> Mapping[str, object]:
        return {
            **super()._json(),
            "weights": self.weights.iloc[-1],
            "importance": self.importance,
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
