"""The problem that a portfolio solves each period."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    """The weights `w` that minimise, summed over the stocks,

        (w - target)² / 2 + cost |w - held| + impact (w - held)² + borrow max(-w, 0)

    subject to `lower <= w <= upper` and `exposures @ w == required`, with the sum of `|w - held|`
    at most `turnover` and that of `|w|` at most `gross`. The bounds must be finite.
    """

    target: np.ndarray
    held: np.ndarray
    cost: np.ndarray
    impact: np.ndarray
    borrow: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    exposures: np.ndarray  # (rows, stocks), with entries of at most 1 in size
    required: np.ndarray  # (rows,)
    turnover: float = math.inf
    gross: float = math.inf

    def loss(self, weights: np.ndarray) -> float:
        """The quantity to minimise."""
        miss = weights - self.target
        trades = weights - self.held
        costs = self.cost @ np.abs(trades) + self.impact @ trades**2
        return float(miss @ miss / 2 + costs + self.borrow @ np.maximum(-weights, 0))


def best_weights(
    target: np.ndarray,
    held: np.ndarray,
    cost: np.ndarray,
    impact: np.ndarray,
    borrow: np.ndarray,
    charge: float = 0.0,
) -> np.ndarray:
    """The answer to a `Step` without bounds or limits, if a weight also pays `charge` times |w|.

    Each stock's loss is a parabola with kinks at zero and at the weight held. Its minimum is at a
    kink, or at the vertex of one of the three pieces.
    """
    curvature = 1 + 2 * impact
    centre = target + 2 * impact * held
    short_charge = charge + borrow
    middle_slope = np.where(held > 0, charge - cost, cost - short_charge)
    left = (centre + cost + short_charge) / curvature
    middle = (centre - middle_slope) / curvature
    right = (centre - cost - charge) / curvature
    weights = np.maximum(right, np.maximum(held, 0))
    weights = np.maximum(np.minimum(middle, weights), np.minimum(held, 0))
    return np.minimum(left, weights)
