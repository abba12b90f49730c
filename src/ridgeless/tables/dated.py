"""Reading of a table with a date for every row, as a data frame."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgeless.errors import FileError, InputError
from ridgeless.tables.blocks import first_table, without_rows_before_1900
from ridgeless.tables.cells import Faults
from ridgeless.tables.columns import as_list, take
from ridgeless.tables.date_columns import calendar_columns
from ridgeless.tables.dates import whole_number
from ridgeless.tables.headings import key, typed_keys
from ridgeless.tables.layout import (
    Layout,
    cell_at,
    find_dated_layout,
    find_layout,
    headed_like_dates,
)
from ridgeless.tables.missing_codes import blank_codes_by_column
from ridgeless.tables.opening import open_sheets
from ridgeless.tables.options import Defaults, TableOptions
from ridgeless.tables.records import Records, asked_sheets, records_of
from ridgeless.tables.sheets import ENCODING_ADVICE, UNDECODED, Sheet, is_blank
from ridgeless.tables.side_by_side import other_dates
from ridgeless.words import option

# For each column wanted, the headings it may have in a file.
Headings = Mapping[str, Sequence[str]]
_Found = tuple[str, Sheet, Layout]


@dataclass(frozen=True, eq=False)
class Table:
    """A file's dated numbers.

    Attributes
    ----------
    values : pandas.DataFrame
        Floats on a sorted `DatetimeIndex`, NaN where a value is missing. Rows without any value
        are left out. Dates may repeat or skip: what is allowed depends on the frequency.
    text : tuple of str
        The columns of text, which `values` lacks.
    faults : dict
        The columns of numbers that have an unreadable cell between `start` and `end`, and a
        message about each, to raise if the column is wanted. `values` holds NaN for such a cell.
    percent_signs : frozenset of str
        The columns written as ``4.7%``, whose values are already decimals.
    notes : tuple of str
        What was inferred or skipped.
    codes : dict
        The columns in which a number such as -99 was taken for a missing value, and that number.
    calendar : tuple of str
        The columns that only repeat a part of the date.
    last_date : date or None
        That of the last dated row, even if it has no values.
    labels : pandas.DataFrame
        The columns of text and the column `id`, as written, with the rows of `values`.
    levels : dict
        The parts of each heading that stands in several rows, as ``("Close", "SPY")``.
    transform_codes : dict
        The code, "1" to "7", that FRED-MD's row of transforms gives each column.
    """

    values: pd.DataFrame
    text: tuple[str, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    percent_signs: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    codes: dict[str, str] = field(default_factory=dict)
    calendar: tuple[str, ...] = ()
    last_date: date | None = None
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    as_written: Callable[[str], pd.Series] | None = field(default=None, repr=False)
    transform_codes: dict[str, str] = field(default_factory=dict)

    def labels_of(self, heading: str) -> pd.Series:
        """Any column as text, with the rows of `values` and "" for an empty cell."""
        if heading in self.labels or self.as_written is None:
            return self.labels[heading]
        return self.as_written(heading)


def read_table(source: object, options: TableOptions | None = None) -> Table:
    """The first of `read_tables`."""
    return next(read_tables(source, options or Defaults()))[1]


def read_tables(source: object, options: TableOptions) -> Iterator[tuple[str, Table]]:
    """Read a file's dated tables, whatever their columns are called, each with its sheet's name.

    Parameters
    ----------
    source : path, bytes or table
        Messages call it "it", for the caller to put its name in front.
    options : ReadOptions
        Without `sheet`, the first sheet that has the `target` is read, or else the first that has
        a table. Others join it if they have columns that the options name, or if it has nothing
        to predict with.
    """
    sheets = open_sheets(source, options, loads_all=True)
    names = asked_sheets(list(sheets), options)
    asked = bool(options.sheets)
    errors: list[InputError] = []

    def tables() -> Iterator[_Found]:
        for name in names:
            sheet = sheets[name]()
            try:
                layout = find_dated_layout(sheet, options)
            except InputError as error:  # A sheet of remarks must not hide the table behind it.
                errors.append(error)
                continue
            if layout and layout.positions:
                yield name, sheet, layout

    chosen = list(tables()) if asked else _choose_sheets(tables(), options)
    if errors and (asked or not chosen):
        raise errors[0]
    if not chosen:
        advice = f" Check {option('encoding')} too." if options.encoding else ""
        raise FileError(
            "It has no column of dates with numbers beside it. Give it a header and a row for "
            f"each date, written as 2020-12-31 or 202012, or pass "
            f"{option(options.date_option)}.{advice}"
        )
    for name, sheet, layout in chosen:
        records = without_rows_before_1900(first_table(records_of(sheet, layout, options)))
        table = _table(records, has_other_dates=True)
        table = replace(table, transform_codes=_transform_codes(sheet, layout))
        if len(sheets) > 1:
            note = f"sheet {name!r} of {len(sheets)} is read"
            table = replace(table, notes=(note, *table.notes))
        yield name, table


def _choose_sheets(tables: Iterator[_Found], options: TableOptions) -> list[_Found]:
    """The sheet with the target, and any others that add columns which are needed."""

    def headings(found: _Found) -> set[str]:
        return set(map(key, found[2].positions))

    targets = set(map(key, options.targets))
    seen = []
    for main in tables:
        seen.append(main)
        if targets & headings(main):
            break
    else:
        if not seen:
            return []
        # A sheet that describes the data may list dates too, but seldom in its first column.
        main = min(seen, key=lambda found: found[2].date_position > 0)
    roles = targets | {key(options.risk_free or "")}
    named = roles | typed_keys(options.predictors)
    chosen = [main]
    known = headings(main)
    lacks_predictors = known <= roles and not options.predictors
    if not (lacks_predictors or named - known - {""}):
        return chosen
    for found in chain(seen, tables):
        # A sheet with the same headings is another version of the data, not more of it.
        if not headings(found) & known and (lacks_predictors or headings(found) & named):
            chosen.append(found)
            known = known | headings(found)
    return chosen


def read_columns(content: bytes, columns: Headings, *, sheet: str) -> pd.DataFrame:
    """Read the columns of a file whose headings are known, as `Table.values`.

    Parameters
    ----------
    content : bytes
        The file.
    columns : mapping
        The name of each column wanted, and the headings it may have. Letter case, spaces and
        punctuation in a heading do not count. Other columns are not read.
    sheet : str
        The sheet to try first. The first sheet that has every column is used.
    """
    sheets = open_sheets(content, Defaults(), loads_all=True)
    names = sorted(sheets, key=lambda name: key(name) != key(sheet))
    found, layout = _sheet_with((sheets[name]() for name in names), columns)
    records = without_rows_before_1900(records_of(found, layout, Defaults()))
    table = _table(records, has_other_dates=False)
    if table.faults:
        raise FileError(next(iter(table.faults.values())))
    if table.text:
        raise FileError(f"Its column {table.text[0]!r} holds text. Restore the numbers.")
    return table.values


def _sheet_with(sheets: Iterator[Sheet], columns: Headings) -> tuple[Sheet, Layout]:
    """The first sheet whose header names every column, and a layout of those columns alone."""
    names = {key(heading): name for name, headings in columns.items() for heading in headings}
    most_found: set[str] = set()
    for sheet in sheets:
        layout = find_layout(sheet, list(names))
        header = layout.header if layout else next(iter(sheet.top), [])
        positions: dict[str, int] = {}
        for at, cell in enumerate(header):
            if key(cell) not in names:
                continue
            first = positions.setdefault(names[key(cell)], at)
            if first != at:
                raise FileError(
                    f"Columns {first + 1} ({header[first]!r}) and {at + 1} ({cell!r}) name the "
                    "same series. Delete or rename one."
                )
        if len(positions) == len(columns):
            if layout is None:
                raise FileError("It has a header but no dated rows. Get a fresh copy.")
            dates = _dates_beside(sheet, layout, min(positions.values()))
            return sheet, replace(layout, positions=positions, date_position=dates, notes=())
        most_found = max(most_found, set(positions), key=len)
    missing = ", ".join(" or ".join(columns[name]) for name in columns if name not in most_found)
    if most_found:
        raise FileError(f"Its header lacks {missing}. Restore the columns under those names.")
    raise FileError(
        f"No row names the columns {missing}. Check that this is the right file, with its header, "
        "saved as xlsx, xls or UTF-8 CSV."
    )


def _dates_beside(sheet: Sheet, layout: Layout, first_wanted: int) -> int:
    """The column headed like a date, or else the first that is in use and not wanted as numbers."""
    for at in [*headed_like_dates([layout.header]), *range(first_wanted)]:
        if not is_blank(*(cell_at(row, at) for row in sheet.top[layout.number - 1 :])):
            return at
    raise FileError("It has no column of dates. Put the dates first, or head them 'date'.")


def _table(records: Records, has_other_dates: bool) -> Table:
    """The records as floats in date order, with their text columns, faults and notes."""
    layout = records.layout
    records, days = records.dated_at(layout.date_position)
    if not len(records):
        raise FileError("It has a header but no dated rows. Get a fresh copy.")
    read = {n: records.numbers_and_faults(n) for n in records.names if not records.is_text(n)}
    numbers = {name: values for name, (values, _) in read.items()}
    omitted, as_labels = other_dates(records, days, numbers) if has_other_dates else ([], [])
    as_labels += [name for name in numbers if _holds_identifiers(records, name, numbers[name])]
    names = [name for name in numbers if name not in omitted and name not in as_labels]
    text = [n for n in records.names if n in as_labels or (n not in numbers and n not in omitted)]

    is_sorted = bool((days[1:] >= days[:-1]).all())
    order = np.arange(len(days)) if is_sorted else np.argsort(days, kind="stable")
    values = np.array([numbers[name] for name in names]).reshape(len(names), len(days))
    faults = {name: records.first_fault(name, read[name][1]) for name in names}
    for at in np.flatnonzero(np.isinf(values).any(axis=1)):  # Only a typed column keeps them.
        rows = np.flatnonzero(np.isinf(values[at]))
        reasons = np.full(len(rows), "is not a number. Correct it, or leave it empty.", object)
        faults[names[at]] = records.first_fault(names[at], Faults(rows, reasons))
        values[at, rows] = np.nan
    values = values if is_sorted else values[:, order]
    codes = {names[at]: found for at, found in blank_codes_by_column(values).items()}
    has_value = ~np.isnan(values).all(axis=0)
    if not has_value.all():
        values = values[:, has_value]
        order = order[has_value]
    heading = str(cell_at(layout.header, layout.date_position)).strip() or None
    index = pd.DatetimeIndex(days[order].astype("datetime64[s]"), name=heading)
    frame = pd.DataFrame(values.T, index, names, copy=False)

    def as_written(name: str) -> pd.Series:
        places, labels = records.labels(name)
        texts = pa.array(["", *labels], pa.large_string()).take(places[order] + 1)
        return texts.to_pandas().set_axis(index).rename(name)

    identifier = key(records.options.id or "")
    labelled = [*text, *(name for name in names if identifier and key(name) == identifier)]
    return Table(
        frame,
        tuple(text),
        {name: found for name, found in faults.items() if found},
        frozenset(name for name in names if records.has_percent_signs(name)),
        (*records.notes, *_notes(codes, records.names)),
        codes,
        calendar_columns(frame),
        days.max().item(),
        pd.DataFrame({name: as_written(name).array for name in labelled}, index),
        {name: layout.levels[at] for name, at in layout.positions.items() if at in layout.levels},
        as_written,
    )


def _holds_identifiers(records: Records, name: str, values: np.ndarray) -> bool:
    """Whether the column begins with an identifier such as 000001, and is not named as data."""
    if not float(values[0]).is_integer():
        return False
    [first] = as_list(take(records.cells_at(records.layout.positions[name]), slice(1)))
    is_padded = re.fullmatch(r"0\d{4,}", str(first)) is not None
    options = records.options
    return is_padded and key(name) not in typed_keys([*options.targets, *options.predictors])


def _transform_codes(sheet: Sheet, layout: Layout) -> dict[str, str]:
    for row in sheet.top[layout.number : layout.number + 3]:
        if key(cell_at(row, layout.date_position)) in ("transform", "tcode"):
            codes = {n: whole_number(cell_at(row, at)) for n, at in layout.positions.items()}
            return {name: str(code) for name, code in codes.items() if code}
    return {}


def _notes(codes: dict[str, str], names: Sequence[str]) -> Iterator[str]:
    for code, count in Counter(codes.values()).items():
        first = next(name for name in codes if codes[name] == code)
        where = f"{count} columns" if count > 1 else repr(first)
        yield f"{code} is read as missing in {where}"
    if garbled := [name for name in names if UNDECODED in name]:
        yield f"the heading {garbled[0]!r} has undecodable characters. {ENCODING_ADVICE}"
