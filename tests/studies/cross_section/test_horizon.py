"""Horizons, execution lags, and targets that span several periods."""

import numpy as np
import pandas as pd
import pytest
import stock_oracle as oracle
from cli.test_own_signals import run_json
from numpy.testing import assert_allclose

import ridgeless as rl
from ridgeless.engine.cross_section.shrinkage import RidgePortfolios

pytestmark = pytest.mark.usefixtures("without_figures")

SMALL = {"date": "date", "id": "id", "window": 14, "sizes": 6, "draws": 1, "threads": 1}
KEPT = SMALL | {"return_weights": True}
MODELS = pytest.mark.parametrize(
    ("method", "features"), [(m, f) for m in ("sdf", "pooled") for f in ("structured", "fourier")]
)


def long_table(**columns):
    """From (months, stocks) arrays."""
    months, stocks = columns["a"].shape
    dates = pd.period_range("2000-01", periods=months, freq="M").astype(str)
    keys = {"date": dates.repeat(stocks), "id": np.tile(np.arange(100, 100 + stocks), months)}
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})


def noise(months=50, stocks=40, seed=0):
    """Returns and two characteristics."""
    return np.random.default_rng(seed).normal(0, 0.05, (3, months, stocks))


def ahead(returns, span):
    """The sum of each row's next returns, NaN where they are not all known."""
    return pd.DataFrame(returns).rolling(span).sum().shift(-span).to_numpy()


@pytest.mark.parametrize("count", [3, 30])
def test_overlapping_neighbours_are_left_out_too(count):
    factors = np.random.default_rng(0).normal(0.01, 0.04, (14, count))
    found = RidgePortfolios(factors, np.array([1e-4])).left_out_returns(3)[:, 0]
    for t, row in enumerate(factors):
        start = t - t % 3
        kept = factors[[s for s in range(14) if not start - 2 <= s < start + 5]]
        assert found[t] == pytest.approx(row @ oracle.ridge(kept, np.ones(len(kept)), 14e-4))


def test_the_portfolio_is_the_mean_of_those_fitted_on_complete_sums():
    ret, a, b = noise(30)
    timing = {"horizon": 3, "execution_lag": 1, "target": "ret", "ridge": 0.01, "cost": 0}
    result = rl.cross_section(long_table(ret=ret, a=a, b=b), rerank="demean", **KEPT, **timing)
    inputs = np.array([oracle.ranked(np.column_stack(pair)) for pair in zip(a, b, strict=True)])
    factors = np.einsum("tsk,ts->tk", inputs[:-1], ahead(ret, 3)[1:]) / 40**0.5
    # Row t's sum ends in row t + 4, and so is known from then on.
    formed = [
        inputs[t] @ oracle.ridge(factors[t - 17 : t - 3], np.ones(14), 0.14) for t in range(17, 28)
    ]
    formed = pd.DataFrame([2 * w / np.abs(w).sum() for w in formed])
    held = formed.rolling(3, min_periods=1).mean().to_numpy()
    assert str(result.returns.index[0]) == "2001-08"
    assert_allclose(result.returns["linear"], np.vecdot(held, ret[19:]), atol=1e-7)


@MODELS
@pytest.mark.parametrize("is_spanned", [False, True])
def test_no_weight_uses_a_return_that_is_not_complete(method, features, is_spanned):
    def weights(ret, a, b, **options):
        target = {"ret_lead3m": ahead(ret, 3)} if is_spanned else {"ret": ret}
        table = long_table(a=a, b=b, **target)
        options |= {"method": method, "features": features, "horizon": 3, "execution_lag": 1}
        result = rl.cross_section(table, target=next(iter(target)), **KEPT, **options)
        return result.weights.to_pandas()

    past, other = noise(56), noise(56, seed=1)
    whole = weights(*past)
    # Row 40 is 2003-05. The scores of the month after are those of row 39.
    past[0, 41:], past[1:, 40:] = other[0, 41:], other[1:, 40:]
    altered = weights(*past[:, :48])
    assert_allclose(altered.loc[:"2003-06"], whole.loc[:"2003-06"], atol=1e-7)
    assert (altered - whole).loc["2003-07"].abs().max() > 1e-4


