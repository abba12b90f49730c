from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeCV

from ridgeless.engine.arrays import cast
from ridgeless.engine.deep import block as blocks
from ridgeless.engine.deep import device as devices
from ridgeless.engine.deep import solvers
from ridgeless.engine.deep.block import Block
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.doubt import doubtful_margin, doubtful_rows
from ridgeless.engine.deep.holdout import split_rows

RIDGE = (1e-3, 0.5)


@pytest.fixture(params=[None, "cpu"], ids=["numpy", "torch"])
def device(request):
    if request.param:
        pytest.importorskip("torch")
    return Device(torch_device=request.param)


def sample(rows, width):
    rng = np.random.default_rng(0)
    x = 3 + rng.normal(size=(rows, width))
    x[1] = x[0]
    return x, x[:, :2] + rng.normal(size=(rows, 2))


def outputs(x, y, counts, device, left_out=True, ridge=RIDGE, **options):
    def make(rows, dtype):
        return cast(device.place(x[rows].copy()), dtype)

    block = Block(make, x.shape[1], device.place(y), counts, ridge, device, **options)
    results = block.outputs(list(block.fits()), left_out)
    return [np.asarray(values).reshape(len(x), len(ridge), -1) for values in results]


@cache
def explicit_refits(width, count):
    x, y = sample(16, width)
    forecasts = np.empty((len(x), len(RIDGE), 2))
    for row, k in np.ndindex(forecasts.shape[:2]):
        others = np.setdiff1d(np.arange(count), row)
        refit = Ridge(RIDGE[k] * count, solver="svd").fit(x[others], y[others])
        forecasts[row, k] = refit.predict(x[row, None])[0]
    return forecasts


@pytest.fixture
def small_float32(monkeypatch):
    """Small blocks take the path of large ones: float32 and Cholesky factors."""
    monkeypatch.setattr(solvers, "NARROW", 50)
    monkeypatch.setattr(blocks, "_FEWEST_SINGLE_ROWS", 100)


@pytest.mark.parametrize("narrow", [512, 2], ids=["eigh", "cholesky"])
@pytest.mark.parametrize("width", [5, 13, 40], ids=["primal", "between", "dual"])
def test_left_out_outputs_equal_explicit_refits(width, narrow, device, monkeypatch):
    monkeypatch.setattr(solvers, "NARROW", narrow)
    monkeypatch.setattr(solvers, "_LARGEST_MEAN_LEVERAGE", 0)
    monkeypatch.setattr(devices, "_CPU_ROWS", 5)
    x, y = sample(16, width)
    for count, found in zip([11, 16], outputs(x, y, [11, 16], device), strict=True):
        assert_allclose(found, explicit_refits(width, count), rtol=1e-8)


@pytest.mark.parametrize("kept_bytes", [0, 1 << 20])
def test_plain_outputs_are_the_fitted_values(kept_bytes, device):
    x, y = sample(30, 6)
    [found] = outputs(x, y, [20], device, left_out=False, kept_bytes=kept_bytes)
    assert_allclose(found[:, 1], Ridge(0.5 * 20).fit(x[:20], y[:20]).predict(x))


def test_float32_with_sketched_leverages_removes_most_of_the_own_target(device, small_float32):
    x, y = sample(800, 80)
    peer = RidgeCV([0.01 * 800], store_cv_results=True, scoring="r2").fit(x, y[:, 0])
    [left_out], [plain] = (outputs(x, y, [800], device, flag, [0.01]) for flag in (True, False))
    assert_allclose(plain[:, 0, 0], peer.predict(x), atol=1e-4)
    exact = peer.cv_results_[:, 0]
    assert np.std(left_out[:, 0, 0] - exact) < 0.25 * np.std(plain[:, 0, 0] - exact)


@pytest.mark.parametrize("width", [200, 260], ids=["primal", "dual"])
def test_float32_near_interpolation_keeps_exact_leverages(width, device, small_float32):
    x, y = sample(220, width)
    peer = RidgeCV([0.003 * 220], store_cv_results=True, scoring="r2").fit(x, y[:, 0])
    [left_out] = outputs(x, y, [220], device, ridge=[0.003])
    assert_allclose(left_out[:, 0, 0], peer.cv_results_[:, 0], atol=0.01)


def test_a_failed_cholesky_factor_falls_back_on_eigenvalues(monkeypatch):
    monkeypatch.setattr(solvers, "NARROW", 1)
    solver = solvers.solver_for(np.diag([4.0, -1e-3]), np.array([1e-6]))
    assert_allclose(solver.coefficients(np.array([[8.0], [1]])).ravel(), [2, 0], atol=1e-5)


def test_the_last_rows_are_held_out_after_a_gap():
    noise = np.random.default_rng(0).normal(size=(100, 1))
    for gap, training in (None, 75), (12, 68), (0, 80):
        split = split_rows(noise, False, "auto", 0.2, gap, seed=0)
        assert (split.order.tolist(), split.training, split.held) == ([*range(100)], training, 20)


@pytest.mark.parametrize("rule", ["auto", "random"])
def test_sorted_classes_are_all_held_out_in_part_but_a_lone_member_trains(rule):
    labels = np.repeat([0, 1, 2], [50, 1, 30])
    split = split_rows(labels, True, rule, 0.2, 0, seed=0)
    assert np.bincount(labels[split.order[-split.held :]]).tolist() == [10, 0, 6]
    assert set(labels[split.order[: split.training]]) == {0, 1, 2}
    assert split_rows(labels, True, "last", 0.2, 0, seed=0).order[-16:].tolist() == [*range(65, 81)]


def test_a_trend_is_judged_on_its_end_but_a_constant_end_is_not_enough():
    trend = np.arange(200.0)[:, None]
    assert split_rows(trend, False, "auto", 0.2, 3, seed=0).order.tolist() == [*range(200)]
    split = split_rows(trend.clip(max=150), False, "auto", 0.2, 3, seed=0)
    held, training = split.order[-split.held :], split.order[: split.training]
    assert set(held // 20) == set(range(10))
    assert np.abs(held[:, None] - training).min() == 4


def test_doubtful_rows_hold_the_asked_share_of_mistakes():
    rng = np.random.default_rng(0)
    one_hot = np.eye(3)[rng.integers(3, size=40_000)]
    scores = one_hot + 0.5 * rng.normal(size=one_hot.shape)
    wrong = scores.argmax(axis=1) != one_hot.argmax(axis=1)
    rows = doubtful_rows(scores, doubtful_margin(scores, one_hot, 0.8))
    assert wrong[rows].sum() / wrong.sum() == pytest.approx(0.8, abs=0.001)
    assert len(rows) < 20_000
    assert len(doubtful_rows(scores, doubtful_margin(scores, one_hot, 0.01))) == 8001
    assert doubtful_margin(scores[:8000], one_hot[:8000], 0.8) is None
