"""A fitted model as an npz archive: its arrays, and one JSON record of how they fit together.

docs/storage.md describes the format. Every later release must open what this one writes.
"""

import dataclasses
import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ridgeless import __version__
from ridgeless.engine.deep import state
from ridgeless.errors import InputError
from ridgeless.estimators.convolution import RandomConvolutionFeatures
from ridgeless.estimators.deep import DeepEnsembleClassifier, DeepEnsembleRegressor
from ridgeless.estimators.table_encoder import TableEncoder
from ridgeless.files import atomic_path, read_bytes

FORMAT_VERSION = 1
_FORMAT = "ridgeless model"
_RECORD = "record.json"
# A file can name only these, so loading runs no code of its choosing.
_ESTIMATORS = {
    kind.__name__: kind
    for kind in (
        DeepEnsembleClassifier,
        DeepEnsembleRegressor,
        RandomConvolutionFeatures,
        TableEncoder,
        Pipeline,
    )
}
_STATES: dict[str, Any] = {
    name: kind for name, kind in vars(state).items() if dataclasses.is_dataclass(kind)
}


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> Path:
    """Write a fitted model, without pickle. A failed write leaves any earlier file as it was.

    Parameters
    ----------
    model : estimator
        A deep ensemble, `RandomConvolutionFeatures`, `TableEncoder`, or a pipeline of those.
    path : str or path
        By convention it ends in ``.npz``. Missing folders are made.

    Returns
    -------
    pathlib.Path
        The file written.
    """
    check_is_fitted(model)
    arrays: list[np.ndarray] = []
    record = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(model, arrays),
    }
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # ZipInfo has a fixed date, so the same model gives the same file.
        archive.writestr(zipfile.ZipInfo(_RECORD), json.dumps(record))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return Path(path).expanduser()


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. Nothing in the file is run as code.

    Raises
    ------
    InputError
        If the file is missing, damaged, not a model, or in a newer format than this release reads.
    """
    content = read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _decode(_record(archive)["model"], archive)
    except InputError as error:
        raise InputError(f"Could not load {path}. {error}") from None
    except Exception as error:  # Damage shows as almost any kind of error.
        raise InputError(
            f"Could not load {path}. It is damaged or cut short ({error}). Restore it from a "
            "copy, or fit the model again."
        ) from error


def _record(archive: zipfile.ZipFile) -> dict[str, Any]:
    record = json.loads(archive.read(_RECORD)) if _RECORD in archive.namelist() else {}
    if record.get("format") != _FORMAT:
        raise InputError(
            "It is not a saved study or model: another program wrote it. Pass a file that the "
            "save method of a study or a model wrote."
        )
    if (version := record["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"It has format version {version}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade ridgeless."
        )
    return record


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """JSON for a value. Its arrays are appended to `arrays`, and named by their place there."""

    def each(values: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in values.items()}

    name = type(value).__name__
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _encode(value.tolist(), arrays)}
    if isinstance(value, np.ndarray | np.generic):
        arrays.append(np.asarray(value))
        return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        items = [_encode(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, np.random.RandomState):
        return None  # The fitted state has the seed that was drawn from it.
    if _STATES.get(name) is type(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"state": name, "fields": each(fields)}
    if _ESTIMATORS.get(name) is type(value):
        fitted = {key: item for key, item in vars(value).items() if _is_fitted_name(key)}
        parameters = each(value.get_params(deep=False))
        return {"estimator": name, "parameters": parameters, "fitted": each(fitted)}
    raise InputError(
        f"Could not save a {name}. A saved model holds numbers, text, arrays, and these "
        f"estimators: {', '.join(_ESTIMATORS)}."
    )


def _decode(stored: Any, archive: zipfile.ZipFile) -> Any:
    def each(values: dict[str, Any]) -> dict[str, Any]:
        return {name: _decode(item, archive) for name, item in values.items()}

    match stored:
        case list():
            return [_decode(item, archive) for item in stored]
        case {"tuple": items}:
            return tuple(_decode(items, archive))
        case {"objects": items}:
            return np.array(_decode(items, archive), object)
        case {"array": number} | {"scalar": number}:
            # Reading a whole member checks its CRC.
            array = np.load(io.BytesIO(archive.read(f"{number}.npy")), allow_pickle=False)
            return array if "array" in stored else array[()]
        case {"state": name, "fields": fields}:
            return _STATES[name](**each(fields))
        case {"estimator": name, "parameters": parameters, "fitted": fitted}:
            model = _ESTIMATORS[name](**each(parameters))
            for key in filter(_is_fitted_name, fitted):
                setattr(model, key, _decode(fitted[key], archive))
            return model
        case dict():
            raise ValueError(f"it has an entry with the keys {list(stored)}")
    return stored


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
