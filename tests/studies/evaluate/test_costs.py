import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.engine.portfolio.pacing import lasting_targets
from ridgeless.stats.market import Market
from ridgeless.stats.trading import risk_positions, trade

MONTHS = pd.period_range("2000-01", periods=96, freq="M")
COSTS = {"a": 0.0, "b": 0.002, "c": 0.02}
ROLLING = {"sizes": 20, "ridge": 1.0, "draws": 1}


def panel():
    rng = np.random.default_rng(0)
    signal = pd.DataFrame(rng.normal(size=(96, 3)), MONTHS, list(COSTS))
    returns = 0.004 + 0.015 * signal.shift().fillna(0) + 0.04 * rng.normal(size=(96, 3))
    volume = pd.DataFrame(rng.uniform(1e8, 5e8, (96, 3)), MONTHS, list(COSTS))
    return returns, {asset: signal[[asset]].set_axis(["x"], axis=1) for asset in COSTS}, volume


def timed(expected, returns, **options):
    rule = rl.TradingRule(**options)
    market = Market.of(rule, pd.DataFrame(returns), 252)[:, 0]
    held = risk_positions(expected, np.full(len(expected), 0.01), 252, rule, market=market)
    return trade(held, pd.Series(returns), 252, market).statistics


def test_the_lasting_part_of_an_autoregression_is_learnt():
    targets = lfilter([0.6], [1, -0.8], np.random.default_rng(0).normal(size=20_000))
    lasting = lasting_targets(targets, np.array([1.0, 4.0]))
    assert_array_equal(lasting[:, 0], targets)
    exact = targets * 0.25 / (1 - 0.75 * 0.8)
    assert np.std((lasting[:, 1] - exact)[5000:]) < 0.05


def test_a_slow_signal_is_kept_where_a_fast_one_cannot_pay():
    fast, slow, noise = np.random.default_rng(1).normal(size=(3, 10_000))
    expected = 0.0008 * (fast + lfilter([0.14], [1, -0.99], slow))
    returns = expected + 0.01 * noise
    assert timed(expected, returns, cost=0.002, cost_aware=False)["sharpe"] < 0
    assert timed(expected, returns, cost=0.002)["sharpe"] > 0.7
    assert timed(expected, returns, cost=0) == timed(expected, returns, cost=0, cost_aware=False)


def test_confident_noise_is_soon_left_alone():
    expected, returns = np.random.default_rng(2).normal(size=(2, 5000)) * [[0.002], [0.01]]
    blind = timed(expected, returns, cost_aware=False)
    assert timed(expected, returns)["turnover"] < 0.05 * blind["turnover"]


def test_the_accounts_agree_with_a_ledger_of_units():
    returns, predictors, volume = panel()
    options = {"cost": pd.Series(COSTS), "borrow_fee": 0.03, "traded_value": volume, "capital": 1e7}
    result = rl.evaluate(returns, predictors, **options)
    weights = result.classes["all"].weights()
    prices = (1 + returns).cumprod()
    units = dict.fromkeys(COSTS, 0.0)
    wealth = 1.0  # Before costs, which are settled apart.
    net = []
    for month, row in weights.iterrows():
        gain = paid = 0.0
        for asset, weight in row.items():
            price = prices.at[month - 1, asset]
            wanted = weight * wealth / price
            value = abs(wanted - units[asset]) * price
            share_of_a_day = value / wealth * 1e7 / volume.at[month - 1, asset]
            paid += value * (COSTS[asset] + 0.1 * share_of_a_day)
            paid += max(-wanted, 0) * price * 0.03 / 12
            gain += wanted * (prices.at[month, asset] - price)
            units[asset] = wanted
        net.append((gain - paid) / wealth)
        wealth += gain
    assert_allclose(result.portfolio()["net"], net, atol=1e-12)

    blind = (
        rl.evaluate(returns, predictors, cost=COSTS, cost_aware=False).classes["all"].positions()
    )
    aware = rl.evaluate(returns, predictors, cost=COSTS).classes["all"].positions()
    assert_allclose(aware["a"], blind["a"])
    assert aware["c"].diff().abs().sum() < 0.7 * blind["c"].diff().abs().sum()


