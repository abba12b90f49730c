import os

import numpy as np
import pytest
import xarray as xr
from oracle import UNSCALED, assert_agrees, sample

import ridgeless as rl
from ridgeless.engine.cpu.backend import CpuBackend
from ridgeless.engine.problem import Problem, RandomFeatures
from ridgeless.engine.run import run
from ridgeless.engine.weights import draw_keys, normal_weights

torch = pytest.importorskip("torch")
pytest.importorskip("triton")

from ridgeless.engine.gpu import backend  # noqa: E402

# The interpreter is slow, so a card gets many more windows, and a few more cases.
ON_A_CARD = not os.environ.get("TRITON_INTERPRET")
WINDOWS = 60 if ON_A_CARD else 2
# A card divides by a zero pivot silently, and the margin then sends that window to the SVD.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:triton.runtime.interpreter")


def draws_at(window):
    return 2 if ON_A_CARD or window < 16 else 1


def assert_devices_agree(window, data=None, tolerance=1e-8, **options):
    data = data or sample(window + 1 + WINDOWS, predictors=6, seed=window)
    options = {"window": window, "draws": draws_at(window), "gamma": 0.7, **UNSCALED, **options}
    cpu, gpu = (rl.backtest(*data, device=device, **options) for device in ("cpu", "cuda"))
    assert gpu.provenance.device == "cuda"
    assert_agrees(gpu.forecasts, cpu.forecasts, tolerance)
    for name in ("beta_norm_sq", "expected_return", "max_loss"):
        np.testing.assert_allclose(gpu.metrics[name], cpu.metrics[name], 100 * tolerance, 1e-14)
    return cpu, gpu


def test_weights_are_the_cpus():
    keys = draw_keys(5, [0, 7], 4)
    on_device = normal_weights(torch.tensor(keys, device=backend.DEVICE), 10**9, 10**9 + 500)
    np.testing.assert_allclose(on_device.cpu(), normal_weights(keys, 10**9, 10**9 + 500), 1e-13)


@pytest.mark.parametrize("window", [2, 12, 14, 15, 31, 60])
def test_sizes_below_at_and_above_the_window(window):
    assert_devices_agree(window, sizes=[1, window - 1, window, window + 1, 2 * window + 41])


@pytest.mark.parametrize("window", [120, 126, 127, 140] if ON_A_CARD else [126, 127])
def test_long_windows_on_either_side_of_the_largest_tile(window):
    assert_devices_agree(window, sizes=[window - 1, 301], draws=1)


@pytest.mark.parametrize("window", [9, 130])
@pytest.mark.parametrize(
    "options",
    [
        {"intercept": True},
        {"scale_features": False},
        {"ridge": [0, 1e-2]},
        {"ridge": [0], "intercept": True},
        {"ridge": np.logspace(-3, 6, 17)},
        {"features": "relu"},
        # A saturated tanh is nearly constant, and rescaling it would magnify its last bit.
        {"features": "tanh", "gamma": [1e-3, 0.01, 1]},
        {"features": "tanh", "gamma": 30, "scale_features": False},
        {"features": lambda x, rng: np.cos(x @ rng.normal(size=(6, 200)))},
    ],
)
def test_options(window, options):
    assert_devices_agree(window, sizes=[3, window, 199], **options)


@pytest.mark.parametrize("features", ["linear", "kernel"])
@pytest.mark.parametrize("window", [5, 12, 130])
def test_models_without_draws(features, window):
    assert_devices_agree(window, features=features, ridge=[0, 0.1])


def test_own_weights_are_used_and_left_untouched():
    weights = np.random.default_rng(0).normal(size=(2, 20, 6))
    before = weights.copy()
    assert_devices_agree(7, sizes=[5, 39], weights=weights)
    np.testing.assert_array_equal(weights, before)


@pytest.mark.parametrize("window", [12, 40, 130] if ON_A_CARD else [12, 130])
def test_many_assets_and_weights_on_past_returns(window):
    data = sample(window + 1 + WINDOWS, predictors=6, assets=21)
    cpu, gpu = assert_devices_agree(window, data, sizes=[4, 150], ridge=1, return_weights=True)
    assert_agrees(gpu.return_weights, cpu.return_weights, 1e-7)


@pytest.mark.parametrize("features", ["fourier", "kernel"])
def test_duplicate_rows_get_the_minimum_norm_fit(features):
    returns, predictors = sample(13 + WINDOWS, predictors=6)
    predictors.iloc[4:7] = predictors.iloc[3]
    sizes = [5, 11, 12, 300] if features == "fourier" else None
    assert_devices_agree(12, (returns, predictors), sizes=sizes, ridge=[0, 1], features=features)


