"""The report of a comparison."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.report.text import counted, p_value
from ridgeless.studies.compare.report.charts import league_chart, returns_chart
from ridgeless.studies.compare.report.findings import benchmark_name, caveats, details, verdict
from ridgeless.studies.compare.report.tables import league_table, pair_tables

if TYPE_CHECKING:
    from ridgeless.studies.compare.result import Comparison

_PAIRS = (
    "Each test below is of one pair alone. Among many pairs some will look significant by chance, "
    "so the verdict does not rest on them."
)
_METHOD = (
    "The leader has the highest Sharpe ratio after costs. To win, it must beat the benchmark in "
    "Hansen's test of superior predictive ability, and have a deflated Sharpe ratio of 95%. Unless "
    "you named a benchmark, it must also be alone in the model confidence set. If you tried models "
    "or settings that are not here, declare the total with trials (--trials)."
)


def league_section(result: Comparison, title: str) -> Section:
    """The verdict, its picture and the league table."""
    return Section(
        title,
        [
            *map(str, [verdict(result), *caveats(result)]),
            league_chart(result),
            league_table(result),
        ],
    )


def comparison_page(result: Comparison) -> Page:
    """The whole report."""
    periods = result._periods
    span = f"{len(periods):,} {result._records[0].frequency} returns, {periods[0]} to {periods[-1]}"
    facts = {
        "Common dates": span,
        "Benchmark": benchmark_name(result),
        "Models tried": f"{result.trials:,}",
        "Superior predictive ability, p-value": p_value(result.spa_p_value),
    }
    ranking: list[Block] = [league_chart(result), league_table(result), returns_chart(result)]
    sections = [
        Section("The ranking", ranking),
        Section("Other tests", [*map(str, details(result)), _PAIRS, *pair_tables(result)]),
        Section("How it was judged", [_METHOD, Facts(facts)]),
    ]
    subtitle = f"{counted(len(result.records), 'result')} on {span}"
    return Page("Which model is best?", subtitle, [verdict(result), *caveats(result)], sections)
