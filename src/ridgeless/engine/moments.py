"""Reduce a draw's forecasts to the few sums that every statistic is made from."""

from collections.abc import Sequence

import numpy as np

from ridgeless.engine.arrays import Array, namespace, row_blocks

# "gain" is the strategy's return: forecast times realised return.
MOMENTS = (
    "forecast",
    "gain",
    "gain_times_return",
    "forecast_squared",
    "gain_squared",
    "gain_cubed",
    "worst_gain",
    "norm",
)


def moments(forecasts: Array, norms: Array, realised: Array) -> Array:
    """Sums over time, in the order of `MOMENTS` (the worst gain is a minimum).

    `forecasts` and `norms` are (..., time) and `realised` is (time,), all NumPy or all PyTorch.
    Returns (..., len(MOMENTS)).
    """
    xp = namespace(forecasts)
    if not len(realised):
        return xp.stack([forecasts.sum(-1)] * len(MOMENTS), -1)
    series = forecasts.reshape(-1, len(realised))
    powers = xp.stack([realised**0, realised, realised**2], 1)
    even_powers = xp.stack([realised**0, realised**2], 1)
    cubes = realised[:, None] ** 3
    parts: list[Array] = []
    for rows in row_blocks(series):
        block = series[rows]
        squares = block * block
        sums = [block @ powers, squares @ even_powers, (squares * block) @ cubes]
        parts.append(xp.concat([*sums, xp.amin(block * realised, 1)[:, None]], axis=1))
    table = xp.concat([xp.concat(parts), norms.sum(-1).reshape(-1, 1)], axis=1)
    return table.reshape(*forecasts.shape[:-1], len(MOMENTS))


def pooled(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The moments of several stretches of time together."""
    is_minimum = np.array(MOMENTS) == "worst_gain"
    return np.where(is_minimum, np.min(parts, axis=0), np.sum(parts, axis=0))
