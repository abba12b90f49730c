"""The report's section on limits and costs."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter

from ridgeless.report import text
from ridgeless.report.charts import BLUE, ORANGE, Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Block, Section
from ridgeless.report.plots import MARKET_LINE, date_axis, draw_zero
from ridgeless.report.tables import Column, Table, label, percentage
from ridgeless.report.text import number
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.report import names

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

_BLIND = "Blind to costs"
_AWARE = (
    "The portfolio allows for its costs. It holds stocks in proportion to the part of their scores "
    "that lasts, and skips the trades that would not pay. It learns how far to look ahead, and how "
    "readily to trade, from earlier periods alone. The blind portfolio follows the scores at once, "
    "and pays the same rates."
)


def costs_section(result: CrossSection) -> Section:
    """What was charged, which limits held, and what is left after costs."""
    blocks: list[Block] = [
        f"{describe_costs(result.portfolio)} {_limits(result.portfolio)}".strip()
    ]
    if result.is_cost_aware:
        blocks.append(_AWARE)
    blocks += [_net_chart(result), _room_chart(result)]
    if "benchmark" in result.history:
        blocks.append(_active_table(result))
    return Section("Limits and costs", blocks)


def cost_findings(result: CrossSection) -> list[Finding]:
    """What is left after costs, and how a long-only portfolio did against its benchmark."""
    row = result.headline
    evidence = (
        f"{describe_costs(result.portfolio)} The headline trades {number(row['turnover'], ',.1f')} "
        "times its capital a year."
    )
    if row["break_even_cost"] > 0:
        evidence += f" It would break even at {text.percent(row['break_even_cost'], 2)} a trade."
    if result.is_cost_aware:
        evidence += (
            f" Blind to costs, it would trade {number(row['blind_turnover'], ',.1f')} times, for a "
            f"ratio of {number(row['blind_net_sharpe'])}."
        )
    claim = (
        f"After costs its Sharpe ratio is {number(row['net_sharpe'])}, against "
        f"{number(result.linear['net_sharpe'])} for {names.rivals(result)[0]}."
    )
    found = [Finding(claim, evidence)]
    if "benchmark" in result.history:
        side = "more" if row["active_return"] >= 0 else "less"
        found.append(
            Finding(
                f"After costs it earns {text.percent(abs(row['active_return']), 1)} a year {side} "
                "than its benchmark.",
                f"The tracking error is {text.percent(row['tracking_error'], 1)}, and the "
                f"information ratio {number(row['active_information_ratio'])} "
                f"(t = {number(row['active_t'])}).",
            )
        )
    return found


def describe_costs(options: PortfolioOptions) -> str:
    """Sentences on what is charged."""
    sentence = f"Each trade costs {_rate(options.cost)}"
    if options.traded_value and options.capital:
        sentence += f", plus its price impact at a capital of {options.capital:,.0f}"
    if options.borrow_fee:
        return f"{sentence}. Short positions pay {_rate(options.borrow_fee)} a year."
    return f"{sentence}."


def _rate(rate: float | str) -> str:
    return f"the rate in {rate!r}" if isinstance(rate, str) else text.percent(rate, 2)


def _limits(options: PortfolioOptions) -> str:
    limits = []
    if options.long_only:
        limits.append("is long only and fully invested")
    if options.universe:
        limits.append(f"holds only the stocks marked in {options.universe!r}")
    if options.neutral:
        verb = "matches its benchmark" if options.long_only else "is neutral"
        limits.append(f"{verb} in {text.listed([repr(name) for name in options.neutral])}")
    if options.max_weight:
        limits.append(f"has at most {text.percent(options.max_weight, 2)} in any stock")
    if options.max_names:
        limits.append(f"holds at most {text.counted(options.max_names, 'stock')}")
    if options.max_turnover:
        limits.append(f"trades at most {text.percent(options.max_turnover, 0)} of its capital")
    return f"At every date the portfolio {text.listed(limits)}." if limits else ""


def _net_chart(result: CrossSection) -> Chart:
    history = result.history.sel(model="headline")
    lines = {
        "gross": {"color": BLUE, "linewidth": 1.0, "linestyle": "--", "label": "Before costs"},
        "net": {"color": BLUE, "label": "After costs"},
        "blind_net": {"color": ORANGE, "linewidth": 1.0, "label": f"{_BLIND}, after costs"},
        "benchmark": MARKET_LINE | {"label": "Benchmark"},
    }
    sums = pd.DataFrame({name: history[name].to_series() for name in lines if name in history})
    sums = sums.cumsum()

    def draw(ax: Axes) -> None:
        for name in sums:
            ax.plot(sums.index.to_timestamp(how="end"), sums[name], **lines[name])
        draw_zero(ax)
        date_axis(ax)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_ylabel("Sum of excess returns")

    note = "The headline's returns as a share of capital, added up without compounding."
    return Chart("net_and_gross", "Net against gross", note, [draw], data=sums.reset_index())


def _room_chart(result: CrossSection) -> Chart:
    by_cost = _sharpe_by_cost(result)
    panels = [partial(_draw_by_cost, table=by_cost)]
    note = (
        "The same trades are charged at other rates, without impact or fees. A line crosses zero "
        "at its break-even cost."
    )
    if result.capacity is None:
        note += " Give the stocks' traded value and your capital to see the effect of size."
    else:
        panels.append(partial(_draw_by_capital, table=result.capacity.filter(like="sharpe")))
        returns = text.listed([text.percent(each, 1) for each in result.capacity["net_return"]])
        note += (
            " For each amount of capital the portfolio is chosen again, and a large one holds "
            f"smaller positions. Its yearly returns after costs are {returns}."
        )
    return Chart("cost_room", "Room for costs", note, panels, data=by_cost.reset_index())


def _sharpe_by_cost(result: CrossSection) -> pd.DataFrame:
    history = result.history.sel(model="headline")
    highest = np.nan_to_num(1.25 * result.headline["break_even_cost"]).clip(0.005, 0.05)
    costs = np.linspace(0, highest, 26)
    per_year = result.settings.periods_per_year / result.settings.span
    columns = {}
    for prefix in ("", "blind_")[: 1 + result.is_cost_aware]:
        gross, traded = (history[prefix + name].to_numpy() for name in ("gross", "traded"))
        net = gross - costs[:, None] * traded
        columns[f"{prefix}net_sharpe"] = sharpe_ratio(net, per_year)
    return pd.DataFrame(columns, pd.Index(costs, name="cost"))


def _draw_ratios(ax: Axes, table: pd.DataFrame, marker: str) -> None:
    ax.plot(table["net_sharpe"], color=BLUE, marker=marker, label="Headline")
    if not table.get("blind_net_sharpe", table["net_sharpe"]).equals(table["net_sharpe"]):
        ax.plot(table["blind_net_sharpe"], color=ORANGE, marker=marker, linewidth=1.0, label=_BLIND)
    draw_zero(ax)
    # Heavy losses would flatten the part of the lines that matters.
    top = max(float(np.nanmax(table.to_numpy(), initial=0)), 1.0)
    ax.set_ylim(bottom=max(ax.get_ylim()[0], min(-top, table["net_sharpe"].max() - 1)))
    ax.set_ylabel("Sharpe ratio after costs")


def _draw_by_cost(ax: Axes, table: pd.DataFrame) -> None:
    _draw_ratios(ax, table, "")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.locator_params(axis="x", nbins=5)
    ax.set(xlabel="Cost of a trade", title="Against cost")


def _draw_by_capital(ax: Axes, table: pd.DataFrame) -> None:
    _draw_ratios(ax, table, "o")
    ax.set(xscale="log", xlabel="Capital", title="Against capital")
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def _active_table(result: CrossSection) -> Table:
    columns = [
        label("model", "Portfolio", names.models(result)),
        percentage("active_return", "Active return", 1),
        percentage("tracking_error", "Tracking error", 1),
        Column("active_information_ratio", "Information ratio"),
        Column("active_t", "t"),
        percentage("active_share", "Active share", 0),
    ]
    rows = result.statistics.to_dataframe().iloc[:2].reset_index()
    note = (
        "Annual, after costs. Active share is the part of the portfolio that the benchmark lacks."
    )
    return Table("benchmark", "Against the benchmark", note, rows, columns)
