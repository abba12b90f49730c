"""Rows of stocks and dates, put in one order on one calendar."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ridgeless.data.options import TARGET_FREQUENCIES, ReadOptions
from ridgeless.data.periods import are_labels, find_frequency, last_days, trading_days
from ridgeless.data.reading import within
from ridgeless.data.sampling import Calendar, next_trading_days
from ridgeless.data.target import ends_unfinished, unfinished_note
from ridgeless.errors import InputError
from ridgeless.words import option


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows ordered by period and then by stock, whatever order the file had them in."""

    calendar: Calendar  # Unbroken: every period, or for daily data every day that has a row.
    steps: np.ndarray  # Each row's place in the calendar.
    stocks: np.ndarray
    names: np.ndarray
    origins: np.ndarray  # Each row's place in the file.
    notes: list[str]

    @cached_property
    def following(self) -> np.ndarray:
        """The same stock's row in the very next period, or -1."""
        keys = self.steps * len(self.names) + self.stocks
        found = np.minimum(keys.searchsorted(keys + len(self.names)), len(keys) - 1)
        return np.where(keys[found] == keys + len(self.names), found, -1)

    @property
    def periods_after(self) -> pd.PeriodIndex:
        """The period after each of the calendar's."""
        periods = self.calendar.periods
        if self.calendar.frequency.name != "daily":
            return periods + 1
        return periods[1:].append(next_trading_days(self.calendar.closes, 1).to_period("D"))

    def ahead(self, values: np.ndarray) -> np.ndarray:
        """Each row's value in the next period, NaN across a gap."""
        return np.where(self.following >= 0, values[self.following], np.nan)

    def behind(self, values: np.ndarray) -> np.ndarray:
        """Each row's value in the period before, NaN across a gap."""
        earlier, is_linked = np.full(len(values), np.nan), self.following >= 0
        earlier[self.following[is_linked]] = values[is_linked]
        return earlier

    def in_file_order(self, values: np.ndarray) -> np.ndarray:
        """The values at the places that their rows have in the file."""
        placed = np.full(self.origins.max() + 1, np.nan)
        placed[self.origins] = values
        return placed

    def labelled(self, values: np.ndarray, name: str) -> pd.Series:
        """The values by period and stock, for messages that say where one is."""
        levels, codes = [self.calendar.periods, self.names], [self.steps, self.stocks]
        return pd.Series(values, pd.MultiIndex(levels, codes, verify_integrity=False), name=name)


def arrange(
    days: np.ndarray,
    stocks: np.ndarray,
    names: np.ndarray,
    options: ReadOptions,
    describe: Callable[[int], str],
) -> Grid:
    """Order the rows up to `options.end`. `describe` names a row of the file in a message."""
    # Stocks may close a month on different days, so the longest history shows the frequency.
    longest = np.unique(days[stocks == np.bincount(stocks).argmax()])
    places, distinct = pd.factorize(days, sort=True)
    dates = pd.DatetimeIndex(longest if len(longest) > 2 else distinct)
    frequency = find_frequency(dates, "stocks' rows", TARGET_FREQUENCIES, fewest_dates=3)
    dates = pd.DatetimeIndex(distinct)
    dated = dates.to_period(frequency.code)
    is_daily = frequency.name == "daily"
    periods = trading_days(dated, dated) if is_daily else pd.period_range(dated[0], dated[-1])
    steps = periods.get_indexer(dated)[places]

    keys = steps * len(names) + stocks
    order = np.argsort(keys)
    for at in np.flatnonzero(np.diff(keys[order]) == 0)[:1]:
        first, second = sorted(order[at : at + 2])
        raise InputError(
            f"{names[stocks[first]]!r} has two rows for {periods[steps[first]]}: "
            f"{describe(first)}, dated {days[first]}, and {describe(second)}, dated {days[second]} "
            f"({len(keys) - len(np.unique(keys)):,} repeated in all). Keep one row for each stock "
            f"and {frequency.unit}, or name an {option('id')} that tells them apart."
        )

    closes = last_days(periods).to_series(periods)
    if not are_labels(dates, frequency):
        closes = dates.to_series(dated).groupby(level=0).max().reindex(periods).fillna(closes)
    calendar = Calendar(periods, pd.DatetimeIndex(closes), frequency, options.last_complete)
    count, notes = int(within(periods, ReadOptions(end=options.end)).sum()), []
    if count == len(periods) and not options.last_complete and ends_unfinished(calendar):
        count -= 1
        notes.append(unfinished_note(calendar))
    if not within(periods[:count], options).any():
        raise InputError(
            f"The table runs from {periods[0]} to {periods[-1]}, with nothing in the periods "
            f"asked for. Check {option('start')} and {option('end')}."
        )
    order = order[: np.count_nonzero(steps < count)]
    calendar = Calendar(periods[:count], calendar.closes[:count], frequency, options.last_complete)
    return Grid(calendar, steps[order], stocks[order].astype(np.int32), names, order, notes)