def test_ready_made_factors_wait_for_their_returns_too():
    def weights(table):
        frame = pd.DataFrame(table, pd.period_range("2000-01", periods=len(table), freq="M"))
        options = {"window": 14, "horizon": 2, "execution_lag": 1, "return_weights": True}
        result = rl.cross_section(frame.add_prefix("f"), layout="factors", **options)
        return result.weights.to_pandas()

    table = noise(34, 3)[0] + 0.02
    before = weights(table)
    table[25:] *= -1
    changed = (weights(table) - before).abs().max(axis=1) > 1e-9
    assert str(changed.idxmax()) == "2002-04"  # Row 25 is 2002-02.


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_a_lag_finds_a_late_signal_and_loses_an_early_one(method):
    ret, a, b = noise()
    ret[2:] += 0.6 * a[:-2]
    table, options = long_table(ret=ret, a=a, b=b), SMALL | {"method": method, "target": "ret"}
    sharpe = [
        rl.cross_section(table, execution_lag=n, **options).headline["sharpe"] for n in (1, 2)
    ]
    assert sharpe[0] > 5 and abs(sharpe[1]) < 2


def test_a_longer_target_must_be_declared_and_is_held_in_parts(tmp_path):
    ret, a, b = noise(70)
    ret[1:] += 0.1 * a[:-1]
    long = ahead(ret, 3)
    long_table(ret_lead3m=long, a=a, b=b).to_csv(file := tmp_path / "panel.csv", index=False)
    for horizon in (1, 2):
        with pytest.raises(rl.InputError, match=r"spans about 3 periods.*horizon.* to 3"):
            rl.cross_section(file, target="ret_lead3m", horizon=horizon, **SMALL)
    with pytest.raises(rl.InputError, match="a horizon of 3"):
        rl.cross_section(file, target="ret_lead3m", lead=False, horizon=3, **SMALL)

    result = rl.cross_section(file, target="ret_lead3m", horizon=3, **KEPT)
    weights = result.weights.to_numpy()
    earned = np.vecdot(weights, long[16:67])
    assert_allclose(result.returns["headline"], earned / 3)
    sharpe = np.mean([oracle.sharpe(earned[turn::3]) / 3**0.5 for turn in range(3)])
    assert result.headline["sharpe"] == pytest.approx(sharpe)
    drifted = weights[:-3] * (1 + long[16:64]) / (1 + earned[:-3, None])
    traded = result.history["traded"].sel(model="headline")[3:]
    assert_allclose(traded, np.abs(weights[3:] - drifted).sum(1) / 3)
    assert result.horizons["ic"].dropna().index.tolist() == [3]

    flags = ("--date", "date", "--id", "id", "--target", "ret_lead3m", "--horizon", 3)
    small = ("--window", 14, "--sizes", 6, "--out", tmp_path / "out")
    found, _ = run_json("cross-section", file, *flags, *small)
    assert found["headline"]["sharpe"] == pytest.approx(sharpe)
    assert "horizon = 3" in (tmp_path / "out" / "settings.toml").read_text("utf-8")
    assert rl.load(tmp_path / "out" / "studies" / "study.nc").settings == result.settings


@pytest.mark.parametrize("method", ["sdf", "pooled"])
@pytest.mark.parametrize("target", ["ret", "ret_lead3m"])
def test_noise_gives_no_evidence(method, target):
    """Lasting characteristics would let a fit that saw unfinished sums pick the winners."""
    ret, a, b = noise(80)
    columns = {
        "a": a.cumsum(0),
        "b": b.cumsum(0),
        target: ret if target == "ret" else ahead(ret, 3),
    }
    options = SMALL | {"method": method, "target": target, "horizon": 3, "sizes": 40}
    result = rl.cross_section(long_table(**columns), **options)
    assert result.outcome.name == "NO_EVIDENCE"
    assert abs(result.headline["sharpe"]) < 1


def test_limits_hold_for_overlapping_portfolios():
    panel = oracle.planted(30, 60, 3, premium=0.02, ragged=True)
    options = {"window": 14, "sizes": 6, "horizon": 3, "return_weights": True}
    blind = rl.cross_section(panel, method="pooled", cost=0, **options).weights
    assert_allclose(blind.sum("asset"), 0, atol=1e-12)
    long = rl.cross_section(panel, long_only=True, max_weight=0.1, **options).weights
    assert_allclose(long.sum("asset"), 1, atol=1e-6)
    assert long.min() >= 0 and long.max() <= 0.1 + 1e-6
