"""How much a row counts when assets move together."""

import numpy as np

from ridgeless.engine.adaptive.sample import Array, Indices
from ridgeless.engine.adaptive.trailing import ratio, running_total

PRIOR_DATES = 3
PRIOR_CORRELATION = 0.3


def row_weights(residuals: Array, classes: Indices) -> Array:
    """Weights (period, asset) under which a date counts for its independent assets only.

    Each uses residuals up to its own period. Assets share weight within their class, and then all
    share the weight that the correlation between classes leaves.
    """
    present = np.isfinite(residuals)
    filled = np.nan_to_num(residuals)
    weights = np.zeros(residuals.shape)
    for label in np.unique(classes):
        members = classes == label
        count = present[:, members].sum(axis=1).astype(float)
        squares = (filled[:, members] ** 2).sum(axis=1)
        products = filled[:, members].sum(axis=1) ** 2 - squares
        covariance = running_total(ratio(products, count * (count - 1)))
        variance = running_total(np.where(count > 1, ratio(squares, count), 0))
        correlation = (covariance + PRIOR_DATES * PRIOR_CORRELATION) / (variance + PRIOR_DATES)
        shared = 1 + np.maximum(count - 1, 0) * np.maximum(correlation, 0)
        weights[:, members] = present[:, members] / shared[:, None]
    together = running_total((weights * filled).sum(axis=1) ** 2)
    apart = running_total((weights * filled**2).sum(axis=1))
    return weights / np.maximum(ratio(together, apart, 1), 1)[:, None]
