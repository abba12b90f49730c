"""Float32 against float64, on easy inputs and on those where it has to give way."""

from dataclasses import replace

import numpy as np
import pytest
from oracle import UNSCALED, sample

import ridgeless as rl
from ridgeless.engine import precision
from ridgeless.engine.cpu import backend, path
from ridgeless.engine.moments import MOMENTS
from ridgeless.engine.problem import Problem, RandomFeatures
from ridgeless.engine.run import run

JOB = {"window": 12, "sizes": [2, 11, 12, 14, 60, 700], "draws": 2, "gamma": 2.0, **UNSCALED}
RETURNS, PREDICTORS = sample(160, predictors=8)
REPEATED = PREDICTORS.iloc[np.arange(160) // 3 * 3].set_axis(PREDICTORS.index)


def forecasts(predictors=PREDICTORS, returns=RETURNS, **options):
    return rl.backtest(returns, predictors, **JOB | options).forecasts.to_numpy()


def worst_error(**options):
    single, double = (forecasts(precision=each, **options) for each in ("float32", "float64"))
    return (np.abs(single - double) / np.sqrt(np.mean(double**2, axis=0))).max()


@pytest.mark.parametrize(
    "options",
    [{}, {"scale_features": False}, {"intercept": True}, {"window": 29, "horizon": 3}],
)
def test_float32_is_used_and_agrees(options):
    assert 1e-8 < worst_error(**options) < 2e-3


def solved_by_lanczos(monkeypatch, **options):
    """Where a forecast changes if no Lanczos step is allowed."""
    usual = forecasts(precision="float32", **options)
    with monkeypatch.context() as patch:
        patch.setattr(path, "steady_fall", lambda order: 0.0)
        return usual != forecasts(precision="float32", **options)


def test_lanczos_solves_wide_models_and_leaves_slow_windows(monkeypatch):
    mixed = PREDICTORS.copy()
    mixed.iloc[80:] = PREDICTORS.iloc[80:].cumsum() / 100
    by_window = solved_by_lanczos(monkeypatch, predictors=mixed, window=29, sizes=[200, 700])[
        :, -1, 0
    ]
    assert by_window[:45].mean() > 0.9
    assert not by_window[-45:].any()
    assert worst_error(predictors=mixed, window=29, sizes=[200, 700]) < 5e-3


@pytest.mark.parametrize("scale", [1e-15, 1e-6, 1e12])
def test_the_targets_may_have_any_scale_and_runs_of_zeros(scale):
    problem = fourier_problem(PREDICTORS, RETURNS * scale * (np.arange(160) // 30 % 2))
    assert engine_error(problem) < 2e-3


@pytest.mark.parametrize("apart", [1e-1, 1e-2, 1e-3, 1e-5, 0])
def test_twin_rows_with_twin_targets_hide_no_weak_direction(apart):
    # The targets then barely touch the least eigenvectors, which Lanczos is slow to find.
    twins = np.arange(160) // 2 * 2
    predictors = PREDICTORS.iloc[twins] + apart * PREDICTORS.iloc[::-1].to_numpy()
    returns = RETURNS.iloc[twins] + 1e-5 * RETURNS.iloc[::-1].to_numpy()
    assert engine_error(fourier_problem(predictors, returns, ridge=(0.0, 1e-3, 1.0))) < 5e-3


def test_a_forecast_made_by_a_few_barely_moving_features_is_right():
    # A large ridge hides their rounding from the fit, but not from the forecast.
    job = {"predictors": PREDICTORS.cumsum() / 5, "sizes": [8, 200, 3000], "ridge": 1e3, "draws": 1}
    assert max(worst_error(window=2, seed=seed, **job) for seed in range(4)) < 5e-3


def test_a_lone_feature_is_dropped_where_it_is_constant():
    single = forecasts(REPEATED, precision="float32", window=3, sizes=[1, 2])
    # Every third window holds one row three times.
    assert (single[:, 0] == 0).mean() == pytest.approx(1 / 3, abs=0.01)


def test_repeated_rows_with_different_targets_keep_their_norms():
    # Only the penalty holds the differences of such rows, and it is just large enough to pass.
    assert engine_error(fourier_problem(REPEATED, RETURNS, ridge=(0.01, 0.03, 1.0))) < 1e-2


def fourier_problem(predictors, returns, ridge=(1e-3, 1.0, 1e3)):
    data = (predictors.to_numpy(), returns.to_numpy()[:, None])
    return Problem(
        *data, RandomFeatures("fourier", (2.0,), 0), 20, (100, 200, 2000), ridge, True, False
    )


def engine_error(problem):
    double = run(problem, 1, device="cpu")
    single = run(replace(problem, precision="float32"), 1, device="cpu")
    norms = (each.moments[..., MOMENTS.index("norm")] for each in (single, double))
    np.testing.assert_allclose(*norms, rtol=5e-3)
    size = np.sqrt(np.mean(double.forecasts**2, axis=-1, keepdims=True))
    return (np.abs(single.forecasts - double.forecasts) / size).max()


HARD = {
    "one predictor": {"predictors": PREDICTORS.iloc[:, :1].cumsum() / 20},
    "two predictors": {"predictors": PREDICTORS.iloc[:, :2].cumsum() / 20, "intercept": True},
    "small gamma": {"gamma": 1e-4},
    "tiny gamma": {"gamma": 1e-9},
    "large level": {"predictors": PREDICTORS + 1e5},
    "repeated rows": {"predictors": REPEATED, "ridge": [0, 1e-9, 1]},
    "unscaled": {"predictors": REPEATED, "ridge": [1e-7], "scale_features": False},
}


@pytest.mark.parametrize("case", HARD)
def test_hard_inputs_are_promoted(case, monkeypatch):
    assert worst_error(**HARD[case]) < 5e-3
    monkeypatch.setattr(precision, "_pieces", lambda needed, problem: [])
    monkeypatch.setattr("ridgeless.engine.sweep.finish", lambda *arguments: None)
    assert not worst_error(**HARD[case]) < 5e-3


@pytest.mark.parametrize("features", ["relu", "tanh"])
def test_other_features_stay_in_float64(features):
    assert worst_error(features=features) == 0


def test_a_long_sum_is_kept_in_float64(monkeypatch):
    monkeypatch.setattr(backend, "_FEATURES_PER_CALL", 80)
    assert 1e-8 < worst_error() < 2e-3


@pytest.mark.parametrize("scale_features", [True, False])
def test_neither_threads_nor_later_rows_change_a_bit(scale_features):
    mixed = PREDICTORS.copy()
    mixed.iloc[40:70] = mixed.iloc[40].to_numpy()
    mixed.iloc[120:] = REPEATED.iloc[120:]
    options = {"precision": "float32", "scale_features": scale_features, "draws": 1}
    whole = forecasts(mixed, threads=1, **options)
    np.testing.assert_array_equal(forecasts(mixed, threads=3, **options), whole)
    early = forecasts(mixed[:110], RETURNS[:110], **options)
    np.testing.assert_array_equal(early, whole[: len(early)])


def test_checkpoints_never_mix_precisions(tmp_path):
    forecasts(precision="float32", checkpoint=tmp_path)
    np.testing.assert_array_equal(forecasts(checkpoint=tmp_path), forecasts())
    assert len(list(tmp_path.glob("*.npz"))) == 2


@pytest.mark.usefixtures("without_figures")
def test_the_settings_keep_the_precision(tmp_path):
    options = {"model": "rolling", "sizes": 40, "draws": 1, "precision": "float32"}
    rl.evaluate(RETURNS / 25, PREDICTORS, **options).write(tmp_path)
    assert 'precision = "float32"' in (tmp_path / "settings.toml").read_text()
