"""One ridge regression on random features of a small sample, to set beside the ensemble."""

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ridgeless.engine.single import Design, RidgePath
from ridgeless.estimators.fourier import RandomFourierFeatures
from ridgeless.studies.deep.examples import Examples, Part
from ridgeless.studies.deep.scores import example_scores

DESCENT_ROWS = 300
# Features for each training example.
_COMPLEXITIES = (0.05, 0.1, 0.2, 0.4, 0.7, 0.9, 1, 1.1, 1.5, 2.5, 5, 10)
# Times the mean squared length of a centred row, over the number of rows.
_RELATIVE_RIDGE = 10.0 ** np.arange(-4, 2.1, 0.5)


class FlatRidge:
    """One ridge regression, whose `ridge` has the least leave-one-out error in training."""

    def __init__(self, train: Part, has_classes: bool, allow_zero: bool = False) -> None:
        self._classes = np.unique(train.targets) if has_classes else None
        column = train.targets[:, None]
        targets = np.asarray(column == self._classes if has_classes else column, float)
        grid = _RELATIVE_RIDGE * (train.inputs.var(axis=0, dtype=float).sum() or 1) / len(train)
        least = 0 if allow_zero else grid[0]
        self._path = RidgePath(Design.of(train.inputs), targets, least, intercept=True)
        self.ridge = float(grid[self._path.left_out_losses(grid).argmin()])

    def predict(self, inputs: np.ndarray, ridge: float | None = None) -> np.ndarray:
        """Classes or numbers, by default at the chosen penalty."""
        slopes, intercepts = self._path.coefficients([self.ridge if ridge is None else ridge])
        outputs = inputs @ slopes[:, 0] + intercepts[0]
        return outputs[:, 0] if self._classes is None else self._classes[outputs.argmax(axis=1)]


def fourier_features(train: Part, test: Part, seed: int) -> tuple[Part, Part]:
    """Enough random features of a table's rows for the whole curve."""
    size = round(_COMPLEXITIES[-1] * DESCENT_ROWS)
    features = make_pipeline(StandardScaler(), RandomFourierFeatures(size, random_state=seed))
    train_features = Part(features.fit_transform(train.inputs), train.targets)
    return train_features, Part(features.transform(test.inputs), test.targets, test.last)


def double_descent(examples: Examples, train: Part, test: Part, seed: int) -> pd.DataFrame:
    """Test scores as features are added in a random order, without a penalty and with one."""
    train = train[-DESCENT_ROWS:]
    width = train.inputs.shape[1]
    order = np.random.default_rng(seed).permutation(width)
    sizes = sorted({min(max(round(c * len(train)), 1), width) for c in _COMPLEXITIES})
    inputs, new = (part.inputs[:, order[: sizes[-1]]] for part in (train, test))
    rows = []
    for size in sizes:
        sample = Part(inputs[:, :size], train.targets)
        flat = FlatRidge(sample, examples.has_classes, allow_zero=True)
        outputs = (flat.predict(new[:, :size], ridge) for ridge in (flat.ridge, 0))
        predictions = (examples.forecasts(output, test) for output in outputs)
        scores = (example_scores(examples, test, column).mean() for column in predictions)
        rows.append((size, len(train), len(test), *scores))
    return pd.DataFrame(rows, columns=["features", "trained_on", "tested_on", "ridge", "ridgeless"])
