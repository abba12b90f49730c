"""Universal portfolio shrinkage: the blend of ridge portfolios that does best when left out.

The method is that of Kelly, Malamud, Pourmohammadi and Trojani, "Universal Portfolio Shrinkage".
"""

import numpy as np

# As a share of the largest eigenvalue. Smaller eigenvalues and penalties are lost in rounding.
_ROUNDING = 1e-13
# As a t-statistic: what a cautious blend asks of a portfolio outside the simplest model.
_HURDLE = 0.4


class RidgePortfolios:
    """The ridge regressions of the constant 1 on factor returns (periods, factors).

    A penalty is added to the mean of the factors' products.
    """

    def __init__(self, returns: np.ndarray, penalties: np.ndarray) -> None:
        periods, count = returns.shape
        is_wide = count >= periods
        gram = returns @ returns.T if is_wide else returns.T @ returns
        values, vectors = np.linalg.eigh(gram / periods)
        is_kept = values > _ROUNDING * values[-1]
        self._returns = returns
        self._values = values[is_kept]
        self._penalties = np.maximum(penalties, _ROUNDING * (values[-1] or 1))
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

    def left_out_returns(self, horizon: int) -> np.ndarray:
        """What each period earns under the fit on all the others: (periods, penalties).

        With H the hat matrix, it is 1 - ((I - H)1)[t] / (I - H)[t, t]. Building I - H from the
        shrinkage itself keeps its digits when the fit is nearly exact.
        """
        if horizon > 1:
            return self._purged_returns(horizon)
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

    def _purged_returns(self, horizon: int) -> np.ndarray:
        """The same for overlapping returns: a stretch is left out with all that overlap it."""
        left = self._left
        periods = len(left)
        shrinkage = (self._penalties * self._inverses).T
        # A fit on nothing holds nothing.
        returns = np.zeros((periods, len(shrinkage)))
        for start in range(0, periods, horizon):
            out = range(periods)[max(start - horizon + 1, 0) : start + 2 * horizon - 1]
            if len(out) == periods:
                continue
            own = left[out]
            shrunk = own * shrinkage[:, None]
            blocks = shrunk @ own.T
            residuals = shrunk @ left.sum(0)
            if left.shape[1] < periods:
                blocks += np.eye(len(out)) - own @ own.T
                residuals += 1 - own @ left.sum(0)
            errors = np.linalg.solve(blocks, residuals[..., None])[..., 0].T
            returns[start : start + horizon] = 1 - errors[start - out.start :][:horizon]
        return returns

    def variance_scale(self, shares: np.ndarray) -> float:
        """The multiple of a blend whose shrunk second moments keep the sample's trace."""
        if not shares.any():
            return 0.0
        return float((1 / (self._inverses @ shares)).sum() / self._values.sum())


def best_alone(left_out: np.ndarray) -> np.ndarray:
    """Shares as from `blend`, all in the portfolio with the best Sharpe ratio when left out."""
    norms = np.linalg.norm(left_out, axis=0)
    ratios = left_out.sum(0) / np.where(norms > 0, norms, np.inf)
    shares = np.zeros(norms.shape)
    shares.flat[ratios.argmax()] = norms.any()
    return shares


def blend(left_out: np.ndarray, is_cautious: bool) -> np.ndarray:
    """The shares (models, penalties) whose blend of these left-out returns is nearest to 1.

    `left_out` is (periods, models, penalties), from the simplest model and the least penalty on.
    A cautious blend leans to the first model's most shrunk portfolio, and the other models must
    clear a hurdle. Both effects fade as the Sharpe ratio rises, and the choice gets less noisy.
    """
    from scipy.optimize import nnls

    periods = len(left_out)
    # Penalties differ by many powers of ten, and so would the columns of the regression. With
    # columns of length 1, a portfolio's coefficient is about the t-statistic of its mean.
    norms = np.linalg.norm(left_out, axis=0)
    norms[norms == 0] = np.inf
    columns = (left_out / norms).reshape(periods, -1)
    prior = np.zeros(norms.shape)
    prior[0, -1] = 1
    prior[1:] = -_HURDLE
    unexplained = 1 - columns.sum(0).clip(0).max() ** 2 / periods
    caution = max(unexplained, 0) ** 0.5 if is_cautious else 0
    design = np.vstack([columns, caution * np.eye(norms.size)])
    target = np.append(np.ones(periods), caution * prior)
    risks = nnls(design, target, maxiter=100 * norms.size)[0].reshape(norms.shape)
    # If nothing earned when left out, the most shrunk portfolio stands in.
    return (risks if risks.any() else prior.clip(0)) / norms
