"""`Records`: a table's columns in the order of its rows, as numbers, labels or dates."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.errors import FileError, OptionError, blaming
from ridgeless.files import read_bytes
from ridgeless.tables import cells, columns, numerals
from ridgeless.tables.cells import Faults, Spellings
from ridgeless.tables.date_columns import holds_dates
from ridgeless.tables.days import joined_parts, read_days
from ridgeless.tables.headings import DATE_HEADINGS, date_parts, is_date_heading, key
from ridgeless.tables.layout import Layout, find_layout
from ridgeless.tables.names import find_place
from ridgeless.tables.numerals import cell_text
from ridgeless.tables.opening import open_sheets
from ridgeless.tables.options import Defaults, TableOptions, side_of_span
from ridgeless.tables.remarks import skip_undated, without_remarks
from ridgeless.tables.sheets import Body, Cell, Cells, Row, Sheet

_NO_TABLE = "It has no header with rows under it. Give it a row of names, then the data."
_MOST_UNDATED_CELLS = 3_000_000
_CELLS_CONVERTED_EARLY = 4_000_000


@dataclass(frozen=True, eq=False)
class Records:
    """The columns of a table, in the order of its rows. Threads may load columns at once."""

    file: str
    layout: Layout
    body: Body
    options: TableOptions
    spellings: Spellings = field(default_factory=dict)  # Words for a number, in any column.
    counts_from_1904: bool = False
    kept: np.ndarray | None = None  # The body's rows, if not all of them.
    notes: tuple[str, ...] = ()
    is_outside: np.ndarray | None = None  # Of each row: whether it is outside `start` and `end`.
    _samples: dict[str, list[Cell]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.body.rows if self.kept is None else len(self.kept)

    @property
    def names(self) -> list[str]:
        return list(self.layout.positions)

    def find(self, name: str) -> str:
        """The heading that a typed name refers to."""
        return self.names[find_place([[heading] for heading in self.names], name)]

    def row_number(self, row: int) -> int:
        """The number that a spreadsheet would show beside this row."""
        return int(row if self.kept is None else self.kept[row]) + self.layout.number + 1

    def is_text(self, name: str) -> bool:
        """Whether the column holds words or dates, not numbers."""
        return not self._is_numeric(name) and name not in self._marks

    def holds_dates(self, name: str) -> bool:
        """Whether the column holds dates, even as numbers such as 20131031."""
        return holds_dates(self._cells(name), name)

    def has_percent_signs(self, name: str) -> bool:
        """Whether the column's numbers are written as ``4.7%``."""
        return name not in self._plain and cells.has_percent_signs(self._sample(name))

    def numbers(self, name: str) -> np.ndarray:
        """float64 values, NaN where one is missing. It may be the user's array: do not write."""
        if self.is_text(name):
            raise OptionError(f"Column {name!r} holds text. Choose a column of numbers.")
        with blaming(self.file):
            self.check_widths()
            values, faults = self.numbers_and_faults(name)
            if message := self.first_fault(name, faults):
                raise FileError(message)
        return values

    def numbers_and_faults(self, name: str) -> tuple[np.ndarray, Faults]:
        """A column of numbers with NaN for its unreadable cells, and those cells."""
        plain = self._plain.get(name)
        if plain is not None and len(plain) == len(self) and self._marks[name] == ".":
            return plain, cells.NO_FAULTS
        column = self._cells(name)
        if self._is_numeric(name):
            return column.to_numpy(float, na_value=np.nan), cells.NO_FAULTS
        spellings = {**self.spellings, **cells.spellings_for(self._sample(name))}
        return cells.column_numbers(column, self._marks[name], spellings)

    def first_fault(self, name: str, faults: Faults) -> str | None:
        """A sentence on the first of these unreadable cells that is between `start` and `end`."""
        if self.is_outside is not None:
            faults = faults.at(~self.is_outside[faults.rows])
        if not len(faults.rows):
            return None
        [cell] = columns.as_list(columns.take(self._cells(name), faults.rows[:1]))
        heading = cell_text(self.layout.header[self.layout.positions[name]]).strip()
        number = self.row_number(faults.rows[0])
        return f"In row {number}, column {heading!r}, {str(cell)[:60]!r} {faults.reasons[0]}"

    def labels(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The column as codes and sorted labels. An empty cell's code is -1."""
        codes, distinct = columns.distinct(self._cells(name))
        written = (cell_text(cell).strip() for cell in columns.as_list(distinct))
        texts = np.array([*(unicodedata.normalize("NFKC", text) for text in written), ""], object)
        places, labels = pd.factorize(texts, sort=True)
        return places[codes] - 1, labels[1:]

    def date_heading(self) -> str | None:
        """The column named as the dates, or the first that plainly holds dates, if any."""
        if self.options.date_column:
            return self.find(self.options.date_column)
        own = [name for name in self.names if key(name) in DATE_HEADINGS]
        own.sort(key=lambda name: key(name) != "eom")
        years = [name for name in self.names if self.date_parts(name)]
        others = [name for name in self.names if is_date_heading(name)]
        for name in dict.fromkeys([*own, *years, *others, *self.names]):
            if name in years and self._are_calendar_parts(name):
                return name
            if (name in others or self.is_text(name)) and self.holds_dates(name):
                return name
        return None

    def date_parts(self, name: str) -> list[str]:
        """The columns of months and days that complete this column of years."""
        places = date_parts(self.layout.header, self.layout.positions[name])
        return [other for other, at in self.layout.positions.items() if at in places]

    def dated(self, name: str) -> tuple["Records", np.ndarray]:
        """The rows that this column dates, and their days. Totals and remarks are left out."""
        with blaming(self.file):
            return self.dated_at(self.layout.positions[name])

    def dated_at(self, position: int) -> tuple["Records", np.ndarray]:
        """The same as `dated`, for a column given by position, since it may have no heading."""
        labels = self.date_labels(position)
        days, notes = read_days(labels, self.options.day_first, self.counts_from_1904)
        is_kept = ~np.isnat(days)
        sides = side_of_span(days, self.options)
        if not is_kept.all():
            notes += skip_undated(self, position, labels, is_kept, sides)
        ragged = [row for row in self._ragged if sides[row]]
        if ragged:
            is_kept[ragged] = False
            number = self.row_number(ragged[0])
            notes.append(f"rows of a wrong width outside the span are not used, from row {number}")
        records = self if is_kept.all() else self.keeping(np.flatnonzero(is_kept))
        is_outside = sides[is_kept] != 0 if sides.any() else None
        records = replace(records, notes=(*self.notes, *notes), is_outside=is_outside)
        records.check_widths()
        return records, days[is_kept]

    def date_labels(self, position: int) -> Cells:
        """The cells that date the rows: this column's, joined to any months and days."""
        parts = date_parts(self.layout.header, position)
        if not parts:
            return self.cells_at(position)
        return joined_parts([self.cells_at(at) for at in (position, *parts)])

    def check_widths(self) -> None:
        """Refuse a row with too many or too few cells, whose numbers would be in wrong columns."""
        if self._ragged:
            row, written = min(self._ragged.items())
            raise FileError(
                f"Row {self.row_number(row)} has {len(written)} cells where {self.body.width} were "
                "expected. Look for a line that is cut short, or a number with a comma that is "
                "not in quotation marks."
            )

    def cells_at(self, position: int) -> Cells:
        """The raw cells of the column at this position."""
        column = self.body.load(position)
        return column if self._selection is None else columns.take(column, self._selection)

    def whole_rows(self, rows: np.ndarray) -> list[Row]:
        """These rows as they were written."""
        if len(rows) * len(self.layout.header) > _MOST_UNDATED_CELLS:
            raise FileError("Many rows have no date. Date them or delete them.")
        places = rows if self.kept is None else self.kept[rows]
        loaded = (self.body.load(at) for at in range(len(self.layout.header)))
        table = zip(*(columns.as_list(columns.take(each, places)) for each in loaded), strict=True)
        return [self.body.ragged.get(at, row) for at, row in zip(places, table, strict=True)]

    def keeping(self, rows: np.ndarray) -> "Records":
        """These records with only the given rows."""
        return replace(self, kept=rows if self.kept is None else self.kept[rows], is_outside=None)

    def without(self, rows: Sequence[int] | np.ndarray) -> "Records":
        """These records without the given rows."""
        return self.keeping(np.delete(np.arange(len(self)), rows)) if len(rows) else self

    def blank_rows(self, positions: Sequence[int]) -> np.ndarray:
        """The rows that have nothing in these columns."""
        rows = np.flatnonzero(columns.is_among(self.cells_at(positions[0]), columns.BLANK))
        for at in positions[1:]:
            if not len(rows):
                break
            rows = rows[columns.is_among(columns.take(self.cells_at(at), rows), columns.BLANK)]
        return rows

    @cached_property
    def _selection(self) -> np.ndarray | slice | None:
        """`kept`, as a slice where that saves a copy of every column."""
        kept = self.kept
        if kept is not None and len(kept) and kept[-1] - kept[0] + 1 == len(kept):
            return slice(int(kept[0]), int(kept[-1]) + 1)
        return kept

    @cached_property
    def _ragged(self) -> Mapping[int, Row]:
        """The rows of a wrong width that hold numbers. A date alone is a period not filled in."""
        shortest = 2 if self.layout.date_position >= 0 else 1
        ragged = {
            at: row
            for at, row in self.body.ragged.items()
            if len(row) >= shortest and any(map(numerals.is_number, row))
        }
        if self.kept is None or not ragged:
            return ragged
        rows = np.flatnonzero(np.isin(self.kept, list(ragged)))
        return {int(row): ragged[self.kept[row]] for row in rows}

    def _cells(self, name: str) -> Cells:
        if not self.file:
            return self.cells_at(self.layout.positions[name])
        with blaming(self.file):
            return self.cells_at(self.layout.positions[name])

    def _is_numeric(self, name: str) -> bool:
        return self.layout.positions[name] in self.body.numeric

    def _are_calendar_parts(self, name: str) -> bool:
        """Whether years and months date the rows, unlike a year of building and a month of sale."""
        labels = self.date_labels(self.layout.positions[name])
        days, _ = read_days(labels, self.options.day_first, self.counts_from_1904)
        is_dated = ~np.isnat(days)
        return is_dated.mean() > 0.9 and len(pd.unique(days[is_dated])) >= 6

    def _sample(self, name: str) -> list[Cell]:
        """The first filled cells, unless the column is stored as numbers."""
        if self._is_numeric(name):
            return []
        if name not in self._samples:
            # CRSP's returns may begin with thousands of letters, and a share class has no more.
            column = self._cells(name)
            words = [*self.spellings, *map(str.upper, self.spellings)]
            first = columns.first_filled(column, words)
            self._samples[name] = first or (columns.first_filled(column) if words else [])
        return self._samples[name]

    @cached_property
    def _plain(self) -> dict[str, np.ndarray]:
        """The first values of each column that begins with nothing but numbers such as -1.5.

        Such a column needs no sample, which is what makes a clean file quick to read.
        """
        rows = max(1000, _CELLS_CONVERTED_EARLY // max(len(self.layout.positions), 1))
        if self.layout.is_typed:
            return {}
        found = {}
        for name, at in self.layout.positions.items():
            if (values := cells.plain_numbers(self.cells_at(at), rows)) is not None:
                found[name] = values
        return found

    @cached_property
    def _marks(self) -> dict[str, str | None]:
        """The decimal mark of each column of numbers."""
        written = [name for name in self.names if not self._is_numeric(name)]
        marks = self._marks_of([name for name in written if name not in self._plain])
        has_commas = any("," in str(cell) for name in marks for cell in self._sample(name))
        if has_commas or set(marks.values()) - {"."}:
            return self._marks_of(written)  # 1.234 may be over a thousand after all.
        return marks | dict.fromkeys(self._plain, ".")

    def _marks_of(self, names: Sequence[str]) -> dict[str, str | None]:
        samples = {name: self._sample(name) for name in names}
        # Dates such as 2020.01 must not pass for numbers with a decimal point.
        dates = {name: samples.pop(name) for name in names if is_date_heading(name)}
        marks = cells.decimal_marks(dates, self.spellings)
        return marks | cells.decimal_marks(samples, self.spellings)


def records_of(
    sheet: Sheet,
    layout: Layout,
    options: TableOptions,
    file: str = "",
    spellings: Spellings | None = None,
) -> Records:
    """The table that stands in this sheet with this layout."""
    body = sheet.body(layout.number, layout.header)
    return Records(
        file, layout, body, options, spellings or {}, sheet.counts_from_1904, notes=layout.notes
    )


def read_records(
    source: object,
    options: TableOptions | None = None,
    named: Sequence[str] = (),
    spellings: Spellings | None = None,
) -> Records:
    """Find a table's header, and make its columns ready to load. It need have no dates.

    Parameters
    ----------
    source : path or table
        A file of any format that is read, a folder of Parquet files, or a table in memory.
    options : ReadOptions, optional
        Its `sheet`, `encoding`, `date_column`, `day_first`, `start` and `end` count.
    named : sequence of str
        Headings that the table should have. They show its sheet and its header.
    spellings : mapping, optional
        Words in lower case that stand for a number, or for NaN, in a column of numbers.
    """
    options = options or Defaults()
    named = [*named, *filter(None, [options.date_column])]
    file = "table1"
    if isinstance(source, str | os.PathLike):
        file = os.fspath(source)
        if not Path(file).expanduser().exists():
            read_bytes(file, 0)  # It raises the usual message.
    with blaming(file):
        sheet, layout = _best_sheet(source, options, named)
        if len(layout.positions) < 2:
            raise FileError("It has fewer than two named columns. Check its header and separator.")
        records = records_of(sheet, layout, options, file, spellings)
        if not len(records):
            raise FileError(_NO_TABLE)
        return records if sheet.is_typed else without_remarks(records)


def _best_sheet(
    source: object, options: TableOptions, named: Sequence[str]
) -> tuple[Sheet, Layout]:
    """The first sheet with the most of the named headings."""
    sheets = open_sheets(source, options, loads_all=False)
    wanted = set(map(key, named))
    tables = []
    for name in asked_sheets(list(sheets), options):
        sheet = sheets[name]()
        if layout := find_layout(sheet, named):
            tables.append((len(wanted & set(map(key, layout.positions))), name, sheet, layout))
            if tables[-1][0] == len(wanted):
                break
    if not tables:
        raise FileError(_NO_TABLE)
    _, name, sheet, layout = max(tables, key=lambda table: table[0])
    if len(sheets) > 1:
        layout = replace(layout, notes=(f"sheet {name!r} of {len(sheets)} is read", *layout.notes))
    return sheet, layout


def asked_sheets(names: list[str], options: TableOptions) -> list[str]:
    """The sheets that the option `sheet` names, or all. One match is enough for each file."""
    asked = set(map(key, options.sheets))
    found = [name for name in names if key(name) in asked] if asked and len(names) > 1 else names
    if not found:
        wanted = " or ".join(map(repr, options.sheets))
        raise OptionError(f"It has no sheet {wanted}, only {', '.join(names)}.")
    return found
