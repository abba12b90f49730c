"""The report of a backtest: whatever is known of it, from a bare study to a full evaluation."""

import html
import os
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeless.errors import InputError
from ridgeless.report.charts import single_figure
from ridgeless.report.page import Facts, Page, Section, write_html
from ridgeless.studies.backtest.report.findings import study_findings
from ridgeless.studies.backtest.report.sections import (
    draw_map,
    headline_section,
    settings_facts,
    size_section,
    span,
)
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.evaluate.report import comparisons, trading
from ridgeless.studies.evaluate.report.verdict import allows_verdict, untradable, verdict
from ridgeless.studies.evaluate.result import Evaluation

_PLOTS: dict[str, Callable[[Axes, Evaluation], None]] = {
    "wealth": trading.draw_wealth,
    "drawdown": trading.draw_drawdown,
    "position": trading.draw_position,
    "map": lambda ax, evaluation: draw_map(ax, evaluation.study),
    "importance": comparisons.draw_importance,
    "predictor_count": comparisons.draw_predictor_count,
}
_FROM_A_STUDY = (
    "This report was made from a study alone. ridgeless.evaluate also compares it with linear "
    "ridge, a longer window and the other gamma, and ranks the predictors."
)


def backtest_page(
    study: Study, evaluation: Evaluation | None, origin: Mapping[str, str] | None = None
) -> Page:
    """`origin` has what only the caller knows, such as the files and the command."""
    findings = [verdict(study, evaluation), *study_findings(study)]
    sections = [size_section(study)]
    recipe: list[str | Facts] = []
    facts = {**(origin or {}), **settings_facts(study).values}
    if evaluation is None or not study.is_tradable:
        findings[1:1] = [untradable(study)]
        sections.append(headline_section(study))
    else:
        findings[1:1] = trading.trading_findings(evaluation)
        sections.append(trading.trading_section(evaluation))
        facts["Trading"] = ", ".join(f"{k}={v}" for k, v in vars(evaluation.rule).items())
    if evaluation is not None:
        findings += comparisons.gamma_findings(evaluation)
        sections += comparisons.sections(evaluation)
        recipe += [_FROM_A_STUDY] * (evaluation.linear is None)
    if not allows_verdict(study):
        findings = findings[:1]
    facts |= {f"SHA-256 of the {k}": v for k, v in study.provenance.input_hashes.items()}
    sections.append(Section("How to reproduce it", [*recipe, Facts(facts)]))
    return Page("Out-of-sample backtest", span(study), findings, sections)


def write_report(study: Study, evaluation: Evaluation | None, path: str | os.PathLike[str]) -> Path:
    """Write a self-contained HTML report, and return its path."""
    return write_html(backtest_page(study, evaluation), path)


def plot_evaluation(evaluation: Evaluation, kind: str, ax: Axes | None) -> Figure:
    """One of the report's panels."""
    if kind not in _PLOTS:
        raise InputError(f"There is no plot named {kind!r}. Choose one of: {', '.join(_PLOTS)}.")
    return single_figure(lambda ax: _PLOTS[kind](ax, evaluation), ax)


def notebook_html(sentence: str, table: pd.DataFrame) -> str:
    """How a result shows in a notebook."""
    cells = table.to_html(float_format="{:.3f}".format, na_rep="")
    return f"<p>{html.escape(sentence)}</p>{cells}"
