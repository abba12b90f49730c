"""Universal portfolio shrinkage: the blend of ridge portfolios that does best when left out.

The method is that of Kelly, Malamud, Pourmohammadi and Trojani, "Universal Portfolio Shrinkage".
"""

from typing import NamedTuple

import numpy as np

# As a share of the largest eigenvalue. Smaller eigenvalues and penalties are lost in rounding.
_ROUNDING = 1e-13


class Portfolios(NamedTuple):
    """Weights on factors, fitted on one window."""

    ridge: np.ndarray  # (penalties, factors)
    shares: np.ndarray  # (penalties,): the blend is `shares @ ridge`
    leading: int  # The penalty whose portfolio carries most of the blend's risk.
    single: np.ndarray  # (factors,): the one penalty with the best Sharpe ratio when left out


class RidgePortfolios:
    """The ridge regressions of the constant 1 on factor returns (periods, factors).

    A penalty is added to the mean of the factors' products. The returns must not all be zero.
    """

    def __init__(self, returns: np.ndarray, penalties: np.ndarray) -> None:
        periods, count = returns.shape
        is_wide = count >= periods
        gram = returns @ returns.T if is_wide else returns.T @ returns
        values, vectors = np.linalg.eigh(gram / periods)
        is_kept = values > _ROUNDING * values[-1]
        self._returns = returns
        self._values = values[is_kept]
        self._penalties = np.maximum(penalties, _ROUNDING * values[-1])
        # (eigenvalues, penalties)
        self._inverses = 1 / (self._values[:, None] + self._penalties)
        # The left singular vectors of the returns.
        self._left = vectors[:, is_kept]
        if not is_wide:
            self._left = returns @ self._left / np.sqrt(periods * self._values)

    def weights(self) -> np.ndarray:
        """Each penalty's portfolio: (penalties, factors)."""
        duals = self._left @ (self._left.sum(0)[:, None] * self._inverses)
        return duals.T @ self._returns / len(self._returns)

    def left_out_returns(self) -> np.ndarray:
        """What each period earns under the fit on all the others: (periods, penalties).

        With H the hat matrix, it is 1 - ((I - H)1)[t] / (I - H)[t, t]. Building I - H from the
        shrinkage itself keeps its digits when the fit is nearly exact.
        """
        left = self._left
        sums = left.sum(0)
        squares = left**2
        shrinkage = self._penalties * self._inverses
        residuals = left @ (sums[:, None] * shrinkage)
        diagonal = squares @ shrinkage
        outside = 1 - squares.sum(1)
        is_outside = outside > len(left) * _ROUNDING
        residuals[is_outside] += (1 - left @ sums)[is_outside, None]
        diagonal[is_outside] += outside[is_outside, None]
        return 1 - residuals / diagonal

    def keeping_variance(self, shares: np.ndarray) -> np.ndarray:
        """The shares, scaled so that the shrunk second moments keep the sample's trace."""
        return shares * (1 / (self._inverses @ shares)).sum() / self._values.sum()


def shrink(returns: np.ndarray, penalties: np.ndarray) -> Portfolios:
    """Fit the portfolios of one window of factor returns (periods, factors). Penalties rise."""
    from scipy.optimize import nnls

    count = len(penalties)
    if not returns.any():
        nothing = np.zeros((count, returns.shape[1]))
        return Portfolios(nothing, np.zeros(count), count - 1, nothing[0])
    fits = RidgePortfolios(returns, penalties)
    weights = fits.weights()
    left_out = fits.left_out_returns()
    # Penalties differ by many powers of ten, and so would the columns of the regression.
    norms = np.linalg.norm(left_out, axis=0)
    norms[norms == 0] = np.inf
    left_out /= norms
    risks = nnls(left_out, np.ones(len(returns)), maxiter=100 * count)[0]
    alone = np.eye(count)
    shares = risks / norms
    if not shares.any():
        # Nothing earned when left out, so the most cautious portfolio stands in.
        risks = shares = alone[-1]
    single = fits.keeping_variance(alone[left_out.sum(0).argmax()]) @ weights
    return Portfolios(weights, fits.keeping_variance(shares), int(risks.argmax()), single)
