import numpy as np
import pytest
from numpy.testing import assert_allclose

from ridgeless.engine.factorise import GramPath, factorise, solve_once


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_batch_matches_direct_solves(library):
    place = pytest.importorskip(library).asarray
    rng = np.random.default_rng(0)
    x, y, penalties = rng.normal(size=(2, 30, 5)), rng.normal(size=(30, 3)), [0, 0.5, 40]
    path = GramPath(place(x.mT @ x))
    slopes = path.coefficients(place(x.mT @ y), penalties)
    leverages = path.leverages(place(x), penalties)
    for k, penalty in enumerate(penalties):
        hat = np.linalg.solve(x.mT @ x + penalty * np.eye(5), x.mT)
        assert_allclose(slopes[:, :, k], hat @ y, atol=1e-12)
        assert_allclose(leverages[:, :, k], np.einsum("bij,bji->bi", x, hat))


def test_an_empty_column_gets_no_weight_and_is_reported():
    x = np.array([[1.0, 0], [2, 0]])
    path = GramPath(x.T @ x)
    assert_allclose(path.coefficients(x.T @ [[3.0], [6]], [0]).ravel(), [3, 0])
    assert not path.is_accurate(0)
    assert path.is_accurate(0.01)
    assert path.is_accurate(0, known_zeros=1)


@pytest.mark.parametrize("threaded", [False, True])
def test_a_cholesky_factor_solves_every_nested_model(threaded):
    rng = np.random.default_rng(2)
    x, y = rng.normal(size=(30, 8)), rng.normal(size=(30, 1))
    factor = factorise(x.T @ x, 0.5, threaded=threaded)
    nested = factor.nested_coefficients(x.T @ y, [3, 8])
    for found, size in zip(nested.T, [3, 8], strict=True):
        augmented = np.vstack([x[:, :size], 0.5**0.5 * np.eye(size)])
        expected = np.linalg.lstsq(augmented, np.pad(y[:, 0], (0, size)))[0]
        np.testing.assert_allclose(found, np.pad(expected, (0, 8 - size)), atol=1e-12)
    np.testing.assert_allclose(factor.coefficients(x.T @ y)[:, 0], expected, atol=1e-12)
    np.testing.assert_allclose(solve_once(x.T @ x, x.T @ y, 0.5)[:, 0], expected, atol=1e-12)
    assert factorise(np.diag([4.0, -1e-3]), 1e-6, threaded=threaded) is None
