"""A workbook, a text file, an archive of them or a Parquet file, as rows of cells."""

import csv
import fnmatch
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar, cast

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ridgeless.errors import InputError
from ridgeless.words import option

# Text, or what a workbook stored: a number, a date, a time or a truth value.
Cell = object
Row = Sequence[Cell]
Loaded = TypeVar("Loaded")

MOST_BYTES = 256 * 2**20
MOST_CELLS = 30_000_000
UNDECODED = "\ufffd"
ENCODING_ADVICE = f"Pass the file's {option('encoding')}, such as utf-16 or cp1252"

# Downloads often lose their extension, so the first bytes decide.
_ZIP, _XLS, _GZIP, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_XLS_1904_RECORD = b"\x22\x00\x02\x00\x01\x00"
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError)


@dataclass(frozen=True)
class Sheet:
    """Empty rows are kept, so that messages count rows as the user's spreadsheet does."""

    rows: Sequence[Row]
    separator: str = ""  # Of a text file.
    counts_from_1904: bool = False

    @property
    def is_spaced(self) -> bool:
        """Spaces separate the cells, so an empty heading leaves no trace."""
        return self.separator == " "


def read_bytes(path: str | os.PathLike[str], most: int = -1) -> bytes:
    """The content of a file that the user named, or its first `most` bytes."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}. Check the path.") from error


def open_sheets(
    content: bytes, member: str | None = None, encoding: str | None = None
) -> dict[str, Callable[[], Sheet]]:
    """A function to load each sheet, by name. Any file but a workbook is one sheet named ""."""
    return guarded(partial(_open, content, member, encoding or "utf-8"))


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """A data frame as it would stand in a spreadsheet, with its index on the left."""
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for _, column in frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            is_weekly = str(column.dtype).startswith("period[W")
            column = column.dt.to_timestamp(how="end" if is_weekly else "start")
        if column.dtype == object:  # Parquet's lists arrive as arrays, which do not compare.
            cells = [str(cell) if isinstance(cell, np.ndarray) else cell for cell in column]
            column = pd.Series(cells, dtype=object)
        if column.dtype != float:
            column = column.astype(object).where(column.notna(), "")
        columns.append(column.tolist())
    header = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    return Sheet([header, *zip(*columns, strict=True)])


def guarded(load: Callable[[], Loaded]) -> Loaded:
    """The result of `load`, or a message if the file is damaged."""
    try:
        return load()
    except UnicodeError as error:
        raise InputError(f"It does not decode ({error}). {ENCODING_ADVICE}.") from error
    except _DAMAGE as error:
        raise InputError(
            f"It does not open as a workbook or an archive ({error}). It may be cut short or "
            "protected by a password. Get a fresh copy."
        ) from error


def _open(content: bytes, member: str | None, encoding: str) -> dict[str, Callable[[], Sheet]]:
    _check_size(len(content))
    if content.startswith(_XLS):
        return _workbook_sheets(content, _XLS_1904_RECORD in content[:4096])
    if content.startswith(_GZIP):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_BYTES + 1)
        _check_size(len(content))
    elif content.startswith(_ZIP):
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(sum(entry.file_size for entry in archive.infolist()))
        names = archive.namelist()
        if "xl/workbook.xml" in names:
            _check_extents(archive)
            flag = re.search(rb"date1904=.(1|true)", archive.read("xl/workbook.xml"))
            return _workbook_sheets(content, bool(flag))
        if _WORKBOOK_PARTS & set(names):
            return _workbook_sheets(content, False)
        with archive.open(_member(names, member)) as file:
            content = file.read(MOST_BYTES)  # The sizes that an archive declares may be false.
    if content.startswith(PARQUET):
        return {"": partial(from_parquet, partial(_parquet_sheet, content))}
    return {"": partial(guarded, partial(_decoded_sheet, content, encoding))}


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"It holds more than {MOST_BYTES // 2**20} MiB once unpacked, which is the limit. "
            "Keep only the columns and dates that you need."
        )


def _check_extents(archive: zipfile.ZipFile) -> None:
    """One stray cell in a far corner makes a small file a sheet of billions of empty cells."""
    for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        with archive.open(name) as file:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', file.read(4096))
        if corner:
            columns = sum((letter - 64) * 26**at for at, letter in enumerate(corner[1][::-1]))
            _check_cells(int(corner[2]), columns)


def _check_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"It has {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            "Keep only the columns and dates that you need."
        )


def unpacked(file: IO[bytes], member: str | None) -> IO[bytes] | None:
    """A stream of the file's content, out of any archive. None for a workbook."""
    start = file.read(4)
    file.seek(0)
    if start.startswith(_GZIP):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    if start == _ZIP:
        archive = zipfile.ZipFile(file)
        names = archive.namelist()
        return None if _WORKBOOK_PARTS & set(names) else archive.open(_member(names, member))
    return None if start == _XLS else file


