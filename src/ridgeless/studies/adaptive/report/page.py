"""The page of an adaptive study, and the sections that other studies' pages include."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.studies.adaptive.report import charts
from ridgeless.studies.adaptive.report.findings import findings
from ridgeless.studies.adaptive.report.tables import accuracy_table, latest_table
from ridgeless.words import listing

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.forecast_study import ForecastStudy
    from ridgeless.studies.adaptive.result import AdaptiveStudy


def adaptive_page(study: AdaptiveStudy) -> Page:
    """The whole report."""
    periods = study.weights.index
    subtitle = (
        f"{study.settings.frequency.capitalize()} forecasts out of sample, "
        f"{text.date(periods[0])} to {text.date(periods[-1])}"
    )
    sections = model_sections(study)
    if study.settings.shared:
        sections.append(Section("The latest forecasts", [latest_table(study)]))
    sections.append(Section("Settings", [Facts(settings_facts(study))]))
    return Page("The adaptive model", subtitle, findings(study), sections)


def model_sections(study: AdaptiveStudy) -> list[Section]:
    """How well the model forecast, and what it has learned."""
    learned: list[Block | None] = [
        charts.weights_chart(study),
        charts.importance_chart(study),
        charts.curves_chart(study),
        charts.pairs_chart(study),
        charts.latest_chart(study),
    ]
    if not study.has_evidence:
        learned.insert(0, "The verdict claims no evidence, so do not rely on these patterns.")
    return [
        Section("How well it forecast", [charts.forecast_chart(study), accuracy_table(study)]),
        Section("What it has learned", [block for block in learned if block is not None]),
    ]


def settings_facts(study: ForecastStudy) -> dict[str, str]:
    """The settings, and how any files were read."""
    settings = study.settings
    facts = {
        "Model": "Adaptive, shared by the assets" if settings.shared else "Adaptive",
        "Predictors": listing(settings.predictors),
        "Horizon": text.counted(settings.horizon, "period"),
        "Execution lag": text.counted(settings.execution_lag, "period"),
    }
    if settings.classes is not None:
        facts["Classes"] = listing(dict.fromkeys(settings.classes))
    return facts | study.origin.facts
