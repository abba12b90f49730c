"""Backtests and forecasts of assets that start, stop and have gaps."""

import numpy as np
import oracle
import pandas as pd
import pytest
import xarray as xr
from oracle import UNSCALED, assert_agrees, ragged, sample, unbroken

import ridgeless as rl
from ridgeless.studies import solving

pytestmark = pytest.mark.filterwarnings("error")

SMALL = {"window": 6, "sizes": [3, 6, 40], "ridge": [0.0, 0.1, 10.0], "draws": 2}
FIXED = SMALL | {"gamma": 0.8}
FIELDS = ("forecasts", "returns", "return_scale", "history")
VARIANTS = [
    {},
    {"horizon": 3, "execution_lag": 2, "intercept": True},
    {"expanding": True, "gamma": "auto", "sizes": [3, 10]},
    {"execution_lag": 2, "scale_features": False, **UNSCALED},
]


def assert_equals_alone(study, asset, parts):
    """`parts` are the backtests of the asset's unbroken stretches."""
    own = study.select([list(study.returns.indexes["asset"]).index(asset)])
    for field in FIELDS:
        found = getattr(own, field).squeeze("asset", drop=True).dropna("time")
        expected = xr.concat([getattr(part, field) for part in parts], "time")
        xr.testing.assert_allclose(found.drop_vars("gamma", errors="ignore"), expected, 1e-7)
    if len(parts) == 1:
        for field in ("metrics", "ensemble", "market"):
            found = getattr(own, field).squeeze("asset", drop=True)
            xr.testing.assert_allclose(found, getattr(parts[0], field), 1e-7)
        return
    counts = [len(part.returns) for part in parts]
    for name in ("expected_return", "beta_norm_sq"):
        expected = np.average([part.metrics[name] for part in parts], 0, counts)
        np.testing.assert_allclose(own.metrics[name][..., 0], expected, 1e-7)
    worst = np.max([part.metrics["max_loss"] for part in parts], 0)
    np.testing.assert_allclose(own.metrics["max_loss"][..., 0], worst, 1e-7)


@pytest.mark.parametrize("assets", [4, 15])  # Above two windows, only weights are summed.
@pytest.mark.parametrize("variant", VARIANTS)
def test_each_asset_equals_its_unbroken_stretches_alone(assets, variant):
    (returns, predictors), options = ragged(assets=assets), FIXED | variant
    study = rl.backtest(returns, predictors, **options)
    for asset in ("r0", "r1", "r2", "r3"):
        parts = [rl.backtest(part, predictors, **options) for part in unbroken(returns[asset])]
        assert_equals_alone(study, asset, parts)


def test_a_gap_against_the_oracle_and_never_as_zero():
    returns, predictors = ragged(60, assets=15)
    weights = np.random.default_rng(1).normal(size=(1, 20, 3))
    options = FIXED | UNSCALED | {"weights": weights, "draws": 1, "return_weights": True}
    study = rl.backtest(returns, predictors, **options)
    columns = oracle.features(predictors[:-1], weights[0], 0.8)
    target = returns["r3"].to_numpy()[1:]
    expected, _ = oracle.rolling(columns, np.nan_to_num(target), 6, [3, 6, 40], SMALL["ridge"])
    found = study.forecasts.sel(asset="r3")
    absent = found[:, 0, 0].isnull().values
    assert list(found.indexes["time"][absent]) == list(returns.index[30:37])
    assert_agrees(found[~absent], expected[~absent])
    gains = expected[~absent, -1, -1] * target[6:][~absent]
    sharpe = gains.mean() / gains.std(ddof=1) * 12**0.5
    assert study.metrics["sharpe"].sel(asset="r3")[-1, -1, 0] == pytest.approx(sharpe)
    past = returns["r0"].to_numpy()[-2:-8:-1]
    assert_agrees(study.return_weights.values[-1] @ past, study.forecasts.sel(asset="r0")[-1])


