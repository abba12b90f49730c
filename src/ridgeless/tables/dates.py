"""Parsing of a column of cells as dates. A month, quarter or year becomes its first day."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

import pandas as pd

from ridgeless.errors import FileError
from ridgeless.tables.counted_dates import (
    SMALLEST_EPOCH_TIME,
    could_be_epoch_time,
    counted_days,
    epoch_stamps,
)
from ridgeless.tables.month_names import month_number
from ridgeless.tables.sheets import Cell
from ridgeless.tables.stamps import local_days

_YEARS = range(1600, 2200)
_TIME_OF_DAY = re.compile(r"[t\s]\d{1,2}:\d\d.*")
# A number format applied to the whole sheet turns 192701 into 192,701.00.
_WHOLE_NUMBER = re.compile(r"(-?\d{1,20}|\d{2,3}(?:[,.\s'’]\d{3})+)(?:[.,]0+)?")
# As in 1960M01, 2012年1月2日 and 2 de enero de 2012.
_FILLERS = {"m", "年", "月", "日", "년", "월", "일", "de", "of", "г"}  # noqa: RUF001
_SMALLEST_DAY_COUNT = 10_000  # Below it, row numbers are far likelier than days up to 1927.
_WEEKDAY = re.compile(r"^\s*(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_DOTTED_MONTH = re.compile(r"\d{4}\.(0[1-9]|1[012]?)")
_ORDERS = ("dmy", "mdy", "ymd")

# Year, month and day as written: the year may lack its century.
_Parts = tuple[int, int, int]


def read_dates(
    cells: Sequence[Cell],
    day_first: bool | None = None,
    counts_from_1904: bool = False,
) -> tuple[list[date | None], list[str]]:
    """Each cell's date, or None where it holds none, and a note on each thing that was inferred.

    The column is read as a whole, since only its other cells can tell what 01/02/2020 or 19271 is.
    """
    if any(_DOTTED_MONTH.fullmatch(str(cell)) and ".0" in str(cell) for cell in cells):
        # Beside 2000.09, as Shiller writes months, 2000.1 is October without its zero.
        cells = [f"{c}0" if re.fullmatch(r"\d{4}\.1", str(c)) else c for c in cells]
    numbers = [whole_number(cell) for cell in cells]
    numbered, notes = _numbered_dates({n for n in numbers if n is not None}, counts_from_1904)
    spelt = [_readings(c) if n is None else {} for c, n in zip(cells, numbers, strict=True)]
    orders = _ORDERS if day_first is None else ("dmy" if day_first else "mdy",)
    candidates: list[list[date | None]] = []
    for written in dict.fromkeys(tuple(cell.get(order) for cell in spelt) for order in orders):
        if (dates := _with_centuries(written)) not in candidates:
            candidates.append(dates)
    dates = _most_regular(candidates, cells)
    # The last of them, since on 01/01 every order agrees.
    for cell, readings, day in zip(cells[::-1], spelt[::-1], dates[::-1], strict=True):
        if day and (len(set(readings.values())) > 1 or readings["dmy"][0] < 100):
            notes.append(f"dates such as {cell!r} are read as {day}")
            break
    return [d if n is None else numbered.get(n) for d, n in zip(dates, numbers, strict=True)], notes


def could_be_date(cell: Cell) -> bool:
    """Whether the cell is a date in any spelling that is read."""
    number = whole_number(cell)
    if number is not None:
        if number >= SMALLEST_EPOCH_TIME:
            return could_be_epoch_time(number)
        if _SMALLEST_DAY_COUNT <= number < 100_000:
            return True
        return number > 0 and any(_numbered_dates({number}, False)[0].values())
    return any(any(_with_centuries([parts])) for parts in _readings(cell).values())


def _most_regular(candidates: list[list[date | None]], cells: Sequence[Cell]) -> list[date | None]:
    """The reading with the fewest bad dates or, among equals, the one that is evenly spaced."""
    fewest = min(dates.count(None) for dates in candidates)
    valid = [dates for dates in candidates if dates.count(None) == fewest]
    if len(valid) == 1:
        return valid[0]
    regular = [dates for dates in valid if _evenly_spaced(dates)]
    if len(regular) == 1:
        return regular[0]
    example = next(c for c, a, b in zip(cells, *valid[:2], strict=True) if a != b)
    raise FileError(
        f"The date {example!r} could have its day or its month first, and the other dates do not "
        "settle it. Pass day_first=True or False (--day-first or --no-day-first), or write dates "
        "year first, as 2020-12-31."
    )


def _with_centuries(written: Sequence[_Parts | None]) -> list[date | None]:
    """The dates, with a century for each two-digit year.

    Years follow on from row to row, so they may span more than a century. They end in the
    latest century that does not put them beyond next year. Where the rows are not in order,
    each lies within the last hundred years.
    """
    years: list[int] = []
    for parts in written:
        if parts and parts[0] < 100:
            last = years[-1] if years else parts[0]
            years.append(last + (parts[0] - last + 50) % 100 - 50)
    if any(abs(later - earlier) > 25 for earlier, later in pairwise(years)):
        return [_with_centuries([parts])[0] for parts in written]
    century = (date.today().year + 1 - max(years, default=0)) // 100 * 100
    full = (century + year for year in years)
    return [_date(p[0] if p[0] >= 100 else next(full), *p[1:]) if p else None for p in written]


def _evenly_spaced(dates: list[date | None]) -> bool:
    """Whether the gaps are regular, allowing for weekends and a few missing rows."""
    gaps = [later - earlier for earlier, later in pairwise(sorted({d for d in dates if d}))]
    return bool(gaps) and max(gaps) <= (14 if min(gaps).days == 1 else 7) * min(gaps)


def whole_number(cell: Cell) -> int | None:
    """The integer that a cell holds, as a number or as text, or else None."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return int(cell) if float(cell).is_integer() else None
    if isinstance(cell, str) and (match := _WHOLE_NUMBER.fullmatch(cell.strip())):
        return int(re.sub(r"[^-\d]", "", match[1]))
    return None


