import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ridgeless as rl


def wave(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    return x, 5 + np.sin(2 * x[:, 0]) + 0.3 * rng.normal(size=rows)


@pytest.mark.parametrize("estimator", [rl.RandomFourierFeatures(), rl.RandomFeatureRidge(100)])
def test_every_estimator_check_runs_and_passes(estimator, failed_checks):
    assert failed_checks(estimator) == []


def test_bandwidth_convention():
    points = np.array([[0.0, 0], [0.6, 0.8]])
    ours = rl.RandomFourierFeatures(100_000, gamma=1).fit_transform(points)
    theirs = RBFSampler(gamma=0.5, n_components=100_000, random_state=0).fit_transform(points)
    assert ours[0] @ ours[1] == pytest.approx(0.6065, abs=0.01)
    assert theirs[0] @ theirs[1] == pytest.approx(0.6065, abs=0.01)
    assert ours[0] @ ours[0] == pytest.approx(1)


def test_a_seed_gives_the_backtests_features():
    x, y = wave(14)
    months = pd.period_range("2000-01", periods=14, freq="M")
    plain = {"scale_returns": False, "scale_predictors": False, "scale_features": False}
    data = pd.Series(y, months), pd.DataFrame(x, months)
    study = rl.backtest(*data, window=12, sizes=41, ridge=0.5, draws=1, seed=7, **plain)
    model = rl.RandomFeatureRidge(41, ridge=0.5 * 2 / 41, fit_intercept=False, random_state=7)
    forecast = model.set_params(gamma="auto").fit(x[:12], y[1:13]).predict(x[12:13])
    assert model.gamma_ == pytest.approx(study.settings.gamma)
    assert_allclose(forecast, study.forecasts.values.ravel(), rtol=1e-9)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize(("rows", "size", "side"), [(200, 30, "primal"), (60, 301, "dual")])
def test_penalty_choice_matches_ridgecv(rows, size, side, intercept):
    x, y = wave(rows)
    model = rl.RandomFeatureRidge(size, fit_intercept=intercept).fit(x, y)
    features = rl.RandomFourierFeatures(size).fit(x)
    peer = RidgeCV(np.array(model.ridge) * rows, fit_intercept=intercept, store_cv_results=True)
    peer.fit(features.transform(x), y)
    assert (model.side_, model.solver_) == (side, "eigh")
    assert min(model.ridge) < model.ridge_ < max(model.ridge) or not intercept
    assert model.ridge_ * rows == pytest.approx(peer.alpha_)
    assert_allclose(list(model.loo_mse_.values()), peer.cv_results_.mean(axis=0), rtol=1e-6)
    new, _ = wave(20, seed=1)
    assert_allclose(model.predict(new), peer.predict(features.transform(new)), rtol=1e-8)


def test_ridge_zero_is_the_minimum_norm_fit_even_with_repeated_rows():
    x, y = wave(20)
    x[1] = x[0]
    model = rl.RandomFeatureRidge(100, ridge=0, fit_intercept=False).fit(x, y)
    features = rl.RandomFourierFeatures(100).fit_transform(x)
    assert_allclose(model.coef_, np.linalg.pinv(features, rtol=1e-12) @ y, atol=1e-9)
    assert (model.solver_, model.loo_mse_) == ("svd", {})


def test_several_targets_match_ridge():
    x, y = wave(50)
    targets = np.column_stack([y, x[:, 1]])
    model = rl.RandomFeatureRidge(20, ridge=0.01).fit(x, targets)
    peer = Ridge(0.01 * 50).fit(rl.RandomFourierFeatures(20).fit_transform(x), targets)
    assert_allclose(model.coef_, peer.coef_, atol=1e-10)
    assert_allclose(model.intercept_, peer.intercept_)


def test_grid_search_over_a_pipeline_finds_the_wave():
    x, y = wave(300)
    pipeline = make_pipeline(StandardScaler(), rl.RandomFeatureRidge(200))
    search = GridSearchCV(pipeline, {"randomfeatureridge__gamma": [1e-3, 1, 50]}, cv=3)
    search.fit(x * [1, 1e3, 1e-3], y)
    assert search.best_params_ == {"randomfeatureridge__gamma": 1}
    assert search.best_score_ > 0.7


def test_pandas_output_has_named_columns():
    frame = pd.DataFrame(wave(5)[0], index=list("abcde"), columns=list("xyz"))
    features = rl.RandomFourierFeatures(3).set_output(transform="pandas").fit_transform(frame)
    assert list(features.index) == list("abcde")
    assert list(features) == [f"randomfourierfeatures{i}" for i in range(3)]


def test_automatic_gamma():
    x, _ = wave(50)
    assert rl.RandomFourierFeatures().fit(x).gamma_ == pytest.approx(1 / np.median(pdist(x)))
    rare = np.zeros((1000, 1))
    rare[1] = 6
    assert rl.RandomFourierFeatures(gamma="auto").fit(rare).gamma_ == 0.5


def test_without_a_seed_the_fitted_features_still_repeat():
    x, _ = wave(5)
    first, second = (rl.RandomFourierFeatures(4, random_state=None).fit(x) for _ in range(2))
    assert (first.transform(x) == first.transform(x)).all()
    assert (first.transform(x) != second.transform(x)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 0}, "n_components must be a whole number of at least 1; got 0"),
        ({"gamma": "scale"}, "\"auto\" or one positive number; got 'scale'"),
        ({"gamma": [1, 2]}, "To compare several, use GridSearchCV"),
        ({"gamma": 1e12}, "the sines would be rounding noise"),
        ({"ridge": [1, -1]}, "ridge must hold finite numbers from 0"),
        ({"fit_intercept": "no"}, "fit_intercept must be True or False"),
        ({"random_state": -1}, "random_state must be a whole number"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.RandomFeatureRidge(**options).fit(*wave(10))
