"""The core against look-ahead, and on planted answers."""

from dataclasses import replace

import numpy as np
import pytest

from ridgeless.engine.adaptive import explain, limits
from ridgeless.engine.adaptive.candidates import Kind
from ridgeless.engine.adaptive.model import fit
from ridgeless.engine.adaptive.sample import Sample, shift
from ridgeless.engine.adaptive.significance import predictors_test
from ridgeless.errors import LimitError

PATHS = ("expected_return", "baseline", "with_predictors", "deviation", "weights")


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
    for name in PATHS:
        np.testing.assert_allclose(getattr(short, name), getattr(whole, name)[:cut], 0, 1e-10)


@pytest.mark.parametrize(
    ("shape", "tables"), [((1, 1, 0), 1), ((1, 3, 2), 1), ((5, 3, 1), 5), ((5, 3, 1), 1)]
)
def test_another_future_leaves_every_bit_of_the_past(shape, tables):
    sample = ragged(*shape)
    sample = replace(sample, predictors=sample.predictors[:, :tables])
    returns = sample.returns.copy()
    predictors = sample.predictors.copy()
    returns[140:] = 0.5 - 7 * returns[140:][::-1]
    predictors[140:] = 100 * predictors[140:][::-1]
    whole = fit(sample)
    altered = fit(replace(sample, returns=returns, predictors=predictors))
    for name in PATHS:
        np.testing.assert_array_equal(getattr(altered, name)[:140], getattr(whole, name)[:140])
    assert not np.allclose(altered.expected_return[140:145, 0], whole.expected_return[140:145, 0])


@pytest.mark.parametrize("timing", [(1, 0), (3, 1)])
def test_shared_predictors_give_what_a_copy_for_each_asset_does(timing):
    sample = ragged(5, *timing)
    shared = sample.predictors[:, :1]
    once = fit(replace(sample, predictors=shared))
    copied = fit(replace(sample, predictors=shared.repeat(5, axis=1)))
    assert len(once.history.cells.period) < 0.7 * len(copied.history.cells.period)
    for name in PATHS:
        np.testing.assert_allclose(getattr(once, name), getattr(copied, name), 0, 1e-5)
    np.testing.assert_allclose(explain.importance(once), explain.importance(copied), 0, 1e-7)


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(limits, "CELLS_PER_THREAD", 1)
    sample = ragged(5, 3, 1)
    alone = fit(sample, threads=1)
    together = fit(sample, threads=3)
    for name in PATHS:
        np.testing.assert_array_equal(getattr(together, name), getattr(alone, name))


def test_assets_are_forecast_from_a_year_after_they_start_to_a_year_after_they_stop():
    sample = ragged(5, 1, 0)
    has_forecast = np.isfinite(fit(sample).expected_return)
    assert has_forecast[20:, [0, 1, 4]].all()
    assert not has_forecast[:142, 2].any()
    assert has_forecast[150:, 2].all()
    assert has_forecast[20:110, 3].all()
    assert not has_forecast[113:, 3].any()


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


@pytest.mark.parametrize("count", [1, 500])
def test_one_useful_predictor_is_found_alone_or_among_hundreds(count):
    sample, truth = planted(11, 140, count, lambda x: 1.2 * x[:, -1])
    result = fit(sample)
    assert captured(result, truth) > 0.85
    assert predictors_test(result).p_value < 0.001


@pytest.mark.parametrize(("horizon", "lag"), [(3, 0), (1, 2), (4, 1)])
def test_a_forecast_is_for_the_sum_over_its_horizon(horizon, lag):
    sample, truth = planted(12, 800, 2, lambda x: 0.8 * x[:, 0])
    # The predictor moves each of the three returns that follow it by the same amount.
    later = np.roll(truth, 2) + np.roll(truth, 3)
    sample = replace(sample, returns=sample.returns + later[:, None], horizon=horizon, lag=lag)
    forecasts = fit(sample).expected_return[400:, 0]
    moved = min(horizon, 3 - lag)
    assert np.polyfit(truth[400:], forecasts, 1)[0] == pytest.approx(moved, rel=0.3)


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


def test_a_drifting_mean_and_a_predictor_are_used_together():
    sample, truth = planted(13, 500, 2, lambda x: 0.6 * x[:, 0] + np.sin(np.arange(500) / 20))
    assert captured(fit(sample), truth) > 0.7


def test_too_many_predictors_are_refused():
    with pytest.raises(LimitError, match="at most 1,000 predictors, and was given 1,001"):
        fit(Sample(np.zeros((50, 1)), np.zeros((50, 1, 1001))))
