"""Files whose columns have types: Parquet, Feather, Stata, SAS and R, each through its library."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgeless.errors import FileError, InputError
from ridgeless.tables.frames import frame_sheet
from ridgeless.tables.sheets import Body, Sheet, check_cells, check_rows

PARQUET = b"PAR1"
_STARTS = {
    "Parquet": PARQUET,
    "Feather": rb"ARROW1|FEA1",
    "an Arrow stream": rb"\xff\xff\xff\xff",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "R": rb"(RDX[23]\n)?X\n\0\0\0[\x02\x03]",
}


def format_of(start: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one of these."""
    return next((kind for kind, pattern in _STARTS.items() if re.match(pattern, start)), None)


def open_binary(
    kind: str, content: bytes, encoding: str | None, loads_all: bool
) -> dict[str, Callable[[], Sheet]]:
    """A function to load each table, by name. Only an R workspace may have several."""
    if kind == "Parquet":
        return {"": partial(parquet_sheet, pa.py_buffer(content), loads_all)}
    with _explaining(kind):
        tables = (
            _r_tables(content, encoding) if kind == "R" else {"": _frame(kind, content, encoding)}
        )
    if not tables:
        raise FileError("It is an R file without a data frame. Save as.data.frame() of the data.")
    if loads_all:
        for frame in tables.values():
            check_cells(*frame.shape)
    return {name: partial(frame_sheet, frame, loads_all) for name, frame in tables.items()}


def parquet_sheet(source: str | pa.Buffer, loads_all: bool) -> Sheet:
    """A Parquet file, which stays where it is until a column is wanted."""
    from pyarrow import parquet

    def read(names: list[str] | None) -> pa.Table:
        # A file object of its own, since several threads load at once.
        with parquet.ParquetFile(source, metadata=metadata) as file:
            return file.read(names, use_threads=names is None)

    _register_periods()
    with _explaining("Parquet"):
        metadata = parquet.read_metadata(source)
        return _stored_sheet(metadata.schema.to_arrow_schema(), metadata.num_rows, read, loads_all)


def parquet_folder(path: Path, loads_all: bool) -> Sheet:
    """Parquet files as one table. Subfolders such as ``year=2001`` give columns of text."""
    from pyarrow import dataset

    _register_periods()
    with _explaining("Parquet"):
        found = dataset.dataset(path, format="parquet", partitioning="hive")
        if not found.files:
            raise FileError("It is a folder without Parquet files. Check the path.")
        # By itself Arrow takes the first file's columns, and reads a subfolder id=007 as 7.
        parts = [fragment.physical_schema for fragment in found.get_fragments()]
        stored = pa.unify_schemas(parts, promote_options="permissive")
        keys = pa.schema((n, pa.string()) for n in found.schema.names if n not in stored.names)
        partitioning = dataset.partitioning(keys, flavor="hive")
        whole = dataset.dataset(path, pa.schema([*stored, *keys]), "parquet", None, partitioning)
        read = partial(whole.to_table, use_threads=False)
        return _stored_sheet(whole.schema, whole.count_rows(), read, loads_all)


@contextmanager
def _explaining(kind: str) -> Iterator[None]:
    """Turn a parser's failure into a `FileError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # On a damaged file, these parsers raise errors of every kind.
        raise FileError(
            f"It does not open as {kind} ({error}). Get a fresh copy, or save it as CSV."
        ) from error


def _register_periods() -> None:
    """Register pandas' period type, without which Arrow reads stored periods as integers."""
    pa.array(pd.PeriodIndex([], freq="M"))


def _stored_sheet(
    schema: pa.Schema, rows: int, read: Callable[[list[str] | None], pa.Table], loads_all: bool
) -> Sheet:
    names = schema.names
    if loads_all:
        check_cells(rows, len(names))
        table = read(None)
        table.validate(full=True)
        return frame_sheet(table.to_pandas(date_as_object=False), loads_all)
    check_rows(rows)

    def load(at: int) -> pd.Series:
        with _explaining("Parquet"):
            # A name selects every column that bears it.
            column = read([names[at]]).column(names[:at].count(names[at]))
            column.validate(full=True)
            return column.to_pandas(date_as_object=False).reset_index(drop=True)

    tests = (pa.types.is_integer, pa.types.is_floating)
    numeric = {at for at, kind in enumerate(schema.types) if any(test(kind) for test in tests)}
    # The levels of an unnamed MultiIndex get the names that they have in a data frame.
    header = [re.sub(r"^__index_(level_\d)__$", r"\1", name) for name in names]
    return Sheet([header], lambda *_: Body(rows, load, numeric), is_typed=True)


def _frame(kind: str, content: bytes, encoding: str | None) -> pd.DataFrame:
    if kind == "Stata":
        return pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    if kind == "SAS":
        return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer")
    if kind == "SAS transport":
        frame = pd.read_sas(io.BytesIO(content), format="xport", encoding=encoding or "utf-8")
        # pandas converts the format's zero to 16 ** -65.
        return frame.replace(16.0**-65, 0.0)
    _register_periods()
    if kind == "Feather":
        from pyarrow import feather

        table = feather.read_table(pa.BufferReader(content))
    else:
        table = pa.ipc.open_stream(content).read_all()
    table.validate(full=True)  # Arrow trusts the offsets in these files, and may crash on them.
    return table.to_pandas(date_as_object=False)


def _r_tables(content: bytes, encoding: str | None) -> dict[str, pd.DataFrame]:
    import rdata

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _r_days, "POSIXct": _r_times}
    is_workspace = content.startswith(b"RD")
    with warnings.catch_warnings():
        # rdata warns of each class that it skips, such as a tibble's.
        warnings.simplefilter("ignore")
        parsed = rdata.parser.parse_data(content, extension=".rda" if is_workspace else ".rds")
        found = rdata.conversion.convert(parsed, classes, default_encoding=encoding or "utf-8")
    objects = found if is_workspace else {"": found}
    return {str(name): each for name, each in objects.items() if isinstance(each, pd.DataFrame)}


def _r_days(days: np.ndarray, attributes: Mapping[str, np.ndarray]) -> pd.DatetimeIndex:
    return pd.to_datetime(np.ma.filled(days.astype(float), np.nan), unit="D")


def _r_times(seconds: np.ndarray, attributes: Mapping[str, np.ndarray]) -> pd.DatetimeIndex:
    stamps = pd.to_datetime(np.ma.filled(seconds.astype(float), np.nan), unit="s", utc=True)
    return stamps.tz_convert(str(attributes.get("tzone", [""])[0]) or "UTC")
