"""The Gaussian kernel: what sine-cosine features tend to when they are not rescaled."""

from ridgeless.engine.arrays import Array, namespace
from ridgeless.engine.windows import window_rows


def kernel_grams(inputs: Array, window: int, gammas: tuple[float, ...]) -> Array:
    """Reflected kernel matrices (windows, window + 1, window + 1) of rows (rows, predictors)."""
    xp = namespace(inputs)
    rows = len(inputs)
    # Windows overlap, so only the band of distances within a window's length is needed.
    distances = xp.zeros((window + 1, rows), dtype=inputs.dtype, device=inputs.device)
    for lag in range(1, window + 1):
        distances[lag, :-lag] = ((inputs[lag:] - inputs[:-lag]) ** 2).sum(1)
    # The kernel less one keeps its digits when rows are close; the one is a pure mean.
    band = sum(xp.expm1(distances * (-(gamma**2) / 2)) for gamma in gammas) / len(gammas)
    index = xp.arange(window + 1, device=inputs.device)
    starts = xp.arange(rows - window, device=inputs.device)[:, None, None]
    grams = band[abs(index[:, None] - index), starts + xp.minimum(index[:, None], index)]
    grams = window_rows(window_rows(grams, rescale=False).swapaxes(1, 2), rescale=False)
    grams[:, window - 1, window - 1] += window
    return grams
