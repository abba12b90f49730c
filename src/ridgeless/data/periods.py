"""Dates to periods, and returns and predictors onto one calendar."""

import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridgeless.data.options import TARGET_FREQUENCIES
from ridgeless.errors import InputError, RidgelessWarning

WEEKDAYS = "1111100"


class Frequency(NamedTuple):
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
_DATES_THAT_SHOW_FREQUENCY = 60
_LONGEST_MARKET_CLOSURE_DAYS = 14
LONGEST_WEEKEND_DAYS = 4
_DAYS_A_YEAR = {5: 252, 6: 302, 7: 365}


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


def align(returns: Any, predictors: Any, ragged: bool = False) -> Sample:
    """Join returns and predictors on the period, without looking past the returns' dates.

    Unless `ragged`, values may be missing only at the ends.
    """
    returns, predictors = numeric_table(returns, "returns"), numeric_table(predictors, "predictors")
    frequency, other = (
        find_frequency(table.index, what, TARGET_FREQUENCIES, fewest_dates=3)
        for table, what in ((returns, "returns"), (predictors, "predictors"))
    )
    if frequency.name != other.name:
        raise InputError(
            f"The returns are {frequency.name} but the predictors are {other.name}. Give both at "
            "one frequency, or let ridgeless.read sample the predictors."
        )
    labels, predictor_dates = returns.index, predictors.index
    returns = returns.set_axis(to_periods(returns.index, frequency, "returns"))
    predictors = predictors.set_axis(to_periods(predictors.index, frequency, "predictors"))
    if frequency.name == "daily":
        calendar = trading_days(returns.index, predictors.index)
    else:
        both = returns.index.union(predictors.index)
        calendar = pd.period_range(both[0], both[-1])
    predictors = predictors.reindex(calendar)
    if frequency.name != "daily":
        late = dated_after(predictor_dates, labels, frequency).reindex(calendar, fill_value=False)
        if late.any():
            predictors = predictors.mask(late, predictors.shift(1), axis=0)
            warnings.warn(
                f"In {late.sum():,} {frequency.unit}s the predictors are dated after the return, "
                f"so the {frequency.unit} before supplies them. If they were known by the return's "
                "date, give both the same dates.",
                RidgelessWarning,
                stacklevel=3,
            )
    sample = Sample(
        returns.reindex(calendar),
        predictors,
        pd.Series(labels, returns.index),
        frequency.name,
        frequency.per_year,
    )
    if not ragged:
        check_unbroken(sample.returns, "returns")
        check_unbroken(sample.predictors, "predictors")
    return sample


def numeric_table(table: Any, what: str) -> pd.DataFrame:
    """A float64 table in date order, without its empty rows."""
    if isinstance(table, pd.Series):
        table = table.to_frame(what if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"The {what} are a {type(table).__name__}. Pass a pandas Series or DataFrame indexed "
            "by date, since the dates give the frequency."
        )
    table = table.set_axis(_as_dates(table.index))
    if not isinstance(table.index, pd.DatetimeIndex | pd.PeriodIndex):
        raise InputError(
            f"The {what} are indexed by {table.index.dtype}, not by date. Give them a "
            "DatetimeIndex or a PeriodIndex, for example with pandas.to_datetime."
        )
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The {what} have two columns named {name!r}. Rename or drop one.")
    for name, dtype in table.dtypes.items():
        if dtype == np.dtype(object) and all(
            isinstance(v, Real | Decimal) for v in table[name].dropna()
        ):
            table[name] = table[name].map(float, na_action="ignore").astype("Float64")
        elif dtype.kind not in "biuf":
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


def _as_dates(index: pd.Index) -> pd.Index:
    """Date objects and ISO strings as timestamps. Other spellings could be misread, and stay."""
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or index.empty:
        return index
    with suppress(ValueError):
        if all(isinstance(x, date) or re.match(r"\d{4}-\d\d($|-\d\d)", str(x)) for x in index):
            return pd.DatetimeIndex(
                [pd.Timestamp(x).tz_localize(None) for x in index], name=index.name
            )
    return index


def _local_times(index: pd.Index) -> pd.DatetimeIndex:
    # Wall-clock time, so that midnight on the first in Tokyo stays in its month.
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index.tz_localize(None)


