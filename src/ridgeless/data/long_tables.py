"""Reshaping of a long table, with a row for each date and asset, to a column for each asset."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.checks.rolls import possible_labels
from ridgeless.data.columns import Column
from ridgeless.data.options import ReadOptions
from ridgeless.data.span import span_days
from ridgeless.errors import FileError, LimitError, Note, OptionError
from ridgeless.tables.dated import Table
from ridgeless.tables.headings import key
from ridgeless.words import listing, option

_LEAST_REPEATED_DATES = 0.3
_LEAST_REPEATED_GROUPS = 0.1
_MOST_GROUPS = 100
_MOST_CELLS = 100_000_000
# Jensen, Kelly and Pedersen's factor files say how each portfolio was built.
_PORTFOLIO_FACTS = re.compile(r"nstocks(min)?|ncountries|direction")


def widen(columns: Sequence[Column], options: ReadOptions, notes: list[Note]) -> list[Column]:
    """The columns, with those of each long table split by asset.

    The target's take the assets' names, and the others are named as ``carry_GOLD``. A column that
    is the same for all assets on every date stays one.
    """
    by_file: dict[str, list[Column]] = {}
    for column in columns:
        by_file.setdefault(column.file, []).append(column)
    if options.id and not any(_is_named(column, [options.id]) for column in columns):
        names = listing(column.name for column in columns)
        raise OptionError(f"No column is named {options.id!r}. Check {option('id')}: {names}.")
    wide = []
    for own in by_file.values():
        identifier = _identifier(own, options)
        if identifier is None:
            wide += own
            continue
        has_target = any(_is_named(column, options.targets) for column in columns)
        wide += _split(own, identifier, options, has_target)
        notes.append(
            Note(
                f"{Path(own[0].file).name} has a row for each date and {identifier.name!r}.", "file"
            )
        )
    counts = Counter(column.name for column in wide)
    return [
        replace(c, name=f"{Path(c.file).stem}:{c.name}") if c.asset and counts[c.name] > 1 else c
        for c in wide
    ]


def _is_named(column: Column, names: Sequence[str]) -> bool:
    return any(key(name) == key(spelling) for name in names for spelling in column.spellings)


def _labels(column: Column) -> pd.Series:
    return column.table.labels_of(column.heading)


def _identifier(columns: Sequence[Column], options: ReadOptions) -> Column | None:
    """The column that tells a date's rows apart, or None if the table is wide."""
    named = [column for column in columns if options.id and _is_named(column, [options.id])]
    if named:
        return named[0]
    dates = columns[0].table.values.index
    if not len(dates) or dates.duplicated().mean() < _LEAST_REPEATED_DATES:
        return None
    days = pd.factorize(dates)[0]
    candidates = [c for c in columns if c.is_text or headings.is_label(c.heading)]
    codes = {column: pd.factorize(_labels(column))[0] for column in candidates}
    # A few repeated rows are reported later, by name.
    unique = [
        column
        for column, code in codes.items()
        if pd.Index(code * (days.max() + 1) + days).duplicated().mean() < 0.01
        and code.max() < len(dates) / 2
    ]
    # A ticker and a company's name may both do, if they agree.
    if unique and all(np.array_equal(codes[column], codes[unique[0]]) for column in unique):
        return unique[0]
    if not candidates:
        return None
    raise FileError(
        f"Dates repeat in {columns[0].file}, as in a table with a row for each date and asset. "
        f"Name the column of assets with {option('id')}: one of "
        f"{listing(column.name for column in unique or candidates)}."
    )


