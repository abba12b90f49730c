"""The columns of several files under one set of names."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.options import ReadOptions
from ridgeless.data.public.welch_goyal import welch_goyal
from ridgeless.errors import FileError, Note, OptionError, blaming
from ridgeless.tables.dated import Table, read_tables
from ridgeless.tables.frames import is_table
from ridgeless.tables.headings import key
from ridgeless.tables.names import find_place, split_names
from ridgeless.words import listing

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series
WELCH_GOYAL = "welch_goyal"
# What yfinance and its like give for each ticker. The closes come first, the better one leading.
BAR_FIELDS = (
    *("adjclose", "close", "open", "high", "low", "volume"),
    *("dividends", "stocksplits", "capitalgains"),
)


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a file, under the name by which options refer to it."""

    name: str  # The heading, after the file's name if another file has the same heading.
    heading: str
    file: str
    table: Table
    # Where a table holds several assets, what this column measures and for which of them.
    measure: str | None = None
    asset: str | None = None

    @property
    def field(self) -> str:
        """The heading without any asset's name."""
        return self.measure or self.heading

    @property
    def transform_code(self) -> str | None:
        """Its entry in the ``Transform:`` row of a FRED-MD file."""
        return self.table.transform_codes.get(self.heading)

    @property
    def is_text(self) -> bool:
        return self.heading in self.table.text

    @property
    def is_data(self) -> bool:
        """Whether it holds numbers that are used by default."""
        return not self.is_text and self.heading not in self.table.calendar

    @property
    def has_percent_signs(self) -> bool:
        return self.heading in self.table.percent_signs

    @property
    def spellings(self) -> tuple[str, ...]:
        """The names by which a user may refer to it."""
        return self.name, self.heading, f"{_stem(self.file)}:{self.heading}"

    def values(self) -> pd.Series:
        """The values that are not missing, by date."""
        if self.is_text:
            raise OptionError(f"Column {self.name!r} holds text. Choose a column of numbers.")
        if fault := self.table.faults.get(self.heading):
            raise FileError(f"Could not use {self.file}. {fault}")
        values = self.table.values[self.heading].rename(self.name)
        return values.dropna() if values.hasnans else values


def load_columns(
    sources: Sequence[Source], options: ReadOptions
) -> tuple[list[Column], list[Note]]:
    """Every column of the files, in order, and a note on each file."""
    tables: dict[str, Table] = {}
    unread = {key(sheet): sheet for sheet in options.sheets}
    for number, source in enumerate(sources, 1):
        file = f"table{number}" if is_table(source) else os.fspath(source)
        if file in tables:
            raise OptionError(f"{file} is listed twice. Give each file once.")
        with blaming(file):
            for sheet, table in read_tables(source, options):
                tables[f"{file}/{sheet}" if file in tables else file] = table
                unread.pop(key(sheet), None)
    if unread and len(options.sheets) > 1:
        raise OptionError(f"No file has a table in sheet {min(unread.values())!r}. Check the name.")
    if options.welch_goyal:
        data = welch_goyal(None if options.welch_goyal is True else options.welch_goyal)
        origin = "downloaded" if options.welch_goyal is True else Path(options.welch_goyal).name
        note = f"{origin}, {data.source}"
        tables[WELCH_GOYAL] = Table(data.predictors.to_timestamp(), notes=(note,))
    if not tables:
        raise OptionError("There is nothing to read. Give a file, or welch_goyal (--welch-goyal).")

    by_file = {file: [*table.values, *table.text] for file, table in tables.items()}
    counts = Counter(heading for listed in by_file.values() for heading in listed)
    stems = Counter(map(_stem, tables))
    columns = []
    notes = []
    for file, table in tables.items():
        prefix = _stem(file) if stems[_stem(file)] == 1 else file
        for heading in by_file[file]:
            name = heading if counts[heading] == 1 else f"{prefix}:{heading}"
            levels = table.levels.get(heading, ())
            is_bar = len(levels) == 2 and sum(key(level) in BAR_FIELDS for level in levels) == 1
            roles = sorted(levels, key=lambda level: key(level) not in BAR_FIELDS) if is_bar else ()
            columns.append(Column(name, heading, file, table, *roles))
        text = [f"text columns are not used: {listing(table.text)}"] if table.text else []
        if table.calendar:
            text.append(f"parts of the date are used only if named: {listing(table.calendar)}")
        facts = "; ".join([f"{len(table.values):,} dated rows", *table.notes, *text])
        notes.append(Note(f"{Path(file).name}: {facts}.", "file"))
    if options.date_column and not any(
        key(options.date_column) == key(table.values.index.name) for table in tables.values()
    ):
        raise OptionError(f"No file has dates headed {options.date_column!r}. Check the heading.")
    return columns, notes


def find(columns: Sequence[Column], name: str) -> Column:
    """The column of this name. Case and punctuation count only if they tell two apart."""
    return columns[find_place([column.spellings for column in columns], name)]


def find_all(columns: Sequence[Column], names: Iterable[str]) -> list[Column]:
    """The columns named, once each."""
    known = (name for column in columns for name in (column.name, column.heading))
    return list(dict.fromkeys(find(columns, name) for name in split_names(names, known)))


def matches(column: Column, pattern: str) -> bool:
    """Whether a pattern with ``*`` or ``?`` fits any of the column's spellings."""
    return any(headings.matches(pattern, name) for name in column.spellings)


def _stem(file: str) -> str:
    return Path(file).name.split(".")[0]
