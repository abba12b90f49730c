"""Curves against complexity, deciles, and the portfolios through time."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from ridgeless.errors import OptionError
from ridgeless.report import text
from ridgeless.report.charts import BLUE, ORANGE, Chart, single_figure
from ridgeless.report.plots import MARKET_LINE, date_axis, draw_curves, draw_growth, draw_zero
from ridgeless.studies.cross_section.report import names

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

_LINES: dict[str, dict[str, Any]] = {
    "market": MARKET_LINE,
    "linear": {"color": ORANGE, "linewidth": 1.0},
    "headline": {"color": BLUE},
}
_BENCHMARK_LINE = MARKET_LINE | {"color": "black", "linestyle": ":"}
# Without shrinkage the pricing error explodes at c = 1, and would flatten every other line.
_LARGEST_LINEAR_RANGE = 10
_WEIGHTINGS = {"decile_return": "Equal weights", "decile_return_value": "Value weights"}


def plot_cross_section(result: CrossSection, statistic: str, ax: Axes | None) -> Figure:
    """One statistic against size, with a line per ridge, or the portfolios after costs."""
    if statistic == "portfolios" or result.entrants.is_outside:
        return single_figure(growth_chart(result).panels[1], ax)
    if statistic not in result.metrics:
        known = ", ".join(map(str, [*result.metrics.data_vars, "portfolios"]))
        raise OptionError(f"There is no statistic named {statistic!r}. Choose one of: {known}.")
    return single_figure(partial(_draw_statistic, result=result, statistic=statistic), ax)


def complexity_chart(result: CrossSection) -> Chart:
    """The Sharpe ratio, and the pricing error or the rank IC."""
    settings = result.settings
    is_sdf = settings.method == "sdf"
    note = "A colour per fixed shrinkage z, before costs. The best line is known only in hindsight."
    if settings.draws > 1:
        note += (
            f" Each point is a mean of {settings.draws:,} draws, and the band is two Monte Carlo "
            "errors either side of the largest z."
        )
    if is_sdf:
        assets = "the factors" if settings.ready_made else "the linear factors and the market"
        if settings.test_assets:
            assets = f"your {text.counted(len(settings.test_assets), 'test asset')}"
        if _full_window(result) is not None:
            note += " Complexity is factors per period of the window."
        note += (
            f" The pricing error is on {assets}; lower is better, and even the true SDF does not "
            "reach zero."
        )
    else:
        note += " The Sharpe ratio is that of the top decile less the bottom, equally weighted."
    if names.on_paper(result):
        note += f"{names.on_paper(result)} So is the dashed rival, at its most frequent shrinkage."
    shown = ("sharpe", "hjd" if is_sdf else "ic")
    return Chart(
        "complexity",
        "Performance against complexity",
        note,
        [partial(_draw_statistic, result=result, statistic=statistic) for statistic in shown],
        data=result.metrics.mean("draw").to_dataframe().reset_index(),
    )


def growth_chart(result: CrossSection) -> Chart:
    """Running sums before and after costs."""
    labels = names.models(result)
    history = result.history
    lines = {model: line | {"label": labels[model]} for model, line in _LINES.items()}
    if not result.has_linear:
        del lines["linear"]
    held = {"market": history["market"].to_numpy()}
    free = labels["market"]
    if "benchmark" in history:
        held["benchmark"] = history["benchmark"].sel(model="headline").to_numpy()
        lines["benchmark"] = _BENCHMARK_LINE | {"label": labels["benchmark"]}
        free += " and benchmark"

    def draw(ax: Axes, field: str, title: str) -> None:
        returns = history[field].to_pandas().assign(**held)
        draw_growth(ax, returns, result.settings.periods_per_year / result.settings.span, lines)
        date_axis(ax)
        ax.set_ylabel("Sum of excess returns")
        ax.set_title(title)

    by_time = [name for name in history.data_vars if "decile" not in history[name].dims]
    return Chart(
        "portfolios",
        "The portfolios through time",
        f"Each line is rescaled with hindsight to 10% volatility a year. {free}: no costs are "
        "charged.",
        [
            partial(draw, field="gross", title="Before costs"),
            partial(draw, field="net", title="After costs"),
        ],
        data=history[by_time].to_dataframe().reset_index(),
    )


def decile_chart(result: CrossSection) -> Chart:
    """Each decile's mean return, for each weighting that the data allow."""
    means = decile_means(result)
    labels = names.models(result)

    def draw(ax: Axes, field: str) -> None:
        shifts = {"linear": -0.2, "headline": 0.2} if result.has_linear else {"headline": 0.0}
        for model, shift in shifts.items():
            heights = means.loc[model, field]
            bars = ax.bar(heights.index + shift, heights, 0.4, color=_LINES[model]["color"])
            bars[0].set_label(labels[model])
        draw_zero(ax)
        ax.set_xticks(heights.index)
        ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: text.number(100 * y, ".4g") + "%"))
        ax.set(xlabel="Decile of the score, lowest first", ylabel="Excess return a year")
        ax.set_title(_WEIGHTINGS[field])

    return Chart(
        "deciles",
        "Decile portfolios",
        "Before costs. Value weights use the market value at formation, in the periods with one.",
        [partial(draw, field=field) for field in means],
        data=means.reset_index(),
    )


def decile_means(result: CrossSection) -> pd.DataFrame:
    """Annual mean returns by model and decile."""
    fields = [field for field in _WEIGHTINGS if field in result.history]
    fields = [field for field in fields if result.history[field].count()]
    means = result.history[fields].mean("time") * result.settings.periods_per_year
    return means.to_dataframe(["model", "decile"])


def _draw_statistic(ax: Axes, result: CrossSection, statistic: str) -> None:
    settings = result.settings
    labels = names.models(result)
    window = _full_window(result)
    draw_curves(ax, result.metrics[statistic], window or 0, per_row=window is not None)
    # The traded SDF is rescaled, so only its ratios can stand beside the curves.
    if statistic not in ("expected_return", "volatility"):
        for model, row in (("linear", _linear_as_fitted(result)), ("market", result.market)):
            value = row.get(statistic, np.nan)
            if np.isfinite(value):
                colour = _LINES[model]["color"]
                ax.axhline(value, color=colour, linestyle="--", linewidth=1, label=labels[model])
    if statistic == "hjd":
        values = np.concatenate([line.get_ydata() for line in ax.lines[: len(settings.ridge)]])
        if 0 < _LARGEST_LINEAR_RANGE * np.nanmin(values, initial=np.inf) < ax.get_ylim()[1]:
            ax.set_yscale("log")
    else:
        draw_zero(ax)
    ax.set_title(names.STATISTICS[statistic])


def _linear_as_fitted(result: CrossSection) -> pd.Series:
    """The linear model's statistics, with the Sharpe ratio of a portfolio like the curves' own."""
    row = result.linear.copy()
    if names.on_paper(result):
        ridge = result.history["ridge"].sel(model="linear").to_series().mode()[0]
        row["sharpe"] = float(result.linear_metrics["sharpe"].sel(ridge=ridge))
    return row


def _full_window(result: CrossSection) -> int | None:
    """The periods against which a size is measured, if there is such a number.

    Pooled rows outnumber any model's features, a growing window has no one length, and a size
    counts only some of the structured features.
    """
    settings = result.settings
    counts_all = settings.ready_made or not settings.is_structured
    return settings.window if settings.method == "sdf" and counts_all else None
