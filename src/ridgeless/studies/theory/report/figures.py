"""The theory's page: sliders, then the paper's Figures 1 to 6."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ridgeless.report import text
from ridgeless.report.charts import GREY, Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Page, Section, Widget
from ridgeless.report.plots import MARKET_LINE, ridge_colours
from ridgeless.report.tables import Column, Table, label
from ridgeless.studies.theory.formulas import limits
from ridgeless.studies.theory.report.sliders import slider_curves

if TYPE_CHECKING:
    from ridgeless.studies.theory.result import Curves, Figures

_NAMES = text.STATISTIC_NAMES | {
    "second_moment": "Second moment of returns",
    "sharpe_uncentred": "Sharpe ratio, uncentred as in the paper",
}
_FIGURES = (
    ("Forecast accuracy and coefficients", ("r2", "beta_norm_sq")),
    ("Expected return and risk", ("expected_return", "second_moment")),
    ("Sharpe ratio", ("sharpe_uncentred", "sharpe")),
)
_NOTES = (
    "The working paper labels the squared norm as the norm.",
    "The working paper labels the second moment as volatility.",
    "The paper divides by the root of the second moment; the usual ratio divides by volatility.",
    "The working paper draws the squared norm too low, and labels it as the norm.",
    "The working paper labels the second moment as volatility.",
    "With little shrinkage the Sharpe ratio dips where signals are as many as periods.",
)
_SLIDER_STATISTICS = ("sharpe", "r2", "expected_return", "volatility")


def theory_page(figures: Figures) -> Page:
    """The whole report."""
    charts = [_chart(figures, number) for number in range(1, 7)]
    return Page(
        "When complexity is a virtue",
        "Exact large-sample limits for ridge market timing, per period. Signals are independent "
        "with variance one, as is the noise.",
        theory_findings(figures),
        [
            Section("Try it", [_sliders(figures), optimum_table(figures)]),
            Section("The model sees every signal", charts[:3]),
            Section("The model sees only some signals", charts[3:]),
        ],
        picture=charts[-1].name,
    )


def theory_findings(figures: Figures) -> list[Finding]:
    """The two lessons, with this run's numbers."""
    rising = figures.summary()["sharpe"].to_numpy()
    falling = limits([1, 10], 1, "optimal", figures.signal).sharpe.values
    first, last, known, easy, hard = (
        text.number(value, ".3f")
        for value in (rising[0], rising[-1], figures.infeasible.sharpe.item(), *falling)
    )
    return [
        Finding(
            "With the right shrinkage, a model gains from every signal that it adds.",
            f"At signal strength {figures.signal:g} and {figures.c:g} true signals per training "
            f"period, the Sharpe ratio rises from {first} with a twentieth of them to {last} "
            "with all.",
        ),
        Finding(
            "A more complex world is harder to learn.",
            f"Knowing the coefficients gives a Sharpe ratio of {known}. Estimating them gives "
            f"{easy} at best with one true signal per period, and {hard} with ten.",
        ),
    ]


def optimum_table(figures: Figures) -> Table:
    """Performance at the optimal shrinkage as the observed share grows."""
    digits = partial(text.number, spec=".4f")
    columns = [
        label("share", "Signals seen"),
        Column("sharpe", "Sharpe ratio", digits),
        Column("optimal_ridge", "Optimal z", partial(text.number, spec=",.1f")),
        Column("r2", "R²", partial(text.percent, digits=3)),
        Column("expected_return", "Expected return", digits),
    ]
    data = figures.summary().reset_index()
    title = f"At the optimal shrinkage, with c = {figures.c:g} and signal {figures.signal:g}"
    note = "One shrinkage maximises both R² and the Sharpe ratio."
    return Table("optimum", title, note, data.assign(share=data.q.map(text.percent)), columns)


