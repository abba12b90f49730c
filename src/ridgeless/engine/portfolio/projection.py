"""A step solved as a projection, by Newton's method on the prices of its limits.

Once each limit has a price (its Lagrange multiplier), every stock's weight has a closed form. So
only the few prices are searched for, and a pass over the stocks costs a few array operations.
"""

from typing import NamedTuple

import numpy as np

from ridgeless.engine.portfolio.step import Step, best_weights

TOLERANCE = 1e-11
_MOST_PASSES = 150
# The last two prices are those of turnover and of gross exposure, which are ceilings.
_CEILINGS = slice(-2, None)


class _Point(NamedTuple):
    prices: np.ndarray
    weights: np.ndarray
    excess: np.ndarray  # How far each limit is exceeded, which is the slope of `value`.
    value: float  # The dual function, which is highest at the answer.


def project(step: Step) -> np.ndarray | None:
    """The best weights, or None if the prices do not settle, as when the limits conflict."""
    point = _at(step, np.zeros(len(step.required) + 2))
    damping = 1e-9
    for _ in range(_MOST_PASSES):
        # A ceiling that is not reached, and has no price, takes no part.
        is_active = np.ones(len(point.prices), bool)
        is_active[_CEILINGS] = (point.prices[_CEILINGS] > 0) | (point.excess[_CEILINGS] > 0)
        excess = point.excess[is_active]
        if np.abs(excess).max(initial=0) <= TOLERANCE:
            return point.weights
        curvature = _curvature(step, point.weights, is_active)
        curvature[np.diag_indices_from(curvature)] += damping
        prices = point.prices.copy()
        prices[is_active] += np.linalg.solve(curvature, excess)
        prices[_CEILINGS] = np.maximum(prices[_CEILINGS], 0)
        trial = _at(step, prices)
        # Near the answer the gain is lost in rounding, so a step that is no worse counts.
        if trial.value >= point.value - 1e-14 * abs(point.value):
            point = trial
            damping = max(damping / 8, 1e-9)
        else:
            damping = max(damping * 8, 1.0)
    return None


def _at(step: Step, prices: np.ndarray) -> _Point:
    target = step.target - prices[:-2] @ step.exposures
    cost = step.cost + prices[-2]
    weights = best_weights(target, step.held, cost, step.impact, step.borrow, prices[-1])
    weights = np.minimum(np.maximum(weights, step.lower), step.upper)
    ceilings = [
        np.abs(weights - step.held).sum() - step.turnover,
        np.abs(weights).sum() - step.gross,
    ]
    excess = np.append(step.exposures @ weights - step.required, ceilings)
    is_priced = prices != 0
    value = step.loss(weights) + float(prices[is_priced] @ excess[is_priced])
    return _Point(prices, weights, excess, value)


def _curvature(step: Step, weights: np.ndarray, is_active: np.ndarray) -> np.ndarray:
    """How the active limits' excesses fall as their prices rise."""
    is_free = (weights > step.lower) & (weights < step.upper)
    is_free &= (weights != step.held) & (weights != 0)
    free = np.flatnonzero(is_free)
    signs = np.sign([weights[free] - step.held[free], weights[free]])
    rows = np.vstack([step.exposures[:, free], signs])[is_active]
    rows /= np.sqrt(1 + 2 * step.impact[free])
    return rows @ rows.T
