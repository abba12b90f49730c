"""Reads a fitted model from the npz archive that `saving` writes."""

import io
import json
import os
import zipfile
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ridgeless.errors import FileError, InputError
from ridgeless.estimators.convolution import RandomConvolutionFeatures
from ridgeless.estimators.deep import DeepEnsembleClassifier, DeepEnsembleRegressor
from ridgeless.estimators.levels import LevelForecaster
from ridgeless.estimators.saving import FORMAT, FORMAT_VERSION, RECORD, STATES, is_fitted_name, save
from ridgeless.estimators.table_encoder import TableEncoder
from ridgeless.files import read_bytes

__all__ = ["FORMAT_VERSION", "load", "save"]

# A file can name only these, so loading runs no code of its choosing.
_ESTIMATORS = {
    kind.__name__: kind
    for kind in (
        DeepEnsembleClassifier,
        DeepEnsembleRegressor,
        LevelForecaster,
        RandomConvolutionFeatures,
        TableEncoder,
        Pipeline,
    )
}


def load(path: str | os.PathLike[str]) -> BaseEstimator:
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
        raise FileError(f"Could not load {path}. {error}") from None
    except Exception as error:  # Damage shows as almost any kind of error.
        raise FileError(
            f"Could not load {path}. It is damaged or cut short ({error}). Restore it from a "
            "copy, or fit the model again."
        ) from error


def _record(archive: zipfile.ZipFile) -> dict[str, Any]:
    record = json.loads(archive.read(RECORD)) if RECORD in archive.namelist() else {}
    if record.get("format") != FORMAT:
        raise FileError(
            "It is not a saved study or model: another program wrote it. Pass a file that the "
            "save method of a study or a model wrote."
        )
    if (version := record["format_version"]) > FORMAT_VERSION:
        raise FileError(
            f"It has format version {version}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade ridgeless."
        )
    return record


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
            return STATES[name](**each(fields))
        case {"estimator": name, "parameters": parameters, "fitted": fitted}:
            model = _ESTIMATORS[name](**each(parameters))
            for key in filter(is_fitted_name, fitted):
                setattr(model, key, _decode(fitted[key], archive))
            return model
        case dict():
            raise ValueError(f"it has an entry with the keys {list(stored)}")
    return stored
