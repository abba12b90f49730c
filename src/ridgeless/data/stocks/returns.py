"""A panel's column of returns or prices to each row's own and next decimal return."""

import string
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.checks import units
from ridgeless.data.columns import Column
from ridgeless.data.options import ReadOptions
from ridgeless.data.stocks.grid import Grid
from ridgeless.data.target import NO_RATE_NOTE, check_prices, decimal_returns, risk_free_returns
from ridgeless.errors import InputError
from ridgeless.tables.dated import Table
from ridgeless.tables.missing_codes import CODES, blank_codes
from ridgeless.words import option

# CRSP and SAS write the reason for a missing value as a letter. A ratio to zero ranks at the end.
SPELLINGS = {
    **{dot + letter: np.nan for letter in string.ascii_lowercase for dot in ("", ".")},
    **{"inf": np.inf, "+inf": np.inf, "-inf": -np.inf, "infinity": np.inf, "-infinity": -np.inf},
}
FAILURE_RETURN = -0.3  # Shumway (1997).
_CRSP_CODES = (-44.0, -55.0, -66.0, -77.0, -88.0, *CODES)
_FIRST_DELISTING_CODE = 200  # Lower ones mark stocks that still trade.


@dataclass(frozen=True, eq=False)
class Returns:
    """Arrays with a value for each row of a `Grid`."""

    own: np.ndarray  # Earned during the row's period, before any risk-free rate.
    next: np.ndarray  # Excess return of the period after. NaN where the table has none.
    can_hold: np.ndarray  # As far as was known at the period's end.
    counts: dict[str, int]
    notes: list[str]


def to_decimals(
    values: np.ndarray, name: str, has_signs: bool, grid: Grid, options: ReadOptions
) -> tuple[np.ndarray, str]:
    """The decimal returns that these values stand for, and a note on their unit."""
    frequency, values = grid.calendar.frequency, values.copy()
    for where in grid.labelled(values, name)[np.isinf(values)].index[:1]:
        raise InputError(
            f"{name!r} is infinite in {units.place(where)}. Correct that value; a price of zero "
            "is the usual cause."
        )
    if options.prices:
        blank_codes(values)
        check_prices(grid.labelled(values, name))
        returns, unit = (
            values / grid.behind(values) - 1,
            "prices, which give no return across a gap",
        )
    else:
        values = without_return_codes(values, options)
        series, unit = decimal_returns(
            grid.labelled(values, name), has_signs, frequency, options, is_alone=False
        )
        returns = series.to_numpy()
    if np.isnan(returns).all():
        raise InputError(f"{name!r} gives no return at all. Check the {option('target')}.")
    return returns, f"{frequency.name}, read as {unit}"


def without_return_codes(values: np.ndarray, options: ReadOptions) -> np.ndarray:
    """In percent, CRSP's codes are losses that stocks do make."""
    if not options.percent:
        return np.where(np.isin(values, _CRSP_CODES), np.nan, values)
    blank_codes(values := values.copy())
    return values


def with_delistings(
    returns: np.ndarray, delisting: np.ndarray, codes: np.ndarray | None, grid: Grid
) -> tuple[np.ndarray, np.ndarray, dict[str, int]]:
    """Returns that include those of delisting, the rows that end a stock, and the counts."""
    is_known = ~np.isnan(delisting)
    is_last, has_failed = is_known & (delisting != 0), np.zeros(len(returns), bool)
    if codes is not None:
        is_last |= codes >= _FIRST_DELISTING_CODE
        has_failed = (codes == 500) | ((codes >= 520) & (codes <= 584))
    if (is_repeated := is_last & (grid.ahead(is_last) == 1)).any():
        where = units.place(grid.labelled(returns, "").index[is_repeated.argmax()])
        raise InputError(
            f"A delisting in {where} is repeated in the next period. Put the "
            f"{option('delisting_return')} and its code only on the row of the stock's last period."
        )
    final = np.where(is_known, delisting, FAILURE_RETURN * has_failed)
    # Where CRSP has no return for the last month, the delisting return stands for all of it.
    compounded = (1 + np.nan_to_num(returns)) * (1 + final) - 1
    counts = {
        "delistings": int(is_last.sum()),
        "failures_filled": int((has_failed & ~is_known).sum()),
        "other_delistings_filled": int((is_last & ~has_failed & ~is_known).sum()),
    }
    return np.where(is_last, compounded, returns), is_last, counts


def rate_by_period(values: np.ndarray, name: str, has_signs: bool, grid: Grid) -> Column:
    """A rate that a long table repeats for every stock, as a column with one row a period."""
    rates = pd.Series(values).groupby(grid.steps).agg(["min", "max"]).dropna()
    for step in rates.index[~np.isclose(rates["min"], rates["max"], rtol=1e-4)][:1]:
        raise InputError(
            f"{name!r} differs between the stocks of {grid.calendar.periods[step]}, so it is not a "
            f"risk-free rate. Check {option('risk_free')}."
        )
    frame = pd.DataFrame({name: rates["min"].to_numpy()}, grid.calendar.closes[rates.index])
    return Column(name, name, "", Table(frame, percent_signs=frozenset([name] * has_signs)))


def period_rates(
    rate: Column | None, target: str, grid: Grid, options: ReadOptions
) -> tuple[np.ndarray, str]:
    """The risk-free return of each of the calendar's periods and of the one after, and a note."""
    if rate is None:
        return np.zeros(len(grid.calendar.periods) + 1), NO_RATE_NOTE
    rates, note = risk_free_returns(rate, target, grid.calendar, str(options.risk_free_unit))
    return np.append(rates.to_numpy(), np.nan), note
