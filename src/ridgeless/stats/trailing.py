"""Means over the latest periods."""

import numpy as np


def trailing_mean(values: np.ndarray, periods: int) -> np.ndarray:
    """The mean of each value and those before it, `periods` at most. Time is the last axis.

    Each window is summed afresh. A running sum would let older values in as rounding error, and
    a forecast from the last rows alone would then differ from the backtest's.
    """
    total = np.array(values, float)
    length = values.shape[-1]
    for lag in range(1, min(periods, length)):
        total[..., lag:] += values[..., :-lag]
    return total / np.minimum(np.arange(1, length + 1), periods)


def delayed(values: np.ndarray, periods: int) -> np.ndarray:
    """The values (time,) moved `periods` later, with zeros where there is none yet."""
    return np.nan_to_num(np.pad(values, (periods, 0))[: len(values)])
