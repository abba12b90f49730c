"""What users pass to a comparison, as track records: results, folders, files and returns."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ridgeless.data.checks.units import require_decimals
from ridgeless.data.frames import numeric_table
from ridgeless.data.periods import Sample, find_frequency, to_periods
from ridgeless.errors import InputError, LimitError, OptionError, blaming
from ridgeless.studies.compare.folders import open_result
from ridgeless.studies.compare.record import TrackRecord
from ridgeless.studies.result import Result
from ridgeless.tables.frames import is_table

MOST_RESULTS = 500
# A fair strategy that loses this rarely would have a Sharpe ratio of 1.6 in each single period.
_FEWEST_LOSSES = 0.05


def named_entries(results: object, names: Sequence[str] | None) -> dict[Hashable, object]:
    """Each entry under its name. A folder or file that has none takes its own."""
    if isinstance(results, Mapping | pd.DataFrame):
        labels, entries = list(results), [entry for _, entry in results.items()]
    elif isinstance(results, list | tuple):
        labels, entries = _own_names(results), list(results)
    else:
        raise InputError(
            f'compare got a {type(results).__name__}. Pass results by name, as in {{"mine": first, '
            '"theirs": second}, or a list of output folders.'
        )
    if len(entries) < 2:
        raise InputError(f"A comparison takes at least two results, and got {len(entries)}.")
    if len(entries) > MOST_RESULTS:
        raise LimitError(
            f"A comparison takes at most {MOST_RESULTS} results, and got {len(entries):,}. Pass "
            "the best of them, and declare them all with trials."
        )
    if names is not None:
        if len(names) != len(entries):
            raise OptionError(f"names has {len(names)} for {len(entries)} results. Give one each.")
        labels = list(names)
    shown = pd.Index([str(label) for label in labels])
    if shown.has_duplicates:
        raise InputError(
            f"Two results are named {shown[shown.duplicated()][0]!r}. Give each its own name, with "
            "names (--names) for folders."
        )
    return dict(zip(labels, entries, strict=True))


def track_record(name: Hashable, entry: object, check_units: bool = True) -> TrackRecord:
    """The record of anything that a comparison takes."""
    if isinstance(entry, str | os.PathLike):
        entry = open_result(Path(entry).expanduser())
    with blaming(repr(str(name))):
        if isinstance(entry, TrackRecord):
            return entry
        if isinstance(entry, Result) and (record := entry._track_record()) is not None:
            return record
        if isinstance(entry, pd.Series) or is_table(entry):
            return _of_returns(entry, str(name), check_units)
        raise InputError(
            f"It is a {type(entry).__name__} without a record of trades. Pass a result of "
            "evaluate, backtest, adaptive or cross_section, its folder, or a Series of returns. "
            "Run a study that was saved in format 1 again."
        )


def _own_names(entries: Sequence[object]) -> list[Hashable]:
    """The shortest ends of the paths that tell them apart. Anything else is numbered."""
    paths = [Path(os.path.abspath(each)) for each in entries if isinstance(each, str | os.PathLike)]  # noqa: PTH100
    if len(paths) < len(entries):
        return [f"result {place + 1}" for place in range(len(entries))]
    parts = [(path if path.is_dir() else path.parent / path.stem).parts for path in paths]
    for depth in range(1, max(map(len, parts), default=0)):
        names: list[Hashable] = ["/".join(own[-depth:]) for own in parts]
        if len(set(names)) == len(set(parts)):
            break
    else:
        names = [path.name for path in paths]
    # The same folder twice is a fair check of a script.
    repeats = [names[:place].count(name) for place, name in enumerate(names)]
    return [f"{name} ({n + 1})" if n else name for name, n in zip(names, repeats, strict=True)]


def _of_returns(source: object, name: str, check_units: bool) -> TrackRecord:
    table = numeric_table(source, "returns")
    if table.shape[1] != 1:
        raise InputError(f"It has {table.shape[1]} columns. Pass each as a result of its own.")
    frequency = find_frequency(table.index, "returns")
    periods = to_periods(table.index, frequency, "returns")
    returns = pd.DataFrame({name: table.iloc[:, 0].to_numpy()}, periods)
    net = returns[name]
    varies = net.nunique() > 1
    if check_units and varies:
        labels = pd.Series(table.index, periods)
        require_decimals(Sample(returns, returns[[]], labels, frequency.name, frequency.per_year))
    record = TrackRecord(
        trades=net.to_frame("net"), frequency=frequency.name, periods_per_year=frequency.per_year
    )
    if varies and (net < 0).sum() < _FEWEST_LOSSES * (net != 0).sum():
        why = "it hardly ever loses, as if it knew the future or were not an excess return"
        return replace(record, doubt=why)
    return record
