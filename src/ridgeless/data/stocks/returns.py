"""A panel's column of returns or prices, checked and turned into decimal returns."""

import string

import numpy as np
import pandas as pd

from ridgeless.data.checks import units
from ridgeless.data.checks.headings import is_log_return
from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.checks.overlap import common_span
from ridgeless.data.checks.panels import wide_blocks, wide_sample
from ridgeless.data.checks.prices import padded, price_returns
from ridgeless.data.checks.targets import check_target
from ridgeless.data.checks.units import check_unit
from ridgeless.data.columns import Column
from ridgeless.data.options import ReturnOptions
from ridgeless.data.periods import LONGEST_WEEKEND_DAYS
from ridgeless.data.risk_free import NO_RATE_NOTE, risk_free_returns
from ridgeless.data.stocks.grid import Grid
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.holding import LONGEST_HALT_YEARS, are_halted
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.errors import InputError
from ridgeless.tables.dated import Table
from ridgeless.tables.missing_codes import CODES, blank_codes
from ridgeless.words import listing, option

# CRSP and SAS write the reason for a missing value as a letter. A ratio to zero ranks at the end.
SPELLINGS = {
    **{dot + letter: np.nan for letter in string.ascii_lowercase for dot in ("", ".")},
    **{"inf": np.inf, "+inf": np.inf, "-inf": -np.inf, "infinity": np.inf, "-infinity": -np.inf},
}
_CRSP_CODES = (-44.0, -55.0, -66.0, -77.0, -88.0, *CODES)
# Halted stocks do come back at a fraction of their price, but hardly at this multiple of it.
_LARGEST_GAIN_ACROSS_A_HALT = 3.0
# A ticker is seldom given to another company within this share of a year.
_SOONEST_REUSE = 1 / 6
# Rounded prices give true returns of zero, several in a row, so padding takes longer to show.
_FURTHER_ZEROS = 4


def read_history(
    values: np.ndarray,
    name: str,
    has_signs: bool,
    rate: Column | None,
    grid: Grid,
    options: PanelOptions,
    is_lead: bool = False,
) -> History:
    """The history that these values of the grid's rows stand for. Its first note is their unit."""
    is_infinite = np.isinf(values)
    if is_infinite.any():
        where = units.place(grid.labelled(values, name).index[is_infinite.argmax()])
        raise InputError(
            f"{name!r} is infinite in {where}. Correct that value; a price of zero is the usual "
            "cause."
        )
    is_relisted = np.zeros(len(values), bool)
    notes: list[str] = []
    span = 1
    if options.prices:
        values = values.copy()
        blank_codes(values)
        returns, is_relisted, notes = _from_prices(values, grid, options)
        is_first = grid.previous(~np.isnan(values)) < 0
        can_hold = (values > 0) & (~np.isnan(returns) | is_first | is_relisted)
        unit = "prices"
    else:
        returns, unit, span = _from_returns(values, name, has_signs, grid, options, is_lead)
        is_padded = _are_padded(returns, grid)
        can_hold = ~are_halted(grid, returns, is_lead)
        can_hold &= grid.behind(is_padded) != 1 if is_lead else ~is_padded
        # A blank or a zero in a longer return is known too late to say who can be held.
        can_hold |= span > 1
    if np.isnan(returns).all():
        raise InputError(f"{name!r} gives no return at all. Check the {option('target')}.")
    rates, rate_note = _period_rates(rate, name, grid, options)
    read_as = f"The target {name!r} is {grid.calendar.frequency.name}, read as {unit}."
    counts = {"relistings": int(is_relisted.sum())} if is_relisted.any() else {}
    is_last = np.zeros(len(values), bool)
    notes = [read_as, *notes, rate_note]
    return History(grid, returns, can_hold, is_last, is_relisted, rates * span, counts, notes, span)


