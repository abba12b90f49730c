"""Sampling of a series of any frequency on the target's periods, without look-ahead.

These rules hold for files, and for tables that are passed straight to a study.

Rules
-----
Frequencies
    A faster predictor gives its last value up to the target's date. A slower one gives its value
    for the last period that has ended. One that is listed on irregular dates gives its last value,
    however old.
Weeks
    Many publishers date a week by its first day. A weekly predictor dated from Saturday to Monday
    therefore counts as known on the next Friday, and one dated from Tuesday to Thursday six days
    later. Friday is taken for a week's last day.
Months
    A month or quarter that is dated on its first day counts as dated at its end. A part of a month
    that is so dated looks finished once the month is over, so download it again.
Gaps
    A predictor keeps its last value for up to 21 days, 4 weeks, 3 months, a quarter or a year, by
    its frequency. A day without a return is a holiday, unless the gap is over 21 days. A missing
    week, month or quarter is an error for a single target.
Holidays
    Several daily targets share the weekdays on which most of them trade. Other days' returns are
    compounded into the next shared day.
Starts
    Unless `ragged` is set, a predictor that starts over a year late is left out, and the sample
    ends with the first predictor to end.
Ends
    The last period is left out if it is not over. Pass `last_complete` if it ended on a holiday.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgeless.data.periods import (
    FREQUENCIES,
    LONGEST_CLOSURE_DAYS,
    LONGEST_WEEKEND_DAYS,
    Frequency,
    are_labels,
    find_frequency,
    last_days,
    to_periods,
    trading_week,
    usual_weekday,
)
from ridgeless.errors import Note
from ridgeless.words import listing

# A series that is listed only when it changes, such as a policy rate. Its lags count days.
IRREGULAR = Frequency("irregular", "day", "D", 0, 0, 0, "1111111")
# The missing periods in a row over which a predictor keeps its last value.
LONGEST_GAP = {"weekly": 4, "monthly": 3, "quarterly": 1, "annual": 1}
# Anything but a predictor is carried only over holidays such as Golden Week.
_HOLIDAY_DAYS = 10
FRIDAY = 4
_RECENT_DAYS = 60
_FEWEST_DATES = 12
_LATEST_FIRST_TRADING_DAY = 11


@dataclass(frozen=True, eq=False)
class Calendar:
    """The target's periods, and the last day whose information each period's row may use."""

    periods: pd.PeriodIndex
    closes: pd.DatetimeIndex
    frequency: Frequency
    is_complete: bool = False  # The days that its last period lacks are holidays.
    has_true_closes: bool = False  # They are not a file's dates, which may be a week's first day.


@dataclass(frozen=True, eq=False)
class Sampled:
    """A series on the target's periods, with how it got there."""

    values: pd.Series  # On the calendar's periods.
    frequency: Frequency
    last_period: pd.Period  # Of its own frequency, before any lag.
    carried: pd.Series  # Where a holiday or a short gap left an older value standing.
    is_late: bool = False  # It is dated after the target, so periods take the value before.


def next_trading_days(days: pd.DatetimeIndex, count: int) -> pd.DatetimeIndex:
    """The next `count` trading days. Only recent weeks count, since weekends have changed."""
    week = trading_week(days[-_RECENT_DAYS:])
    return days_later(days[-1:].repeat(count), np.arange(count) + 1, week)


def days_later(days: pd.DatetimeIndex, count: int | np.ndarray, week: str) -> pd.DatetimeIndex:
    """The dates `count` trading days later, by the week mask `week`."""
    moved = np.busday_offset(days.to_numpy("datetime64[D]"), count, roll="backward", weekmask=week)
    return pd.DatetimeIndex(moved)


