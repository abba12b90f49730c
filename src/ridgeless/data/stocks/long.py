"""A table with a row for each date and stock, to a panel."""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings, units
from ridgeless.data.checks.screening import SUSPICION, future_columns
from ridgeless.data.stocks import returns
from ridgeless.data.stocks.assembly import Ingredients, assemble, describe
from ridgeless.data.stocks.grid import Grid, arrange
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.data.stocks.past import past_characteristics
from ridgeless.data.stocks.roles import (
    Roles,
    choose_characteristics,
    find_keys,
    find_roles,
    own_characteristics,
    wants_past,
)
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.tables.layout import key
from ridgeless.tables.missing_codes import blank_codes
from ridgeless.tables.records import Records, read_records
from ridgeless.words import listing, option


def read_long(
    source: str | os.PathLike[str] | pd.DataFrame, options: PanelOptions, threads: int
) -> StockPanel:
    """The panel of a long table."""
    named = list(filter(None, [options.id, options.target]))
    records = read_records(source, options.shared(), named, returns.SPELLINGS)
    date, identifier = find_keys(records, options, source)
    records, days = records.dated(date)
    roles = find_roles(records, options, date, identifier)
    stocks, names = records.labels(identifier)
    for row in np.flatnonzero(stocks < 0)[:1]:
        raise InputError(
            f"Row {records.row_number(row)} of {records.file} has a date but no {identifier!r}. "
            "Name the stock or delete the row. If pandas has read a ticker such as NA as missing, "
            "pass the file's path instead."
        )
    grid = arrange(days, stocks, names, options.shared(), lambda n: f"row {records.row_number(n)}")
    if options.frequency not in (None, grid.calendar.frequency.name):
        raise InputError(
            f"The table is {grid.calendar.frequency.name}, and {option('frequency')} compounds "
            "only wide tables. Give it one row for each stock and period, or leave the option out."
        )
    earned = _returns(records, roles, grid, options)
    market_values, size_notes = _market_values(records, roles, grid)
    usable, choice_notes = own_characteristics(records, roles, options)
    past = past_characteristics(earned.own, grid) if wants_past(usable, roles, options) else {}
    past = {n: grid.in_file_order(values) for n, values in past.items() if n not in records.names}
    others = [name for name in records.names if name not in usable]
    chosen = choose_characteristics(usable, others, list(past), options)
    if roles.is_lead and roles.target in chosen:
        raise InputError(f"{roles.target!r} is next period's return, and so no characteristic.")
    codes: dict[str, str] = {}

    def load(name: str, rows: np.ndarray) -> np.ndarray:
        if name in past:
            return past[name][rows]
        values = records.numbers(name).take(rows)
        if key(name) in headings.BEFORE_DELISTING or (name == roles.target and not options.prices):
            return returns.without_return_codes(values, options.shared())
        if name != roles.price and not _is_signed(name):
            if found := blank_codes(values):
                codes[name] = found
            return values
        return np.abs(values) if roles.price else values

    parts = Ingredients(grid, earned, market_values, load, options, threads)
    trusted = {*past, roles.price, roles.shares, roles.market_value}
    panel, screen_notes = _screened(parts, chosen, trusted)
    facts = "; ".join([f"{len(records):,} rows, dated by {date!r}", *records.notes])
    notes = [f"{Path(records.file).name}: {facts}.", *grid.notes, *earned.notes, *size_notes]
    if coded := listing(f"{codes[name]} in {name!r}" for name in sorted(codes)):
        notes.append(f"Read as missing: {coded}.")
    return replace(panel, notes=(*notes, *choice_notes, *screen_notes, *describe(panel, options)))


def _is_signed(heading: str) -> bool:
    return key(heading) in headings.SIGNED_PRICES


