"""Whether one forecast adds to another."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from ridgeless.engine.adaptive.rows import Rows
from ridgeless.engine.adaptive.sample import Array, Sample, shift
from ridgeless.engine.adaptive.trailing import running_total


@dataclass(frozen=True)
class Predictions:
    """Any model's forecasts (period, asset), dated when they are made.

    `without_predictors` is the forecast from past returns alone, and `with_predictors` the one
    that takes it as certain that predictors matter.
    """

    expected_return: Array
    baseline: Array
    without_predictors: Array
    with_predictors: Array
    deviation: Array
    sample: Sample
    rows: Rows


@dataclass(frozen=True)
class Test:
    statistic: float
    p_value: float


def gains_by_date(fit: Predictions, forecast: Array, reference: Array) -> Array:
    """Each date's gain from betting on the forecast's departure from the reference.

    Overlapping bets are added up and settled on one period's returns, and assets are added up
    within a date. If the reference is right, these gains are martingale differences.
    """
    sample = fit.sample
    rows = fit.rows
    bets = np.zeros(forecast.shape)
    departures = (forecast - reference)[rows.period, rows.asset]
    bets[rows.period, rows.asset] = departures / rows.risk**2
    placed = running_total(bets)
    held = shift(placed, sample.lag + 1, fill=0) - shift(placed, sample.delay + 1, fill=0)
    surprises = sample.returns - shift(reference, 1) / sample.horizon
    gains = held * surprises
    return np.nansum(gains, axis=1)[np.isfinite(gains).any(axis=1)]


def compare(fit: Predictions, forecast: Array, reference: Array) -> Test:
    gains = gains_by_date(fit, forecast, reference)
    if len(gains) < 2 or not gains.any():
        return Test(0.0, 1.0)
    statistic = float(gains.sum() / np.linalg.norm(gains))
    return Test(statistic, float(stdtr(len(gains) - 1, -statistic)))


def predictors_test(fit: Predictions) -> Test:
    """Whether the predictors add to what past returns alone forecast."""
    return compare(fit, fit.with_predictors, fit.without_predictors)


def timing_test(fit: Predictions) -> Test:
    """Whether anything, a drifting mean included, adds to the baseline."""
    return compare(fit, fit.expected_return, fit.baseline)


def missable_r2(fit: Predictions) -> float:
    """The R2 of a line in one predictor that the test would find four times in five.

    A weaker signal could well have been missed. Curves and pairs need about twice as much.
    """
    needed = 14 + 2 * np.log(fit.sample.predictors.shape[2])
    return float(needed / (needed + fit.rows.weight.sum()))
