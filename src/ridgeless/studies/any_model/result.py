"""The forecasts of a user's model or of a rival, and their test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ridgeless.options.models import Horizon
from ridgeless.studies.adaptive.forecast_study import ForecastStudy
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.origin import model_recipe

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.engine.walk.forward import Schedule
    from ridgeless.options import Options
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page, Section
    from ridgeless.studies.any_model.fitting import Walk
    from ridgeless.studies.backtest.assets import Panel
    from ridgeless.studies.recipe import Recipe

# The name of forecasts that were made elsewhere.
GIVEN = "forecasts"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ModelStudy(ForecastStudy):
    """Forecasts from a walk forward, or from elsewhere.

    Attributes
    ----------
    label : str
        The model's name.
    panel : Panel
        The returns, with the predictors or else the forecasts that were given.
    walk, schedule : Walk and Schedule, or None
        The model, and when it was refitted. None for forecasts that were made elsewhere.
    column : str or None
        The column that held such forecasts.
    gaps : str
        What the model got in place of missing predictors, if there were any.
    sign_of_fitting : str
        Why they look like an in-sample fit, or are too accurate to believe, if so.
    """

    label: str
    panel: Panel
    walk: Walk | None = None
    schedule: Schedule | None = None
    column: str | None = None
    gaps: str = ""
    sign_of_fitting: str = ""

    @property
    def name(self) -> str:
        """What tables call the model."""
        return self.label

    @property
    def title(self) -> str:
        """What sentences call it."""
        return "your model" if self.walk is None else f"the model {self.label}"

    def verdict_finding(self) -> Finding:
        """Whether the forecasts add to the baseline."""
        from ridgeless.studies.any_model.report import verdict

        return verdict(self)

    def explanations(self) -> Sequence[Finding]:
        """Nothing, since the model is a black box."""
        return ()

    def sections(self) -> Sequence[Section]:
        """The forecasts' accuracy."""
        from ridgeless.studies.any_model.report import sections

        return sections(self)

    def facts(self) -> dict[str, str]:
        """The model, the files and the settings."""
        from ridgeless.studies.any_model.report import facts

        return facts(self)

    def recipe(self, command: str, *groups: Options) -> Recipe:
        """How to repeat a study of these forecasts, which adds these groups of options."""
        if self.walk is not None:
            return model_recipe(command, self.origin, self.walk.choice, self.walk.options, *groups)
        timing = Horizon(horizon=self.settings.horizon, execution_lag=self.settings.execution_lag)
        choice = ModelChoice(forecasts=self.column or self.paths.expected_return)
        return model_recipe(command, self.origin, choice, timing, *groups)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the gain over the baseline through time."""
        from ridgeless.report.charts import single_figure
        from ridgeless.studies.adaptive.report.charts import forecast_chart

        return single_figure(forecast_chart(self).panels[0], ax)

    def __repr__(self) -> str:
        return f"<ModelStudy: {self.verdict}>"

    def _findings(self) -> Sequence[Finding]:
        return [self.verdict_finding()]

    def _page(self) -> Page:
        from ridgeless.report.page import Facts, Page, Section

        sections = [*self.sections(), Section("Settings", [Facts(self.facts())])]
        return Page("Out-of-sample forecasts", self.label, self._findings(), sections)

    def _json(self) -> Mapping[str, object]:
        return {**super()._json(), "sign_of_fitting": self.sign_of_fitting}

    def _recipe(self) -> Recipe:
        return self.recipe("backtest")
