"""A series at any frequency onto the target's periods, using only what was known in each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgeless.data.periods import (
    Frequency,
    dated_after,
    find_frequency,
    last_days,
    to_periods,
    trading_week,
)

# Long enough for Golden Week and the Lunar New Year.
CARRY_DAYS = 10
_FRIDAY = 4
_RECENT_DAYS = 60


@dataclass(frozen=True, eq=False)
class Calendar:
    """The target's periods, and for each the last day whose news its row may hold."""

    periods: pd.PeriodIndex
    closes: pd.DatetimeIndex
    frequency: Frequency
    is_complete: bool = False  # The days that its last period lacks are holidays.


@dataclass(frozen=True, eq=False)
class Sampled:
    values: pd.Series  # On the calendar's periods.
    frequency: Frequency
    last_period: pd.Period  # Of its own frequency, before any lag.
    carried: pd.Series  # Where a holiday left an older value standing.
    is_late: bool = False  # It is dated after the target, so periods take the value before.


def next_trading_days(days: pd.DatetimeIndex, count: int) -> pd.DatetimeIndex:
    """The days after these, by their latest week: markets have moved their weekends."""
    week = trading_week(days[-_RECENT_DAYS:])
    return days_later(days[-1:].repeat(count), np.arange(count) + 1, week)


def days_later(days: pd.DatetimeIndex, count: int | np.ndarray, week: str) -> pd.DatetimeIndex:
    """Move on by the days of a trading week."""
    moved = np.busday_offset(days.to_numpy("datetime64[D]"), count, roll="backward", weekmask=week)
    return pd.DatetimeIndex(moved)


def sample(series: pd.Series, calendar: Calendar, lag: int = 0) -> Sampled:
    """The last value known in each period, if it is published `lag` of its own periods late."""
    what = f"data in {series.name!r}"
    frequency = find_frequency(series.index, what)
    periods = to_periods(series.index, frequency, what)
    if frequency.name == calendar.frequency.name != "daily":
        late = dated_after(series.index, calendar.closes, frequency)
        late = late.reindex(calendar.periods - lag, fill_value=False).to_numpy()
        sources = calendar.periods - (lag + late.astype(int))
        values = series.set_axis(periods).reindex(sources).set_axis(calendar.periods)
        never = pd.Series(False, calendar.periods)
        return Sampled(values, frequency, periods[-1], never, bool(late.any()))

    closes = calendar.closes
    if frequency.name == "daily":
        known = days_later(series.index, lag, frequency.week) if lag else series.index
        next_due = days_later(known, 1, frequency.week)
    elif frequency.name == "weekly":
        # A week dated on its Monday may hold Friday's close.
        to_friday = np.maximum(_FRIDAY - series.index.day_of_week.to_numpy(), 0)
        known = series.index + pd.to_timedelta(to_friday + 7 * lag, unit="D")
        next_due = known + pd.Timedelta(days=7)
    else:
        known, next_due = last_days(periods + lag), last_days(periods + lag + 1)
        if calendar.frequency.per_year <= 12:  # The last trading day stands for the month's end.
            closes = last_days(calendar.periods)
    known, next_due, closes = (d.to_numpy("datetime64[D]") for d in (known, next_due, closes))
    at = known.searchsorted(closes, side="right") - 1
    is_current = (at >= 0) & (closes < next_due[at])
    # Only a later value shows that a missing day was a holiday and not a file awaiting its update.
    is_recent = closes - known[at] <= np.timedelta64(CARRY_DAYS, "D")
    is_holiday = (at < len(known) - 1) | calendar.is_complete
    is_carried = (at >= 0) & is_holiday & is_recent & ~is_current
    values = pd.Series(series.to_numpy()[at], calendar.periods).where(is_current | is_carried)
    return Sampled(values, frequency, periods[-1], pd.Series(is_carried, calendar.periods))


def sample_each(columns: Iterable[tuple[pd.Series, int]], calendar: Calendar) -> Iterator[Sampled]:
    """`sample` for each series and lag. Neighbours that share both dates and lag share the work."""
    dates, last_lag = None, None
    for series, lag in columns:
        if lag != last_lag or not series.index.equals(dates):
            dates, last_lag = series.index, lag
            numbered = pd.Series(np.arange(len(series), dtype=float), dates, name=series.name)
            found = sample(numbered, calendar, lag)
            rows = found.values.fillna(-1).to_numpy(int)
        values = np.where(rows < 0, np.nan, series.to_numpy()[rows])
        yield replace(found, values=pd.Series(values, calendar.periods))
