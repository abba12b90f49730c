"""A result as a netCDF file: a group of arrays for each field, and one JSON record for the rest.

docs/storage.md describes the format. Every later release must open what this one writes.
"""

import hashlib
import io
import json
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, fields
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5netcdf
import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.errors import InputError
from ridgeless.files import read_bytes, write_file
from ridgeless.studies.backtest.result import Provenance, Study
from ridgeless.studies.backtest.settings import Settings
from ridgeless.studies.trial_read import is_safe_to_read

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

FORMAT_VERSION = 3
CROSS_SECTION_VERSION = 1
_FORMAT, _CROSS_SECTION = "ridgeless study", "ridgeless cross section"
# Dimensions whose labels are text.
_NAMED = ("model", "group")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_CF_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}

Record = dict[str, Any]


def save(study: "Study | CrossSection", path: str | os.PathLike[str]) -> Path:
    """Write a study as netCDF-4. A failed write leaves any earlier file as it was.

    Parameters
    ----------
    study : Study or CrossSection
    path : str or path
        By convention it ends in ``.nc``. Missing folders are made.

    Returns
    -------
    pathlib.Path
        The file written.
    """
    groups, layouts = {}, {}
    for field in fields(study):
        if isinstance(value := getattr(study, field.name), xr.Dataset | xr.DataArray):
            groups[field.name], layouts[field.name] = _encode_field(value)
    if isinstance(study, Study):
        kind, version = _FORMAT, FORMAT_VERSION
        own: Record = {"settings": _encode_settings(study.settings), "suspects": study.suspects}
    else:
        kind, version = _CROSS_SECTION, CROSS_SECTION_VERSION
        own = {"settings": asdict(study.settings), "notes": study.notes, "counts": study.counts}
    record = json.dumps(
        own | {"provenance": asdict(study.provenance), "fields": layouts},
        default=lambda number: number.item(),
    )
    # Built in memory, because HDF5 does not recover from a full disk as a plain write does.
    content = io.BytesIO()
    with ThreadPoolExecutor(1) as beside, h5netcdf.File(content, "w") as file:
        digest = beside.submit(_digest, record, groups)
        file.attrs["format"] = kind
        file.attrs["format_version"] = version
        file.attrs["record"] = record
        for name, dataset in groups.items():
            _write_group(file.create_group(name), dataset)
        file.attrs["sha256"] = digest.result()
    return write_file(path, content.getbuffer())


def load(path: str | os.PathLike[str]) -> "Study | CrossSection":
    """Read what `Study.save` or `CrossSection.save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Study or CrossSection
        Equal to the one saved, wholly in memory.

    Raises
    ------
    InputError
        If the file is missing, damaged, not a study, or in a newer format than this release reads.
    """
    start = read_bytes(path, len(_HDF5_SIGNATURE))
    try:
        return _decode(*_read_file(Path(path).expanduser(), start))
    except InputError as error:
        raise InputError(f"Could not load {path}. {error}") from None
    except Exception as error:  # HDF5 reports damage as almost any kind of error.
        raise InputError(
            f"Could not load {path}. It is damaged or cut short ({error}). Restore it from a "
            "copy, or run the study again."
        ) from error


def _decode(kind: str, record: Record, groups: dict[str, xr.Dataset]) -> "Study | CrossSection":
    values: Record = {name: _decode_field(groups[name], record["fields"][name]) for name in groups}
    values["provenance"] = Provenance(**record["provenance"])
    if kind == _CROSS_SECTION:
        return _cross_section(values, record)
    values = dict.fromkeys(field.name for field in fields(Study)) | values
    values["settings"] = _decode_settings(record["settings"])
    values["suspects"] = tuple(record.get("suspects", ()))
    return Study(**values)


