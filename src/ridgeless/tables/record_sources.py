"""A file or a data frame as columns that load one at a time, for tables of millions of rows."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgeless.data.options import ReadOptions
from ridgeless.errors import InputError
from ridgeless.tables import sheets
from ridgeless.tables.layout import Layout, find_records, is_blank, key, wrong_width
from ridgeless.tables.numerals import is_number
from ridgeless.tables.sheets import Row, Sheet, from_parquet

MOST_ROWS = 50_000_000
MOST_TEXT_BYTES = 4 * 2**30
_LINES_THAT_SHOW_LAYOUT = 200
_BLOCK = 16 * 2**20
_NO_TABLE = "It has no header with rows under it. Give it a row of names, then the data."


@dataclass(frozen=True, eq=False)
class Opened:
    """A table's header, and a function that gives the cells under any of its places."""

    layout: Layout  # Its body is the first rows only.
    rows: int
    load: Callable[[int], pd.Series]
    numeric: Collection[int] = ()  # The places of the columns that are stored as numbers.
    first_row: int = 2  # As a spreadsheet numbers it.
    is_typed: bool = True  # False where remarks and repeated headers may stand among the rows.
    counts_from_1904: bool = False


def open_frame(frame: pd.DataFrame, named: Sequence[str]) -> Opened:
    """The levels of the index come first, unless they only number the rows."""
    index, columns = frame.index, list(frame.items())
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n, _ in columns]
    cells = [column.reset_index(drop=True) for _, column in columns]
    for at in reversed(range(index.nlevels)):
        level = index.get_level_values(at)
        is_count = index.nlevels == 1 and level.name is None and level.dtype.kind in "iu"
        if not is_count and level.name not in frame.columns:
            header.insert(0, f"level_{at}" if level.name is None else str(level.name))
            cells.insert(0, pd.Series(level))
    numeric = {at for at, column in enumerate(cells) if column.dtype.kind in "biuf"}
    return Opened(_typed_layout(header, len(frame), named), len(frame), cells.__getitem__, numeric)


def open_file(path: str | os.PathLike[str], options: ReadOptions, named: Sequence[str]) -> Opened:
    """Parquet stays on the disk, text is split in blocks, and a workbook is read whole."""
    path = Path(path).expanduser()
    pa.array(pd.PeriodIndex([], freq="M"))  # Teaches Arrow pandas' periods, else bare integers.
    if path.is_dir():
        return from_parquet(partial(_open_folder, path, named))
    with path.open("rb") as file:
        stream = sheets.unpacked(file, next(iter(options.sheets), None))
        if stream is None:
            return _open_workbook(sheets.read_bytes(path, sheets.MOST_BYTES + 1), options, named)
        is_parquet = stream.read(4) == sheets.PARQUET
        stream.seek(0)
        if is_parquet and stream is file:
            return _open_parquet(os.fspath(path), named)
        if is_parquet:
            _check_bytes(len(content := stream.read(MOST_TEXT_BYTES + 1)))
            return _open_parquet(pa.py_buffer(content), named)
        _check_bytes(path.stat().st_size)
        with sheets.decoded(stream, encoding := options.encoding or "utf-8") as lines:
            return _open_text(lines, encoding, named)


def _typed_layout(header: list[str], rows: int, named: Sequence[str]) -> Layout:
    _check_rows(rows)
    found = find_records(Sheet([header, [0] * len(header)]), [*named, *header])
    if not found or not rows:
        raise InputError(_NO_TABLE)
    positions = {n: at for n, at in found[1].positions.items() if not n.startswith("Unnamed: ")}
    return replace(found[1], positions=positions, body={}, notes=())


def _open_parquet(source: str | pa.Buffer, named: Sequence[str]) -> Opened:
    from pyarrow import parquet

    metadata = from_parquet(partial(parquet.read_metadata, source))

    def read(name: str) -> pa.Table:
        # A file object of its own, since several threads load at once.
        with parquet.ParquetFile(source, metadata=metadata) as file:
            return file.read([name], use_threads=False)

    return _open_columns(metadata.schema.to_arrow_schema(), metadata.num_rows, read, named)


def _open_folder(path: Path, named: Sequence[str]) -> Opened:
    """Parquet files as one table. Subfolders such as ``year=2001`` give columns of text."""
    from pyarrow import dataset

    found = dataset.dataset(path, format="parquet", partitioning="hive")
    if not found.files:
        raise InputError("It is a folder without Parquet files. Check the path.")
    # By itself Arrow takes the first file's columns, and reads a subfolder id=007 as 7.
    parts = [fragment.physical_schema for fragment in found.get_fragments()]
    stored = pa.unify_schemas(parts, promote_options="permissive")
    keys = pa.schema((n, pa.string()) for n in found.schema.names if n not in stored.names)
    partitioning = dataset.partitioning(keys, flavor="hive")
    whole = dataset.dataset(path, pa.schema([*stored, *keys]), "parquet", None, partitioning)

    def read(name: str) -> pa.Table:
        return whole.to_table([name], use_threads=False)

    return _open_columns(whole.schema, whole.count_rows(), read, named)


