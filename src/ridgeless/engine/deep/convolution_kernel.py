"""`convolution`'s steps as one CPU kernel. Each vector lane holds one image.

A row of patches is whitened, filtered, rectified and pooled while it is in the cache. A "value"
below is one number of every image of a tile.
"""

import math
from typing import Any

import numpy as np

from ridgeless.engine.arrays import round_up
from ridgeless.engine.cpu.compiling import SOURCES, helper, inlined, kernel
from ridgeless.engine.cpu.simd import (
    LANES,
    Pointer,
    Stack,
    aligned_zeros,
    at,
    gather,
    if_greater,
    numbers,
    rows,
    scatter,
    sqrt,
)
from ridgeless.engine.deep.state import Convolution

# Four outputs of three vectors fill the sixteen registers of AVX2.
_GROUP, _VECTORS = 4, 3
_STEP = 2 * LANES
TILE = _VECTORS * _STEP
_ONE, _FOUR = rows(_VECTORS), rows(_GROUP * _VECTORS)


class Convolver:
    """One convolution with its numbers laid out for the kernel, and room for one tile."""

    def __init__(
        self, convolution: Convolution, filters: np.ndarray, down: np.ndarray, across: np.ndarray
    ) -> None:
        patch, channels = convolution.patch, len(convolution.means)
        white, filters = _whole_groups(convolution.whitening.T), _whole_groups(filters)
        levels = np.array([convolution.softening, convolution.threshold], np.float32)
        self._matrices = (white, filters, down.astype("f4"), across.astype("f4"), levels)

        shape = (down.shape[1] + patch - 1, across.shape[1] + patch - 1, channels)
        self._means = np.repeat(convolution.means.astype("f4")[:, None], TILE, axis=1)
        self._padded, edge = _values(*shape), patch // 2
        self._padded -= self._means
        self._inside = self._padded[edge : shape[0] - edge, edge : shape[1] - edge]
        offsets = np.arange(math.prod(shape)).reshape(shape)[:patch, :patch].ravel() * TILE
        spans = np.array([np.flatnonzero(weights)[[0, -1]] for weights in across])
        self._indices = (offsets, np.arange(filters.shape[1]) * TILE, spans)

        pooled = _values(len(down), len(across), 2, len(filters))
        positions = across.shape[1]
        self._scratch = (_values(positions, len(white)), _values(positions, 2 * _GROUP), pooled)
        self._wanted = pooled[:, :, :, : convolution.filters]

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """Pooled maps from `maps`, both (rows, columns, channels, TILE)."""
        np.subtract(maps, self._means, out=self._inside)
        self._scratch[2].fill(0)
        _convolve(self._padded, self._matrices, self._indices, self._scratch)
        return np.sqrt(self._wanted).reshape(*self._wanted.shape[:2], -1, TILE)


def _values(*shape: int) -> np.ndarray:
    return aligned_zeros(*shape, _VECTORS).view(np.float32).reshape(*shape, TILE)


def _whole_groups(weights: np.ndarray) -> np.ndarray:
    padded = np.zeros((round_up(len(weights), _GROUP), weights.shape[1]), np.float32)
    padded[: len(weights)] = weights
    return padded


@helper
def _multiply(out: Pointer, source: Pointer, offsets: np.ndarray, weights: Pointer) -> None:
    """Store the products of the values at `offsets` with a group of weight vectors."""
    size = len(offsets)
    x = gather(at(source, offsets[0]), _ONE, _STEP)
    a, b, c, d = x * weights[0], x * weights[size], x * weights[2 * size], x * weights[3 * size]
    for j in range(1, size):
        x = gather(at(source, offsets[j]), _ONE, _STEP)
        a += x * weights[j]
        b += x * weights[size + j]
        c += x * weights[2 * size + j]
        d += x * weights[3 * size + j]
    scatter(out, _ONE, _STEP, a)
    scatter(at(out, TILE), _ONE, _STEP, b)
    scatter(at(out, 2 * TILE), _ONE, _STEP, c)
    scatter(at(out, 3 * TILE), _ONE, _STEP, d)


@inlined
def _normalise(patch: Pointer, size: int, softening: float) -> None:
    x = gather(patch, _ONE, _STEP)
    squares = x * x + softening
    for j in range(1, size):
        x = gather(at(patch, j * TILE), _ONE, _STEP)
        squares += x * x
    scale = 1.0 / sqrt(squares)
    for j in range(size):
        place = at(patch, j * TILE)
        scatter(place, _ONE, _STEP, gather(place, _ONE, _STEP) * scale)


@inlined
def _rectify(responses: Pointer, threshold: float) -> None:
    """Replace a group of responses by their upper parts, followed by their lower parts."""
    for j in range(_GROUP):
        response = gather(at(responses, j * TILE), _ONE, _STEP)
        upper, lower = response - threshold, -threshold - response
        scatter(at(responses, j * TILE), _ONE, _STEP, if_greater(upper, 0.0, upper, 0.0))
        scatter(at(responses, (_GROUP + j) * TILE), _ONE, _STEP, if_greater(lower, 0.0, lower, 0.0))


@inlined
def _weighted_sum(parts: Pointer, weights: Pointer, first: int, last: int) -> Stack:
    total = gather(at(parts, first * 2 * _GROUP * TILE), _FOUR, _STEP) * weights[first]
    for x in range(first + 1, last + 1):
        total += gather(at(parts, x * 2 * _GROUP * TILE), _FOUR, _STEP) * weights[x]
    return total


@inlined
def _pool(
    pooled: Pointer, per_sign: int, parts: Pointer, y: int, down: Any, across: Any, spans: Any
) -> None:
    """Add row `y` of a group's upper and lower parts to the cells that it touches."""
    for half in range(2 * len(across)):  # a column of cells and a sign
        column, source = half >> 1, at(parts, (half & 1) * _GROUP * TILE)
        weights = at(numbers(across), column * across.shape[1])
        total = _weighted_sum(source, weights, spans[column, 0], spans[column, 1])
        for row in range(len(down)):
            if down[row, y]:
                cell = at(pooled, (2 * row * len(across) + half) * per_sign)
                scatter(cell, _FOUR, _STEP, gather(cell, _FOUR, _STEP) + total * down[row, y])


def _entry_point(sources: int) -> Any:
    def convolve(padded: np.ndarray, matrices: Any, indices: Any, scratch: Any) -> int:
        white, filters, down, across, levels = matrices
        offsets, consecutive, spans = indices
        patches, parts, pooled = numbers(scratch[0]), numbers(scratch[1]), numbers(scratch[2])
        positions, per_patch = across.shape[1], len(white) * TILE
        for y in range(down.shape[1]):
            for x in range(positions):
                source = at(numbers(padded), (y * padded.shape[1] + x) * padded.shape[2] * TILE)
                patch = at(patches, x * per_patch)
                for j in range(0, len(white), _GROUP):
                    weights = at(numbers(white), j * len(offsets))
                    _multiply(at(patch, j * TILE), source, offsets, weights)
                _normalise(patch, len(consecutive), levels[0])
            for f in range(0, len(filters), _GROUP):
                weights = at(numbers(filters), f * len(consecutive))
                for x in range(positions):
                    responses = at(parts, x * 2 * _GROUP * TILE)
                    _multiply(responses, at(patches, x * per_patch), consecutive, weights)
                    _rectify(responses, levels[1])
                _pool(at(pooled, f * TILE), len(filters) * TILE, parts, y, down, across, spans)
        return sources

    return kernel(convolve)


_convolve = _entry_point(SOURCES)