def test_one_slow_predictor_with_huge_feature_means():
    data = sample(13 + WINDOWS, predictors=1, persistence=0.999)
    assert_devices_agree(12, data, sizes=[2, 12, 600], tolerance=1e-5)


def test_blocks_batches_and_stretches_change_nothing(monkeypatch):
    monkeypatch.setattr(backend, "_FEATURES_PER_BULK", 64)
    monkeypatch.setattr(backend, "_FEATURES_PER_LAUNCH", 16)
    monkeypatch.setattr(backend, "_budget", lambda: 1)
    assert_devices_agree(5, sample(17 if ON_A_CARD else 11, predictors=6), sizes=[7, 9, 41, 120])


def test_a_run_begun_on_the_cpu_is_extended_on_the_gpu(tmp_path):
    data = sample(8 + WINDOWS)
    options = {"window": 7, "sizes": [3, 20], **UNSCALED}
    rl.backtest(*data, draws=2, device="cpu", checkpoint=tmp_path, **options)
    counts = []
    extended = rl.backtest(
        *data, draws=3, device="cuda", checkpoint=tmp_path, progress=counts.append, **options
    )
    assert counts[0] == 2
    assert_agrees(extended.forecasts, rl.backtest(*data, draws=3, **options).forecasts)


@pytest.mark.parametrize("window", [6, 130])
@pytest.mark.parametrize("expanding", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_gaps_and_expanding_windows(window, expanding, intercept):
    rng = np.random.default_rng(0)
    inputs, targets = np.hsplit(rng.normal(size=(window + 2 + min(WINDOWS, 30), 7)), [5])
    grid = (window, (3, window + 1, 160), (0.0, 0.1))
    model = RandomFeatures("fourier", (1.0,), 0)
    problem = Problem(inputs, targets, model, *grid, True, intercept, gap=2, expanding=expanding)
    cpu, gpu = (
        run(problem, draws_at(window), device=device).forecasts.T for device in ("cpu", "cuda")
    )
    assert_agrees(gpu, cpu)


def test_a_share_of_the_gram_matrices_for_a_cluster():
    inputs = np.random.default_rng(0).normal(size=(7 + WINDOWS, 3))
    model = RandomFeatures("fourier", (1.0,), 0)
    problem = Problem(inputs, inputs, model, 7, (99,), (1.0,), True, False)
    share = (range(problem.windows), range(33, 77))
    expected = CpuBackend(problem, 3).grams(*share)
    assert_agrees(backend.GpuBackend(problem, [3]).grams(*share).cpu(), expected, 1e-10)


@pytest.mark.parametrize("assets", [4, 9])  # Above two windows, only weights are summed.
def test_a_missing_return_stays_with_its_asset(assets):
    returns, predictors = sample(12 + WINDOWS, predictors=6, assets=assets)
    returns.iloc[:4, 1] = returns.iloc[-2:, 2] = returns.iloc[6, 3] = np.nan
    options = {"window": 3, "sizes": [2, 9], "ridge": 1, "draws": 2, "gamma": (0.5, 1), **UNSCALED}
    cpu, gpu = (rl.backtest(returns, predictors, device=d, **options) for d in ("cpu", "cuda"))
    assert gpu.metrics["sharpe"].notnull().all()
    xr.testing.assert_allclose(gpu.forecasts, cpu.forecasts, 1e-8)
    xr.testing.assert_allclose(gpu.metrics, cpu.metrics, 1e-6)


@pytest.mark.parametrize(
    ("window", "options"),
    [(12, {}), (12, {"gamma": 1e-5}), (12, {"scale_features": False}), (130, {"draws": 1})],
)
def test_float32_agrees_with_the_cpus_float64(window, options):
    data = sample(window + 1 + WINDOWS, predictors=6, seed=window)
    job = {"window": window, "sizes": [4, window, 200], "draws": 2, "gamma": 0.7, **UNSCALED}
    exact = rl.backtest(*data, device="cpu", **job | options).forecasts
    single = rl.backtest(*data, device="cuda", precision="float32", **job | options).forecasts
    assert_agrees(single, exact, 3e-3)
    if "gamma" not in options:
        assert abs(single - exact).max() > 1e-10


def test_float32_keeps_the_norms_of_repeated_rows():
    returns, predictors = sample(13 + WINDOWS, predictors=6)
    repeated = predictors.iloc[np.arange(len(predictors)) // 3 * 3].set_axis(predictors.index)
    job = {"window": 12, "sizes": [200], "ridge": [3e-3], "draws": 1, "gamma": 2.0, **UNSCALED}
    exact = rl.backtest(returns, repeated, device="cpu", **job).metrics
    single = rl.backtest(returns, repeated, device="cuda", precision="float32", **job).metrics
    np.testing.assert_allclose(single.beta_norm_sq, exact.beta_norm_sq, rtol=1e-3)
