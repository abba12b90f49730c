"""Basis functions. Each returns an array (candidate, feature, row), zero for a missing input."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from ridgeless.engine.adaptive.inputs import Inputs
from ridgeless.engine.adaptive.sample import Array, Floats, Indices, Mask

STEPS = ndtri([0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9]).astype(np.float32)
STEP_SHARES = np.array([0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1], np.float32)
SWITCHES = np.array([-0.7, -0.25, 0, 0.25, 0.7], np.float32)
CORNERS = 4


@lru_cache(maxsize=4)
def pairs(count: int) -> tuple[Indices, ...]:
    """The first and the second member of every pair."""
    return np.triu_indices(count, 1)


def bend(normal: Floats, present: Mask) -> Floats:
    """A V shape with zero mean and unit variance."""
    return ((np.abs(normal) - 0.8) / 0.6 * present).astype(np.float32, copy=False)


def curve_basis(normal: Floats, present: Mask) -> Floats:
    """A line, a V and waves, with less weight on the shorter waves."""
    shapes = [
        0.7 * normal,
        0.8 * bend(normal, present),
        np.sin(2 * normal) - 0.27 * normal,
        0.6 * (np.cos(2.5 * normal) - 0.04) * present,
        0.35 * np.sin(3.5 * normal),
        0.25 * np.cos(4.5 * normal) * present,
    ]
    return np.stack(shapes, axis=1)


def lines(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.standard[chosen, None]


def rank_lines(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.normal[chosen, None]


def curves(inputs: Inputs, chosen: Indices) -> Floats:
    return curve_basis(inputs.normal[chosen], inputs.present[chosen])


def bends(inputs: Inputs, chosen: Indices) -> Floats:
    return bend(inputs.normal[chosen], inputs.present[chosen])[:, None]


def steps(inputs: Inputs, chosen: Indices) -> Floats:
    above = inputs.normal[chosen, None] > STEPS[:, None]
    centred = (above - STEP_SHARES[:, None]) * inputs.present[chosen, None]
    return centred.reshape(-1, 1, centred.shape[-1])


def products(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    return (inputs.standard[first] * inputs.standard[second])[:, None]


def regimes(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    """A slope on `second`, and its change where `first` crosses a threshold."""
    side = np.sign(inputs.normal[first, None] - SWITCHES[:, None]) * inputs.present[first, None]
    features = np.empty((len(first), len(SWITCHES), 2, side.shape[-1]), np.float32)
    features[:, :, 0] = 0.5 * inputs.standard[second, None]
    np.multiply(side, inputs.standard[second, None], out=features[:, :, 1])
    return features.reshape(-1, 2, side.shape[-1])


def corners(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    """Both inputs high, both low, or one of each."""
    signs = np.array([[1], [-1]], np.float32)
    one = signs * inputs.normal[first, None] > 0.2
    other = signs * inputs.normal[second, None] > 0.2
    both = one[:, :, None] & other[:, None]
    return both.reshape(-1, 1, both.shape[-1]).astype(np.float32)


def surfaces(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    a, b = inputs.normal[first], inputs.normal[second]
    bent_a = 0.7 * bend(a, inputs.present[first])
    bent_b = 0.7 * bend(b, inputs.present[second])
    return np.stack([a, b, bent_a, bent_b, a * b, a * bent_b, bent_a * b, bent_a * bent_b], axis=1)


def all_lines(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.standard[None, chosen]


def all_curves(inputs: Inputs, chosen: Indices) -> Floats:
    return curves(inputs, chosen).reshape(1, -1, len(inputs.classes))


def quadratic(inputs: Inputs, chosen: Indices) -> Floats:
    normal = inputs.normal[chosen]
    first, second = pairs(len(chosen))
    squares = (normal**2 - inputs.present[chosen]) * 0.5**0.5
    linear = normal * (len(chosen) / 4) ** 0.5
    return np.concatenate([linear, squares, normal[first] * normal[second]])[None]


def random_features(inputs: Inputs, chosen: Indices, frequencies: Array) -> Floats:
    """The paper's random Fourier features."""
    angles = (frequencies @ inputs.normal[chosen]).astype(np.float32)
    return np.concatenate([np.sin(angles), np.cos(angles)])[None]


def class_lines(inputs: Inputs, chosen: Indices, labels: Indices) -> Floats:
    """A slope for each class."""
    return inputs.standard[chosen, None] * (inputs.classes == labels[:, None])


def all_class_lines(inputs: Inputs, chosen: Indices, labels: Indices) -> Floats:
    """Shared slopes, and each class's smaller departures from them."""
    departures = 0.6 * class_lines(inputs, chosen, labels).reshape(-1, len(inputs.classes))
    return np.concatenate([inputs.standard[chosen], departures])[None]
