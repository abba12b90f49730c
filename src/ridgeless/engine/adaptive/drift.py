"""The candidates whose coefficients drift, or differ by asset."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit

from ridgeless.engine.adaptive.candidates import MOST_FOR_DENSE, strength_prior
from ridgeless.engine.adaptive.kalman import drifting_fit
from ridgeless.engine.adaptive.rows import Observations
from ridgeless.engine.adaptive.sample import Array, Floats, Indices, Sample, shift

NO_EVIDENCE = -1e30
# Settings are (memory in years, multiple of the typical strength), with their prior probabilities.
Settings = dict[tuple[float, float], float]
DRIFTING: Settings = {(2.5, 0.6): 0.2, (2.5, 2): 0.2, (10, 0.6): 0.25, (10, 2): 0.3, (5, 12): 0.05}
BY_ASSET: Settings = {(np.inf, multiple): 1 / 3 for multiple in (0.3, 1.5, 8)}
MOMENTUM: Settings = dict.fromkeys(product((0.5, 2.5, 10), (0.6, 2)), 1 / 6)
MEAN_DRIFTS = 0.13
# The prior probabilities of slopes on one predictor, on a few, and on all.
ONE, FEW, EVERY = 0.2, 0.4, 0.4
EXPECTED_FEW = 2
# The prior probability that a fitted signal changes in size, and by how much and how slowly.
FADES = 0.15
FADING_VARIANCE = 0.7
FADING_YEARS = 20


@dataclass(frozen=True)
class Path:
    """A candidate's log prior, its forecasts by row, and its last slopes (asset, predictor)."""

    prior: Array | float
    forecasts: Array
    predictors: Indices
    slopes: Array


@dataclass(frozen=True)
class Mixture:
    """An average of paths: forecasts by row, log evidence by period, and the last slopes."""

    forecasts: Array
    evidence: Array
    slopes: Array


def gains_by_period(sample: Sample, rows: Observations, forecasts: Array, outcome: Array) -> Array:
    """The log likelihood that forecasts gain over zero, dated when it is known."""
    fitted = rows.loading * forecasts
    gains = rows.weight * fitted * (outcome - fitted / 2)
    return shift(np.bincount(rows.period, gains, len(sample.returns)), sample.delay, fill=0)


def mix(sample: Sample, rows: Observations, outcome: Array, paths: Iterable[Path]) -> Mixture:
    """Average paths by prior times likelihood so far, holding one in memory at a time."""
    forecasts = np.zeros(len(rows.period))
    evidence = np.full(len(sample.returns), NO_EVIDENCE)
    slopes = np.zeros(sample.returns.shape[1:] + sample.predictors.shape[2:])
    for path in paths:
        score = path.prior + gains_by_period(sample, rows, path.forecasts, outcome).cumsum()
        evidence = np.logaddexp(evidence, score)
        share = np.exp(score - evidence)
        forecasts += share[rows.period] * (path.forecasts - forecasts)
        slopes *= 1 - share[-1]
        slopes[:, path.predictors] += share[-1] * path.slopes
    return Mixture(forecasts, evidence, slopes)


def weigh(prior: float, evidence: Array) -> tuple[Array, Array]:
    """The probability of an optional part of the model, and the log evidence that it adds."""
    share = expit(evidence + np.log(prior / (1 - prior)))
    return share, np.logaddexp(np.log(1 - prior), np.log(prior) + evidence)


def typical_strength(sample: Sample) -> float:
    strengths, logs = strength_prior(sample)
    return float(np.exp(np.exp(logs) @ np.log(strengths)))


def mean_paths(sample: Sample, rows: Observations, outcome: Array) -> Iterator[Path]:
    """A mean that drifts for each asset, which is time-series momentum."""
    ones = np.ones((len(rows.period), 1), np.float32)
    weight = (rows.weight > 0) * rows.loading**2 / sample.horizon
    data = (ones, outcome / rows.loading, weight, rows.period, rows.asset, sample.delay)
    years, multiples = np.array(list(MOMENTUM)).T
    memories = np.array([sample.periods(each) for each in years])
    variances = multiples * typical_strength(sample)
    forecasts, _ = drifting_fit(*data, sample.returns.shape[1], memories, variances)
    for probability, path in zip(MOMENTUM.values(), forecasts, strict=True):
        yield Path(np.log(probability), path, np.empty(0, np.intp), np.empty((1, 0)))


