"""The one way to open a table: unpack it, tell its format, and hand it to that format's module."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

import pandas as pd

from ridgeless.errors import FileError
from ridgeless.files import read_bytes
from ridgeless.tables import binary, frames, text, workbooks
from ridgeless.tables.options import TableOptions
from ridgeless.tables.sheets import Sheet, check_bytes, most_bytes
from ridgeless.words import option

# Downloads often lose their extension, so the first bytes decide.
_ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_XZ = b"\xfd7zXZ\0"
_BZIP2 = re.compile(rb"BZh\d1AY&SY")
_NOT_READ = {
    "an SPSS file": rb"\$FL[23]",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02\x05]",
    "an SQLite database": rb"SQLite format",
    "a DuckDB database": rb".{8}DUCK\0?[\0-\x7f]\0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a PDF document": rb"%PDF",
    "a JSON file": rb'\s*(\[\s*)?\{\s*"',
    "an XML file": rb"(\xef\xbb\xbf)?<\?xml",
    "a 7z, RAR or Zstandard archive": rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd",
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError)


def open_sheets(
    source: object, options: TableOptions, loads_all: bool
) -> dict[str, Callable[[], Sheet]]:
    """A function to load each sheet, by name. Most formats have one sheet, named "".

    The source is a path, a file's bytes or a table in memory. `loads_all` says that every column
    will be loaded at once.
    """
    if not isinstance(source, bytes | str | os.PathLike):
        if not frames.is_table(source):
            raise FileError(f"It is a {type(source).__name__}. Pass a file's path or a table.")
        return {"": partial(frames.frame_sheet, pd.DataFrame(frames.to_pandas(source)), loads_all)}
    file = source if isinstance(source, bytes) else Path(source).expanduser()
    if isinstance(file, Path) and file.is_dir():
        return {"": partial(binary.parquet_folder, file, loads_all)}
    if isinstance(file, Path) and not file.is_file():  # A pipe can be read only once.
        file = read_bytes(file, most_bytes(loads_all) + 1)
    reopen = partial(_unpacked, file, next(iter(options.sheets), None), loads_all)
    with reopen() as stream:
        start = stream.read(64)
        is_workbook = start.startswith((_ZIP, workbooks.XLS))
        kind = binary.format_of(start)
        if kind == "Parquet" and isinstance(file, Path) and read_bytes(file, 64) == start:
            return {"": partial(binary.parquet_sheet, os.fspath(file), loads_all)}
        if is_workbook or kind:
            is_small = loads_all or is_workbook
            content = start + stream.read(most_bytes(is_small))
            check_bytes(len(content), is_small)
    if is_workbook:
        with _explaining_damage():
            return workbooks.open_workbook(content)
    if kind:
        return binary.open_binary(kind, content, options.encoding, loads_all)
    for name, pattern in _NOT_READ.items():
        if re.match(pattern, start, re.DOTALL):
            raise FileError(
                f"It is {name}, which is not read. Save the table as CSV, xlsx or Parquet."
            )
    return {"": partial(text.text_sheet, reopen, options.encoding or "utf-8", loads_all)}


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise FileError(
            f"It does not open as a workbook or an archive ({error}). It may be cut short or "
            "protected by a password. Get a fresh copy."
        ) from error


@contextmanager
def _unpacked(file: Path | bytes, member: str | None, loads_all: bool) -> Iterator[IO[bytes]]:
    """A stream of the file's content, out of any archive. A workbook stays packed."""
    with _explaining_damage(), _raw(file) as raw:
        start = raw.read(16)
        size = raw.seek(0, os.SEEK_END)
        raw.seek(0)
        if not start.startswith(binary.PARQUET):
            check_bytes(size, loads_all)
        if start.startswith(_GZIP):
            with gzip.open(raw) as unzipped:
                yield cast(IO[bytes], unzipped)
        elif start.startswith(_XZ):
            with lzma.LZMAFile(raw) as stream:
                yield stream
        elif _BZIP2.match(start):
            yield bz2.BZ2File(raw)
        elif start.startswith(_ZIP) and not workbooks.is_workbook(archive := zipfile.ZipFile(raw)):
            name = _member(archive.namelist(), member)
            check_bytes(archive.getinfo(name).file_size, loads_all)
            yield archive.open(name)
        else:
            raw.seek(0)
            yield raw


def _raw(file: Path | bytes) -> IO[bytes]:
    if isinstance(file, bytes):
        return io.BytesIO(file)
    read_bytes(file, 0)  # It explains why a file does not open.
    return file.open("rb")


def _member(names: list[str], wanted: str | None) -> str:
    files = [name for name in names if not re.search(r"/$|(^|/)\.", name)]
    if len(files) == 1:
        return files[0]
    for name in files:
        if wanted and wanted.lower() in (name.lower(), PurePosixPath(name).stem.lower()):
            return name
    raise FileError(
        f"It is an archive of {len(files)} files: {', '.join(files[:30])}. Name one with "
        f"{option('sheet')}."
    )
