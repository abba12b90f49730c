"""The fits against dense Gaussian processes and plain loops."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal, norm

from ridgeless.engine.adaptive import posterior
from ridgeless.engine.adaptive.candidates import strength_prior
from ridgeless.engine.adaptive.drift import Path, mix
from ridgeless.engine.adaptive.inputs import build_history, fit_scaling, inputs_at
from ridgeless.engine.adaptive.kalman import drifting_fit
from ridgeless.engine.adaptive.ridge import PRIOR_BLOCKS, RidgeBank
from ridgeless.engine.adaptive.rows import build_rows, residuals_as_of
from ridgeless.engine.adaptive.sample import Sample


@pytest.mark.parametrize("width", [1, 2, 3, 9, 70])
def test_ridge_bank_is_a_gaussian_process(width):
    rng = np.random.default_rng(0)
    features = rng.normal(1, 1, (2, width, 60)).astype(np.float32)
    # A feature may be constant, or repeat another.
    features[1, 2:4] = 1
    features[1, 5:7] = features[1, :1]
    scale = rng.uniform(0.5, 1.5, 60)
    outcome = scale * (features[0, 0] + rng.standard_normal(60))
    outcome -= scale * (scale @ outcome) / (scale @ scale)
    strengths = np.array([0.02, 0.5])
    bank = RidgeBank([features], np.array([width, width]), scale, strengths)
    fits = bank.fit(outcome)
    constant = np.eye(60) + 1e5 * np.outer(scale, scale)
    for candidate, strength in np.ndindex(2, 2):
        x = features[candidate].astype(float) * scale
        variance = np.trace(np.atleast_2d(np.cov(features[candidate], aweights=scale**2, ddof=0)))
        covariance = constant + strengths[strength] * x.T @ x / variance
        evidence = multivariate_normal.logpdf(outcome, cov=covariance)
        evidence -= multivariate_normal.logpdf(outcome, cov=constant)
        assert fits.evidence[candidate, strength] == pytest.approx(evidence, abs=1e-4)
        weights = np.zeros((2, 2))
        weights[candidate, strength] = 1
        expected = outcome - np.linalg.solve(covariance, outcome)
        assert bank.fitted(bank.coefficients(fits, weights)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("delay", [1, 4])
def test_kalman_filter_is_a_gaussian_process(delay):
    rng = np.random.default_rng(1)
    period = np.sort(rng.integers(0, 40, 70))
    group = rng.integers(0, 2, 70)
    features = rng.standard_normal((70, 3)).astype(np.float32)
    outcome = rng.standard_normal(70)
    weight = rng.uniform(0.5, 2, 70) * (rng.random(70) > 0.1)
    settings = (np.array([2.0, 9.0]), np.array([1.5, 0.3]))
    (_, forecasts), _ = drifting_fit(features, outcome, weight, period, group, delay, 2, *settings)
    x = features.astype(float)
    kernel = 0.3 * x @ x.T * np.exp(-abs(period[:, None] - period) / 9) * (group[:, None] == group)
    for row in range(70):
        known = (period + delay <= period[row]) & (weight > 0)
        covariance = kernel[known][:, known] + np.diag(1 / weight[known])
        expected = kernel[row, known] @ np.linalg.solve(covariance, outcome[known])
        assert forecasts[row] == pytest.approx(expected, abs=1e-10)


def curved_sample(lag=0):
    rng = np.random.default_rng(2)
    x = rng.standard_normal((70, 1, 2))
    returns = np.roll(np.abs(x[:, :, 0]), 1) + rng.standard_normal((70, 1))
    return Sample(returns, x, lag=lag)


def test_a_refit_averages_gaussian_processes_by_their_likelihood(monkeypatch):
    monkeypatch.setattr(posterior, "MOST_TERMS", 1)
    sample = curved_sample()
    rows = build_rows(sample)
    history = build_history(sample, rows)
    fitted = posterior.refit(sample, rows, history, 60)
    every = np.arange(len(rows.period))
    inputs = inputs_at(sample, history, fitted.scaling, every)

    past = np.flatnonzero(rows.period < 60)
    outcome = residuals_as_of(sample, rows, past, 60) / rows.loading[past]
    precision = rows.weight[past] * rows.loading[past] ** 2
    outcome -= np.average(outcome, weights=precision)
    noise = np.diag(1 / precision)
    constant = 1e6

    def log_likelihood(covariance):
        quadratic = outcome @ np.linalg.solve(covariance, outcome)
        return -(np.linalg.slogdet(covariance)[1] + quadratic) / 2

    scores = []
    forecasts = []
    for family in fitted.families:
        for features, prior in zip(family.build(inputs).astype(float), family.prior, strict=True):
            variance = np.trace(
                np.atleast_2d(np.cov(features[:, past], aweights=precision, ddof=0))
            )
            for strength, log_prior in zip(*strength_prior(sample), strict=True):
                kernel = constant + strength * features.T @ features[:, past] / max(variance, 0.05)
                scores.append(np.log(prior) + log_prior + log_likelihood(kernel[past] + noise))
                forecasts.append(kernel @ np.linalg.solve(kernel[past] + noise, outcome))
    evidence = logsumexp(scores) - log_likelihood(constant + noise)
    assert fitted.evidence == pytest.approx(evidence + np.log(1 - posterior.ANOTHER_TERM), abs=1e-3)
    expected = softmax(scores) @ np.array(forecasts)
    assert expected.std() > 0.05
    assert fitted.predict(inputs) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("lag", [0, 2])
def test_paths_are_weighted_by_the_likelihood_of_outcomes_already_known(lag):
    sample = curved_sample(lag)
    rows = build_rows(sample)
    forecasts = np.random.default_rng(3).normal(0, 0.3, (3, len(rows.period)))
    priors = np.log([0.5, 0.3, 0.2])
    no_slopes = (np.empty(0, np.intp), np.empty((1, 0)))
    paths = [Path(prior, path, *no_slopes) for prior, path in zip(priors, forecasts, strict=True)]
    mixed = mix(sample, rows, rows.residual, paths)
    for row, period in enumerate(rows.period):
        known = rows.period + 1 + lag <= period
        means = (rows.loading * forecasts)[:, known]
        likelihoods = norm.logpdf(rows.residual[known], means, rows.weight[known] ** -0.5)
        weights = softmax(priors + likelihoods.sum(axis=1))
        assert mixed.forecasts[row] == pytest.approx(weights @ forecasts[:, row], abs=1e-10)


def test_rounding_in_a_singular_gram_matrix_is_no_evidence():
    rng = np.random.default_rng(5)
    features = rng.standard_normal((1, 100, 4)).astype(np.float32)[:, :, rng.integers(0, 4, 2000)]
    bank = RidgeBank([features], np.array([100]), np.ones(2000), np.array([1.0]))
    # So little noise gives these rows the precision of many millions.
    bank.temper(np.array([1e-6]))
    assert -30 < bank.fit(1e-3 * rng.standard_normal(2000)).evidence.item() < 0


def test_noise_in_runs_is_the_variance_of_their_moments():
    rng = np.random.default_rng(4)
    features = rng.standard_normal((3, 2, 50)).astype(np.float32)
    outcome = rng.standard_normal(50)
    firsts = np.array([0, 1, 7, 20, 21, 44])
    bank = RidgeBank([features], np.full(3, 2), np.ones(50), np.ones(1))
    centred = features - features.mean(axis=2, keepdims=True)
    moments = np.array([run.sum(axis=2) for run in np.split(centred * outcome, firsts[1:], axis=2)])
    noise = 6 * moments.var(axis=0).sum(axis=1) / (centred**2).sum(axis=(1, 2))
    expected = (6 * noise + PRIOR_BLOCKS) / (6 + PRIOR_BLOCKS)
    assert bank.clustered_noise(outcome, firsts) == pytest.approx(expected, rel=1e-5)


def test_scores_are_straight_lines_between_the_knots():
    sample = curved_sample()
    sample.predictors[:, 0, 1] = sample.predictors[:, 0, 1].round()
    history = build_history(sample, build_rows(sample))
    scaling = fit_scaling(history, np.arange(50))
    values = np.hstack([scaling.knots, np.tile([*np.linspace(-9, 9, 99), np.nan], (2, 1))])
    inputs = scaling.apply(values, np.zeros(values.shape[1], np.intp))
    for k, own in enumerate(values):
        normal = np.interp(own, scaling.knots[k], scaling.knot_scores[k])
        standard = np.clip((own - scaling.centre[k]) / scaling.spread[k], -4, 4)
        assert inputs.normal[k] == pytest.approx(np.nan_to_num(normal), rel=1e-6, abs=0)
        assert inputs.standard[k] == pytest.approx(np.nan_to_num(standard), rel=1e-6)
