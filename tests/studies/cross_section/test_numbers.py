"""The cross-sectional methods against the plain NumPy of `stock_oracle`, and planted answers."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import stock_oracle as oracle
from numpy.testing import assert_allclose

import ridgeless as rl
from ridgeless.data.stocks.panel import FactorReturns
from ridgeless.engine.cross_section import features, run, sdf

WINDOW = 14
PANEL = oracle.planted(52, 60, 4, premium=0.02, ragged=True)
RETURNS = oracle.by_period(PANEL, PANEL.next_returns)[WINDOW:-1]
STOCKS = oracle.by_period(PANEL, PANEL.stocks)[WINDOW:]
VALUES = oracle.by_period(PANEL, PANEL.market_values)[WINDOW:-1]
MARKET = np.array([each.mean() for each in RETURNS])
EXACT = {"window": WINDOW, "precision": "float64", "draws": 1, "return_weights": True}
EXACT |= {"cost_aware": False}


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a small panel crosses every edge between blocks and tasks."""
    monkeypatch.setitem(features._BLOCK_VALUES, "cpu", 1)
    monkeypatch.setitem(run._FEATURES_PER_TASK, "cpu", 48)
    monkeypatch.setitem(run._ROWS_PER_TASK, "cpu", 150)
    monkeypatch.setitem(sdf._WINDOWS_PER_TASK, "cpu", 7)


def earned(weights, returns=RETURNS):
    return np.array([w @ r for w, r in zip(weights, returns, strict=False)])


def chosen_weights(by_ridge, results):
    return [by_ridge[k][t] for t, k in enumerate(oracle.choices(np.array(results)))]


def doubled(weights):
    return 2 * weights / np.abs(weights).sum()


def assert_trades(result, model, weights):
    history, traded = (
        result.history.sel(model=model),
        oracle.traded(weights[:-1], STOCKS[:-1], RETURNS),
    )
    assert_allclose(history["gross"], earned(weights), atol=1e-8)
    assert_allclose(history["traded"], traded, atol=1e-7)
    net = earned(weights) - result.settings.cost * traded
    assert getattr(result, model)[["sharpe", "net_sharpe", "turnover"]].tolist() == pytest.approx(
        [oracle.sharpe(earned(weights)), oracle.sharpe(net), 12 * traded.mean()]
    )
    if model == "headline":
        assert_allclose(result.weights[3].dropna("asset"), weights[3], atol=1e-8)
        assert_allclose(result.next_weights["weight"].sort_index(), weights[-1], atol=1e-8)


@pytest.mark.parametrize(
    ("rerank", "scale_ridge"), [("none", False), ("demean", True), ("rank", False)]
)
def test_the_sdf_is_the_oracles(rerank, scale_ridge, small_pieces):
    sizes, ridge = [5, WINDOW, 91], [1e-5, 1e-3, 1.0, 10.0]
    options = {"rerank": rerank, "scale_ridge": scale_ridge, "cost": 0.002, "seed": 3}
    result = rl.cross_section(PANEL, sizes=sizes, ridge=ridge, **EXACT, **options)
    linear = oracle.factors(PANEL, oracle.features(PANEL, None, rerank))[WINDOW:-1]
    assets = np.column_stack([linear, MARKET])
    for size in [*sizes, None]:
        tables = oracle.features(PANEL, size, rerank, seed=3)
        scale = tables[0].shape[1] if scale_ridge else 1
        by_ridge = [oracle.sdf_weights(PANEL, tables, WINDOW, z * scale) for z in ridge]
        returns = np.array([earned(each) for each in by_ridge])
        metrics = result.metrics.sel(size=size, draw=0) if size else result.linear_metrics
        assert_allclose(metrics["sharpe"], oracle.sharpe(returns), atol=1e-6)
        assert_allclose(metrics["hjd"], oracle.distance(returns, assets), rtol=1e-6)
        if size in (91, None):
            model, weights = "headline" if size else "linear", chosen_weights(by_ridge, returns)
            assert_trades(result, model, [doubled(each) for each in weights])
            priced = [
                returns[((1 - returns[:, :t]) ** 2).mean(1).argmin() if t >= 12 else 2, t]
                for t in range(len(MARKET))
            ]
            assert getattr(result, model)["hjd"] == pytest.approx(oracle.distance(priced, assets))
            history = result.history.sel(model=model)
            assert_allclose(history["ridge"], np.take(ridge, oracle.choices(returns)[:-1]))
            assert_allclose(history["sdf_exposure"], [abs(w).sum() for w in weights[:-1]], 1e-6)
        if size == 91:
            assert len(set(oracle.choices(returns))) > 1
            assert_allclose(result.next_weights["score"].sort_index(), weights[-1], atol=1e-7)
    design = np.column_stack([np.ones(len(MARKET)), result.returns[["linear", "market"]]])
    alpha = np.linalg.lstsq(design, result.returns["headline"])[0][0]
    assert result.headline["alpha_both"] == pytest.approx(12 * alpha)
    assert_allclose(result.returns["market"], MARKET)
    assert result.returns.index[0] == PANEL.periods[WINDOW + 1]
    assert result.next_period == PANEL.periods[-1] + 1