def find_frequency(
    index: pd.Index, what: str, allowed: Collection[str] = FREQUENCIES, fewest_dates: int = 2
) -> Frequency:
    """The frequency of sorted dates. Messages call the values that they date "The `what`"."""
    times = _local_times(index.unique()[:365])
    if len(times) < fewest_dates:
        raise InputError(
            f"The {what} have values on only {len(times)} dates. Supply a longer sample."
        )
    steps = np.diff(times[:_DATES_THAT_SHOW_FREQUENCY].to_numpy()) / np.timedelta64(1, "D")
    days = float(np.quantile(steps, 0.5, method="lower"))
    for frequency in map(FREQUENCIES.__getitem__, allowed):
        if frequency.shortest_step - 0.25 <= days <= frequency.longest_step:
            week = trading_week(times) if frequency.name == "daily" else WEEKDAYS
            # Markets gave up Saturdays long ago, so a Saturday alone must not set a century's year.
            if week[6] == "0":
                return frequency
            return frequency._replace(per_year=_DAYS_A_YEAR[week.count("1")], week=week)
    raise InputError(
        f"The {what} are typically {days:.3g} days apart. Resample them to one of: "
        f"{', '.join(allowed)}."
    )


def trading_week(days: pd.Index) -> str:
    """The days of the week that these dates regularly fall on, as NumPy's week mask."""
    is_open = np.bincount(days.day_of_week, minlength=7) > len(days) / 14
    return "".join(map(str, is_open.astype(int))) if is_open.sum() >= 5 else WEEKDAYS


def to_periods(index: pd.Index, frequency: Frequency, what: str) -> pd.PeriodIndex:
    """The period of each date. No two dates may share one."""
    # A week or quarter on another anchor belongs to the period in which it ends.
    is_periods = isinstance(index, pd.PeriodIndex)
    times = index.to_timestamp(how="end") if is_periods else _local_times(index)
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
        raise InputError(f"The {what} have two rows for {period}, dated {dated}. {advice}")
    return periods


def last_days(periods: pd.PeriodIndex) -> pd.DatetimeIndex:
    return periods.to_timestamp(how="end").normalize()


def are_labels(dates: pd.DatetimeIndex, frequency: Frequency) -> bool:
    """A month dated on its first day is a label; any other date says when the period closed."""
    return bool(frequency.per_year <= 12 and (dates[:12].day == 1).all())


def dated_after(dates: pd.Index, closes: pd.Index, frequency: Frequency) -> pd.Series:
    """By period, whether a series of the target's frequency is dated after the target's close.

    Where either has no date, it is taken to keep its last place within the period.
    """
    own, target = _days_early(dates, frequency), _days_early(closes, frequency)
    both = own.index.union(target.index)
    periods = pd.period_range(both[0], both[-1])
    return own.reindex(periods).ffill() < target.reindex(periods).ffill().bfill()


def _days_early(index: pd.Index, frequency: Frequency) -> pd.Series:
    """How long before its period's end each date falls."""
    days = last_days(index) if isinstance(index, pd.PeriodIndex) else _local_times(index)
    periods = days.to_period(frequency.code)
    early = pd.Series((last_days(periods) - days.normalize()).days, periods)
    if are_labels(days, frequency):
        return early * 0
    # The last trading day stands for a month's end.
    return early.where(early > LONGEST_WEEKEND_DAYS, 0) if frequency.per_year <= 12 else early


def trading_days(returns: pd.PeriodIndex, predictors: pd.PeriodIndex) -> pd.PeriodIndex:
    """The days of the returns, after any earlier days of the predictors, with no long gap."""
    days = predictors[predictors < returns[0]].union(returns)
    steps = np.diff(days.asi8)
    if steps.max(initial=0) > _LONGEST_MARKET_CLOSURE_DAYS:
        at = int(steps.argmax())
        raise InputError(
            f"The daily data have a gap from {days[at]} to {days[at + 1]}. Supply the missing "
            "days, or keep only the data on one side of the gap."
        )
    return days


def _warm_up(name: Any) -> int:
    """The periods that a mean from `own_past` lacks by design, which are worth no warning."""
    span = re.fullmatch(r"(?:momentum|carry)_([1-9]\d{0,2})", str(name))
    return int(span[1]) - 1 if span else 0


def check_unbroken(table: pd.DataFrame, what: str) -> None:
    """Refuse a gap, and warn of columns that start or end apart."""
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
    delays = np.maximum(first - first.min() - [_warm_up(name) for name in table.columns], 0)
    late, early = int((first * (delays > 0)).argmax()), int(last.argmin())
    for column, verb, row, lost in (
        (late, "starts", first[late], (first[late] - first.min()) * delays.any()),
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


def sum_ahead(returns: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """Each return plus the `horizon - 1` after it: what a constant position earns."""
    return sum((returns.shift(-lead) for lead in range(1, horizon)), returns)
