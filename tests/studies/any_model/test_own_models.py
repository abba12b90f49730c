"""`model=` and `forecasts=` of the timing studies."""

import json
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import (
    ExtraTreesRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.studies.backtest import preparation


def market(seed=0, periods=240, slope=0.015, width=3):
    rng = np.random.default_rng(seed)
    dates = pd.date_range("1980-01-31", periods=periods, freq="ME")
    predictors = pd.DataFrame(rng.normal(size=(periods, width)), dates).add_prefix("x")
    noise = 0.04 * rng.normal(size=periods)
    return (0.004 + slope * predictors["x0"].shift(fill_value=0) + noise).rename("r"), predictors


def markets():
    own = {name: market(seed, 150) for seed, name in enumerate("ABC")}
    returns = pd.DataFrame({name: pair[0] for name, pair in own.items()})
    returns.iloc[:60, 2] = np.nan
    return returns, {name: pair[1] for name, pair in own.items()}


def test_it_equals_a_plain_loop_on_raw_returns():
    returns, predictors = market(periods=100)
    options = {"window": 30, "refit": 1, "horizon": 2, "execution_lag": 1, "scale_returns": False}
    result = rl.evaluate(returns, predictors, model=LinearRegression(), **options)
    target = returns.shift(-2) + returns.shift(-3)
    found = result.headline.table["expected_return"]
    assert len(found) > 50
    for date, value in found.items():
        now = returns.index.get_loc(date) - 2
        past = slice(now - 32, now - 2)
        line = LinearRegression().fit(predictors[past], target[past])
        assert value == pytest.approx(line.predict(predictors[now : now + 1])[0], abs=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"model": ExtraTreesRegressor(2), "refit": 50, "horizon": 3},
        {"model": "pls", "window": 60, "refit": 45, "execution_lag": 1},
        {"forecasts": "x0", "horizon": 2},
    ],
)
def test_the_future_changes_nothing_and_the_live_forecast_is_the_backtest(options):
    returns, predictors = market(periods=160)
    whole = rl.evaluate(returns, predictors, **options)
    live = rl.forecast(returns[:120], predictors[:120], **options)
    date = returns.index[120 + options.get("execution_lag", 0)]
    assert live.forecast == pytest.approx(whole.forecasts["model"][date], rel=1e-9)
    assert live.position == pytest.approx(whole.strategies["model"].trades["position"][date])
    returns[120:] *= -2
    predictors[120:] += 3
    altered = rl.evaluate(returns, predictors, **options)
    pd.testing.assert_frame_equal(altered.forecasts[:date], whole.forecasts[:date])


def test_a_memoriser_of_overlapping_noise_shows_nothing():
    returns, _ = market(periods=400, slope=0)
    clock = pd.DataFrame({"clock": np.arange(400.0)}, returns.index)
    result = rl.evaluate(returns, clock, model=KNeighborsRegressor(1), horizon=3, refit=1)
    study = result.headline.study
    assert not result.has_evidence
    assert abs(study.forecasts["expected_return"].corr(study.outcomes)) < 0.15


def test_lightgbm_finds_a_signal_shared_by_many_assets(tmp_path, capfd):
    returns, predictors = markets()
    options = {"model": LGBMRegressor(n_estimators=15, num_leaves=3), "refit": 40}
    result = rl.evaluate(returns, predictors, classes={"A": "a", "B": "a", "C": "c"}, **options)
    assert result.has_evidence
    assert result.to_dict()["model"] == "LGBMRegressor"
    assert capfd.readouterr().out == ""
    early = {name: table[:130] for name, table in predictors.items()}
    live = rl.forecast(returns[:130], early, classes={"A": "a", "B": "a", "C": "c"}, **options)
    later = result.forecasts.loc[returns.index[130], "expected_return"]
    np.testing.assert_allclose(live.expected_return, later)


def test_forecasts_are_joined_by_date_on_any_scale():
    returns, predictors = market()
    signal = predictors["x0"]
    result = rl.evaluate(returns, forecasts=signal, cost=0)
    assert result.has_evidence
    held = result.strategies["model"].trades["position"]
    assert (np.sign(held) == np.sign(signal.shift()[held.index])).all()
    other = rl.evaluate(returns, forecasts=signal.sample(frac=1).to_period("M") / 1e4, cost=0)
    pd.testing.assert_series_equal(other.returns, result.returns)
    assert rl.evaluate(returns, forecasts=np.sign(signal)).has_evidence
    for useless in (-signal, signal.shift(), signal * 0 + 0.01):
        assert not rl.evaluate(returns, forecasts=useless).has_evidence


