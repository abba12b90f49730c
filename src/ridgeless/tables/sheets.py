"""`Sheet`, the form in which every format is opened, and the limits on its size."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from ridgeless.errors import LimitError
from ridgeless.words import option

# Text, or what a workbook stored: a number, a date, a time or a truth value.
Cell = object
Row = Sequence[Cell]
# A text file's column, in which an empty cell is null, or a column that came with its types.
Cells: TypeAlias = pa.ChunkedArray | pd.Series

# A table that is loaded whole has lower limits than one that is loaded a column at a time.
MOST_BYTES = 256 * 2**20
MOST_CELLS = 30_000_000
MOST_TEXT_BYTES = 4 * 2**30
MOST_ROWS = 50_000_000
UNDECODED = "\ufffd"
ENCODING_ADVICE = f"Pass the file's {option('encoding')}, such as utf-16 or cp1252"


@dataclass(frozen=True, eq=False)
class Body:
    """The rows under a header. Empty ones are kept, so that messages count as spreadsheets do."""

    rows: int
    load: Callable[[int], Cells]
    numeric: Collection[int] = ()  # The places of the columns that are stored as numbers.
    ragged: Mapping[int, Row] = field(default_factory=dict)  # Rows of a wrong width, as written.
    width: int = 0  # That of the other rows.


@dataclass(frozen=True, eq=False)
class Sheet:
    """One sheet of a workbook, or the whole of any other file."""

    top: Sequence[Row]
    # From the number of the header's row and its cells.
    body: Callable[[int, Row], Body]
    is_typed: bool = False  # Its first row is its header, and no remarks stand among its rows.
    is_spaced: bool = False  # Spaces separate the cells, so an empty heading leaves no trace.
    counts_from_1904: bool = False
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # Of a MultiIndex.


def is_blank(*cells: Cell) -> bool:
    """Whether all of these cells are empty."""
    return not any(str(cell).strip() for cell in cells)


def top_rows(width: int) -> int:
    """How many rows are searched for the layout. A very wide table has no long preamble."""
    return min(100, max(24, 50_000 // max(width, 1)))


def most_bytes(loads_all: bool) -> int:
    """The limit on a file that is loaded at once, or else a column at a time."""
    return MOST_BYTES if loads_all else MOST_TEXT_BYTES


def check_bytes(size: int, loads_all: bool) -> None:
    """Refuse a file that is too large once unpacked."""
    if loads_all and size > MOST_BYTES:
        raise LimitError(
            f"It holds more than {MOST_BYTES // 2**20} MiB once unpacked, which is the limit. "
            "Keep only the columns and dates that you need."
        )
    if size > MOST_TEXT_BYTES:
        raise LimitError(
            f"It holds more than {MOST_TEXT_BYTES // 2**30} GiB once unpacked, which is the limit. "
            "Save it as a plain Parquet file, which is read a few columns at a time."
        )


def check_cells(rows: int, columns: int) -> None:
    """Refuse a table with too many cells to load at once."""
    if rows * columns > MOST_CELLS:
        raise LimitError(
            f"It has {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            "Keep only the columns and dates that you need."
        )


def check_rows(rows: int) -> None:
    """Refuse a table with too many rows."""
    if rows > MOST_ROWS:
        raise LimitError(
            f"It has more than {MOST_ROWS:,} rows, which is the limit. Keep only the dates and "
            "the stocks that you need."
        )
