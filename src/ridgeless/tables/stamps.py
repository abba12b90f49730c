"""The calendar day that a time stamp means."""

import numpy as np
import pandas as pd

_DAY = pd.Timedelta(days=1)
# Midnight in New Zealand's summer. Earlier stamps are midnights west of Greenwich.
_EARLIEST_MIDNIGHT = pd.Timedelta(hours=11)
_MOST_TIMES_OF_DAY = 12  # More are the bars within a day.
# Only the first stamps at each time of day decide, so that later rows cannot move them.
_STAMPS_EXAMINED = 60
_SATURDAY = 5


def local_days(index: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The day that each stamp means, at midnight and without a time zone.

    It is the day as written, except for a local midnight that was saved in another zone: Monday in
    Frankfurt is Sunday 23:00 in UTC, and a monthly bar then falls in the month before its own.
    """
    clock = index.tz_localize(None)
    days = clock.normalize()
    if days.equals(clock):
        return days
    times = clock - days
    distinct = times.dropna().unique()
    if len(distinct) > _MOST_TIMES_OF_DAY:
        return days
    is_utc = index.tz is not None and clock.equals(index.tz_convert(None))
    # Summer time moves a converted midnight by an hour, and leaves a local closing time alone.
    moves = pd.Timedelta(hours=23) in distinct and len(distinct) > 1
    is_early = np.zeros(len(days), bool)
    for time in distinct:
        if time >= _EARLIEST_MIDNIGHT and time.total_seconds() % 900 == 0:
            rows = times == time
            first = days[rows].unique().sort_values()[:_STAMPS_EXAMINED]
            is_early[rows] = _are_next_midnights(first, is_utc or moves)
    return days.where(~is_early, days + _DAY)


def _are_next_midnights(days: pd.DatetimeIndex, is_converted: bool) -> bool:
    """Whether stamps late on these days are the next days' midnights, and not closing times."""
    following = days + _DAY
    on_weekends = (days.day_of_week >= _SATURDAY).any()
    before_weekends = (following.day_of_week >= _SATURDAY).any()
    if not is_converted:
        return bool(on_weekends and not before_weekends and days.day_of_week.nunique() >= 4)
    if on_weekends or (following.day == 1).all():
        return True
    # A close on the last trading day of a month, or on a Friday, belongs to the day as written.
    return not before_weekends
