"""A column of cells to calendar dates. A month, quarter or year becomes its first day."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from ridgeless.data.sheets import Cell
from ridgeless.errors import InputError

# Not the calendar module's names, which follow the process's locale.
_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_YEARS = range(1600, 2200)
# The date as written is the one meant: converting its time zone could move it to another month.
_TIME_OF_DAY = re.compile(r"[t\s]\d{1,2}:\d\d.*")
# A number format applied to the whole sheet turns 192701 into 192,701.00.
_WHOLE_NUMBER = re.compile(r"(-?\d+|\d{2,3}(?:[,.\s'’]\d{3})+)(?:[.,]0+)?")
_SERIAL_EPOCH = date(1899, 12, 30)


def read_dates(cells: Sequence[Cell]) -> list[date | None]:
    """Each cell's date, or None where it holds none.

    The column is read as a whole, since only its other cells can tell what 01/02/2020 or 19271 is.
    """
    numbers = [_whole_number(cell) for cell in cells]
    numbered = _numbered_dates({number for number in numbers if number is not None})
    day_first, month_first = (
        [
            _spelt_date(cell, is_day_first) if number is None else numbered.get(number)
            for cell, number in zip(cells, numbers, strict=True)
        ]
        for is_day_first in (True, False)
    )
    if day_first == month_first:
        return day_first
    if day_first.count(None) != month_first.count(None):
        return min(day_first, month_first, key=lambda dates: dates.count(None))
    regular = [dates for dates in (day_first, month_first) if _evenly_spaced(dates)]
    if len(regular) == 1:
        return regular[0]
    example = next(c for c, a, b in zip(cells, day_first, month_first, strict=True) if a != b)
    raise InputError(
        f"The date {example!r} could have its day or its month first, and the other dates do not "
        "settle it. Write dates year first, as 2020-12-31."
    )


def _evenly_spaced(dates: list[date | None]) -> bool:
    """True despite weekends and the odd missing row; false for twelve days, then a year's gap."""
    gaps = [later - earlier for earlier, later in pairwise(sorted({d for d in dates if d}))]
    return bool(gaps) and max(gaps) <= 7 * min(gaps)


def _whole_number(cell: Cell) -> int | None:
    if isinstance(cell, int | float):
        return int(cell) if float(cell).is_integer() else None
    if isinstance(cell, str) and (match := _WHOLE_NUMBER.fullmatch(cell.strip())):
        return int(re.sub(r"[^-\d]", "", match[1]))
    return None


def _numbered_dates(numbers: set[int]) -> dict[int, date | None]:
    """Read yyyymmdd, yyyymm, yyyy, yyyyq or a spreadsheet's count of days."""
    # Only one kind is allowed in a column, so that a yyyymm short of a digit is no day count.
    if any(n >= 100_000 for n in numbers):
        return {
            n: _date(n // 10_000, n // 100 % 100, n % 100) or _date(n // 100, n % 100)
            for n in numbers
        }
    if all(n in _YEARS for n in numbers):
        return {n: _date(n, 1) for n in numbers}
    if all(n // 10 in _YEARS and 1 <= n % 10 <= 4 for n in numbers):
        return {n: _date(n // 10, 3 * (n % 10) - 2) for n in numbers}
    if max(numbers) < 10_000:  # Row numbers or months of the year, far likelier than days to 1927.
        return {}
    # Excel counts a 29 February 1900, so its first two months are a day off the later count.
    return {n: _SERIAL_EPOCH + timedelta(n + (0 < n < 60)) for n in numbers if n > -100_000}


def _spelt_date(cell: Cell, is_day_first: bool) -> date | None:
    if isinstance(cell, date):
        return date(cell.year, cell.month, cell.day)
    if not isinstance(cell, str):
        return None
    parts = re.findall(r"\d+|[^\W\d_]+", _TIME_OF_DAY.sub("", cell.lower()))
    # A two-digit year is refused: these series span more than a century.
    years = [part for part in parts if len(part) == 4 and part.isdecimal()]
    if len(years) != 1:
        return None
    # The "m" is that of 1960M01.
    rest = [part for part in parts if part not in (years[0], "m")]
    numbers = [int(part) for part in rest if part.isdecimal()]
    named = [_month_number(part) for part in rest if not part.isdecimal()]
    if is_day_first and not named and parts[0] != years[0]:
        numbers.reverse()
    month_and_day = named + numbers
    if len(named) > 1 or len(month_and_day) not in (1, 2):
        return None
    return _date(int(years[0]), *month_and_day)


def _month_number(word: str) -> int:
    """1 to 12 for an English month or its abbreviation, otherwise 0."""
    matches = (n for n, name in enumerate(_MONTH_NAMES, 1) if name.startswith(word))
    return next(matches, 0) if len(word) >= 3 else 0


def _date(year: int, month: int, day: int = 1) -> date | None:
    try:
        return date(year, month, day) if year in _YEARS else None
    except (ValueError, OverflowError):
        return None
