"""Alignment of returns and predictors that were passed as pandas objects."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.checks.outliers import without_wild_values
from ridgeless.data.checks.weeks import check_week_dates
from ridgeless.data.frames import numeric_table
from ridgeless.data.holidays import on_common_days
from ridgeless.data.options import TARGET_FREQUENCIES
from ridgeless.data.periods import (
    Frequency,
    Sample,
    closing_days,
    find_frequency,
    period_code,
    to_periods,
    trading_days,
)
from ridgeless.data.sampling import (
    Calendar,
    describe_gaps,
    for_one_asset,
    own_frequency,
    sample_each,
)
from ridgeless.errors import InputError, Note, warn
from ridgeless.tables.stamps import local_days
from ridgeless.words import listing


def align(returns: object, predictors: object, ragged: bool = False) -> Sample:
    """Give each period of the returns the predictors known at its end, as `ridgeless.read` does.

    Unless `ragged`, values may be missing only at the ends.
    """
    return_table = numeric_table(returns, "returns")
    _refuse_other_returns(return_table.columns)
    predictor_table = _without_later_returns(numeric_table(predictors, "predictors"))
    sample = join(return_table, predictor_table)
    if not ragged:
        check_unbroken(sample.returns, "returns")
        check_unbroken(sample.predictors, "predictors")
    return sample


def join(
    returns: pd.DataFrame, predictors: pd.DataFrame | None = None, by_asset: bool = False
) -> Sample:
    """Align two results of `numeric_table`, without checking what their names say.

    With `by_asset`, each predictor belongs to the asset of its name.
    """
    labels = returns.index
    dates = _as_days(returns.index)
    frequency = find_frequency(dates, "returns", TARGET_FREQUENCIES, fewest_dates=3)
    closes = closing_days(dates, frequency)
    periods = to_periods(dates, frequency, "returns").asfreq(period_code(closes, frequency), "S")
    label_of, close_of = pd.Series(labels, periods), pd.Series(closes, periods)
    returns = returns.set_axis(periods)
    if frequency.name == "daily":
        returns = on_common_days(returns)
    if predictors is not None:
        predictors = predictors.set_axis(_as_days(predictors.index))
    every = _all_periods(returns.index, predictors, frequency)
    calendar = Calendar(
        every,
        _closes(every, close_of),
        frequency,
        has_true_closes=isinstance(dates, pd.PeriodIndex),
    )
    sampled = pd.DataFrame(index=every)
    if predictors is not None:
        sampled = _sample_predictors(predictors, calendar, returns.notna(), by_asset)
        if frequency.name == "daily" and isinstance(predictors.index, pd.DatetimeIndex):
            _check_weekly(predictors, sampled, returns, calendar)
    return Sample(
        returns.reindex(every),
        sampled,
        label_of.loc[returns.index],
        frequency.name,
        frequency.per_year,
    )


def _check_weekly(
    given: pd.DataFrame, sampled: pd.DataFrame, returns: pd.DataFrame, calendar: Calendar
) -> None:
    """Refuse predictors with a value a week that are dated by that week's first day."""
    advice = "Date it by its week's last day, or index it by weekly periods."
    weeks = (given.index[-1] - given.index[0]).days / 7
    for at in np.flatnonzero(given.count().between(2, 1.1 * weeks + 1)):
        dates = given.iloc[:, at].dropna().index
        check_week_dates(sampled.iloc[:, at], dates, returns, calendar, advice)


def _as_days(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.PeriodIndex):
        return index
    days = local_days(index)
    # Stamps within one day keep their times, so that a message can name them.
    return index.tz_localize(None) if days.has_duplicates else days


def _refuse_other_returns(names: pd.Index) -> None:
    """Refuse returns that are named as log or next-period returns.

    They cannot be converted here: pandas keeps a name through `shift` and `expm1`, so the
    name does not show what has been done already.
    """
    if all(map(headings.is_next_return, names)):
        raise InputError(
            f"By its name, {names[0]!r} holds the next period's return, but a row must hold its "
            "own period's. Pass returns.shift(1) under another name, or let ridgeless.read move it."
        )
    if logs := [name for name in names if headings.is_log_return(name)]:
        raise InputError(
            f"By its name, {logs[0]!r} holds log returns, but simple returns are needed. Pass "
            "numpy.expm1(returns) under another name, or let ridgeless.read convert them."
        )


def _without_later_returns(predictors: pd.DataFrame) -> pd.DataFrame:
    names = [_own_name(label) for label in predictors.columns]
    is_later = np.array([headings.is_later_return(name) for name in names], bool)
    if not is_later.any():
        return predictors
    later = [str(name) for name in dict.fromkeys(np.array(names, object)[is_later])]
    # Each asset's own predictors are found by position, so none of them can be dropped here.
    if is_later.all() or isinstance(predictors.columns[0], tuple):
        raise InputError(
            f"By their names, these predictors hold later returns: {listing(later)}. Drop them, "
            "or rename any that was known at its date."
        )
    warn("leak", headings.later_returns_note(later))
    return predictors.loc[:, ~is_later].dropna(how="all")


def _own_name(label: Hashable) -> Hashable:
    """A predictor's name, without that of any asset that has it to itself."""
    return label[-1] if isinstance(label, tuple) else label


