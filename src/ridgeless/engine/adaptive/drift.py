"""The candidates whose coefficients drift, or differ by asset."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ridgeless.engine.adaptive.candidates import MOST_FOR_DENSE, strength_prior
from ridgeless.engine.adaptive.inputs import History
from ridgeless.engine.adaptive.kalman import drifting_fit
from ridgeless.engine.adaptive.rows import Rows
from ridgeless.engine.adaptive.sample import Array, Indices, Sample, shift

MEMORY_YEARS = (2.5, 10)
STRENGTH_MULTIPLES = (0.6, 2.0)


@dataclass(frozen=True)
class Path:
    """A candidate's log prior, its forecasts by row, and its last slopes (asset, predictor)."""

    prior: float
    forecasts: Array
    predictors: Indices
    slopes: Array


@dataclass(frozen=True)
class Mixture:
    """An average of paths: forecasts by row, log evidence by period, and the last slopes."""

    forecasts: Array
    evidence: Array
    slopes: Array


def gains_by_period(sample: Sample, rows: Rows, forecasts: Array, outcome: Array) -> Array:
    """The log likelihood that forecasts gain over zero, dated when it is known."""
    fitted = rows.loading * forecasts
    gains = rows.weight * fitted * (outcome - fitted / 2)
    return shift(np.bincount(rows.period, gains, len(sample.returns)), sample.delay, fill=0)


def mix(sample: Sample, rows: Rows, outcome: Array, paths: Iterable[Path]) -> Mixture:
    """Average paths by prior times likelihood so far, holding one in memory at a time."""
    forecasts = np.zeros(len(rows.period))
    evidence = np.full(len(sample.returns), -1e30)
    slopes = np.zeros(sample.returns.shape[1:] + sample.predictors.shape[2:])
    for path in paths:
        score = path.prior + gains_by_period(sample, rows, path.forecasts, outcome).cumsum()
        evidence = np.logaddexp(evidence, score)
        share = np.exp(score - evidence)
        forecasts += share[rows.period] * (path.forecasts - forecasts)
        slopes *= 1 - share[-1]
        slopes[:, path.predictors] += share[-1] * path.slopes
    return Mixture(forecasts, evidence, slopes)


def typical_strength(sample: Sample) -> float:
    strengths, logs = strength_prior(sample)
    return float(np.exp(np.exp(logs) @ np.log(strengths)))


def mean_paths(sample: Sample, rows: Rows) -> Iterator[Path]:
    """A mean that drifts for each asset, which is time-series momentum."""
    ones = np.ones((len(rows.period), 1), np.float32)
    weight = (rows.weight > 0) * rows.loading**2 / sample.horizon
    settings = list(product((0.5, *MEMORY_YEARS), STRENGTH_MULTIPLES))
    prior = -np.log(len(settings))
    data = (ones, rows.residual / rows.loading, weight, rows.period, rows.asset, sample.delay)
    for years, multiple in settings:
        variance = multiple * typical_strength(sample)
        forecasts, _ = drifting_fit(*data, sample.returns.shape[1], sample.periods(years), variance)
        yield Path(prior, forecasts, np.empty(0, np.intp), np.empty((1, 0)))


def slope_paths(
    sample: Sample, rows: Rows, history: History, outcome: Array, by_asset: bool
) -> Iterator[Path]:
    """Slopes on one predictor or on all: shared and drifting, or constant for each asset."""
    count = len(history.scores)
    if by_asset:
        group = rows.asset
        groups = sample.returns.shape[1]
        weight = (rows.weight > 0) / sample.horizon
        settings = list(product([np.inf], (0.3, 1.5, 8.0)))
    else:
        group = np.zeros_like(rows.asset)
        groups = 1
        weight = rows.weight
        settings = list(product(MEMORY_YEARS, STRENGTH_MULTIPLES))
    subsets = [(np.array([k]), 0.5 / count) for k in range(count)]
    if count <= MOST_FOR_DENSE:
        subsets.append((np.arange(count), 0.5))
    data = (outcome / rows.loading, weight * rows.loading**2, rows.period, group, sample.delay)
    strength = typical_strength(sample)
    for predictors, probability in subsets:
        features = np.ascontiguousarray(history.scores[predictors].T)
        prior = np.log(probability / len(settings))
        for years, multiple in settings:
            memory = years * sample.periods_per_year
            variance = multiple * strength / len(predictors)
            forecasts, slopes = drifting_fit(features, *data, groups, memory, variance)
            yield Path(prior, forecasts, predictors, slopes)
