"""The estimator that suits the examples, fitted or taken from an earlier run."""

from pathlib import Path

from sklearn.base import clone

from ridgeless import __version__
from ridgeless.engine.checkpoint import digest_of
from ridgeless.errors import InputError, warn
from ridgeless.estimators import storage
from ridgeless.estimators.deep import DeepEnsembleClassifier, DeepEnsembleRegressor
from ridgeless.studies.deep.examples import Examples, Part
from ridgeless.studies.deep.options import DeepRequest

Estimator = DeepEnsembleClassifier | DeepEnsembleRegressor

# These say where and how a model runs, and belong neither in its fingerprint nor in its file.
MACHINE_DEFAULTS = {"threads": None, "device": "cpu", "progress": False}


def choose_estimator(examples: Examples, request: DeepRequest) -> Estimator:
    """An unfitted estimator. Rows in time order choose the depth and penalty on their last part."""
    model: Estimator
    if examples.are_images:
        model = DeepEnsembleClassifier.for_images(request.preset or "default")
    else:
        kind = DeepEnsembleClassifier if examples.has_classes else DeepEnsembleRegressor
        model = kind(holdout="last" if examples.is_ordered else "random")
    model.set_params(random_state=request.seed)
    model.set_params(**{name: getattr(request, name) for name in MACHINE_DEFAULTS})
    if request.layers is not None:
        model.set_params(n_layers=request.layers)
    if request.mirror is not None:
        model.set_params(mirror=request.mirror)
    return model


def fit_or_restore(
    model: Estimator, train: Part, checkpoint: Path | None
) -> tuple[Estimator, bool]:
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
            warn("file", message)
    storage.save(model.fit(train.inputs, train.targets), path)
    return model, False


def _fingerprint(model: Estimator, train: Part) -> str:
    """A digest of everything that the fitted model depends on."""
    parameters = clone(model).set_params(**MACHINE_DEFAULTS).get_params(deep=False)
    banks = [bank.get_params() for bank in parameters.pop("banks") or ()]
    data = train.inputs.dtype, train.inputs, train.targets.dtype, train.targets
    return digest_of(__version__, type(model).__name__, parameters, banks, *data)
