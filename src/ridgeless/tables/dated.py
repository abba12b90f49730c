"""The one reader of dated tables: it finds the header, the dates and the numbers in a file."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, time
from itertools import chain

import numpy as np
import pandas as pd

from ridgeless.data.options import ReadOptions
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.tables import numerals
from ridgeless.tables.cells import (
    column_numbers,
    decimal_marks,
    first_cells,
    has_percent_signs,
    spellings_for,
)
from ridgeless.tables.date_columns import calendar_columns, without_other_dates
from ridgeless.tables.dates import read_dates
from ridgeless.tables.layout import (
    Headings,
    Layout,
    cell_at,
    find_by_headings,
    find_by_shape,
    is_blank,
    key,
    typed_keys,
    wrong_width,
)
from ridgeless.tables.missing_codes import without_codes
from ridgeless.tables.sheets import (
    ENCODING_ADVICE,
    UNDECODED,
    Cell,
    Row,
    Sheet,
    frame_sheet,
    open_sheets,
)
from ridgeless.words import option

_SUMMARY = re.compile(r"\W*(grand |sub-?)?(total|average|mean|sum)\b", re.IGNORECASE)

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
        The columns of numbers that have an unreadable cell, which `values` holds as NaN, and a
        message about each, to raise if the column is wanted.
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
    """

    values: pd.DataFrame
    text: tuple[str, ...] = ()
    faults: dict[str, str] = field(default_factory=dict)
    percent_signs: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    codes: dict[str, str] = field(default_factory=dict)
    calendar: tuple[str, ...] = ()
    last_date: date | None = None


def read_table(content: bytes | pd.DataFrame, options: ReadOptions | None = None) -> Table:
    """The first of `read_tables`."""
    return next(read_tables(content, options or ReadOptions()))[1]


def read_tables(content: bytes | pd.DataFrame, options: ReadOptions) -> Iterator[tuple[str, Table]]:
    """Read a file's dated tables, whatever their columns are called, each with its sheet's name.

    Parameters
    ----------
    content : bytes or DataFrame
        The file. Messages call it "it", for the caller to put its name in front.
    options : ReadOptions
        Without `sheet`, the first sheet that has the `target` is read, or else the first that has
        a table. Others join it if they have columns that the options name, or if it has nothing
        to predict with.
    """
    if isinstance(content, pd.DataFrame):
        sheets = {"": lambda: frame_sheet(content)}
    else:
        sheets = open_sheets(content, next(iter(options.sheets), None), options.encoding)
    names, asked = list(sheets), set(map(key, options.sheets))
    if asked and len(sheets) > 1:
        # One option serves all the files, so each need have only one of the sheets.
        names = [name for name in sheets if key(name) in asked]
    if not names:
        raise InputError(f"It has no sheet {options.sheet!r}, only {', '.join(sheets)}.")
    refusals: list[InputError] = []

    def tables() -> Iterator[_Found]:
        for name in names:
            sheet = sheets[name]()
            try:
                layout = find_by_shape(sheet, options.date_column)
            except InputError as error:  # A sheet of remarks must not hide the table behind it.
                refusals.append(error)
                continue
            if layout and layout.positions:
                yield name, sheet, layout

    chosen = list(tables()) if asked else _choose_sheets(tables(), options)
    if not chosen or (asked and refusals):
        raise next(iter(refusals), None) or InputError(
            "It has no column of dates with numbers beside it. Give it a header and a row for "
            f"each date, written as 2020-12-31 or 202012, or pass {option('date_column')}."
            + f" Check {option('encoding')} too."
            * bool(options.encoding)
        )
    for name, sheet, layout in chosen:
        layout = without_other_dates(layout, options, sheet.counts_from_1904)
        table = _read(sheet, layout, options.day_first)
        if len(sheets) > 1:
            note = f"sheet {name!r} of {len(sheets)} is read"
            table = replace(table, notes=(note, *table.notes))
        yield name, table


def _choose_sheets(tables: Iterator[_Found], options: ReadOptions) -> list[_Found]:
    def headings(found: _Found) -> set[str]:
        return set(map(key, found[2].positions))

    targets, seen = set(map(key, options.targets)), []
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
    chosen, known = [main], headings(main)
    is_bare = known <= roles and not options.predictors
    for found in chain(seen, tables) if is_bare or named - known - {""} else ():
        # A sheet with the same headings is another version of the data, not more of it.
        if not headings(found) & known and (is_bare or headings(found) & named):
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
    sheets = open_sheets(content)
    names = sorted(sheets, key=lambda name: key(name) != key(sheet))
    table = _read(*find_by_headings((sheets[name]() for name in names), columns), day_first=None)
    for fault in table.faults.values():
        raise InputError(fault)
    for name in table.text:
        raise InputError(f"Its column {name!r} holds text. Restore the numbers.")
    return table.values


