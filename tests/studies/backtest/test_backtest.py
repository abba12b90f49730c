"""`rl.backtest` against the oracle, and what it knows when."""

from itertools import product

import numpy as np
import oracle
import pandas as pd
import pytest
import xarray as xr
from oracle import UNSCALED, assert_agrees, sample

import ridgeless as rl

pytestmark = pytest.mark.filterwarnings("error")

GRID = {"window": 8, "sizes": [3, 8, 30], "ridge": [0.0, 0.1, 100.0]}
WEIGHTS = np.random.default_rng(1).normal(size=(2, 30, 3))
SMALL = {"window": 8, "sizes": [4, 20], "ridge": [0.1, 10], "draws": 2}
LATE = {"horizon": 3, "execution_lag": 2}


def pairs(
    returns, predictors, scale_returns=True, scale_predictors=True, horizon=1, execution_lag=0
):
    """Inputs, targets and their first months, from one decision month at a time."""
    r, x, rows = returns.to_numpy(), predictors.to_numpy(), []
    start = 36 if scale_predictors else 11 if scale_returns else 0
    for now in range(start, len(r) - horizon - execution_lag):
        first = now + 1 + execution_lag
        unit = np.sqrt(horizon * np.mean(r[now - 11 : now + 1] ** 2)) if scale_returns else 1
        deviation = x[: now + 1].std(axis=0, ddof=1) if scale_predictors else 1
        rows.append((x[now] / deviation, r[first : first + horizon].sum() / unit, first))
    inputs, targets, months = map(np.array, zip(*rows, strict=True))
    return inputs, targets, returns.index[months]


def expected(inputs, targets, gamma, activation="fourier", **options):
    turns = (np.roll(gamma, -draw) for draw in range(len(WEIGHTS)))
    columns = (oracle.features(inputs, w, next(turns), activation) for w in WEIGHTS)
    return np.mean([oracle.rolling(c, targets, **GRID, **options) for c in columns], axis=0)


def dated(freq, rows):
    index = pd.date_range("2000-01-01", periods=rows, freq=freq)
    return [table.set_axis(index) for table in sample(rows)]


@pytest.mark.parametrize("switches", list(product([True, False], repeat=4)))
def test_every_switch(switches):
    data, (*scalings, rescale, intercept) = sample(60), switches
    names = ("scale_returns", "scale_predictors", "scale_features", "intercept")
    options = dict(zip(names, switches, strict=True))
    study = rl.backtest(*data, **GRID, weights=WEIGHTS, gamma=0.7, **options)
    inputs, targets, months = pairs(*data, *scalings)
    forecasts, norms = expected(inputs, targets, 0.7, rescale=rescale, intercept=intercept)
    assert_agrees(study.forecasts, forecasts)
    assert_agrees(study.returns, targets[8:])
    np.testing.assert_allclose(study.ensemble["beta_norm_sq"], norms.mean(0), rtol=1e-6)
    assert study.forecasts.indexes["time"].equals(months[8:])


@pytest.mark.parametrize(("horizon", "lag"), [(1, 0), (3, 0), (1, 2), (3, 2)])
@pytest.mark.parametrize("expanding", [False, True])
def test_horizon_lag_and_expanding_windows(horizon, lag, expanding):
    data, gap = sample(75), horizon - 1 + lag
    timing = {"horizon": horizon, "execution_lag": lag}
    study = rl.backtest(*data, **GRID, weights=WEIGHTS, expanding=expanding, **timing)
    inputs, targets, months = pairs(*data, **timing)
    distances = [np.linalg.norm(inputs[i] - inputs[j]) for i in range(8) for j in range(i)]
    assert study.settings.gamma == pytest.approx(3 / np.median(distances))
    forecasts, _ = expected(inputs, targets, study.settings.gamma, gap=gap, expanding=expanding)
    assert_agrees(study.forecasts, forecasts, 1e-7)
    assert study.forecasts.indexes["time"].equals(months[8 + gap :])
    ends = range(8, len(targets) - gap)
    assert_agrees(study.history["historical_mean"], [targets[:end].mean() for end in ends])
    assert_agrees(study.history["trailing_mean"], [targets[end - 8 : end].mean() for end in ends])
    assert_agrees(study.history["period_return"], data[0][months[8 + gap :]])
    assert_agrees(study.history["volatility"] * horizon**0.5, study.return_scale)