def _screened(
    parts: Ingredients, names: list[str], trusted: set[str | None]
) -> tuple[StockPanel, list[str]]:
    """The panel without the columns whose values give them away, unless the user named them."""
    named = {key(part) for name in parts.options.characteristics for part in name.split(",")}
    unvetted = {name for name in names if key(name) not in named}
    panel, identifiers = assemble(parts, names, unvetted - trusted)
    future, suspects = future_columns(panel)
    # A size or a past return may foretell returns, but is not made of later ones.
    suspects |= {name: future.pop(name) for name in list(future) if name in trusted}
    dropped = [name for name in future if name in unvetted]
    notes = []
    if identifiers:
        notes.append(f"Left out for only numbering the stocks: {listing(identifiers)}.")
    if dropped:
        notes.append(
            f"Left out for containing next period's return: {listing(dropped)}. To use a column "
            f"all the same, name it in {option('characteristics')}."
        )
        warnings.warn(notes[-1], RidgelessWarning, stacklevel=4)
    if doubted := suspects | {name: r for name, r in future.items() if name not in dropped}:
        shown = listing(f"{name} ({correlation:+.2f})" for name, correlation in doubted.items())
        notes.append(
            f"{SUSPICION}: {shown}. Check that each was known at the end of its row's period."
        )
        warnings.warn(notes[-1], RidgelessWarning, stacklevel=4)
    if identifiers or dropped:
        del panel  # They had a say in which rows are in, so start again, in the same memory.
        if not (names := [name for name in names if name not in (*identifiers, *dropped)]):
            raise InputError(
                f"No characteristic is left. {' '.join(notes)} Or pass {option('past_returns')}."
            )
        panel = assemble(parts, names)[0]
    counts = {"future_characteristics": len(future) - len(dropped), "suspects": len(suspects)}
    return replace(panel, counts=panel.counts | counts), notes


def _returns(records: Records, roles: Roles, grid: Grid, options: PanelOptions) -> returns.Returns:
    def column(name: str) -> np.ndarray:
        return records.numbers(name)[grid.origins]

    shared, target = options.shared(), roles.target
    values, can_hold = column(target), np.ones(len(grid.steps), bool)
    if options.prices and _is_signed(target):
        values = np.where(values == 0, np.nan, np.abs(values))
        message = (
            f"CRSP's {target!r} ignores splits and dividends. Its returns are a better target."
        )
        warnings.warn(message, RidgelessWarning, stacklevel=4)
    if options.prices:
        can_hold = ~np.isnan(values)
    elif roles.price:
        can_hold = np.abs(column(roles.price)) > 0
    earned, unit = returns.to_decimals(
        values, target, records.has_percent_signs(target), grid, shared
    )
    notes = [f"The target {target!r} is {unit}."]
    counts: dict[str, int] = {}
    if roles.delisting_return or roles.delisting_code:
        final = np.full(len(earned), np.nan)
        if name := roles.delisting_return:
            final = returns.without_return_codes(column(name), shared)
            final = (
                final / 100 if options.percent and not records.has_percent_signs(name) else final
            )
            units.check_rows(grid.labelled(final, name), "", jumps=False)
        reasons = column(roles.delisting_code) if roles.delisting_code else None
        earned, is_last, counts = returns.with_delistings(earned, final, reasons, grid)
        can_hold &= ~is_last
    rate = None
    if name := roles.risk_free:
        rate = returns.rate_by_period(column(name), name, records.has_percent_signs(name), grid)
    rates, rate_note = returns.period_rates(rate, target, grid, shared)
    if roles.is_lead:
        notes.append(f"It is taken as next period's return already: see {option('lead')}.")
        own, following = grid.behind(earned), earned
        if options.end:  # The last row's target lies after the end.
            following = np.where(grid.steps == grid.steps[-1], np.nan, following)
    else:
        own, following = earned, grid.ahead(earned)
    excess = following - rates[grid.steps + 1]
    return returns.Returns(own, excess, can_hold, counts, [*notes, rate_note])


def _market_values(
    records: Records, roles: Roles, grid: Grid
) -> tuple[np.ndarray | None, list[str]]:
    if roles.market_value:
        values, origin = records.numbers(roles.market_value), repr(roles.market_value)
    elif roles.price and roles.shares:
        values = np.abs(records.numbers(roles.price)) * records.numbers(roles.shares)
        origin = f"the size of {roles.price!r} times {roles.shares!r}"
    else:
        return None, []
    values = values[grid.origins]
    # Judged on the first rows, so that later ones cannot change it.
    first = values[~np.isnan(values)][:1000]
    if not len(first) or ((first < 0) & (first > -99)).mean() > 0.2:
        return None, [f"{origin} is empty or often negative, so it is not used as market value."]
    is_usable = np.isfinite(values) & (values > 0)
    return np.where(is_usable, values, np.nan), [f"Market value is {origin}."]
