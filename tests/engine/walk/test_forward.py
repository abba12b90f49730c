"""The walk forward against a plain loop, and its splitter and rivals against scikit-learn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import ridgeless as rl
from ridgeless.engine.walk import rivals
from ridgeless.engine.walk.forward import DatedRows, Schedule, walk_forward
from ridgeless.engine.walk.names import RIVALS
from ridgeless.machine.options import Machine


def make_rows(periods=60, assets=3, gaps=0.1):
    rng = np.random.default_rng(0)
    inputs = rng.normal(2, 3, (periods * assets, 4))
    target = 0.3 * inputs[:, 0] + rng.normal(size=len(inputs))
    inputs[rng.random(inputs.shape) < gaps] = np.nan
    target[rng.random(len(target)) < gaps] = np.nan
    dates = pd.period_range("2000-01", periods=periods, freq="M")
    return DatedRows(inputs, target, np.repeat(np.arange(periods), assets), dates, list("abcd"))


class Counting(RegressorMixin, BaseEstimator):
    fits = 0
    fails_from = np.inf

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, X, y):
        if len(y) >= Counting.fails_from:
            raise ZeroDivisionError("no luck")
        Counting.fits += 1
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_ + self.shift)


@pytest.mark.parametrize(("window", "refit", "delay"), [(None, 1, 1), (15, 7, 4)])
def test_it_equals_a_plain_loop(window, refit, delay):
    rows = make_rows()
    found = walk_forward(Ridge(20), rows, Schedule(20, refit, delay, window))
    table = pd.DataFrame(rows.inputs)
    expected = np.full(len(table), np.nan)
    for now in range(20, 60):
        if (now - 20) % refit == 0:
            age = now - delay - rows.period
            train = (age >= 0) & (age < (window or 99)) & np.isfinite(rows.target)
            scaled = ((table - table[train].mean()) / table[train].std(ddof=0)).fillna(0)
            model = Ridge(20).fit(scaled[train], rows.target[train])
        expected[rows.period == now] = model.predict(scaled[rows.period == now])
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("model", [*RIVALS, ExtraTreesRegressor(3)], ids=str)
def test_no_model_sees_the_future_and_each_finds_a_line(model):
    rows = make_rows()
    schedule = Schedule(40, 20, 3)
    found = walk_forward(model, rows, schedule)
    kept = rows.period <= 50
    altered = replace(
        rows,
        inputs=np.where(rows.period[:, None] > 45, 9.0, rows.inputs)[kept],
        target=np.where(rows.period > 37, 9.0, rows.target)[kept],
        period=rows.period[kept],
    )
    again = walk_forward(model, altered, schedule, Machine(threads=1))
    np.testing.assert_allclose(again[: 46 * 3], found[: 46 * 3], atol=1e-12)
    if model != "historical_mean":
        assert pd.Series(found).corr(pd.Series(rows.inputs[:, 0])) > 0.5


def test_a_failure_names_its_date_and_the_run_resumes(tmp_path, monkeypatch):
    rows = make_rows(assets=1, gaps=0)
    schedule = Schedule(20, 10, 1)
    machine = Machine(checkpoint=tmp_path, threads=1)

    def fits(model, rows=rows):
        Counting.fits = 0
        return walk_forward(model, rows, schedule, machine), Counting.fits

    monkeypatch.setattr(Counting, "fails_from", 40)
    with pytest.raises(rl.InputError, match=r"Counting failed at 2003-05.*no luck"):
        fits(Counting())
    monkeypatch.undo()
    resumed, count = fits(Counting())
    assert count == 2
    np.testing.assert_array_equal(resumed, walk_forward(Counting(), rows, schedule))
    assert fits(Counting())[1] == 0
    assert fits(Counting(1.0))[1] == 4
    assert fits(Counting(), replace(rows, target=rows.target + 1))[1] == 4
    for function in (lambda X: X + 1, lambda X: X + 2):
        assert fits(make_pipeline(FunctionTransformer(function), Counting()))[1] == 4
    with pytest.raises(rl.InputError, match="failed at 2001-09: its forecast is not a number"):
        fits(Counting(np.nan))


def test_a_checkpoint_is_passed_over_once_a_users_own_code_changes(tmp_path):
    source = """
