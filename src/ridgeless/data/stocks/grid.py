"""Rows of stocks and dates, put in one order on one calendar."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ridgeless.data.options import TARGET_FREQUENCIES, ReadOptions
from ridgeless.data.periods import (
    FREQUENCIES,
    Frequency,
    are_labels,
    find_frequency,
    last_days,
    trading_days,
)
from ridgeless.data.sampling import Calendar, days_later, next_trading_days
from ridgeless.data.span import within
from ridgeless.data.target import ends_unfinished, unfinished_note
from ridgeless.errors import InputError
from ridgeless.words import option

_FEWEST_DATES = 3
_EARLY_DATES = 120


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows ordered by period and then by stock, whatever order the file had them in."""

    calendar: Calendar  # Unbroken: every period, or for daily data every day that has a row.
    steps: np.ndarray  # Each row's place in the calendar.
    stocks: np.ndarray
    names: np.ndarray
    origins: np.ndarray  # Each row's place in the file.
    notes: list[str]
    is_cut: bool  # The file goes on after `end`, so the last period is over.

    @cached_property
    def by_stock(self) -> np.ndarray:
        """The rows ordered by stock and then by period."""
        return np.argsort(self.stocks, kind="stable")

    def previous(self, among: np.ndarray) -> np.ndarray:
        """The same stock's previous row `among` these, however long ago, or -1."""
        order = self.by_stock[among[self.by_stock]]
        previous = np.full(len(self.stocks), -1)
        is_same = np.diff(self.stocks[order]) == 0
        previous[order[1:][is_same]] = order[:-1][is_same]
        return previous

    @cached_property
    def following(self) -> np.ndarray:
        """The same stock's row in the very next period, or -1."""
        keys = self.steps * len(self.names) + self.stocks
        found = np.minimum(keys.searchsorted(keys + len(self.names)), len(keys) - 1)
        return np.where(keys[found] == keys + len(self.names), found, -1)

    @property
    def coordinates(self) -> tuple[np.ndarray, np.ndarray, pd.PeriodIndex, np.ndarray]:
        """Where the rows lie in a table of periods by stocks, and that table's labels."""
        return self.steps, self.stocks, self.calendar.periods, self.names

    @property
    def periods_after(self) -> pd.PeriodIndex:
        """The period after each of the calendar's."""
        periods = self.calendar.periods
        if self.calendar.frequency.name != "daily":
            return periods + 1
        return periods[1:].append(next_trading_days(self.calendar.closes, 1).to_period("D"))

    @property
    def periods_before(self) -> pd.PeriodIndex:
        """The period before each of the calendar's."""
        periods = self.calendar.periods
        frequency = self.calendar.frequency
        if frequency.name != "daily":
            return periods - 1
        before = days_later(self.calendar.closes[:1], -1, frequency.week)
        return before.to_period("D").append(periods[:-1])

    def ahead(self, values: np.ndarray) -> np.ndarray:
        """Each row's value in the next period, NaN across a gap."""
        return np.where(self.following >= 0, values[self.following], np.nan)

    def behind(self, values: np.ndarray) -> np.ndarray:
        """Each row's value in the period before, NaN across a gap."""
        earlier = np.full(len(values), np.nan)
        is_linked = self.following >= 0
        earlier[self.following[is_linked]] = values[is_linked]
        return earlier

    def in_file_order(self, values: np.ndarray) -> np.ndarray:
        """The values at the places that their rows have in the file."""
        placed = np.full(self.origins.max() + 1, np.nan)
        placed[self.origins] = values
        return placed

    def labelled(self, values: np.ndarray, name: str) -> pd.Series:
        """The values by period and stock, for messages that say where one is."""
        levels = [self.calendar.periods, self.names]
        codes = [self.steps, self.stocks]
        return pd.Series(values, pd.MultiIndex(levels, codes, verify_integrity=False), name=name)


def rows_in_range(days: np.ndarray, stocks: np.ndarray, options: ReadOptions) -> np.ndarray:
    """Which rows lie in the periods from `start` to `end`. No other row may stop a run."""
    if options.start is None and options.end is None:
        return np.ones(len(days), bool)
    places, distinct = pd.factorize(days, sort=True)
    dates = pd.DatetimeIndex(distinct)
    is_wanted = within(dates.to_period("D"), options)
    if options.frequency:
        frequency = FREQUENCIES[options.frequency]
    else:
        shown = is_wanted[places] if is_wanted.sum() >= _FEWEST_DATES else slice(None)
        frequency = _frequency(days[shown], stocks[shown])
    periods = dates.to_period(frequency.code)
    is_wanted = within(periods, options)
    if not is_wanted.any():
        raise InputError(
            f"The table runs from {periods[0]} to {periods[-1]}, with nothing in the periods "
            f"asked for. Check {option('start')} and {option('end')}."
        )
    return np.asarray(is_wanted[places])


def arrange(
    days: np.ndarray,
    stocks: np.ndarray,
    names: np.ndarray,
    options: ReadOptions,
    describe: Callable[[int], str],
    is_cut: bool,
) -> Grid:
    """Put the rows in order. `describe` names a row of the file in a message."""
    frequency = _frequency(days, stocks)
    places, distinct = pd.factorize(days, sort=True)
    dates = pd.DatetimeIndex(distinct)
    dated = dates.to_period(frequency.code)
    is_daily = frequency.name == "daily"
    periods = trading_days(dated, dated) if is_daily else pd.period_range(dated[0], dated[-1])
    steps = periods.get_indexer(dated)[places]

    keys = steps * len(names) + stocks
    order = np.argsort(keys)
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    if len(repeats):
        first, second = sorted(order[repeats[0] : repeats[0] + 2])
        raise InputError(
            f"{names[stocks[first]]!r} has two rows for {periods[steps[first]]}: "
            f"{describe(first)}, dated {days[first]}, and {describe(second)}, dated {days[second]} "
            f"({len(repeats):,} repeated in all). Keep one row for each stock "
            f"and {frequency.unit}, or name an {option('id')} that tells them apart."
        )

    closes = last_days(periods).to_series(periods)
    if not are_labels(dates, frequency):
        closes = dates.to_series(dated).groupby(level=0).max().reindex(periods).fillna(closes)
    calendar = Calendar(periods, pd.DatetimeIndex(closes), frequency, options.last_complete)
    notes: list[str] = []
    if not is_cut and not options.last_complete and ends_unfinished(calendar):
        notes.append(unfinished_note(calendar))
        calendar = replace(calendar, periods=periods[:-1], closes=calendar.closes[:-1])
        order = order[: np.count_nonzero(steps < len(periods) - 1)]
    return Grid(calendar, steps[order], stocks[order].astype(np.int32), names, order, notes, is_cut)


def _frequency(days: np.ndarray, stocks: np.ndarray) -> Frequency:
    """The frequency of one stock's dates, since stocks may close a month on different days.

    It is the stock with the most rows among the first dates, which later rows cannot change.
    """
    distinct = np.sort(pd.unique(days))
    is_early = days <= distinct[:_EARLY_DATES][-1]
    own = np.unique(days[stocks == np.bincount(stocks[is_early]).argmax()])
    dates = pd.DatetimeIndex(own if len(own) >= _FEWEST_DATES else distinct)
    return find_frequency(dates, "stocks' rows", TARGET_FREQUENCIES, fewest_dates=_FEWEST_DATES)
