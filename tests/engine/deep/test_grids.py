import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from ridgeless.engine.deep import grid_kernel
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.grids import fit_grids, grid_outputs
from ridgeless.engine.deep.ranked import ranked_blocks, ranked_maker

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(600, 4)), RNG.normal(size=(600, 2))


def test_a_grid_is_ridge_on_the_indicators_of_its_cells():
    binned = (3 * np.abs(X.T)).astype(np.uint8, order="C")
    residuals, slopes = NOISE.T.astype("f4", order="C"), np.zeros((1, 2, 4), "f4")
    scratch = (np.empty(600, "u1"), np.empty((4, 33, 2), "f4"), np.empty(33, "f4"), np.zeros(4))
    grid = np.array([[[2, 1], [0, 3]]])
    grid_kernel.refit(
        (binned, residuals, 500), (5.0, 1.0), grid, slopes, (*scratch, np.zeros(4, int))
    )
    cells = np.eye(4)[2 * (binned[2] > 1) + (binned[0] > 3)]
    peer = Ridge(5, fit_intercept=False).fit(cells[:500], NOISE[:500])
    assert_allclose(slopes[0], peer.coef_, atol=1e-5)
    assert_allclose(residuals.T, NOISE - peer.predict(cells), atol=1e-5)


def test_stored_thresholds_repeat_the_outputs_for_new_rows():
    x = np.c_[X[:, :3], X[:, 3].round()]
    y = (x[:, :2] > 0.5) * x[:, 3:] + NOISE / 10
    grids, fits = fit_grids(x, y, [400, 500], 0, Device())
    for count, fit in zip([400, 500], fits, strict=True):
        found = grid_outputs(grids, fit.slopes, x[count:], Device()) + fit.intercepts
        assert_allclose(found, fit.outputs[count:], atol=1e-5)
        assert np.std(found - y[count:]) < 0.4 * y.std()


def test_a_training_rows_output_does_not_hold_its_own_target():
    grids, [fit] = fit_grids(X, NOISE, [600], 0, Device())
    fitted = grid_outputs(grids, fit.slopes, X, Device())
    left_out, own = (np.corrcoef(v[:, 0], NOISE[:, 0])[0, 1] for v in (fit.outputs, fitted))
    assert abs(left_out) < 0.12 < 0.4 < own


def test_ranked_features_barely_change_when_a_column_is_skewed():
    features = []
    for table in (X, np.exp(X)):
        _, block = ranked_blocks(table, np.ones(4), seed=0)
        features.append(ranked_maker(block, table, Device())(slice(0, 600), "float64"))
    assert np.abs(features[0] - features[1]).mean() < 0.01
    assert_allclose(features[0][:, :4].std(axis=0), 1, atol=0.05)
