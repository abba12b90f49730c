"""Detection of the end of a dated table, in a sheet that may hold more tables below it."""

import re
from dataclasses import replace
from datetime import time

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ridgeless.errors import FileError, warn
from ridgeless.tables.columns import as_list
from ridgeless.tables.dates import could_be_date
from ridgeless.tables.layout import filled_cells
from ridgeless.tables.numerals import cell_text, is_text
from ridgeless.tables.records import Records
from ridgeless.tables.sheets import Cells
from ridgeless.words import option


def first_table(records: Records) -> Records:
    """The rows as far as the header of another table, without blank ones and repeated headers."""
    layout = records.layout
    position = layout.date_position
    records = records.without(records.blank_rows([position, *layout.positions.values()]))
    cells = records.cells_at(position)
    has_digits = _has_digits(cells)
    rows = np.flatnonzero(~has_digits)
    rows = rows[rows > has_digits.argmax()] if len(rows) else rows
    if not len(rows):
        return records
    labels = [cell_text(cell).strip() for cell in as_list(cells)]
    first = next((label for label in labels if could_be_date(label)), "")
    header = filled_cells(layout.header, position)
    repeats: list[int] = []
    for at, row in zip(rows.tolist(), records.whole_rows(rows), strict=True):
        names = filled_cells(row, position)
        if not names or 2 * sum(map(is_text, names)) <= len(names):
            continue
        resumes = next((label for label in labels[at:] if could_be_date(label)), None)
        if resumes is None:
            break
        turns_annual = len(resumes) == 4 and len(first) > 4
        if turns_annual or resumes in labels[:at]:
            number = records.row_number(at)
            note = f"only its first table is read, and another begins near row {number}"
            records = replace(records, notes=(note, *records.notes))
            return records.without([*repeats, *range(at, len(records))])
        if [str(name).strip() for name in names] == [str(name).strip() for name in header]:
            repeats.append(at)
        elif len(names) > 1 and len(names) >= len(header):
            raise FileError(
                f"Row {records.row_number(at)} is another header, with other names or in another "
                f"order. Keep one table in a file, or one in a sheet and choose it with "
                f"{option('sheet')}."
            )
    return records.without(repeats)


def without_rows_before_1900(records: Records) -> Records:
    """Drop a workbook's rows before 1900, whose date cells come back as the time 00:00."""
    cells = records.cells_at(records.layout.date_position)
    if not isinstance(cells, pd.Series) or cells.dtype != object:
        return records
    lost = [row for row, cell in enumerate(cells) if isinstance(cell, time)]
    if not lost or not any(getattr(cell, "year", 0) == 1900 for cell in cells):
        return records
    warn(
        "dates",
        f"Left out {len(lost)} rows dated before 1900, which a workbook's date cells cannot hold. "
        "To keep them, write the dates as text or as yyyymm.",
    )
    return records.without(lost)


def _has_digits(cells: Cells) -> np.ndarray:
    if not isinstance(cells, pd.Series):
        has_digits = pc.ascii_is_decimal(pc.utf8_slice_codeunits(cells, 0, 1))
        if not pc.all(has_digits).as_py():
            has_digits = pc.match_substring_regex(cells, r"\d")
        return has_digits.fill_null(False).to_numpy()
    if cells.dtype.kind in "iufM":
        return cells.notna().to_numpy()
    return np.array([bool(re.search(r"\d", str(cell))) for cell in as_list(cells)], bool)
