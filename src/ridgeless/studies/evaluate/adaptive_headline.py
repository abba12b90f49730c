"""The adaptive model as the headline of an evaluation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ridgeless.studies.evaluate.headline import Headline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ridgeless.options.models import Horizon
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Saveable, Section
    from ridgeless.studies.adaptive.result import AdaptiveStudy


@dataclass(frozen=True, eq=False)
class AdaptiveHeadline(Headline):
    """The forecasts, the verdict and the explanations of one asset's adaptive study."""

    study: AdaptiveStudy

    @classmethod
    def of(cls, study: AdaptiveStudy, timing: Horizon) -> AdaptiveHeadline:
        """The headline of a study that was fitted with this timing."""
        returns = study.paths.returns.iloc[:, 0].dropna()
        labels = study.paths.labels.loc[returns.index]
        return cls(
            name="adaptive",
            table=study.forecasts.rename_axis("time"),
            returns=returns.set_axis(labels.array).rename_axis("time"),
            periods_per_year=study.settings.periods_per_year,
            timing=timing,
            claim=study.claim,
            skipped=study.evidence.skipped,
            suspects=study.suspects,
            study=study,
        )

    def verdict(self) -> Finding:
        """Whether the predictors add to the baseline."""
        from ridgeless.studies.adaptive.report.findings import verdict

        return verdict(self.study)

    def findings(self) -> Sequence[Finding]:
        """Which kinds of model and which predictors carry the forecasts."""
        from ridgeless.studies.adaptive.report.findings import explanations

        return explanations(self.study)

    def sections(self) -> Sequence[Section]:
        """The forecasts' accuracy and their explanations."""
        from ridgeless.studies.adaptive.report.page import model_sections

        return model_sections(self.study)

    def facts(self) -> dict[str, str]:
        """The files and the settings."""
        from ridgeless.studies.adaptive.report.page import settings_facts

        return settings_facts(self.study)

    def draw_importance(self, ax: Axes) -> None:
        """Draw each predictor's importance."""
        from ridgeless.studies.adaptive.report.charts import importance_chart

        (draw,) = importance_chart(self.study).panels
        draw(ax)

    def json(self) -> Mapping[str, object]:
        """The study's own JSON."""
        return {"adaptive": self.study.to_dict()}

    def saved(self) -> Mapping[str, Saveable]:
        """The study."""
        return {"adaptive": self.study}
