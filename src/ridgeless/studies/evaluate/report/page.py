"""The report of a backtest: whatever is known of it, from a bare study to a full evaluation."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeless.errors import OptionError
from ridgeless.report.charts import single_figure
from ridgeless.report.findings import Finding
from ridgeless.report.page import Facts, Page, Section
from ridgeless.report.tables import Table
from ridgeless.studies.backtest.report.findings import study_findings
from ridgeless.studies.backtest.report.sections import (
    draw_map,
    headline_section,
    settings_facts,
    size_section,
    size_table,
    span,
)
from ridgeless.studies.evaluate.report import comparisons, trading
from ridgeless.studies.evaluate.report.costs import rule_in_options
from ridgeless.studies.evaluate.report.verdict import allows_verdict, untradable, verdict

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.evaluate.rolling import RollingEvaluation

_PLOTS: dict[str, Callable[[Axes, RollingEvaluation], None]] = {
    **trading.PLOTS,
    "map": lambda ax, evaluation: draw_map(ax, evaluation.study),
    "importance": comparisons.draw_importance,
    "predictor_count": comparisons.draw_predictor_count,
}
_FROM_A_STUDY = (
    "This report was made from a study alone. ridgeless.evaluate also compares it with linear "
    "ridge, a longer window and the other gamma, and ranks the predictors."
)


def backtest_findings(study: Study, evaluation: RollingEvaluation | None) -> list[Finding]:
    """The verdict and, if there are enough forecasts to claim anything, the other conclusions."""
    findings = [verdict(study, evaluation)]
    if not allows_verdict(study):
        return findings
    if evaluation is not None and study.is_tradable:
        findings += trading.trading_findings(evaluation)
    else:
        findings.append(untradable(study))
    findings += study_findings(study)
    if evaluation is not None:
        findings += comparisons.gamma_findings(evaluation)
    return findings


def main_tables(evaluation: RollingEvaluation) -> list[Table]:
    """The tables that a terminal and a notebook show."""
    tables = [size_table(evaluation.study), comparisons.window_table(evaluation)]
    if evaluation.study.is_tradable:
        tables.append(trading.strategy_table(evaluation))
    return [table for table in tables if table is not None]


def backtest_page(study: Study, evaluation: RollingEvaluation | None) -> Page:
    """The report of a study, with its trades and comparisons if there is an evaluation."""
    sections = [size_section(study)]
    facts = study.origin.facts | settings_facts(study).values
    if evaluation is not None and study.is_tradable:
        rule = trading.rolling_rule_in_words(evaluation)
        sections.append(trading.trading_section(evaluation, rule))
        sections.append(trading.model_costs(evaluation))
        facts["Trading"] = rule_in_options(evaluation.rule)
    else:
        sections.append(headline_section(study))
    remarks = []
    if evaluation is not None:
        sections += comparisons.sections(evaluation)
        if evaluation.linear is None:
            remarks.append(_FROM_A_STUDY)
    facts |= {f"SHA-256 of the {k}": v for k, v in study.provenance.input_hashes.items()}
    sections.append(Section("How to reproduce it", [*remarks, Facts(facts)]))
    findings = backtest_findings(study, evaluation)
    # The verdict is about the headline against holding, which the curves do not show.
    picture = "trades" if evaluation is not None and study.is_tradable else "growth"
    return Page("Out-of-sample backtest", span(study), findings, sections, picture)


def plot_evaluation(evaluation: RollingEvaluation, kind: str, ax: Axes | None) -> Figure:
    """One of the report's panels."""
    check_plot_name(kind)
    return single_figure(lambda ax: _PLOTS[kind](ax, evaluation), ax)


def check_plot_name(kind: str) -> None:
    """Refuse a name that no panel has."""
    if kind not in _PLOTS:
        raise OptionError(f"There is no plot named {kind!r}. Choose one of: {', '.join(_PLOTS)}.")
