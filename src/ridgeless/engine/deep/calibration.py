"""Turns ridge scores of classes into probabilities, by two numbers fitted on held-out rows.

A probability is proportional to `softplus(score / softness) ** power`. A small softness with
power 1 leaves scores as they are, which suits noisy and rare classes; a large one with a large
power is a softmax, which suits clean ones. The order of the classes never changes.
"""

import numpy as np
from scipy.optimize import minimize

_START = np.log([0.1, 1.5])
_BOUNDS = np.log([(1e-4, 2.0), (0.02, 100.0)])
# Below this, softplus equals the exponential to the last digit.
_EXPONENTIAL = -40.0


def log_probabilities(scores: np.ndarray, softness: float, power: float) -> np.ndarray:
    scaled = scores / softness
    floored = np.maximum(scaled, _EXPONENTIAL)
    softplus = np.maximum(floored, 0) + np.log1p(np.exp(-np.abs(floored)))
    logits = power * (np.log(softplus) + scaled - floored)
    logits -= logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def calibrate(scores: np.ndarray, one_hot: np.ndarray) -> tuple[tuple[float, float], float]:
    """The softness and power with the least log loss, and that loss."""
    count, classes = scores.shape
    # One more row of unknown class, and a weak prior: a few right answers prove no certainty.
    smoothed = np.asfortranarray((count * one_hot + 1 / classes) / (count + 1))
    scores = np.asfortranarray(scores)

    def loss(logs: np.ndarray) -> float:
        fit = -(smoothed * log_probabilities(scores, *np.exp(logs))).sum()
        return float(fit + ((logs - _START) ** 2).sum() / 4) / count

    simplex = _START + np.array([[0, 0], [-1, 0], [0, 0.5]])
    options = {"initial_simplex": simplex, "xatol": 0.05, "fatol": 1e-4}
    best = minimize(loss, _START, method="Nelder-Mead", bounds=_BOUNDS, options=options)
    softness, power = np.exp(best.x).tolist()
    return (softness, power), float(best.fun)
