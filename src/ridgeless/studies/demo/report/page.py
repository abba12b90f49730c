"""The demo's page, and the picture that opens it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MultipleLocator

from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREEN, ORANGE, Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Page, Section
from ridgeless.report.plots import MARKET_LINE, date_axis, dates, draw_zero, size_axis
from ridgeless.studies.adaptive.report.charts import gains_over_baseline, importance_chart
from ridgeless.studies.backtest.report.findings import sharpe_by_size
from ridgeless.studies.demo.options import next_commands
from ridgeless.studies.demo.planting import CENTRE, DRIVER, REACH, planted_effect
from ridgeless.studies.demo.report import findings

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.result import AdaptiveStudy
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.demo.result import Demo

_PERCENT = FuncFormatter(lambda value, _: text.percent(value))


def demo_page(demo: Demo, paper: Page) -> Page:
    """The three parts. The last is `paper`, the report of the paper's model."""
    *paper_sections, reproduction = paper.sections
    paper_blocks = [block for section in paper_sections for block in section.blocks]
    importance = replace(importance_chart(demo.planted), name="planted_importance")
    importance = replace(importance, title=f"{importance.title} in the planted data")
    commands = [Finding(f"{purpose}:", line) for purpose, line in next_commands().items()]
    sections = [
        Section(findings.PLANTED, [key_chart(demo), *findings.planted_findings(demo), importance]),
        Section(findings.REAL, [demo.real.verdict_finding(), *demo.real.explanations()]),
        Section(findings.PAPER, [*paper.findings[1:], *paper_blocks]),
        Section("What to run next", ["In the demo's folder:", *commands]),
        reproduction,
    ]
    months = demo.table.index
    subtitle = f"The US stock market by month, {text.date(months[0])} to {text.date(months[-1])}"
    page = Page("A first look at ridgeless", subtitle, findings.overview(demo), sections)
    return page.with_fact("Data", demo.source)


def key_chart(demo: Demo) -> Chart:
    """The planted signal as it was found, the same search without it, and the paper's curve."""
    planted = gains_over_baseline(demo.planted).cumsum()
    real = gains_over_baseline(demo.real).cumsum()
    both = pd.concat([planted, real])
    limits = (both.min() - 0.05 * both.max(), 1.05 * both.max())
    panels = [
        partial(_draw_gains, planted, limits, "1. Planted data: the signal is found"),
        partial(_draw_shape, demo.planted),
        partial(_draw_gains, real, limits, "2. Real data: nothing is claimed"),
        partial(_draw_complexity, demo.study),
    ]
    note = (
        "The first two pictures are of made-up returns, and the others of real returns. The gain "
        "is the squared error saved over expecting the average return, in units of the forecast "
        "variance; it rises while the model forecasts better. The paper's curve is a single "
        "draw's mean Sharpe ratio with the most shrinkage, before costs; the dotted line marks "
        "as many features as the window has months. A rising curve alone is not evidence of skill."
    )
    return Chart("demo", "With a planted signal, and without", note, panels)


def _draw_gains(gains: pd.Series, limits: tuple[float, float], title: str, ax: Axes) -> None:
    ax.plot(dates(gains.index), gains, color=BLUE, label="Adaptive model")
    draw_zero(ax)
    date_axis(ax)
    ax.set(title=title, ylim=limits, ylabel="Gain in accuracy so far")


def _draw_shape(study: AdaptiveStudy, ax: Axes) -> None:
    corners = CENTRE + REACH * np.array([-1.5, -1, 0, 1, 1.5])
    ax.plot(corners, planted_effect(corners), color=ORANGE, label="What was planted")
    ax.plot(study.curve(DRIVER), color=BLUE, label="Adaptive model")
    draw_zero(ax)
    ax.xaxis.set_major_formatter(_PERCENT)
    ax.yaxis.set_major_formatter(_PERCENT)
    ax.yaxis.set_major_locator(MultipleLocator(0.01))
    ax.set(xlim=corners[[0, -1]], xlabel=f"This month's term spread, {DRIVER}")
    ax.set(title="1. Planted data: its shape is learned", ylabel="Effect on next month's return")


def _draw_complexity(study: Study, ax: Axes) -> None:
    curve = sharpe_by_size(study)
    ax.plot(curve, color=GREEN, marker=".", label="Paper's model")
    ax.axhline(float(study.market["sharpe"]), label="Volatility-scaled market", **MARKET_LINE)
    draw_zero(ax)
    size_axis(ax, curve.index.to_numpy(), study.settings.window)
    ax.set(title="3. Real data: the paper's curve", xlabel="Random features", ylabel="Sharpe ratio")