def _split(
    columns: Sequence[Column], identifier: Column, options: ReadOptions, has_target: bool
) -> list[Column]:
    table, file = identifier.table, identifier.file
    rows, days = pd.factorize(table.values.index, sort=True)
    labels = _asset_names(identifier, rows)
    places, assets = pd.factorize(labels, sort=True)
    _check_rows(identifier, rows * len(assets) + places, labels, options)
    fields = [c for c in columns if c is not identifier and _is_wanted(c, options)]
    if len(days) * len(assets) * len(fields) > _MOST_CELLS:
        raise LimitError(
            f"{file} has {len(assets):,} assets, {len(days):,} dates and {len(fields):,} columns, "
            f"over {_MOST_CELLS:,} cells. Name fewer {option('predictors')}, or choose among "
            "stocks with cross-section."
        )
    wide = []
    for column in fields:
        grid = np.full((len(days), len(assets)), np.nan)
        grid[rows, places] = table.values[column.heading].to_numpy()
        is_target = _is_named(column, options.targets)
        highest, lowest = np.fmax.reduce(grid, axis=1), np.fmin.reduce(grid, axis=1)
        has_several_assets = (np.count_nonzero(~np.isnan(grid), axis=1) > 1).any()
        if not is_target and has_several_assets and np.array_equal(highest, lowest, equal_nan=True):
            shared = _table(column, pd.DataFrame({column.heading: highest}, days))
            wide.append(replace(column, table=shared))
            continue
        takes_asset_name = is_target or (len(fields) == 1 and not has_target)
        names = [asset if takes_asset_name else f"{column.heading}_{asset}" for asset in assets]
        split = _table(column, pd.DataFrame(grid, days, names))
        beside = possible_labels(table).groupby(places) if is_target and options.prices else None
        for place, (name, asset) in enumerate(zip(names, assets, strict=True)):
            own = split
            if beside is not None:
                own = _table(column, split.values[[name]])
                own_labels = beside.get_group(place)
                own_labels = own_labels[~own_labels.index.duplicated()].reindex(days)
                own = replace(own, labels=own_labels)
            wide.append(Column(name, name, file, own, column.heading, asset))
    return wide


def _asset_names(identifier: Column, days: np.ndarray) -> np.ndarray:
    """Each row's asset. A name that recurs on each date, as in two countries, gets a prefix."""
    names = _labels(identifier).astype(str).to_numpy()

    def repeated(labels: np.ndarray) -> float:
        return float(pd.MultiIndex.from_arrays([days, labels]).duplicated().mean())

    if repeated(names) > _LEAST_REPEATED_GROUPS:
        for _, groups in identifier.table.labels.items():
            joined = groups.astype(str).to_numpy(object) + "_" + names.astype(object)
            if groups.nunique() <= _MOST_GROUPS and not repeated(joined):
                return joined
    return names


def _is_wanted(column: Column, options: ReadOptions) -> bool:
    """Whether a column of a long table is worth the memory of splitting it."""
    named = [*options.targets, *options.predictors, *filter(None, [options.risk_free])]
    named += [*options.exclude, *options.lags, *options.transforms]
    if column.is_text:
        return False
    if any(key(part).startswith(key(column.heading)) for n in named for part in n.split(",")):
        return True
    is_fact = headings.is_label(column.heading) or _PORTFOLIO_FACTS.fullmatch(key(column.heading))
    return column.is_data and not is_fact


def _check_rows(
    identifier: Column, cells: np.ndarray, labels: np.ndarray, options: ReadOptions
) -> None:
    """Between `start` and `end`, each row must name an asset, and once a date."""
    dates = identifier.table.values.index
    asked = dates.slice_indexer(*span_days(options))
    is_wrong = (pd.Index(cells).duplicated() | (labels == ""))[asked]
    if is_wrong.any():
        day = dates[asked][is_wrong][0]
        label = labels[asked][is_wrong][0]
        found = f"two rows for {label!r}" if label else f"a row without its {identifier.name!r}"
        raise FileError(
            f"{identifier.file} has {found} on {day:%Y-%m-%d}. Correct it, or check {option('id')}."
        )


def _table(column: Column, values: pd.DataFrame) -> Table:
    """A table of columns that were all cut from this one, and share its faults and its unit."""
    source = column.table
    names = list(values.columns)
    faults = source.faults.get(column.heading)
    return Table(
        values.rename_axis(source.values.index.name),
        faults=dict.fromkeys(names, faults) if faults else {},
        percent_signs=frozenset(names if column.has_percent_signs else ()),
        last_date=source.last_date,
    )
