"""Frequencies, and the periods that dates stand for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ridgeless.errors import InputError

WEEKDAYS = "1111100"


class Frequency(NamedTuple):
    """A frequency of data, and how to recognise it from the steps between dates."""

    name: str
    unit: str
    code: str  # pandas' name for its periods.
    shortest_step: int  # Days between typical dates.
    longest_step: int
    per_year: int
    week: str = WEEKDAYS  # The days on which daily data fall, from Monday.


FREQUENCIES = {
    frequency.name: frequency
    for frequency in (
        Frequency("daily", "day", "D", 1, 3, 252),
        Frequency("weekly", "week", "W", 5, 9, 52),
        Frequency("monthly", "month", "M", 26, 35, 12),
        Frequency("quarterly", "quarter", "Q", 85, 97, 4),
        Frequency("annual", "year", "Y", 355, 375, 1),
    )
}
# Only the first dates count, so that appending rows cannot change the answer.
_DATES_EXAMINED = 60
# Shanghai has closed for 20 days at the New Year.
LONGEST_CLOSURE_DAYS = 21
LONGEST_WEEKEND_DAYS = 4
_DAYS_A_YEAR = {5: 252, 6: 302, 7: 365}
_MIDWEEK_CODES = {1: "W-TUE", 2: "W-WED", 3: "W-THU"}


@dataclass(frozen=True)
class Sample:
    """Returns and predictors on one unbroken PeriodIndex.

    `labels` maps each period that has a return to the date that the user gave it.
    """

    returns: pd.DataFrame
    predictors: pd.DataFrame
    labels: pd.Series
    frequency: str
    periods_per_year: int


def local_times(index: pd.Index) -> pd.DatetimeIndex:
    """Wall-clock times, so that midnight on the first in Tokyo stays in its month."""
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index.tz_localize(None)


def find_frequency(
    index: pd.Index, what: str, allowed: Collection[str] = FREQUENCIES, fewest_dates: int = 2
) -> Frequency:
    """The frequency of sorted dates. Messages call the values that they date "The `what`"."""
    times = local_times(index.unique()[:365])
    if len(times) < fewest_dates:
        raise InputError(
            f"The {what} have values on only {len(times)} dates. Supply a longer sample."
        )
    steps = np.diff(times[:_DATES_EXAMINED].to_numpy()) / np.timedelta64(1, "D")
    days = float(np.quantile(steps, 0.5, method="lower"))
    for frequency in map(FREQUENCIES.__getitem__, allowed):
        if frequency.shortest_step - 0.25 <= days <= frequency.longest_step:
            week = trading_week(times) if frequency.name == "daily" else WEEKDAYS
            # Markets gave up Saturdays long ago, so a Saturday alone must not set a century's year.
            if week[6] == "0":
                return frequency
            return frequency._replace(per_year=_DAYS_A_YEAR[week.count("1")], week=week)
    found = f"The {what} are typically {days:.3g} days apart"
    choices = ", ".join(allowed)
    if FREQUENCIES["annual"].shortest_step <= days <= FREQUENCIES["annual"].longest_step:
        raise InputError(
            f"{found}. Annual data can be predictors, but give too few returns to test a forecast "
            f"on. Supply returns that are one of: {choices}."
        )
    raise InputError(f"{found}. Resample them to one of: {choices}.")


def trading_week(days: pd.Index) -> str:
    """The days of the week that these dates regularly fall on, as NumPy's week mask."""
    is_open = np.bincount(days.day_of_week, minlength=7) > len(days) / 14
    return "".join(map(str, is_open.astype(int))) if is_open.sum() >= 5 else WEEKDAYS


def to_periods(index: pd.Index, frequency: Frequency, what: str) -> pd.PeriodIndex:
    """The period of each date. No two dates may share one."""
    # A week or quarter on another anchor belongs to the period in which it ends.
    is_periods = isinstance(index, pd.PeriodIndex)
    times = index.to_timestamp(how="end") if is_periods else local_times(index)
    periods = times.to_period(frequency.code)
    if periods.has_duplicates:
        period = periods[periods.duplicated()][0]
        first, second = index[periods == period][:2]
        dated = f"{first} and {second}".replace(" 00:00:00", "")
        is_faster = periods[periods >= period].value_counts().gt(1).mean() > 0.5
        advice = (
            f"They begin {frequency.name} and become more frequent there. Keep one frequency, or "
            "only the rows from then on."
            if is_faster and index.is_unique and periods[-1] > period + 1
            else "Keep one."
        )
        if index.duplicated().mean() > 0.3:
            advice = "If it is a long table, keep the column that names each row's asset."
        raise InputError(f"The {what} have two rows for {period}, dated {dated}. {advice}")
    return periods


def usual_weekday(dates: pd.DatetimeIndex) -> int:
    """The day of the week, from 0 for Monday, that most of the first dates fall on."""
    return int(np.bincount(dates[:_DATES_EXAMINED].day_of_week, minlength=7).argmax())


def period_code(dates: pd.DatetimeIndex, frequency: Frequency) -> str:
    """pandas' name for a target's periods. Weeks dated on Wednesday run from Thursday."""
    if frequency.name != "weekly":
        return frequency.code
    return _MIDWEEK_CODES.get(usual_weekday(dates), frequency.code)


def last_days(periods: pd.PeriodIndex) -> pd.DatetimeIndex:
    """The last calendar day of each period."""
    return periods.to_timestamp(how="end").normalize()


def are_labels(dates: pd.DatetimeIndex, frequency: Frequency) -> bool:
    """Whether the dates are first days of months, which name a period and not its close."""
    return bool(frequency.per_year <= 12 and (dates[:12].day == 1).all())


def closing_days(index: pd.Index, frequency: Frequency) -> pd.DatetimeIndex:
    """The day on which each of a target's periods closed."""
    if isinstance(index, pd.PeriodIndex):
        return last_days(index)
    return last_days(index.to_period(frequency.code)) if are_labels(index, frequency) else index


def trading_days(returns: pd.PeriodIndex, predictors: pd.PeriodIndex) -> pd.PeriodIndex:
    """The days of the returns, after any earlier days of the predictors, with no long gap."""
    days = predictors[predictors < returns[0]].union(returns)
    steps = np.diff(days.asi8)
    if steps.max(initial=0) > LONGEST_CLOSURE_DAYS:
        at = int(steps.argmax())
        raise InputError(
            f"The daily data have a gap from {days[at]} to {days[at + 1]}. Supply the missing "
            "days, or keep only the data on one side of the gap."
        )
    return days


def sum_ahead(returns: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """The sum of each return and the `horizon - 1` after it."""
    return sum((returns.shift(-lead) for lead in range(1, horizon)), returns)
