"""A trade list in words, tables and a picture."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report.findings import Finding
from ridgeless.report.frame import Facts, Page, Section
from ridgeless.report.tables import Column, Table, label, percentage
from ridgeless.report.text import counted, number, percent
from ridgeless.words import listing, option

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.studies.cross_section.monthly.result import TradeList

NOTES = {
    "halted": "halted",
    "unscored": "no score",
    "departed": "no longer in the data",
    "unknown": "not in the data",
}
_MOST_NAMED = 10
_TRADES_SHOWN = 15
_PERIODS_SHOWN = 12
_WHOLE = partial(number, spec=",.0f")


def marked(trades: pd.DataFrame, note: str) -> list[str]:
    """The stocks with this note."""
    return trades.loc[trades["note"] == note, "asset"].tolist()


def findings(result: TradeList) -> list[Finding]:
    """What to trade, and then what to know first."""
    trades = _orders(result)["trade"]
    start = "the holdings given"
    if not result.has_real_holdings:
        start = f"the backtest's own holdings; pass {option('holdings')} to start from yours"
    found = [
        Finding(
            f"For {result.period}, buy {counted((trades > 0).sum(), 'stock')} and sell "
            f"{(trades < 0).sum():,}.",
            f"The trades come to {percent(result.turnover, 1)} of capital and should cost "
            f"{percent(result.cost, 3)} of it. They start from {start}.",
        ),
        *warnings(result),
    ]
    for kind, claim in (
        ("halted", "Halted stocks are not traded."),
        ("departed", "Stocks that have left the data are closed out."),
    ):
        if stocks := marked(result.trades, NOTES[kind]):
            found.append(Finding(claim, f"They are {listing(stocks, _MOST_NAMED)}."))
    return found


def warnings(result: TradeList) -> list[Finding]:
    """The reasons to look twice before trading."""
    found = []
    if result.is_past:
        advice = f"The data end in {result.as_of}. Bring them up to date before you trade."
        found.append(Finding(f"{result.period} is already past.", advice))
    if result.suspects:
        suspects = f"What looks like the future is among their inputs: {listing(result.suspects)}."
        found.append(Finding("These scores cannot be trusted.", suspects))
    if result.revised:
        dates = f"These dates changed: {listing(result.revised)}. The list uses the new values."
        found.append(Finding("The history has been revised since the last run.", dates))
    if unscored := marked(result.trades, NOTES["unscored"]):
        advice = (
            f"They are still in the data, and are closed out: {listing(unscored, _MOST_NAMED)}. To "
            "avoid that, fill in their scores or characteristics. A middling score takes no view."
        )
        found.append(Finding("Some holdings have no score.", advice))
    if result.odd_prices:
        advice = f"The holdings' are used, so check {listing(result.odd_prices, _MOST_NAMED)}."
        found.append(Finding("Some prices of the holdings are far from the data's.", advice))
    if unknown := marked(result.trades, NOTES["unknown"]):
        advice = f"They are closed out, so check their names: {listing(unknown, _MOST_NAMED)}."
        found.append(Finding("Some holdings are not in the data.", advice))
    return found


def tables(result: TradeList) -> list[Table]:
    """The totals, the largest trades, and any earlier lists' outcomes."""
    rows = {"held": "Held", "trade": "Trades", "weight": "After trading"}
    totals = [label("index", "", rows), Column("names", "Stocks", _WHOLE)]
    totals += [percentage(side, side.capitalize(), 1) for side in ("long", "short", "net")]
    largest = [label("asset", "Stock"), label("action", "Action")]
    largest += [Column("score", "Score", partial(number, spec=".3g"))]
    largest += [percentage(name, name.capitalize(), 2) for name in ("held", "weight", "trade")]
    sizes = [name for name in ("amount", "shares") if name in result.trades]
    largest += [Column(name, name.capitalize(), _WHOLE) for name in sizes]
    summary = result.summary().reset_index()
    found = [
        Table("totals", f"The portfolio for {result.period}", "", summary, totals),
        Table("largest", "The largest trades", "All are in trades.csv.", _largest(result), largest),
    ]
    record = result.record.dropna(subset="return").tail(_PERIODS_SHOWN).reset_index()
    if len(record):
        columns = [label("period", "Period"), Column("names", "Stocks", _WHOLE)]
        columns += [percentage("return", "Return", 2), Column("ic", "Rank IC")]
        note = "Returns are of each list's weights, before costs. Every stock is in log.csv."
        found.append(Table("record", "How the logged lists did", note, record, columns))
    return found


def page(result: TradeList) -> Page:
    """The page. It has no chart, which would take longer than the list."""
    facts = {"Stored scores kept": counted(result.reused, "period")}
    if result.capital is not None:
        facts["Capital"] = _WHOLE(result.capital)
    sections = [
        Section("Trades", tables(result)),
        Section("This run", [*result.notes, Facts(facts)]),
    ]
    subtitle = f"From the data up to {result.as_of}"
    return Page(f"Trades for {result.period}", subtitle, findings(result), sections)


def plot_trades(result: TradeList, ax: Axes | None) -> Figure:
    """The largest trades as bars."""
    from ridgeless.report.charts import BLUE, ORANGE, single_figure

    trades = _largest(result).sort_values("trade")

    def panel(ax: Axes) -> None:
        colours = [BLUE if trade > 0 else ORANGE for trade in trades["trade"]]
        ax.barh(range(len(trades)), 100 * trades["trade"], color=colours)
        ax.set_yticks(range(len(trades)), trades["asset"], parse_math=False)
        ax.set(title=f"The largest trades for {result.period}", xlabel="Percent of capital")

    return single_figure(panel, ax)


def _orders(result: TradeList) -> pd.DataFrame:
    return result.trades[result.trades["action"] != ""]


def _largest(result: TradeList) -> pd.DataFrame:
    orders = _orders(result)
    return orders.loc[orders["trade"].abs().nlargest(_TRADES_SHOWN).index]