def test_pricing_errors_on_the_users_assets(tmp_path):
    assets = np.random.default_rng(0).normal(0.02, 0.05, (len(PANEL.periods), 3))
    table = pd.DataFrame(assets, PANEL.return_periods.rename("month"), ["a", "b", "c"])
    job = {"features": "fourier", "sizes": 20, "ridge": 1e-3, **EXACT}
    result = rl.cross_section(PANEL, test_assets=table, **job)
    weights = oracle.sdf_weights(PANEL, oracle.features(PANEL, 20, "rank"), WINDOW, 1e-3)
    market = np.array([each.mean() for each in oracle.by_period(PANEL, PANEL.next_returns)])
    alone = [oracle.ridge(market[t : t + WINDOW, None], np.ones(WINDOW), 0)[0] for t in range(38)]
    for row, returns in ((result.headline, earned(weights)), (result.market, alone * MARKET)):
        assert row["hjd"] == pytest.approx(oracle.distance(returns, assets[WINDOW:-1]))
    assert result.settings.test_assets == ("a", "b", "c")

    (100 * table[::-1]).assign(RF=0.3).to_csv(tmp_path / "percent.csv")
    from_file = rl.cross_section(PANEL, test_assets=tmp_path / "percent.csv", **job)
    assert_allclose(from_file.summary()["hjd"], result.summary()["hjd"])
    for wrong, message in (
        (table[:30], "'a' has no return for 1942-08"),
        ((1 + table).cumprod(), "looks like prices"),
        (table.to_timestamp().resample("W").ffill(), "several returns for 1940-02"),
    ):
        with pytest.raises(rl.InputError, match=message):
            rl.cross_section(PANEL, test_assets=wrong, **job)


def test_a_linear_premium_is_priced_whatever_shrinkage_trades_best():
    panel = oracle.planted(160, 100, premium=0.02, signal=lambda z: 3 * z[:, 0])
    result = rl.cross_section(panel, sizes=40, draws=1)
    unpriced = result.linear_metrics["hjd"][-1]
    assert max(result.headline["hjd"], result.linear["hjd"]) < unpriced / 4


@pytest.mark.parametrize("scale_ridge", [False, True])
def test_pooled_sizes_and_penalties_down_to_none(scale_ridge):
    sizes, ridge = [3, 8], [0, 1e-14, 1e-3]
    options = {"method": "pooled", "features": "fourier", "refit": 20, "scale_ridge": scale_ridge}
    result = rl.cross_section(PANEL, sizes=sizes, ridge=ridge, **EXACT, **options)
    total = sum(r.var() * len(r) for r in RETURNS)
    for size, z in product(sizes, ridge):
        tables = oracle.features(PANEL, size, "demean")
        forecasts = oracle.pooled_forecasts(PANEL, tables, WINDOW, z * size**scale_ridge, 20)
        errors = sum((r - f).var() * len(r) for f, r in zip(forecasts, RETURNS, strict=False))
        found = result.metrics["r2"].sel(size=size, ridge=z).item()
        assert found == pytest.approx(1 - errors / total)


@pytest.mark.parametrize("size", [6, 40])
def test_without_a_penalty_the_sdf_has_the_least_norm(size):
    result = rl.cross_section(
        PANEL, window=WINDOW, sizes=size, ridge=0, draws=1, rerank="none", cost=0
    )
    weights = oracle.sdf_weights(PANEL, oracle.features(PANEL, size, "none"), WINDOW, 0)
    assert result.settings.precision == "float64"
    assert result.metrics["sharpe"].item() == pytest.approx(oracle.sharpe(earned(weights)))
    assert_allclose(result.returns["headline"], earned(map(doubled, weights)), atol=1e-7)