@pytest.mark.parametrize("model", [{}, {**ROLLING, "cost_aware": True}])
@pytest.mark.parametrize("timing", [{}, {"execution_lag": 1, "horizon": 2}])
def test_positions_know_no_future_and_equal_the_live_forecast(model, timing):
    returns, predictors, volume = panel()
    options = {"cost": COSTS, "borrow_fee": 0.01, "capital": 1e7, **model, **timing}

    def positions(returns, volume):
        result = rl.evaluate(returns, predictors, traded_value=volume, **options)
        return result.classes["all"].positions()

    known = {asset: table[:80] for asset, table in predictors.items()}
    live = rl.forecast(returns[:80], known, traded_value=volume[:80], **options)
    held = positions(returns, volume)
    assert_allclose(live.position, held.loc[live.period], rtol=1e-6)
    returns[80:] *= -2
    volume[80:] /= 100
    assert_allclose(positions(returns, volume)[: live.period], held[: live.period], rtol=1e-9)


@pytest.mark.parametrize("model", [{}, {**ROLLING, "cost_aware": True}])
def test_a_portfolio_does_not_lever_up_what_price_impact_shrank(model):
    returns, predictors, _ = panel()
    options = {"traded_value": 1e8, "capital": 1e11, **model}
    large = rl.evaluate(returns, predictors, **options).classes["all"]
    small = rl.evaluate(returns, predictors, **model).classes["all"]
    weights = large.weights()
    shrinkage = large.positions() / small.positions()
    is_held = small.positions() != 0
    assert_allclose(weights.where(is_held), (small.weights() * shrinkage).where(is_held))
    assert weights.abs().sum().sum() < 0.2 * small.weights().abs().sum().sum()

    known = {asset: table[:80] for asset, table in predictors.items()}
    live = rl.forecast(returns[:80], known, **options)
    assert_allclose(live.weights, weights.loc[live.period], rtol=1e-6)


def test_one_asset_is_aware_by_default_unless_the_model_is_rolling():
    returns, predictors, volume = panel()
    options = {"cost": COSTS, "traded_value": volume["b"], "capital": 1e7}
    result = rl.evaluate(returns["b"], predictors["b"], **options)
    live = rl.forecast(returns["b"][:-1], predictors["b"][:-1], **options)
    assert live.position == pytest.approx(result.strategies["model"].trades["position"].iloc[-1])
    study = rl.backtest(returns["b"], predictors["b"], **ROLLING)
    free, default, aware = (
        study.evaluate(**each).strategies["model"].trades["position"]
        for each in ({"cost": 0}, {"cost": 0.01}, {"cost": 0.01, "cost_aware": True})
    )
    assert free.equals(default)
    assert aware.diff().abs().sum() < free.diff().abs().sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": {"a": 0.001}}, "no value for 'b'"),
        ({"cost": COSTS | {"b": 10}}, "10 basis points"),
        ({"cost": "spread"}, "column"),
        ({"traded_value": 1e6}, "capital"),
    ],
)
def test_bad_rates_are_refused(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.evaluate(*panel()[:2], **options)


def test_a_file_and_a_column_give_the_same_and_are_stored(tmp_path, monkeypatch, capsys):
    returns, predictors, _ = panel()
    monkeypatch.chdir(tmp_path)
    tables = {a: predictors[a].assign(ret=returns[a], spread=COSTS[a]) for a in COSTS}
    pd.concat(tables, names=["asset", "date"]).to_csv("long.csv")
    pd.Series(COSTS, name="cost").rename_axis("instrument").to_csv("costs.csv")
    expected = rl.forecast(returns, predictors, cost=COSTS).position
    for out, flags in {"c": ["spread"], "f": ["costs.csv", "--exclude", "spread"]}.items():
        main(["forecast", "long.csv", "--target", "ret", "--cost", *flags, "--out", out])
        capsys.readouterr()
        main(["forecast", "--settings", f"{out}/forecast.toml", "--json"])
        position = json.loads(capsys.readouterr().out)["position"]
        assert_allclose(pd.Series(position), expected, rtol=1e-6)
    assert 'cost = "../costs.csv"' in (tmp_path / "f/forecast.toml").read_text()
