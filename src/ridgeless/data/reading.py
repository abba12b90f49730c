"""A user's files to returns and predictors on one calendar, with an account of how."""

import os
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from ridgeless.data.columns import WELCH_GOYAL, Column, Source, find, find_all, load_columns
from ridgeless.data.options import ReadOptions
from ridgeless.data.per_asset import blank_matches, find_targets, own_predictors, slot_columns
from ridgeless.data.periods import Frequency, trading_days
from ridgeless.data.sampling import CARRY_DAYS, Sampled, sample_each
from ridgeless.data.target import Target, read_targets
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.words import listing, option

# A twelve-month signal needs this long to begin, and is worth the wait.
_LONGEST_WAIT = pd.Timedelta(days=370)
_ONE_SOURCE = (str, os.PathLike, pd.DataFrame, pd.Series)


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """Returns and predictors ready for `ridgeless.backtest`, and how they were read.

    Attributes
    ----------
    returns : pandas.Series or DataFrame
        Decimal excess returns on a `PeriodIndex`. Only several targets may have gaps.
    predictors : pandas.DataFrame, or a dict of them by target
        On the same index: what was known at each period's end. No shared value is missing.
    notes : tuple of str
        Sentences on the frequency, span and units, on what was left out and why, and on timing.
    last_period : pandas.Period
        The last finished period that the files have a row for, complete or not.
    incomplete : tuple of str
        The columns that have no value in `last_period`. If there are any, `returns` and
        `predictors` end earlier, and a forecast from their last row would be out of date.
    last_date : pandas.Timestamp
        That of the last value of the target or a faster predictor. It may lie in the next period.
    codes : dict
        The columns in which a number such as -99 was read as missing, and that number.
    options : ReadOptions
        The options used.
    pinned : ReadOptions
        The same with every column spelt out, so that a new column in a file changes nothing.
    """

    returns: pd.Series | pd.DataFrame
    predictors: pd.DataFrame | dict[str, pd.DataFrame]
    notes: tuple[str, ...]
    last_period: pd.Period
    incomplete: tuple[str, ...]
    last_date: pd.Timestamp
    codes: dict[str, str]
    options: ReadOptions
    pinned: ReadOptions

    def notes_for(self, horizon: int, execution_lag: int) -> tuple[str, ...]:
        """The notes, with the worked line at their end redone for a backtest's timing."""
        periods = self.returns.index
        account = self.notes[:-1] if len(periods) > 1 else self.notes
        return (*account, *_worked_line(periods, horizon, execution_lag))

    def __repr__(self) -> str:
        return "\n".join(self.notes)


