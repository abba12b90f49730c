"""The estimator that suits the examples, fitted or taken from an earlier run."""

import warnings
from pathlib import Path
from typing import Any

from sklearn.base import clone

from ridgeless import __version__
from ridgeless.engine.checkpoint import digest_of
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.estimators import storage
from ridgeless.estimators.deep import DeepEnsembleClassifier, DeepEnsembleRegressor
from ridgeless.studies.deep.examples import Examples, Part

# These say where and how a model runs, and belong neither in its fingerprint nor in its file.
MACHINE_DEFAULTS = {"threads": None, "device": "cpu", "progress": False}


def choose_estimator(examples: Examples, preset: str, **parameters: Any) -> Any:
    """Unfitted. Rows in time order choose the depth and the penalty on their last stretch."""
    if examples.are_images:
        return DeepEnsembleClassifier.for_images(preset, **parameters)
    kind = DeepEnsembleClassifier if examples.has_classes else DeepEnsembleRegressor
    return kind(holdout="last" if examples.is_ordered else "random", **parameters)


def fit_or_restore(model: Any, train: Part, checkpoint: Path | None) -> tuple[Any, bool]:
    """The fitted model, and whether the `checkpoint` folder had it already."""
    if checkpoint is None:
        return model.fit(train.inputs, train.targets), False
    path = checkpoint / f"deep-{_fingerprint(model, train)}.npz"
    if path.exists():
        try:
            machine = {name: getattr(model, name) for name in MACHINE_DEFAULTS}
            return storage.load(path).set_params(**machine), True
        except InputError:
            message = f"The checkpoint {path} does not open; its model will be fitted again."
            warnings.warn(message, RidgelessWarning, stacklevel=2)
    storage.save(model.fit(train.inputs, train.targets), path)
    return model, False


def _fingerprint(model: Any, train: Part) -> str:
    """A digest of everything that the fitted model depends on."""
    parameters = clone(model).set_params(**MACHINE_DEFAULTS).get_params(deep=False)
    banks = [bank.get_params() for bank in parameters.pop("banks") or ()]
    data = train.inputs.dtype, train.inputs, train.targets.dtype, train.targets
    return digest_of(__version__, type(model).__name__, parameters, banks, *data)
