"""Kinds of signal for reporting only. Tuning the model on them would spoil them."""

import numpy as np
from adaptive_worlds import MONTHS, draw_predictors, student


def skewed(rng):
    """Lognormal predictors, with a signal in the logarithm of one and the level of another."""
    x = np.exp(draw_predictors(rng))
    return x, np.log(x[:, 0]) + 0.5 * x[:, 1]


def trending(rng):
    """Half of the predictors grow, and the signal is one's distance from its trend."""
    cycles = draw_predictors(rng)
    x = cycles.copy()
    x[:, :4] += np.arange(MONTHS)[:, None] * rng.uniform(0.01, 0.04, 4)
    return x, cycles[:, 0]


def many_useless(rng):
    """Two useful predictors among a hundred."""
    x = draw_predictors(rng, 100)
    return x, x[:, 0] + np.tanh(2 * x[:, 1])


def heavy_tailed(rng):
    x = draw_predictors(rng) * np.abs(student(rng, 3, (MONTHS, 8)))
    return x, np.tanh(x[:, 0]) - np.tanh(x[:, 1])


def small_tree(rng):
    """Nested thresholds, which suit LightGBM."""
    x = draw_predictors(rng)
    return x, np.where(x[:, 0] > 0.3, 2.0 * (x[:, 1] > -0.3), -1.0 * (x[:, 2] > 0))


def best_of_three(rng):
    x = draw_predictors(rng)
    return x, x[:, :3].max(axis=1)


def structural_break(rng):
    """One predictor works for thirty years, and then another does."""
    x = draw_predictors(rng)
    return x, np.where(np.arange(MONTHS) < MONTHS // 2, x[:, 0], x[:, 1])


HELD_OUT_KINDS = (
    skewed,
    trending,
    many_useless,
    heavy_tailed,
    small_tree,
    best_of_three,
    structural_break,
)
