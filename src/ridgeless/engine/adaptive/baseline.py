"""The forecast of the mean alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ridgeless.engine.adaptive.dependence import row_weights
from ridgeless.engine.adaptive.sample import Array, Sample, shift
from ridgeless.engine.adaptive.trailing import running_mean, running_total

# Prior deviations of the annual Sharpe ratio, and the prior probability of each.
SERIES_PRIOR = {0.7: 0.8, 3.0: 0.15, 15.0: 0.05}
ASSET_PRIOR = {0.1: 0.989, 0.7: 0.01, 3.0: 0.0009, 15.0: 0.0001}
CLASS_SHARPE = 0.4
CONSTANT_RETURN = 0.9
WILD = 4.0


@dataclass(frozen=True)
class Baseline:
    """One period's expected return, as estimated in each period: constant + sharpe * volatility."""

    constant: Array
    sharpe: Array


def class_means(sample: Sample, scaled: Array) -> Array:
    """The Sharpe ratio of each asset's class, per period."""
    means = np.zeros(scaled.shape)
    if sample.classes is None:
        return means
    weights = row_weights(scaled, sample.classes)
    for label in np.unique(sample.classes):
        members = sample.classes == label
        total = running_total(np.nansum(weights[:, members] * scaled[:, members], axis=1))
        count = running_total(weights[:, members].sum(axis=1))
        means[:, members] = (total / (count + sample.periods_per_year / CLASS_SHARPE**2))[:, None]
    return means


def fit_baseline(sample: Sample, volatility: Array, long_run: Array) -> Baseline:
    """Average a constant return and a constant Sharpe ratio, under priors narrow to wide.

    With both forms and a wide prior, a high mean leaves nothing for predictors to explain.
    """
    earlier = shift(volatility, 1)
    # Returns before the first volatility forecast are weighed by that forecast, once it is known.
    first = np.argmax(np.isfinite(volatility), axis=0)
    initial = volatility[first, np.arange(len(first))]
    scaled = sample.returns / np.where(np.isfinite(earlier), earlier, initial)
    if sample.shared:
        # Among many assets, one wild return would too often pass for a high mean.
        typical = running_mean(scaled)
        limit = WILD + np.abs(typical)
        scaled = np.clip(scaled, -limit, limit)
    present = np.where(np.isfinite(scaled), 1.0, np.nan)
    inverse = present / np.where(np.isfinite(earlier), earlier, initial)
    shared = class_means(sample, np.clip(sample.returns / earlier, -6, 6))

    means = []
    scores = []
    prior = ASSET_PRIOR if sample.shared else SERIES_PRIOR
    forms = ((inverse, long_run, CONSTANT_RETURN), (present, 1.0, 1 - CONSTANT_RETURN))
    for feature, unit, form_probability in forms:
        moment = running_total(feature * scaled) - shared * running_total(feature)
        information = running_total(feature**2)
        for sharpe, probability in prior.items():
            variance = (sharpe * unit) ** 2 / sample.periods_per_year
            mean = moment * variance / (1 + variance * information)
            evidence = (mean * moment - np.log1p(variance * information)) / 2
            means.append(mean)
            scores.append(evidence + np.log(form_probability * probability))
    parts = softmax(scores, axis=0) * means
    return Baseline(parts[: len(prior)].sum(axis=0), shared + parts[len(prior) :].sum(axis=0))