def _member(names: list[str], wanted: str | None) -> str:
    files = [name for name in names if not re.search(r"/$|(^|/)\.", name)]
    if len(files) == 1:
        return files[0]
    for name in files:
        if wanted and wanted.lower() in (name.lower(), PurePosixPath(name).stem.lower()):
            return name
    raise InputError(
        f"It is an archive of {len(files)} files: {', '.join(files[:30])}. Name one with "
        f"{option('sheet')}."
    )


def _workbook_sheets(content: bytes, counts_from_1904: bool) -> dict[str, Callable[[], Sheet]]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def load(name: str) -> Sheet:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        return Sheet(sheet.to_python(skip_empty_area=False), counts_from_1904=counts_from_1904)

    sheets = sorted(workbook.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)
    return {sheet.name: partial(guarded, partial(load, sheet.name)) for sheet in sheets}


def from_parquet(load: Callable[[], Loaded]) -> Loaded:
    """The result of `load`, or a message if the Parquet file is damaged."""
    from pyarrow import ArrowException

    try:
        return load()
    except (ArrowException, OSError) as error:
        raise InputError(f"It does not open as Parquet ({error}). Get a fresh copy.") from error


def _parquet_sheet(content: bytes) -> Sheet:
    from pyarrow import parquet

    shape = parquet.read_metadata(io.BytesIO(content))
    _check_cells(shape.num_rows, shape.num_columns)
    return frame_sheet(pd.read_parquet(io.BytesIO(content)))


def _decoded_sheet(content: bytes, encoding: str) -> Sheet:
    return text_sheet(decoded(io.BytesIO(content), encoding).read(), encoding)


def decoded(stream: IO[bytes], encoding: str) -> io.TextIOWrapper:
    """The stream as text, with any line ending as a newline."""
    try:
        return io.TextIOWrapper(stream, encoding, errors="replace")
    except (LookupError, ValueError):
        raise InputError(f"There is no text encoding {encoding!r}. {ENCODING_ADVICE}.") from None


def text_sheet(text: str, encoding: str) -> Sheet:
    """A text file, or its first lines, split at whatever separates its cells."""
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise InputError("It is empty. Get a fresh copy.")
    if "\0" in text[:1000]:
        raise InputError(
            f"It is not {encoding.upper()} text. {ENCODING_ADVICE}, or save it as xlsx."
        )
    if text[:1000].lstrip().lower().startswith(("<!doctype html", "<html")):
        raise InputError(
            "It is a web page, not a table; perhaps a sign-in page. Download the file in a browser."
        )
    return split_text(text, _separator([line[:200] for line in text.split("\n", 200)[:200]]))


def split_text(text: str, separator: str) -> Sheet:
    """Lines of text as rows of cells."""
    lines = text.split("\n")
    if separator == " ":
        lines = [line.expandtabs().strip() for line in lines]
    elif '"' not in text and " " not in text[len(lines[0]) :]:
        # Twice the speed of csv.
        return Sheet([line.split(separator) for line in lines], separator)
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(
            f"It could not be split into cells ({error}). Look for a quotation mark that is never "
            "closed, or save the table as xlsx."
        ) from error
    return Sheet(rows, separator)


def _separator(lines: list[str]) -> str:
    """The comma comes late, because it also stands inside numbers. Prose has no say."""
    numeric = [line for line in lines if 4 * len(re.findall(r"\d", line)) > len(line)] or lines
    filled = [line.strip(" ") for line in numeric if line.strip()]
    for mark in "\t;|, ":
        if 2 * sum(mark in line for line in filled) > len(filled):
            return mark
    return ","
