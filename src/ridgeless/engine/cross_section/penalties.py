"""Each group's penalty and each period's weight, chosen by validation within the window.

The stocks of a period share their shocks, so the evidence is counted in periods and not in rows.
A period is left out of the moments only: the features' Gram matrix stays that of the window.
"""

import numpy as np

PENALTIES = 10 ** np.arange(-3, 3.1, 0.25)
# An optional group's gain counts less this many standard errors, so doubt means more shrinkage.
_LEAST_GAIN = 0.5
# How many times the weight of a period may halve from one end of the window to the other.
_HALVINGS = (0, 0.5, 1, 1.5)


def folds(moments: np.ndarray, gap: int) -> np.ndarray:
    """Moments by period, averaged over runs that are long beside the overlap of the returns."""
    count = max(len(moments) // (2 * gap + 1), min(len(moments), 2))
    if count == len(moments):
        return moments
    return np.stack([run.mean(0) for run in np.array_split(moments, count)])


def best_penalty(eigenvalues: np.ndarray, moments: np.ndarray, optional: bool = True) -> float:
    """The penalty that best forecasts the periods left out; infinite if none clearly helps.

    `moments` (periods, features) are the mean products of the target with uncorrelated features,
    whose variances are `eigenvalues`.
    """
    count = len(moments)
    others = (moments.sum(0) - moments) / max(count - 1, 1)
    inverses = 1 / (eigenvalues[:, None] + PENALTIES)
    gains = 2 * (others * moments) @ inverses - others**2 @ (eigenvalues[:, None] * inverses**2)
    if not optional:
        return float(PENALTIES[gains.mean(0).argmax()])
    sure_gains = gains.mean(0) - _LEAST_GAIN * gains.std(0) / count**0.5
    return float(PENALTIES[sure_gains.argmax()]) if sure_gains.max() > 0 else np.inf


def group_penalties(gram: np.ndarray, moments: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each feature's penalty. The groups are judged in rising order, on what earlier ones leave.

    The first group is never switched off.
    """
    penalties = np.full(len(groups), np.inf)
    order = np.argsort(groups, kind="stable")
    gram = gram[np.ix_(order, order)]
    moments = moments[:, order]
    for number, (group, count) in enumerate(zip(*np.unique_counts(groups), strict=True)):
        eigenvalues, vectors = np.linalg.eigh(gram[:count, :count])
        eigenvalues = eigenvalues.clip(0)
        rotated = moments[:, :count] @ vectors
        penalty = best_penalty(eigenvalues, rotated, optional=number > 0)
        penalties[groups == group] = penalty
        # One step of block elimination takes this group's fit out of the later groups.
        scales = (eigenvalues + penalty) ** -0.5
        shared = gram[count:, :count] @ (vectors * scales)
        gram = gram[count:, count:] - shared @ shared.T
        moments = moments[:, count:] - (rotated * scales) @ shared.T
    return penalties


def period_weights(gram: np.ndarray, moments: np.ndarray, ages: np.ndarray, lag: int) -> np.ndarray:
    """Weights with a mean of 1, which fall with the periods' `ages` if that would have helped.

    Each period of the later half is forecast from those at least `lag` before it.
    """
    count = len(moments)
    eigenvalues, vectors = np.linalg.eigh(gram)
    eigenvalues = eigenvalues.clip(0)
    rotated = moments @ vectors
    inverses = 1 / (eigenvalues + best_penalty(eigenvalues, rotated, optional=False))
    tested = np.arange(max(count // 2, lag), count)
    gains = []
    for halvings in _HALVINGS:
        weights = 2 ** (halvings * np.arange(count) / count)[:, None]
        slopes = ((weights * rotated).cumsum(0) / weights.cumsum(0))[tested - lag] * inverses
        gains.append((slopes * (2 * rotated[tested] - eigenvalues * slopes)).sum())
    chosen = 0.5 ** (_HALVINGS[np.argmax(gains)] * ages / count)
    return chosen / chosen.mean()