def test_draws_count_alike_in_the_headline():
    result = rl.cross_section(
        PANEL, features="fourier", sizes=20, ridge=1e-3, **EXACT | {"draws": 2}
    )
    draws = [
        oracle.sdf_weights(PANEL, oracle.features(PANEL, 20, "rank", draw), WINDOW, 1e-3)
        for draw in range(2)
    ]
    assert_allclose(result.metrics["sharpe"][0, 0], [oracle.sharpe(earned(w)) for w in draws])
    weights = [doubled(doubled(a) + doubled(b)) for a, b in zip(*draws, strict=True)]
    assert_trades(result, "headline", weights)

    large = [value > np.quantile(value, 2 / 3, method="closest_observation") for value in VALUES]
    gains = [
        doubled(w[own] - w[own].mean()) @ r[own]
        for w, r, own in zip(weights, RETURNS, large, strict=False)
    ]
    assert result.size_groups.loc["large", "sharpe"] == pytest.approx(oracle.sharpe(gains))


@pytest.mark.parametrize(("rerank", "refit"), [("demean", 4), ("rank", 7), ("none", 17)])
def test_pooled_forecasts_are_the_oracles(rerank, refit, small_pieces):
    sizes, ridge = [9, 51], [1e-4, 1e-2, 10.0]
    options = {"method": "pooled", "rerank": rerank, "refit": refit}
    result = rl.cross_section(PANEL, sizes=sizes, ridge=ridge, **EXACT, **options)
    total = sum(r.var() * len(r) for r in RETURNS)
    for size in [None, *sizes]:
        tables = oracle.features(PANEL, size, rerank)
        by_ridge = [oracle.pooled_forecasts(PANEL, tables, WINDOW, z, refit) for z in ridge]
        ic = [list(map(oracle.correlation, each, RETURNS)) for each in by_ridge]
        metrics = result.metrics.sel(size=size, draw=0) if size else result.linear_metrics
        assert_allclose(metrics["ic"], np.mean(ic, 1), atol=1e-9)
        spreads = [earned(map(oracle.spread, each)) for each in by_ridge]
        assert_allclose(metrics["sharpe"], oracle.sharpe(spreads), atol=1e-9)
        errors = sum((r - f).var() * len(r) for f, r in zip(by_ridge[0], RETURNS, strict=False))
        assert metrics["r2"][0] == pytest.approx(1 - errors / total)
    forecasts = chosen_weights(by_ridge, ic)
    assert_trades(result, "headline", [oracle.spread(each) for each in forecasts])
    assert_allclose(result.next_weights["score"].sort_index(), forecasts[-1], atol=1e-10)
    history = result.history.sel(model="headline")
    assert_allclose(history["ic"], list(map(oracle.correlation, forecasts, RETURNS)))
    in_proportion = earned(doubled(each - each.mean()) for each in forecasts)
    assert_allclose(history["proportional"], in_proportion, atol=1e-9)
    fourth = earned(oracle.decile(each, 3) for each in forecasts)
    assert_allclose(history["decile_return"].sel(decile=4), fourth)
    by_value = [
        np.average(r, weights=oracle.decile(f, 9) * v)
        - np.average(r, weights=oracle.decile(f, 0) * v)
        for f, r, v in zip(forecasts, RETURNS, VALUES, strict=False)
    ]
    assert result.headline["value_weighted_sharpe"] == pytest.approx(oracle.sharpe(by_value))
    means = np.array([each.mean() for each in oracle.by_period(PANEL, PANEL.next_returns)])
    levels = [means[t // refit * refit :][:WINDOW].mean() * (rerank != "none") for t in range(38)]
    misses = np.concatenate(
        [r - f - m for f, r, m in zip(forecasts, RETURNS, levels, strict=False)]
    )
    r2 = 1 - (misses**2).sum() / (np.concatenate(RETURNS) ** 2).sum()
    assert result.headline["r2_zero"] == pytest.approx(r2)


def factor_table(table):
    index = pd.period_range("2000-01", periods=len(table), freq="M")
    returns = pd.DataFrame(table, index, [f"f{k:02}" for k in range(table.shape[1])])
    return FactorReturns(
        returns=returns, next_period=index[-1] + 1, frequency="monthly", periods_per_year=12
    )


@pytest.mark.parametrize("count", [5, 20])
def test_ready_made_factors_go_through_the_same_sdf(count):
    table, ridge = np.random.default_rng(0).normal(0.01, 0.04, (40, count)), [1e-4, 1e-2]
    result = rl.cross_section(
        factor_table(table), features="fourier", window=WINDOW, ridge=ridge, draws=1 + count % 2
    )
    fits = [
        [
            oracle.ridge(table[t - WINDOW : t], np.ones(WINDOW), z * WINDOW)
            for t in range(WINDOW, 41)
        ]
        for z in (0, *ridge)
    ]
    returns = np.array([earned(each, table[WINDOW:]) for each in fits])
    assert_allclose(result.metrics["sharpe"].sel(size=count, draw=0), oracle.sharpe(returns[1:]))
    weights = [doubled(each) for each in chosen_weights(fits[1:], returns[1:])]
    assert_allclose(result.returns["headline"], earned(weights, table[WINDOW:]))
    assert_allclose(result.returns["linear"], earned(map(doubled, fits[0]), table[WINDOW:]))
    assert_allclose(result.returns["market"], table[WINDOW:].mean(1))
    assert_allclose(result.next_weights["weight"].sort_index(), weights[-1])
    assert str(result.next_period) == "2003-05"


def test_a_factor_is_held_only_after_a_period_with_a_return():
    table = np.random.default_rng(0).normal(0.01, 0.04, (40, 3))
    table[30:, 0] = table[:20, 1] = np.nan
    result = rl.cross_section(factor_table(table), window=WINDOW, return_weights=True)
    assert result.weights.count("time").to_numpy().tolist() == [17, 19, 26]
    assert sorted(result.next_weights.index) == ["f01", "f02"]


def test_an_unpenalised_sdf_prices_its_factors_in_sample():
    table = np.random.default_rng(0).normal(0.01, 0.04, (30, 5))
    result = rl.cross_section(factor_table(table), features="fourier", window=20, ridge=0)
    weights = result.next_weights["score"]
    assert_allclose((1 - table[-20:] @ weights.sort_index()) @ table[-20:], 0, atol=1e-12)


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_a_closed_panel_ends_on_the_weights_of_its_last_period(method):
    last = PANEL.offsets[-2]
    names = ("stocks", "characteristics", "next_returns", "market_values")
    closed = replace(
        PANEL,
        periods=PANEL.periods[:-1],
        return_periods=PANEL.return_periods[:-1],
        offsets=PANEL.offsets[:-1],
        is_open=False,
        **{name: getattr(PANEL, name)[:last] for name in names},
    )
    result, whole = (rl.cross_section(p, method=method, sizes=20, **EXACT) for p in (closed, PANEL))
    assert_allclose(result.returns, whole.returns)
    assert_allclose(result.next_weights["weight"].sort_index(), whole.weights[-1].dropna("asset"))


def oracle_sharpe(panel, window):
    inputs, returns = (
        oracle.by_period(panel, x) for x in (panel.characteristics, panel.next_returns)
    )
    return oracle.sharpe(earned(map(oracle.interaction, inputs[window:-1]), returns[window:]))


@pytest.mark.parametrize(("method", "size"), [("sdf", 300), ("pooled", 200)])
def test_the_planted_interaction_is_found_and_linear_models_miss_it(method, size):
    """The best possible Sharpe ratio is 1.5, and the best correlation about 0.05."""
    panel = oracle.planted(960, 300)
    result = rl.cross_section(panel, method=method, window=360, sizes=size, draws=1, cost=0)
    best = oracle_sharpe(panel, 360)
    assert 1.3 < best < 1.7
    assert 0.8 * best < result.headline["sharpe"] < best + 0.1
    assert abs(result.linear["sharpe"]) < 0.3
    assert result.headline["alpha_both_t"] > 6
    if method == "pooled":
        assert 0.035 < result.headline["ic"] < 0.05
        inputs, returns = (
            oracle.by_period(panel, x)[360:-1] for x in (panel.characteristics, panel.next_returns)
        )
        spreads = earned([oracle.spread(oracle.interaction(z)) for z in inputs], returns)
        assert result.headline["spread_return"] / 12 == pytest.approx(np.mean(spreads), rel=0.05)


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_the_defaults_find_it_in_a_small_ragged_panel(method):
    panel = oracle.planted(100, 100, seed=1, premium=0.02, ragged=True)
    result = rl.cross_section(panel, method=method, refit=48 if method == "pooled" else None)
    assert result.headline["sharpe"] > 0.6 * oracle_sharpe(panel, 24) > 2
    assert result.headline["sharpe"] > result.linear["sharpe"] + 1.5


def test_a_linear_signal_gives_pooled_complexity_no_alpha():
    """Over the linear decile spread alone, the mean t-statistic would be about 1.6."""
    panels = (
        oracle.planted(120, 100, 5, seed, 0.02, signal=lambda z: 3.5 * z[:, 0]) for seed in range(8)
    )
    results = [rl.cross_section(panel, method="pooled", sizes=40, cost=0) for panel in panels]
    assert np.mean([result.headline["alpha_both_t"] for result in results]) < 0.7


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_nothing_is_found_where_nothing_is_planted(method):
    panel = oracle.planted(200, 40, signal=lambda z: 0)
    result = rl.cross_section(panel, method=method, window=24, sizes=100, draws=1)
    assert abs(result.headline["alpha_t_hac"]) < 2.5