def _from_returns(
    values: np.ndarray,
    name: str,
    has_signs: bool,
    grid: Grid,
    options: ReturnOptions,
    is_lead: bool,
) -> tuple[np.ndarray, str, int]:
    """Simple decimal returns, their unit in words, and the periods that each spans."""
    per_year = grid.calendar.frequency.per_year
    is_percent = bool(options.percent or has_signs)
    is_log = is_log_return(name) if options.log_returns is None else options.log_returns
    returns = without_return_codes(values, options)
    if options.percent and not has_signs:
        returns = returns / 100
    if is_log:
        with np.errstate(over="ignore"):
            returns = np.expm1(returns)
    sample = wide_sample(returns, *grid.coordinates)
    span = common_span(sample) if is_lead else 1
    check_target(sample, per_year, check_units=False, horizon=span)
    per_year = max(per_year // span, 1)
    # All the stocks share one unit, however wild some of them are.
    percent = True if has_signs else options.percent
    check_unit(grid.labelled(returns, name).to_frame(), per_year, percent, is_alone=False)
    # A split in a longer return shows in several rows, and so is no lone jump.
    if percent is not False and span == 1:
        for table, _, _ in wide_blocks(returns, *grid.coordinates):
            check_jumps(table)
    unit = "percent" if is_percent else "decimal returns"
    if is_log:
        unit = f"log returns in {'percent' if is_percent else 'decimals'}"
    return returns, unit if span == 1 else f"{unit} over {span} periods", span


def _are_padded(returns: np.ndarray, grid: Grid) -> np.ndarray:
    """Which rows belong to a stock that has stopped moving."""
    is_padded = np.zeros(len(returns), bool)
    if (returns == 0).any():
        per_year = grid.calendar.frequency.per_year
        for table, rows, columns in wide_blocks(returns, *grid.coordinates):
            is_still = padded(table, per_year, _FURTHER_ZEROS)
            is_padded[rows] = is_still.to_numpy()[grid.steps[rows], columns]
    return is_padded


def _from_prices(
    prices: np.ndarray, grid: Grid, options: PanelOptions
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Returns since each stock's last price, the rows that start another company, and notes."""
    frequency = grid.calendar.frequency
    are_reused = options.reused_tickers
    returns = np.full(len(prices), np.nan)
    for table, rows, columns in wide_blocks(prices, *grid.coordinates):
        if frequency.name == "daily":  # Else a split on the day after a holiday would be missed.
            table = table.ffill(limit=LONGEST_WEEKEND_DAYS)
        found = price_returns(table, frequency.per_year, check_jumps=options.percent is not False)
        returns[rows] = found.to_numpy()[grid.steps[rows], columns]
    returns[np.isnan(prices)] = np.nan

    previous = grid.previous(~np.isnan(prices))
    rows = np.flatnonzero(np.isnan(returns) & (prices >= 0) & (previous >= 0))
    before = prices[previous[rows]]
    gaps = grid.steps[rows] - grid.steps[previous[rows]]
    moves = prices[rows] / np.where(before > 0, before, np.nan) - 1
    is_other = gaps > LONGEST_HALT_YEARS * frequency.per_year
    if are_reused is not False:
        is_other |= moves > _LARGEST_GAIN_ACROSS_A_HALT
    is_doubtful = is_other & (gaps < _SOONEST_REUSE * frequency.per_year)
    if are_reused is None and is_doubtful.any():
        raise InputError(
            f"A price leaps across a short gap: {_gaps(prices, rows[is_doubtful], previous, grid)}."
            f" If another company has taken the ticker, pass {option('reused_tickers')}. If a "
            "holder earned that move, pass reused_tickers=False (--no-reused-tickers)."
        )
    is_resumed = ~is_other & ((gaps > 1) | (moves != 0))
    returns[rows[is_resumed]] = moves[is_resumed]
    is_relisted = np.zeros(len(prices), bool)
    is_relisted[rows[is_other]] = True
    if not is_relisted.any():
        return returns, is_relisted, []
    shown = _gaps(prices, rows[is_other], previous, grid)
    note = f"Taken for another company after a gap, with no return across it: {shown}."
    return returns, is_relisted, [note]


def _gaps(prices: np.ndarray, rows: np.ndarray, previous: np.ndarray, grid: Grid) -> str:
    """The gaps that end in these rows, with the prices on either side."""

    def quote(row: int) -> str:
        return f"{prices[row]:g} in {grid.calendar.periods[grid.steps[row]]}"

    return listing(
        f"{grid.names[grid.stocks[row]]} (from {quote(previous[row])} to {quote(row)}, "
        f"{prices[row] / prices[previous[row]] - 1:+,.0%})"
        for row in rows
    )


def without_return_codes(values: np.ndarray, options: ReturnOptions) -> np.ndarray:
    """The returns with missing-value codes as NaN. In percent, CRSP's codes are real losses."""
    if not options.percent:
        return np.where(np.isin(values, _CRSP_CODES), np.nan, values)
    values = values.copy()
    blank_codes(values)
    return values


def rate_by_period(values: np.ndarray, name: str, has_signs: bool, grid: Grid) -> Column:
    """A rate that a long table repeats for every stock, as a column with one row a period."""
    rates = pd.Series(values).groupby(grid.steps).agg(["min", "max"]).dropna()
    differing = rates.index[~np.isclose(rates["min"], rates["max"], rtol=1e-4)]
    if len(differing):
        step = differing[0]
        raise InputError(
            f"{name!r} differs between the stocks of {grid.calendar.periods[step]}, so it is not a "
            f"risk-free rate. Check {option('risk_free')}."
        )
    frame = pd.DataFrame({name: rates["min"].to_numpy()}, grid.calendar.closes[rates.index])
    percent_signs = frozenset([name] if has_signs else [])
    return Column(name, name, "", Table(frame, percent_signs=percent_signs))


def _period_rates(
    rate: Column | None, target: str, grid: Grid, options: ReturnOptions
) -> tuple[np.ndarray, str]:
    """The risk-free return of each of the calendar's periods and of the one after, and a note."""
    if rate is None:
        return np.zeros(len(grid.calendar.periods) + 1), NO_RATE_NOTE
    rates, note = risk_free_returns(rate, target, grid.calendar, str(options.risk_free_unit))
    return np.append(rates.to_numpy(), np.nan), note
