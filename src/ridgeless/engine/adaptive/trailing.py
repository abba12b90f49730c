"""Averages of the past that skip missing values."""

import numpy as np

from ridgeless.engine.adaptive.sample import Array
from ridgeless.engine.cpu.compiling import kernel


@kernel
def _smooth(values: Array, decay: float, means: Array, counts: Array, out: Array) -> None:
    for t in range(values.shape[0]):
        for k in range(values.shape[1]):
            if np.isfinite(values[t, k]):
                counts[k] = decay * counts[k] + 1
                means[k] += (values[t, k] - means[k]) / counts[k]
            out[t, k] = means[k] if counts[k] > 0 else np.nan


def running_mean(values: Array, halflife: float = np.inf) -> Array:
    """The exponentially weighted mean up to and including each period; by default the plain one."""
    flat = np.ascontiguousarray(values, np.float64).reshape(len(values), -1)
    out = np.empty_like(flat)
    _smooth(flat, 0.5 ** (1 / halflife), np.zeros(flat.shape[1]), np.zeros(flat.shape[1]), out)
    return out.reshape(values.shape)


def running_total(values: Array) -> Array:
    return np.nancumsum(values, axis=0)


def ratio(numerator: Array, denominator: Array, otherwise: float = np.nan) -> Array:
    """The quotient where the denominator is positive."""
    out = np.full(np.broadcast_shapes(numerator.shape, denominator.shape), float(otherwise))
    return np.divide(numerator, denominator, out=out, where=denominator > 0)
