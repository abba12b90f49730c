"""The basis in which every back end sees a window.

A rescaled feature is not centred, so one that barely moves has a mean of 1e8 or more, and a plain
Gram matrix would lose everything else to rounding. Windows are therefore reflected: `window - 1`
rows of contrasts that are free of the mean, then the mean times `sqrt(window)`. The reflection is
orthogonal, so fits are unchanged, and the large numbers gather in one row. Leaving that row out
is the fit with an intercept.
"""

import math

import numpy as np

from ridgeless.engine.arrays import Array, namespace

# A column whose variance in a window is below this share of its square is constant there.
CONSTANT_VARIANCE = 1e-24
# In float32 a column can lose its movement to rounding. It is given this much, far less than
# float32 can hold, so that its mean is huge and the fit is doubted.
SINGLE_VARIANCE = 1e-18
# The mean square of a rescaled test row that is no longer like the window's own rows.
_FAR_OUTSIDE = 4.0


def reflect(values: Array) -> Array:
    """Values (..., window) as contrasts, then `sqrt(window)` times their mean."""
    xp = namespace(values)
    window = values.shape[-1]
    root = math.sqrt(window)
    anchor = values[..., :1]
    steps = values[..., 1:] - anchor
    total = steps.sum(-1)[..., None]
    return xp.concat([steps - total / (window + root), (anchor + total / window) * root], axis=-1)


def window_rows(values: Array, rescale: bool) -> Array:
    """Columns (..., window + 1) as their reflected window, then the test row less the mean."""
    xp = namespace(values)
    window = values.shape[-1] - 1
    train = reflect(values[..., :-1])
    rows = xp.concat([train, values[..., -1:] - train[..., -1:] / math.sqrt(window)], axis=-1)
    if rescale:
        variance = (train[..., :-1] ** 2).sum(-1) / (window - 1)
        if values.dtype == xp.float32:
            variance += SINGLE_VARIANCE * values[..., 0] ** 2
        rows *= inverse_deviation(variance, values[..., 0])[..., None]
    return rows


def inverse_deviation(variance: Array, level: Array) -> Array:
    """One over the standard deviation; zero for a constant column, which carries no information."""
    xp = namespace(variance)
    moves = variance > CONSTANT_VARIANCE * level**2
    return moves / xp.sqrt(xp.where(moves, variance, 1.0))


def sensitivity(mean_square: Array, test_square: Array, window: int, size: Array) -> Array:
    """How much a fit magnifies the rounding of its features, given the squares of two rows.

    Rescaling magnifies a feature's error by one over its deviation, and the mean row holds the
    same ratios. `window * size` allows for features whose mean is near zero. A test row far outside
    the window magnifies the error again, since a few barely moving features then make the forecast.
    """
    return (mean_square + window * size) * (1.0 + test_square / (_FAR_OUTSIDE * size))


def sliding(series: Array, starts: Array, offsets: np.ndarray) -> Array:
    """Values of `series` (..., time) at each offset from each start: (..., starts, offsets)."""
    return series[..., starts[:, None] + namespace(series).asarray(offsets, device=starts.device)]
