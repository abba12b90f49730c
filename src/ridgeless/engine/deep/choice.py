"""Choices made on held-out rows, which may be few, and of which one may be wild."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from ridgeless.engine.deep.state import Stage

_CONFIDENCE = 0.9
# One row's squared error counts for at most this many times the mean of the others'.
_WILD = 25


def steady_mean(squares: np.ndarray) -> float:
    """The mean of squared errors, with the largest cut down if it dwarfs all the rest."""
    if len(squares) < 2:
        return float(squares.mean())
    ranked = np.partition(squares, -2)
    ranked[-1] = min(ranked[-1], max(ranked[-2], _WILD * ranked[:-1].mean()))
    return float(ranked.mean())


def chosen_stage(stages: Sequence[Stage], squares: Sequence[np.ndarray]) -> int:
    """The number of the widest stage at the depth with the least loss.

    In a regression, linear ridge stays unless a lead over it is clear of chance.
    """
    widest = {stage.depth: number for number, stage in enumerate(stages)}
    ranked = sorted(widest.values(), key=lambda number: stages[number].loss)
    if 0 not in widest or stages[0].calibration is not None:
        return ranked[0]
    return next(n for n in ranked if n == 0 or _is_clear(squares[0] - squares[n]))


def _is_clear(gains: np.ndarray) -> bool:
    if len(gains) < 2:
        return False
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > stdtrit(len(gains) - 1, _CONFIDENCE) * error)
