"""Reading a long table, which has a row for each date and stock."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings, units
from ridgeless.data.checks.panels import wide_blocks
from ridgeless.data.checks.rolls import check_rolls
from ridgeless.data.options import ReadOptions
from ridgeless.data.stocks import returns
from ridgeless.data.stocks.assembly import PanelInputs, describe
from ridgeless.data.stocks.compounding import compound
from ridgeless.data.stocks.delistings import with_delistings
from ridgeless.data.stocks.factors import factor_returns
from ridgeless.data.stocks.grid import Grid, arrange, rows_in_range
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.holding import Timing, hold
from ridgeless.data.stocks.identifiers import join_spellings
from ridgeless.data.stocks.options import PanelOptions, Source
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.data.stocks.past import past_characteristics
from ridgeless.data.stocks.preparing import Preparation
from ridgeless.data.stocks.quotes import table_prices
from ridgeless.data.stocks.roles import (
    Roles,
    choose_characteristics,
    find_keys,
    find_roles,
    own_characteristics,
    wants_past,
)
from ridgeless.data.stocks.screening import screened
from ridgeless.data.stocks.timing import FirstRows, are_lagged, without_late_columns
from ridgeless.errors import InputError, Note, warn
from ridgeless.tables.headings import key
from ridgeless.tables.missing_codes import blank_codes
from ridgeless.tables.records import Records, read_records
from ridgeless.words import listing, option


def read_long(
    source: Source,
    options: PanelOptions,
    reading: ReadOptions,
    threads: int,
    carry: Sequence[str] = (),
) -> StockPanel | FactorReturns:
    """The panel of a long table, from the rows that `reading` bounds."""
    records, roles, grid, notes = _read_rows(source, options, reading)
    history = _history(records, roles, grid, options)
    history = replace(history, notes=[*notes, *grid.notes, *history.notes])
    if options.layout == "factors":
        if roles.is_lead:
            raise InputError(
                f"By its name, {roles.target!r} is a later period's return. Date a factor's return "
                "by the period in which it was earned, or pass lead=False (--no-lead)."
            )
        compounded = compound(history, options)
        return factor_returns(compounded.history if compounded else history, options)
    timing = Timing.LEAD if roles.is_lead else Timing.SAME_PERIOD
    first_rows = FirstRows(history)
    preparation = Preparation.of(records, grid, options, carry)
    panel = _panel(preparation, roles, history, timing, first_rows, options, threads)
    is_own_frequency = panel.frequency == grid.calendar.frequency.name
    if roles.is_lead:
        pairs = first_rows.pairs(panel.characteristic_names, records, roles)
        panel = without_late_columns(panel, pairs, roles)
    # Scores are dated by when they were known, whatever is true of the other columns.
    elif (
        options.lead is None and is_own_frequency and not options.prices and options.scores is None
    ):
        pairs = first_rows.pairs(panel.characteristic_names, records, roles)
        is_lagged, notes = are_lagged(pairs, roles)
        if is_lagged:
            del panel  # Start again in the same memory.
            panel = _panel(preparation, roles, history, Timing.LAGGED, first_rows, options, threads)
        panel = replace(panel, notes=(*panel.notes, *notes))
    prices = table_prices(records, grid, roles.target if options.prices else roles.price)
    return replace(panel, prices=prices, notes=(*panel.notes, *describe(panel, options)))


def _read_rows(
    source: Source, options: PanelOptions, reading: ReadOptions
) -> tuple[Records, Roles, Grid, list[str]]:
    """The rows in range, what their columns are, their grid, and notes on the file."""
    named = list(filter(None, [options.id, options.target]))
    records = read_records(source, reading, named, returns.SPELLINGS)
    date, identifier = find_keys(records, options, source)
    records, days = records.dated(date)
    roles = find_roles(records, options, date, identifier)
    facts = "; ".join([f"{len(records):,} rows, dated by {date!r}", *records.notes])
    stocks, names = records.labels(identifier)
    is_wanted = rows_in_range(days, stocks + 1, reading)
    is_cut = bool(days.max() > days[is_wanted].max())
    if options.layout == "factors":
        options.refuse_long_only()
        excluded = np.isin(names, headings.matching(list(names), options.exclude))
        is_wanted &= ~np.append(excluded, False)[stocks]
        if not is_wanted.any():
            raise InputError(f"No factor is left. Check {option('exclude')}.")
    if not is_wanted.all():
        rows = np.flatnonzero(is_wanted)
        records = replace(records, kept=rows if records.kept is None else records.kept[rows])
        days, stocks = days[rows], stocks[rows]
    if (stocks < 0).any():
        raise InputError(
            f"Row {records.row_number(int(stocks.argmin()))} of {records.file} has a date but no "
            f"{identifier!r}. Name the stock or delete the row. If pandas has read a ticker such "
            "as NA as missing, pass the file's path instead."
        )
    stocks, names, notes = join_spellings(days, stocks, names)
    grid = arrange(days, stocks, names, reading, lambda n: f"row {records.row_number(n)}", is_cut)
    return records, roles, grid, [f"{Path(records.file).name}: {facts}.", *notes]


def _history(records: Records, roles: Roles, grid: Grid, options: PanelOptions) -> History:
    def column(name: str) -> np.ndarray:
        return records.numbers(name)[grid.origins]

    target = roles.target
    values = column(target)
    if options.prices and _is_signed(target):
        values = np.where(values == 0, np.nan, np.abs(values))
        warn(
            "units",
            f"CRSP's {target!r} ignores splits and dividends. Its returns are a better target.",
        )
    rate = None
    if roles.risk_free:
        name = roles.risk_free
        rate = returns.rate_by_period(column(name), name, records.has_percent_signs(name), grid)
    has_signs = records.has_percent_signs(target)
    history = returns.read_history(values, target, has_signs, rate, grid, options, roles.is_lead)
    if options.prices:
        _check_rolls(records, roles, history)
    prices = np.abs(column(roles.price)) if roles.price and not options.prices else None
    if prices is not None:
        history = replace(history, can_hold=prices > 0)
    if roles.delisting_return or roles.delisting_code:
        final = np.full(len(values), np.nan)
        if roles.delisting_return:
            name = roles.delisting_return
            final = returns.without_return_codes(column(name), options)
            if options.percent and not records.has_percent_signs(name):
                final = final / 100
            units.check_rows(grid.labelled(final, name), "", jumps=False)
        reasons = column(roles.delisting_code) if roles.delisting_code else None
        history = with_delistings(history, final, reasons, prices, bool(options.delistings))
    if roles.is_lead:
        if options.frequency not in (None, grid.calendar.frequency.name):
            raise InputError(
                f"{target!r} is next period's return, which {option('frequency')} cannot compound. "
                "Give the return earned during each row's period, or leave the option out."
            )
        history.notes.append(
            f"The target is taken as next period's return already: see {option('lead')}."
        )
    return history


def _check_rolls(records: Records, roles: Roles, history: History) -> None:
    """Refuse prices that jump where a column of text, or one named as a contract, changes."""
    grid = history.grid
    labels = {}
    for name in records.names:
        if name in (roles.date, roles.id):
            continue
        if records.is_text(name):
            codes, texts = records.labels(name)
            labels[name] = np.append(texts, [np.nan])[codes[grid.origins]]
        elif headings.says_contract(name):
            labels[name] = records.numbers(name)[grid.origins]
    if not labels:
        return
    table, rows, columns = next(wide_blocks(history.returns, *grid.coordinates))

    def labels_of(column: int) -> pd.DataFrame:
        own = rows[columns == column]
        periods = table.index[grid.steps[own]]
        return pd.DataFrame({name: values[own] for name, values in labels.items()}, periods)

    check_rolls(table, labels_of)


def _panel(
    preparation: Preparation,
    roles: Roles,
    history: History,
    timing: Timing,
    first_rows: FirstRows,
    options: PanelOptions,
    threads: int,
) -> StockPanel:
    """The ranked panel, with the notes so far."""
    records = preparation.records
    market_values, size_notes = _market_values(preparation, roles, history.grid)
    compounded = compound(history, options) if timing is Timing.SAME_PERIOD else None
    if compounded:
        if market_values is not None:
            by_place = history.grid.in_file_order(market_values)
            market_values = compounded.last_known(by_place[compounded.origins])
        history = compounded.history
    grid = history.grid
    holdings = hold(history, timing, options.end is not None)
    usable, choice_notes = own_characteristics(records, roles, options)
    usable = [name for name in usable if name not in preparation.extras]
    options = replace(options, past_returns=wants_past(usable, roles, options))
    if options.past_returns and history.span > 1:
        raise InputError(
            f"Each value of {roles.target!r} spans {history.span} periods, so no past returns can "
            f"be made from it. Give characteristics, and leave out {option('past_returns')}."
        )
    past = past_characteristics(holdings.previous, grid) if options.past_returns else {}
    past = {n: grid.in_file_order(values) for n, values in past.items() if n not in records.names}
    others = [name for name in records.names if name not in usable]
    chosen = choose_characteristics(usable, others, list(past), options)
    if timing is not Timing.SAME_PERIOD and roles.target in chosen:
        raise InputError(f"{roles.target!r} is next period's return, and so no characteristic.")
    preparation.check_lags([*chosen, roles.market_value, roles.shares])
    codes: dict[str, str] = {}

    def read(name: str, rows: np.ndarray) -> np.ndarray:
        written = records.numbers(name)
        column = preparation.lagged(name, written)
        is_signed = name == roles.price or _is_signed(name)
        # A return that is lagged here must not pass for a sign that the whole table is lagged.
        judged = column if roles.is_lead else written
        first_rows.keep(name, np.abs(judged) if is_signed else judged)
        values = column.take(rows)
        if key(name) in headings.BEFORE_DELISTING or (name == roles.target and not options.prices):
            return returns.without_return_codes(values, options)
        if is_signed:
            return np.abs(values) if roles.price else values
        found = blank_codes(values)
        if found:
            codes[name] = found
        return values

    def load(name: str, rows: np.ndarray) -> np.ndarray:
        if name in past:
            return past[name][rows]
        if compounded is None:
            return read(name, rows)
        return grid.in_file_order(compounded.last_known(read(name, compounded.origins)))[rows]

    inputs = PanelInputs(
        grid,
        holdings,
        market_values,
        load,
        options,
        threads,
        preparation.extra_columns(compounded),
        preparation.groups,
        preparation.neutralise,
        shows_halts=True,
    )
    trusted = {*past, roles.price, roles.shares, roles.market_value}
    panel, screen_notes = screened(inputs, chosen, trusted)
    notes = [*history.notes, *size_notes, *preparation.notes()]
    if codes:
        coded = listing(f"{codes[name]} in {name!r}" for name in sorted(codes))
        notes.append(Note(f"Read as missing: {coded}.", "missing"))
    return replace(panel, span=history.span, notes=(*notes, *choice_notes, *screen_notes))


def _is_signed(heading: str) -> bool:
    return key(heading) in headings.SIGNED_PRICES


def _market_values(
    preparation: Preparation, roles: Roles, grid: Grid
) -> tuple[np.ndarray | None, list[str]]:
    def column(name: str) -> np.ndarray:
        return preparation.lagged(name, preparation.records.numbers(name))

    if roles.market_value:
        values = column(roles.market_value)
        origin = repr(roles.market_value)
    elif roles.price and roles.shares:
        values = np.abs(column(roles.price)) * column(roles.shares)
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
