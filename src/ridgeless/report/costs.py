"""Charts of what is left after costs, for any strategy that trades."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter

from ridgeless.report import text
from ridgeless.report.charts import BLUE, ORANGE, Chart
from ridgeless.report.plots import MARKET_LINE, date_axis, dates, draw_zero
from ridgeless.stats.statistics import sharpe_ratio

_BLIND = "Blind to costs"
_LINES: dict[str, dict[str, Any]] = {
    "gross": {"color": BLUE, "linewidth": 1.0, "linestyle": "--", "label": "Before costs"},
    "net": {"color": BLUE, "label": "After costs"},
    "blind_net": {"color": ORANGE, "linewidth": 1.0, "label": f"{_BLIND}, after costs"},
    "benchmark": MARKET_LINE | {"label": "Benchmark"},
}


def net_chart(history: pd.DataFrame) -> Chart:
    """Sums of the returns `gross` and `net`, and of any `blind_net` and `benchmark`."""
    sums = history.filter(list(_LINES)).cumsum()

    def draw(ax: Axes) -> None:
        for name in sums:
            ax.plot(dates(sums.index), sums[name], **_LINES[name])
        draw_zero(ax)
        date_axis(ax)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_ylabel("Sum of excess returns")

    note = "The headline's returns as a share of capital, added up without compounding."
    return Chart("net_and_gross", "Net against gross", note, [draw], data=sums.reset_index())


def room_chart(
    history: pd.DataFrame, periods_per_year: float, capacity: pd.DataFrame | None
) -> Chart:
    """The net Sharpe ratio against cost and, if `capacity` is known, against capital.

    `history` has `gross` and `traded`, and `capacity` has `net_sharpe` and `net_return` by
    capital. Each may have the same again after `blind_`. Against cost, only the return over any
    `benchmark` counts.
    """
    by_cost = _sharpe_by_cost(history, periods_per_year)
    ratio = "Information ratio" if "benchmark" in history else "Sharpe ratio"
    panels = [partial(_draw_by_cost, table=by_cost, ratio=ratio)]
    note = (
        "The same trades are charged at other rates, without impact or fees. A line crosses zero "
        "at its break-even cost."
    )
    if capacity is None:
        note += " Give the traded value and your capital to see the effect of size."
    else:
        panels.append(partial(_draw_by_capital, table=capacity.filter(like="sharpe")))
        returns = text.listed([text.percent(each, 1) for each in capacity["net_return"]])
        note += (
            " For each amount of capital the positions are chosen again. "
            f"The yearly returns after costs are {returns}."
        )
    return Chart("cost_room", "Room for costs", note, panels, data=by_cost.reset_index())


def _sharpe_by_cost(history: pd.DataFrame, periods_per_year: float) -> pd.DataFrame:
    benchmark = history["benchmark"].to_numpy() if "benchmark" in history else 0.0
    break_even = (history["gross"] - benchmark).sum() / (history["traded"].sum() or np.inf)
    costs = np.linspace(0, np.nan_to_num(1.25 * break_even).clip(0.005, 0.05), 26)
    columns = {}
    for prefix in ("", "blind_"):
        if f"{prefix}gross" in history:
            gross, traded = (history[prefix + name].to_numpy() for name in ("gross", "traded"))
            net = gross - benchmark - costs[:, None] * traded
            columns[f"{prefix}net_sharpe"] = sharpe_ratio(net, periods_per_year)
    return pd.DataFrame(columns, pd.Index(costs, name="cost"))


def _draw_ratios(ax: Axes, table: pd.DataFrame, marker: str, ratio: str) -> None:
    ax.plot(table["net_sharpe"], color=BLUE, marker=marker, label="Headline")
    if not table.get("blind_net_sharpe", table["net_sharpe"]).equals(table["net_sharpe"]):
        ax.plot(table["blind_net_sharpe"], color=ORANGE, marker=marker, linewidth=1.0, label=_BLIND)
    draw_zero(ax)
    # Heavy losses would flatten the part of the lines that matters.
    top = max(float(np.nanmax(table.to_numpy(), initial=0)), 1.0)
    ax.set_ylim(bottom=max(ax.get_ylim()[0], min(-top, table["net_sharpe"].max() - 1)))
    ax.set_ylabel(f"{ratio} after costs")


def _draw_by_cost(ax: Axes, table: pd.DataFrame, ratio: str) -> None:
    _draw_ratios(ax, table, "", ratio)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel="Cost of a trade", title="Against cost")


def _draw_by_capital(ax: Axes, table: pd.DataFrame) -> None:
    _draw_ratios(ax, table, "o", "Sharpe ratio")
    ax.set(xscale="log", xlabel="Capital", title="Against capital")
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
