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
    charge: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The answer to a `Step` without bounds or limits, if a weight also pays `charge` times |w|.

    Each stock has a band within which no trade pays, and trades to its nearer edge.
    """
    curvature = 1 + 2 * impact
    centre = target + 2 * impact * held
    short_charge = charge + borrow
    # The best weight if every trade were a purchase, and if every trade were a sale.
    bought = _shrunk(centre - cost, charge, short_charge) / curvature
    sold = _shrunk(centre + cost, charge, short_charge) / curvature
    return np.minimum(np.maximum(held, bought), sold)


def _shrunk(
    values: np.ndarray, if_positive: np.ndarray | float, if_negative: np.ndarray
) -> np.ndarray:
    """Values moved towards zero by these amounts, and no further."""
    return values - np.minimum(np.maximum(values, -if_negative), if_positive)