def test_shared_predictors_take_one_solve(monkeypatch):
    problems, run = [], solving.run
    monkeypatch.setattr(solving, "run", lambda p, *a, **k: problems.append(p) or run(p, *a, **k))
    rl.backtest(*ragged(), **SMALL)
    assert [problem.targets.shape[1] for problem in problems] == [4]


def test_a_month_that_every_asset_lacks_is_a_gap():
    returns, predictors = (table.to_timestamp() for table in sample(130, assets=2))
    holed = returns.drop(returns.index[70])
    study = rl.backtest(holed, predictors, **FIXED, return_weights=True)
    parts = [rl.backtest(r, predictors, **FIXED) for r in (holed["r1"][:70], holed["r1"][70:])]
    assert_equals_alone(study, "r1", parts)


@pytest.mark.parametrize("variant", VARIANTS[:3])
def test_own_predictors_equal_each_stretch_alone(variant):
    (returns, _), options = ragged(150), SMALL | variant
    study = rl.backtest(returns, rl.own_past(returns), **options)
    for asset in ("r1", "r3"):
        parts = []
        for part in unbroken(returns[asset]):
            parts.append(rl.backtest(part, rl.own_past(part), **options))
        assert_equals_alone(study, asset, parts)
        gammas = study.history["gamma"].sel(asset=asset).to_series().dropna().unique()
        np.testing.assert_allclose(gammas, [part.settings.gamma for part in parts])


def test_a_late_predictor_or_asset_is_scaled_as_for_a_series():
    returns, shared = ragged(150)
    late = shared.assign(x0=shared["x0"][20:])
    study = rl.backtest(returns[["r0"]], {"r0": late}, **SMALL)
    with pytest.warns(rl.RidgelessWarning, match="of the predictors starts"):
        assert_equals_alone(study, "r0", [rl.backtest(returns["r0"], late, **SMALL)])
    panel, alone = (
        rl.forecast(r, rl.own_past(r, r**2, shared), **SMALL) for r in (returns, returns["r1"])
    )
    assert panel.position["r1"] == pytest.approx(alone.position, 1e-7)
    assert panel.missing["r2"] == f"It has no return in {returns.index[-1]}."


def test_the_forecast_on_late_own_predictors_is_the_later_backtest():
    returns, shared = ragged(150)
    own = {a: shared.assign(x0=shared["x0"][9 * i :]) for i, a in enumerate(returns)}
    now = rl.forecast(returns[:-1], {a: table[:-1] for a, table in own.items()}, **SMALL)
    group = rl.backtest(returns, own, **SMALL).evaluate().classes["all"]
    np.testing.assert_allclose(now.forecast, group.forecasts["model"].iloc[-1], 1e-8)
    np.testing.assert_allclose(now.position, group.positions().iloc[-1], 1e-8)


def test_an_asset_with_few_forecasts_is_in_no_mean():
    returns, predictors = sample(130, assets=3)
    returns.iloc[:-21, 2] = np.nan
    found, expected = (rl.evaluate(r, predictors, **FIXED) for r in (returns, returns.iloc[:, :2]))
    assert found.left_out == ["r2"]
    assert found.verdict.startswith(expected.verdict)
    assert found.verdict.endswith("under 36 forecasts: r2.")
    pd.testing.assert_frame_equal(found.by_class(), expected.by_class())
    pd.testing.assert_frame_equal(*(r.summary().filter(regex="^m") for r in (found, expected)))
    for curves in zip(found.curves(), expected.curves(), strict=True):
        xr.testing.assert_allclose(*curves)
    assert repr(found.study) == repr(expected.study)


