"""The order of the replication's report, and its account of the method."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.studies.backtest.report.sections import settings_facts
from ridgeless.studies.backtest.settings import paper_sizes
from ridgeless.studies.replication import published
from ridgeless.studies.replication.report import charts, tables
from ridgeless.studies.replication.report.findings import findings

if TYPE_CHECKING:
    from ridgeless.studies.replication.result import Replication


def replication_page(result: Replication) -> Page:
    """The whole report."""
    positions: list[Block] = [
        charts.positions(result),
        tables.short_positions(result),
        tables.divestment(result),
    ]
    if len(result.windows) > 1:
        positions.append(tables.correlations(result))
    curves: list[Block] = [*charts.curves(result)]
    if len(result.curve_points):
        curves.append(tables.curve_points(result))
    importance: list[Block] = [
        f"The paper ranks predictors in window {published.IMPORTANCE_WINDOW}, which was not run."
    ]
    if result.importance is not None:
        importance = [charts.importance(result), tables.importance(result)]
    sections = [
        Section("The main table", [tables.table_one(result), tables.monte_carlo(result)]),
        Section("Size and shrinkage", curves),
        Section("Against holding the market", [tables.strategies(result), charts.growth(result)]),
        Section("Positions", positions),
        Section("Predictors", importance),
        Section("Other samples", [tables.samples(result)]),
        Section("Method", _method(result)),
    ]
    start, end = result.sample
    subtitle = (
        f"A replication of {published.CITATION}, on monthly data from {start} to {end}. "
        "Every return is out of sample and before trading costs. T is the training window in "
        "months, and z the strength of the ridge penalty."
    )
    return Page("The virtue of complexity, replicated", subtitle, findings(result), sections)


def _method(result: Replication) -> list[Block]:
    shortest = result.complex[result.windows[0]]
    shared = settings_facts(shortest).values
    facts = {"Data": f"{result.file_name or 'Downloaded'}: {result.data.source}"}
    for window, study in result.complex.items():
        sizes, whole = len(study.settings.sizes), len(paper_sizes(window))
        facts[f"Window {window}"] = (
            f"{text.counted(study.settings.draws, 'draw')} and {sizes} sizes; "
            f"the paper's grid has {published.DRAWS:,} and {whole}"
        )
    facts |= {name: shared[name] for name in ("Predictors", "Device", "Versions")}
    return [
        "The target is the S&P 500's monthly excess return, divided by the root mean square of the "
        "12 returns before it. Holding one unit of that is called the scaled market here. Each "
        "predictor is divided by its standard deviation to date, and forecasts the next month.",
        "The complex model turns the predictors into P random sine and cosine features, with gamma "
        f"{published.GAMMA:g}. Every month it fits a ridge regression on the last T months, with "
        "penalty zT, no intercept, and each feature divided by its standard deviation in the "
        "window. The position is the forecast. The linear model does the same with the predictors "
        "themselves. Curves average each statistic over draws of the features; all else averages "
        f"the forecasts first, and uses P = {published.SIZE:,} and z = {published.RIDGE:,g}.",
        "As in the paper, a month's inflation is used at that month's end, before it is published. "
        "Only the row marked as lagged corrects this.",
        Facts(facts),
    ]
