"""Track records on their common periods, once it is clear that they are of the same thing."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.periods import FREQUENCIES, to_periods
from ridgeless.errors import InputError
from ridgeless.report.text import counted
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.compare.record import TrackRecord
from ridgeless.words import listing

# How far the same returns may lie apart, in standard deviations. Files round them, and the mean of
# a panel moves a little when a few stocks are left out.
_ROUNDED_RETURNS = 0.005
_SAME_MARKET = 0.1

Records = Mapping[Hashable, TrackRecord]


def on_common_periods(records: Records) -> dict[Hashable, TrackRecord]:
    """The records, cut to the periods in which all have a return, and none that overlaps."""
    _check_frequencies(records)
    dated = {name: _by_period(record) for name, record in records.items()}
    known = {name: record.trades["net"].dropna().index for name, record in dated.items()}
    first, *others = known.values()
    common = first
    for periods in others:
        common = common.intersection(periods)
    span = next(iter(records.values())).span
    common = common[::span]
    if len(common) < FEWEST_FORECASTS:
        shortest = sorted(known.items(), key=lambda item: len(item[1]))
        shown = [f"{str(name)!r} {_extent(periods)}" for name, periods in shortest]
        apart = " whose returns do not overlap" if span > 1 else ""
        raise InputError(
            f"The results have {len(common)} dates in common{apart}, and a comparison takes at "
            f"least {FEWEST_FORECASTS}: {listing(shown)}. Leave one out, or run them on the same "
            "dates."
        )
    cut = {name: _reindexed(record, common) for name, record in dated.items()}
    _check_targets(cut)
    return {name: _whole_returns(record) for name, record in cut.items()}


def _extent(periods: pd.Index) -> str:
    return f"runs from {periods[0]} to {periods[-1]}" if len(periods) else "has no return"


def _tables(record: TrackRecord) -> dict[str, pd.DataFrame]:
    return {name: each for name, each in vars(record).items() if isinstance(each, pd.DataFrame)}


def _by_period(record: TrackRecord) -> TrackRecord:
    """The record on periods, so that the first and the last day of a month join."""
    frequency = FREQUENCIES[record.frequency]
    tables = {
        name: table.set_axis(to_periods(table.index, frequency, "returns").rename("time"))
        for name, table in _tables(record).items()
    }
    return replace(record, **tables)


def _reindexed(record: TrackRecord, periods: pd.Index) -> TrackRecord:
    return replace(record, **{name: t.reindex(periods) for name, t in _tables(record).items()})


def _whole_returns(record: TrackRecord) -> TrackRecord:
    """The record of rows a span apart, as if all the capital were traded on them."""
    if record.span == 1:
        return record
    trades = record.trades.copy()
    trades[trades.columns.drop("ic", errors="ignore")] *= record.span
    return replace(record, trades=trades, periods_per_year=record.periods_per_year / record.span)


def _check_frequencies(records: Records) -> None:
    (first, known), *others = records.items()
    for name, record in others:
        if record.frequency != known.frequency:
            raise InputError(
                f"The results differ in frequency: {str(first)!r} is {known.frequency} and "
                f"{str(name)!r} is {record.frequency}. Run them at the same frequency."
            )
        if record.span != known.span:
            raise InputError(
                f"The returns of {str(first)!r} span {counted(known.span, 'period')}, and those of "
                f"{str(name)!r} span {record.span}. Run them on the same target."
            )


def _target(record: TrackRecord) -> pd.DataFrame | None:
    return record.trades[["market"]] if "market" in record.trades else record.returns


def _kind(record: TrackRecord) -> str:
    if record.returns is None:
        return "chooses among stocks"
    assets = record.returns.shape[1]
    return "times one asset" if assets == 1 else f"times {assets} assets"


def _check_targets(records: Records) -> None:
    """Refuse results on different returns. A plain Series does not say what it trades."""
    known = [name for name, record in records.items() if _target(record) is not None]
    for name in known[1:]:
        if found := _mismatch(records[known[0]], records[name]):
            raise InputError(
                f"{str(known[0])!r} and {str(name)!r} have different targets: {found}. Run both on "
                "the same returns. To compare them as investments anyway, pass their returns as "
                "Series."
            )


def _mismatch(first: TrackRecord, second: TrackRecord) -> str:
    if _kind(first) != _kind(second):
        return f"one {_kind(first)}, and the other {_kind(second)}"
    own, other = _target(first), _target(second)
    assert own is not None and other is not None
    if own.shape[1] > 1:
        if len(alone := own.columns.symmetric_difference(other.columns)):
            return f"only one has the asset {alone[0]!r}"
        other = other.sort_index(axis=1)
        own = own.sort_index(axis=1)
    is_stocks = first.returns is None
    allowed = own.std().to_numpy() * (_SAME_MARKET if is_stocks else _ROUNDED_RETURNS)
    rows, columns = np.nonzero(np.abs(own.to_numpy() - other.to_numpy()) > allowed)
    if not len(rows):
        return ""
    row, column = rows[0], columns[0]
    subject = "the return" if own.shape[1] == 1 else f"the return of {own.columns[column]!r}"
    return (
        f"in {own.index[row]} {'the mean return of the stocks' if is_stocks else subject} is "
        f"{own.iat[row, column]:.3%} in one and {other.iat[row, column]:.3%} in the other"
    )
