"""A table's rows as examples: which columns count, what predicts what, and what is held out."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ridgeless.data.checks.headings import says_lead
from ridgeless.data.checks.smoothing import Echo
from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import find_frequency
from ridgeless.errors import InputError, LimitError, Note, OptionError
from ridgeless.estimators.table_encoder import MISSING_WORDS, TableEncoder, folded
from ridgeless.studies.deep.dated import DatedTarget
from ridgeless.studies.deep.examples import (
    Examples,
    Part,
    check_targets,
    checked_fraction,
    held_out,
)
from ridgeless.studies.deep.timeline import find_timeline
from ridgeless.tables.missing_codes import blank_codes
from ridgeless.tables.names import split_names
from ridgeless.tables.records import Records, read_records
from ridgeless.words import listing

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 1_000_000, 5000, 100_000_000
_MOST_NUMBERED_CLASSES = 20
_ROWS_FOR_EACH_CLASS = 5
_DISTINCT_SHARE = 0.95


def table_examples(
    source: str | os.PathLike[str] | pd.DataFrame,
    options: ReadOptions,
    task: str | None = None,
    lag: bool | None = None,
    test_fraction: float | None = None,
    seed: int = 0,
) -> Examples:
    """Read a table, and split it: by time if it has dates, and else at random.

    Parameters
    ----------
    source : path or DataFrame
    options : ReadOptions
        Its `target`, `predictors`, `exclude`, `sheet`, `encoding`, `date_column` and `day_first`.
    task : {"classification", "regression"}, optional
        By default text, or up to 20 whole numbers that recur, is taken for classes.
    lag : bool, optional
        Each row, its target included, predicts the next row's target. That is the default for a
        time series. A table without dates is not lagged, nor is a target whose name says that it is
        the next period's. Any other dated table must say.
    test_fraction : float, optional
    seed : int
    """
    records = read_records(source, options, named=options.targets)
    _check_size(len(records), len(records.names), f"{records.file} has")
    target = records.find(options.targets[0])
    heading = records.date_heading()
    if target == heading:
        raise InputError(f"Column {target!r} dates the rows. Choose another to predict.")
    records, days = records.dated(heading) if heading else (records, None)
    order = np.arange(len(records)) if days is None else np.argsort(days, kind="stable")
    names = pd.DataFrame({"row": [records.row_number(row) for row in order]})
    if days is not None:
        names["date"] = days[order]
    if lag is None and days is not None and says_lead(target):
        lag = False
    lag = _choose_lag(names.get("date"), heading, lag)
    notes: list[str] = [Note(f"{records.file}: {note}.", "file") for note in records.notes]
    named = _found(records, options.predictors)
    columns = _predictors(records, options, target, heading, notes)
    if lag:
        columns.append(target)
    inputs = pd.DataFrame(
        {name: _column(records, name, order, notes) for name in columns}, names.index
    )
    values = _column(records, target, order, notes)
    if not pd.api.types.is_numeric_dtype(values):
        values = _one_spelling(values)
    if not options.predictors:
        inputs = _without_counters(inputs, notes)
    is_ordered = lag or days is not None
    times = names.iloc[:, -1]
    others = (name for name in records.names if name not in (target, heading))
    timeline = find_timeline(times, (_column(records, name, order, []) for name in others))
    last = timeline.earlier(values.to_numpy())
    is_used = values.notna().to_numpy(copy=True)
    missing = np.count_nonzero(~is_used)
    if missing:
        text = f"Rows without a value of {target!r} are left out: {missing:,}."
        notes.append(Note(text, "missing"))
    if lag:
        inputs = inputs.shift(1)
        is_used[:1] = False
    inputs, targets, names = inputs[is_used], values.to_numpy()[is_used], names[is_used]
    timeline, last = timeline[is_used], last[is_used]
    if not len(targets):
        raise InputError(f"Column {target!r} has no values to predict. Choose another.")

    if is_ordered:
        is_test, split = _last_rows(names, checked_fraction(test_fraction))
        has_classes = _has_classes(targets[~is_test], target, task)
    else:
        has_classes = _has_classes(targets, target, task)
        is_test = held_out(targets, has_classes, test_fraction, seed)
        split = f"a random {is_test.mean():.0%} of {'each class' if has_classes else 'the rows'}"
    if has_classes:
        # A row without an earlier class is given the first, which only a few rows need.
        last = _as_classes(pd.Series(last).fillna(targets[0]).to_numpy(targets.dtype))
        targets = _as_classes(targets)
        counts = pd.Series(targets).value_counts()
        lone = counts.index[counts == 1].astype(str)
        if len(lone):
            notes.append(Note(f"These classes have only one row; check them: {listing(lone, 5)}."))
    notes += check_targets(targets[~is_test], targets[is_test], has_classes)
    is_training = ~is_test
    is_level = False
    fits_changes = False
    echo = Echo()
    if is_ordered:
        dated = DatedTarget(
            name=target,
            values=targets,
            last=last,
            has_classes=has_classes,
            timeline=timeline,
            times=pd.Index(times.unique()),
            is_training=is_training,
        )
        dated.check()
        inputs = dated.without_future(inputs, named, notes)
        is_level = dated.is_level
        # Other columns may explain a level in their own row, and then say little of its change.
        fits_changes = is_level and not has_classes and (lag or dated.is_price)
        echo = dated.echo()
    if is_level:
        is_test = is_test & pd.notna(last)
        if not is_test.any():
            raise InputError(
                f"No test row has an earlier value of {target!r} to be scored against. Raise "
                "--test-fraction."
            )
        text = f"{target!r} is a level, so forecasts are scored against its last value."
        notes.append(Note(text, "model"))
    fitted = targets
    if fits_changes:
        is_training = is_training & pd.notna(last)
        fitted = targets - last
        text = f"The model forecasts the change in {target!r}, which is added to its last value."
        notes.append(Note(text, "model"))
    encoder = _fit_encoder(inputs, ~is_training, notes)
    notes.append(_describe_task(target, has_classes, lag))
    return Examples(
        train=Part(encoder.transform(inputs[is_training]), fitted[is_training]),
        test=Part(
            encoder.transform(inputs[is_test]),
            targets[is_test],
            last[is_test] if is_level else None,
        ),
        test_names=names[is_test].reset_index(drop=True),
        has_classes=has_classes,
        source=records.file,
        split=split,
        notes=tuple(dict.fromkeys(notes)),
        encoder=encoder,
        test_timeline=timeline[is_test] if is_ordered else None,
        echo=echo,
        is_lagged=lag,
        fits_changes=fits_changes,
        level_column=target if fits_changes and lag else None,
    )


def _describe_task(target: str, has_classes: bool, lag: bool) -> Note:
    task = "Classification" if has_classes else "Regression"
    if lag:
        timing = f"lagged: each predicts the next row's {target!r}; --no-lag"
    else:
        timing = f"not lagged: each predicts its own {target!r}; --lag"
    return Note(f"{task}; --task changes that. Rows are {timing} changes that.", "timing")


def _check_size(rows: int, columns: int, subject: str) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise LimitError(
            f"{subject} {rows:,} rows of {columns:,} columns, and the limits are {MOST_ROWS:,} "
            f"rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Keep fewer."
        )


def _choose_lag(dates: pd.Series | None, heading: str | None, lag: bool | None) -> bool:
    if dates is None or lag is False:
        return bool(lag)
    own_row = "If each row's columns were known before its target, pass --no-lag."
    if not dates.is_unique:
        raise InputError(
            f"Several rows share a date in {heading!r} ({dates[dates.duplicated()].iloc[0]:%F}), "
            f"so no row is the next one to predict. {own_row} For many assets, see ridgeless "
            "cross-section."
        )
    with suppress(InputError):
        return bool(lag or find_frequency(pd.DatetimeIndex(dates), "rows"))
    raise InputError(
        f"The dates in {heading!r} are not evenly spaced, so this may be no time series. {own_row} "
        "To predict the next row's, pass --lag."
    )


def _found(records: Records, names: Sequence[str]) -> list[str]:
    return [records.find(name) for name in split_names(names, records.names)]


def _predictors(
    records: Records, options: ReadOptions, target: str, dates: str | None, notes: list[str]
) -> list[str]:
    omitted = {target, dates, *_found(records, options.exclude)}
    if options.predictors:
        return [name for name in _found(records, options.predictors) if name not in omitted]
    if dates is not None:
        omitted.update(records.date_parts(dates))
        # A second date, such as that of a delisting, can tell what happens later.
        others = [n for n in records.names if n not in omitted and records.holds_dates(n)]
        if others:
            notes.append(Note(f"Columns of dates are not used: {listing(others)}.", "left_out"))
        omitted.update(others)
    return [name for name in records.names if name not in omitted]


def _column(records: Records, name: str, order: np.ndarray, notes: list[str]) -> pd.Series:
    """A column as floats or text, with NaN where a value is missing."""
    if records.is_text(name):
        codes, labels = records.labels(name)
        return pd.Series(np.array([*labels, None], object)[codes[order]], dtype=object)
    values = records.numbers(name)[order]
    values[np.isinf(values)] = np.nan  # Parquet can hold them.
    code = blank_codes(values)
    if code:
        notes.append(Note(f"{code} is read as missing in {name!r}.", "missing"))
    return pd.Series(values)


def _one_spelling(labels: pd.Series) -> pd.Series:
    """The labels, with those that differ only in case or Unicode form spelt as the first is."""
    words = folded(labels)
    return labels.groupby(words.mask(words.isin(MISSING_WORDS))).transform("first")


def _without_counters(inputs: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The inputs less any row number, which gives the answer away in a file sorted by target."""
    counters = [name for name in inputs.select_dtypes("number") if _counts_rows(inputs[name])]
    if counters:
        text = f"Columns that only count the rows are not used: {listing(counters)}."
        notes.append(Note(text, "left_out"))
    return inputs.drop(columns=counters)


