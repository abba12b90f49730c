"""Simulated markets with a planted signal, or with none, for benchmarks/adaptive.py."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

MONTHS = 720
VOLATILITY = 0.045
MEAN = 0.005

# A kind draws the predictors (period, predictor) and the signal that they give for the next period.
Kind = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class World:
    """Returns, the predictors known at each period's end, and the signal in each return."""

    returns: pd.Series
    predictors: pd.DataFrame
    signal: np.ndarray


def autoregress(shocks, persistence):
    """AR(1) series with the shocks' variance, which start in their steady state."""
    columns = []
    for column, slope in zip(shocks.T, persistence, strict=True):
        scaled = np.r_[column[0], np.sqrt(1 - slope**2) * column[1:]]
        columns.append(lfilter([1], [1, -slope], scaled))
    return np.column_stack(columns)


def draw_predictors(rng, count=8, periods=MONTHS):
    """Independent predictors with persistence from 0 to 0.97, in random order."""
    persistence = rng.permutation(np.linspace(0, 0.97, count))
    return autoregress(rng.standard_normal((periods, count)), persistence)


def student(rng, freedom, size):
    return rng.standard_t(freedom, size) * np.sqrt(1 - 2 / freedom)


def garch(shocks):
    """GARCH(1, 1) noise with a long-run variance of one."""
    noise = np.empty(len(shocks))
    variance = 1.0
    for t, shock in enumerate(shocks):
        noise[t] = np.sqrt(variance) * shock
        variance = 0.05 + 0.1 * noise[t] ** 2 + 0.85 * variance
    return noise


def dated(returns, predictors, signal, frequency="M"):
    index = pd.period_range("1960-01-01", periods=len(returns), freq=frequency)
    return World(pd.Series(returns, index), pd.DataFrame(predictors, index).add_prefix("x"), signal)


def plant(kind: Kind, seed: int, r2: float = 0.05) -> World:
    """A world in which the signal is the share `r2` of the returns' variance."""
    rng = np.random.default_rng([seed, *kind.__name__.encode()])
    predictors, shape = kind(rng)
    standard = (shape - shape.mean()) / shape.std()
    signal = VOLATILITY * np.sqrt(r2 / (1 - r2)) * np.r_[0, standard[:-1]]
    noise = VOLATILITY * garch(student(rng, 6, len(signal)))
    return dated(MEAN + signal + noise, predictors, signal)


def linear_in_all(rng):
    x = draw_predictors(rng)
    return x, x @ rng.standard_normal(8)


def linear_in_one(rng):
    x = draw_predictors(rng)
    return x, x[:, 0]


def curves_in_two(rng):
    x = draw_predictors(rng)
    return x, np.abs(x[:, 0]) + np.sin(2 * x[:, 1])


def product(rng):
    x = draw_predictors(rng)
    return x, x[:, 0] * x[:, 1]


def regime_switch(rng):
    x = draw_predictors(rng)
    return x, np.where(x[:, 0] > 0, x[:, 1], -x[:, 1])


def random_features(rng):
    x = draw_predictors(rng)
    angles = x @ rng.standard_normal((8, 200)) / np.sqrt(8)
    return x, np.hstack([np.sin(angles), np.cos(angles)]) @ rng.standard_normal(400)


def drifting_slopes(rng):
    x = draw_predictors(rng)
    slopes = autoregress(rng.standard_normal(x.shape), [np.exp(-1 / 120)] * 8)
    return x, (x * slopes).sum(axis=1)


DESIGN_KINDS = (
    linear_in_all,
    linear_in_one,
    curves_in_two,
    product,
    regime_switch,
    random_features,
    drifting_slopes,
)


def without_signal(returns, predictors):
    return dated(returns, predictors, np.zeros(len(returns)))


def correlated_predictors(rng):
    """Like valuation ratios: nearly random walks, whose shocks correlate -0.95 with returns."""
    shocks = student(rng, 6, MONTHS)
    own = rng.standard_normal((MONTHS, 4))
    ratios = autoregress(-0.95 * shocks[:, None] + 0.312 * own, [0.97, 0.98, 0.99, 0.997])
    predictors = np.column_stack([ratios, draw_predictors(rng, 4)])
    return without_signal(MEAN + VOLATILITY * garch(shocks), predictors)


def fat_tails(rng):
    noise = garch(student(rng, 3, MONTHS))
    return without_signal(MEAN + VOLATILITY * noise, draw_predictors(rng))


def high_mean(rng):
    """An annual Sharpe ratio of 1.5."""
    noise = garch(student(rng, 6, MONTHS))
    return without_signal(VOLATILITY * (1.5 / np.sqrt(12) + noise), draw_predictors(rng))


def skewed_returns(rng):
    """Rare large losses, and a predictor that foretells volatility but not the mean."""
    predictors = draw_predictors(rng)
    slow = autoregress(rng.standard_normal((MONTHS, 1)), [0.95])[:, 0]
    predictors[:, 0] = slow
    shocks = (4 - rng.gamma(4, size=MONTHS)) / 2
    noise = np.exp(0.3 * np.r_[0, slow[:-1]]) * shocks
    return without_signal(MEAN + VOLATILITY * noise, predictors)


NULLS = (correlated_predictors, fat_tails, high_mean, skewed_returns)
