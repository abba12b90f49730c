"""The report's section on limits and costs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.costs import net_chart, room_chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Block, Section
from ridgeless.report.tables import Column, Table, label, percentage
from ridgeless.report.text import number
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.report import names

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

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
    history = result.history.sel(model="headline")
    series = [name for name, values in history.items() if values.ndim == 1]
    shown = [name for name in series if result.is_cost_aware or "blind" not in str(name)]
    trades = pd.DataFrame({name: history[name].to_series() for name in shown})
    per_year = result.settings.periods_per_year / result.settings.span
    blocks += [net_chart(trades), room_chart(trades, per_year, result.capacity)]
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
        against = " with its benchmark" if result.portfolio.long_only else ""
        cost = text.percent(row["break_even_cost"], 2)
        evidence += f" It would break even{against} at {cost} a trade."
    if result.is_cost_aware:
        evidence += (
            f" Blind to costs, it would trade {number(row['blind_turnover'], ',.1f')} times, for a "
            f"ratio of {number(row['blind_net_sharpe'])}."
        )
    claim = f"After costs its Sharpe ratio is {number(row['net_sharpe'])}"
    if not result.entrants.is_outside:
        claim += f", against {number(result.linear['net_sharpe'])} for {names.rivals(result)[0]}"
    found = [Finding(f"{claim}.", evidence)]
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


def _active_table(result: CrossSection) -> Table:
    columns = [
        label("model", "Portfolio", names.models(result)),
        percentage("active_return", "Active return", 1),
        percentage("tracking_error", "Tracking error", 1),
        Column("active_information_ratio", "Information ratio"),
        Column("active_t", "t"),
        percentage("active_share", "Active share", 0),
    ]
    rows = result.statistics.to_dataframe().drop("market").reset_index()
    note = (
        "Annual, after costs. Active share is the part of the portfolio that the benchmark lacks."
    )
    return Table("benchmark", "Against the benchmark", note, rows, columns)
