"""Ridge regression on random Fourier features as a scikit-learn regressor."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from ridgeless.engine.single import RidgePath
from ridgeless.estimators.fourier import FourierEstimator
from ridgeless.estimators.options import RandomState
from ridgeless.options.checks import switch
from ridgeless.options.models import ridge_grid

# A row of features has norm one, so one range suits every size and every data set.
_DEFAULT_RIDGE = tuple(10.0**power for power in range(-7, 3))


class RandomFeatureRidge(MultiOutputMixin, RegressorMixin, FourierEstimator):
    """Ridge regression on `RandomFourierFeatures`, with the penalty chosen by leave-one-out.

    Minimises `mean((y - features @ coef - intercept)**2) + ridge * sum(coef**2)`. Features are
    made in blocks, so memory grows with the square of the smaller of rows and `n_components`.

    Parameters
    ----------
    n_components, gamma, random_state
        As in `RandomFourierFeatures`.
    ridge : float or sequence of float
        Shrinkage; `Ridge`'s alpha is `ridge * rows`. Zero is the minimum-norm fit. Of several
        values, the one with the least leave-one-out error over all targets is taken. Default
        1e-7, 1e-6, ..., 100.
    fit_intercept : bool
        Add an unpenalised intercept.

    Attributes
    ----------
    coef_ : array (n_components,) or (targets, n_components)
    intercept_ : float or array (targets,)
    ridge_ : float
        The penalty used.
    loo_mse_ : dict
        The exact leave-one-out mean squared error of each penalty; empty if only one was given.
    side_ : {"primal", "dual"}
        Whether the Gram matrix of the features or of the rows was decomposed.
    solver_ : {"eigh", "svd"}
        "svd", which is slower, where the least penalty leaves that matrix nearly singular.
    gamma_ : float
    seed_ : int

    Notes
    -----
    Leave-one-out trains on rows that come after the one left out. For a time series, search
    `ridge` with `TimeSeriesSplit`, or use `ridgeless.backtest`.

    A penalty `z` here is `ridge=z * n_components / 2` in a backtest with `scale_features=False`.
    """

    def __init__(
        self,
        n_components: int = 1000,
        *,
        ridge: float | Sequence[float] = _DEFAULT_RIDGE,
        gamma: float | str = "median",
        fit_intercept: bool = True,
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.gamma = gamma
        self.fit_intercept = fit_intercept
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit inputs (rows, inputs) to targets (rows,) or (rows, targets)."""
        grid, intercept = ridge_grid(self.ridge), switch("fit_intercept", self.fit_intercept)
        inputs, targets = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        self._fit_features(inputs)
        columns = np.asarray(targets, float).reshape(len(inputs), -1)
        path = RidgePath(self._design(inputs), columns, grid[0], intercept)
        self.side_, self.solver_ = path.side, path.solver

        self.ridge_, self.loo_mse_ = grid[0], {}
        if len(grid) > 1:
            totals = path.left_out_losses(grid)
            self.ridge_ = grid[totals.argmin()]
            self.loo_mse_ = dict(zip(grid, (totals / columns.size).tolist(), strict=True))
        slopes, intercepts = path.coefficients([self.ridge_])
        target = 0 if targets.ndim == 1 else slice(None)
        self.coef_, self.intercept_ = slopes[:, 0, target].T, intercepts[0, target]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Forecasts, of shape (rows,) or (rows, targets)."""
        return self._new_design(X).times(self.coef_.T) + self.intercept_