def _open_columns(
    schema: pa.Schema, rows: int, read: Callable[[str], pa.Table], named: Sequence[str]
) -> Opened:
    names, tests = schema.names, (pa.types.is_integer, pa.types.is_floating)
    numeric = {at for at, kind in enumerate(schema.types) if any(test(kind) for test in tests)}
    # The levels of an unnamed MultiIndex get the names that they have in a data frame.
    header = [re.sub(r"^__index_(level_\d)__$", r"\1", n) for n in names]

    def load(at: int) -> pd.Series:
        # A name selects every column that bears it.
        column = read(names[at]).column(names[:at].count(names[at]))
        return column.to_pandas(date_as_object=False).reset_index(drop=True)

    layout = _typed_layout(header, rows, named)
    return Opened(layout, rows, lambda at: from_parquet(partial(load, at)), numeric)


def _open_workbook(content: bytes, options: ReadOptions, named: Sequence[str]) -> Opened:
    loaders, asked = sheets.open_sheets(content), set(map(key, options.sheets))
    names = [name for name in loaders if not asked or key(name) in asked]
    if not names:
        raise InputError(f"It has no sheet {options.sheet!r}, only {', '.join(loaders)}.")
    wanted, tables = set(map(key, named)), []
    for name in names:
        if found := find_records(sheet := loaders[name](), named):
            tables.append((len(wanted & set(map(key, found[1].positions))), name, sheet, *found))
            if tables[-1][0] == len(wanted):
                break
    if not tables:
        raise InputError(_NO_TABLE)
    _, name, sheet, number, layout = max(tables, key=lambda table: table[0])
    if len(loaders) > 1:
        layout = replace(layout, notes=(f"sheet {name!r} of {len(loaders)} is read", *layout.notes))
    cells = np.array(sheet.rows[number:], dtype=object)

    def load(at: int) -> pd.Series:
        return pd.Series(cells[:, at], dtype=object)

    return Opened(layout, len(cells), load, (), number + 1, False, sheet.counts_from_1904)


def _open_text(lines: IO[str], encoding: str, named: Sequence[str]) -> Opened:
    top = "".join(islice(iter(partial(lines.readline, _BLOCK), ""), _LINES_THAT_SHOW_LAYOUT))
    sheet = sheets.text_sheet(top.removesuffix("\n"), encoding)
    if not (found := find_records(sheet, named)):
        raise InputError(_NO_TABLE)
    number, layout = found
    width = len(layout.header)
    blocks = [_from_rows(sheet.rows[number:], width, number + 1)]
    rows, size = len(blocks[0]), len(top)
    while text := lines.read(_BLOCK) + lines.readline(_BLOCK):
        _check_bytes(size := size + len(text))
        blocks.append(_split(text, sheet.separator, width, number + 1 + rows))
        _check_rows(rows := rows + len(blocks[-1]))
    table = pa.concat_tables(blocks)

    def load(at: int) -> pd.Series:
        return pd.Series(pd.arrays.ArrowExtensionArray(table.column(at)))

    return Opened(layout, rows, load, (), number + 1, False)


def _split(text: str, separator: str, width: int, first_row: int) -> pa.Table:
    """Arrow splits regular lines some twenty times faster than Python, which takes the rest."""
    from pyarrow import csv

    names = list(map(str, range(width)))
    if separator != " " and not ('"' in text and f'{separator} "' in text):
        with suppress(pa.ArrowInvalid):
            return csv.read_csv(
                pa.py_buffer(text.encode()),
                csv.ReadOptions(column_names=names, block_size=_BLOCK // 4),
                csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
    rows = sheets.split_text(text.removesuffix("\n"), separator).rows
    return _from_rows(rows, width, first_row)


def _from_rows(rows: Sequence[Row], width: int, first_row: int) -> pa.Table:
    """A cell too many or too few would move numbers into their neighbours' columns."""
    even = list(rows)
    for at, row in enumerate(rows):
        if len(row) != width:
            is_cut = len(row) < width or not is_blank(*row[width:])
            if is_cut and any(map(is_number, row)):
                raise wrong_width(first_row + at, row, width)
            even[at] = [*row, *[""] * width][:width]
    columns = zip(*even, strict=True)
    return pa.table({str(at): pa.array(cells, pa.string()) for at, cells in enumerate(columns)})


def _check_bytes(size: int) -> None:
    if size > MOST_TEXT_BYTES:
        raise InputError(
            f"It holds more than {MOST_TEXT_BYTES // 2**30} GiB once unpacked, which is the limit. "
            "Save it as a plain Parquet file, which is read a few columns at a time."
        )


def _check_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(
            f"It has more than {MOST_ROWS:,} rows, which is the limit. Keep only the dates and "
            "the stocks that you need."
        )
