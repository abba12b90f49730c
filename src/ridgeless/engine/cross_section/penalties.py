"""The penalty of each group of features, chosen by leaving out one period at a time.

The stocks of a period share their shocks, so the evidence is counted in periods and not in rows.
A period is left out of the moments only: the features' Gram matrix stays that of the window.
"""

import numpy as np

PENALTIES = 10 ** np.arange(-3, 3.1, 0.25)
# A group is switched off unless its gain exceeds this many standard errors.
_LEAST_GAIN = 0.5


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
    best = gains.mean(0).argmax()
    if optional and gains[:, best].mean() <= _LEAST_GAIN * gains[:, best].std() / count**0.5:
        return np.inf
    return float(PENALTIES[best])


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