def test_periods_without_a_live_asset_are_not_portfolio_returns():
    returns, predictors = sample(130, assets=2)
    returns.iloc[70] = np.nan
    result = rl.evaluate(returns, predictors, **FIXED)
    weights = result.classes["all"].weights().dropna(how="all")
    assert result.portfolio().index.equals(weights.index)
    back = weights.index[weights.index > returns.index[70]][0]
    sold_and_bought = weights[:back][-2:].abs().sum().sum()
    assert result.portfolio().loc[back, "traded"] == pytest.approx(sold_and_bought, 0.2)


def test_the_audit_takes_a_panel_of_one_and_names_a_mixture():
    returns = sample(130, assets=2)[0][["r0"]]
    options = SMALL | {"gamma": [0.5, 2], "tests": "momentum"}
    found, alone = (rl.audit(r, rl.own_past(r), **options) for r in (returns, returns["r0"]))
    pd.testing.assert_frame_equal(found.tests, alone.tests)
    assert "gamma 0.5; 2, z" in found.about.description


def test_two_levels_of_columns_are_the_same_as_a_mapping():
    returns, _ = ragged()
    own = {asset: sample(130, seed=seed)[1] for seed, asset in enumerate(returns)}
    by_columns = rl.backtest(
        returns, pd.concat(own, axis=1).iloc[:, ::-1].sort_index(axis=1), **SMALL
    )
    xr.testing.assert_identical(by_columns.forecasts, rl.backtest(returns, own, **SMALL).forecasts)


def test_own_past_is_trailing_means_that_never_span_a_gap():
    returns, shared = ragged(40)
    carry = returns[["r0"]] ** 2
    own = rl.own_past(returns, carry, shared[["x1"]])
    row, r = own["r0"].iloc[20], returns["r0"].to_numpy()
    expected = {f"momentum_{n}": r[21 - n : 21].mean() for n in (1, 3, 6, 12)}
    expected |= {f"carry_{n}": (r[21 - n : 21] ** 2).mean() for n in (1, 3, 6, 12)}
    assert row.to_dict() == pytest.approx(expected | {"x1": shared["x1"].iloc[20]})
    assert "carry_1" not in own["r3"]
    assert own["r3"]["momentum_3"].iloc[19:24].isna().tolist() == [False, True, True, True, False]
    skipped = rl.own_past(returns["r3"].dropna())
    assert skipped["momentum_3"].iloc[19:23].isna().tolist() == [False, True, True, False]


def test_the_preset_against_the_oracle():
    returns, predictors = sample(70)
    predictors.iloc[50, 0], returns.iloc[40:54] = 40.0, returns.iloc[40:54] / 100
    weights = np.random.default_rng(2).normal(size=(3, 15, 3))
    options = rl.preset("everywhere", sizes=[2, 30], ridge=[0.1, 1e3], weights=weights)
    x, r = predictors.to_numpy(), returns.to_numpy()

    def rms(values):
        return np.sqrt(np.mean(values**2, axis=0))

    inputs = [np.clip(x[t - 1] / rms(x[: t - 1]), -5, 5) for t in range(37, 70)]
    targets = [r[t] / max(rms(r[t - 12 : t]), rms(r[:t]) / 4) for t in range(37, 70)]
    assert sorted(options["gamma"]) == [0.1, 0.5, 1, 2, 4, 8, 16]
    columns = [
        oracle.features(inputs, w, np.roll(options["gamma"], -d)) for d, w in enumerate(weights)
    ]
    fits = [oracle.rolling(c, targets, 12, [2, 30], [0.1, 1e3], rescale=False)[0] for c in columns]
    assert_agrees(rl.backtest(returns, predictors, **options).forecasts, np.mean(fits, 0))


