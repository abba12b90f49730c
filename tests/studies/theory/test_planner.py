import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import ridgeless as rl

WINDOW, BEST_R2, GAMMA = 60, 0.3, 1.5


@pytest.fixture(scope="module")
def data():
    months = pd.period_range("1980-01", periods=301, freq="M")
    values = np.random.default_rng(0).normal(size=(301, 3))
    return pd.Series(values[:, 0], months), pd.DataFrame(values[:, 1:], months)


@pytest.fixture(scope="module")
def plan(data):
    options = {"window": WINDOW, "gamma": GAMMA, "draws": 1, "scale_predictors": False}
    return rl.theory.plan(*data, BEST_R2, sizes=[6, 20, 100, 400], **options)


@pytest.mark.parametrize("size", [6, 20, 400])
def test_predictions_match_regressions_in_the_assumed_world(data, plan, size):
    rng, rows = np.random.default_rng(1), data[1].to_numpy()[:-1]
    values, vectors = np.linalg.eigh(np.exp(-(GAMMA**2) / 2 * cdist(rows, rows) ** 2))
    root = vectors * np.sqrt(values.clip(0) * BEST_R2)
    features = rl.RandomFourierFeatures(size, gamma=GAMMA).fit_transform(rows) * np.sqrt(size / 2)
    penalties = plan.table.optimal_ridge[size] * WINDOW * np.array([1, 0.4, 2.5])
    moments = []
    for _ in range(800):
        truth, seen = root @ rng.normal(size=len(rows)), rng.integers(len(rows), size=WINDOW)
        x, y = features[seen], truth[seen] + np.sqrt(1 - BEST_R2) * rng.normal(size=WINDOW)
        duals = np.linalg.solve(x @ x.T + penalties[:, None, None] * np.eye(WINDOW), y)
        forecasts = duals @ x @ features.T
        moments.append(((forecasts * truth).mean(axis=1), (forecasts**2).mean(axis=1)))
    expected, leverage = np.mean(moments, axis=0)
    r2, sharpe = 2 * expected - leverage, expected / np.sqrt(expected**2 + leverage)
    assert r2.argmax() == 0
    assert plan.table.r2[size] == pytest.approx(r2[0], rel=0.08)
    assert plan.table.sharpe[size] == pytest.approx(sharpe[0], rel=0.05)


def test_the_table_rises_to_its_limit(plan):
    table = plan.table
    assert table.sharpe.is_monotonic_increasing
    assert 0.98 < table.share_of_limit[400] < table.share_of_limit[np.inf] == 1
    assert table.share_of_limit[20] < 0.95 and plan.enough_features == 100
    assert np.allclose(table.sharpe_annual, table.sharpe * 12**0.5)
    assert np.allclose(table.periods_to_detect, 7.849 / table.sharpe**2, atol=1.1)


def test_assumptions_go_with_the_numbers(plan, tmp_path):
    for shown in (repr(plan), plan.report(tmp_path / "plan.html").read_text(encoding="utf-8")):
        assert "100 features reach 95%" in shown
        assert "This is assumed, not measured" in " ".join(shown.split())


def test_too_small_a_grid_is_said_to_fall_short(data):
    small = rl.theory.plan(*data, BEST_R2, sizes=2)
    assert small.enough_features is None
    assert "None of these sizes reaches 95%" in small.summary()


@pytest.mark.parametrize("gamma", [1e-6, 1e3])
def test_a_flat_or_a_blind_kernel_still_has_a_plan(data, gamma):
    table = rl.theory.plan(*data, 0.01, sizes=[3, 100, 400], gamma=gamma, draws=1).table
    assert table.share_of_limit.between(0.01, 1.001).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"best_r2": 2}, "best_r2 must be a fraction between 0 and 1, such as 0.02"),
        ({"window": 120}, "Choose a window of at most 66"),
        ({"sizes": 10**9}, "the planner takes 1,000,000 at most"),
        ({"gamma": [1, 2]}, "takes one gamma"),
    ],
)
def test_bad_settings_are_named(data, options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.theory.plan(*data, **{"best_r2": 0.02} | options)
