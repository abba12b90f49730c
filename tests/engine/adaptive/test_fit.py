"""The core against a dense Gaussian process, against look-ahead, and on planted answers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from ridgeless.engine.adaptive import explain
from ridgeless.engine.adaptive.candidates import Kind
from ridgeless.engine.adaptive.kalman import drifting_fit
from ridgeless.engine.adaptive.model import fit
from ridgeless.engine.adaptive.ridge import RidgeBank
from ridgeless.engine.adaptive.sample import Sample, shift
from ridgeless.engine.adaptive.significance import predictors_test
from ridgeless.errors import LimitError


def test_ridge_bank_is_a_gaussian_process():
    rng = np.random.default_rng(0)
    features = rng.normal(1, 1, (2, 3, 60)).astype(np.float32)
    scale = rng.uniform(0.5, 1.5, 60)
    outcome = scale * (features[0, 0] + rng.standard_normal(60))
    outcome -= scale * (scale @ outcome) / (scale @ scale)
    strengths = np.array([0.02, 0.5])
    bank = RidgeBank([features.copy()], scale, strengths)
    moments = bank.project(outcome)
    constant = np.eye(60) + 1e5 * np.outer(scale, scale)
    for candidate, strength in np.ndindex(2, 2):
        x = features[candidate].astype(float) * scale
        variance = np.trace(np.cov(features[candidate], aweights=scale**2, ddof=0))
        covariance = constant + strengths[strength] * x.T @ x / variance
        evidence = multivariate_normal.logpdf(outcome, cov=covariance)
        evidence -= multivariate_normal.logpdf(outcome, cov=constant)
        assert bank.evidence(moments)[candidate, strength] == pytest.approx(evidence, abs=1e-4)
        weights = np.zeros((2, 2))
        weights[candidate, strength] = 1
        expected = outcome - np.linalg.solve(covariance, outcome)
        assert bank.fitted(bank.coefficients(moments, weights)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("delay", [1, 4])
def test_kalman_filter_is_a_gaussian_process(delay):
    rng = np.random.default_rng(1)
    period = np.sort(rng.integers(0, 40, 70))
    group = rng.integers(0, 2, 70)
    features = rng.standard_normal((70, 3)).astype(np.float32)
    outcome = rng.standard_normal(70)
    weight = rng.uniform(0.5, 2, 70) * (rng.random(70) > 0.1)
    forecasts, _ = drifting_fit(features, outcome, weight, period, group, delay, 2, 9.0, 0.3)
    x = features.astype(float)
    kernel = 0.3 * x @ x.T * np.exp(-abs(period[:, None] - period) / 9) * (group[:, None] == group)
    for row in range(70):
        known = (period + delay <= period[row]) & (weight > 0)
        covariance = kernel[known][:, known] + np.diag(1 / weight[known])
        expected = kernel[row, known] @ np.linalg.solve(covariance, outcome[known])
        assert forecasts[row] == pytest.approx(expected, abs=1e-10)


def test_a_whole_number_as_the_fill_keeps_fractions():
    assert shift(np.array([0.25, 0.5, 0.75]), 1, fill=0).tolist() == [0, 0.25, 0.5]


def ragged(assets, horizon, lag):
    rng = np.random.default_rng(2)
    predictors = rng.standard_normal((220, assets, 4))
    predictors[:, :, 1] = np.cumsum(predictors[:, :, 1] + 0.5, axis=0)
    returns = 0.04 * (rng.standard_normal((220, assets)) + 0.3 * np.roll(predictors[:, :, 0], 1, 0))
    predictors[:90, :, 2] = np.nan
    predictors[:170, :, 3] = np.nan
    returns[rng.random(returns.shape) < 0.03] = np.nan
    if assets == 1:
        return Sample(returns, predictors, 12, horizon, lag)
    returns[:130, 2] = np.nan
    returns[100:, 3] = np.nan
    return Sample(returns, predictors, 12, horizon, lag, np.array([0, 1, 2, 0, 1]))


@pytest.mark.parametrize("shape", [(1, 1, 0), (1, 3, 2), (5, 1, 0), (5, 3, 1)])
@pytest.mark.parametrize("cut", [30, 64, 136, 161])
def test_the_future_changes_nothing(shape, cut):
    sample = ragged(*shape)
    whole = fit(sample)
    short = fit(replace(sample, returns=sample.returns[:cut], predictors=sample.predictors[:cut]))
    assert np.isfinite(short.expected_return[-1, 0])
    for name in ("expected_return", "baseline", "with_predictors", "deviation", "weights"):
        np.testing.assert_allclose(getattr(short, name), getattr(whole, name)[:cut], atol=1e-12)


def test_explanations_name_a_planted_pair_and_curve():
    rng = np.random.default_rng(3)
    x = rng.standard_normal((720, 8))
    returns = rng.normal(0.005, 0.045, 720) + np.roll(
        0.02 * x[:, 1] * x[:, 3] + 0.03 * np.abs(x[:, 0]), 1
    )
    result = fit(Sample(returns[:, None], x[:, None]))
    assert predictors_test(result).p_value < 1e-4
    assert explain.strongest_pairs(result)[0][:2] == (1, 3)
    assert set(np.argsort(explain.importance(result))[-3:]) == {0, 1, 3}
    grid, effect = explain.fitted_curve(result, 0)
    assert np.corrcoef(np.abs(grid), effect)[0, 1] > 0.9
    assert result.weights.sum(axis=1) == pytest.approx(1)


def test_classes_may_have_opposite_slopes():
    rng = np.random.default_rng(4)
    x = rng.standard_normal((240, 8, 3))
    classes = np.arange(8) % 2
    truth = 0.2 * (2 * classes - 1) * x[:, :, 0]
    result = fit(Sample(np.roll(truth, 1, 0) + rng.standard_normal((240, 8)), x, classes=classes))
    tilt = result.expected_return - result.baseline
    assert np.corrcoef(tilt[120:].ravel(), truth[120:].ravel())[0, 1] > 0.85
    parts = explain.latest_parts(result)
    assert np.abs(parts.other).max() < 0.2 * np.abs(parts.predictors).max()


def planted(seed, periods, count, signal):
    """A series with unit noise, and the true forecast made in each period."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((periods, count))
    truth = signal(x)
    returns = np.roll(truth, 1) + rng.standard_normal(periods)
    return Sample(returns[:, None], x[:, None]), truth


