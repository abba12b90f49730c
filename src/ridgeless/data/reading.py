"""`ridgeless.read`: returns and predictors on one calendar, from a user's files."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import NamedTuple, ParamSpec, cast

import pandas as pd

from ridgeless.data.asset_columns import AssetColumns
from ridgeless.data.asset_labels import asset_labels
from ridgeless.data.columns import WELCH_GOYAL, Column, Source, find, find_all, load_columns
from ridgeless.data.coverage import complete_span, describe_missing, last_row
from ridgeless.data.long_tables import widen
from ridgeless.data.options import ReadOptions
from ridgeless.data.per_asset import blank_matches, find_targets, find_templates, own_predictors
from ridgeless.data.predictors import (
    check_weekly,
    choose_shared,
    describe_sampling,
    describe_transforms,
    find_transforms,
    sample_shared,
    screen_predictors,
)
from ridgeless.data.sampling import Sampled
from ridgeless.data.span import within
from ridgeless.data.target import Target, read_targets
from ridgeless.errors import InputError, Note, OptionError, warn
from ridgeless.options import Options, PythonOnly, takes
from ridgeless.options import option as declare
from ridgeless.options.signatures import refuse_unknown
from ridgeless.tables.frames import is_table
from ridgeless.words import listing, option

_Keywords = ParamSpec("_Keywords")
_NO_OWN_RETURN = Note(
    "With several targets, a target's own return is not a predictor, as it is for one. "
    f"To add it, pass {option('past_return')}; each target then takes its own solve.",
    "model",
)


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """Returns and predictors ready for `ridgeless.backtest`, and how they were read.

    Attributes
    ----------
    returns : pandas.Series or DataFrame
        Decimal excess returns on a `PeriodIndex`. Only several targets may have gaps.
    predictors : pandas.DataFrame, or a dict of them by target
        On the same index: what was known at each period's end. No shared value is missing,
        unless they were read as `ragged`.
    account : tuple of Note
        Sentences on the frequency, span and units, and on what was left out and why.
    last_period : pandas.Period
        The last finished period that the files have a row for, complete or not.
    incomplete : tuple of str
        The columns that have no value in `last_period`. If there are any, `returns` and
        `predictors` end earlier unless `ragged`, and a forecast would lack the latest values.
    last_date : pandas.Timestamp
        The last date of the target or a faster predictor. It may lie in the next period.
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
    asset_labels : dict
        For each text column of a long table, such as a class, each target's first label.
    asset_columns : AssetColumns
        Its `table(name)` gives any column of numbers, such as a cost, by period and target.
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
    asset_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    asset_columns: AssetColumns | None = None

    @property
    def notes(self) -> tuple[Note, ...]:
        """The `account`, and a line that says which row forecasts which."""
        return self.notes_for(horizon=1, execution_lag=0)

    def notes_for(self, horizon: int, execution_lag: int) -> tuple[Note, ...]:
        """The `notes` for a backtest of this timing."""
        return (*self.account, *_timing_example(self.returns.index, horizon, execution_lag))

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
    loaded, notes = load_columns(sources, options)
    columns = widen(loaded, options, notes)
    roles = _assign_roles(columns, options, notes)
    target = read_targets(roles.targets, roles.risk_free, options)
    notes += target.notes
    frequency = target.calendar.frequency
    is_single = len(roles.targets) == 1
    returns = _returns_in_span(target, roles.targets[0].name, options)

    templates = find_templates(columns, roles.targets, options)
    excluded = find_all(columns, [n for n in options.exclude if n not in templates.spellings])
    taken = [*roles.targets, *roles.blank_targets, *templates.reserved, *excluded]
    if roles.risk_free and not options.predictors:
        taken.append(roles.risk_free)
    chosen = choose_shared(columns, taken, list(templates.spellings), options, notes)
    transforms = find_transforms(columns, [*chosen, *templates.columns], options)
    lags = {
        find(columns, name): lag
        for name, lag in options.lags.items()
        if name not in templates.spellings
    }
    first_day = returns.index[0].start_time
    sampled = sample_shared(chosen, lags, transforms, target.calendar, first_day, options, notes)
    predictors = pd.DataFrame({name: s.values for name, s in sampled.items()}, returns.index)
    for column in chosen:
        # A row of the target's own table has one date for both, and a lag settles the question.
        is_settled = column in lags or column.file == roles.targets[0].file
        if not is_settled and column.name in sampled:
            check_weekly(column, sampled[column.name], returns, target.calendar)
    predictors = screen_predictors(predictors, returns, options, notes)
    sampled = {name: sampled[name] for name in predictors.columns}

    # Many targets share one solve only if they share every predictor.
    past_return = is_single if options.past_return is None else options.past_return
    has_columns = bool(sampled or templates.names)
    own_past = options.own_past or not (is_single or has_columns or past_return)
    uses_return = past_return and not own_past and not (is_single and roles.targets[0] in excluded)
    if not (has_columns or own_past or uses_return):
        raise OptionError(f"No predictor is left. Add one, or allow the {option('past_return')}.")

    # One target may have no gap. Several may, so only their first and last periods count.
    any_target = returns.mean(axis=1).ffill(limit_area="inside").rename("any target")
    needed = pd.concat([predictors, returns if is_single else any_target], axis=1)
    codes = {c.name: c.table.codes[c.heading] for c in columns if c.heading in c.table.codes}
    kept = complete_span(needed.iloc[:, -1:] if options.ragged else needed, target, codes, notes)
    notes += describe_missing(predictors.loc[kept], frequency.unit)
    last_period, incomplete = last_row(needed, sampled, target, options)
    notes += describe_transforms(chosen, transforms)
    notes += describe_sampling(sampled, kept, frequency)
    if incomplete:
        message = f"The last row, {last_period}, is incomplete: it lacks {listing(incomplete)}."
        notes.append(Note(message, "missing"))

    if uses_return and is_single:
        predictors = needed
    returns = returns.loc[kept].rename_axis(frequency.unit)
    predictors = predictors.loc[kept].rename_axis(frequency.unit)
    pinned = replace(
        options,
        target=_pinned_targets(roles.targets, options),
        predictors=[*templates.names, *predictors.columns] or list(returns.columns),
        own_past=own_past,
        past_return=past_return,
    )
    predictors = predictors.rename(columns=target.new_names)
    names = predictors.columns
    add_return = uses_return and not is_single
    if own_past or templates.names or add_return:
        own = own_predictors(returns, predictors, templates, transforms, target, pinned, add_return)
        names = max((table.columns for table in own.values()), key=len)
        if is_single:
            predictors = own[roles.targets[0].name]
        else:
            predictors = {target.new_names.get(name, name): table for name, table in own.items()}

    if options.past_return is None and not (is_single or own_past):
        notes.append(_NO_OWN_RETURN)
    remark = " (the target's own return)" if uses_return else ""
    notes += [
        Note(f"Predictors ({len(names)}): {listing(names)}{remark}.", "model"),
        Note(f"Sample: {len(kept):,} {frequency.name} periods, {kept[0]} to {kept[-1]}.", "sample"),
    ]
    returns = returns.rename(columns=target.new_names)
    by_name = {target.new_names.get(column.name, column.name): column for column in roles.targets}
    return Reading(
        returns=returns.iloc[:, 0] if is_single else returns,
        predictors=predictors,
        account=tuple(notes),
        last_period=last_period,
        incomplete=incomplete,
        last_date=_last_date(target, chosen, sampled),
        codes=codes,
        options=options,
        pinned=pinned,
        files=_paths(sources),
        in_memory=any(map(is_table, sources)),
        asset_labels=asset_labels(loaded, by_name, options.id),
        asset_columns=AssetColumns(columns, by_name, target),
    )