def _cross_section(values: Record, record: Record) -> "CrossSection":
    from ridgeless.studies.cross_section.result import CrossSection
    from ridgeless.studies.cross_section.settings import CrossSectionSettings

    settings = CrossSectionSettings(**_with_tuples(record["settings"]))
    notes, counts = tuple(record["notes"]), record["counts"]
    return CrossSection(**values, settings=settings, notes=notes, counts=counts)


def _read_file(path: Path, start: bytes) -> tuple[str, Record, dict[str, xr.Dataset]]:
    foreign = "It is not a saved study: {}. Pass a file that Study.save wrote."
    if start != _HDF5_SIGNATURE:
        raise InputError(foreign.format("it is not netCDF-4" if start else "it is empty"))
    if not is_safe_to_read(path):
        raise ValueError("HDF5 cannot read its structure")
    # Opened by Python, because HDF5 would lock it, which some network drives refuse.
    with path.open("rb") as stream, h5netcdf.File(stream, "r", decode_vlen_strings=True) as file:
        newest = {_FORMAT: FORMAT_VERSION, _CROSS_SECTION: CROSS_SECTION_VERSION}
        if (kind := str(file.attrs.get("format"))) not in newest:
            raise InputError(foreign.format("another program wrote it"))
        if (version := int(file.attrs["format_version"])) > newest[kind]:
            raise InputError(
                f"It has format version {version}, and this release reads up to version "
                f"{newest[kind]}. Upgrade ridgeless."
            )
        text, expected = file.attrs["record"], file.attrs["sha256"]
        record = json.loads(text)
        groups = {name: _read_group(file[name]) for name in record["fields"]}
    if _digest(text, groups) != expected:
        raise ValueError("its content does not match its checksum")
    return kind, record, groups


def _write_group(group: h5netcdf.Group, dataset: xr.Dataset) -> None:
    group.dimensions = dict(dataset.sizes)
    group.attrs.update(dataset.attrs)
    for name, variable in dataset.variables.items():
        stored = group.create_variable(name, variable.dims, data=variable.values)
        stored.attrs.update(variable.attrs)


def _read_group(group: h5netcdf.Group) -> xr.Dataset:
    variables = {
        name: (variable.dimensions, np.asarray(variable), dict(variable.attrs))
        for name, variable in group.variables.items()
    }
    return xr.Dataset(variables, attrs=dict(group.attrs))


def _digest(record: str, groups: dict[str, xr.Dataset]) -> str:
    """HDF5 checks its own structure but not the values in it."""
    digest = hashlib.sha256(record.encode())
    for group in sorted(groups):
        for name in sorted(map(str, groups[group].variables)):
            values = groups[group].variables[name].to_numpy()
            digest.update(f"{group}/{name}".encode())
            digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _encode_settings(settings: Settings) -> Record:
    # JSON has no infinity, which is the kernel's size.
    sizes = ["inf" if math.isinf(size) else size for size in settings.sizes]
    return asdict(settings) | {"sizes": sizes}


def _with_tuples(stored: Record) -> Record:
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }


def _decode_settings(stored: Record) -> Settings:
    values = _with_tuples(stored)
    values["sizes"] = tuple(math.inf if size == "inf" else size for size in stored["sizes"])
    return Settings(**values)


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
    if named := {name: field.indexes[name].tolist() for name in _NAMED if name in field.indexes}:
        layout["labels"], field = named, field.drop_vars(list(named))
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
        stamps, layout = index.to_timestamp().as_unit("s"), {"period": index.freqstr}
    else:
        stamps, layout = index, {"zone": _encode_zone(index.tz)}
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
        return name
    if (offset := zone.utcoffset(None)) is not None:
        return offset.total_seconds()
    if match := re.fullmatch(r"tzfile\('(?:.*/zoneinfo/)?([^/].*)'\)", repr(zone)):  # dateutil
        return match[1]
    raise InputError(
        f"Could not save the time zone {zone!r}, which has no portable name. Convert the returns "
        'to a named zone, for example with returns.tz_convert("America/New_York").'
    )
