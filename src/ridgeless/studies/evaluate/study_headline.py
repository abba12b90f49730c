"""A study of forecasts as the headline of an evaluation."""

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
    from ridgeless.studies.adaptive.forecast_study import ForecastStudy


@dataclass(frozen=True, eq=False)
class StudyHeadline(Headline):
    """The forecasts, the verdict and the explanations of one asset's study."""

    study: ForecastStudy

    @classmethod
    def of(cls, study: ForecastStudy, timing: Horizon) -> StudyHeadline:
        """The headline of a study that was fitted with this timing."""
        returns = study.paths.returns.iloc[:, 0].dropna()
        labels = study.paths.labels.loc[returns.index]
        return cls(
            name=study.name,
            title=study.title,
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
        """Whether the forecasts add to the baseline."""
        return self.study.verdict_finding()

    def findings(self) -> Sequence[Finding]:
        """What else the model says of itself."""
        return self.study.explanations()

    def sections(self) -> Sequence[Section]:
        """The forecasts' accuracy and any explanations."""
        return self.study.sections()

    def facts(self) -> dict[str, str]:
        """The files and the settings."""
        return self.study.facts()

    def draw_importance(self, ax: Axes) -> None:
        """Draw each predictor's importance."""
        self.study.draw_importance(ax)

    def json(self) -> Mapping[str, object]:
        """The study's own JSON."""
        return {self.study.json_key: self.study.to_dict()}

    def saved(self) -> Mapping[str, Saveable | None]:
        """The study, if it has a file."""
        return self.study._saved_studies()
