"""Forecasts of a level from a model of its changes."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.pipeline import Pipeline

from ridgeless.tables.frames import to_pandas


class LevelForecaster(RegressorMixin, BaseEstimator):
    """Adds the change that a pipeline forecasts to each row's value of the column `level`."""

    def __init__(self, changes: Pipeline, level: str) -> None:
        self.changes = changes
        self.level = level

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "LevelForecaster":
        """Fit the pipeline to the changes from each row's level to its target."""
        self.changes.fit(X, np.asarray(y, float) - self._last(X))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The level in the period after each row."""
        return np.asarray(self.changes.predict(X) + self._last(X))

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self.changes.__sklearn_is_fitted__())

    def _last(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(to_pandas(X)[self.level].to_numpy(float, na_value=np.nan))
