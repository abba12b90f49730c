"""Whole matrices of Fourier features, for fits on all rows at once."""

import math
from typing import Any

import numpy as np

from ridgeless.engine.arrays import split
from ridgeless.engine.cpu.compiling import SOURCES, kernel
from ridgeless.engine.cpu.features import sine_cosine
from ridgeless.engine.cpu.simd import LANES, at, gather, numbers, rows, scatter
from ridgeless.engine.problem import RandomFeatures
from ridgeless.engine.single import Design

_STACK = rows(4)
_STEP = len(_STACK) * LANES
_ANGLES_AT_ONCE = 1 << 17
# With fewer weight vectors at a time, the product would be limited by reading the inputs.
_FEWEST_UNITS = 64


def fourier_design(inputs: np.ndarray, size: int, gamma: float, seed: int, draw: int = 0) -> Design:
    """A draw's features, scaled so that products of rows tend to the Gaussian kernel."""
    model, scale = RandomFeatures("fourier", (gamma,), seed), math.sqrt(2 / size)

    def block(chosen: slice, columns: slice) -> np.ndarray:
        features = range(size)[columns]
        weights = model.weights([draw], features, inputs.shape[1], np.asarray)[0]
        first = features.start % 2
        return fourier_matrix(inputs[chosen], weights, scale)[:, first : first + len(features)]

    return Design(len(inputs), size, block)


def fourier_matrix(inputs: np.ndarray, weights: np.ndarray, scale: float) -> np.ndarray:
    """`scale` times sin, cos, sin, ... of `inputs @ weights.T`, in column-major order."""
    count, units = len(inputs), len(weights)
    parts = split(range(units), max(_ANGLES_AT_ONCE // count, _FEWEST_UNITS))
    # The kernel works in whole steps, so both buffers have room for one too many.
    angles, features = np.zeros(len(parts[0]) * count + _STEP), np.empty(2 * units * count + _STEP)
    for part in parts:
        product = angles[: len(part) * count].reshape(len(part), count)
        np.matmul(weights[part.start : part.stop], inputs.T, out=product)
        _activate(features[2 * part.start * count :], angles, len(part), count, scale)
    return features[:-_STEP].reshape(2 * units, count).T


def _entry_point(sources: int) -> Any:
    def activate(out: np.ndarray, angles: np.ndarray, units: int, count: int, scale: float) -> int:
        for unit in range(units):
            # Last step first: what it spills into the next column is then written over.
            for row in range((count - 1) // _STEP * _STEP, -1, -_STEP):
                angle = gather(at(numbers(angles), unit * count + row), _STACK, LANES)
                sine, cosine = sine_cosine(angle)
                place = at(numbers(out), 2 * unit * count + row)
                scatter(place, _STACK, LANES, sine * scale)
                scatter(at(place, count), _STACK, LANES, cosine * scale)
        return sources

    return kernel(activate)


_activate = _entry_point(SOURCES)
