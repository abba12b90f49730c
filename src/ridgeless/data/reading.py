"""A user's files to returns and predictors on one calendar, with an account of how."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import ParamSpec, cast

import pandas as pd

from ridgeless.data.columns import WELCH_GOYAL, Column, Source, find, find_all, load_columns
from ridgeless.data.coverage import complete_span, last_row
from ridgeless.data.long_tables import widen
from ridgeless.data.options import ReadOptions
from ridgeless.data.per_asset import blank_matches, find_slots, find_targets, own_predictors
from ridgeless.data.predictors import (
    choose_shared,
    describe_sampling,
    describe_transforms,
    find_transforms,
    sample_shared,
    screened,
)
from ridgeless.data.span import within
from ridgeless.data.target import read_targets
from ridgeless.errors import InputError, Note, OptionError, warn
from ridgeless.options import Options, PythonOnly, takes
from ridgeless.options import option as declare
from ridgeless.options.signatures import refuse_unknown
from ridgeless.tables.frames import is_table
from ridgeless.words import listing, option

_Keywords = ParamSpec("_Keywords")


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """Returns and predictors ready for `ridgeless.backtest`, and how they were read.

    Attributes
    ----------
    returns : pandas.Series or DataFrame
        Decimal excess returns on a `PeriodIndex`. Only several targets may have gaps.
    predictors : pandas.DataFrame, or a dict of them by target
        On the same index: what was known at each period's end. No shared value is missing.
    account : tuple of Note
        Sentences on the frequency, span and units, and on what was left out and why.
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
    files : tuple of str
        The paths that were read, as they were given.
    in_memory : bool
        Whether a table was passed as an object, so that `files` alone cannot repeat the reading.
    """

    returns: pd.Series | pd.DataFrame
    predictors: pd.DataFrame | dict[str, pd.DataFrame]
    account: tuple[Note, ...]
    last_period: pd.Period
    incomplete: tuple[str, ...]
    last_date: pd.Timestamp
    codes: dict[str, str]
    options: ReadOptions
    pinned: ReadOptions
    files: tuple[str, ...] = ()
    in_memory: bool = False

    @property
    def notes(self) -> tuple[Note, ...]:
        """The `account`, and a line that says which row forecasts which."""
        return self.notes_for(horizon=1, execution_lag=0)

    def notes_for(self, horizon: int, execution_lag: int) -> tuple[Note, ...]:
        """The `notes` for a backtest of this timing."""
        return (*self.account, *_worked_line(self.returns.index, horizon, execution_lag))

    def __repr__(self) -> str:
        return "\n".join(self.notes)


@dataclass(frozen=True)
class _Files(Options):
    files: Source | Sequence[Source] | None = None


@dataclass(frozen=True, kw_only=True)
class ReadRequest(ReadOptions, _Files):
    """The arguments of `ridgeless.read`."""

    options: ReadOptions | None = declare(
        None, PythonOnly(), "stored options, which any keyword that is passed overrides"
    )


def _over_stored_options(read: Callable[_Keywords, Reading]) -> Callable[_Keywords, Reading]:
    """Take the keywords that were not passed from `options`, and not from their defaults."""
    signature = inspect.signature(read)

    @wraps(read)
    def public(*arguments: _Keywords.args, **keywords: _Keywords.kwargs) -> Reading:
        refuse_unknown(keywords, list(signature.parameters))
        bound = signature.bind(*arguments, **keywords)
        if bound.arguments.get("target") is None:
            bound.arguments.pop("target", None)
        stored = bound.arguments.get("options") or ReadOptions()
        for name, value in stored.values(ReadOptions).items():
            bound.arguments.setdefault(name, value)
        return read(*bound.args, **bound.kwargs)

    return public


@_over_stored_options
@takes(ReadRequest, positional=["target"])
def read(request: ReadRequest) -> Reading:
    """Read dated tables and join them on the target's periods, without look-ahead.

    A row holds the return earned during its period and the predictors known at that period's
    end. Do not lag the files yourself: the backtest does that.

    Parameters
    ----------
    files : path or table, or a sequence of them
        Files, or tables of pandas, polars or Arrow. They may be wide or long.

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
    options = request.part(ReadOptions)
    sources = _sources(request.files)
    columns, notes = load_columns(sources, options)
    columns = widen(columns, options, notes)
    targets = _target_columns(columns, options)
    if blank := blank_matches(targets, options):
        message = f"Targets left out for having no values: {listing(c.name for c in blank)}."
        notes.append(warn("left_out", message))
        targets = [column for column in targets if column not in blank]
    risk_free = find(columns, options.risk_free) if options.risk_free else None
    series = read_targets(targets, risk_free, options)
    notes += series.notes
    calendar, is_one = series.calendar, len(targets) == 1
    frequency = calendar.frequency
    returns = series.returns[within(calendar.periods, options)]
    if returns.isna().all(axis=None):
        raise InputError(
            f"{targets[0].name!r} has no return in the periods asked for. Check {option('start')}, "
            f"{option('end')} and the dates of any risk-free rate."
        )
    returns = returns.loc[returns.first_valid_index() :]

    slots = find_slots(columns, targets, options)
    taken = [*targets, *blank, *slots.reserved]
    excluded = find_all(columns, [name for name in options.exclude if name not in slots.spellings])
    if risk_free and not options.predictors:
        taken.append(risk_free)
    chosen = choose_shared(columns, [*taken, *excluded], list(slots.spellings), options, notes)
    transforms = find_transforms(columns, [*chosen, *slots.columns], options)
    lags = {find(columns, n): lag for n, lag in options.lags.items() if n not in slots.spellings}
    first_day = returns.index[0].start_time
    sampled = sample_shared(chosen, lags, transforms, calendar, first_day, options, notes)
    predictors = pd.DataFrame({name: s.values for name, s in sampled.items()}, returns.index)
    predictors = screened(predictors, returns, options, notes)
    sampled = {name: sampled[name] for name in predictors.columns}
    # Many targets share one solve only if they share every predictor.
    past_return = is_one if options.past_return is None else options.past_return
    own_past = options.own_past or not (is_one or sampled or slots.names or past_return)
    has_return = past_return and not own_past and not (is_one and targets[0] in excluded)
    if not (sampled or slots.names or own_past or has_return):
        raise OptionError(f"No predictor is left. Add one, or allow the {option('past_return')}.")

    # One target may have no gap. Several may, so only their first and last periods count.
    span = returns.mean(axis=1).ffill(limit_area="inside").rename("any target")
    needed = pd.concat([predictors, returns if is_one else span], axis=1)
    codes = {c.name: c.table.codes[c.heading] for c in columns if c.heading in c.table.codes}
    kept = complete_span(needed, series, codes, notes)
    last_dates = [
        column.values().index[-1]
        for column in chosen
        if column.name in sampled and sampled[column.name].frequency.per_year > frequency.per_year
    ]
    last_period, incomplete = last_row(needed, sampled, series, options)
    notes += describe_transforms(chosen, transforms)
    notes += describe_sampling(sampled, kept, frequency)
    if incomplete:
        notes.append(
            Note(
                f"The last row, {last_period}, is incomplete: it lacks {listing(incomplete)}.",
                "missing",
            )
        )
    if has_return and is_one:
        predictors = needed
    returns, predictors = (t.loc[kept].rename_axis(frequency.unit) for t in (returns, predictors))
    pinned = replace(
        options,
        target=_pinned_targets(targets, options),
        predictors=[*slots.names, *predictors.columns] or list(returns.columns),
        own_past=own_past,
        past_return=past_return,
    )
    predictors = predictors.rename(columns=series.new_names)
    names, table = predictors.columns, predictors
    add_return = has_return and not is_one
    if own_past or slots.names or add_return:
        own = own_predictors(returns, predictors, slots, transforms, series, pinned, add_return)
        names = max((each.columns for each in own.values()), key=len)
        table = {series.new_names.get(name, name): each for name, each in own.items()}
        if is_one:
            table = own[targets[0].name]
    if options.past_return is None and not (is_one or own_past):
        notes.append(
            Note(
                "With several targets, a target's own return is not a predictor, as it is for one. "
                f"To add it, pass {option('past_return')}; each target then takes its own solve.",
                "model",
            )
        )
    remark = " (the target's own return)" if has_return else ""
    notes += [
        Note(f"Predictors ({len(names)}): {listing(names)}{remark}.", "model"),
        Note(f"Sample: {len(kept):,} {frequency.name} periods, {kept[0]} to {kept[-1]}.", "sample"),
    ]
    returns = returns.rename(columns=series.new_names)
    return Reading(
        returns=returns.iloc[:, 0] if is_one else returns,
        predictors=table,
        account=tuple(notes),
        last_period=last_period,
        incomplete=incomplete,
        last_date=max([series.last_date, *last_dates]),
        codes=codes,
        options=options,
        pinned=pinned,
        files=_paths(sources),
        in_memory=any(map(is_table, sources)),
    )


