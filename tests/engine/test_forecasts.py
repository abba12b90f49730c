"""The engine against a window-by-window SVD."""

import decimal
import tracemalloc

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import assert_agrees

from ridgeless.engine.cpu import backend, sliding
from ridgeless.engine.moments import MOMENTS
from ridgeless.engine.problem import GaussianKernel, GivenColumns, Problem, RandomFeatures
from ridgeless.engine.run import run

RIDGE = (1e-3, 1.0, 1e3)
ITSELF = GivenColumns(lambda inputs, draw: inputs)


def solve(
    inputs, targets, model, window, sizes, ridge=RIDGE, rescale=True, intercept=False, **more
):
    targets = np.reshape(targets, (len(inputs), -1))
    grid = (window, tuple(sizes), tuple(ridge))
    problem = Problem(np.array(inputs, float), targets, model, *grid, rescale, intercept, **more)
    outcome = run(problem, 1, device="cpu")
    norms = outcome.moments[0, :, :, 0, MOMENTS.index("norm")]
    return np.moveaxis(outcome.forecasts, -1, 1), norms


def assert_matches_oracle(inputs, window, sizes, activation="fourier", tolerance=1e-8, **options):
    rng = np.random.default_rng(len(inputs))
    targets, weights = rng.normal(size=len(inputs)), rng.normal(size=(max(sizes), inputs.shape[1]))
    options = {"ridge": RIDGE, **options}
    model = RandomFeatures(activation, (0.5, 1.3), 0, weights[None])
    forecasts, norms = solve(inputs, targets, model, window, sizes, **options)
    columns = oracle.features(inputs, weights, (0.5, 1.3), activation)
    expected, expected_norms = oracle.rolling(columns, targets, window, sizes, **options)
    assert_agrees(forecasts[0], expected, tolerance)
    np.testing.assert_allclose(norms, expected_norms.sum(0), rtol=100 * tolerance, atol=1e-25)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    window=st.integers(2, 27),
    windows=st.integers(1, 21),
    extra=st.integers(2, 160),
    ridge=st.sampled_from([RIDGE, (0.0, 0.1), (1e-2,), tuple(np.logspace(-2, 5, 9))]),
    rescale=st.booleans(),
    intercept=st.booleans(),
    gap=st.sampled_from([0, 0, 1, 5]),
    expanding=st.sampled_from([False, False, True]),
)
def test_any_shape_and_switch(window, windows, extra, **options):
    rows = window + windows + options["gap"]
    inputs = np.random.default_rng(extra).normal(size=(rows, 5))
    sizes = sorted({1, window - 1, window, window + 1, window + extra})
    assert_matches_oracle(inputs, window, sizes, **options)