def _read(sheet: Sheet, layout: Layout, day_first: bool | None) -> Table:
    dates, notes = _dates_by_row(layout, day_first, sheet.counts_from_1904)
    # A date alone on its line is a period not yet filled in, not a line cut short.
    rows = {n: row for n in dates if len(row := layout.body[n]) > 1}
    if not rows:
        raise InputError("It has a header but no dated rows. Get a fresh copy.")
    _check_widths(rows, layout.header)
    cells = np.array(list(rows.values()), dtype=object)
    columns = {name: cells[:, at] for name, at in layout.positions.items()}
    samples = {name: first_cells(column) for name, column in columns.items()}
    marks = decimal_marks(samples)
    text = tuple(name for name in columns if name not in marks)
    values, faults = {}, {}
    for name, mark in marks.items():
        values[name], fault = column_numbers(columns[name], mark, spellings_for(samples[name]))
        if fault:
            at, reason = fault
            faults[name] = (
                f"In row {list(rows)[at]}, column {layout.header[layout.positions[name]]!r}, "
                f"{str(columns[name][at])!r} {reason}"
            )
    heading = str(cell_at(layout.header, layout.date_position)).strip() or None
    days = np.array([dates[number].toordinal() for number in rows]) - date(1970, 1, 1).toordinal()
    frame = pd.DataFrame(values, pd.DatetimeIndex(days.astype("datetime64[D]"), name=heading))
    frame, codes = without_codes(frame.sort_index(kind="stable"))
    frame = frame.dropna(how="all")
    for code, count in Counter(codes.values()).items():
        where = (
            f"{count} columns" if count > 1 else next(repr(n) for n in codes if codes[n] == code)
        )
        notes.append(f"{code} is read as missing in {where}")
    if garbled := [name for name in layout.positions if UNDECODED in name]:
        notes.append(f"the heading {garbled[0]!r} has undecodable characters. {ENCODING_ADVICE}")
    return Table(
        frame,
        text,
        faults,
        frozenset(name for name in marks if has_percent_signs(samples[name])),
        (*layout.notes, *notes),
        codes,
        calendar_columns(frame),
        max(dates.values()),
    )


def _dates_by_row(
    layout: Layout, day_first: bool | None, counts_from_1904: bool
) -> tuple[dict[int, date], list[str]]:
    """The date of each row of data. Units, remarks and totals are not rows of data."""
    labels = {number: layout.date_label(row) for number, row in layout.body.items()}
    days, notes = read_dates(list(labels.values()), day_first, counts_from_1904)
    read = dict(zip(labels, days, strict=True))
    for number in _rows_before_1900(labels, read):
        del read[number]
    dates = {number: day for number, day in read.items() if day}
    first, last = min(dates, default=0), max(dates, default=0)
    undated = {n: (labels[n], layout.body[n]) for n in sorted(read.keys() - dates.keys())}
    return dates, notes + skip_undated(undated, layout, first, last)


def skip_undated(
    rows: Mapping[int, tuple[Cell, Row]], layout: Layout, first: int, last: int
) -> list[str]:
    """A note on these labels and rows, or an error if one of them may be data that lost its date.

    `first` and `last` are the numbers of the outermost dated rows, and 0 if there are none.
    """
    skipped = []
    for number, (label, row) in rows.items():
        if not any(numerals.is_number(cell_at(row, at)) for at in layout.positions.values()):
            continue
        is_word = re.fullmatch(r"\s*#.*|\s*[^\W\d]\D*", str(label)) and numerals.is_text(label)
        is_summary = any(_SUMMARY.match(str(cell)) for cell in row)
        if not (last and (is_summary or (is_word and not first < number < last))):
            raise InputError(
                f"Row {number} has numbers, but {label!r} in column {layout.date_position + 1} is "
                "not a date. Write dates as 202012 or 2020-12-31, or delete the row."
            )
        skipped.append(f"row {number} ({str(label).strip() or 'a total'})")
    return [f"{len(skipped)} undated, and not used: {', '.join(skipped[:5])}"] if skipped else []


def _check_widths(rows: dict[int, Row], header: Row) -> None:
    """A cell too many or too few would move numbers into their neighbours' columns."""
    usual = Counter(map(len, rows.values())).most_common(1)[0][0]
    named = max(at for at, cell in enumerate(header, 1) if not is_blank(cell))
    for number, row in rows.items():
        if len(row) != usual or usual < named or not is_blank(*row[len(header) :]):
            raise wrong_width(number, row, usual if len(row) != usual else len(header))


def _rows_before_1900(labels: dict[int, Cell], read: dict[int, date | None]) -> list[int]:
    """Workbooks count days from 1900. pandas writes earlier dates, but they come back as 00:00."""
    lost = [number for number, label in labels.items() if isinstance(label, time)]
    if not lost or not any(day and day.year == 1900 for day in read.values()):
        return []
    warnings.warn(
        f"Left out {len(lost)} rows dated before 1900, which a workbook's date cells cannot hold. "
        "To keep them, write the dates as text or as yyyymm.",
        RidgelessWarning,
        stacklevel=2,
    )
    return lost
