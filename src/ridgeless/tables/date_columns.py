"""Columns of dates, or of their parts, beside the one that dates a table."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import islice, pairwise

import pandas as pd

from ridgeless.data.options import ReadOptions
from ridgeless.errors import InputError
from ridgeless.tables.dates import could_be_date, read_dates, whole_number
from ridgeless.tables.layout import Layout, cell_at, key
from ridgeless.tables.numerals import is_number, is_text
from ridgeless.tables.sheets import Cell
from ridgeless.words import option

_CELLS_THAT_SHOW_DATES = 20
_DATE_HEADING = re.compile(r".*date.*|(unnamed|year|yyyy|month|period|time)?\d*")
# From this day on, a monthly date is the month's last trading day.
_MONTH_END = 26


def without_other_dates(layout: Layout, options: ReadOptions, counts_from_1904: bool) -> Layout:
    """Drop columns that repeat the dates, and refuse numbers that follow other dates.

    Those numbers may be another table's, or belong to this one and have a release date beside
    them. A join on either column could look ahead, so neither is tried.
    """
    own, rows = layout.date_position, layout.body.values()
    others = [
        at
        for at in range(len(layout.header))
        if at not in (own, *layout.date_parts) and _holds_dates(layout, at)
    ]
    if not others:
        return layout

    def dates(cells: Sequence[Cell]) -> list[date | None]:
        return read_dates(cells, options.day_first, counts_from_1904)[0]

    def has_numbers(start: int, stop: int) -> bool:
        inside = [at for at in layout.positions.values() if start < at < stop]
        return any(is_number(cell_at(row, at)) for at in inside for row in rows)

    blocks = pairwise([*sorted([own, *others]), len(layout.header)])
    leading = [start for start, stop in blocks if has_numbers(start, stop)]
    is_chosen = key(options.date_column or "-") == key(layout.header[own]) != ""
    days = dates([layout.date_label(row) for row in rows])
    for at in leading:
        if at == own or (is_chosen and len(leading) == 1):
            continue
        row = _first_difference(days, dates([cell_at(row, at) for row in rows]))
        if row is not None:
            first, second = sorted((own + 1, at + 1))
            choose = f" If it is one table, name its dates with {option('date_column')}."
            raise InputError(
                f"Columns {first} and {second} hold different dates, from row "
                f"{list(layout.body)[row]}. Save tables that stand side by side as separate files "
                "or sheets, which are joined by date, or delete the dates that do not apply."
                + choose
                * (len(leading) == 1)
            )
    return replace(
        layout, positions={n: at for n, at in layout.positions.items() if at not in others}
    )


def calendar_columns(values: pd.DataFrame) -> tuple[str, ...]:
    """The columns that only repeat a part of the date."""
    days = values.index
    parts = {"year": days.year, "quarter": days.quarter, "month": days.month, "day": days.day}
    parts |= {"yyyy": days.year, "yyyymm": 100 * days.year + days.month}
    return tuple(n for n in values if key(n) in parts and (values[n] == parts[key(n)]).all())


def _holds_dates(layout: Layout, position: int) -> bool:
    cells = (cell_at(row, position) for row in layout.body.values())
    filled = (cell for cell in cells if cell != "" and re.search(r"\d", str(cell)))
    sample = list(islice(filled, _CELLS_THAT_SHOW_DATES))
    # One cell may be a code or a remark under the heading.
    if len(sample) < 2 or not all(map(could_be_date, sample[1:])):
        return False
    if all(map(is_text, sample[1:])):
        return True
    # Prices and counts can look like dates, but seldom move only one way.
    numbers = [whole_number(cell) or 0 for cell in sample[1:]]
    is_headed = _DATE_HEADING.fullmatch(key(layout.header[position]))
    if is_headed and not any(numbers):
        return True
    if len(set(numbers)) < len(numbers) or sorted(numbers) not in (numbers, numbers[::-1]):
        return False
    # Under any other heading, they must also be spelt as the table's own dates are.
    own = (whole_number(layout.date_label(row)) or 0 for row in layout.body.values())
    is_alike = (abs(label - numbers[0]) < numbers[0] / 5 for label in own)
    return bool(is_headed or any(is_alike))


def _first_difference(own: list[date | None], other: list[date | None]) -> int | None:
    months = [day.replace(day=1) for day in own if day]
    is_monthly = len(set(months)) == len(months)

    def period(day: date | None) -> date | None:
        return day.replace(day=1) if day and is_monthly and day.day >= _MONTH_END else day

    pairs = enumerate(zip(own, other, strict=True))
    return next((row for row, (a, b) in pairs if b and period(a) != period(b)), None)
