"""Detection of serial dependence that cannot be traded, and the periods to skip for it.

Averaged, appraised or stale prices carry one period's move into the next few. Closes that bounce
between bid and ask give part of it back. A model learns either, and nobody can trade them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MOST_SKIPPED = 12
# Real momentum fades slowly, so a lag must stand above the mean of this many later ones.
_LATER_LAGS = 5
_GRADUAL = 3
_FEWEST_RETURNS = 24
_STRONG = 0.15
# An autocorrelation counts if it reaches both figures of a pair: its size, and standard errors.
_CLEAR = ((0.05, 3.0), (_STRONG, 2.0))


@dataclass(frozen=True)
class Echo:
    """Serial dependence: the first autocorrelation, and the periods to skip (0 if harmless)."""

    autocorrelation: float = 0.0
    periods: int = 0

    @property
    def is_strong(self) -> bool:
        """Whether it exceeds the weak autocorrelation that many freely traded assets have."""
        return self.periods > 0 and abs(self.autocorrelation) >= _STRONG

    def describe(self, subject: str = "The returns") -> str:
        """A sentence that reports it, with its likely cause."""
        size = f"first autocorrelation {self.autocorrelation:.2f}".replace("-", "−")
        if self.autocorrelation > 0:
            return f"{subject} look smoothed ({size}), as averaged, appraised or stale prices are."
        return f"{subject} reverse ({size}), as prices that bounce between bid and ask do."


def serial_dependence(returns: pd.DataFrame | np.ndarray) -> Echo:
    """The serial dependence that the columns of (time, assets) share. NaN is a gap."""
    correlations, errors = _autocorrelations(np.asarray(returns, float), MOST_SKIPPED + _LATER_LAGS)
    first, error = float(correlations[0]), float(errors[0])
    if not any(abs(first) >= max(size, count * error) for size, count in _CLEAR):
        return Echo(first)
    if first < 0:
        return Echo(first, 1)
    periods = 0
    while periods < MOST_SKIPPED:
        later = correlations[periods + 1 : periods + 1 + _LATER_LAGS].mean()
        if correlations[periods] - max(later, 0) <= errors[periods]:
            break
        periods += 1
    # Dependence that lasts this long fades gradually, and has a tail too faint to measure.
    if periods >= _GRADUAL:
        periods = min(periods + periods // 2, MOST_SKIPPED)
    return Echo(first, periods)


def _autocorrelations(returns: np.ndarray, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """Pooled autocorrelations, and standard errors robust to volatility and common moves."""
    known = ~np.isnan(returns)
    enough = known.sum(axis=0) >= _FEWEST_RETURNS
    returns = returns[:, enough]
    known = known[:, enough]
    correlations = np.zeros(lags)
    errors = np.ones(lags)
    if not enough.any():
        return correlations, errors
    counts = known.sum(axis=0)
    centred = np.where(known, returns - np.nanmean(returns, axis=0), 0.0)
    spread = np.sqrt((centred**2).sum(axis=0) / counts)
    scores = centred / np.where(spread > 0, spread, np.inf)
    # Taking out each column's own mean lowers its autocorrelations by one over its length.
    bias = len(counts) / counts.sum()
    for lag in range(1, lags + 1):
        products = np.vecdot(scores[lag:], scores[:-lag])
        correlations[lag - 1] = products.sum() / counts.sum() + bias
        errors[lag - 1] = products.std() * np.sqrt(len(products)) / counts.sum()
    return correlations, errors
