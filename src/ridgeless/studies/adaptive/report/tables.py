"""The tables of an adaptive study."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.tables import Column, Table, label, percentage
from ridgeless.studies.adaptive.report.findings import return_format

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.forecast_study import ForecastStudy
    from ridgeless.studies.adaptive.result import AdaptiveStudy


def accuracy_table(study: ForecastStudy) -> Table:
    """How the forecasts compare with the baseline and the historical mean."""
    note = (
        "R² is the share of a simple forecast's squared error that the model removes. The "
        "baseline forecasts the mean alone. The p-value tests whether the predictors add to what "
        "past returns forecast."
    )
    if study.settings.shared:
        note += " Each error counts in units of its forecast deviation."
    columns = [
        Column("forecasts", "Forecasts", partial(text.number, spec=",.0f")),
        percentage("r2_baseline", "R² against baseline", 2),
        percentage("r2_historical_mean", "R² against historical mean", 2),
        percentage("coverage", "Inside 90% interval"),
        Column("p_value", "p-value", text.p_value),
    ]
    return Table("adaptive_accuracy", "Accuracy out of sample", note, study.summary(), columns)


def latest_table(study: AdaptiveStudy) -> Table:
    """Each asset's forecast for the period after the last row."""
    latest = study.latest.dropna()
    data = latest.reset_index(drop=True)
    data.insert(0, "asset", list(map(str, latest.index)))
    show = return_format(study)
    columns = [
        label("asset", "Asset"),
        Column("expected_return", "Expected return", show),
        Column("baseline", "Baseline", show),
        Column("deviation", "Typical error", show),
    ]
    note = "An asset with no return in the last period is left out."
    title = f"Forecasts for {text.date(study.next_period)}"
    return Table("adaptive_forecasts_by_asset", title, note, data, columns)
