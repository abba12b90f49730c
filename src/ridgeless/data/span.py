"""The part of the data that `start` and `end` ask for."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ridgeless.data.options import ReadOptions
from ridgeless.errors import OptionError
from ridgeless.words import option


def within(periods: pd.PeriodIndex, options: ReadOptions) -> np.ndarray:
    """Which periods lie between those of `start` and `end`."""
    first, last = bound("start", options.start), bound("end", options.end)
    is_within = np.ones(len(periods), bool)
    if first:
        is_within &= periods >= first.asfreq(periods.freq, "start")
    if last:
        is_within &= periods <= last.asfreq(periods.freq, "end")
    return is_within


def span_days(
    options: ReadOptions, code: str = "D"
) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
    """The first and last day asked for, widened to whole periods of pandas' frequency `code`."""
    first, last = bound("start", options.start), bound("end", options.end)
    return (
        first.asfreq(code, "start").start_time if first else None,
        last.asfreq(code, "end").end_time.normalize() if last else None,
    )


def bound(name: str, text: str | None) -> pd.Period | None:
    """The period given by the option `name`, which is "start" or "end"."""
    if text is None:
        return None
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}(-?Q\d|-\d\d?(-\d\d?( 00:00:00)?)?)?", text, re.IGNORECASE):
            return pd.Period(text.split()[0])
    raise OptionError(f"{option(name)} is {text!r}. Write it as 1990, 1990-01 or 1990-01-31.")
