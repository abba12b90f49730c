"""What a fitted model does with each characteristic, read from its forecasts for changed inputs."""

from collections.abc import Callable

import numpy as np

from ridgeless.engine.arrays import split
from ridgeless.engine.cross_section.structured import UNIT_VARIANCE

CURVE_RANKS = np.linspace(-0.5, 0.5, 11)
_MOST_STOCKS = 400
_PAIRS_AT_ONCE = 1024

# Forecasts from ranks and their moving averages, each (stocks, characteristics).
Forecaster = Callable[[np.ndarray, np.ndarray], np.ndarray]


def effects(forecast: Forecaster, ranks: np.ndarray, averages: np.ndarray) -> dict[str, np.ndarray]:
    """The effects of the characteristics, in arrays that may be averaged over models.

    `changes` (characteristics, stocks) is what some of these stocks' forecasts lose when one is
    set to its median. `curves` and `pairs` are for a stock that is otherwise at the median.
    """
    step = -(-len(ranks) // _MOST_STOCKS)
    ranks = ranks[::step]
    averages = averages[::step]
    whole = forecast(ranks, averages)
    axes = np.eye(ranks.shape[1])
    changes = [whole - forecast(ranks * kept, averages * kept) for kept in 1 - axes]

    def steady(inputs: np.ndarray) -> np.ndarray:
        return forecast(inputs, inputs)

    curves = np.column_stack([steady(axes * rank) for rank in CURVE_RANKS])
    curves -= curves[:, [len(CURVE_RANKS) // 2]]
    pairs = np.zeros_like(axes)
    first, second = np.triu_indices(len(axes), 1)
    for part in split(range(len(first)), _PAIRS_AT_ONCE):
        alike = (axes[first[part]] + axes[second[part]]) / UNIT_VARIANCE
        opposed = (axes[first[part]] - axes[second[part]]) / UNIT_VARIANCE
        contrast = steady(alike) + steady(-alike) - steady(opposed) - steady(-opposed)
        pairs[first[part], second[part]] = contrast / 4
    return {"changes": np.array(changes), "curves": curves, "pairs": pairs + pairs.T}
