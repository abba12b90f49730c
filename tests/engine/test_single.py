import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from ridgeless.engine import single
from ridgeless.engine.cpu.matrix import fourier_design, fourier_matrix
from ridgeless.engine.single import Design, RidgePath


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(single, "_BLOCK_VALUES", 1)
    monkeypatch.setattr(single, "_KEPT_VALUES", 0)
    monkeypatch.setattr(single, "_THINNEST_BLOCK", 4)


def oracle(x, y, penalty, intercept):
    x_mean, y_mean = x.mean(0) * intercept, y.mean(0) * intercept
    if penalty:
        model = Ridge(penalty, fit_intercept=False, solver="svd").fit(x - x_mean, y - y_mean)
        slopes = model.coef_.T
    else:
        slopes = np.linalg.pinv(x - x_mean, rtol=1e-11) @ (y - y_mean)
    return slopes, y_mean - x_mean @ slopes


def problem(kind):
    rng = np.random.default_rng(0)
    rows, columns = {"wide": (13, 30), "square": (13, 13), "edge": (13, 12)}.get(kind, (25, 9))
    x = rng.normal(size=(rows, columns)) + 3
    if kind == "repeated column":
        x[:, 1] = x[:, 0]
    if kind == "dummy":
        x[:, 0] = np.arange(rows) == 3
    if kind == "repeated row":
        x = rng.normal(size=(rows, 40))
        x[1] = x[0]
    return x, rng.normal(size=(rows, 2)) + 1


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("ridge", [(0, 1e-3, 10), (0.1, 1)])
@pytest.mark.parametrize(
    "kind", ["tall", "wide", "square", "edge", "repeated column", "repeated row", "dummy"]
)
def test_path_and_leave_one_out_match_refitting(small_blocks, kind, ridge, intercept):
    x, y = problem(kind)
    before = x.copy()
    path = RidgePath(Design.of(x), y, ridge[0], intercept)
    slopes, intercepts = path.coefficients(ridge)
    errors = np.concatenate(list(path.left_out_errors(ridge)))
    for k, z in enumerate(ridge):
        expected = oracle(x, y, z * len(x), intercept)
        assert_allclose(slopes[:, k], expected[0], atol=1e-7)
        assert_allclose(intercepts[k], expected[1], atol=1e-7)
        for row in (0, 3, len(x) - 1):
            others = np.arange(len(x)) != row
            beta, alpha = oracle(x[others], y[others], z * len(x), intercept)
            assert_allclose(errors[row, k], y[row] - x[row] @ beta - alpha, atol=1e-6)
    assert (x == before).all()


def test_ridgeless_fit_has_minimum_norm():
    x, y = np.array([[1, 0, 1], [0, 1, 1], [1, 0, 1]]), np.array([[1.0], [2], [3]])
    slopes, _ = RidgePath(Design.of(x), y, 0, intercept=False).coefficients([0])
    assert_allclose(slopes.ravel(), [2 / 3, 2 / 3, 4 / 3])


def test_penalty_is_ridge_times_rows():
    x, y = np.array([[1, 0, 1], [0, 1, 1]]), np.array([[1.0], [2]])
    slopes, _ = RidgePath(Design.of(x), y, 0.5, intercept=False).coefficients([0.5])
    assert_allclose(slopes.ravel(), [0.125, 0.625, 0.75])


@pytest.mark.parametrize(("shape", "side"), [((40, 10), "primal"), ((10, 40), "dual")])
def test_planted_answer_survives_a_condition_that_a_gram_matrix_cannot(small_blocks, shape, side):
    rng = np.random.default_rng(1)
    left, right = (np.linalg.qr(rng.normal(size=(n, 10)))[0] for n in shape)
    x, beta = left * np.logspace(0, -9, 10) @ right.T, right @ np.ones((10, 1))
    path = RidgePath(Design.of(x), x @ beta, 0, intercept=False)
    assert (path.side, path.solver) == (side, "svd")
    assert_allclose(path.coefficients([0])[0][:, 0], beta, atol=1e-5)
    assert RidgePath(Design.of(x), x @ beta, 1e-3, intercept=False).solver == "eigh"


def test_large_means_cost_no_digits(small_blocks):
    x, y = problem("tall")
    slopes, _ = RidgePath(Design.of(x + 1e7), y, 0, intercept=True).coefficients([0])
    assert_allclose(slopes[:, 0], oracle(x, y, 0, True)[0], atol=1e-7)


@pytest.mark.parametrize("shape", [(8, 3), (3, 8)])
def test_constant_columns_leave_only_the_mean(shape):
    y = np.arange(shape[0], dtype=float)[:, None]
    path = RidgePath(Design.of(np.full(shape, 0.1)), y, 0, intercept=True)
    slopes, intercepts = path.coefficients([0, 1])
    assert_allclose(slopes, 0, atol=1e-12)
    assert_allclose(intercepts, y.mean())


@pytest.mark.parametrize("rows", [1, 5, 16, 31, 32, 33, 100, 2100])
def test_fourier_matrix_matches_numpy(rows):
    rng = np.random.default_rng(rows)
    inputs, weights = rng.normal(size=(rows, 3)), 5 * rng.normal(size=(70, 3))
    features = fourier_matrix(inputs, weights, 2.0)
    assert_allclose(features[:, 0::2], 2 * np.sin(inputs @ weights.T), atol=1e-13)
    assert_allclose(features[:, 1::2], 2 * np.cos(inputs @ weights.T), atol=1e-13)


def test_any_block_of_a_design_is_part_of_the_whole():
    design = fourier_design(np.random.default_rng(0).normal(size=(9, 2)), 11, 1.0, seed=3)
    whole = design.block(slice(None), slice(None))
    assert_allclose(design.block(slice(2, 7), slice(3, 8)), whole[2:7, 3:8], atol=1e-14)


@pytest.mark.parametrize(("rows", "size"), [(40, 100_000), (100_000, 40)])
def test_a_large_matrix_is_never_held(small_blocks, monkeypatch, rows, size):
    monkeypatch.setattr(single, "_THINNEST_BLOCK", 1000)
    inputs = np.random.default_rng(0).normal(size=(rows, 3))
    design = fourier_design(inputs, size, 1.0, seed=0)
    design.block(slice(1), slice(1))  # compiles
    tracemalloc.start()
    path = RidgePath(design, inputs[:, :1], 0.1, intercept=True)
    sum(errors.sum() for errors in path.left_out_errors([0.1, 1]))
    design.times(path.coefficients([0.1])[0][:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * size * 8 / 4
