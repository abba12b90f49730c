"""Finds the rows whose class is in doubt: those where the two best scores lie close.

Ridge spends most of its columns on fitting easy rows exactly. Fitted on the doubtful rows alone,
it is both quicker and more accurate there. A row's own label plays no part in choosing it.
"""

import numpy as np

# On fewer rows, a wide block would lose more to noise than it gains.
FEWEST_DOUBTFUL = 8000


def doubtful_margin(scores: np.ndarray, one_hot: np.ndarray, focus: float) -> float | None:
    """The margin below which the share `focus` of mistakes lies, or None if all rows do."""
    if len(scores) <= FEWEST_DOUBTFUL or scores.shape[1] < 2:
        return None
    margins = _margins(scores)
    mistaken = margins[scores.argmax(axis=1) != one_hot.argmax(axis=1)]
    least = np.partition(margins, FEWEST_DOUBTFUL)[FEWEST_DOUBTFUL]
    margin = max(least, np.quantile(mistaken, focus) if len(mistaken) else least)
    return float(margin) if margin < margins.max() else None


def doubtful_rows(scores: np.ndarray, margin: float) -> np.ndarray:
    return np.flatnonzero(_margins(scores) <= margin)


def _margins(scores: np.ndarray) -> np.ndarray:
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return best - second
