"""How good predictions are: the share that is right, or R² for a number."""

import numpy as np

from ridgeless.learning.examples import Examples


def merits(examples: Examples, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """A value for each example, whose mean is the score.

    R² compares squared errors with those of the training mean, which needs no test target. It
    is a ratio of means, so the values are its linear approximation, whose spread gives its error.
    """
    if examples.has_classes:
        return (actual == predicted).astype(float)
    errors, baseline = (actual - predicted) ** 2, (actual - examples.train.targets.mean()) ** 2
    scale = baseline.mean() or np.nan
    ratio = errors.mean() / scale
    return 1 - ratio - (errors - ratio * baseline) / scale


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    """The mean, and its standard error if the examples are independent."""
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return float(values.mean()), float(error)