def _chart(figures: Figures, number: int) -> Chart:
    is_correct = number <= len(_FIGURES)
    curves = figures.correct if is_correct else figures.misspecified
    title, statistics = _FIGURES[(number - 1) % len(_FIGURES)]
    setting = "" if is_correct else f" and true complexity c = {figures.c:g}"
    note = f"Signal strength {figures.signal:g}{setting}. {_NOTES[number - 1]}"
    if curves.simulated is not None:
        run = curves.simulated.attrs
        note += (
            f" Points are means of {run['draws']:,} simulated samples of {run['window']:,} "
            "periods, with bars of two standard errors."
        )
    return Chart(
        f"figure_{number}",
        f"Figure {number}. {title}",
        note,
        [partial(draw_curves, figures, curves, statistic) for statistic in statistics],
        data=curves.limits[list(statistics)].to_dataframe().reset_index(),
    )


def draw_curves(figures: Figures, curves: Curves, statistic: str, ax: Axes) -> None:
    """Draw a statistic against complexity, with a line for each shrinkage."""
    is_correct = curves is figures.correct
    lines = curves.limits[statistic]
    bottom, top = _range(lines, figures.signal, is_correct)
    for ridge, colour in ridge_colours(lines.ridge.values.tolist()).items():
        name = f"z = {text.penalty(ridge)}" if ridge else "Ridgeless"
        # An infinite value would leave a gap where the curve should run off the panel.
        values = lines.sel(ridge=ridge).clip(bottom - (top - bottom), top + (top - bottom))
        ax.plot(lines.complexity, values, color=colour, label=name)
        if curves.simulated is not None:
            points = curves.simulated.sel(ridge=ridge)
            bars = 2 * points[f"{statistic}_se"]
            ax.errorbar(points.complexity, points[statistic], bars, fmt=".", color=colour, lw=0.8)
    if is_correct and statistic != "beta_norm_sq":
        known = figures.infeasible[statistic].item()
        ax.axhline(known, label="Coefficients known", **MARKET_LINE)
    ax.axvline(1, color=GREY, linestyle=":", linewidth=0.9, zorder=1)
    ax.set(xlim=(0, lines.complexity.max().item()), ylim=(bottom, top), title=_NAMES[statistic])
    ax.set_xlabel("True complexity, c" if is_correct else "Observed signals per period, cq")


def _range(lines: xr.DataArray, signal: float, is_correct: bool) -> tuple[float, float]:
    """Axis limits. Those of curves with a pole are the paper's, stretched to suit the signal."""
    stretch = (1 + signal) / 1.2
    if lines.name == "r2":
        return -5 if is_correct else -0.3, max(0.3, 1.2 * signal / (1 + signal))
    if lines.name == "beta_norm_sq":
        return 0, (10 if is_correct else 6) * stretch
    if lines.name == "second_moment":
        return 0, 6 * stretch**2
    return 0, 1.1 * lines.max().item()


def _sliders(figures: Figures) -> Widget:
    fixed, best = slider_curves(figures.signal, figures.c)
    controls = (
        ("signal", "Signal strength, b", figures.signal),
        ("c", "True complexity, c", figures.c),
        ("ridge", "Shrinkage, z", 0.0),
    )
    sliders = []
    for key, name, start in controls:
        grid = fixed[key].values.tolist()
        sliders.append({"key": key, "name": name, "values": grid, "start": grid.index(start)})
    panels = [
        {
            "key": key,
            "name": _NAMES[key],
            "fixed": _rounded(fixed[key].transpose("signal", "c", "ridge", "point")),
            "best": _rounded(best[key].transpose("signal", "c", "point")),
        }
        for key in _SLIDER_STATISTICS
    ]
    data = {
        "sliders": sliders,
        "panels": panels,
        "complexity": _rounded(fixed.c * fixed.q),
        "optimal": _rounded(best.optimal_ridge.isel(point=-1).transpose("signal", "c")),
    }
    return Widget("sliders", dict(data))


def _rounded(values: xr.DataArray) -> list[object]:
    """Nested lists with four digits, which keep the page small."""
    numbers = values.to_numpy()
    sizes = np.where(np.isfinite(numbers) & (numbers != 0), abs(numbers), 1)
    scale = 10 ** np.clip(3 - np.floor(np.log10(sizes)), 0, 22)  # Powers that a float holds exactly
    return (np.rint(numbers * scale) / scale).tolist()