def drifting_mean(sample: Sample, rows: Observations, outcome: Array) -> tuple[Array, Array, Array]:
    """A mean that may drift: its forecasts by row, and its probability and evidence by period."""
    means = mix(sample, rows, outcome, mean_paths(sample, rows, outcome))
    share, evidence = weigh(MEAN_DRIFTS, means.evidence)
    return share[rows.period] * means.forecasts, share, evidence


def slope_paths(
    sample: Sample, rows: Observations, scores: Floats, outcome: Array, by_asset: bool
) -> Iterator[Path]:
    """Slopes on one predictor, a few or all: shared and drifting, or constant for each asset.

    `scores` is (predictor, row). A predictor counts from the period in which it first varies, so
    one that is constant or has not yet started changes nothing.
    """
    if by_asset:
        group = rows.asset
        groups = sample.returns.shape[1]
        weight = (rows.weight > 0) / sample.horizon
        settings = BY_ASSET
    else:
        group = np.zeros_like(rows.asset)
        groups = 1
        weight = rows.weight
        settings = DRIFTING
    data = (outcome / rows.loading, weight * rows.loading**2, rows.period, group, sample.delay)
    years, multiples = np.array(list(settings)).T
    memories = years * sample.periods_per_year
    variances = multiples * typical_strength(sample)
    priors = np.log(list(settings.values()))

    def average(features: Floats, predictors: Indices) -> Mixture:
        fits = zip(priors, *drifting_fit(features, *data, groups, memories, variances), strict=True)
        paths = [Path(prior, forecasts, predictors, slopes) for prior, forecasts, slopes in fits]
        return mix(sample, rows, outcome, paths)

    varies = scores != 0
    starts = np.where(varies.any(axis=1), rows.period[varies.argmax(axis=1)], len(sample.returns))
    started = np.argsort(starts, kind="stable")[: varies.any(axis=1).sum()]
    periods = np.arange(len(sample.returns))
    count = np.maximum(np.searchsorted(starts[started], periods, side="right"), 1)

    few_forecasts = np.zeros(len(rows.period))
    few_slopes = np.zeros((sample.returns.shape[1], len(starts)))
    for k in started:
        alone = average(scores[k, :, None], np.array([k]))
        prior = np.where(periods >= starts[k], np.log(ONE / count), -np.inf)
        yield Path(prior, alone.forecasts, np.array([k]), alone.slopes[:, [k]])
        included = expit(alone.evidence + np.log(EXPECTED_FEW / count))
        few_forecasts += included[rows.period] * alone.forecasts
        few_slopes += included[-1] * alone.slopes
    yield Path(np.log(FEW), few_forecasts, np.arange(len(starts)), few_slopes)

    if len(started):
        first = started[:MOST_FOR_DENSE]
        size = np.sqrt(np.minimum(count, MOST_FOR_DENSE))[rows.period, None]
        every = average(np.ascontiguousarray(scores[first].T / size, np.float32), first)
        prior = np.where(count <= MOST_FOR_DENSE, np.log(EVERY), -np.inf)
        yield Path(prior, every.forecasts, first, every.slopes[:, first] / size[-1])


def fading(sample: Sample, rows: Observations, forecasts: Array) -> tuple[Array, Array]:
    """A drifting multiple of some forecasts, by row, and the log evidence it adds, by period.

    It follows a signal that fades, grows or turns round while keeping its shape.
    """
    left = rows.residual - rows.loading * forecasts
    features = forecasts[:, None].astype(np.float32)
    group = np.zeros_like(rows.asset)
    data = (left / rows.loading, rows.weight * rows.loading**2, rows.period, group, sample.delay)
    memory = np.array([sample.periods(FADING_YEARS)])
    (change,), _ = drifting_fit(features, *data, 1, memory, np.array([FADING_VARIANCE]))
    evidence = gains_by_period(sample, rows, change, left).cumsum()
    share, added = weigh(FADES, evidence)
    used = features[:, 0] != 0
    multiple = 1 + share[rows.period] * np.divide(
        change, features[:, 0], where=used, out=0 * change
    )
    return multiple, added