def own_frequency(
    index: pd.Index, since: pd.Timestamp, what: str, fewest_dates: int = 2
) -> Frequency:
    """A predictor's frequency, by its first dates from `since`. It may be `IRREGULAR`."""
    if isinstance(index, pd.PeriodIndex) and len(index) >= fewest_dates:
        # Periods longer than a day say what they are, however many of them are missing.
        code = index.freqstr.partition("-")[0]
        stated = [each for each in FREQUENCIES.values() if each.code == code]
        if stated and code != "D":
            return stated[0]
    dates = _dates(index)
    first = min(int(dates.searchsorted(since)), max(len(dates) - _FEWEST_DATES, 0))
    steps = np.diff(dates[first:].unique()[:_RECENT_DAYS].to_numpy("datetime64[D]")).astype(int)
    typical = np.quantile(steps, 0.5, method="lower") if len(steps) > 1 else 0
    if typical > 3:
        is_usual = np.abs(steps - typical) <= min(typical // 3, 5)
        # A short series may miss a period or two and still be regular.
        is_multiple = np.abs(steps - typical * np.round(steps / typical)) <= 3
        is_short_gap = is_multiple & (steps < 3 * typical) & (len(steps) < _FEWEST_DATES)
        if (is_usual | is_short_gap).mean() < 0.7:
            return IRREGULAR
        is_known = any(f.shortest_step <= typical <= f.longest_step for f in FREQUENCIES.values())
        # First days of months may name half years, which are known only long after.
        if not is_known and not are_labels(dates[first:], FREQUENCIES["monthly"]):
            return IRREGULAR
    return find_frequency(index[first:], what, fewest_dates=fewest_dates)


def one_per_period(series: pd.Series, calendar: Calendar) -> tuple[pd.Series, Frequency]:
    """The series with one row for each of its periods, and its frequency.

    Outside the calendar, the last row of a period is kept. Inside it, two rows are an error.
    """
    what = _subject(series)
    first = calendar.periods[0].start_time
    last = calendar.periods[-1].end_time
    frequency = own_frequency(series.index, first, what)
    dates = _dates(series.index)
    is_repeated = dates.to_period(frequency.code).duplicated(keep="last")
    series = series[~(is_repeated & ((dates < first) | (dates > last)))]
    to_periods(series.index, frequency, what)
    return series, frequency


def sample(series: pd.Series, calendar: Calendar, lag: int = 0, fill: bool = False) -> Sampled:
    """The last value known in each period, if it is published `lag` of its own periods late.

    With `fill`, a value also stands over a short gap, as a predictor's may.
    """
    if fill and (change := _row_where_frequency_rises(series, calendar)):
        after = sample(series.iloc[change:], calendar, lag, fill)
        if change == 1:
            return after
        before = sample(series.iloc[:change], calendar, lag, fill)
        has_begun = after.values.notna().cummax()
        return replace(
            after,
            values=after.values.where(has_begun, before.values),
            carried=after.carried.where(has_begun, before.carried),
        )
    series, frequency = one_per_period(series, calendar)
    dates = _dates(series.index)
    periods = dates.to_period(frequency.code)
    if frequency.name in ("monthly", "quarterly", "annual"):
        at, is_current, is_recent, is_late = _by_period(dates, frequency, calendar, lag)
        is_recent &= fill
    else:
        known, next_due = _known_days(series.index, frequency, calendar, lag)
        closes = calendar.closes.to_numpy("datetime64[D]")
        at = known.searchsorted(closes, side="right") - 1
        is_current = (closes < next_due[at]) | (frequency is IRREGULAR)
        longest = (
            7 * LONGEST_GAP["weekly"] + 6 if frequency.name == "weekly" else LONGEST_CLOSURE_DAYS
        )
        is_recent = closes - known[at] <= np.timedelta64(longest if fill else _HOLIDAY_DAYS, "D")
        is_late = False
        if frequency.name == calendar.frequency.name == "weekly":
            is_older = periods[at] + lag < calendar.closes.to_period(frequency.code)
            is_late = bool((is_older & is_current & (at >= 0)).any())
    # Only a later value shows that a missing one was a gap and not a file awaiting its update.
    is_holiday = calendar.is_complete and frequency.name == "daily"
    is_carried = (at >= 0) & ((at < len(dates) - 1) | is_holiday) & is_recent & ~is_current
    is_known = (at >= 0) & (is_current | is_carried)
    values = pd.Series(series.to_numpy()[at], calendar.periods).where(is_known)
    return Sampled(values, frequency, periods[-1], pd.Series(is_carried, calendar.periods), is_late)


def sample_each(columns: Iterable[tuple[pd.Series, int]], calendar: Calendar) -> Iterator[Sampled]:
    """`sample` for each predictor and lag. Neighbours that share dates and lag share the work."""
    dates = None
    last_lag = None
    for series, lag in columns:
        if lag != last_lag or not series.index.equals(dates):
            dates = series.index
            last_lag = lag
            numbered = pd.Series(np.arange(len(series), dtype=float), dates, name=series.name)
            found = sample(numbered, calendar, lag, fill=True)
            rows = found.values.fillna(-1).to_numpy(int)
        values = np.append(series.to_numpy(), np.nan)[rows]
        yield replace(found, values=pd.Series(values, calendar.periods, copy=False))


def for_one_asset(found: Sampled, has_return: pd.Series) -> Sampled:
    """An asset's own predictor, which is not carried through a gap in the asset's returns."""
    if not found.carried.any():
        return found
    is_gap = ~has_return.reindex(found.carried.index, fill_value=False)
    is_stale = found.carried & (is_gap | is_gap.shift(1, fill_value=False))
    is_stale = is_stale.groupby((~found.carried).cumsum()).cummax()
    return replace(found, values=found.values.mask(is_stale), carried=found.carried & ~is_stale)


def describe_gaps(sampled: Mapping[str, Sampled], periods: pd.PeriodIndex) -> list[Note]:
    """A note on the predictors slower than daily that kept a value over a gap in these periods."""
    gaps = []
    for name, found in sampled.items():
        if found.frequency.name != "daily" and found.carried.any():
            carried = periods[found.carried.loc[periods]]
            if len(carried):
                gaps.append(f"{name} ({len(carried):,} in all, from {carried[0]})")
    if not gaps:
        return []
    return [
        Note(
            f"Periods in which a predictor has a gap and keeps its last value: {listing(gaps)}.",
            "missing",
        )
    ]


def _row_where_frequency_rises(series: pd.Series, calendar: Calendar) -> int:
    """The first row from which a slow series has several dates in a period, or else 0."""
    dates = _dates(series.index)
    first = calendar.periods[0].start_time
    frequency = own_frequency(series.index, first, _subject(series))
    if frequency.code == "D" or dates.has_duplicates:
        return 0
    is_repeated = dates.to_period(frequency.code).duplicated() & (dates >= first)
    row = int(is_repeated.argmax())
    # One row too many is more likely a mistake, and is reported as one.
    return row if is_repeated.sum() > 1 else 0


def _subject(series: pd.Series) -> str:
    """The name of a series in messages. One without a name stands for a whole table."""
    return f"data in {series.name!r}" if series.name != "" else "predictors"


def _dates(index: pd.Index) -> pd.DatetimeIndex:
    return last_days(index) if isinstance(index, pd.PeriodIndex) else index


def _by_period(
    dates: pd.DatetimeIndex, frequency: Frequency, calendar: Calendar, lag: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Each period's row of a monthly or slower series, and whether it is current or recent.

    The last value says whether any period takes an older row for being dated after the target.
    """
    late = np.zeros(len(calendar.periods), bool)
    if frequency.name == calendar.frequency.name:
        late = _dated_after(dates, calendar.closes, frequency, calendar.periods.asi8 - lag)
        ended = calendar.periods.asi8 - late
    else:
        # The last trading day stands for the month's end.
        is_slow = calendar.frequency.per_year <= 12
        closes = last_days(calendar.periods) if is_slow else calendar.closes
        ended = (closes + pd.Timedelta(days=1)).to_period(frequency.code).asi8 - 1
    own = dates.to_period(frequency.code).asi8 + lag
    at = own.searchsorted(ended, side="right") - 1
    age = ended - own[at]
    return at, age == 0, age <= LONGEST_GAP[frequency.name], bool(late.any())


def _dated_after(
    dates: pd.DatetimeIndex, closes: pd.DatetimeIndex, frequency: Frequency, wanted: np.ndarray
) -> np.ndarray:
    """For the `wanted` ordinals of periods, whether a series is dated after the target's close.

    Where either has no date, it is taken to keep its last place within the period.
    """
    own_periods, own = _days_early(dates, frequency)
    target_periods, target = _days_early(closes, frequency)
    if are_labels(dates, frequency) or (
        _are_first_trading_days(dates) and not _are_first_trading_days(closes)
    ):
        own[:] = 0
    own_rows = own_periods.searchsorted(wanted, side="right") - 1
    target_rows = target_periods.searchsorted(wanted, side="right") - 1
    return (own_rows >= 0) & (own[own_rows] < target[target_rows.clip(0)])


def _are_first_trading_days(dates: pd.DatetimeIndex) -> bool:
    """Whether these may be first trading days, which date a bar that holds the whole month."""
    days = dates[:_FEWEST_DATES].day.to_numpy()
    return bool(np.median(days) <= LONGEST_WEEKEND_DAYS and days.max() <= _LATEST_FIRST_TRADING_DAY)


def _days_early(dates: pd.DatetimeIndex, frequency: Frequency) -> tuple[np.ndarray, np.ndarray]:
    """Each date's period, and the days left in it. The last trading day is the end."""
    periods = dates.to_period(frequency.code)
    early = periods.asfreq("D", "end").asi8 - dates.to_period("D").asi8
    return periods.asi8, np.where(early > LONGEST_WEEKEND_DAYS, early, 0)


def _known_days(
    index: pd.Index, frequency: Frequency, calendar: Calendar, lag: int
) -> tuple[np.ndarray, np.ndarray]:
    """When each value of a series faster than monthly is known, and when the next is due."""
    dates = _dates(index)
    if frequency.name == "weekly":
        ends = dates if isinstance(index, pd.PeriodIndex) else _week_ends(dates, calendar)
        week = np.timedelta64(7, "D")
        known = np.maximum.accumulate(ends.to_numpy("datetime64[D]")) + week * lag
        following = np.append(known[1:], known[-1] + week)
        # A holiday may move a week's date by a day or two.
        is_next_week = (following - known).astype(int) <= frequency.longest_step
        return known, np.where(is_next_week, following, known + week)
    if frequency is IRREGULAR and are_labels(dates, FREQUENCIES["monthly"]):
        dates = last_days(dates.to_period("M"))
    days = days_later(dates, lag, frequency.week) if lag else dates
    next_due = days_later(days, 1, frequency.week)
    return days.to_numpy("datetime64[D]"), next_due.to_numpy("datetime64[D]")


def _week_ends(dates: pd.DatetimeIndex, calendar: Calendar) -> pd.DatetimeIndex:
    """The last day that each weekly value may hold.

    Yahoo and Investing.com date a week by its first day, so only a Friday is taken for the last.
    """
    usual = usual_weekday(dates)
    closes = calendar.closes
    is_weekly = calendar.frequency.name == "weekly"
    if is_weekly and not calendar.has_true_closes and usual == usual_weekday(closes):
        return dates  # Both are dated alike, whichever end of the week that is.
    weekday = dates.day_of_week.to_numpy()
    to_friday = (FRIDAY - weekday) % 7
    trades_on_weekends = calendar.frequency.name == "daily" and calendar.frequency.week[6] == "1"
    if usual == FRIDAY:
        days = to_friday
    elif 0 < usual < FRIDAY or trades_on_weekends:
        days = np.full(len(dates), 6)
    else:
        days = np.where(weekday == FRIDAY, 6, to_friday)
    return dates + pd.to_timedelta(days, unit="D")
