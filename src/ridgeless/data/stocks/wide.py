"""Reading a wide table, which has a column for each stock or ready-made factor."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.checks.headings import is_log_return
from ridgeless.data.columns import Column, find, load_columns
from ridgeless.data.options import ReadOptions
from ridgeless.data.stocks.assembly import PanelInputs, assemble, describe
from ridgeless.data.stocks.compounding import compound
from ridgeless.data.stocks.factors import factor_returns
from ridgeless.data.stocks.grid import arrange, rows_in_range
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.holding import Timing, hold
from ridgeless.data.stocks.options import PanelOptions, Source
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.data.stocks.past import past_characteristics
from ridgeless.data.stocks.quotes import latest_prices
from ridgeless.data.stocks.returns import read_history
from ridgeless.data.stocks.roles import choose_characteristics
from ridgeless.errors import InputError, Note
from ridgeless.tables.headings import key
from ridgeless.words import listing, option

# A price bar's fields, before or after the ticker, as yfinance and quantmod write them.
_FIELD = (
    r"(?P<field>adj(usted)?[ ._]?(close|open|high|low|volume)|adjusted|close|open|high|low|volume"
    r"|dividends|stock[ ._]splits|capital[ ._]gains)"
)
_BAR_HEADINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (rf"{_FIELD}[ ._:-]+(?P<stock>.+)", rf"(?P<stock>.+?)[ ._:-]+{_FIELD}")
]
_CLOSES = ("adjclose", "adjustedclose", "adjusted", "close")  # The best first.


def read_wide(
    source: Source, options: PanelOptions, reading: ReadOptions, threads: int
) -> StockPanel | FactorReturns:
    """Factors, or stocks whose only characteristics are those of their past returns.

    Only the rows that `reading` bounds are read.
    """
    options.refuse_long_only()
    if options.past_returns is False and options.layout != "factors":
        raise InputError(f"A wide table has no characteristics but {option('past_returns')}.")
    history, prices = _history(source, options, reading)
    compounded = compound(history, options)
    if compounded:
        history = compounded.history
    if options.layout == "factors":
        return factor_returns(history, options)
    grid = history.grid
    returns = history.returns
    history = replace(history, can_hold=history.can_hold & ~np.isnan(returns))
    past = {n: grid.in_file_order(v) for n, v in past_characteristics(returns, grid).items()}
    names = choose_characteristics([], [], list(past), replace(options, exclude=()))
    holdings = hold(history, Timing.SAME_PERIOD, options.end is not None)
    inputs = PanelInputs(
        grid, holdings, None, lambda name, rows: past[name][rows], options, threads
    )
    panel = assemble(inputs, names)[0]
    return replace(panel, prices=prices, notes=(*history.notes, *describe(panel, options)))


def _history(
    source: Source, options: PanelOptions, reading: ReadOptions
) -> tuple[History, pd.Series | None]:
    """The history of the cells that have a value, and the latest prices if they are prices."""
    what = "factor" if options.layout == "factors" else "stock"
    is_dated = isinstance(getattr(source, "index", None), pd.DatetimeIndex | pd.PeriodIndex)
    if isinstance(source, pd.DataFrame) and is_dated and not options.date:
        source = source.rename_axis("date")  # Else identifiers that are numbers pass for data.
    columns, notes = load_columns([source], reading)
    rate = find(columns, options.risk_free) if options.risk_free else None
    chosen = _choose_columns(columns, rate, options, notes)
    table = _values(chosen, what)
    values = table.to_numpy()
    rows, stocks = np.nonzero(~np.isnan(values))
    days = table.index.to_numpy("datetime64[D]")[rows]
    is_wanted = rows_in_range(days, stocks, reading)
    is_cut = bool(days.max() > days[is_wanted].max())
    rows, stocks, days = rows[is_wanted], stocks[is_wanted], days[is_wanted]
    signs = {column.has_percent_signs for name, column in chosen.items() if table[name].any()}
    if len(signs) > 1:
        raise InputError("Only some columns have percent signs. Write them all in one unit.")
    grid = arrange(days, stocks, table.columns.to_numpy(object), reading, lambda _: "one", is_cut)
    if reading.log_returns is None and not reading.prices:
        are_logs = {is_log_return(column.heading) for column in chosen.values()}
        if len(are_logs) > 1:
            raise InputError(
                "By their names, only some columns hold log returns. Choose one kind with "
                f"{option('target')}, or pass {option('log_returns')} or its opposite for all."
            )
        options = replace(options, log_returns=are_logs.pop())
    name = options.target or f"{what}s"
    values = values[rows, stocks][grid.origins]
    history = read_history(values, name, any(signs), rate, grid, options)
    prices = latest_prices(values, grid, "price") if options.prices else None
    each = f"Each of {len(chosen):,} columns is a {what}."
    return replace(history, notes=[*notes, *grid.notes, each, *history.notes]), prices


def _values(chosen: dict[str, Column], what: str) -> pd.DataFrame:
    """The columns under their stocks' names, in the order of those."""
    for column in chosen.values():
        if column.is_text or column.heading in column.table.faults:
            column.values()  # Raises with the reason.
    whole = next(iter(chosen.values())).table.values
    table = whole[[column.heading for column in chosen.values()]].set_axis(list(chosen), axis=1)
    table = table.dropna(how="all")
    if table.index.duplicated().mean() > 0.3:
        raise InputError(
            f"Dates repeat, as in a table with a row for each {what} and date. Name its "
            f"{option('id')} and {option('target')}."
        )
    if table.shape[1] < 2 or table.empty:
        raise InputError(
            f"There is no column of returns for each {what}, only {listing(table.columns)}. For a "
            f"long table, name its {option('id')}."
        )
    return table.sort_index(axis=1)