@pytest.mark.parametrize(("features", "gamma"), [("relu", 1), ("tanh", 0.5), ("fourier", [0.3, 2])])
def test_other_activations_and_a_mixture(features, gamma):
    data = sample(60)
    study = rl.backtest(*data, **GRID, weights=WEIGHTS, gamma=gamma, features=features)
    assert_agrees(study.forecasts, expected(*oracle.scaled_pairs(*data), gamma, features)[0], 1e-6)


@pytest.mark.parametrize("features", ["linear", np.cbrt, lambda x: x.cumsum(0)])
def test_the_predictors_themselves_and_a_users_map(features):
    data = sample(60)
    study = rl.backtest(*data, features=features, ridge=0.1, draws=5)
    inputs, targets = oracle.scaled_pairs(*data)
    columns = inputs if features == "linear" else features(inputs)
    assert_agrees(
        study.forecasts, oracle.rolling(columns, targets, 12, study.settings.sizes, [0.1])[0]
    )
    assert (study.settings.draws, study.settings.sizes[-1]) == (1, 3)


def test_a_random_map_gets_a_generator_for_each_draw():
    def projected(inputs, rng):
        return np.tanh(inputs @ rng.normal(size=(3, 20)))

    first, again = (rl.backtest(*sample(60), **SMALL, features=projected) for _ in range(2))
    xr.testing.assert_identical(first.metrics, again.metrics)
    assert (first.metrics["sharpe"].std("draw") > 0).all()


def test_slow_predictors_at_little_shrinkage_keep_double_precision():
    data = sample(55, persistence=0.999)
    weights = np.random.default_rng(2).normal(size=(1, 3000, 3))
    options = {"sizes": 6000, "ridge": 1e-3, "gamma": 2, "scale_features": False}
    study = rl.backtest(*data, weights=weights, **options, **UNSCALED)
    inputs, targets, _ = pairs(*data, False, False)
    columns = oracle.features(inputs, weights[0], 2)
    assert_agrees(
        study.forecasts, oracle.rolling(columns, targets, 12, [6000], [1e-3], rescale=False)[0]
    )


KINDS = [
    {"sizes": [4, 20], "draws": 2},
    {"sizes": [4, 6], "draws": 1, "expanding": True, "intercept": True},
    {"sizes": 20, "draws": 1, "features": "relu"},
    {"features": "linear"},
    {"features": "kernel"},
    {"features": lambda x: x.cumsum(0)},
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("freq", "rows"), [("QE", 50), ("ME", 80), ("W-FRI", 200), ("B", 830)])
def test_altering_the_future_moves_no_forecast_made_before_it(kind, freq, rows):
    data, now = dated(freq, rows), rows - 15
    altered = [table.copy() for table in data]
    for table in altered:
        table.iloc[now + 1 :] = 5 * table.iloc[now + 1 :] + 0.01
    before, after = (rl.backtest(*tables, window=8, **LATE, **kind) for tables in (data, altered))
    made = slice(None, data[0].index[now + 3])
    for field in ("forecasts", "return_scale"):
        xr.testing.assert_equal(*(getattr(s, field).sel(time=made) for s in (before, after)))
    following = data[0].index[now + 4]
    assert (before.forecasts.sel(time=following) != after.forecasts.sel(time=following)).any()
    assert before.settings == after.settings


def test_return_weights_rebuild_a_forecast_from_the_lags_that_they_name():
    study = rl.backtest(*sample(80), **SMALL, **LATE, return_weights=True)
    lags = study.return_weights["lag"].values
    assert lags.tolist() == list(range(5, 13))
    assert_agrees(
        study.return_weights.values[-1] @ study.returns.values[-1 - lags], study.forecasts[-1]
    )


