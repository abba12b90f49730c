"""The standard rivals. Each chooses its penalty on purged folds of the rows that it is given."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, enet_path, ridge_regression

from ridgeless.engine.walk.names import rival_name
from ridgeless.engine.walk.splitting import PurgedSplit

_FOLDS = 3
# From the most shrinkage to the least, so that a tie goes to the simpler model.
_RIDGE_PENALTIES = np.logspace(3, -3, 13)
_SPARSE_PENALTIES = np.logspace(0, -3, 16)
# A short fold of nearly collinear predictors, such as valuation ratios, converges slowly.
_MOST_SWEEPS = 200_000
_MOST_COMPONENTS = 10
_MOST_TREES = 200
_MOST_ROWS_PER_TREE = 20_000

# Slopes (predictor, candidate) from centred predictors and a centred target.
Path = Callable[[np.ndarray, np.ndarray], np.ndarray]


def regressor_for(model: object) -> Any:
    """The regressor behind a rival's name. Any other model is returned as it is."""
    if not isinstance(model, str):
        return model
    return {
        "historical_mean": DummyRegressor(),
        "ols": LinearRegression(),
        "ridge": ShrunkLine(ridge_slopes, PurgedSplit(_FOLDS)),
        "elastic_net": ShrunkLine(elastic_net_slopes, PurgedSplit(_FOLDS)),
        "lasso": ShrunkLine(lasso_slopes, PurgedSplit(_FOLDS)),
        "pcr": ShrunkLine(principal_component_slopes, PurgedSplit(_FOLDS)),
        "pls": ShrunkLine(partial_least_squares_slopes, PurgedSplit(_FOLDS)),
        "combination": ShrunkLine(combination_slopes),
        "random_forest": Forest(),
        "boosted_trees": BoostedTrees(PurgedSplit(2)),
    }[str(rival_name(model))]


class ShrunkLine(RegressorMixin, BaseEstimator):
    """The linear model on a path of candidates that has the least error on the folds."""

    def __init__(self, path: Path, cv: PurgedSplit | None = None) -> None:
        self.path = path
        self.cv = cv

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Choose a candidate, and fit it to all the rows."""
        slopes, constants = self._candidates(X, y)
        errors = np.zeros(len(constants))
        for train, test in () if self.cv is None else self.cv.split(X):
            fold_slopes, fold_constants = self._candidates(X[train], y[train])
            misses = X[test] @ fold_slopes + fold_constants - y[test, None]
            # A short fold may allow fewer components than the whole sample.
            shared = min(len(errors), len(fold_constants))
            errors = errors[:shared] + (misses[:, :shared] ** 2).sum(axis=0)
        best = int(np.argmin(errors))
        self.coef_ = slopes[:, best]
        self.intercept_ = constants[best]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The forecast for each row."""
        return np.asarray(X @ self.coef_ + self.intercept_)

    def _candidates(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centre = X.mean(axis=0, dtype=float)
        if np.ptp(y) == 0 or not np.ptp(X, axis=0).any():
            slopes = np.zeros((X.shape[1], 1))
        else:
            slopes = self.path(X - centre, y - y.mean())
        return slopes, y.mean() - centre @ slopes


def ridge_slopes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Ridge regression at each penalty."""
    penalties = len(X) * X.var(axis=0).mean() * _RIDGE_PENALTIES
    copies = np.broadcast_to(y[:, None], (len(y), len(penalties)))
    return np.asarray(ridge_regression(X, copies, penalties, check_input=False).T)


def elastic_net_slopes(X: np.ndarray, y: np.ndarray, l1_ratio: float = 0.5) -> np.ndarray:
    """The elastic net at each penalty, starting from one that leaves no slope."""
    spread = y.std()
    penalties = _SPARSE_PENALTIES * X.std(axis=0).max() / l1_ratio
    path = enet_path(
        X, y / spread, l1_ratio=l1_ratio, alphas=penalties, max_iter=_MOST_SWEEPS, tol=1e-3
    )
    return np.asarray(path[1] * spread)


def lasso_slopes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The lasso at each penalty."""
    return elastic_net_slopes(X, y, l1_ratio=1.0)


def principal_component_slopes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least squares on the first component, the first two, and so on."""
    solver = "covariance_eigh" if len(X) >= X.shape[1] else "full"
    directions = PCA(_components(X), svd_solver=solver).fit(X).components_.T
    scores = X @ directions
    return np.cumsum(directions * (y @ scores) / (scores**2).sum(axis=0), axis=1)


def partial_least_squares_slopes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Partial least squares with one component, two, and so on."""
    fit = PLSRegression(_components(X), scale=False).fit(X, y)
    return np.cumsum(fit.x_rotations_ * fit.y_loadings_, axis=1)


def combination_slopes(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The mean of the forecasts of least squares on each predictor alone."""
    varies = np.ptp(X, axis=0) > 0
    slopes = np.divide(y @ X, (X**2).sum(axis=0), out=np.zeros(len(varies)), where=varies)
    return np.asarray(slopes[:, None] / varies.sum())


def _components(X: np.ndarray) -> int:
    gram = X.T @ X if len(X) >= X.shape[1] else X @ X.T
    return min(int(np.linalg.matrix_rank(gram, hermitian=True, rtol=1e-10)), _MOST_COMPONENTS)


class Forest(RegressorMixin, BaseEstimator):
    """A random forest of shallow trees, whose leaves grow with the sample."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Grow the trees."""
        rows = min(len(X), _MOST_ROWS_PER_TREE)
        self.forest_ = RandomForestRegressor(
            n_estimators=100,
            max_depth=6,
            min_samples_leaf=max(5, rows // 100),
            max_features=1 / 3,
            max_samples=rows,
            random_state=self.random_state,
        ).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The forecast for each row."""
        return np.asarray(self.forest_.predict(X))


class BoostedTrees(RegressorMixin, BaseEstimator):
    """Gradient boosting, with as many trees as do best on the last fold."""

    def __init__(self, cv: PurgedSplit, random_state: int | None = None) -> None:
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Choose the number of trees, and grow them on all the rows."""
        *_, (train, test) = self.cv.split(X)
        stages = self._trees(_MOST_TREES).fit(X[train], y[train]).staged_predict(X[test])
        errors = [np.mean((forecasts - y[test]) ** 2) for forecasts in stages]
        self.trees_ = self._trees(int(np.argmin(errors)) + 1).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The forecast for each row."""
        return np.asarray(self.trees_.predict(X))

    def _trees(self, count: int) -> Any:
        # Its own early stopping would validate on rows drawn at random from all dates.
        return HistGradientBoostingRegressor(
            max_iter=count,
            learning_rate=0.05,
            max_depth=3,
            max_bins=63,
            early_stopping=False,
            random_state=self.random_state,
        )