def read(
    files: Source | Sequence[Source] | None = None,
    target: str | Sequence[str] | None = None,
    *,
    options: ReadOptions | None = None,
    **changes: Any,
) -> Reading:
    """Read dated tables and join them on the target's periods, without look-ahead.

    A row holds the return earned during its period and the predictors known at that period's
    end. Do not lag the files yourself: the backtest does that.

    Parameters
    ----------
    files : path, DataFrame or Series, or a sequence of them
        CSV or other text (also zipped or gzipped), xlsx, xls or Parquet.
    target : str or sequence of str
        The column to forecast, or several, or a pattern with ``*`` or ``?``.
    options : ReadOptions, optional
        Stored options, which `target` and the keywords override.
    **changes
        Any field of `ReadOptions`: `percent`, `prices`, `frequency`, `risk_free`,
        `risk_free_unit`, `predictors`, `exclude`, `past_return`, `own_past`, `lags`, `sheet`,
        `encoding`, `date_column`, `day_first`, `start`, `end`, `last_complete`, `welch_goyal`.

    Returns
    -------
    Reading

    Raises
    ------
    InputError
        If a file is unreadable or ambiguous, a column is absent or has a gap, or the target's
        values do not fit its unit.

    Warns
    -----
    RidgelessWarning
        If a predictor is left out for starting late, or costs over a year at the sample's end, or
        a pattern matches a column without values.
    """
    if unknown := changes.keys() - (known := [field.name for field in fields(ReadOptions)]):
        raise InputError(f"There is no option {min(unknown)!r}. The options: {listing(known)}.")
    if target is not None:
        changes["target"] = target
    options = replace(options or ReadOptions(), **changes)
    columns, notes = load_columns(
        [files] if isinstance(files, _ONE_SOURCE) else list(files or ()), options
    )
    targets = _target_columns(columns, options)
    if blank := blank_matches(targets, options):
        notes.append(f"Targets left out for having no values: {listing(c.name for c in blank)}.")
        warnings.warn(notes[-1], RidgelessWarning, stacklevel=2)
        targets = [column for column in targets if column not in blank]
    risk_free = find(columns, options.risk_free) if options.risk_free else None
    series = read_targets(targets, risk_free, options)
    notes += series.notes
    frequency, is_one = series.calendar.frequency, len(targets) == 1
    returns = series.returns[within(series.calendar.periods, options)]
    if returns.isna().all(axis=None):
        raise InputError(
            f"{targets[0].name!r} has no return in the periods asked for. Check {option('start')}, "
            f"{option('end')} and the dates of any risk-free rate."
        )
    returns = returns.loc[returns.first_valid_index() :]

    excluded, slots = find_all(columns, options.exclude), slot_columns(columns, targets, options)
    slotted = list(slots[targets[0].name])
    chosen = [other for other in columns if other.is_data and other is not risk_free]
    if options.predictors:
        chosen = find_all(columns, [name for name in options.predictors if name not in slotted])
    chosen = [other for other in chosen if other not in (*targets, *blank, *excluded)]
    shared_lags = {name: lag for name, lag in options.lags.items() if name not in slotted}
    for_shared = replace(options, lags=shared_lags)
    sampled = _sample_predictors(chosen, columns, series, returns.index, for_shared, notes)
    predictors = pd.DataFrame({name: s.values for name, s in sampled.items()}, returns.index)
    # Many targets share one solve only if they share every predictor.
    past_return = is_one if options.past_return is None else options.past_return
    own_past = options.own_past or not (is_one or sampled or slotted or past_return)
    has_return = past_return and not own_past and not (is_one and targets[0] in excluded)
    if not (sampled or slotted or own_past or has_return):
        raise InputError(f"No predictor is left. Add one, or allow the {option('past_return')}.")

    # One target may have no gap. Several may, so only their first and last periods count.
    span = returns.mean(axis=1).ffill(limit_area="inside").rename("any target")
    needed = pd.concat([predictors, returns if is_one else span], axis=1)
    codes = {c.name: c.table.codes[c.heading] for c in columns if c.heading in c.table.codes}
    kept = _complete_span(needed, series, codes, notes)
    faster = [
        c
        for c in chosen
        if c.name in sampled and sampled[c.name].frequency.per_year > frequency.per_year
    ]
    last_date = max([series.last_date, *(column.values().index[-1] for column in faster)])
    last_period, incomplete = _last_row(needed, sampled, series, options)
    notes += _describe_sampling(sampled, kept, frequency)
    if incomplete:
        notes.append(f"The last row, {last_period}, is incomplete: it lacks {listing(incomplete)}.")
    predictors = needed if has_return and is_one else predictors
    returns, predictors = (t.loc[kept].rename_axis(frequency.unit) for t in (returns, predictors))
    named = [*slotted, *predictors.columns] or list(returns.columns)
    pinned = replace(options, target=list(returns.columns), predictors=named, own_past=own_past)
    pinned = replace(pinned, past_return=past_return)
    own = " (the target's own return)" * has_return
    names, table = predictors.columns, predictors
    add_return = has_return and not is_one
    if own_past or slotted or add_return:
        table = own_predictors(returns, predictors, slots, series.calendar, pinned, add_return)
        names, table = table[targets[0].name].columns, table[targets[0].name] if is_one else table
    if options.past_return is None and not (is_one or own_past):
        notes.append(
            "With several targets, a target's own return is not a predictor, as it is for one. "
            f"To add it, pass {option('past_return')}; each target then takes its own solve."
        )
    notes += [
        f"Predictors ({len(names)}): {listing(names)}{own}.",
        f"Sample: {len(kept):,} {frequency.name} periods, {kept[0]} to {kept[-1]}.",
        *_worked_line(kept, horizon=1, execution_lag=0),
    ]
    returns = returns.iloc[:, 0] if is_one else returns
    return Reading(
        returns, table, tuple(notes), last_period, incomplete, last_date, codes, options, pinned
    )


