"""The rows of the targets' columns that `start` and `end` ask for, by period."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.checks.rolls import possible_labels
from ridgeless.data.columns import Column
from ridgeless.data.options import TARGET_FREQUENCIES, ReadOptions
from ridgeless.data.periods import (
    FREQUENCIES,
    LONGEST_CLOSURE_DAYS,
    Frequency,
    closing_days,
    find_frequency,
    to_periods,
)
from ridgeless.data.span import span_days
from ridgeless.errors import InputError, Note
from ridgeless.words import option


@dataclass(frozen=True, eq=False)
class TargetRows:
    """Columns of one frequency. The row before `start` is kept, since a first price lies there."""

    columns: list[Column]
    frequency: Frequency
    values: pd.DataFrame  # By period, NaN where there is none.
    closes: pd.DataFrame  # The day on which each value's period closed.
    is_in_span: np.ndarray  # False for the periods before `start`.
    has_later_values: bool  # There are values after `end`.
    last_row: pd.Period  # The last that a file has, even an empty one.
    last_date: pd.Timestamp  # Of the last value, whatever `end` is.
    notes: list[Note]

    def labels_of(self, place: int) -> pd.DataFrame:
        """What stands beside this column and could name a contract, by period."""
        labels = possible_labels(self.columns[place].table)
        periods = labels.index.to_period(self.frequency.code)
        return labels.set_axis(periods)[~periods.duplicated(keep="last")].reindex(self.values.index)


@dataclass(frozen=True, eq=False)
class _ColumnRows:
    """One column's values between `start` and `end`."""

    column: Column
    frequency: Frequency
    values: pd.Series  # By date.
    first_day: pd.Timestamp | None
    last_date: pd.Timestamp


def target_rows(columns: Sequence[Column], options: ReadOptions, is_lead: bool) -> list[TargetRows]:
    """The columns, grouped by frequency. With `is_lead`, each value moves to the next period."""
    groups: dict[str, list[_ColumnRows]] = {}
    for column in columns:
        if part := _rows_in_span(column, options, is_lead):
            groups.setdefault(part.frequency.name, []).append(part)
    if not groups:
        raise InputError(
            f"{columns[0].name!r} has no return in the periods asked for. Check {option('start')} "
            f"and {option('end')}."
        )
    return [_join(parts, is_alone=len(columns) == 1) for parts in groups.values()]


def _rows_in_span(column: Column, options: ReadOptions, is_lead: bool) -> _ColumnRows | None:
    """A column's rows between the bounds, or None if it has none there."""
    what = f"data in {column.name!r}"
    first, last = span_days(options)
    values = column.values()
    asked = values.loc[first:last]
    if asked.empty and not values.empty and (first or last):
        # A month dated on its first day may still be asked for by a later day.
        widest = span_days(options, "Q")
        if values.loc[widest[0] : widest[1]].empty:
            return None
    shown = asked if len(asked) > 2 else values
    frequency = find_frequency(shown.index, what, TARGET_FREQUENCIES)
    if is_lead:
        values = _shifted_forward(values, column.table.values.index, frequency)
    first, last = span_days(options, FREQUENCIES[options.frequency or frequency.name].code)
    start, stop, _ = values.index.slice_indexer(first, last).indices(len(values))
    if start >= stop:
        return None
    if start > 0 and _are_consecutive(values.index[start - 1 : start + 1], frequency):
        start -= 1
    return _ColumnRows(column, frequency, values.iloc[start:stop], first, values.index[-1])


def _are_consecutive(dates: pd.DatetimeIndex, frequency: Frequency) -> bool:
    earlier, later = dates.to_period(frequency.code).asi8
    return bool(later - earlier <= (LONGEST_CLOSURE_DAYS if frequency.name == "daily" else 1))


def _shifted_forward(values: pd.Series, rows: pd.DatetimeIndex, frequency: Frequency) -> pd.Series:
    """The values, each moved to the table's date in the next period, if it has one."""
    rows = rows[~rows.to_period(frequency.code).duplicated(keep="last")]
    periods, own = rows.to_period(frequency.code), values.index.to_period(frequency.code)
    if frequency.name == "daily":
        following = periods.searchsorted(own, side="right")
        following[following == len(rows)] = -1
    else:
        following = periods.get_indexer(own + 1)
    return values[following >= 0].set_axis(rows[following[following >= 0]])


def _join(parts: list[_ColumnRows], is_alone: bool) -> TargetRows:
    first = parts[0]
    frequency = first.frequency
    values = {}
    closes = {}
    for part in parts:
        name = part.column.name
        dates = part.values.index
        periods = to_periods(dates, frequency, f"data in {name!r}")
        values[name] = part.values.set_axis(periods)
        closes[name] = pd.Series(closing_days(dates, frequency), periods)
    table = pd.concat(values, axis=1, sort=True)
    if frequency.name != "daily":
        table = table.reindex(pd.period_range(table.index[0], table.index[-1]))
    elif not is_alone and len(table) > 2:
        frequency = find_frequency(table.index, "targets")
    is_in_span = np.ones(len(table), bool)
    if first.first_day is not None:
        is_in_span = table.index >= first.first_day.to_period(frequency.code)
    last_date = max(part.last_date for part in parts)
    last_rows = (part.column.table.last_date or part.last_date for part in parts)
    return TargetRows(
        columns=[part.column for part in parts],
        frequency=frequency,
        values=table,
        closes=pd.concat(closes, axis=1, sort=True).reindex(table.index),
        is_in_span=is_in_span,
        has_later_values=last_date > max(part.values.index[-1] for part in parts),
        last_row=max(pd.Period(day, frequency.code) for day in last_rows),
        last_date=last_date,
        notes=_notes(first),
    )


def _notes(part: _ColumnRows) -> list[Note]:
    name = part.column.name
    dates = part.values.index
    rows = part.column.table.values.index
    notes = []
    blank = ((rows >= dates[0]) & (rows <= dates[-1])).sum() - len(dates)
    if part.frequency.name == "daily" and blank:
        notes.append(
            Note(f"{blank:,} dated rows have no {name!r} and are taken for holidays.", "missing")
        )
    first_value = part.column.table.values[part.column.heading].first_valid_index()
    if earlier := (rows < first_value).sum():
        notes.append(Note(f"The file's first {earlier:,} rows have no {name!r}.", "missing"))
    return notes
