"""The few operations on a column of cells, whether it is Arrow's text or has pandas' types."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridgeless.tables.numerals import MISSING
from ridgeless.tables.sheets import Cell, Cells

# Only a column's first cells show its kind, so that appending rows cannot change it.
CELLS_EXAMINED = 40
BLANK = ("", " ")
_NESTED = (np.ndarray, list, dict)


def take(cells: Cells, rows: np.ndarray | slice) -> Cells:
    """The cells of these rows."""
    if isinstance(cells, pd.Series):
        return cells.iloc[rows]
    return cells[rows] if isinstance(rows, slice) else cells.take(rows)


def as_list(cells: Cells) -> list[Cell]:
    """The cells as they would stand in a spreadsheet, with "" for an empty one."""
    if not isinstance(cells, pd.Series):
        return [cell or "" for cell in cells.to_pylist()]
    if cells.dtype == float:
        return [cell if cell == cell else "" for cell in cells.tolist()]
    cells = with_stamps(cells)
    listed = cells.astype(object).where(cells.notna(), "").tolist()
    # Parquet's lists arrive as arrays, which do not compare.
    return [str(cell) if isinstance(cell, _NESTED) else cell for cell in listed]


def with_stamps(cells: pd.Series) -> pd.Series:
    """Periods as their first days, and weeks as their last."""
    if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype == object:
        inferred = cells.astype(object).infer_objects()
        cells = inferred if isinstance(inferred.dtype, pd.PeriodDtype) else cells
    if not isinstance(cells.dtype, pd.PeriodDtype):
        return cells
    is_weekly = str(cells.dtype).startswith("period[W")
    return cells.dt.to_timestamp(how="end" if is_weekly else "start").dt.normalize()


def distinct(cells: Cells) -> tuple[np.ndarray, Cells]:
    """Each row's place among the distinct cells, or -1 if it is null, and those cells."""
    if isinstance(cells, pd.Series):
        try:
            codes, values = pd.factorize(cells)
        except TypeError:  # Lists cannot be hashed.
            codes, values = pd.factorize(pd.Series(as_list(cells), dtype=object))
        return codes, pd.Series(values, dtype=values.dtype)
    encoded = cells.dictionary_encode().combine_chunks()
    return encoded.indices.fill_null(-1).to_numpy(), pa.chunked_array([encoded.dictionary])


def is_among(cells: Cells, words: Sequence[str]) -> np.ndarray:
    """Whether each cell is null or one of these."""
    if not isinstance(cells, pd.Series):
        return pc.is_in(cells, pa.array([*words, None], cells.type)).to_numpy()
    is_null = cells.isna().to_numpy()
    return is_null | cells.isin(words).to_numpy(bool) if cells.dtype.kind in "OU" else is_null


def first_filled(cells: Cells, skipped: Sequence[str] = ()) -> list[Cell]:
    """The first cells that are not missing, which show the column's kind."""
    for part in (take(cells, slice(1000)), cells):
        rows = np.flatnonzero(~is_among(part, [*MISSING, *skipped]))
        if len(rows) >= CELLS_EXAMINED or len(part) == len(cells):
            break
    return as_list(take(part, rows[:CELLS_EXAMINED]))
