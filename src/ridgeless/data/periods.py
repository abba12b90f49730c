"""Dates to periods, and returns and predictors onto one calendar."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.errors import InputError, RidgelessWarning

# Name: (pandas code, shortest and longest typical step in days, periods a year).
_FREQUENCIES = {
    "daily": ("D", 1, 3, 252),
    "weekly": ("W", 5, 9, 52),
    "monthly": ("M", 26, 35, 12),
    "quarterly": ("Q", 85, 97, 4),
}
_LONGEST_MARKET_CLOSURE_DAYS = 14


@dataclass(frozen=True)
class Sample:
    """Returns and predictors on one unbroken PeriodIndex. Values are missing only at the ends.

    `labels` maps each period that has a return to the date that the user gave it.
    """

    returns: pd.DataFrame
    predictors: pd.DataFrame
    labels: pd.Series
    frequency: str
    periods_per_year: int


def align(returns: Any, predictors: Any) -> Sample:
    """Join returns and predictors on the period, whichever day of it each is dated."""
    returns, predictors = _numbers(returns, "returns"), _numbers(predictors, "predictors")
    frequency, other = _frequency(returns, "returns"), _frequency(predictors, "predictors")
    if frequency != other:
        raise InputError(
            f"The returns are {frequency} but the predictors are {other}. Give both at one "
            "frequency, with each predictor's last value known in each period."
        )
    code, _, _, periods_per_year = _FREQUENCIES[frequency]
    labels = returns.index
    returns = _by_period(returns, code, "returns")
    predictors = _by_period(predictors, code, "predictors")
    if frequency == "daily":
        calendar = _trading_days(returns.index, predictors.index)
        if (returns.index[:365].dayofweek == 6).sum() > min(len(returns), 365) / 14:
            periods_per_year = 365
    else:
        both = returns.index.union(predictors.index)
        calendar = pd.period_range(both[0], both[-1])
    sample = Sample(
        returns.reindex(calendar),
        predictors.reindex(calendar),
        pd.Series(labels, returns.index),
        frequency,
        periods_per_year,
    )
    _check_unbroken(sample.returns, "returns")
    _check_unbroken(sample.predictors, "predictors")
    return sample


def _numbers(table: Any, what: str) -> pd.DataFrame:
    """A float64 table in date order, without its empty rows."""
    if isinstance(table, pd.Series):
        table = table.to_frame(what if table.name is None else None)
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"The {what} are a {type(table).__name__}. Pass a pandas Series or DataFrame indexed "
            "by date, since the dates give the frequency."
        )
    if not isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex):
        raise InputError(
            f"The {what} are indexed by {table.index.dtype}, not by date. Give them a "
            "DatetimeIndex or a PeriodIndex, for example with pandas.to_datetime."
        )
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The {what} have two columns named {name!r}. Rename or drop one.")
    for name, dtype in table.dtypes.items():
        if dtype.kind not in "biuf":
            raise InputError(
                f"Column {name!r} of the {what} holds {dtype} values, not real numbers. "
                "Convert it with pandas.to_numeric, or drop it."
            )
    values = table.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Column {table.columns[column]!r} of the {what} is infinite at {table.index[row]}. "
            "Correct that value; a ratio or logarithm of zero is the usual cause."
        )
    filled = ~np.isnan(values).all(axis=1)
    table = pd.DataFrame(values[filled], table.index[filled], table.columns)
    if table.index.hasnans:
        raise InputError(f"A row of the {what} has values but no date. Date it or drop it.")
    return table.sort_index(kind="stable")


def _local_times(index: pd.Index) -> pd.DatetimeIndex:
    # Wall-clock time, so that midnight on the first in Tokyo stays in its month.
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index.tz_localize(None)


def _frequency(table: pd.DataFrame, what: str) -> str:
    times = _local_times(table.index).unique()
    if len(times) < 3:
        raise InputError(
            f"The {what} have values on only {len(times)} dates. Supply a longer sample."
        )
    days = float(np.median(np.diff(times.to_numpy()) / np.timedelta64(1, "D")))
    for name, (_, shortest, longest, _) in _FREQUENCIES.items():
        if shortest - 0.25 <= days <= longest:
            return name
    raise InputError(
        f"The {what} are typically {days:.3g} days apart. Resample them to one of: "
        f"{', '.join(_FREQUENCIES)}."
    )


def _by_period(table: pd.DataFrame, code: str, what: str) -> pd.DataFrame:
    index = table.index
    # A week or quarter on another anchor belongs to the period in which it ends.
    is_periods = isinstance(index, pd.PeriodIndex)
    periods = (index.to_timestamp(how="end") if is_periods else _local_times(index)).to_period(code)
    if periods.has_duplicates:
        period = periods[periods.duplicated()][0]
        first, second = index[periods == period][:2]
        raise InputError(
            f"The {what} have two rows for {period}, dated {first} and {second}. Keep one."
        )
    return table.set_axis(periods)


def _trading_days(returns: pd.PeriodIndex, predictors: pd.PeriodIndex) -> pd.PeriodIndex:
    days = predictors[predictors < returns[0]].union(returns)
    steps = np.diff(days.asi8)
    if steps.max() > _LONGEST_MARKET_CLOSURE_DAYS:
        at = int(steps.argmax())
        raise InputError(
            f"The daily data have a gap from {days[at]} to {days[at + 1]}. Supply the missing "
            "days, or keep only the data on one side of the gap."
        )
    return days


def _check_unbroken(table: pd.DataFrame, what: str) -> None:
    known = table.notna().to_numpy()
    if not known.any(axis=0).all():
        name = table.columns[known.any(axis=0).argmin()]
        raise InputError(
            f"Column {name!r} of the {what} has no value in the periods of the returns. "
            "Drop it, or check its dates."
        )
    first, last = known.argmax(axis=0), len(table) - 1 - known[::-1].argmax(axis=0)
    missing = last - first + 1 - known.sum(axis=0)
    if missing.any():
        column = int(np.flatnonzero(missing)[0])
        period = table.index[first[column] + known[first[column] :, column].argmin()]
        raise InputError(
            f"Column {table.columns[column]!r} of the {what} has a gap at {period} "
            f"({missing[column]} missing in all). Supply the values, or keep only the data on "
            "one side of the gap; a missing value is never taken as zero."
        )
    late, early = int(first.argmax()), int(last.argmin())
    for column, verb, row, lost in (
        (late, "starts", first[late], first[late] - first.min()),
        (early, "ends", last[early], last.max() - last[early]),
    ):
        if lost:
            warnings.warn(
                f"Column {table.columns[column]!r} of the {what} {verb} at {table.index[row]} and "
                f"covers {lost} fewer periods there than another column. Only periods that all "
                "columns cover are used.",
                RidgelessWarning,
                stacklevel=4,
            )
