"""Rows that are not data: titles, units, totals, notes and repeats of the header."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ridgeless.errors import FileError
from ridgeless.tables import columns, numerals
from ridgeless.tables.columns import BLANK
from ridgeless.tables.sheets import Cells

if TYPE_CHECKING:
    from ridgeless.tables.records import Records

_SUMMARY = re.compile(r"\W*(grand |sub-?)?(total|average|mean|sum)\b", re.IGNORECASE)


def skip_undated(
    records: "Records", position: int, labels: Cells, is_dated: np.ndarray, sides: np.ndarray
) -> list[str]:
    """A note on the undated rows, or an error if one may be wanted data that lost its date."""
    dated, undated = np.flatnonzero(is_dated), np.flatnonzero(~is_dated)
    if len(dated):
        # A row between two that lie on one side of the span lies there too.
        after = np.searchsorted(dated, undated)
        around = sides[dated[np.clip([after - 1, after], 0, len(dated) - 1)]]
        is_outside = (around[0] == around[1]) & (around[0] != 0)
        undated = undated[~is_outside]
    places = [at for at in records.layout.positions.values() if at != position]
    written = columns.as_list(columns.take(labels, undated))
    skipped = []
    for row, label, whole in zip(
        undated.tolist(), written, records.whole_rows(undated), strict=True
    ):
        is_numeric = [numerals.is_number(whole[at]) for at in places if at < len(whole)]
        if not any(is_numeric):
            continue
        is_word = re.fullmatch(r"\s*#.*|\s*[^\W\d]\D*", str(label)) and numerals.is_text(label)
        is_summary = any(_SUMMARY.match(str(cell)) for cell in whole)
        if not (len(dated) and (is_summary or (is_word and not dated[0] < row < dated[-1]))):
            raise FileError(
                f"Row {records.row_number(row)} has numbers, but {label!r} in column "
                f"{position + 1} is not a date. Write dates as 202012 or 2020-12-31, or "
                "delete the row."
            )
        skipped.append(f"row {records.row_number(row)} ({str(label).strip() or 'a total'})")
    if not len(dated):
        raise FileError("It has a header but no dated rows. Get a fresh copy.")
    notes = [f"{len(skipped)} undated, and not used: {', '.join(skipped[:5])}"] if skipped else []
    if is_outside.any():
        notes.append(f"{is_outside.sum()} undated outside the span, and not used")
    return notes


def without_remarks(records: "Records") -> "Records":
    """Without empty rows, repeats of the header, and lines of text that stand alone."""
    layout = records.layout
    first, *others = sorted(layout.positions.values())
    blank = records.blank_rows(others)
    alone = columns.as_list(columns.take(records.cells_at(first), blank))
    is_remark = [c in BLANK or (len(others) > 1 and numerals.is_text(c)) for c in alone]
    repeats = np.arange(len(records))
    for at in (first, *others):
        column = (
            records.cells_at(at) if at == first else columns.take(records.cells_at(at), repeats)
        )
        repeats = repeats[columns.is_among(column, [str(layout.header[at])])]
        if not len(repeats):
            break
    records = records.without(np.union1d(blank[np.array(is_remark, bool)], repeats))
    return _without_units_and_total(records) if len(records) > 2 else records


def _without_units_and_total(records: "Records") -> "Records":
    """Without a first row of words above numbers, and a last row that sums the others."""
    first, second, last = records.whole_rows(np.array([0, 1, len(records) - 1]))
    pairs = zip(first, second, strict=False)
    has_words = any(numerals.is_text(a) and numerals.is_number(b) for a, b in pairs)
    is_code = any(str(cell).strip().lower() in records.spellings for cell in first)
    is_dashes = not any(map(numerals.is_text, first))
    is_units = (has_words or is_dashes) and not is_code and not any(map(numerals.is_number, first))
    rows = [0] if is_units else []
    if re.fullmatch(r"\W*(grand )?total\W*", str(last[0]), re.IGNORECASE):
        rows.append(len(records) - 1)
    notes = [
        f"row {records.row_number(row)} holds units or a total, and is not used" for row in rows
    ]
    return replace(records.without(rows), notes=(*records.notes, *notes))