class _Roles(NamedTuple):
    """The columns that are not predictors."""

    targets: list[Column]
    blank_targets: list[Column]  # A pattern matched them, but they have no values.
    risk_free: Column | None


def _assign_roles(columns: list[Column], options: ReadOptions, notes: list[Note]) -> _Roles:
    targets = _target_columns(columns, options)
    blank = blank_matches(targets, options)
    if blank:
        message = f"Targets left out for having no values: {listing(c.name for c in blank)}."
        notes.append(warn("left_out", message))
    risk_free = find(columns, options.risk_free) if options.risk_free else None
    return _Roles([column for column in targets if column not in blank], blank, risk_free)


def _returns_in_span(target: Target, name: str, options: ReadOptions) -> pd.DataFrame:
    """The returns between `start` and `end`, from the first period that has one."""
    returns = target.returns[within(target.calendar.periods, options)]
    if returns.isna().all(axis=None):
        raise InputError(
            f"{name!r} has no return in the periods asked for. Check {option('start')}, "
            f"{option('end')} and the dates of any risk-free rate."
        )
    return returns.loc[returns.first_valid_index() :]


def _last_date(
    target: Target, predictors: Sequence[Column], sampled: dict[str, Sampled]
) -> pd.Timestamp:
    """The date of the last value of the target, or of a predictor that is more frequent."""
    per_year = target.calendar.frequency.per_year
    dates = [
        column.values().index[-1]
        for column in predictors
        if column.name in sampled and sampled[column.name].frequency.per_year > per_year
    ]
    return max([target.last_date, *dates])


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


def _timing_example(periods: pd.PeriodIndex, horizon: int, execution_lag: int) -> list[Note]:
    """A note that says, with real dates, which row forecasts which."""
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