def test_forecasts_of_many_assets_are_joined_by_name():
    returns, predictors = markets()
    signals = pd.DataFrame({name: predictors[name]["x0"] for name in "CAB"})
    assert rl.evaluate(returns, forecasts=signals).has_evidence
    with pytest.raises(rl.InputError, match="no forecasts for 'B'"):
        rl.evaluate(returns, forecasts=signals[["A", "C"]])


@pytest.mark.parametrize(
    ("model", "scale"),
    [
        (LinearRegression(), 7),
        (Ridge(300), 1),
        (RandomForestRegressor(30, random_state=0), 1),
        (RandomForestRegressor(30, max_depth=3, random_state=0), 7),
    ],
)
def test_in_sample_fits_get_no_evidence(model, scale):
    returns, predictors = market(slope=0, width=12)
    fitted = model.fit(predictors[:-1], returns[1:]).predict(predictors)
    forecasts = pd.Series(scale * fitted, returns.index)
    with pytest.warns(rl.RidgelessWarning, match="looks? like"):
        result = rl.evaluate(returns, predictors, forecasts=forecasts)
    assert not result.has_evidence
    assert "in-sample" in result.verdict


def test_strong_honest_forecasts_keep_their_evidence_and_the_future_does_not():
    returns, predictors = market(slope=0.022, width=12)
    assert rl.evaluate(returns, predictors, forecasts=0.004 + 0.022 * predictors["x0"]).has_evidence
    with pytest.warns(rl.RidgelessWarning, match="like the future"):
        assert not rl.evaluate(returns, forecasts=returns.shift(-1)).has_evidence


def test_forecasts_too_good_to_believe_get_no_evidence_and_no_praise():
    returns, predictors = market(periods=400, slope=0, width=7)
    model = LGBMRegressor(n_estimators=30, num_leaves=4, n_jobs=1, verbose=-1)
    fitted = pd.Series(model.fit(predictors[:-1], returns[1:]).predict(predictors), returns.index)
    hidden = returns.shift(-1).fillna(0) + 0.1 * predictors["x1"]
    scores = (fitted - fitted.mean()) / fitted.std()
    for beside, forecasts in ((None, scores), (predictors, hidden)):
        with pytest.warns(rl.RidgelessWarning, match="like the future"):
            result = rl.evaluate(returns, beside, forecasts=forecasts)
        assert not result.has_evidence
        assert "rank correlation" in result.verdict
        assert "beats" not in result.to_text()


def test_true_forecasts_keep_their_evidence_without_predictors():
    returns, predictors = market(slope=0.025)
    result = rl.evaluate(returns, forecasts=0.004 + 0.025 * predictors["x0"])
    assert result.has_evidence
    assert "sharper check" in result.verdict


@pytest.mark.parametrize(
    ("kind", "note"), [(HistGradientBoostingRegressor, "as NaN"), (Ridge, "is filled")]
)
def test_gaps_reach_only_a_model_that_takes_them(kind, note):
    returns, predictors = market(periods=130)
    predictors["x2"] = (20 + predictors["x2"])[70:]
    seen = []

    class Spy(kind):
        def fit(self, X, y):
            seen.append(X[:, 2].copy())
            return super().fit(X, y)

    with pytest.warns(rl.RidgelessWarning, match=note):
        rl.evaluate(
            returns, predictors, model=Spy(max_iter=3), refit=60, scale_predictors=False, threads=1
        )
    assert seen[1][-1] > 15
    assert np.isnan(seen[1][0]) == (kind is not Ridge)


def test_a_saved_evaluation_has_a_summary_and_the_audit_says_why_it_is_not_enough(tmp_path):
    returns, predictors = market()
    result = rl.evaluate(returns, forecasts=predictors["x0"])
    record = rl.load(result.save(tmp_path / "saved.nc"))
    sharpe = result.summary().loc["model", "sharpe"]
    assert record.summary().loc["model", "sharpe"] == pytest.approx(sharpe)
    for stored, cause in ((record, "track record"), (tmp_path, "is a path")):
        with pytest.raises(rl.InputError, match=cause):
            rl.audit(stored)


