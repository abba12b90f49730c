"""What a cross section claims: its defaults, its statistics on partial data, and its verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import stock_oracle as oracle
from numpy.testing import assert_allclose

import ridgeless as rl
from ridgeless.data.stocks.panel import LateReturns
from ridgeless.stats.stocks import decile_numbers, spread_weights
from ridgeless.studies.cross_section import settings
from ridgeless.studies.cross_section.report.findings import verdict

SMALL = {"sizes": [4, 40], "draws": 1, "threads": 1}
KEYS = {"date": "date", "id": "id", "target": "ret"}


def long_table(**columns):
    """From (months, stocks) arrays."""
    months, stocks = columns["ret"].shape
    dates = pd.period_range("2000-01", periods=months, freq="M").astype(str)
    keys = {"date": dates.repeat(stocks), "id": np.tile(np.arange(stocks), months)}
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_more_months_leave_the_past_as_it_was(method):
    ret, a, b = np.random.default_rng(0).normal(0, 0.05, (3, 120, 30))
    table = long_table(ret=ret, a=a, b=b)
    whole = rl.cross_section(table, method=method, **KEYS, **SMALL)
    for months in (30, 119):
        part = rl.cross_section(table[: 30 * months], method=method, **KEYS, **SMALL)
        assert len(part.returns) == months - 25
        assert_allclose(part.returns, whole.returns[: months - 25], atol=1e-7)
        assert part.settings == whole.settings


@pytest.mark.parametrize("z", [0, 0.01])
def test_the_fourier_sdfs_window_grows_and_then_rolls(z, monkeypatch):
    monkeypatch.setattr(settings, "_FULL_WINDOW", 36)
    panel = oracle.planted(48, 40, 3, premium=0.02, ragged=True)
    result = rl.cross_section(
        panel, features="fourier", sizes=[6, 30], ridge=z, draws=1, precision="float64", cost=0
    )
    tables = oracle.features(panel, 30, "rank")
    factors, returns = oracle.factors(panel, tables), oracle.by_period(panel, panel.next_returns)
    unscaled, traded = [], []
    for t in range(24, 48):
        past = factors[max(t - 36, 0) : t]
        slopes = oracle.ridge(past, np.ones(len(past)), z * 36)
        unscaled.append(factors[t] @ slopes)
        traded.append(2 * tables[t] @ slopes @ returns[t] / np.abs(tables[t] @ slopes).sum())
    assert_allclose(result.returns["headline"], traded, atol=1e-7)
    assert_allclose(result.metrics["sharpe"].sel(size=30).item(), oracle.sharpe(unscaled), 1e-6)


def test_the_default_pooled_window_grows_and_then_rolls(monkeypatch):
    monkeypatch.setattr(settings, "_FULL_WINDOW", 36)
    panel = oracle.planted(70, 40, 3, premium=0.02, ragged=True)
    options = {"method": "pooled", "features": "fourier", "precision": "float64"}
    result = rl.cross_section(panel, sizes=10, ridge=0.01, cost=0, **options)
    tables = oracle.features(panel, 10, "demean")
    returns, expected = oracle.by_period(panel, panel.next_returns), []
    for t in range(24, 70):
        if t in (24, 32, 42, 54, 66):
            past = range(max(t - 36, 0), t)
            design = np.vstack([tables[s] / len(returns[s]) ** 0.5 for s in past])
            target = np.concatenate([returns[s] / len(returns[s]) ** 0.5 for s in past])
            slopes = oracle.ridge(design, target, 0.01 * 36)
        expected.append(oracle.spread((tables[t] * slopes).sum(1)) @ returns[t])
    assert_allclose(result.returns["headline"], expected, atol=1e-9)


def test_the_default_bandwidth_narrows_beyond_130_characteristics():
    def gammas(count, **options):
        panel = oracle.planted(4, 5, count)
        return rl.cross_section(
            panel, features="fourier", window=2, sizes=2, ridge=1, **options
        ).settings.gamma

    assert_allclose(gammas(130), oracle.GAMMAS)
    assert_allclose(gammas(520), oracle.GAMMAS / 2)
    assert_allclose(gammas(520, gamma="auto"), oracle.GAMMAS / 2)
    assert gammas(520, gamma=1) == (1,)


def test_value_weights_cover_only_the_months_with_market_values():
    panel = oracle.planted(40, 50, premium=0.02, ragged=True)
    values = panel.market_values.copy()
    values[: panel.offsets[25]] = np.nan
    options = {"method": "pooled", "window": 12, **SMALL}
    whole = rl.cross_section(panel, **options).history["value_weighted"].sel(model="headline")
    late = rl.cross_section(replace(panel, market_values=values), **options)
    assert_allclose(late.headline["value_weighted_sharpe"], oracle.sharpe(whole.to_numpy()[13:]))
    assert "15 of the 28 periods, from 1942-03 to 1943-05" in late.notes[-1]


def test_a_month_without_a_rank_correlation_is_left_out_of_the_mean():
    rng = np.random.default_rng(0)
    event = (rng.random((60, 50)) < 0.3) * (np.arange(60) % 3 == 2)[:, None]
    ret = rng.normal(0, 0.05, event.shape) + 0.02 * np.roll(event, 1, 0)
    table = long_table(ret=ret, event=event.astype(int))
    result = rl.cross_section(table, method="pooled", window=24, **KEYS, **SMALL)
    expected = np.mean([oracle.correlation(event[t], ret[t + 1]) for t in range(26, 59, 3)])
    assert_allclose([result.headline["ic"], result.linear["ic"]], expected)
    assert_allclose(result.metrics["ic"], expected)


@pytest.mark.parametrize("levels", [2, 7, 10**9])
def test_the_end_deciles_are_the_stocks_that_are_traded(levels):
    rng = np.random.default_rng(0)
    for count in range(4, 60):
        scores = rng.integers(levels, size=count).astype(float)
        deciles, weights = decile_numbers(scores), spread_weights(scores[None])[0]
        assert ((deciles == 10) == (weights > 0)).all()
        assert ((deciles == 1) == (weights < 0)).all()
        assert (np.diff(deciles[scores.argsort()]) >= 0).all()
    assert (decile_numbers(np.arange(50.0)) == np.arange(50) // 5 + 1).all()


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_a_position_earns_the_move_across_a_halt_when_it_ends(method):
    panel = oracle.planted(30, 40, premium=0.02)
    late = LateReturns(rows=20 * 40 + np.arange(40), periods=np.full(40, 23))
    late = replace(late, returns=np.random.default_rng(0).normal(0, 0.3, 40))
    options = {"method": method, "window": 12, "sizes": 4, "ridge": 1, "draws": 1, "cost": 0}
    plain = rl.cross_section(panel, return_weights=True, **options)
    halted = rl.cross_section(replace(panel, late=late), **options)
    added = (halted.returns - plain.returns).to_numpy()
    assert_allclose(added[:11], 0, atol=1e-12)
    expected = [plain.weights[8].to_numpy() @ late.returns, late.returns.mean()]
    assert_allclose(added[11, [0, 2]], expected)
    if method == "pooled":
        assert_allclose(halted.metrics["sharpe"].item(), halted.headline["sharpe"])


def bouncing_panel(signal):
    """Closes fall at the bid or the ask, by a spread that differs between stocks."""
    rng = np.random.default_rng(0)
    spread = np.tile(np.where(np.arange(100) < 35, 0.05, 0.001), (120, 1))
    a, b = np.tile(rng.uniform(-1, 1, (2, 1, 100)), (1, 120, 1))
    bounce = np.diff(rng.choice([-1, 1], (121, 100)), axis=0) * spread
    ret = rng.normal(0, 0.07, spread.shape) + bounce + signal * a * b
    return long_table(ret=ret, last=ret, spread=spread, a=a, b=b)


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_only_what_survives_skipping_a_period_counts_where_closes_bounce(method):
    options = {"method": method, "sizes": 100, "draws": 1, **KEYS}
    result = rl.cross_section(bouncing_panel(0), characteristics=["last", "spread"], **options)
    assert result.headline["alpha_both_t"] > 3
    assert result.headline["net_sharpe"] > 1
    assert not result.has_evidence
    assert "no evidence" in verdict(result).claim
    assert "between bid and ask" in verdict(result).evidence
    planted = rl.cross_section(bouncing_panel(0.04), **options)
    assert planted.has_evidence
    assert verdict(planted).claim.startswith("There is evidence")


def test_a_bounce_in_one_kind_of_stock_is_found_among_many_others():
    rng = np.random.default_rng(0)
    spread = np.tile(np.where(np.arange(200) < 20, 0.04, 0), (120, 1))
    bounce = np.diff(rng.choice([-1, 1], (121, 200)), axis=0) * spread
    ret = rng.normal(0, 0.08, spread.shape) + bounce
    result = rl.cross_section(long_table(ret=ret, spread=spread), sizes=2, draws=1, **KEYS)
    # The bounce's autocorrelation is minus its share of the variance, over two.
    assert result.headline["skipped_autocorrelation"] == pytest.approx(-1 / 6, abs=0.04)


def test_a_signal_that_lasts_one_period_counts_where_closes_do_not_bounce():
    result = rl.cross_section(oracle.planted(100, 100, premium=0.02), sizes=100, draws=1)
    assert result.has_evidence
    assert "skipping" not in verdict(result).evidence
