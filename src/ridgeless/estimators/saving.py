"""Writes a fitted model as an npz archive: its arrays, and one JSON record of how they fit.

Every later release must open what this one writes.

Version 2 adds `LevelForecaster`, the parameter `structured` and its blocks to version 1. Either
is a zip archive of arrays (`0.npy`, `1.npy`, ...) and `record.json`, which has `format`
(`ridgeless model`), `format_version`, `written_by` and `model`. The archive's CRCs show damage.
Random weights are stored as their seeds, and a `RandomState` comes back as None. In `model`,
numbers, text, null and lists stand for themselves.

Objects, by their keys
----------------------
estimator, parameters, fitted
    An estimator or a pipeline, with its parameters and its fitted attributes.
state, fields
    A dataclass of a fitted network.
array, scalar
    The NumPy array, or the number, in the member with that number.
tuple, objects
    A list that is read as a tuple, or as an array of objects.
"""

import dataclasses
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ridgeless import __version__
from ridgeless.engine.deep import state
from ridgeless.errors import InputError
from ridgeless.files import atomic_path

FORMAT_VERSION = 2
FORMAT = "ridgeless model"
RECORD = "record.json"
# The estimators that `storage.load` can rebuild, and their modules, some of which import this one.
_ESTIMATORS = {
    "DeepEnsembleClassifier": "ridgeless.estimators.deep",
    "DeepEnsembleRegressor": "ridgeless.estimators.deep",
    "LevelForecaster": "ridgeless.estimators.levels",
    "RandomConvolutionFeatures": "ridgeless.estimators.convolution",
    "TableEncoder": "ridgeless.estimators.table_encoder",
    "Pipeline": "sklearn.pipeline",
}
STATES: dict[str, Any] = {
    name: kind for name, kind in vars(state).items() if dataclasses.is_dataclass(kind)
}


class SaveMixin:
    """Gives an estimator its `save` method."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model, without pickle."""
        save(self, path)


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
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "model": _encode(model, arrays),
    }
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        # ZipInfo has a fixed date, so the same model gives the same file.
        archive.writestr(zipfile.ZipInfo(RECORD), json.dumps(record))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return Path(path).expanduser()


def _encode(value: Any, arrays: list[np.ndarray]) -> object:
    """JSON for a value. Its arrays are appended to `arrays`, and named by their place there."""

    def each(values: dict[str, object]) -> dict[str, object]:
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
    if STATES.get(name) is type(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"state": name, "fields": each(fields)}
    if _ESTIMATORS.get(name) == type(value).__module__:
        fitted = {key: item for key, item in vars(value).items() if is_fitted_name(key)}
        parameters = each(value.get_params(deep=False))
        return {"estimator": name, "parameters": parameters, "fitted": each(fitted)}
    raise InputError(
        f"Could not save a {name}. A saved model holds numbers, text, arrays, and these "
        f"estimators: {', '.join(_ESTIMATORS)}."
    )


def is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
