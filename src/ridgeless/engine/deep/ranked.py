"""The structured features of a table's ranks, which skewed columns and wild values cannot upset."""

from collections.abc import Callable

import numpy as np

from ridgeless.engine.arrays import Array, to_numpy
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.state import RankedBlock
from ridgeless.engine.structured import StructuredFeatures

_MOST_COLUMNS, _MOST_PAIRED = 32, 10
_RANDOM_FEATURES = 48
_KNOTS, _ROWS_FOR_KNOTS = 33, 4000


def ranked_blocks(inputs: np.ndarray, emphasis: np.ndarray, seed: int) -> list[RankedBlock]:
    """A block of lines and curves, and one that adds products and random features.

    They take the columns with the most `emphasis`. Each gets its own penalties.
    """
    columns = np.argsort(-emphasis, kind="stable")[:_MOST_COLUMNS]
    sample = np.sort(inputs[:: len(inputs) // _ROWS_FOR_KNOTS + 1, columns].T)
    knots = sample[:, np.linspace(0, sample.shape[1] - 1, _KNOTS).round().astype(int)]
    additive = StructuredFeatures(len(columns), seed)
    paired = StructuredFeatures(min(len(columns), _MOST_PAIRED), seed)
    few = slice(_MOST_PAIRED)
    return [
        RankedBlock(columns, knots, seed, additive.fixed - additive.pairs.shape[1]),
        RankedBlock(columns[few], knots[few], seed, paired.fixed + _RANDOM_FEATURES),
    ]


def ranked_maker(
    block: RankedBlock, inputs: Array, device: Device
) -> Callable[[slice, str], Array]:
    """A function of some rows and a precision, which makes the block's features for them."""
    model, table = StructuredFeatures(len(block.columns), block.seed), to_numpy(inputs)
    ranks = np.empty((len(block.columns), len(table)))
    for rank, column, knots in zip(ranks, block.columns, block.knots, strict=True):
        distinct, repeats = np.unique(knots, return_counts=True)
        # Tied knots share their mean rank.
        levels = (repeats.cumsum() - repeats / 2) / len(knots) - 0.5
        rank[:] = np.interp(table[:, column], distinct, levels)

    def make(rows: slice, dtype: str) -> Array:
        features = np.empty((block.width, rows.stop - rows.start), dtype)
        model.fill(features, ranks[:, rows].astype(dtype), 0, range(block.width))
        return features.T if device.torch_device is None else device.place(features.T)

    return make
