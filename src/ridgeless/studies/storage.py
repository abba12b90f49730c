"""A result as a netCDF file: a group of arrays for each field, and one JSON record for the rest.

Every later release must open what this one writes.

Values come back bit for bit, but a `DatetimeIndex` loses its `freq`. A field that is one array is
the variable `values` of its group. `time` is a 64-bit count since 1970 with CF units: the start of
a period, or a timestamp, in UTC if it has a zone. A group that a file lacks loads as None, and a
setting as its default.

Root attributes
---------------
format, format_version
    The kind of result and its version, as listed below.
record
    A JSON object with `settings`, `provenance`, `suspects` and `fields`. For each group, `fields`
    has the `array_name`, the `unit` and the `period` or `zone` of its `time`, its `assets`, and any
    other `labels` that are text.
sha256
    The checksum of `record` in UTF-8, and then of each variable's `group/name` and little-endian
    values, sorted by group and name.

Formats
-------
ridgeless study
    Version 4 has a group for each array of `Study`. Version 3 lacks the setting `precision`, and
    version 2 also `volatility_floor`, which loads as 0. Version 1 also lacks `history`, `suspects`,
    `horizon`, `execution_lag` and `expanding`, so it cannot be traded.
ridgeless adaptive study
    Version 1. The group `paths` holds the returns, the forecasts dated when they are made, and
    `latest_parts`. `weights` holds the weight on each kind of model, and `rows` the user's dates.
    The tests and the other explanations are in `record`.
ridgeless cross section
    Version 2 has a group for each array of `CrossSection`, and `notes`, `counts` and `entrants` in
    `record`. Version 1 lacks `scored`, `persistence`, `sectors`, `attribution`, `paper` and
    `suspects`, so it cannot be audited.
ridgeless track record
    Version 1 is what a comparison reads from an output folder. The group `trades` holds the
    strategy's returns, and `assets` any `returns`, `forecasts` and `outcomes`.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import Field, asdict, dataclass, fields
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.errors import FileError, InputError
from ridgeless.files import read_bytes, write_file
from ridgeless.studies.provenance import Provenance
from ridgeless.studies.trial_read import is_safe_to_read

if TYPE_CHECKING:
    import h5netcdf

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_CF_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}

Record = dict[str, Any]
_Result = TypeVar("_Result", covariant=True)


@dataclass(frozen=True)
class Format(Generic[_Result]):
    """A study's kind of file: its name, its newest version, and how to rebuild the result.

    `decode` takes the result's arrays and provenance by field, and the record that was saved.
    """

    name: str
    version: int
    decode: Callable[[Record, Record], _Result]


class _HasProvenance(Protocol):
    """A result that is a dataclass, and knows its provenance."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def provenance(self) -> Provenance: ...


def save(
    result: _HasProvenance, file_format: Format[object], rest: Record, path: str | os.PathLike[str]
) -> Path:
    """Write a result's xarray fields and provenance, with the `rest` of it as JSON.

    A failed write leaves any earlier file as it was.
    """
    import h5py

    from ridgeless.studies.netcdf import write_group

    groups, layouts = {}, {}
    for field in fields(result):
        value = getattr(result, field.name)
        if isinstance(value, xr.Dataset | xr.DataArray):
            groups[field.name], layouts[field.name] = _encode_field(value)
    record = json.dumps(
        rest | {"provenance": asdict(result.provenance), "fields": layouts},
        default=lambda number: number.item(),
    )
    # Built in memory, because HDF5 does not recover from a full disk as a plain write does.
    content = io.BytesIO()
    with ThreadPoolExecutor(1) as hashing, h5py.File(content, "w", track_order=True) as file:
        digest = hashing.submit(_digest, record, groups)
        file.attrs["format"] = file_format.name
        file.attrs["format_version"] = file_format.version
        file.attrs["record"] = record
        for name, dataset in groups.items():
            write_group(file, name, dataset)
        file.attrs["sha256"] = digest.result()
    return write_file(path, content.getbuffer())


def load(path: str | os.PathLike[str], formats: Sequence[Format[_Result]]) -> _Result:
    """Read a file of one of these formats into memory. Nothing in it is run as code."""
    signature = read_bytes(path, len(_HDF5_SIGNATURE))
    try:
        if signature != _HDF5_SIGNATURE:
            raise _not_a_study("it is not netCDF-4" if signature else "it is empty")
        return _read_file(Path(path).expanduser(), formats)
    except InputError as error:
        raise FileError(f"Could not load {path}. {error}") from None
    except Exception as error:  # HDF5 reports damage as almost any kind of error.
        raise FileError(
            f"Could not load {path}. It is damaged or cut short ({error}). Restore it from a "
            "copy, or run the study again."
        ) from error


def with_tuples(stored: Record) -> Record:
    """The values with tuples in place of JSON's lists."""
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }


def _not_a_study(reason: str) -> FileError:
    return FileError(f"It is not a saved study: {reason}. Pass a file that Study.save wrote.")


