"""Dates written as a count of days, or of seconds since 1970."""

import time
from collections.abc import Collection
from datetime import date, timedelta

import numpy as np
import pandas as pd

from ridgeless.errors import FileError

SMALLEST_EPOCH_TIME = 10**8  # Above every yyyymmdd.
_SPREADSHEET = "a spreadsheet's"
_ORIGINS = {
    _SPREADSHEET: date(1899, 12, 30),
    "SAS's or Stata's": date(1960, 1, 1),
    "R's": date(1970, 1, 1),
}
_DAYS_FROM_1900_TO_1904 = 1462
_YEAR_IN_SECONDS = 366 * 86_400


def epoch_stamps(numbers: Collection[int]) -> pd.DatetimeIndex:
    """Times since 1970 in UTC. Each has its own unit, since exchanges have changed theirs."""
    seconds = np.array(list(numbers), float)
    if np.abs(seconds).max() >= 1e11:
        seconds /= 1000
    for _ in ("microseconds", "nanoseconds"):
        seconds = np.where(np.abs(seconds) >= 1e10, seconds / 1000, seconds)
    is_past = (seconds < time.time() + _YEAR_IN_SECONDS) & (seconds > -4e9)
    return pd.to_datetime(np.where(is_past, np.floor(seconds), np.nan), unit="s", utc=True)


def could_be_epoch_time(number: int) -> bool:
    """Whether it is a past time on a quarter of an hour, as a bar has and a volume has not."""
    while number >= 10**10:
        number //= 1000
    return number % 900 in (0, 899) and number < time.time() + _YEAR_IN_SECONDS


def counted_days(
    numbers: Collection[int], counts_from_1904: bool
) -> tuple[dict[int, date | None], list[str]]:
    """The date of each count of days, and a note that names the origin."""
    counts = sorted(number for number in numbers if number > -100_000)
    program = _SPREADSHEET if counts_from_1904 else _day_count_origin(counts)

    def day(count: int) -> date:
        if counts_from_1904:
            count += _DAYS_FROM_1900_TO_1904
        elif program == _SPREADSHEET and 0 < count < 60:
            count += 1  # Excel counts a 29 February 1900.
        return _ORIGINS[program] + timedelta(count)

    note = f"dates are {program} day counts, with {counts[-1]} read as {day(counts[-1])}"
    return {count: day(count) for count in counts}, [note]


def _day_count_origin(counts: list[int]) -> str:
    """The program whose origin puts the dates in the past, and on weekdays or month ends."""
    latest = date.today() + timedelta(366)
    last_days = {name: origin + timedelta(counts[-1]) for name, origin in _ORIGINS.items()}
    possible = [name for name, day in last_days.items() if day <= latest]
    if len(possible) < 2:
        return _SPREADSHEET
    offsets = np.array(counts, "timedelta64[D]")
    fits = {
        name: _calendar_fit(pd.DatetimeIndex(np.datetime64(_ORIGINS[name]) + offsets))
        for name in possible
    }
    best, second, *_ = sorted(possible, key=fits.__getitem__, reverse=True)
    if fits[best] >= 0.95 and fits[second] <= fits[best] - 0.1:
        return best
    readings = ", or ".join(f"{last_days[name]} by {name} count" for name in possible)
    raise FileError(
        f"Its dates are counts of days, and do not show their origin: {counts[-1]} is {readings}. "
        "Give the column a date format before saving it, so that it reads as 2020-12-31."
    )


def _calendar_fit(days: pd.DatetimeIndex) -> float:
    """The share of the days that fall where a calendar of their frequency would put them."""
    if len(days) < 2 or (days[1:] - days[:-1]).median().days < 28:
        return float(np.mean(days.day_of_week < 5))
    marks = (pd.offsets.MonthBegin(), pd.offsets.MonthEnd())
    business_marks = (pd.offsets.BMonthBegin(), pd.offsets.BMonthEnd())
    return max(float(np.mean(days + 0 * mark == days)) for mark in (*marks, *business_marks))