def test_the_audit_refits_a_model_and_says_why_it_cannot_refit_forecasts():
    returns, predictors = market()
    options = {"tests": "shifted_predictors"}
    result = rl.evaluate(returns, predictors, model="ols", refit=100)
    assert rl.audit(result, refits=19, **options).tests["p_value"].iloc[0] <= 0.05
    given = rl.audit(returns, forecasts=predictors["x0"], **options)
    assert "made elsewhere" in given.tests.to_string()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": Ridge}, r"write Ridge\(\)"),
        ({"model": LogisticRegression()}, "is a classifier"),
        ({"model": "magic"}, "must be one of adaptive, rolling, historical_mean"),
        ({"model": "ols", "sizes": 10}, "option of the rolling model"),
        ({"model": "ols", "forecasts": "x0"}, "one of the two"),
        ({"model": "ols", "window": 300}, "Too few rows"),
        ({"refit": 3}, "is for a rival"),
        ({"forecasts": np.zeros(240)}, "indexed by date"),
        ({"model": KNeighborsRegressor(99)}, "KNeighborsRegressor failed at 1984-01"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.evaluate(*market(), **options)


def test_rivals_join_the_summary_and_the_league():
    returns, predictors = market()
    rivals = {"line": "OLS", "mine": Ridge(1e9)}
    result = rl.evaluate(returns, predictors, model="pcr", rivals=rivals, window=80, refit=90)
    alone = rl.evaluate(returns, predictors, model="ols", window=80, refit=90)
    assert result.summary().loc["line", "sharpe"] == alone.summary().loc["model", "sharpe"]
    sharpe = result.league.summary()["sharpe"]
    assert list(sharpe.index) == ["pcr", "line", "mine"]
    assert sharpe["line"] > sharpe["mine"]
    assert "League table" in result.to_text()


def test_rivals_of_many_assets_and_of_the_rolling_model():
    options = {"sizes": 10, "draws": 1, "rivals": "ols", "refit": 99}
    many = rl.evaluate(*markets(), **options)
    assert many.summary().loc[("all", "ols"), "portfolio_sharpe"] > 0.5
    assert many.league.leader == "ols"
    one = rl.evaluate(*market(), importance=False, **options)
    assert one.to_dict()["rivals"]["leader"] == "ols"


@pytest.mark.parametrize("data", [market(periods=120), markets()], ids=["one", "many"])
def test_our_own_models_as_rivals_give_what_they_give_alone(data):
    ours = ["adaptive", "rolling"]
    result = rl.evaluate(*data, model="ols", window=40, refit=99, draws=1, rivals=ours)
    alone = {name: rl.evaluate(*data, model=name, draws=1) for name in ours}
    pd.testing.assert_frame_equal(
        result.league.returns[ours], rl.compare(alone).returns.loc[result.league.returns.index]
    )
    assert result.adaptive is None
    assert result.rivals["adaptive"].adaptive.p_values == alone["adaptive"].adaptive.p_values
    assert set(ours) < set(result.to_dict()["rivals"]["results"])


def test_rivals_share_one_search_for_leaks_and_its_findings(monkeypatch):
    search = Mock(wraps=preparation.warn_of_leaks)
    monkeypatch.setattr(preparation, "warn_of_leaks", search)
    returns, predictors = market()
    predictors["leak"] = returns.shift(-1, fill_value=0)
    with pytest.warns(rl.RidgelessWarning, match="'leak' looks like the future"):
        result = rl.evaluate(returns, predictors, model="ols", rivals="ridge", refit=99)
    assert search.call_count == 1
    assert set(result.league.untrusted) == {"ols", "ridge"}


def test_the_shell_takes_a_column_of_forecasts(tmp_path, capsys, monkeypatch):
    returns, predictors = market()
    signal = predictors.pop("x0")["1985":]
    predictors.assign(r=returns, mine=signal).rename_axis("date").to_csv(tmp_path / "data.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ridgeless.report.page.write_folder", lambda page, path, *_: path)

    def run(command):
        assert main([*command.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    found = run("backtest data.csv --target r --forecasts mine --rivals mean --window 70 --out out")
    expected = rl.evaluate(returns, forecasts=signal)
    assert found["net"]["sharpe"] == pytest.approx(expected.summary().loc["model", "sharpe"])
    assert found["rivals"]["leader"] == "forecasts"
    live = run("forecast --settings out/settings.toml")
    assert live["position"] == pytest.approx(rl.forecast(returns, forecasts=signal).position)
    other = run("forecast --settings out/settings.toml --model ols")
    line = rl.forecast(returns, predictors.assign(r=returns), model="ols", window=70)
    assert other["position"] == pytest.approx(line.position)