def _read_file(path: Path, formats: Sequence[Format[_Result]]) -> _Result:
    import h5netcdf

    if not is_safe_to_read(path):
        raise ValueError("HDF5 cannot read its structure")
    # Opened by Python, because HDF5 would lock it, which some network drives refuse.
    with path.open("rb") as stream, h5netcdf.File(stream, "r", decode_vlen_strings=True) as file:
        file_format = {known.name: known for known in formats}.get(str(file.attrs.get("format")))
        if file_format is None:
            raise _not_a_study("another program wrote it")
        version = int(file.attrs["format_version"])
        if version > file_format.version:
            raise FileError(
                f"It has format version {version}, and this release reads up to version "
                f"{file_format.version}. Upgrade ridgeless."
            )
        text = file.attrs["record"]
        checksum = file.attrs["sha256"]
        record = json.loads(text)
        groups = {name: _read_group(file[name]) for name in record["fields"]}
    if _digest(text, groups) != checksum:
        raise ValueError("its content does not match its checksum")
    values: Record = {name: _decode_field(groups[name], record["fields"][name]) for name in groups}
    values["provenance"] = Provenance(**record["provenance"])
    return file_format.decode(values, record)


def _read_group(group: h5netcdf.Group) -> xr.Dataset:
    variables = {
        name: (variable.dimensions, np.asarray(variable), dict(variable.attrs))
        for name, variable in group.variables.items()
    }
    return xr.Dataset(variables, attrs=dict(group.attrs))


def _digest(record: str, groups: dict[str, xr.Dataset]) -> str:
    """The checksum of the content. HDF5 checks its own structure, but not the values in it."""
    digest = hashlib.sha256(record.encode())
    for group in sorted(groups):
        for name in sorted(map(str, groups[group].variables)):
            values = groups[group].variables[name].to_numpy()
            digest.update(f"{group}/{name}".encode())
            digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _encode_field(field: xr.Dataset | xr.DataArray) -> tuple[xr.Dataset, Record]:
    """Arrays of plain numbers, and the record of what netCDF cannot say about them."""
    layout: Record = {}
    if isinstance(field, xr.DataArray):
        layout["array_name"] = field.name
        field = field.to_dataset(name="values")
    if "time" in field.indexes:
        ticks, layout["time"] = _encode_time(field.indexes["time"])
        field = field.assign_coords(time=ticks)
    if "asset" in field.indexes:
        layout["assets"] = [_encode_label(label) for label in field.indexes["asset"].tolist()]
        field = field.drop_vars(list(field.xindexes.get_all_coords("asset")))
    labels = {
        name: index.tolist()
        for name, index in field.indexes.items()
        if index.inferred_type == "string"
    }
    if labels:
        layout["labels"] = labels
        field = field.drop_vars(list(labels))
    # The file and the checksum both take values in row order, so they are rearranged only once.
    in_order = {name: np.asarray(field[name], order="C") for name in field.data_vars}
    return field.copy(deep=False, data=in_order), layout


def _decode_field(dataset: xr.Dataset, layout: Record) -> xr.Dataset | xr.DataArray:
    if "time" in layout:
        times = _decode_time(dataset["time"].to_numpy(), layout["time"])
        dataset = dataset.assign_coords(time=times)
    if "assets" in layout:
        labels = [tuple(label) if isinstance(label, list) else label for label in layout["assets"]]
        dataset = dataset.assign_coords(asset=pd.Index(labels, tupleize_cols=False))
    dataset = dataset.assign_coords(layout.get("labels", {}))
    if "array_name" not in layout:
        return dataset
    array = dataset["values"]
    array.name = layout["array_name"]
    return array


def _encode_label(label: object) -> object:
    parts = label if isinstance(label, tuple) else (label,)
    if not all(isinstance(part, str | int | float | np.number) for part in parts):
        raise InputError(
            f"Could not save the asset label {label!r}, a {type(label).__name__}. Name the "
            "columns of the returns with text or numbers."
        )
    return label


def _encode_time(index: pd.Index) -> tuple[xr.Variable, Record]:
    """Counts since 1970 that any netCDF reader shows as dates: a period's start, or UTC."""
    if isinstance(index, pd.PeriodIndex):
        stamps = index.to_timestamp().as_unit("s")
        layout = {"period": index.freqstr}
    else:
        stamps = index
        layout = {"zone": _encode_zone(index.tz)}
    conventions = {
        "units": f"{_CF_UNITS[stamps.unit]} since 1970-01-01",
        "calendar": "proleptic_gregorian",
    }
    return xr.Variable("time", stamps.asi8, conventions), {"unit": stamps.unit, **layout}


def _decode_time(ticks: np.ndarray, layout: Record) -> pd.Index:
    stamps = pd.DatetimeIndex(ticks.astype(f"datetime64[{layout['unit']}]"))
    if "period" in layout:
        return stamps.to_period(layout["period"])
    if (zone := layout["zone"]) is None:
        return stamps
    zone = zone if isinstance(zone, str) else timezone(timedelta(seconds=zone))
    return stamps.tz_localize("UTC").tz_convert(zone)


def _encode_zone(zone: tzinfo | None) -> str | float | None:
    """The zone's IANA name, or a fixed offset in seconds."""
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, pytz
        return str(name)
    if (offset := zone.utcoffset(None)) is not None:
        return offset.total_seconds()
    if match := re.fullmatch(r"tzfile\('(?:.*/zoneinfo/)?([^/].*)'\)", repr(zone)):  # dateutil
        return match[1]
    raise InputError(
        f"Could not save the time zone {zone!r}, which has no portable name. Convert the returns "
        'to a named zone, for example with returns.tz_convert("America/New_York").'
    )
