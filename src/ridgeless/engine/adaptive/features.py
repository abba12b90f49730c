"""Basis functions. Each returns an array (candidate, feature, row), zero for a missing input."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from ridgeless.engine.adaptive.inputs import Inputs
from ridgeless.engine.adaptive.sample import Array, Floats, Indices

STEPS = ndtri([0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9]).astype(np.float32)
STEP_SHARES = np.array([0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1], np.float32)
SWITCHES = np.array([-0.7, -0.25, 0, 0.25, 0.7], np.float32)
CORNERS = 4
SURFACE_TERMS = 8


@lru_cache(maxsize=4)
def pairs(count: int) -> tuple[Indices, ...]:
    """The first and the second member of every pair."""
    return np.triu_indices(count, 1)


def lines(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.standard[chosen, None]


def rank_lines(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.normal[chosen, None]


def curves(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.curves[chosen]


def bends(inputs: Inputs, chosen: Indices) -> Floats:
    return inputs.bent[chosen, None]


def steps(inputs: Inputs, chosen: Indices) -> Floats:
    centred = (inputs.normal[chosen, None] > STEPS[:, None]).astype(np.float32)
    centred -= STEP_SHARES[:, None]
    centred *= inputs.present[chosen, None]
    return centred.reshape(-1, 1, centred.shape[-1])


def products(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    return (inputs.standard[first] * inputs.standard[second])[:, None]


def regimes(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    """A slope on `second`, and its change where `first` crosses a threshold."""
    side = np.sign(inputs.normal[first, None] - SWITCHES[:, None])
    slope = inputs.standard[second, None]
    features = np.empty((len(first), len(SWITCHES), 2, side.shape[-1]), np.float32)
    features[:, :, 0] = 0.5 * slope
    np.multiply(side, slope * inputs.present[first, None], out=features[:, :, 1])
    return features.reshape(-1, 2, side.shape[-1])


def corners(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    """Both inputs high, both low, or one of each."""
    signs = np.array([[1], [-1]], np.float32)
    one = signs * inputs.normal[first, None] > 0.2
    other = signs * inputs.normal[second, None] > 0.2
    both = one[:, :, None] & other[:, None]
    return both.reshape(-1, 1, both.shape[-1]).astype(np.float32)


def surfaces(inputs: Inputs, first: Indices, second: Indices) -> Floats:
    a, b = inputs.normal[first, None], inputs.normal[second, None]
    bent_a = 0.7 * inputs.bent[first, None]
    bent_b = 0.7 * inputs.bent[second, None]
    terms = [a, b, bent_a, bent_b, a * b, a * bent_b, bent_a * b, bent_a * bent_b]
    return np.concatenate(terms, axis=1)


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
    waves = np.empty((2, *angles.shape), np.float32)
    np.sin(angles, out=waves[0])
    np.cos(angles, out=waves[1])
    return waves.reshape(1, -1, angles.shape[1])


def class_lines(inputs: Inputs, chosen: Indices, labels: Indices) -> Floats:
    """A slope for each class."""
    return inputs.standard[chosen, None] * (inputs.classes == labels[:, None])


def all_class_lines(inputs: Inputs, chosen: Indices, labels: Indices) -> Floats:
    """Shared slopes, and each class's smaller departures from them."""
    departures = 0.6 * class_lines(inputs, chosen, labels).reshape(-1, len(inputs.classes))
    return np.concatenate([inputs.standard[chosen], departures])[None]
