"""A workbook or a delimited text file, as rows of cells."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from ridgeless.errors import InputError

# Text, or what a workbook stored: a number, a date, a time or a truth value.
Cell = object
Row = Sequence[Cell]

# Downloads often lose their extension, so the first bytes decide: a zip archive, or the old xls.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file that the user named."""
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}. Check the path.") from error


def read_sheets(content: bytes, preferred: str) -> Iterator[Sequence[Row]]:
    """Yield each sheet's rows, the sheet named `preferred` first. A text file is one sheet.

    Sheets are read only when asked for. Empty rows are kept, so that messages count rows as the
    user's spreadsheet does.
    """
    if not content.startswith(_WORKBOOK_SIGNATURES):
        yield _text_rows(content.decode("utf-8-sig", errors="replace"))
        return
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in sorted(workbook.sheet_names, key=lambda n: n.lower() != preferred.lower()):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            yield sheet.to_python(skip_empty_area=False)
    except (CalamineError, OSError) as error:
        raise InputError(
            f"It does not open as a workbook ({error}). It may be cut short, protected by a "
            "password, or an archive to unpack first. Get a fresh copy."
        ) from error


def _text_rows(text: str) -> list[list[str]]:
    if not text.strip():
        raise InputError("It is empty. Get a fresh copy.")
    if text.lstrip().lower().startswith(("<!doctype html", "<html")):
        raise InputError(
            "It is a web page, not a table; perhaps a sign-in page. Download the file in a browser."
        )
    lines = io.StringIO(text, newline=None).readlines()
    rows = csv.reader(lines, delimiter=_separator(lines), skipinitialspace=True)
    try:
        return list(rows)
    except csv.Error as error:
        raise InputError(
            f"It could not be split into cells ({error}). Look for a quotation mark that is never "
            "closed, or save the table as xlsx."
        ) from error


def _separator(lines: list[str]) -> str:
    """The comma comes last, because it also stands inside numbers."""
    filled = [line for line in lines if line.strip()]
    for mark in "\t;|":
        if 2 * sum(mark in line for line in filled) > len(filled):
            return mark
    return ","