def explain_codes(codes: dict[str, str], names: Sequence[str]) -> str:
    """A sentence to add to a message about values that these columns lack."""
    coded = listing(f"{codes[name]} in {name!r}" for name in names if name in codes)
    return coded and f" Read as missing, for lying far below the other values: {coded}."


def _worked_line(periods: pd.PeriodIndex, horizon: int, execution_lag: int) -> list[str]:
    if len(periods) <= horizon + execution_lag:
        return []
    known, first = periods[-1 - horizon - execution_lag], periods[-horizon]
    span = first if horizon == 1 else f"{first} to {periods[-1]}"
    return [f"The predictors of {known} forecast the return of {span}."]


def _target_columns(columns: list[Column], options: ReadOptions) -> list[Column]:
    if options.target is None and not options.welch_goyal:
        names = listing(column.name for column in columns if not column.is_text)
        raise InputError(f"Name the column to forecast with {option('target')}: one of {names}.")
    targets = find_targets(columns, options) or [find(columns, f"{WELCH_GOYAL}:mkt")]
    is_market = any((column.file, column.heading) == (WELCH_GOYAL, "mkt") for column in targets)
    if is_market and (options.percent or options.prices or options.risk_free):
        raise InputError(
            "The Welch-Goyal market return is already a decimal excess return. Leave out "
            f"{option('percent')}, {option('prices')} and {option('risk_free')}."
        )
    return targets


def within(periods: pd.PeriodIndex, options: ReadOptions) -> Any:
    """Which periods lie between those of `start` and `end`."""
    first, last = _bound("start", options.start), _bound("end", options.end)
    since = periods >= first.asfreq(periods.freq, "start") if first else periods.notna()
    return since & (periods <= last.asfreq(periods.freq, "end") if last else True)


def _bound(name: str, text: str | None) -> pd.Period | None:
    if text is None:
        return None
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}(-?Q\d|-\d\d?(-\d\d?( 00:00:00)?)?)?", text, re.IGNORECASE):
            return pd.Period(text.split()[0])
    raise InputError(f"{option(name)} is {text!r}. Write it as 1990, 1990-01 or 1990-01-31.")


def _sample_predictors(
    chosen: list[Column],
    columns: list[Column],
    target: Target,
    periods: pd.PeriodIndex,
    options: ReadOptions,
    notes: list[str],
) -> dict[str, Sampled]:
    """The predictors on the target's calendar, but for those that start late and were not named.

    Only first dates decide which are late, so appending rows cannot change the choice.
    """
    lags = {find(columns, name): lag for name, lag in options.lags.items()}
    for column in lags.keys() - chosen:
        raise InputError(f"{option('lags')} names {column.name!r}, which is not a predictor.")
    values = {column: column.values() for column in chosen}
    starts = {column: series.index[0] for column, series in values.items() if len(series)}
    if empty := [column.name for column in chosen if column not in starts]:
        if options.predictors or not starts:
            raise InputError(
                f"There are no values in {listing(empty)}. Fill them in, or leave them out with "
                f"{option('exclude')}."
            )
        notes.append(f"Left out for having no values: {listing(empty)}.")
    if starts and not options.predictors:
        begins = max(periods[0].start_time, min(starts.values()))
        late = {c: day for c, day in starts.items() if day > begins + _LONGEST_WAIT}
        if late:
            listed = listing(f"{column.name} ({day:%Y-%m})" for column, day in late.items())
            notes.append(
                f"Left out for starting over a year after {begins:%Y-%m}: {listed}. To use them "
                f"on a shorter sample, pass {option('start')} {max(late.values()):%Y-%m} or name "
                f"the {option('predictors')}."
            )
            warnings.warn(notes[-1], RidgelessWarning, stacklevel=3)
            starts = {column: day for column, day in starts.items() if column not in late}
    each = sample_each(((values[c], lags.get(c, 0)) for c in starts), target.calendar)
    sampled = {c.name: found for c, found in zip(starts, each, strict=True)}
    notes += [
        f"{c.name!r} is published {lag} {sampled[c.name].frequency.unit}{'s' * (lag > 1)} late."
        for c, lag in lags.items()
        if lag and c in starts
    ]
    return sampled


