"""Differences, logarithms and changes of a predictor, at its own frequency."""

import numpy as np
import pandas as pd

from ridgeless.data.periods import LONGEST_CLOSURE_DAYS, Frequency
from ridgeless.data.sampling import IRREGULAR, Calendar, one_per_period
from ridgeless.errors import InputError
from ridgeless.words import option

# The numbers are the codes of McCracken and Ng's FRED-MD.
_STEPS = {
    "none": (),
    "difference": ("difference",),
    "log": ("log",),
    "log-change": ("log", "difference"),
    "year-change": ("year",),
    "year-log-change": ("log", "year"),
    "1": (),
    "2": ("difference",),
    "3": ("difference", "difference"),
    "4": ("log",),
    "5": ("log", "difference"),
    "6": ("log", "difference", "difference"),
    "7": ("growth", "difference"),
}


def transformed(
    values: pd.Series, transform: str, calendar: Calendar, start: pd.Timestamp | None
) -> pd.Series:
    """The values that `transform` makes. One that it cannot take is an error from `start` on."""
    values, frequency = one_per_period(values, calendar)
    for step in _STEPS[transform]:
        if step in ("log", "growth"):
            is_wrong = values <= 0 if step == "log" else values == 0
            wrong = values[is_wrong].loc[start : calendar.periods[-1].end_time]
            if len(wrong):
                raise InputError(
                    f"{values.name!r} is {wrong.iloc[0]:g} on {wrong.index[0]:%Y-%m-%d}, so its "
                    f"{step} is undefined. Give it 'difference' or 'year-change' in "
                    f"{option('transforms')}."
                )
            values = values.mask(is_wrong)
        if step == "log":
            values = np.log(values)
        elif step == "growth":
            values = values / _earlier(values, frequency, 1) - 1
        elif step == "difference":
            values = values - _earlier(values, frequency, 1)
        else:
            values = values - _a_year_earlier(values, frequency)
    if values.count() < 2:
        raise InputError(
            f"{values.name!r} is too short for the transform {transform!r}. Supply a longer sample."
        )
    return values.dropna()


def _earlier(values: pd.Series, frequency: Frequency, count: int) -> np.ndarray:
    """The value `count` periods before each. Days are counted as they are listed."""
    if frequency.code == "D":
        return np.asarray(values.shift(count))
    periods = values.index.to_period(frequency.code)
    return np.asarray(values.set_axis(periods).reindex(periods - count))


def _a_year_earlier(values: pd.Series, frequency: Frequency) -> np.ndarray:
    if frequency.code != "D":
        return _earlier(values, frequency, frequency.per_year)
    longest = None if frequency is IRREGULAR else pd.Timedelta(days=LONGEST_CLOSURE_DAYS)
    then = values.index - pd.DateOffset(years=1)
    return np.asarray(values.reindex(then, method="ffill", tolerance=longest))
