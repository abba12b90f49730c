"""CSV and other delimited text as a sheet, split by Arrow in blocks."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import islice
from statistics import mode
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ridgeless.errors import FileError, LimitError, OptionError
from ridgeless.tables.columns import is_among
from ridgeless.tables.sheets import (
    ENCODING_ADVICE,
    Body,
    Row,
    Sheet,
    check_bytes,
    check_cells,
    check_rows,
    is_blank,
    top_rows,
)

_Reopen = Callable[[], AbstractContextManager[IO[bytes]]]
_BLOCK = 16 * 2**20
# Blocks this small reuse their memory, which is much quicker than asking the system for more.
_SMALL_BLOCK = 4 * 2**20
_DIGITS = re.compile(r"\d+")
_LINES_EXAMINED = 200
_MOST_COLUMNS = 200_000


def text_sheet(reopen: _Reopen, encoding: str, loads_all: bool) -> Sheet:
    """The first lines, split at whatever separates their cells, and a way to split the rest."""
    lines: list[str] = []
    with _decoded(reopen, encoding) as file:
        size = 0
        while len(lines) < _LINES_EXAMINED and (line := file.readline(_BLOCK)):
            lines.append(line if lines else line.removeprefix("\ufeff"))
            size += len(line)
            check_bytes(size, loads_all)
            if size > 2 * _BLOCK and len(lines) > top_rows(_MOST_COLUMNS):
                break
            if len(line) == _BLOCK and not line.endswith("\n"):
                _check_is_text(line[:1000], encoding)
                raise LimitError("It has a line of over 16 MiB. Check that it is a table.")
    _check_is_text("".join(line[:1000] for line in lines)[:1000], encoding)
    separator = _separator([line[:200].rstrip("\n") for line in lines])
    width = max(line.count(separator) for line in lines[-2:])
    if width > _MOST_COLUMNS:
        raise LimitError(f"It has over {_MOST_COLUMNS:,} columns, which is the limit.")
    top: list[Row] = []
    ends = []  # A cell in quotation marks may span lines.
    for row, end in islice(_split_lines(lines, separator), top_rows(width)):
        top.append(row)
        ends.append(end)

    def body(number: int, header: Row) -> Body:
        with _decoded(reopen, encoding) as file:
            for _ in range(ends[number - 1]):
                file.readline()
            return _read_body(file, separator, header, _width(top[number:], header), loads_all)

    return Sheet(top, body, is_spaced=separator == " ")


@contextmanager
def _decoded(reopen: _Reopen, encoding: str) -> Iterator[IO[str]]:
    """The file as text, with any line ending as a newline."""
    with reopen() as stream:
        try:
            file = io.TextIOWrapper(stream, encoding, errors="replace")
        except (LookupError, ValueError):
            raise OptionError(
                f"There is no text encoding {encoding!r}. {ENCODING_ADVICE}."
            ) from None
        try:
            yield file
        except UnicodeError as error:
            raise FileError(f"It does not decode ({error}). {ENCODING_ADVICE}.") from error


def _check_is_text(start: str, encoding: str) -> None:
    if not start.strip():
        raise FileError("It is empty. Get a fresh copy.")
    if "\0" in start:
        raise FileError(
            f"It is not {encoding.upper()} text. {ENCODING_ADVICE}, or save it as xlsx."
        )
    if start.lstrip().lower().startswith(("<!doctype html", "<html")):
        raise FileError(
            "It is a web page, not a table; perhaps a sign-in page. Download the file in a browser."
        )


def _separator(lines: list[str]) -> str:
    """The separator of most numeric lines. The comma is tried late, since numbers hold it."""
    numeric = [line for line in lines if 4 * sum(map(len, _DIGITS.findall(line))) > len(line)]
    filled = [line.strip(" ") for line in numeric or lines if line.strip()]
    for mark in "\t;|, ":
        if 2 * sum(mark in line for line in filled) > len(filled):
            return mark
    return ","


def _split_lines(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of its last line."""
    if separator == " ":
        lines = [line.expandtabs().strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row, reader.line_num
    except csv.Error as error:
        raise FileError(
            f"It could not be split into cells ({error}). Look for a quotation mark that is never "
            "closed, or save the table as xlsx."
        ) from error


def _width(first_rows: Sequence[Row], header: Row) -> int:
    """The cells that a row should have. Rows and header may differ in separators at their ends."""
    named = max((at for at, cell in enumerate(header, 1) if not is_blank(cell)), default=1)
    usual = mode([len(row) for row in first_rows if len(row) > 1] or [0])
    return usual if usual >= named else len(header)


def _read_body(file: IO[str], separator: str, header: Row, width: int, loads_all: bool) -> Body:
    blocks: list[pa.Table] = []
    ragged: dict[int, Row] = {}
    overlong: dict[int, Row] = {}
    rows = size = 0
    step = min(max(_SMALL_BLOCK, 4 * _arrow_block(width)), _BLOCK)
    while text := file.read(step) + file.readline(_BLOCK):
        if '"' in text and text.count('"') % 2:
            text += _rest_of_quotation(file)
        size += len(text)
        check_bytes(size, loads_all)
        block = _split_regular(text, separator, width)
        if block is None or any(c.null_count < len(c) for c in block.columns[len(header) :]):
            block, uneven = _split_irregular(text, separator, width, len(header))
            for at, row in uneven.items():
                is_spare = len(row) > width and is_blank(*row[min(width, len(header)) :])
                (overlong if is_spare else ragged)[rows + at] = row
        blocks.append(block)
        rows += len(block)
        check_rows(rows)
    columns = pa.concat_tables(blocks).columns if blocks else []
    # Where the last column has gaps, a spare empty cell may be one of them, pushed to the right.
    if overlong and _ends_with_gaps(columns, ragged | overlong):
        ragged = dict(sorted((ragged | overlong).items()))

    def load(at: int) -> pa.ChunkedArray:
        return columns[at] if at < len(columns) else pa.chunked_array([pa.nulls(rows, pa.string())])

    return Body(rows, load, ragged=ragged, width=min(width, len(header)))


def _ends_with_gaps(columns: Sequence[pa.ChunkedArray], uneven: Mapping[int, Row]) -> bool:
    """Whether a row of the right width has values, but none in its last cell."""
    is_gap = is_among(columns[-1], [""])
    rows = np.setdiff1d(
        np.flatnonzero(is_gap), [at for at, row in uneven.items() if len(row) != len(columns)]
    )
    return not all(is_among(column.take(rows), [""]).all() for column in columns)


def _arrow_block(width: int) -> int:
    """The bytes that one of Arrow's threads takes. Each such block costs time for every column."""
    return max(2**20, width * 2**13)


def _rest_of_quotation(file: IO[str]) -> str:
    """The lines that finish a cell in which a block has ended."""
    lines = []
    for line in islice(iter(partial(file.readline, _BLOCK), ""), 100):
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def _split_regular(text: str, separator: str, width: int) -> pa.Table | None:
    """The lines split by Arrow, which is much faster than Python, or None if it cannot."""
    is_quoted = '"' in text
    is_padded = " " in text and f"{separator} " in text
    if separator == " " or (is_quoted and is_padded and f'{separator} "' in text):
        return None
    if is_quoted and text.count('"') % 2:
        return None
    names = list(map(str, range(width)))
    with suppress(pa.ArrowInvalid):
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_arrow_block(width)),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=is_quoted
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        if is_padded:
            return pa.table([pc.ascii_trim_whitespace(column) for column in table.columns], names)
        return table
    return None


def _split_irregular(
    text: str, separator: str, width: int, headed: int
) -> tuple[pa.Table, dict[int, Row]]:
    """The lines cut or padded to one width, and the rows whose cells may be misplaced."""
    lines = io.StringIO(text).readlines()
    check_cells(len(lines), width)
    rows = [row for row, _ in _split_lines(lines, separator)]
    if any(row and row[-1].endswith("\n") for row in rows[-1:]):
        raise FileError(
            f"A quotation mark before {rows[-1][-1][:20]!r} is never closed. Close it or delete it."
        )
    ragged: dict[int, Row] = {}
    for at, row in enumerate(rows):
        if len(row) != width or not is_blank(*row[headed:]):
            ragged[at] = row
        if len(row) != width:
            rows[at] = [*row, *[""] * width][:width]
    columns = [
        pa.array([cell or None for cell in cells], pa.string()) for cells in zip(*rows, strict=True)
    ]
    return pa.table(columns, list(map(str, range(width)))), ragged
