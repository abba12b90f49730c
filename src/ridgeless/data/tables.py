"""The one reader of dated tables: it finds the header, the dates and the numbers in a file."""

import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time

import pandas as pd

from ridgeless.data import numerals
from ridgeless.data.dates import read_dates
from ridgeless.data.sheets import Cell, Row, read_sheets
from ridgeless.errors import InputError, RidgelessWarning

# For each column wanted, the headings it may have in a file.
Headings = Mapping[str, Sequence[str]]

_DATE_HEADINGS = ("yyyymm", "date", "month", "period", "yyyyq", "yyyy")
_ROWS_SEARCHED_FOR_HEADER = 100


@dataclass(frozen=True)
class _Layout:
    """Where a table stands in its sheet."""

    header: Row
    body: dict[int, Row]  # By the row number that a spreadsheet shows.
    positions: dict[str, int]


def read_table(content: bytes, columns: Headings, *, sheet: str) -> pd.DataFrame:
    """Read numeric columns, by date, from the content of a workbook or a delimited text file.

    Parameters
    ----------
    content : bytes
        The file. Messages call it "it", for the caller to put its name in front.
    columns : mapping
        The name of each column wanted, and the headings it may have. Letter case, spaces and
        punctuation in a heading do not count. Other columns are not read.
    sheet : str
        The sheet to try first. The first sheet that has every column is used.

    Returns
    -------
    pandas.DataFrame
        Floats on a sorted `DatetimeIndex`, NaN where a value is missing. Rows without any value
        are left out. Dates may repeat or skip: what is allowed depends on the frequency.
    """
    layout = _find_table(content, columns, sheet)
    dates = _dates_by_row(layout)
    rows = {number: layout.body[number] for number in dates}
    _check_widths(rows, layout.header)
    table = pd.DataFrame(_numbers(rows, layout), index=pd.DatetimeIndex(list(dates.values())))
    return table.dropna(how="all").sort_index(kind="stable")


def _key(heading: Cell) -> str:
    return re.sub(r"[\W_]", "", str(heading)).lower()


def _cell(row: Row, position: int) -> Cell:
    return row[position] if position < len(row) else ""


def _is_blank(*cells: Cell) -> bool:
    return not any(str(cell).strip() for cell in cells)


def _find_table(content: bytes, columns: Headings, sheet: str) -> _Layout:
    names = {_key(heading): name for name, headings in columns.items() for heading in headings}
    most_found: set[str] = set()
    for rows in read_sheets(content, preferred=sheet):
        for number, header in enumerate(rows[:_ROWS_SEARCHED_FOR_HEADER], 1):
            found = {
                at: names[key] for at, cell in enumerate(header) if (key := _key(cell)) in names
            }
            most_found = max(most_found, set(found.values()), key=len)
            if len(most_found) == len(columns):
                body = dict(enumerate(rows[number:], number + 1))
                return _Layout(header, body, _positions(found, header))
    missing = ", ".join(" or ".join(columns[name]) for name in columns if name not in most_found)
    if most_found:
        raise InputError(f"Its header lacks {missing}. Restore the columns under those names.")
    raise InputError(
        f"No row names the columns {missing}. Check that this is the right file, with its header, "
        "saved as xlsx, xls or UTF-8 CSV."
    )


def _positions(found: dict[int, str], header: Row) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, name in found.items():
        if (first := positions.setdefault(name, at)) != at:
            raise InputError(
                f"Columns {first + 1} ({header[first]!r}) and {at + 1} ({header[at]!r}) name the "
                "same series. Delete or rename one."
            )
    return positions


def _date_position(layout: _Layout) -> int:
    """The column headed like a date, or else the first that is in use and not wanted as numbers."""
    keys = [_key(cell) for cell in layout.header]
    for heading in _DATE_HEADINGS:
        if heading in keys:
            return keys.index(heading)
    for at in range(min(layout.positions.values())):
        if not _is_blank(*(_cell(row, at) for row in layout.body.values())):
            return at
    raise InputError("It has no column of dates. Put the dates first, or head them 'date'.")


def _dates_by_row(layout: _Layout) -> dict[int, date]:
    """The date of each row of data. Units, notes and closing totals are not rows of data."""
    position = _date_position(layout)
    labels = {number: _cell(row, position) for number, row in layout.body.items()}
    read = dict(zip(labels, read_dates(list(labels.values())), strict=True))
    for number in _rows_before_1900(labels, read):
        del read[number]
    dates = {}
    last_dated = max((number for number, day in read.items() if day), default=None)
    for number, day in read.items():
        row, label = layout.body[number], labels[number]
        if day:
            dates[number] = day
        elif any(numerals.is_number(_cell(row, at)) for at in layout.positions.values()):
            is_word = isinstance(label, str) and re.fullmatch(r"\s*[^\W\d]\D*", label)
            if not (is_word and last_dated and number > last_dated):
                raise InputError(
                    f"Row {number} has numbers, but {label!r} in column {position + 1} is not a "
                    "date. Write dates with four-digit years, as 202012 or 2020-12-31, or delete "
                    "the row."
                )
    if not dates:
        raise InputError("It has a header but no dated rows. Get a fresh copy.")
    return dates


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


def _check_widths(rows: dict[int, Row], header: Row) -> None:
    """A cell too many or too few would move numbers into their neighbours' columns."""
    usual = Counter(map(len, rows.values())).most_common(1)[0][0]
    named = max(at for at, cell in enumerate(header, 1) if not _is_blank(cell))
    for number, row in rows.items():
        if len(row) != usual or usual < named or not _is_blank(*row[len(header) :]):
            expected = usual if len(row) != usual else len(header)
            raise InputError(
                f"Row {number} has {len(row)} cells where {expected} were expected. Look for a "
                "line that is cut short, or a number with a comma that is not in quotation marks."
            )


def _numbers(rows: dict[int, Row], layout: _Layout) -> dict[str, list[float]]:
    readings = {
        name: [numerals.readings(row[at]) for row in rows.values()]
        for name, at in layout.positions.items()
    }
    table_mark = numerals.decimal_mark(cell for column in readings.values() for cell in column)
    values: dict[str, list[float]] = {name: [] for name in readings}
    for name, at in layout.positions.items():
        mark = table_mark or numerals.decimal_mark(readings[name])
        for (number, row), cell in zip(rows.items(), readings[name], strict=True):
            try:
                values[name].append(numerals.choose(cell, mark))
            except InputError as error:
                raise InputError(
                    f"In row {number}, column {layout.header[at]!r}, {str(row[at])!r} {error}"
                ) from None
    return values
