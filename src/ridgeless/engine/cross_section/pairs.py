"""Products of characteristics, chosen and fitted on residuals when the pairs are too many.

All pairs' moments take one matrix product. The Gram matrix of the chosen ones is taken to be that
of normal variables with the characteristics' covariance, so this fit is an approximation.
"""

import numpy as np
from scipy.special import stdtrit

from ridgeless.engine.factorise import solve_once

# The chance that any pair stands out when none matters.
_FALSE_ALARMS = 0.05
_MOST_CHOSEN = 200
# Among the chosen products, this keeps near copies from offsetting each other.
_CHOSEN_PENALTY = 0.3


def quadratic_form(covariance: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The symmetric B for which x'Bx forecasts a residual e, from each period's mean of e xx'.

    Only the pairs whose moments stand out across the periods enter it.
    """
    form = np.zeros_like(covariance)
    count = len(moments)
    if count < 2:
        return form
    first, second = np.triu_indices(len(covariance), 1)
    by_period = moments[:, first, second]
    means = by_period.mean(0)
    errors = by_period.std(0, ddof=1) / count**0.5
    t = np.abs(means) / np.where(errors > 0, errors, np.inf)
    threshold = -stdtrit(count - 1, _FALSE_ALARMS / 2 / len(t))
    chosen = np.argsort(-t)[: min((t > threshold).sum(), _MOST_CHOSEN)]
    i, j = first[chosen], second[chosen]
    gram = covariance[np.ix_(i, i)] * covariance[np.ix_(j, j)]
    gram += covariance[np.ix_(i, j)] * covariance[np.ix_(j, i)]
    form[i, j] = solve_once(gram, means[chosen], _CHOSEN_PENALTY) / 2
    return form + form.T
