"""The planner's findings, table and page. Its assumptions go wherever its numbers do."""

from __future__ import annotations

import html
import math
import textwrap
from functools import partial
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from ridgeless.report import text
from ridgeless.report.charts import BLUE, Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Page, Section
from ridgeless.report.plots import MARKET_LINE, log_y_axis, size_axis
from ridgeless.report.tables import Column, Table, plain
from ridgeless.studies.theory.options import ENOUGH

if TYPE_CHECKING:
    from ridgeless.studies.theory.result import Plan


def plan_findings(plan: Plan) -> list[Finding]:
    """The limit, the size that nearly reaches it, and the wait for evidence."""
    limit, largest = plan.table.iloc[-1], plan.table.iloc[-2]
    if plan.enough_features is None:
        enough = Finding(
            f"None of these sizes reaches {ENOUGH:.0%} of that.",
            f"The largest reaches {text.percent(largest.share_of_limit)}.",
        )
    else:
        row = plan.table.loc[plan.enough_features]
        enough = Finding(
            f"{plan.enough_features:,} features reach {ENOUGH:.0%} of that.",
            f"Their best shrinkage is z = {_ridge(row.optimal_ridge)}.",
        )
    return [
        Finding(
            f"If the best attainable R² is {100 * plan.best_r2:.3g}%, the theory predicts an "
            f"annual Sharpe ratio of {text.number(limit.sharpe_annual, '.3f')}.",
            f"That is with unlimited features, trained on {plan.window:,} {plan.frequency} "
            "periods. It follows from the assumptions below, not from a backtest.",
        ),
        enough,
        Finding(
            f"Telling it from zero would take {limit.periods_to_detect:,.0f} periods.",
            f"That is {limit.years_to_detect:,.1f} years out of sample.",
        ),
    ]


def plan_table(plan: Plan) -> Table:
    """One row per size."""
    columns = [
        Column("size", "Features", text.model_size),
        Column("sharpe_annual", "Annual Sharpe", partial(text.number, spec=".3f")),
        Column("share_of_limit", "Of limit", text.percent),
        Column("optimal_ridge", "Optimal z", _ridge),
        Column("r2", "R²", partial(text.percent, digits=3)),
        Column("periods_to_detect", "Periods to detect", partial(text.number, spec=",.0f")),
    ]
    note = "The shrinkage maximises R². It applies to features that are not rescaled."
    return Table("plan", "Predicted by the theory", note, plan.table.reset_index(), columns)


def assumptions_text(plan: Plan) -> str:
    """The assumptions as a list, for a terminal."""
    points = [textwrap.fill(f"- {line}", 88, subsequent_indent="  ") for line in plan.assumptions]
    return plain("\n".join(["Assumptions:", *points]))


def assumptions_html(plan: Plan) -> str:
    """The assumptions as a list, for a notebook."""
    points = "".join(f"<li>{html.escape(line)}</li>" for line in plan.assumptions)
    return f"<p>Assumptions:</p><ul>{points}</ul>"


def plan_page(plan: Plan) -> Page:
    """The whole report."""
    chart = Chart(
        "plan_by_size",
        "What each size can earn",
        "Predictions under the assumptions below, not results of a backtest. A dotted line marks "
        "as many features as the window has rows.",
        [partial(draw_sharpe, plan), partial(_draw_ridge, plan)],
    )
    return Page(
        "What the theory predicts for your predictors",
        f"Ridge regression on random Fourier features, with a window of {plan.window:,}.",
        plan_findings(plan),
        [Section("Assumptions", plan.assumptions), Section("By size", [chart, plan_table(plan)])],
    )


def _ridge(value: float) -> str:
    return text.MISSING if math.isinf(value) else text.penalty(float(f"{value:.2g}"))


def draw_sharpe(plan: Plan, ax: Axes) -> None:
    """Draw the annual Sharpe ratio against size, under its limit."""
    sharpe = plan.table.sharpe_annual
    ax.plot(sharpe.iloc[:-1], ".-", color=BLUE, label="At the optimal shrinkage")
    size_axis(ax, sharpe.index[:-1].to_numpy(), plan.window)
    ax.axhline(sharpe.iloc[-1], label="Unlimited features", **MARKET_LINE)
    ax.set(ylim=(0, 1.1 * sharpe.max()), xlabel="Features, P", title="Annual Sharpe ratio")


def _draw_ridge(plan: Plan, ax: Axes) -> None:
    ridge = plan.table.optimal_ridge.iloc[:-1]
    ax.plot(ridge, ".-", color=BLUE)
    size_axis(ax, ridge.index.to_numpy(), plan.window)
    log_y_axis(ax)
    ax.set(xlabel="Features, P", title="Optimal shrinkage, z")