def test_pegged_and_stale_series_do_not_blow_up():
    returns, predictors = sample(140, assets=3)
    returns.iloc[60:90, 0] *= 1e-7
    returns.iloc[60:90, 1] = returns.iloc[:70, 2] = 0.0
    with pytest.warns(rl.RidgelessWarning) as caught:
        study = rl.backtest(returns, predictors, **FIXED)
    assert [str(w.message)[:58] for w in caught] == [
        "Returns 'r1' are zero throughout the year before 1956-01. ",
        "Returns 'r2' are zero throughout the year before 1951-01. ",
    ]
    assert np.isfinite(study.ensemble["sharpe"]).all()
    assert np.abs(study.returns).max() < 40
    assert study.returns.sel(asset="r2").dropna("time").indexes["time"][0] == returns.index[77]
    with pytest.warns(rl.RidgelessWarning, match="'r0' in 1957-07 is .* times its scale"):
        bare = rl.backtest(returns["r0"], predictors, **FIXED, volatility_floor=0)
    assert np.abs(bare.returns).max() > 1e6


def test_an_asset_too_short_to_forecast_is_named_and_blank():
    returns, predictors = sample(100, assets=15)
    returns.iloc[:90, 1], returns.iloc[:, 2] = np.nan, np.nan
    for own in (predictors, rl.own_past(returns)):
        with pytest.warns(rl.RidgelessWarning, match="no forecast for 'r1', 'r2': no unbroken"):
            study = rl.backtest(returns, own, **FIXED)
        assert study.headline["sharpe"].isnull().values.nonzero()[0].tolist() == [1, 2]
        assert study.evaluate().by_class().loc["all", "assets"] == 13


def test_a_leak_is_found_in_assets_that_never_overlap():
    returns, predictors = sample(260, assets=2)
    predictors["x1"] = returns["r1"].shift(-1, fill_value=0)
    returns.iloc[130:, 0] = returns.iloc[:130, 1] = np.nan
    with pytest.warns(rl.RidgelessWarning, match="'x1' looks like the future"):
        assert "cannot be trusted" in rl.evaluate(returns, predictors, **FIXED).verdict


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("options", [SMALL, rl.preset("everywhere", **SMALL, execution_lag=1)])
def test_altering_the_future_changes_no_earlier_forecast_or_trade(own, options):
    classes = {f"r{k}": "ab"[k % 2] for k in range(14 - 10 * own)}
    lag, cut = options.get("execution_lag", 0), 135

    def run(returns, predictors):
        predictors = rl.own_past(returns, shared=predictors) if own else predictors
        return rl.backtest(returns, predictors, **options).evaluate(classes)

    returns, predictors = ragged(150, len(classes))
    later, others = returns.copy(), predictors.copy()
    later.iloc[cut:], others.iloc[cut:] = -7 * later.iloc[cut:], 9 + others.iloc[cut:]
    later.iloc[cut + 5 :, 0] = np.nan
    before, after = run(returns, predictors), run(later, others)
    decided, moved = returns.index[cut + lag], returns.index[cut + lag + 1]
    for name in "ab":
        first, second = (result.classes[name].weights() for result in (before, after))
        pd.testing.assert_frame_equal(first[:decided], second[:decided], check_exact=True)
        assert not np.allclose(first.loc[moved].dropna(), second.loc[moved].dropna())
    known = returns.index[cut - 1]
    pd.testing.assert_frame_equal(before.portfolio()[:known], after.portfolio()[:known])


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("variant", VARIANTS[:3])
def test_the_forecast_is_what_the_backtest_shows_later(own, variant):
    (returns, predictors), options = ragged(150, 4 if own else 15), SMALL | variant
    returns.iloc[110, 0] = np.nan  # With shared predictors, it has only just come back.
    predictors = rl.own_past(returns) if own else predictors
    ahead = variant.get("horizon", 1) + variant.get("execution_lag", 0)
    known = {k: v[:-ahead] for k, v in predictors.items()} if own else predictors[:-ahead]
    now = rl.forecast(returns[:-ahead], known, **options)
    group = rl.backtest(returns, predictors, **options).evaluate().classes["all"]
    shown = group.forecasts["model"].loc[now.period]
    assert list(shown.index[shown.isna()]) == ["r0", "r2"][not own :]
    np.testing.assert_allclose(now.forecast, shown, 1e-8)
    np.testing.assert_allclose(now.position, group.positions().loc[now.period], 1e-8)
    np.testing.assert_allclose(now.expected_return, shown * group.study.return_scale[-1], 1e-8)