class Base:
    def fit(self, X, y):
        return self
    def predict(self, X):
        return X[:, 0] * 0 + level() + {}
class Model(Base):
    pass
def level():
    return LEVEL
LEVEL = {}
"""
    machine = Machine(checkpoint=tmp_path, threads=1)
    for added, level in ((0, 1), (0, 2), (10, 2)):
        notebook = {"__name__": "notebook"}
        exec(source.format(added, level), notebook)
        found = walk_forward(notebook["Model"](), make_rows(), Schedule(20, 20, 1), machine)
        assert found[-1] == added + level


def test_a_pipeline_may_pick_columns_by_name():
    rows = make_rows()
    picked = make_pipeline(make_column_transformer(("passthrough", ["b"])), Ridge())
    alone = replace(rows, inputs=rows.inputs[:, 1:2])
    schedule = Schedule(20, 20, 1)
    expected = walk_forward(Ridge(), alone, schedule)
    np.testing.assert_allclose(walk_forward(picked, rows, schedule), expected)


def test_purging_drops_targets_that_reach_the_test():
    rows = np.zeros((10, 1))
    both_sides = rl.PurgedSplit(5, horizon=3, walk_forward=False)
    train, test = list(both_sides.split(rows))[2]
    assert (train.tolist(), test.tolist()) == ([0, 1, 8, 9], [4, 5])
    dates = pd.date_range("2020-01-31", periods=10, freq="ME")
    panel = pd.DataFrame(index=pd.MultiIndex.from_product([["A", "B"], dates]))
    train, test = next(rl.PurgedSplit(3, horizon=3).split(panel))
    assert (train.tolist(), test.tolist()) == ([0, 1, 10, 11], [4, 5, 14, 15])
    with pytest.raises(rl.InputError, match="10 dates are too few"):
        next(rl.PurgedSplit(5, horizon=9).split(rows))


def test_a_search_inside_a_pipeline_is_told_the_dates_and_the_horizon():
    sizes = []

    def score(model, X, y):
        sizes.append((model.rows_, len(y)))
        return 0.0

    class Sized(Counting):
        def fit(self, X, y):
            self.rows_ = len(y)
            return super().fit(X, y)

    search = GridSearchCV(Sized(), {"shift": [0]}, cv=rl.PurgedSplit(1), scoring=score)
    walk_forward(make_pipeline(StandardScaler(), search), make_rows(gaps=0), Schedule(43, 99, 4))
    assert sizes == [(17 * 3, 20 * 3)]


def test_the_paths_equal_separate_fits():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(50, 4)) @ rng.normal(size=(4, 4))
    X -= X.mean(axis=0)
    y = X[:, 0] + rng.normal(size=50)
    y -= y.mean()
    for path, model, place in [
        (rivals.principal_component_slopes, make_pipeline(PCA(2), LinearRegression()), 1),
        (rivals.partial_least_squares_slopes, PLSRegression(3, scale=False), 2),
        (rivals.ridge_slopes, Ridge(50 * X.var(axis=0).mean()), 6),
    ]:
        np.testing.assert_allclose(X @ path(X, y)[:, place], model.fit(X, y).predict(X), atol=1e-8)
    alone = [LinearRegression().fit(X[:, [k]], y).predict(X[:, [k]]) for k in range(4)]
    np.testing.assert_allclose(X @ rivals.combination_slopes(X, y)[:, 0], np.mean(alone, axis=0))


def test_a_cluster_gives_the_same_forecasts():
    from distributed import Client

    rows = make_rows()
    schedule = Schedule(20, 10, 2)
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        found = walk_forward("ridge", rows, schedule, Machine(client=client))
    np.testing.assert_array_equal(found, walk_forward("ridge", rows, schedule))


@pytest.mark.filterwarnings("error")
def test_the_lasso_converges_on_a_short_sample_of_nearly_collinear_predictors():
    rng = np.random.default_rng(0)
    predictors = rng.normal(size=(14, 1)) + 0.1 * rng.normal(size=(14, 15))
    predictors -= predictors.mean(axis=0)
    target = rng.normal(size=14)
    target -= target.mean()
    errors = target[:, None] - predictors @ rivals.lasso_slopes(predictors, target)
    assert (np.diff((errors**2).sum(axis=0)) <= 0).all()
