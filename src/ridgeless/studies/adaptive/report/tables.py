"""The tables of an adaptive study."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.tables import Column, Table, percentage

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.result import AdaptiveStudy


def accuracy_table(study: AdaptiveStudy) -> Table:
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
