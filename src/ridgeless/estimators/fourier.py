"""Random Fourier features as a scikit-learn transformer."""

from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ridgeless.engine.bandwidth import automatic_gamma, check_angles
from ridgeless.engine.cpu.matrix import fourier_design
from ridgeless.engine.problem import LARGEST_SIZE
from ridgeless.engine.single import Design
from ridgeless.errors import LimitError, OptionError
from ridgeless.estimators.options import RandomState, settled_seed
from ridgeless.options.checks import whole_number

_ROWS_FOR_GAMMA = 200
_SHARES_OF_AUTO = {"median": 1 / 3, "auto": 1.0}


class FourierEstimator(BaseEstimator):
    """What estimators on Fourier features share. They keep a seed, never the weights."""

    n_components: int
    gamma: float | str
    random_state: RandomState

    def _fit_features(self, inputs: np.ndarray) -> None:
        size = whole_number("n_components", self.n_components, least=1)
        self.gamma_ = _gamma(self.gamma, inputs)
        self.seed_ = settled_seed(self.random_state)
        check_angles(self.gamma_, inputs)
        if size > LARGEST_SIZE:
            raise LimitError(
                f"sizes reach {size:,} features, but the limit is {LARGEST_SIZE:,}. Ask for fewer."
            )
        self._n_features_out = size

    def _design(self, inputs: np.ndarray) -> Design:
        return fourier_design(inputs, self._n_features_out, self.gamma_, self.seed_)

    def _new_design(self, X: ArrayLike) -> Design:
        check_is_fitted(self, "seed_")
        return self._design(validate_data(self, X, dtype=np.float64, reset=False))


class RandomFourierFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, FourierEstimator):
    """Sines and cosines of random projections, which approximate the Gaussian kernel.

    Columns are `sqrt(2 / n_components)` times sin, cos, sin, cos, ... of `gamma * w'x`, with
    standard normal `w`. The product of two rows tends to `exp(-gamma**2 * distance**2 / 2)`.

    Parameters
    ----------
    n_components : int
        The number of features. An odd number ends on a sine.
    gamma : float, "median" or "auto"
        Multiplies the weights; `RBFSampler`'s gamma is half its square. "median" is 1 over the
        median distance between training rows. "auto", as in `ridgeless.backtest`, is 3 over it,
        a narrower kernel. Put the inputs on one scale first.
    random_state : int, RandomState or None
        A whole number gives the weights of the first draw of `ridgeless.backtest` with that seed.

    Attributes
    ----------
    gamma_ : float
    seed_ : int

    References
    ----------
    Rahimi and Recht (2007), "Random Features for Large-Scale Kernel Machines".
    """

    def __init__(
        self,
        n_components: int = 1000,
        *,
        gamma: float | str = "median",
        random_state: RandomState = 0,
    ) -> None:
        self.n_components = n_components
        self.gamma = gamma
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Settle `gamma_` and `seed_` for inputs of shape (rows, inputs)."""
        self._fit_features(validate_data(self, X, dtype=np.float64))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The features, of shape (rows, n_components)."""
        return self._new_design(X).block(slice(None), slice(None))


def _gamma(gamma: object, inputs: np.ndarray) -> float:
    if isinstance(gamma, str) and gamma in _SHARES_OF_AUTO:
        sample = inputs[:: -(-len(inputs) // _ROWS_FOR_GAMMA)]
        if (sample == sample[0]).all():
            sample = np.unique(inputs, axis=0)[:_ROWS_FOR_GAMMA]
        # Rows that are all alike are fitted alike by any gamma.
        return _SHARES_OF_AUTO[gamma] * automatic_gamma(sample) if len(sample) > 1 else 1.0
    if not isinstance(gamma, Real) or not 0 < float(gamma) < np.inf:
        raise OptionError(
            f'gamma must be "median", "auto" or one positive number; got {gamma!r}. To compare '
            "several, use GridSearchCV."
        )
    return float(gamma)
