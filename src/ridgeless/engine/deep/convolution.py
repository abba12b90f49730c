"""One random convolution of maps (images, rows, columns, channels), on NumPy or PyTorch arrays.

1. The maps get a frame of zeros, half a patch wide, and lose the channels' means if they are
   not pixels.
2. Each square patch is whitened, then divided by its length, softened so that noise stays small.
3. It meets random unit filters, orthogonal in groups. With a threshold t, a response r gives
   max(r - t, 0) and max(-r - t, 0).
4. These are averaged over overlapping cells, and the square root is taken.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.engine.arrays import Array, namespace, zeros
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.state import Convolution
from ridgeless.engine.weights import draw_keys, normal_weights

# Added to a whitened patch's squared length, whose mean is one.
_SOFTENING = 0.02
# t, as a multiple of the typical response to a patch of length one.
_THRESHOLD = 0.3
# Added to the patches' eigenvalues, as a share of their mean.
_PIXEL_FLOOR, _MAP_FLOOR = 1e-3, 0.3
_MOST_DIRECTIONS = 32
_SAMPLED_PATCHES = 8000


class Round(NamedTuple):
    """The shape of a convolution."""

    patch: int
    filters: int
    cells: int


def fit_convolution(maps: np.ndarray, shape: Round, seed: int, on_pixels: bool) -> Convolution:
    """Learn the whitening from a sample of patches."""
    means = np.zeros(maps.shape[3]) if on_pixels else maps.mean(axis=(0, 1, 2), dtype=float)
    windows = sliding_window_view(_framed(maps, shape.patch), (shape.patch,) * 2, axis=(1, 2))
    places = np.random.default_rng(seed).integers(windows.shape[:3], size=(_SAMPLED_PATCHES, 3))
    patches = (np.moveaxis(windows[*places.T], 1, 3) - means).reshape(len(places), -1)
    # Each patch counts about alike, or the strongest edges would set the whitening.
    squares = np.einsum("ij,ij->i", patches, patches)[:, None]
    evened = patches / np.sqrt(squares + (squares.mean() / 4 or 1.0))
    values, vectors = np.linalg.eigh(evened.T @ evened)
    floor = (_PIXEL_FLOOR if on_pixels else _MAP_FLOOR) * values.mean() or 1.0
    whitening = (vectors / np.sqrt(values + floor))[:, -_MOST_DIRECTIONS:]
    # The sign of an eigenvector is arbitrary, and would differ between machines.
    whitening *= np.sign(np.sin(np.arange(1, len(whitening) + 1)) @ whitening)
    whitening = whitening / (math.sqrt(((patches @ whitening) ** 2).sum() / len(patches)) or 1.0)
    cells = (min(shape.cells, maps.shape[1]), min(shape.cells, maps.shape[2]))
    threshold = _THRESHOLD / math.sqrt(whitening.shape[1])
    return Convolution(
        shape.patch, shape.filters, cells, seed, means, whitening, _SOFTENING, threshold
    )


def matrices(convolution: Convolution, sides: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """The filters, and the pooling weights down and across, for maps with these `sides`."""
    filters = _filters(convolution.seed, convolution.filters, convolution.whitening.shape[1])
    positions = (side + 1 - convolution.patch % 2 for side in sides)
    return filters, *map(pooling_weights, positions, convolution.cells)


def convolver(
    convolution: Convolution, sides: tuple[int, int], device: Device
) -> Callable[[Array], Array]:
    """The four steps in whole-array operations, which suit a GPU."""
    means, whitening, filters, down, across = (
        device.place(matrix, "float32")
        for matrix in (convolution.means, convolution.whitening, *matrices(convolution, sides))
    )
    xp, side = namespace(filters), range(convolution.patch)
    filters = xp.concat([filters, -filters]).T

    def convolve(maps: Array) -> Array:
        framed = _framed(maps, convolution.patch) - means
        rows, columns = down.shape[1], across.shape[1]
        shifts = [framed[:, i : i + rows, j : j + columns] for i in side for j in side]
        patches = xp.concat(shifts, axis=3) @ whitening
        patches /= xp.sqrt((patches**2).sum(-1)[..., None] + convolution.softening)
        return xp.sqrt(pool((patches @ filters - convolution.threshold).clip(min=0), down, across))

    return convolve


def pool(maps: Array, down: Array, across: Array) -> Array:
    count, height, width, channels = maps.shape
    rows = down @ maps.reshape(count, height, width * channels)
    return across @ rows.reshape(count, len(down), width, channels)


@lru_cache(64)
def pooling_weights(length: int, cells: int) -> np.ndarray:
    """(cells, length): triangles of sum one, each reaching the centres of its neighbours."""
    places = (np.arange(length) + 0.5) * cells / length - 0.5
    weights = np.maximum(1 - np.abs(places - np.arange(cells)[:, None]), 0)
    return weights / weights.sum(axis=1, keepdims=True)


@lru_cache(64)
def _filters(seed: int, count: int, size: int) -> np.ndarray:
    """(count, size): a seed's normal weights, made orthonormal `size` rows at a time."""
    normals, groups = normal_weights(draw_keys(seed, [0], size), 0, count)[0], []
    for first in range(0, count, size):
        basis, triangle = np.linalg.qr(normals[first : first + size].T)
        groups.append((basis * np.sign(triangle.diagonal())).T)
    return np.concatenate(groups)


def _framed(maps: Array, patch: int) -> Array:
    (count, height, width, channels), edge = maps.shape, patch // 2
    framed = zeros(maps, count, height + 2 * edge, width + 2 * edge, channels)
    framed[:, edge : edge + height, edge : edge + width] = maps
    return framed
