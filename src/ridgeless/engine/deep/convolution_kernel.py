"""`convolution`'s steps as one CPU kernel. Each vector lane holds one image.

A row of patches is whitened, filtered, rectified and pooled while it is in the cache. A "value"
below is one number of every image of a tile.
"""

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
from ridgeless.engine.deep.state import Bank

# Four outputs of three vectors fill the sixteen registers of AVX2.
_GROUP, _VECTORS = 4, 3
_STEP = 2 * LANES
TILE = _VECTORS * _STEP
_ONE, _FOUR = rows(_VECTORS), rows(_GROUP * _VECTORS)


class Convolver:
    """A bank's numbers, laid out for the kernel."""

    def __init__(
        self,
        bank: Bank,
        filters: np.ndarray,
        down: np.ndarray,
        across: np.ndarray,
        softening: float,
        threshold: float,
    ) -> None:
        self._bank, self._levels = bank, np.array([softening, threshold, bank.gain], np.float32)
        self._white, self._filters = _whole_groups(bank.whitening.T), _whole_groups(filters)
        self._down, self._across = down.astype(np.float32), across.astype(np.float32)
        self._spans = np.array([np.flatnonzero(row)[[0, -1]] for row in self._across]).copy()
        groups = np.arange(bank.width // bank.filters) * len(self._filters)
        self._places = np.add.outer(groups, np.arange(bank.filters)).ravel() * TILE

    def fill(self, features: np.ndarray, padded: np.ndarray) -> None:
        """Write the features of `padded` images (images, height, width, channels)."""
        bank, (_, height, width, channels) = self._bank, padded.shape
        tile = _values(height * width * channels)
        places = np.arange(len(tile)).reshape(height, width, channels) * TILE
        views = [places, places[:, ::-1]][: 1 + bank.mirror]
        # For each view: where a row's first patch has its values, and the step to the next patch.
        offsets = np.array([view[: bank.patch, : bank.patch].ravel() for view in views])
        steps = np.array([1, -1]) * channels * TILE
        positions, pooled = self._across.shape[1], 2 * np.prod(bank.cells) * len(self._filters)
        scratch = (
            _values(positions * len(self._white)),
            _values(positions * 2 * _GROUP),
            _values(len(views) * pooled).reshape(len(views), -1),
        )
        matrices = (self._white, self._filters, self._down, self._across, self._levels)
        indices = (offsets, steps, np.arange(offsets.shape[1]) * TILE, self._spans, self._places)
        for first in range(0, len(padded), TILE):
            images = padded[first : first + TILE]
            tile[:, : len(images)] = images.reshape(len(images), -1).T
            scratch[2].fill(0)
            out = features[first : first + TILE]
            _convolve(out, tile, width * channels * TILE, matrices, indices, scratch)


def _values(count: int) -> np.ndarray:
    return aligned_zeros(count, _VECTORS).view(np.float32).reshape(count, TILE)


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


def _entry_point(sources: int) -> Any:
    def convolve(
        out: np.ndarray, tile: np.ndarray, stride: int, matrices: Any, indices: Any, scratch: Any
    ) -> int:
        white, filters, down, across, levels = matrices
        offsets, steps, consecutive, spans, places = indices
        patches, parts, pooled = numbers(scratch[0]), numbers(scratch[1]), numbers(scratch[2])
        size, positions, per_view = len(consecutive), across.shape[1], scratch[2].shape[1]
        per_patch, per_sign = len(white) * TILE, len(filters) * TILE
        for view in range(len(offsets)):
            for y in range(down.shape[1]):
                for x in range(positions):
                    source = at(numbers(tile), y * stride + x * steps[view])
                    patch = at(patches, x * per_patch)
                    for j in range(0, size, _GROUP):
                        weights = at(numbers(white), j * size)
                        _multiply(at(patch, j * TILE), source, offsets[view], weights)
                    _normalise(patch, size, levels[0])
                for f in range(0, len(filters), _GROUP):
                    weights = at(numbers(filters), f * size)
                    for x in range(positions):
                        responses = at(parts, x * 2 * _GROUP * TILE)
                        _multiply(responses, at(patches, x * per_patch), consecutive, weights)
                        _rectify(responses, levels[1])
                    for half in range(2 * len(across)):  # a column of cells and a sign
                        column = half >> 1
                        total = _weighted_sum(
                            at(parts, (half & 1) * _GROUP * TILE),
                            at(numbers(across), column * positions),
                            spans[column, 0],
                            spans[column, 1],
                        )
                        for row in range(len(down)):
                            if down[row, y]:
                                start = view * per_view + (2 * row * len(across) + half) * per_sign
                                cell = at(pooled, start + f * TILE)
                                added = gather(cell, _FOUR, _STEP) + total * down[row, y]
                                scatter(cell, _FOUR, _STEP, added)
        for start in range(0, per_view, TILE):
            roots = sqrt(gather(at(pooled, start), _ONE, _STEP))
            if len(offsets) > 1:
                roots += sqrt(gather(at(pooled, per_view + start), _ONE, _STEP))
            scatter(at(pooled, start), _ONE, _STEP, roots * levels[2])
        for image in range(len(out)):
            for j in range(len(places)):
                out[image, j] = pooled[places[j] + image]
        return sources

    return kernel(convolve)


_convolve = _entry_point(SOURCES)