def captured(result, truth):
    """The share of the true forecast's variance that is forecast in the second half."""
    late = slice(len(truth) // 2, None)
    return 1 - np.mean((result.expected_return[late, 0] - truth[late]) ** 2) / truth[late].var()


@pytest.mark.parametrize("unit", [1e-3, 100])
def test_the_units_of_returns_change_nothing(unit):
    sample, _ = planted(5, 200, 3, lambda x: 0.6 * x[:, 0])
    plain = fit(sample)
    scaled = fit(replace(sample, returns=unit * sample.returns))
    assert scaled.expected_return[20:] / unit == pytest.approx(plain.expected_return[20:], abs=1e-4)
    assert predictors_test(plain).statistic > 2
    assert predictors_test(scaled).statistic == pytest.approx(
        predictors_test(plain).statistic, 1e-3
    )


def test_constant_and_empty_predictors_change_nothing():
    sample, _ = planted(6, 200, 3, lambda x: 0.3 * x[:, 0])
    idle = np.broadcast_to([0.1, np.nan], (200, 1, 2))
    padded = fit(replace(sample, predictors=np.concatenate([idle, sample.predictors], axis=2)))
    np.testing.assert_allclose(padded.expected_return, fit(sample).expected_return, atol=1e-9)


def test_duplicated_predictors_are_not_counted_twice():
    sample, truth = planted(7, 400, 2, lambda x: 0.5 * x[:, 0])
    repeated = fit(replace(sample, predictors=np.tile(sample.predictors, 4)))
    assert captured(repeated, truth) > 0.75
    assert captured(repeated, truth) == pytest.approx(captured(fit(sample), truth), abs=0.02)


def test_a_very_strong_signal_is_not_flattened():
    sample, truth = planted(8, 300, 3, lambda x: 3 * x[:, 0])
    assert captured(fit(sample), truth) > 0.98


def test_many_relevant_predictors_are_all_used():
    sample, _ = planted(9, 720, 30, lambda x: 0.25 * x[:, :20].sum(axis=1))
    importance = explain.importance(fit(sample))
    assert importance[:20].min() > importance[20:].max()


def test_a_slope_that_turns_round_is_followed():
    sample, truth = planted(10, 600, 3, lambda x: 0.6 * np.cos(np.arange(600) / 60) * x[:, 0])
    result = fit(sample)
    assert captured(result, truth) > 0.5
    assert result.weights[-1, Kind.DRIFTING_SLOPES] > 0.5


def test_too_many_predictors_are_refused():
    with pytest.raises(LimitError, match="at most 1,000 predictors, and was given 1,001"):
        fit(Sample(np.zeros((50, 1)), np.zeros((50, 1, 1001))))