def test_threads_resuming_and_saving_keep_every_bit(tmp_path):
    data, options = ragged(assets=15), SMALL | {"draws": 5}
    study = rl.backtest(*data, **options, threads=1)
    rl.backtest(*data, **SMALL, checkpoint=tmp_path)
    resumed = rl.backtest(*data, **options, threads=3, checkpoint=tmp_path)
    loaded = rl.load(resumed.save(tmp_path / "study.nc"))
    for field in (*FIELDS, "metrics", "ensemble"):
        xr.testing.assert_identical(getattr(loaded, field), getattr(study, field))
    pd.testing.assert_frame_equal(loaded.evaluate().summary(), study.evaluate().summary())


R, X = ragged()
OWN = dict.fromkeys(R, X)
LINEAR = {"features": "linear"}


def test_an_asset_with_still_predictors_does_not_stop_the_others():
    with pytest.warns(rl.RidgelessWarning, match="no forecast for 'r2'.* predictors that move"):
        study = rl.backtest(R, OWN | {"r2": X * 0}, **SMALL)
    assert study.forecasts.sel(asset="r2").isnull().all()
    assert study.forecasts.sel(asset="r0").notnull().any()


def with_a_long_gap():
    with pytest.warns(rl.RidgelessWarning, match="keeps its last value"):
        rl.backtest(R, R[["r3"]].drop(R.index[40:44]))


REFUSALS = {
    "no predictors for 'r1', 'r2', 'r3'. Give every asset": lambda: rl.backtest(R, {"r0": X}),
    "predictors of 'r1' are a list": lambda: rl.backtest(R, OWN | {"r1": [1]}),
    "do not join on their dates": lambda: rl.backtest(R, OWN | {"r1": X.to_timestamp()}),
    "The predictors do not move": lambda: rl.backtest(R[["r2"]], {"r2": X * 0}),
    "different numbers of predictors": lambda: rl.backtest(R, OWN | {"r1": X["x0"]}, **LINEAR),
    "return_weights needs predictors that all": lambda: rl.backtest(R, OWN, return_weights=True),
    "'r3' of the predictors has a gap": with_a_long_gap,
    "Too few rows: a window of 200": lambda: rl.backtest(R, OWN, window=200),
    "No asset has a period with all": lambda: rl.backtest(R[:9], rl.own_past(R[:9])),
    "volatility_floor must be a number from 0 to 1": lambda: rl.backtest(R, X, volatility_floor=2),
    "must be \"rms\"; got 'sd'. It may also be True or False": lambda: rl.backtest(
        R, X, scale_predictors="sd"
    ),
    "no preset 'all'. The presets: everywhere": lambda: rl.preset("all"),
    "The carry has a column 'x0'": lambda: rl.own_past(R, X),
    "classes gives None for the asset 'r1'": lambda: rl.evaluate(R, X, classes={"r0": "a"}),
    "this study has one": lambda: rl.backtest(R["r0"], X, **LINEAR).evaluate({"r0": "a"}),
    r"\(--choose-window\) is for one asset": lambda: rl.evaluate(R, X, choose_window=[6]),
    "no class 'b'. The classes: all": lambda: rl.evaluate(R, X, **LINEAR).portfolio("b"),
    "no strategy 'b'": lambda: rl.evaluate(R, X, **LINEAR).portfolio(strategy="b"),
    "incomplete: it lacks 'x0', 'x1', 'x2'": lambda: rl.forecast(R, X[:-1]),
    "No asset has a forecast for 1960-11": lambda: rl.forecast(R, dict.fromkeys(R, X[:-1])),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises(rl.InputError, match=message):
        REFUSALS[message]()