def test_several_assets_equal_one_at_a_time_and_survive_saving(tmp_path):
    returns, predictors = sample(70, assets=2)
    rl.backtest(returns, predictors, **SMALL, **LATE).save(tmp_path / "study.nc")
    both = rl.load(tmp_path / "study.nc")
    alone = rl.backtest(returns["r1"], predictors, **SMALL, **LATE)
    for field in ("forecasts", "metrics", "ensemble", "market", "history"):
        xr.testing.assert_allclose(
            getattr(both, field).sel(asset="r1", drop=True), getattr(alone, field)
        )
    assert both.settings == alone.settings


def test_month_starts_in_tokyo_join_month_ends_and_keep_their_labels():
    returns, predictors = sample(60)
    starts = returns.index.to_timestamp().tz_localize("Asia/Tokyo")
    ends = predictors.to_timestamp(how="end")
    study = rl.backtest(returns.set_axis(starts)[::-1], ends, **SMALL)
    np.testing.assert_array_equal(
        study.forecasts, rl.backtest(returns, predictors, **SMALL).forecasts
    )
    assert study.forecasts.indexes["time"].equals(starts[45:])


def test_an_empty_stray_row_is_dropped_and_the_inputs_are_untouched():
    returns, predictors = dated("MS", 60)
    stray = returns.reindex(returns.index.union([pd.Timestamp("2002-02-07")]))
    kept = stray.copy()
    assert len(rl.backtest(stray, predictors, **SMALL).returns) == 15
    pd.testing.assert_series_equal(stray, kept)


@pytest.mark.parametrize(
    ("freq", "per_year", "window"),
    [("QE", 4, 12), ("ME", 12, 12), ("W", 52, 52), ("B", 252, 63), ("D", 365, 63)],
)
def test_the_dates_set_the_annualisation_and_the_window(freq, per_year, window):
    returns, predictors = dated(freq, 80)
    study = rl.backtest(returns, predictors, features="linear", **UNSCALED)
    held = returns[window + 1 :]
    assert float(study.market["sharpe"]) == pytest.approx(held.mean() / held.std() * per_year**0.5)


def test_expanding_windows_have_lighter_defaults():
    settings = rl.backtest(*sample(55), expanding=True).settings
    assert (settings.sizes[-1], settings.draws, settings.ridge[-1]) == (160, 8, 10)


def test_the_defaults_find_a_signal_among_eight_fast_predictors():
    returns, predictors = sample(1000, predictors=8)
    returns += 0.04 * np.sin(predictors["x3"]).shift(1, fill_value=0)
    # Fewer draws and sizes than the default only add noise.
    found, blind = (
        rl.backtest(returns, predictors, sizes=12_000, draws=3, gamma=g) for g in ("auto", 2)
    )
    assert found.headline["alpha_t_hac"] > 3
    assert blind.headline["alpha_t_hac"] < 1.96


LEAKS = {
    "the next return": lambda r: r.shift(-1),
    "a noisy copy": lambda r: -100 * r.shift(-1) + np.random.default_rng(3).normal(0, 2, len(r)),
    "its sign": lambda r: np.sign(r.shift(-1)),
    "the next price": lambda r: (1 + r).cumprod().shift(-1),
    "the return after": lambda r: r.shift(-2),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_predictor_from_the_future_is_named(leak):
    returns, predictors = sample(150)
    predictors = predictors.assign(oops=LEAKS[leak](returns))[:-2]
    with pytest.warns(rl.RidgelessWarning, match="'oops' looks like the future.*lag the predictor"):
        assert rl.backtest(returns, predictors, features="linear").suspects == ("oops",)


@pytest.mark.parametrize("rows", [20, 40, 300])
def test_honest_predictors_raise_no_warning(rows):
    returns, predictors = sample(rows, predictors=40, persistence=0.98)
    smooth = predictors["x0"] / 100 + returns / 100
    for target in (returns, smooth):
        own = {"past": target, "price": (1 + target).cumprod(), "pegged": 1.0}
        own["momentum"] = target.rolling(12, min_periods=1).sum()
        rl.backtest(target, predictors.assign(**own), features="linear", **UNSCALED)


def test_the_papers_predictors_raise_no_warning(data_folder):
    data = rl.datasets.welch_goyal(next((data_folder / "welch_goyal").glob("*2020*")))
    for horizon in (1, 12, 60):
        assert not rl.backtest(
            data.returns, data.predictors, features="linear", horizon=horizon
        ).suspects
