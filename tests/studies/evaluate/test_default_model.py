"""The adaptive model as the default of `evaluate`, `forecast` and their commands."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from cli.test_own_signals import run_json
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless.errors import OptionError
from ridgeless.stats.trading import risk_positions

MONTHS = pd.period_range("2000-01", periods=180, freq="M", name="date")
ROLLING = {"window": 12, "sizes": 4, "ridge": 1.0, "gamma": "auto"}


def world(slope, seed=0):
    rng = np.random.default_rng(seed)
    predictors = pd.DataFrame(rng.normal(size=(len(MONTHS), 2)), MONTHS, ["noise", "value"])
    signal = slope * predictors["value"].shift(fill_value=0)
    return (signal + rng.normal(0.006, 0.04, len(MONTHS))).rename("ret"), predictors


@cache
def planted():
    return rl.evaluate(*world(0.03))


@pytest.fixture
def signals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    returns, predictors = world(0.03)
    predictors.assign(ret=returns)[:90].to_csv("signals.csv")


def test_the_default_trades_the_forecasts_of_rl_adaptive():
    result = planted()
    own = rl.adaptive(*world(0.03)).forecasts
    assert (result.model, result.has_evidence) == ("adaptive", True)
    assert_allclose(result.forecasts["model"], own["expected_return"] / own["deviation"])
    sharpe = result.summary()["sharpe"]
    assert sharpe["model"] > 2 * max(sharpe["baseline"], sharpe["buy_and_hold"])
    assert result.importance.index[0] == "value"


@pytest.mark.parametrize("name", ROLLING)
def test_an_option_of_the_rolling_model_selects_it(name):
    data = [table[:60] for table in world(0)]
    named = rl.forecast(*data, draws=1, **{name: ROLLING[name]})
    assert named.model == "rolling"
    with pytest.raises(OptionError, match=f"{name}.* is an option of the rolling model"):
        rl.evaluate(*data, model="adaptive", **{name: ROLLING[name]})


def test_the_papers_model_stands_beside_it():
    result = planted()
    alone = rl.backtest(*world(0.03), draws=result.study.settings.draws)
    assert_allclose(result.study.forecasts, alone.forecasts)
    trades = alone.evaluate().strategies["model"].trades
    pd.testing.assert_frame_equal(result.strategies["rolling"].trades, trades)


def test_the_documented_members_work(tmp_path):
    result = planted()
    names = {"model", "real_time", "linear", "trailing_mean", "historical_mean", "buy_and_hold"}
    assert names <= set(result.strategies) == set(result.summary().index)
    assert list(result.checks.index) == ["market", "momentum", "shifted_predictors"]
    assert list(result.choices) == ["gamma", "window", "size", "ridge"]
    assert isinstance(result.returns.index, pd.DatetimeIndex)
    assert result.by_decade()["periods"].sum() == len(result.returns)
    assert result.importance.notna().all(axis=None)
    for kind in ("wealth", "drawdown", "position", "map", "importance"):
        assert result.plot(kind).axes

    values = result.to_dict()
    assert set(values["headline"]) == set(result.study.headline.data_vars)
    assert set(values["market"]) == set(result.study.market.data_vars)
    assert values["net"] == values["strategies"]["model"]
    assert (values["longer_window"]["window"], values["other_gammas"][0]["gamma"]) == (60, 2)

    page = result.write(tmp_path).read_text(encoding="utf-8")
    assert page.index("There is evidence") < page.index("What it has learned")
    studies = {file.stem for file in (tmp_path / "studies").iterdir()}
    assert studies == {"adaptive", "study", "linear", "longer_window", "gamma_2", "track_record"}
    trades = pd.read_csv(tmp_path / "tables/trades.csv")
    assert_allclose(trades["net"], result.returns)


@pytest.mark.filterwarnings("ignore:Periods in which a predictor has a gap")
def test_the_papers_model_leaves_out_the_predictors_that_it_cannot_take():
    returns, predictors = (table[:100] for table in world(0.03))
    late = predictors["noise"][70:] ** 2
    gappy = predictors["noise"].drop(MONTHS[60:70])
    result = rl.evaluate(returns, predictors.assign(noise=gappy, late=late), draws=1)
    assert result.study.settings.predictors == ("value",)
    assert set(result.importance.index) == {"noise", "value", "late"}


def test_data_that_the_papers_model_refuses_are_still_judged():
    result = rl.evaluate(*(table[:48] for table in world(0.03)))
    assert (len(result.returns), result.study) == (35, None)
    assert list(result.summary().index) == ["model", "baseline", "buy_and_hold"]
    assert "could not run" in result._page().sections[-2].blocks[0]


def test_a_model_that_found_nothing_stays_near_its_baseline():
    result = rl.evaluate(*world(0), importance=False)
    held = {name: trading.trades["position"][-120:] for name, trading in result.strategies.items()}
    turnover = result.summary()["turnover"]
    assert not result.has_evidence
    assert (held["model"] - held["baseline"]).abs().mean() < 0.25 * held["baseline"].abs().mean()
    assert turnover["model"] < turnover["rolling"] / 3


def test_positions_follow_the_forecast_over_its_variance():
    rule = rl.TradingRule(volatility_target=0.1)
    deviation = np.full(3, 0.2 / np.sqrt(12))
    # Annual means of 8%, 2% and -4% at a volatility of 20% are Sharpe ratios of 0.4, 0.1 and -0.2.
    held = risk_positions(np.array([0.08, 0.02, -0.04]) / 12, deviation, 12, rule)
    assert_allclose(held, [0.5, 0.125, -0.25])


def test_daily_noise_is_hardly_traded():
    days = pd.bdate_range("2020-01-01", periods=500)
    values = pd.DataFrame(np.random.default_rng(0).normal(0.0003, 0.01, (500, 2)), days)
    turnover = rl.evaluate(values[0], values[1].rename("x")).summary()["turnover"]
    assert turnover["model"] < 1.5 * turnover["baseline"]


def test_smoothed_returns_are_not_evidence():
    returns, predictors = world(0)
    smoothed = pd.Series(lfilter([0.5, 0.3, 0.2], [1], returns), MONTHS)
    result = rl.evaluate(smoothed, predictors.assign(last=smoothed), importance=False)
    assert result.adaptive.p_values["predictors"] < 0.001
    assert not result.has_evidence


@pytest.mark.parametrize(("horizon", "lag"), [(1, 0), (3, 0), (1, 2), (4, 1)])
def test_the_live_forecast_equals_the_later_backtest(horizon, lag):
    returns, predictors = (table[:110] for table in world(0.03))
    options = {"horizon": horizon, "execution_lag": lag, "max_leverage": 5}
    later = rl.evaluate(returns, predictors, importance=False, draws=1, **options)
    for known in (70, 109 - lag):
        live = rl.forecast(returns[:known], predictors[:known], **options)
        assert live.period == MONTHS[known + lag]
        shown = (
            later.strategies["model"].trades.loc[live.period, "position"],
            later.forecasts.loc[live.period, "model"],
            later.adaptive.forecasts.loc[live.period, "expected_return"],
        )
        assert_allclose((live.position, live.forecast, live.expected_return), shown, rtol=1e-7)


def test_the_live_positions_of_many_assets_equal_the_later_backtest():
    returns = pd.DataFrame({seed: world(0.03, seed)[0] for seed in range(3)})[:80].add_prefix("s")
    predictors = world(0.03)[1][:80]
    options = {"horizon": 2, "execution_lag": 1, "classes": {"s0": "a", "s1": "a", "s2": "b"}}
    live = rl.forecast(returns[:70], predictors[:70], **options)
    later = rl.evaluate(returns, predictors, draws=1, **options)
    held = pd.concat([group.positions() for group in later.classes.values()], axis=1)
    assert_allclose(live.position, held.loc[live.period], rtol=1e-7)


@pytest.mark.usefixtures("signals", "without_figures")
def test_settings_repeat_the_run_and_yield_to_a_typed_model():
    typed = ("signals.csv", "--target", "ret", "--long-only", "--horizon", 2)
    first = run_json("backtest", *typed, "--draws", 1, "--out", "first")[0]
    assert first["model"] == "adaptive"
    assert run_json("backtest", "--settings", "first", "--out", "first")[0] == first

    stored = run_json("forecast", "--settings", "first")[0]
    assert stored == run_json("forecast", *typed)[0]
    rolling = run_json("forecast", "--settings", "first", "--sizes", 4, "--out", "rolling")[0]
    assert (stored["model"], rolling["model"]) == ("adaptive", "rolling")
    back = run_json("forecast", "--settings", "rolling/forecast.toml", "--model", "adaptive")[0]
    assert back["position"] == stored["position"]