def _sources(files: Source | Sequence[Source] | None) -> list[Source]:
    if isinstance(files, str | os.PathLike) or is_table(files):
        return [cast(Source, files)]
    return list(cast(Sequence[Source], files or ()))


def _paths(sources: Sequence[Source]) -> tuple[str, ...]:
    return tuple(os.fspath(source) for source in sources if isinstance(source, str | os.PathLike))


def _pinned_targets(targets: Sequence[Column], options: ReadOptions) -> Sequence[str]:
    """The targets by name. A long table's assets get their names from the column asked for."""
    if any(column.asset and column.name == column.asset for column in targets):
        return options.targets
    return [column.name for column in targets]


def _worked_line(periods: pd.PeriodIndex, horizon: int, execution_lag: int) -> list[Note]:
    if len(periods) <= horizon + execution_lag:
        return []
    known, first = periods[-1 - horizon - execution_lag], periods[-horizon]
    span = first if horizon == 1 else f"{first} to {periods[-1]}"
    return [Note(f"The predictors of {known} forecast the return of {span}.", "timing")]


def _target_columns(columns: list[Column], options: ReadOptions) -> list[Column]:
    if options.target is None and not options.welch_goyal:
        names = listing(column.name for column in columns if not column.is_text)
        raise OptionError(f"Name the column to forecast with {option('target')}: one of {names}.")
    targets = find_targets(columns, options) or [find(columns, f"{WELCH_GOYAL}:mkt")]
    is_market = any((column.file, column.heading) == (WELCH_GOYAL, "mkt") for column in targets)
    if is_market and (options.percent or options.prices or options.risk_free):
        raise OptionError(
            "The Welch-Goyal market return is already a decimal excess return. Leave out "
            f"{option('percent')}, {option('prices')} and {option('risk_free')}."
        )
    return targets
