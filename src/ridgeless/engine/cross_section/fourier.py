"""Sines and cosines of one period's stocks on a CPU, in float32 or float64.

The product and the activation are one kernel, so angles never leave the registers. Every stock
goes through the same instructions: equal stocks get equal features, wherever they stand.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ridgeless.engine.cpu.compiling import SOURCES, inlined, kernel
from ridgeless.engine.cpu.features import sine_cosine
from ridgeless.engine.cpu.simd import (
    LANES,
    Pointer,
    Stack,
    aligned_zeros,
    at,
    gather,
    lanes,
    numbers,
    prefetch,
    rows,
    scatter,
)

# Four units by three vectors of stocks fill the sixteen registers of AVX2.
UNITS_TOGETHER, _VECTORS = 4, 3
_TILE = rows(_VECTORS)


def tiled(inputs: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """Inputs (stocks, predictors) as (tiles, predictors, stocks of a tile), padded with zeros."""
    count, predictors = inputs.shape
    tiles = -(-count * np.dtype(dtype).itemsize // (8 * LANES * _VECTORS))
    out = aligned_zeros(tiles, predictors, _VECTORS).view(dtype).reshape(tiles, predictors, -1)
    whole, rest = divmod(count, out.shape[2])
    out[:whole] = inputs[: count - rest].reshape(whole, out.shape[2], predictors).swapaxes(1, 2)
    out[whole:, :, :rest] = inputs[count - rest :].T
    return out


def new_block(tiles: np.ndarray, features: int) -> np.ndarray:
    """Room for `fill_fourier`: (features, padded stocks)."""
    # An odd number of cache lines to a row keeps the rows from evicting each other.
    lines = -(-len(tiles) * tiles.shape[2] * tiles.itemsize // 64) | 1
    return aligned_zeros(features, lines * 8 // LANES).view(tiles.dtype).reshape(features, -1)


@inlined
def _activate(place: Pointer, stride: int, angle: Stack) -> None:
    sine, cosine = sine_cosine(angle)
    scatter(place, _TILE, lanes(place), sine)
    scatter(at(place, stride), _TILE, lanes(place), cosine)


def _entry_point(sources: int) -> Any:
    def fill_fourier(block: np.ndarray, tiles: np.ndarray, weights: np.ndarray) -> int:
        """Fill rows sin, cos, sin, ... for `weights`, a multiple of `UNITS_TOGETHER` units."""
        count, predictors, width = tiles.shape
        stride, step = block.shape[1], lanes(numbers(tiles))
        for tile in range(count):
            inputs = at(numbers(tiles), tile * predictors * width)
            for unit in range(0, len(weights), UNITS_TOGETHER):
                w = at(numbers(weights), unit * predictors)
                place = at(numbers(block), 2 * unit * stride + tile * width)
                for feature in range(2 * UNITS_TOGETHER):
                    prefetch(at(place, feature * stride + width - 1))
                    prefetch(at(place, feature * stride + width // 2 - 1))
                x = gather(inputs, _TILE, step)
                a, b = x * w[0], x * w[predictors]
                c, d = x * w[2 * predictors], x * w[3 * predictors]
                for j in range(1, predictors):
                    x = gather(at(inputs, j * _VECTORS * step), _TILE, step)
                    a += x * w[j]
                    b += x * w[predictors + j]
                    c += x * w[2 * predictors + j]
                    d += x * w[3 * predictors + j]
                _activate(place, stride, a)
                _activate(at(place, 2 * stride), stride, b)
                _activate(at(place, 4 * stride), stride, c)
                _activate(at(place, 6 * stride), stride, d)
        return sources

    return kernel(fill_fourier)


fill_fourier = _entry_point(SOURCES)
