"""A table whose rows are records: dates may repeat or be absent, and text columns are kept.

It reads cells by the rules of `ridgeless.tables.dated`, but a whole column at a time.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgeless.data.options import ReadOptions
from ridgeless.errors import InputError, blaming
from ridgeless.tables import cells, numerals
from ridgeless.tables.cells import Spellings
from ridgeless.tables.dated import skip_undated
from ridgeless.tables.dates import could_be_date, read_dates, whole_number
from ridgeless.tables.layout import cell_text, date_parts, key
from ridgeless.tables.names import find_place
from ridgeless.tables.record_sources import Opened, open_file, open_frame
from ridgeless.tables.sheets import Cell, frame_sheet, guarded, read_bytes

_DATE_HEADING = re.compile(r".*(date|caldt).*|yyyymm(dd)?|eom|month|period|time(stamp)?")
_MOST_UNDATED_SHOWN = 1000
_MOST_DATES = 100_000


@dataclass(frozen=True, eq=False)
class Records:
    """The columns of a table, in the order of its rows. Threads may load columns at once."""

    file: str
    source: Opened
    options: ReadOptions
    spellings: Spellings  # Words that stand for a number in any column of numbers.
    kept: np.ndarray | None = None  # The source's rows, if not all of them.
    notes: tuple[str, ...] = ()
    _samples: dict[str, list[Cell]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.source.rows if self.kept is None else len(self.kept)

    @property
    def names(self) -> list[str]:
        return list(self.source.layout.positions)

    def find(self, name: str) -> str:
        """The heading that the user means."""
        return self.names[find_place([[heading] for heading in self.names], name)]

    def row_number(self, row: int) -> int:
        """The number that a spreadsheet would show beside this row."""
        return int(row if self.kept is None else self.kept[row]) + self.source.first_row

    def is_text(self, name: str) -> bool:
        """Whether the column holds words or dates, not numbers."""
        return not self._is_numeric(name) and name not in self._marks

    def has_percent_signs(self, name: str) -> bool:
        return cells.has_percent_signs(self._sample(name))

    def numbers(self, name: str) -> np.ndarray:
        """float64 values, NaN where one is missing. It may be the user's array: do not write."""
        column = self._cells(name)
        if self._is_numeric(name):
            return column.to_numpy(float, na_value=np.nan)
        if self.is_text(name):
            raise InputError(f"Column {name!r} holds text. Choose a column of numbers.")
        if column.dtype == object or not pd.api.types.is_string_dtype(column.dtype):
            text = column.astype(object).where(column.notna(), "").to_numpy()
        else:
            text = pa.array(column)
            text = text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])
        spellings = {**self.spellings, **cells.spellings_for(self._sample(name))}
        values, fault = cells.column_numbers(text, self._marks[name], spellings)
        if fault:
            row, reason = fault
            raise InputError(
                f"Could not use {self.file}. In row {self.row_number(row)}, column {name!r}, "
                f"{str(column.iloc[row])!r} {reason}"
            )
        return values

    def labels(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the column's sorted texts, -1 if it is empty, and those texts."""
        codes, distinct = self._distinct(name)
        texts = np.array([*(cell_text(cell).strip() for cell in distinct), ""], object)
        places, labels = pd.factorize(texts, sort=True)
        return places[codes] - 1, labels[1:]

    def date_heading(self) -> str | None:
        """The column named as the dates, or the first that plainly holds dates, if any."""
        if self.options.date_column:
            return self.find(self.options.date_column)
        headed = [name for name in self.names if _DATE_HEADING.fullmatch(key(name))]
        for name in [*sorted(headed, key=lambda name: key(name) != "eom"), *self.names]:
            if name not in headed and not self.is_text(name):
                continue
            sample = _as_cells(_first_filled(self._cells(name)))[1:]  # One may be a unit.
            is_count = any(0 < (whole_number(cell) or 0) < 100_000 for cell in sample)
            if sample and all(map(could_be_date, sample)) and (not is_count or "date" in key(name)):
                return name
        return None

    def dated(self, name: str) -> tuple["Records", np.ndarray]:
        """The rows that this column dates, and their days. Totals and remarks are left out."""
        layout = self.source.layout
        codes, labels = self._distinct(name)
        for at in date_parts(layout.header, layout.positions[name]):
            more, parts = self._distinct(next(n for n in self.names if layout.positions[n] == at))
            codes, pairs = pd.factorize(pd.MultiIndex.from_arrays([codes, more]))
            labels, parts = [*labels, ""], [*parts, ""]
            labels = [f"{cell_text(labels[a])}-{cell_text(parts[b])}" for a, b in pairs]
        with blaming(self.file):
            if len(labels) > _MOST_DATES:
                raise InputError(f"{name!r} has over {_MOST_DATES:,} dates, which is the limit.")
            dates, notes = read_dates(
                labels, self.options.day_first, self.source.counts_from_1904, in_order=False
            )
            days = np.array([*dates, None], "datetime64[D]")[codes]
            dated = np.flatnonzero(~np.isnat(days))
            if len(dated) == len(days):
                return self._keeping(None, notes), days
            undated = np.flatnonzero(np.isnat(days))[:_MOST_UNDATED_SHOWN]
            rows = dict(zip(undated, self._whole_rows(undated), strict=True))
            shown = {self.row_number(n): ([*labels, ""][codes[n]], row) for n, row in rows.items()}
            ends = [self.row_number(n) for n in dated[[0, -1]]] if len(dated) else [0, 0]
            where = replace(layout, date_position=layout.positions[name])
            notes += skip_undated(shown, where, *ends)
            if not len(dated) or len(days) - len(dated) > _MOST_UNDATED_SHOWN:
                raise InputError(f"Many rows have no date in {name!r}. Date them or delete them.")
        return self._keeping(dated, notes), days[dated]

    def _keeping(self, rows: np.ndarray | None, notes: Sequence[str] = ()) -> "Records":
        kept = self.kept if rows is None else rows if self.kept is None else self.kept[rows]
        return replace(self, kept=kept, notes=(*self.notes, *notes))

    def _cells(self, name: str) -> pd.Series:
        with blaming(self.file):
            column = self.source.load(self.source.layout.positions[name])
        return column if self.kept is None else column.iloc[self.kept]

    def _distinct(self, name: str) -> tuple[np.ndarray, list[Cell]]:
        codes, distinct = pd.factorize(self._cells(name))
        return codes, _as_cells(pd.Series(distinct))

    def _whole_rows(self, rows: np.ndarray) -> list[list[Cell]]:
        table = np.full((len(rows), len(self.source.layout.header)), "", object)
        for name, at in self.source.layout.positions.items():
            table[:, at] = _as_cells(self._cells(name).iloc[rows])
        return list(map(list, table))

    def _is_numeric(self, name: str) -> bool:
        return self.source.layout.positions[name] in self.source.numeric

    def _sample(self, name: str) -> list[Cell]:
        """The first filled cells, unless the column is stored as numbers."""
        if self._is_numeric(name):
            return []
        if name not in self._samples:
            # CRSP's returns may begin with thousands of letters, and a share class has no more.
            column, words = self._cells(name), [*self.spellings, *map(str.upper, self.spellings)]
            first = _first_filled(column, words)
            self._samples[name] = _as_cells(first if len(first) else _first_filled(column))
        return self._samples[name]

    @cached_property
    def _marks(self) -> dict[str, str | None]:
        """The decimal mark of each column of numbers."""
        samples = {name: self._sample(name) for name in self.names}
        # Dates such as 2020.01 must not pass for numbers with a decimal point.
        dates = {n: samples.pop(n) for n in self.names if _DATE_HEADING.fullmatch(key(n))}
        marks = cells.decimal_marks(dates, self.spellings)
        return marks | cells.decimal_marks(samples, self.spellings)

    def _without_remarks(self) -> "Records":
        """Without empty rows, repeats of the header, and lines of text that stand alone."""
        first, *others = self.names
        repeats = np.flatnonzero(self._cells(first) == first)
        blank = np.arange(len(self))
        for name in others:
            column = self._cells(name)
            repeats = repeats[(column.iloc[repeats] == name).to_numpy(bool)]
            blank = blank[column.iloc[blank].isin(["", " "]).to_numpy(bool)]
            if not len(blank) + len(repeats):
                return self
        alone = _as_cells(self._cells(first).iloc[blank])
        is_remark = [c in ("", " ") or (len(others) > 1 and numerals.is_text(c)) for c in alone]
        dropped = np.union1d(blank[np.array(is_remark, bool)], repeats)
        return self._keeping(np.delete(np.arange(len(self)), dropped)) if len(dropped) else self


def read_records(
    source: str | os.PathLike[str] | pd.DataFrame,
    options: ReadOptions | None = None,
    named: Sequence[str] = (),
    spellings: Spellings | None = None,
) -> Records:
    """Find a table's header, and make its columns ready to load.

    Parameters
    ----------
    source : path or DataFrame
        CSV or other text (also zipped or gzipped), xlsx, xls, or Parquet as a file or a folder.
    options : ReadOptions, optional
        Its `sheet`, `encoding`, `date_column` and `day_first` count.
    named : sequence of str
        Headings that the table should have. They show its sheet and its header.
    spellings : mapping, optional
        Words in lower case that stand for a number, or for NaN, in a column of numbers.
    """
    options = options or ReadOptions()
    named = [*named, *filter(None, [options.date_column])]
    if isinstance(source, pd.DataFrame):
        file, load = "table1", partial(open_frame, source, named)
    else:
        if not Path(source).expanduser().is_dir():
            read_bytes(source, 0)
        file, load = os.fspath(source), partial(open_file, source, options, named)
    with blaming(file):
        opened = guarded(load)
        if len(opened.layout.positions) < 2:
            raise InputError("It has fewer than two named columns. Check its header and separator.")
    records = Records(file, opened, options, spellings or {}, notes=opened.layout.notes)
    return records if opened.is_typed else records._without_remarks()


def _as_cells(column: pd.Series) -> list[Cell]:
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype == object:
        column = column.astype(object).infer_objects()  # Periods come back as periods.
    return [row[0] for row in frame_sheet(column.reset_index(drop=True).to_frame()).rows[1:]]


def _first_filled(column: pd.Series, skipped: Sequence[str] = ()) -> pd.Series:
    for part in (column.iloc[:1000], column):
        filled = part.dropna()
        if filled.dtype.kind in "OU":
            filled = filled[~filled.isin([*cells.EMPTY, *skipped])]
        if len(filled) >= cells.CELLS_THAT_SHOW_KIND:
            break
    return filled.iloc[: cells.CELLS_THAT_SHOW_KIND]