def _numbered_dates(
    numbers: set[int], counts_from_1904: bool
) -> tuple[dict[int, date | None], list[str]]:
    """Read yyyymmdd, yyyymm, yyyy, yyyyq, a count of days or a time since 1970."""
    if 2 * sum(abs(n) >= SMALLEST_EPOCH_TIME for n in numbers) > len(numbers):
        days = local_days(epoch_stamps(numbers))
        dates = {
            n: None if day is pd.NaT else day.date() for n, day in zip(numbers, days, strict=True)
        }
        return dates, [
            f"dates are times since 1970, with {max(numbers)} read as {dates[max(numbers)]}"
        ]
    # Only one kind is allowed in a column, so that a yyyymm short of a digit is no day count.
    if any(n >= 100_000 for n in numbers):
        return {
            n: _date(n // 10_000, n // 100 % 100, n % 100) or _date(n // 100, n % 100)
            for n in numbers
        }, []
    if all(n in _YEARS for n in numbers):
        return {n: _date(n, 1) for n in numbers}, []
    if all(n // 10 in _YEARS and 1 <= n % 10 <= 4 for n in numbers):
        return {n: _date(n // 10, 3 * (n % 10) - 2) for n in numbers}, []
    if max(numbers) < _SMALLEST_DAY_COUNT:
        return {}, []
    return counted_days(numbers, counts_from_1904)


def _readings(cell: Cell) -> dict[str, _Parts]:
    """What a cell says under each order of day, month and year. Empty if it is not a date."""
    if isinstance(cell, date):
        return dict.fromkeys(_ORDERS, (cell.year, cell.month, cell.day))
    if isinstance(cell, float) and _DOTTED_MONTH.fullmatch(str(cell)):
        cell = str(cell)
    if not isinstance(cell, str):
        return {}
    text = _WEEKDAY.sub("", _TIME_OF_DAY.sub("", cell.lower()))
    parts = re.findall(r"\d{1,9}|[^\W\d_]+", text)
    digits = [part for part in parts if part.isdecimal()]
    words = [part for part in parts if not part.isdecimal() and part not in _FILLERS]
    years = [part for part in digits if len(part) == 4]
    rest = [int(part) for part in digits if len(part) != 4]
    if words == ["q"] and len(years) == len(rest) == 1:
        words = []
        rest = [3 * rest[0] - 2]
    named = [month_number(word) for word in words]
    if len(named) > 1 or len(years) > 1 or (years and int(years[0]) not in _YEARS):
        return {}
    if years:
        year = int(years[0])
        month_and_day = named + rest
        if len(month_and_day) not in (1, 2):
            return {}
        month, day = [*month_and_day, 1][:2]
        readings = dict.fromkeys(_ORDERS, (year, month, day))
        if len(rest) == 2 and parts[0] != years[0]:
            readings["dmy"] = (year, day, month)
        return readings
    if not rest or max(rest) > 99 or len(digits[-1]) != 2:
        return {}
    if named and len(rest) <= 2:
        return dict.fromkeys(_ORDERS, (rest[-1], named[0], rest[0] if len(rest) == 2 else 1))
    if not named and len(rest) == 3:
        a, b, c = rest
        return {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    return {}


def _date(year: int, month: int, day: int = 1) -> date | None:
    try:
        return date(year, month, day) if year in _YEARS else None
    except (ValueError, OverflowError):
        return None
