"""A table with a column for each stock, or for each ready-made factor."""

import os
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.columns import Column, find, load_columns
from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import last_days
from ridgeless.data.reading import within
from ridgeless.data.stocks import returns
from ridgeless.data.stocks.assembly import Ingredients, assemble, describe, how_many
from ridgeless.data.stocks.grid import Grid, arrange
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.data.stocks.past import past_characteristics
from ridgeless.data.stocks.roles import choose_characteristics
from ridgeless.data.target import read_targets
from ridgeless.errors import InputError
from ridgeless.words import listing, option

_Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_wide(source: _Source, options: PanelOptions, threads: int) -> StockPanel:
    """The panel of stocks whose only characteristics are those of their past returns."""
    if options.past_returns is False:
        raise InputError(f"A wide table has no characteristics but {option('past_returns')}.")
    grid, own, rates, notes = _read(source, options, "stock")
    past = {n: grid.in_file_order(v) for n, v in past_characteristics(own, grid).items()}
    names = choose_characteristics([], [], list(past), replace(options, exclude=()))
    earned = returns.Returns(own, grid.ahead(own) - rates[grid.steps + 1], ~np.isnan(own), {}, [])
    parts = Ingredients(grid, earned, None, lambda name, rows: past[name][rows], options, threads)
    panel = assemble(parts, names)[0]
    return replace(panel, notes=(*notes, *describe(panel, options)))


def read_factors(source: _Source, options: PanelOptions) -> FactorReturns:
    """The factors' returns, each from its first period to its last, with any gaps."""
    grid, own, rates, notes = _read(source, options, "factor")
    calendar = grid.calendar
    values = np.full((len(calendar.periods), len(grid.names)), np.nan)
    values[grid.steps, grid.stocks] = own - rates[grid.steps]
    table = pd.DataFrame(values, calendar.periods, grid.names)
    table = table[within(calendar.periods, options.shared())].dropna(how="all")
    table = table.dropna(how="all", axis=1)
    if len(table) < 2:
        raise InputError(f"The factors have under two periods. Check {option('start')}.")
    live, missing = table.notna().sum(axis=1), int(table.isna().to_numpy().sum())
    notes.append(
        f"Sample: {len(table):,} {calendar.frequency.name} periods, {table.index[0]} to "
        f"{table.index[-1]}, with {how_many(live.to_numpy(), table.shape[1])} factors each."
    )
    return FactorReturns(
        returns=table,
        next_period=grid.periods_after[calendar.periods.get_loc(table.index[-1])],
        frequency=calendar.frequency.name,
        periods_per_year=calendar.frequency.per_year,
        counts={"missing_returns": missing},
        notes=tuple(notes),
    )


def _read(
    source: _Source, options: PanelOptions, what: str
) -> tuple[Grid, np.ndarray, np.ndarray, list[str]]:
    """The grid of the cells that have a value, their returns, the risk-free rates, and notes."""
    options.refuse_long_only()
    shared = options.shared()
    is_dated = isinstance(getattr(source, "index", None), pd.DatetimeIndex | pd.PeriodIndex)
    if isinstance(source, pd.DataFrame) and is_dated and not options.date:
        source = source.rename_axis("date")  # Else identifiers that are numbers pass for data.
    try:
        columns, notes = load_columns([source], shared)
    except InputError as error:
        raise InputError(str(error).replace(option("date_column"), option("date"))) from None
    rate = find(columns, options.risk_free) if options.risk_free else None
    chosen = _choose(columns, rate, options, notes)
    for column in chosen:
        if column.is_text or column.heading in column.table.faults:
            column.values()  # Raises with the reason.
    table = chosen[0].table.values[[c.heading for c in chosen if c.table is chosen[0].table]]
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
    chosen = [column for column in chosen if column.table is chosen[0].table]
    signs = [column.has_percent_signs for column in chosen if table[column.heading].any()]
    if options.frequency:
        # A column's first two dates show no frequency.
        slower = read_targets([c for c in chosen if len(c.values()) > 2] or chosen, rate, shared)
        table, signs, rate = slower.returns.set_axis(last_days(slower.returns.index)), [], None
        shared = ReadOptions(percent=False, start=shared.start, end=shared.end, last_complete=True)
    if len(set(signs)) > 1:
        raise InputError("Only some columns have percent signs. Write them all in one unit.")
    table = table.sort_index(axis=1)
    values = table.to_numpy()
    rows, stocks = np.nonzero(~np.isnan(values))
    days, names = table.index.to_numpy("datetime64[D]")[rows], table.columns.to_numpy(object)
    grid = arrange(days, stocks, names, shared, lambda _: "one")
    name = options.target or f"{what}s"
    own, unit = returns.to_decimals(
        values[rows, stocks][grid.origins], name, any(signs), grid, shared
    )
    rates, rate_note = returns.period_rates(rate, name, grid, shared)
    if options.frequency:
        return grid, own, rates, [*notes, *slower.notes]
    each = f"Each of {len(names):,} columns is a {what}: {unit}."
    return grid, own, rates, [*notes, *grid.notes, each, rate_note]


def _choose(
    columns: list[Column], rate: Column | None, options: PanelOptions, notes: list[str]
) -> list[Column]:
    names = [column.name for column in columns]
    usable = [column for column in columns if column.is_data and column is not rate]
    if options.target:
        matches = headings.matching(names, [options.target])
        usable = [column for column in columns if column.name in matches and column is not rate]
    elif rates := [c for c in usable if options.layout == "factors" and headings.is_rate(c.name)]:
        notes.append(f"The risk-free rate is not a factor: {listing(c.name for c in rates)}.")
        usable = [column for column in usable if column not in rates]
    excluded = set(headings.matching(names, options.exclude))
    if not (usable := [column for column in usable if column.name not in excluded]):
        raise InputError(f"No column of returns is left. Check {option('exclude')}.")
    return usable
