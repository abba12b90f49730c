"""Whether a column holds dates, whatever it is stored as."""

import re

import pandas as pd

from ridgeless.tables.columns import as_list, distinct, first_filled, take
from ridgeless.tables.dates import could_be_date, whole_number
from ridgeless.tables.headings import is_date_heading, key
from ridgeless.tables.numerals import is_number, is_text
from ridgeless.tables.sheets import Cells

_ROWS_SAMPLED = 100_000
# What databases write for "not yet" and "unknown".
_OPEN_ENDS = {0, 99991231, 999912, 99999999}
# Fewer numbers than these may all be valid yyyymm by chance.
_FEWEST_MONTH_NUMBERS = 8


def holds_dates(cells: Cells, heading: str = "") -> bool:
    """Whether these cells are dates: stored as such, as text, or as numbers such as 20131031.

    Counts of days look like any other whole numbers, so they need a heading that says "date".
    """
    first = first_filled(cells)
    if sum(isinstance(c, float) and not c.is_integer() for c in first) > 1:
        return is_date_heading(heading) and all(map(could_be_date, first[1:]))
    head = take(cells, slice(_ROWS_SAMPLED))
    sample = first_filled(distinct(head)[1]) or first
    sample = [cell for cell in sample if whole_number(cell) not in _OPEN_ENDS]
    others = [cell for cell in sample if not could_be_date(cell)]
    # A unit, a total or a mistyped date may stand among them.
    if len(others) > 2 + len(sample) // 10 or 2 * len(others) >= len(sample):
        return False
    if not is_date_heading(heading) and any(map(is_number, others)):
        return False
    sample = [cell for cell in sample if cell not in others]
    if all(map(is_text, sample)):
        return True
    numbers = [whole_number(cell) for cell in sample]
    if any(number is not None and number < 100_000 for number in numbers):
        return bool(re.search(r"date|dt$", key(heading)))
    if is_date_heading(heading):
        return True
    is_day = all(number and 10**7 < number < 10**8 for number in numbers)
    return None not in numbers and len(numbers) >= (3 if is_day else _FEWEST_MONTH_NUMBERS)


def counts_like(cells: Cells, heading: str, own: Cells) -> bool:
    """Whether these numbers are dates that run beside a table's `own` dates."""
    numbers = [whole_number(cell) or 0 for cell in first_filled(cells)[1:20]]
    if len(numbers) < 2 or not all(map(could_be_date, numbers)):
        return False
    # Prices and counts can look like dates, but seldom move only one way.
    if len(set(numbers)) < len(numbers) or sorted(numbers) not in (numbers, numbers[::-1]):
        return False
    name = re.sub(r"\d+$", "", key(heading))
    if name in ("", "unnamed", "year") or is_date_heading(name):
        return True
    labels = (whole_number(cell) or 0 for cell in as_list(own))
    return any(abs(label - numbers[0]) < numbers[0] / 5 for label in labels)


def calendar_columns(values: pd.DataFrame) -> tuple[str, ...]:
    """The columns that only repeat a part of the date."""
    days = values.index
    parts = {
        "year": lambda: days.year,
        "yyyy": lambda: days.year,
        "quarter": lambda: days.quarter,
        "month": lambda: days.month,
        "day": lambda: days.day,
        "yyyymm": lambda: 100 * days.year + days.month,
    }
    named = [name for name in values.columns.tolist() if key(name) in parts]
    return tuple(name for name in named if (values[name] == parts[key(name)]()).all())