def _owner(label: Hashable) -> Hashable:
    """The asset that has this predictor to itself, or None if it is shared."""
    return label[0] if isinstance(label, tuple) else None


def _all_periods(
    periods: pd.PeriodIndex, predictors: pd.DataFrame | None, frequency: Frequency
) -> pd.PeriodIndex:
    """The returns' periods, and those beyond them in which predictors as frequent have values."""
    others = periods
    if predictors is not None:
        own = own_frequency(predictors.index, periods[0].start_time, "predictors", fewest_dates=3)
        if own.name == frequency.name:
            days = closing_days(predictors.index, own)
            others = days.to_period(own.code).unique().asfreq(periods.freq, "S")
    if frequency.name == "daily":
        return trading_days(periods, others)
    return pd.period_range(min(periods[0], others[0]), max(periods[-1], others[-1]))


def _closes(periods: pd.PeriodIndex, dated: pd.Series) -> pd.DatetimeIndex:
    """The day on which each period closed. One without a return copies its neighbour's offset."""
    ends = periods.to_timestamp(how="end").normalize().to_series(periods)
    early = (ends - dated.reindex(periods)).ffill().bfill()
    return pd.DatetimeIndex(ends - early)


def _sample_predictors(
    predictors: pd.DataFrame, calendar: Calendar, has_return: pd.DataFrame, by_asset: bool
) -> pd.DataFrame:
    """The predictors on the calendar. A column that skips rows is sampled by its own dates."""
    numbered = pd.Series(np.arange(len(predictors), dtype=float), predictors.index, name="")
    whole = next(sample_each([(numbered, 0)], calendar))
    given = predictors.to_numpy()
    known = ~np.isnan(given)
    spans = len(known) - known[::-1].argmax(axis=0) - known.argmax(axis=0)
    skips_rows = known.any(axis=0) & (known.sum(axis=0) < spans)
    # A mean from `own_past` is missing by design after its asset's gap.
    skips_rows &= np.array(
        [not _mean_length(_own_name(label)) for label in predictors.columns], bool
    )
    columns = ((predictors.iloc[:, at].dropna(), 0) for at in np.flatnonzero(skips_rows))
    each = sample_each(columns, calendar)
    rows = whole.values.fillna(-1).to_numpy(int)
    values = np.where(rows[:, None] < 0, np.nan, given[rows])
    sampled = {}
    for at, label in enumerate(predictors.columns):
        found = next(each) if skips_rows[at] else whole
        asset = label if by_asset else _owner(label)
        if asset is not None and asset in has_return:
            found = for_one_asset(found, has_return[asset])
        if skips_rows[at]:
            values[:, at] = found.values
        elif found is not whole:
            values[found.values.isna(), at] = np.nan
        sampled[str(label)] = found
    table, notes = without_wild_values(pd.DataFrame(values, calendar.periods, predictors.columns))
    notes += describe_gaps(sampled, calendar.periods)
    if any(found.is_late for found in sampled.values()):
        unit = calendar.frequency.unit
        notes.append(
            Note(
                f"In some {unit}s the predictors are dated after the return, or may hold later "
                f"days, so the {unit} before supplies them. If they were known by the return's "
                "date, give both the same dates.",
                "timing",
            )
        )
    for note in notes:
        warn(note.kind, note)
    return table


def _mean_length(name: Hashable) -> int:
    """The periods in a mean from `own_past`, or 0 for any other predictor."""
    span = re.fullmatch(r"(?:momentum|carry)_([1-9]\d{0,2})", str(name))
    return int(span[1]) if span else 0


def check_unbroken(table: pd.DataFrame, what: str) -> None:
    """Refuse a gap, and warn of columns that start or end apart."""
    known = table.notna().to_numpy()
    if not known.any(axis=0).all():
        name = table.columns[known.any(axis=0).argmin()]
        raise InputError(
            f"Column {name!r} of the {what} has no value in the periods of the returns. "
            "Drop it, or check its dates."
        )
    first = known.argmax(axis=0)
    last = len(table) - 1 - known[::-1].argmax(axis=0)
    missing = last - first + 1 - known.sum(axis=0)
    if missing.any():
        column = int(np.flatnonzero(missing)[0])
        period = table.index[first[column] + known[first[column] :, column].argmin()]
        raise InputError(
            f"Column {table.columns[column]!r} of the {what} has a gap at {period} "
            f"({missing[column]} missing in all). Supply the values, or keep only the data on "
            "one side of the gap; a missing value is never taken as zero."
        )
    # The periods that a mean lacks by design are worth no warning.
    warm_ups = [max(_mean_length(name) - 1, 0) for name in table.columns]
    delays = np.maximum(first - first.min() - warm_ups, 0)
    if delays.any():
        late = int(np.where(delays > 0, first, 0).argmax())
        event = f"starts at {table.index[first[late]]}"
        _warn_of_short_column(table.columns[late], what, event, first[late] - first.min())
    early = int(last.argmin())
    if last[early] < last.max():
        event = f"ends at {table.index[last[early]]}"
        _warn_of_short_column(table.columns[early], what, event, last.max() - last[early])


def _warn_of_short_column(name: Hashable, what: str, event: str, lost: int) -> None:
    warn(
        "sample",
        f"Column {name!r} of the {what} {event} and covers {lost} fewer periods there than "
        "another column. Only periods that all columns cover are used.",
    )
