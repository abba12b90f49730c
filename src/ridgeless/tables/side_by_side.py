"""Checks for further columns of dates, as when two tables stand side by side."""

import math
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
import pandas as pd

from ridgeless.errors import FileError
from ridgeless.tables.columns import as_list, distinct
from ridgeless.tables.date_columns import counts_like, holds_dates
from ridgeless.tables.days import read_days
from ridgeless.tables.headings import is_date_heading, key, typed_keys
from ridgeless.tables.options import TableOptions
from ridgeless.tables.records import Records
from ridgeless.words import option

# From this day on, a monthly date is the month's last trading day.
_MONTH_END = 26


def other_dates(
    records: Records, days: np.ndarray, numbers: dict[str, np.ndarray]
) -> tuple[list[str], list[str]]:
    """The columns to leave out for other dates, and those whose dates are labels, as a contract's.

    Numbers that follow other dates may be another table's, or belong to this one and have a
    release date beside them. A join on either column could look ahead, so they are refused.
    """
    layout = records.layout
    names = {at: name for name, at in layout.positions.items()}
    found = _date_positions(records, numbers)
    labels = [at for at in found if at in names and _dates_are_labels(records, at, days)]
    others = [at for at in found if at not in labels]
    omitted = [names[at] for at in others if at in names]
    own = layout.date_position
    blocks = {}
    for start, stop in pairwise([*sorted([own, *others]), len(layout.header)] if others else []):
        inside = [names[at] for at in range(start + 1, stop) if names.get(at) in numbers]
        if any(not np.isnan(numbers[name]).all() for name in inside):
            blocks[start] = inside
    named = key(records.options.date_column or "")
    is_chosen = bool(named) and named == key(layout.header[own])
    for at, inside in blocks.items():
        if at == own or (is_chosen and len(blocks) == 1):
            continue
        beside, _ = read_days(
            records.cells_at(at), records.options.day_first, records.counts_from_1904
        )
        differing = _differing(days, beside)
        if len(differing) and any(_may_be_used(name, records.options) for name in inside):
            first, second = sorted((own + 1, at + 1))
            message = (
                f"Columns {first} and {second} hold different dates, from row "
                f"{records.row_number(differing[0])}. Save tables that stand side by side as "
                "separate files or sheets, which are joined by date, or delete the dates that do "
                "not apply."
            )
            if len(blocks) == 1:
                date_option = option(records.options.date_option)
                message += f" If it is one table, name its dates with {date_option}."
            raise FileError(message)
        if len(differing):
            omitted += inside
    return omitted, [names[at] for at in labels]


def _date_positions(records: Records, numbers: dict[str, np.ndarray]) -> list[int]:
    layout = records.layout
    found = []
    own = records.date_labels(layout.date_position)
    names = {at: name for name, at in layout.positions.items()}
    for at, heading in enumerate(map(str, layout.header)):
        if at in (layout.date_position, *layout.date_parts):
            continue
        values = numbers.get(names.get(at, ""))
        if values is not None and not _could_be_dates(values):
            continue
        cells = records.cells_at(at)
        # Numbers under any other heading must be spelt as the table's own dates are.
        may_be_dates = values is None or is_date_heading(heading)
        if (may_be_dates and holds_dates(cells, heading)) or counts_like(cells, heading, own):
            found.append(at)
    return found


def _could_be_dates(values: np.ndarray) -> bool:
    """A quick test that spares nearly every column of numbers the thorough one."""
    middle = float(values[len(values) // 2])
    if math.isnan(middle):
        middle = float(np.fmax.reduce(values))
    return middle == 0 or (middle >= 1600 and (middle.is_integer() or middle < 2200))


def _dates_are_labels(records: Records, at: int, days: np.ndarray) -> bool:
    """Whether a column's dates repeat so often that they are labels, as a contract's expiry."""
    if is_date_heading(records.layout.header[at]):
        return False
    codes, labels = distinct(records.cells_at(at))
    if "" in (listed := as_list(labels)):
        codes = np.where(codes == listed.index(""), -1, codes)
    return 2 * len(labels) < len(pd.unique(days[codes >= 0]))


def _may_be_used(name: str, options: TableOptions) -> bool:
    named = [*options.targets, *options.predictors, options.risk_free or ""]
    patterns = [each.replace("{}", "*").lower() for each in named]
    if key(name) in typed_keys(named) or any(fnmatchcase(name.lower(), p) for p in patterns):
        return True
    return not options.predictors and key(name) not in typed_keys(options.exclude)


def _differing(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The rows whose other date is in another period."""
    is_monthly = len(np.unique(own.astype("datetime64[M]"))) == len(np.unique(own))

    def periods(days: np.ndarray) -> np.ndarray:
        firsts = days.astype("datetime64[M]").astype(days.dtype)
        is_end = days - firsts >= np.timedelta64(_MONTH_END - 1, "D")
        return np.where(is_monthly & is_end, firsts, days)

    return np.flatnonzero(~np.isnat(other) & (periods(own) != periods(other)))