def _counts_rows(column: pd.Series) -> bool:
    """Whether it is a row number, even after rows were shuffled, deleted, copied or added."""
    steps = np.diff(np.sort(column.dropna().to_numpy()))
    are_distinct = np.count_nonzero(steps) > _DISTINCT_SHARE * len(column) - 2
    return bool(are_distinct and np.count_nonzero(steps == 1) > len(column) / 2)


def _last_rows(names: pd.DataFrame, fraction: float) -> tuple[np.ndarray, str]:
    """A mask of the last rows, and its description. No date is on both sides of the split."""
    times = names.iloc[:, -1]
    first = times.iloc[min(round(len(times) * (1 - fraction)), len(times) - 1)]
    start = f"{first:%F}" if "date" in names else f"row {first}"
    return (times >= first).to_numpy(), f"the last rows, from {start}"


def _has_classes(targets: np.ndarray, name: str, task: str | None) -> bool:
    if targets.dtype == object:
        if task == "regression":
            raise OptionError(f"Column {name!r} holds text, so it has no regression. Omit --task.")
        return True
    if task is not None:
        return task == "classification"
    values = np.unique(targets)
    most = min(_MOST_NUMBERED_CLASSES, max(2, len(targets) / _ROWS_FOR_EACH_CLASS))
    return bool(len(values) <= most and (values % 1 == 0).all())


def _as_classes(targets: np.ndarray) -> np.ndarray:
    is_whole = targets.dtype != object and (targets % 1 == 0).all()
    return targets.astype(np.int64 if is_whole else str)


def _fit_encoder(inputs: pd.DataFrame, is_test: np.ndarray, notes: list[str]) -> TableEncoder:
    encoder = TableEncoder().fit(inputs[~is_test])
    used = encoder.used_columns()
    if not used:
        raise InputError(
            "No column is left to predict with. Supply one of numbers, or of text that recurs."
        )
    _check_size(len(inputs), encoder.width(), "With its text encoded, the table has")
    for names, remark in (
        (
            inputs.columns.difference(used),
            "Empty columns, and text that never recurs, are not used",
        ),
        ([name for name, _ in encoder.categories_], "Text becomes an indicator of each value"),
        ([name for name, _, has_gaps in encoder.numbers_ if has_gaps], "Gaps take the median"),
    ):
        if len(names):
            notes.append(Note(f"{remark}: {listing(names, 10)}.", "model"))
    return encoder