def _choose_columns(
    columns: list[Column], rate: Column | None, options: PanelOptions, notes: list[Note]
) -> dict[str, Column]:
    """The column of each stock or factor, from the first table that has one."""
    names = [column.name for column in columns]
    usable = {c.name: c for c in columns if c.is_data and c is not rate}
    closes = {} if options.target else _closes(usable)
    rates = list(filter(headings.is_rate, usable))
    if options.target:
        matches = set(headings.matching(names, [options.target]))
        usable = {c.name: c for c in columns if c.name in matches and c is not rate}
    elif closes:
        usable = closes
        message = "Of each stock's columns only the close is used, adjusted if there is one."
        notes.append(Note(message, "left_out"))
    elif options.layout == "factors" and rates:
        notes.append(Note(f"The risk-free rate is not a factor: {listing(rates)}.", "left_out"))
        usable = {name: column for name, column in usable.items() if name not in rates}
    excluded = set(headings.matching(list(dict.fromkeys([*names, *usable])), options.exclude))
    usable = {n: c for n, c in usable.items() if n not in excluded and c.name not in excluded}
    if not usable:
        raise InputError(f"No column of returns is left. Check {option('exclude')}.")
    table = next(iter(usable.values())).table
    return {name: column for name, column in usable.items() if column.table is table}


def _closes(columns: dict[str, Column]) -> dict[str, Column]:
    """Each stock's best close, if the columns are several fields of price bars."""
    for pattern in _BAR_HEADINGS:
        bars: dict[str, dict[str, Column]] = {}
        for name, column in columns.items():
            if found := pattern.fullmatch(name):
                bars.setdefault(found["stock"], {})[key(found["field"])] = column
        closes = {}
        for stock, fields in bars.items():
            # yfinance adds an empty adjusted close for a ticker that has failed to download.
            known = [fields[n] for n in _CLOSES if n in fields and not _is_empty(fields[n])]
            if known:
                closes[stock] = known[0]
        if closes and any(len(fields) > 1 for fields in bars.values()):
            return closes
    return {}


def _is_empty(column: Column) -> bool:
    return bool(column.table.values[column.heading].isna().all())