def _complete_span(
    needed: pd.DataFrame, target: Target, codes: dict[str, str], notes: list[str]
) -> pd.PeriodIndex:
    """From the first period that has every column to the last. None between may lack one."""
    known, frequency = needed.notna(), target.calendar.frequency
    complete = needed.index[known.all(axis=1)]
    if complete.empty:
        spans = listing(
            f"{name} {column.first_valid_index()} to {column.last_valid_index()}"
            if column.notna().any()
            else f"{name} none"
            for name, column in needed.items()
        )
        raise InputError(
            f"No period of the target has every column. Their spans: {spans}. Check the dates, or "
            f"leave a predictor out with {option('exclude')}."
        )
    inside = known.loc[complete[0] : complete[-1]]
    for name in inside.columns[~inside.all()][::-1]:
        holes = inside.index[~inside[name]]
        is_target = name == needed.columns[-1]
        raise InputError(
            f"{name!r} has no value for {holes[0]} ({len(holes):,} missing in all, the last in "
            f"{holes[-1]}). Nothing is filled in: supply the values, "
            + ("" if is_target else f"leave the column out with {option('exclude')}, ")
            + f"or keep one side of the gap with {option('start')} or {option('end')}."
            + explain_codes(codes, [name])
        )
    first_day, last_day = complete[0].asfreq("D", "start"), complete[-1].asfreq("D", "end")
    days = target.days[(target.days >= first_day) & (target.days <= last_day)]
    if len(days):
        trading_days(days, days)
    for side, lost, row in (
        ("first", known.loc[: complete[0]].iloc[:-1], -1),
        ("last", known.loc[complete[-1] :].iloc[1:], 0),
    ):
        if len(lost):
            notes.append(
                f"The {side} {len(lost):,} of the target's {frequency.unit}s ({lost.index[0]} to "
                f"{lost.index[-1]}) are lost for lack of {listing(lost.columns[~lost.iloc[row]])}."
                f" To keep them, supply the values or {option('exclude')} such a predictor."
            )
            if side == "last" and len(lost) > frequency.per_year:
                warnings.warn(notes[-1], RidgelessWarning, stacklevel=3)
    return complete


def _last_row(
    needed: pd.DataFrame, sampled: dict[str, Sampled], target: Target, options: ReadOptions
) -> tuple[pd.Period, tuple[str, ...]]:
    """The last period that the target, or a predictor of its frequency, has; and who lacks it."""
    frequency, last = target.calendar.frequency, needed.index[-1]
    ends = {n: s.last_period for n, s in sampled.items() if s.frequency == frequency}
    latest = max([last, target.last_row, *ends.values()])
    if end := _bound("end", options.end):
        latest = min(latest, end.asfreq(last.freq, "end"))
    if latest > last and last == target.calendar.periods[-1] and not target.is_running:
        behind = [name for name, period in ends.items() if period < latest]
        return latest, (needed.columns[-1], *behind)
    return last, tuple(needed.columns[needed.iloc[-1].isna()])


def _describe_sampling(
    sampled: dict[str, Sampled], kept: pd.PeriodIndex, frequency: Frequency
) -> list[str]:
    notes = []
    for name in dict.fromkeys(s.frequency.name for s in sampled.values()):
        group = {n: s.frequency for n, s in sampled.items() if s.frequency.name == name}
        own = next(iter(group.values()))
        if name != frequency.name:
            rule = (
                f"each {frequency.unit} takes the last value known by its end"
                if own.per_year > frequency.per_year
                else f"a value is used once its {own.unit} has ended"
            )
            notes.append(f"{name.capitalize()} predictors ({listing(group)}): {rule}.")
    if late := [name for name, s in sampled.items() if s.is_late]:
        notes.append(
            f"Dated later in the {frequency.unit} than the target, and so taken from the "
            f"{frequency.unit} before wherever they are: {listing(late)}."
        )
    carried = {
        name: int(s.carried.loc[kept].sum()) for name, s in sampled.items() if s.carried.any()
    }
    if any(carried.values()):
        counts = listing(f"{name} {count:,}" for name, count in carried.items() if count)
        notes.append(
            f"Periods in which a value is carried over a holiday, for at most {CARRY_DAYS} days: "
            f"{counts}."
        )
    return notes
