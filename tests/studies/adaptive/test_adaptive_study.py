"""`rl.adaptive` on planted answers."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import ridgeless as rl
from ridgeless.cli import main

NOISE = 0.04
CLASSES = {"a": "bonds", "b": "bonds", "c": "stocks", "d": "stocks"}


def world(signal=lambda x: 0.4 * x["value"], rows=240, seed=0, freq="ME", wait=1):
    random = np.random.default_rng(seed)
    index = pd.date_range("1970-01-01", periods=rows, freq=freq)
    names = ["noise", "value", "carry", "trend"]
    predictors = pd.DataFrame(random.normal(size=(rows, 4)), index, names)
    returns = 0.005 + NOISE * (signal(predictors).shift(wait).fillna(0) + random.normal(size=rows))
    return returns.rename("stock"), predictors


def panel(rows=160):
    """Assets that start late, skip and stop, each with its own predictors."""
    worlds = {name: world(rows=rows, seed=seed) for seed, name in enumerate(CLASSES)}
    returns = pd.DataFrame({name: pair[0] for name, pair in worlds.items()})
    returns.iloc[:40, 0] = np.nan
    returns.iloc[60:64, 1] = np.nan
    returns.iloc[-10:, 2] = np.nan
    predictors = {name: pair[1] for name, pair in worlds.items()}
    predictors["d"] = predictors["d"][["trend", "value"]]
    return returns, predictors


@pytest.fixture(scope="module")
def planted():
    data = world(lambda x: 0.7 * (x["value"].abs() - 0.8) + 0.3 * x["carry"] * x["trend"], 900)
    return rl.adaptive(*data)


@pytest.fixture(scope="module")
def shared():
    return rl.adaptive(*panel(), classes=CLASSES)


def test_the_explanation_is_the_planted_one(planted):
    assert planted.has_evidence
    assert list(planted.importance.index[[0, -1]]) == ["value", "noise"]
    assert planted.importance["value"] == pytest.approx(NOISE * 0.7 * 0.6, rel=0.25)
    assert set(planted.pairs.loc[0, ["first", "second"]]) == {"carry", "trend"}
    assert planted.pairs.loc[0, "strength"] == pytest.approx(NOISE * 0.3, rel=0.3)
    assert planted.pairs.loc[1, "strength"] < NOISE * 0.05
    curve = planted.curve("value").loc[-2:2]
    np.testing.assert_allclose(curve, NOISE * 0.7 * (abs(curve.index) - 0.8), atol=0.007)
    np.testing.assert_allclose(planted.weights.sum(axis=1), 1)
    assert planted.weights["sum"].iloc[-1] > 0.9
    latest = planted.latest.iloc[0]
    departure = latest["expected_return"] - latest["baseline"]
    assert planted.latest_parts.iloc[0].sum() == pytest.approx(departure, abs=0.002)
    assert "carry and trend act together" in " ".join(planted.to_text().split())


def test_a_straight_line_needs_no_complexity():
    assert "Complexity does not help here" in rl.adaptive(*world(rows=600)).to_text()


def test_the_statistics_follow_from_the_forecasts(planted):
    returns = planted.paths.returns["stock"].to_numpy()
    rows = len(planted.forecasts)
    np.testing.assert_array_equal(planted.outcomes, returns[-rows:])
    errors = returns[-rows:] - planted.forecasts["expected_return"]
    means = (returns.cumsum() / np.arange(1, len(returns) + 1))[-rows - 1 : -1]
    r2 = 1 - (errors**2).sum() / ((returns[-rows:] - means) ** 2).sum()
    assert planted.statistics["r2_historical_mean"] == pytest.approx(r2)
    assert 0.87 < planted.statistics["coverage"] < 0.93


def test_without_a_signal_the_verdict_says_what_could_be_missed():
    returns, predictors = world(lambda x: 0 * x["value"], rows=480)
    study = rl.adaptive(returns, predictors)
    assert not study.has_evidence
    assert f"less than {100 * study.missable_r2:.2g}% of the variance" in study.verdict
    assert rl.adaptive(returns, predictors[-120:]).missable_r2 > 3 * study.missable_r2


@pytest.mark.parametrize("timing", [{}, {"horizon": 3, "execution_lag": 1}])
@pytest.mark.parametrize("many", [False, True])
def test_the_future_changes_no_forecast_and_the_live_one_is_the_later_backtest(many, timing):
    returns, own = panel()
    options = {**timing, "classes": CLASSES} if many else timing
    cut = returns.index[110]

    def fit(change):
        if many:
            tables = {name: change(table) for name, table in own.items()}
            return rl.adaptive(change(returns), tables, **options)
        return rl.adaptive(change(returns["d"]), change(own["d"]), **options)

    whole = fit(lambda table: table)
    short = fit(lambda table: table[:cut])
    altered = fit(lambda table: table.mul(np.where(table.index > cut, -2, 1), axis=0))
    live = returns.index[111 + timing.get("execution_lag", 0)]
    assert short.next_period == live.to_period("M")
    assert_frame_equal(short.forecasts, whole.forecasts.loc[:cut], rtol=1e-5)
    assert_frame_equal(altered.forecasts.loc[:live], whole.forecasts.loc[:live], rtol=1e-5)
    assert not np.allclose(altered.forecasts, whole.forecasts)
    later = np.atleast_2d(whole.forecasts.loc[live])
    np.testing.assert_allclose(short.latest, later, rtol=1e-5)


def test_forecasts_are_in_the_units_of_the_returns():
    returns, predictors = world()
    study = rl.adaptive(returns, predictors)
    scaled = rl.adaptive(10_000 * returns, 1e-6 * predictors + 3)
    assert_frame_equal(scaled.forecasts, 10_000 * study.forecasts, rtol=1e-3, atol=1e-2)
    assert scaled.p_values == pytest.approx(study.p_values, rel=1e-2)


@pytest.mark.parametrize("freq", ["B", "W-WED", "QE"])
def test_a_lagged_signal_is_found_at_its_lag_at_any_frequency(freq):
    returns, predictors = world(lambda x: 0.45 * x["value"], freq=freq, wait=3, rows=300)
    study = rl.adaptive(returns, predictors["value"], execution_lag=2)
    assert study.has_evidence
    assert study.forecasts.index[-1] == returns.index[-1]
    assert not rl.adaptive(returns, predictors["value"]).has_evidence


def test_a_horizon_forecasts_the_sum_from_its_label():
    returns, predictors = world()
    study = rl.adaptive(returns, predictors, horizon=4)
    assert study.outcomes.iloc[-4] == pytest.approx(returns[-4:].sum())
    assert study.outcomes[-3:].isna().all()
    assert study.forecasts["deviation"].median() == pytest.approx(2 * returns.std(), rel=0.2)


def test_late_and_broken_predictors_do_not_shorten_the_sample():
    returns, predictors = world(rows=360)
    whole = rl.adaptive(returns, predictors)
    predictors.iloc[:120, 1] = np.nan
    predictors.iloc[200:230, 0] = np.nan
    study = rl.adaptive(returns, predictors)
    assert study.forecasts.index.equals(whole.forecasts.index)
    assert study.has_evidence
    assert study.importance.index[0] == "value"


def test_a_late_predictor_hides_no_leak():
    returns, predictors = world()
    predictors["peek"] = returns.shift(-1) + 0.02 * predictors["noise"]
    predictors.iloc[:-12, 2] = np.nan
    with pytest.warns(rl.RidgelessWarning, match="'peek' looks like the future"):
        study = rl.adaptive(returns, predictors)
    assert study.p_values["predictors"] < 0.001
    assert not study.has_evidence
    assert study.verdict.startswith("These results cannot be trusted.")


@pytest.mark.parametrize("many", [False, True])
def test_smoothing_is_not_evidence(many):
    index = pd.period_range("1970-01", periods=500, freq="M")
    returns = pd.DataFrame(np.random.default_rng(0).normal(0, NOISE, (500, 3)), index)
    returns[0] += 0.4 * returns[0].shift(1).fillna(0)
    own = {name: column.to_frame("last") for name, column in returns.items()}
    study = rl.adaptive(returns, own) if many else rl.adaptive(returns[0], own[0])
    assert study.p_values["predictors"] < 0.01
    assert not study.has_evidence
    assert "look smoothed" in study.verdict


@pytest.mark.parametrize("horizon", [1, 3])
def test_a_bounce_is_not_evidence(horizon):
    index = pd.bdate_range("2000", periods=600)
    moves, spreads = np.random.default_rng(0).normal(0, 0.01, (2, 600))
    returns = pd.Series(moves + np.diff(spreads, prepend=0), index)
    study = rl.adaptive(returns, returns.rename("last"), horizon=horizon)
    assert study.p_values["predictors"] < 0.01
    assert not study.has_evidence
    assert "bid and ask" in study.verdict


def test_a_long_table_gives_each_asset_its_predictors(shared):
    returns, own = panel()
    long = pd.concat(own).swaplevel().sort_index()
    study = rl.adaptive(returns, long, classes=CLASSES)
    assert_frame_equal(study.forecasts, shared.forecasts)


def test_columns_may_name_the_predictor_before_the_asset(shared):
    returns, own = panel()
    wide = pd.concat(own, axis=1).swaplevel(axis=1)
    study = rl.adaptive(returns, wide, classes=CLASSES)
    assert_frame_equal(study.forecasts, shared.forecasts)


def test_a_predictor_that_has_stopped_is_named():
    returns, predictors = world(rows=100)
    predictors.iloc[-10:, 1] = np.nan
    with pytest.warns(rl.RidgelessWarning, match="no value of 'value' for 1978-04"):
        study = rl.adaptive(returns, predictors)
    assert study.latest_parts["value"].item() == pytest.approx(0)


def test_assets_share_one_model(shared):
    returns, _ = panel()
    assert shared.has_evidence
    assert shared.importance.index[0] == "value"
    curve = shared.curve("value")
    assert np.polyfit(curve.index, curve, 1)[0] == pytest.approx(NOISE * 0.4, rel=0.4)
    assert shared.forecasts.index.names == ["period", "asset"]
    assert shared.forecasts.notna().all(axis=None)
    by_asset = shared.outcomes.unstack()[returns.columns]
    np.testing.assert_array_equal(by_asset[-105:], returns[-105:])
    assert list(shared.latest.dropna().index) == ["a", "b", "d"]
    assert list(shared.latest_parts.dropna().index) == ["a", "b", "d"]
    assert shared.latest_parts.loc["d", "carry"] == 0


def test_classes_can_have_opposite_slopes():
    _, predictors = world(rows=120)
    slopes = np.array([0.4, 0.4, -0.4, -0.4])
    means = np.outer(predictors["value"].shift(1).fillna(0), slopes)
    noise = np.random.default_rng(1).normal(size=means.shape)
    returns = pd.DataFrame(NOISE * (means + noise), predictors.index, list(CLASSES))
    study = rl.adaptive(returns, predictors, classes=CLASSES)
    assert study.weights["by_class"].iloc[-1] > 0.5
    signs = np.sign(study.latest_parts["value"] * predictors["value"].iloc[-1])
    np.testing.assert_array_equal(signs, np.sign(slopes))


def test_bad_input_is_explained():
    returns, predictors = world()
    with pytest.raises(rl.InputError, match="Too few rows"):
        rl.adaptive(returns[:10], predictors)
    with pytest.raises(rl.InputError, match="no value in the periods of the returns"):
        rl.adaptive(returns[:100], predictors[120:])
    with pytest.raises(rl.InputError, match="there is one"):
        rl.adaptive(returns, predictors, classes=CLASSES)
    with pytest.raises(rl.InputError, match="Map every asset"):
        rl.adaptive(*panel(), classes={"a": "bonds"})
    with pytest.raises(rl.InputError, match="at most 1,000"):
        rl.adaptive(returns, pd.DataFrame(np.eye(len(returns), 1001), returns.index))
    assert "too few forecasts" in rl.adaptive(returns[:30], predictors).verdict


def test_a_saved_study_comes_back_whole(planted, shared, tmp_path):
    for study in (planted, shared):
        for copy in (rl.load(study.save(tmp_path / "a.nc")), pickle.loads(pickle.dumps(study))):
            for name in ("forecasts", "latest", "weights", "curves", "pairs", "latest_parts"):
                assert_frame_equal(getattr(copy, name), getattr(study, name), check_exact=True)
            assert_series_equal(copy.importance, study.importance, check_exact=True)
            assert copy.settings == study.settings
            assert copy.to_dict() == study.to_dict()


def test_format_1_still_opens():
    study = rl.load(Path(__file__).with_name("adaptive_format_1.nc"))
    returns, _ = panel(rows=80)
    np.testing.assert_allclose(study.paths.returns, returns)
    assert study.settings.classes == tuple(CLASSES.values())
    assert study.forecasts.index[-1] == (returns.index[-1], "d")
    assert study.pairs["strength"].is_monotonic_decreasing
    assert study.importance.index[0] == "value"
    assert study.p_values["predictors"] == pytest.approx(0.0024479, rel=1e-4)
    assert "(p = 0.002)" in study.verdict


def test_the_folder_draws_every_explanation_and_its_settings_repeat_the_study(
    tmp_path, capsys, request
):
    returns, predictors = world()
    predictors.iloc[:60, 1] = np.nan
    predictors.iloc[100:130, 0] = np.nan
    file = tmp_path / "data.csv"
    predictors.assign(stock=returns).to_csv(file, index_label="date")
    reading = rl.read(file, target="stock", ragged=True)
    assert len(reading.returns) == len(returns)
    assert "value 60" in repr(reading)
    study = rl.adaptive(reading, execution_lag=1)
    folder = study.write(tmp_path / "first", threads=1).parent
    for name in ("weights", "importance", "curves", "pairs", "latest"):
        assert (folder / "figures" / f"adaptive_{name}.svg").exists()

    request.getfixturevalue("without_figures")
    again = tmp_path / "again"
    main(["backtest", "--settings", str(folder / "settings.toml"), "--out", str(again), "--json"])
    assert json.loads(capsys.readouterr().out)["model"] == "adaptive"
    assert_frame_equal(rl.load(again / "studies" / "adaptive.nc").forecasts, study.forecasts)
