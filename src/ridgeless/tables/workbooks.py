"""Excel and OpenDocument workbooks as sheets."""

import fnmatch
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ridgeless.errors import FileError
from ridgeless.tables.sheets import Body, Row, Sheet, check_bytes, check_cells, top_rows

XLS = b"\xd0\xcf\x11\xe0"
_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_XLS_1904_RECORD = b"\x22\x00\x02\x00\x01\x00"
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>]*><(?:v|is|f)\b')
_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_MOST_BYTES_SCANNED = 16 * 2**20
_MOST_EMPTY_CELLS = 5_000_000


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Whether a zip archive is an xlsx, xlsb or ods workbook."""
    return not _PARTS.isdisjoint(archive.namelist())


def open_workbook(content: bytes) -> dict[str, Callable[[], Sheet]]:
    """A function to load each sheet, by name, with the visible sheets first."""
    is_xls = content.startswith(XLS)
    counts_from_1904 = is_xls and _XLS_1904_RECORD in content[:4096]
    if not is_xls:
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_bytes(sum(entry.file_size for entry in archive.infolist()), loads_all=True)
        if "xl/workbook.xml" in archive.namelist():
            _check_extents(archive)
            settings = archive.read("xl/workbook.xml")
            counts_from_1904 = bool(re.search(rb"date1904=.(1|true)", settings))
    with _explaining(is_xls):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def load(name: str) -> Sheet:
        with _explaining(is_xls):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
        top = rows[: top_rows(len(rows[0]))] if rows else []
        return Sheet(top, partial(_body, rows), counts_from_1904=counts_from_1904)

    sheets = sorted(workbook.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)
    return {sheet.name: partial(load, sheet.name) for sheet in sheets}


def _body(rows: Sequence[Row], number: int, header: Row) -> Body:
    cells = np.array(rows[number:], dtype=object).reshape(-1, len(rows[0]))
    return Body(len(cells), lambda at: pd.Series(cells[:, at], dtype=object))


@contextmanager
def _explaining(is_xls: bool) -> Iterator[None]:
    try:
        yield
    except (CalamineError, OSError) as error:
        if is_xls:  # Some publishers write sound files that only Excel and xlrd accept.
            raise FileError(
                f"It does not open as a workbook with this reader ({error}), as some publishers' "
                "xls files do not. Open it in a spreadsheet program and save it as xlsx or CSV, "
                "or pass pandas.read_excel(path, engine='xlrd') from Python. If those fail too, "
                "check that the download was not cut short."
            ) from error
        raise FileError(
            f"It does not open as a workbook or an archive ({error}). Get a fresh copy."
        ) from error


def _check_extents(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet in which a stray cell far away would make billions of empty cells."""
    for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        is_small = archive.getinfo(name).file_size <= _MOST_BYTES_SCANNED
        with archive.open(name) as file:
            xml = file.read(_MOST_BYTES_SCANNED if is_small else 4096)
        cells = (_FILLED_CELL if is_small else _DECLARED_CORNER).findall(xml)
        if not cells:
            continue
        letters = max({column for column, _ in cells}, key=lambda text: (len(text), text))
        columns = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
        rows = max(map(int, {row for _, row in cells}))
        check_cells(rows, columns)
        if is_small and rows * columns - len(cells) > _MOST_EMPTY_CELLS:
            raise FileError(
                f"A sheet has only {len(cells):,} filled cells, but they reach to column "
                f"{letters.decode()} and row {rows:,}. Delete the stray cells far from the table; "
                "Ctrl+End goes to the last one."
            )