@pytest.mark.parametrize(
    ("activation", "window", "rows"),
    [("fourier", 12, 330), ("relu", 61, 140), ("tanh", 12, 140), ("fourier", 131, 140)],
)
@pytest.mark.parametrize("rescale", [True, False])
def test_jobs_of_many_blocks_and_stretches(activation, window, rows, rescale, monkeypatch):
    monkeypatch.setattr(backend, "_FEATURES_PER_CALL", 300)
    monkeypatch.setattr(backend, "_STRETCH_VALUES", 1 << 15)
    inputs = np.random.default_rng(1).normal(size=(rows, 9))
    assert_matches_oracle(inputs, window, [window - 2, 145, 701], activation, rescale=rescale)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    window=st.integers(8, 23),
    windows=st.integers(1, 120),
    step=st.sampled_from([1.0, 0.01]),
    ridge=st.sampled_from([RIDGE, (1e-2,), tuple(np.logspace(-2, 5, 9))]),
    intercept=st.booleans(),
    gap=st.sampled_from([0, 0, 1, 3]),
)
def test_a_sliding_factorisation_on_fast_slow_and_repeated_rows(window, windows, step, **options):
    rows = window + windows + options["gap"]
    inputs = np.random.default_rng(rows).normal(0, step, size=(rows, 3)).cumsum(0)
    inputs[20:50] = inputs[rows // 2]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sliding, "_ROWS_PER_PENALTY", 0)
        patch.delattr(backend.kernels, "solve_band")
        sizes = [2, window - 1, window, 301]
        assert_matches_oracle(inputs, window, sizes, rescale=False, **options)


@pytest.mark.parametrize("ridge", [(0.0, 1.0), (1e-9, 1.0), (1.0, 1e14)])
def test_extreme_penalties_do_not_slide(ridge):
    inputs = np.random.default_rng(2).normal(size=(70, 5))
    inputs[10:13] = inputs[9]
    assert_matches_oracle(inputs, 60, [40, 300], ridge=ridge, rescale=False)


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_sliding_ignores_threads_later_rows_and_targets_long_past(precision):
    rng = np.random.default_rng(5)
    inputs, targets = rng.normal(size=(560, 4)), rng.normal(size=(560, 1))
    model = RandomFeatures("fourier", (1.0,), 0)

    def forecasts(targets, threads=1):
        grid = (96, (60, 200), RIDGE, False, False)
        problem = Problem(inputs[: len(targets)], targets, model, *grid, gap=2, precision=precision)
        assert sliding.slides(problem)
        return run(problem, 1, threads=threads, device="cpu").forecasts

    whole = forecasts(targets)
    np.testing.assert_array_equal(forecasts(targets, threads=3), whole)
    np.testing.assert_array_equal(forecasts(targets[:333]), whole[..., : 333 - 98])
    altered = targets.copy()
    altered[9], altered[400:] = 1e12, -1e12
    np.testing.assert_array_equal(forecasts(altered)[..., 10:305], whole[..., 10:305])


@pytest.mark.parametrize("expanding", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("rescale", [False, True])
def test_duplicate_and_constant_rows_get_the_minimum_norm_fit(rescale, intercept, expanding):
    inputs = np.random.default_rng(2).normal(size=(60, 5))
    inputs[10:13], inputs[25:45] = inputs[9], inputs[24]
    options = {"rescale": rescale, "intercept": intercept, "expanding": expanding}
    assert_matches_oracle(inputs, 9, [3, 8, 9, 10, 300], ridge=(0.0, 1.0), **options)


def test_a_long_expanding_sample_crosses_from_the_dual_to_the_primal():
    inputs = np.random.default_rng(3).normal(size=(220, 6))
    assert_matches_oracle(inputs, 20, [5, 60, 130], expanding=True, gap=2)


def test_a_small_model_on_a_long_expanding_sample_needs_little_memory():
    inputs = np.random.default_rng(3).normal(size=(400, 15))
    job = (inputs, inputs[:, 0], ITSELF, 12, [15])
    solve(*job, expanding=True)  # Compiling allocates too.
    tracemalloc.start()
    solve(*job, expanding=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # A matrix of rows by rows for each window would take 500 MB.
    assert peak < 20e6


def test_one_slow_predictor_whose_features_have_huge_means():
    # Scaled columns reach 1e9. That leaves a plain Gram matrix no correct digit and an SVD only
    # five, so the oracle here works to 60 digits.
    rng = np.random.default_rng(4)
    inputs, targets = 3 + rng.normal(0, 0.02, size=(13, 1)).cumsum(0), rng.normal(size=13)
    columns = oracle.features(inputs, np.append(rng.normal(size=99), 1e-4)[:, None], 1.0)
    assert (np.abs(columns[0]) / columns[:12].std(0)).max() > 1e8
    with decimal.localcontext(prec=60):
        precise = np.vectorize(decimal.Decimal)
        rows = precise(columns)
        centred = rows[:12] - rows[:12].sum(0) / 12
        gram = (rows * 11 / (centred**2).sum(0)) @ rows.T
        table = np.c_[
            gram[:, :12] + precise(0.012 * np.eye(13, 12)), precise(np.r_[targets[:12], 0])
        ]
        for i in range(12):
            table[i + 1 :] -= np.outer(table[i + 1 :, i] / table[i, i], table[i])
    forecasts, _ = solve(columns, targets, ITSELF, 12, [200], [1e-3])
    assert forecasts.item() == pytest.approx(-float(table[12, 12]), rel=1e-9)


def test_a_penalty_far_above_the_data_keeps_its_digits():
    columns = np.random.default_rng(5).normal(1, 1, size=(30, 200)) * 1e-7
    targets = np.random.default_rng(6).normal(size=30)
    for sizes in ([3, 8], [200]):
        forecasts, _ = solve(columns, targets, ITSELF, 8, sizes, rescale=False)
        assert_agrees(
            forecasts[0], oracle.rolling(columns, targets, 8, sizes, RIDGE, rescale=False)[0]
        )


@pytest.mark.parametrize(
    ("train", "target", "ridge", "coefficients"),
    [
        ([[1, 0, 1], [0, 1, 1], [1, 0, 1]], [1, 2, 3], 0.0, [2 / 3, 2 / 3, 4 / 3]),
        ([[1, 0, 1], [0, 1, 1]], [1, 2], 0.5, [0.125, 0.625, 0.75]),
    ],
)
def test_known_coefficients(train, target, ridge, coefficients):
    for test, coefficient in zip(np.eye(3), coefficients, strict=True):
        job = (np.vstack([train, test]), [*target, 0.0], ITSELF, len(train), [3], [ridge])
        assert solve(*job, rescale=False)[0].item() == pytest.approx(coefficient)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("ridge", [0.0, 0.01])
def test_the_kernel_is_the_gaussian_one(ridge, intercept):
    rng = np.random.default_rng(7)
    inputs, targets = rng.normal(size=(40, 3)), rng.normal(size=40)
    inputs[5] = inputs[4]
    distances = ((inputs[:, None] - inputs) ** 2).sum(-1)
    values, vectors = np.linalg.eigh((np.exp(-0.5 * distances) + np.exp(-4.5 * distances)) / 2)
    root = vectors[:, 1:] * np.sqrt(values[1:])
    root[5] = root[4]
    options = {"rescale": False, "intercept": intercept, "gap": 2}
    forecasts, _ = solve(inputs, targets, GaussianKernel((1.0, 3.0)), 11, [11], [ridge], **options)
    assert_agrees(forecasts[0], oracle.rolling(root, targets, 11, [39], [ridge], **options)[0])


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("targets", [1, 2, 5])
def test_targets_share_a_solve_and_weights_rebuild_each_forecast(targets, intercept):
    rng = np.random.default_rng(8)
    inputs, values = rng.normal(size=(40, 3)), rng.normal(size=(40, targets))
    job = (RandomFeatures("fourier", (1.0,), 0), 7, [4, 7, 90], (0.0, 1.0), True, intercept)
    together, _ = solve(inputs, values, *job, return_weights=True)
    for k in range(targets):
        assert_agrees(together[k], solve(inputs, values[:, k], *job)[0][0], 1e-11)
        past = np.lib.stride_tricks.sliding_window_view(values[:-1, k], 7)
        assert_agrees(np.einsum("itsz,ti->tsz", together[targets:], past), together[k])


@pytest.mark.parametrize("ridge", [RIDGE, (0.0, 0.1)])
@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("rescale", [False, True])
def test_many_targets_with_gaps_and_singular_windows(rescale, intercept, ridge):
    rng = np.random.default_rng(9)
    inputs, targets = rng.normal(size=(47, 4)), rng.normal(size=(47, 15))
    inputs[10:13], targets[[8, 30], -1] = inputs[9], np.nan
    weights, sizes = rng.normal(size=(100, 4)), (3, 6, 7, 200)
    model = RandomFeatures("fourier", (1.0,), 0, weights[None])
    problem = Problem(inputs, targets, model, 6, sizes, ridge, rescale, intercept, gap=1)
    assert problem.sums_weights
    outcome, columns = run(problem, 1, device="cpu"), oracle.features(inputs, weights, 1.0)
    for k in (0, 14):
        values = targets[:, k]
        kept = np.array([not np.isnan(values[t : t + 8]).any() for t in range(40)])
        options = {"gap": 1, "rescale": rescale, "intercept": intercept}
        f, norms = oracle.rolling(columns, np.nan_to_num(values), 6, sizes, ridge, **options)
        found, f, y = (
            np.moveaxis(outcome.forecasts[k], -1, 0),
            f[kept],
            values[7:, None, None][kept],
        )
        assert_agrees(found[kept], f)
        assert np.isnan(found[~kept]).all()
        sums = [each.sum(0) for each in (f, f * y, f * y**2, f**2, (f * y) ** 2, (f * y) ** 3)]
        expected = np.stack([*sums, (f * y).min(0), norms[kept].sum(0)], -1)
        np.testing.assert_allclose(outcome.moments[k, :, :, 0], expected, rtol=1e-6)
