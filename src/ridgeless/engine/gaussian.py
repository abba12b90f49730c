"""The Gaussian kernel: what sine-cosine features tend to when they are not rescaled."""

import numpy as np

from ridgeless.engine.arrays import Array, namespace
from ridgeless.engine.windows import window_rows


def kernel_grams(inputs: Array, offsets: np.ndarray, gammas: tuple[float, ...]) -> Array:
    """Reflected kernel matrices (windows, window + 1, window + 1) of rows (rows, predictors)."""
    xp = namespace(inputs)
    rows, window, span = len(inputs), len(offsets) - 1, int(offsets[-1])
    # Windows overlap, so only the band of distances within a window's reach is needed.
    distances = xp.zeros((span + 1, rows), dtype=inputs.dtype, device=inputs.device)
    for lag in range(1, span + 1):
        distances[lag, :-lag] = ((inputs[lag:] - inputs[:-lag]) ** 2).sum(1)
    # The kernel less one keeps its digits when rows are close; the one is a pure mean.
    band: Array = sum(xp.expm1(distances * (-(gamma**2) / 2)) for gamma in gammas) / len(gammas)
    index = xp.asarray(offsets, device=inputs.device)
    starts = xp.arange(rows - span, device=inputs.device)[:, None, None]
    grams = band[abs(index[:, None] - index), starts + xp.minimum(index[:, None], index)]
    grams = window_rows(window_rows(grams, rescale=False).swapaxes(1, 2), rescale=False)
    grams[:, window - 1, window - 1] += window
    return grams
