"""The default discount factor, against fits that really leave each period out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import stock_oracle as oracle
from cli.test_own_signals import run_json
from numpy.testing import assert_allclose
from scipy.optimize import nnls

import ridgeless as rl
from ridgeless.data.stocks.panel import LateReturns
from ridgeless.engine.cross_section import universal, whitening
from ridgeless.engine.structured import StructuredFeatures

pytestmark = pytest.mark.usefixtures("without_figures")

RIDGE = [1e-3, 1e-2, 1.0]


def fitted(factors, z, periods=None):
    return oracle.ridge(factors, np.ones(len(factors)), z * (periods or len(factors)))


def left_out(factors, z):
    return [
        row @ fitted(np.delete(factors, t, 0), z, len(factors)) for t, row in enumerate(factors)
    ]


def published(factors, shares, grid):
    """The paper's portfolio: the blend, scaled so that it keeps the second moments' trace."""
    values = np.linalg.svd(factors, compute_uv=False) ** 2 / len(factors)
    inverses = sum(share / (values + z) for share, z in zip(shares, grid, strict=True))
    return shares @ [fitted(factors, z) for z in grid] * (1 / inverses).sum() / values.sum()


@pytest.mark.parametrize(("count", "window"), [(4, 14), (20, 14), (20, None)])
def test_ready_made_factors_are_blended_as_published(count, window):
    table, grid = np.random.default_rng(0).normal(0.02, 0.04, (30, count)), [1e-5, 1e-3, 1e-1]
    frame = pd.DataFrame(table, pd.period_range("2000-01", periods=30, freq="M")).add_prefix("f")
    result = rl.cross_section(frame, layout="factors", window=window, ridge=grid, sizes=count)
    first, expected = window or 24, {"headline": [], "linear": []}
    for t in range(first, 30):
        past = table[t - window if window else 0 : t]
        returns = np.array([left_out(past, z) for z in grid])
        blended = nnls(returns.T, np.ones(len(past)))[0]
        expected["headline"].append(published(past, blended, grid))
        expected["linear"].append(published(past, np.eye(3)[oracle.sharpe(returns).argmax()], grid))
    for model, weights in expected.items():
        exposure = np.abs(weights).sum(1)
        earned = np.vecdot(weights, table[first:])
        assert_allclose(result.returns[model], 2 * earned / (exposure[0] if window else exposure))
    assert "ridge with one penalty" in result.verdict + result.to_text()


def test_the_published_sharpe_ratios(data_folder, tmp_path):
    """Kelly, Malamud, Pourmohammadi and Trojani find 1.92, and 1.59 for ridge with one penalty."""
    file = data_folder / "portfolios" / "jkp_usa_153_vw_cap.csv"
    flags = ("--layout", "factors", "--window", 120, "--sizes", 153, "--out", tmp_path)
    found, _ = run_json("cross-section", file, *flags)
    assert [round(found[model]["sharpe"], 2) for model in ("headline", "linear")] == [1.92, 1.59]


def cautious_shares(columns):
    """Least squares with a ridge towards the most shrunk linear portfolio, and a hurdle."""
    norms = np.linalg.norm(columns, axis=0)
    noise = 1 - max(0, *columns.sum(0) / norms) ** 2 / len(columns)
    prior = np.array([0, 0, 1, *[-0.4] * 9])
    design = np.vstack([columns / norms, noise**0.5 * np.eye(12)])
    return nnls(design, [*np.ones(len(columns)), *noise**0.5 * prior])[0] / norms


def structured_weights(panel, size, window, block):
    """Each tested period's weights on stocks, at any scale."""
    model = StructuredFeatures(panel.characteristics.shape[1], 0)
    width, tables = model.fixed + size, []
    for inputs in oracle.by_period(panel, panel.characteristics.astype(float)):
        table = np.empty((width, len(inputs)))
        model.fill(table, inputs.T, 0, range(width))
        tables.append(table.T - table.mean(1))
    returns = oracle.by_period(panel, panel.next_returns)
    blocks = np.maximum(np.arange(width) - model.fixed, 0) // block
    groups = model.groups(range(width))
    models = [groups == 0, groups == 2, groups <= 2, groups >= 0]
    first = window or 24
    for t in range(first, len(tables)):
        past = range(t - window if window else 0, t)
        if t % first == 0:
            sample = np.vstack(tables[past.start + 1 : t + 1])
            covariance = sample.T @ sample / len(sample) * (blocks[:, None] == blocks)
            whiten = np.linalg.inv(np.linalg.cholesky(covariance + 0.3 * np.eye(width))).T
        factors = np.array(
            [returns[s] @ tables[s] @ whiten / len(returns[s]) / returns[s].std() for s in past]
        )
        columns = np.array([left_out(factors * own, z) for own in models for z in RIDGE]).T
        portfolios = np.array([fitted(factors * own, z) for own in models for z in RIDGE])
        yield cautious_shares(columns) @ portfolios @ whiten.T @ tables[t].T


@pytest.mark.parametrize(("periods", "window"), [(24, 10), (28, None)])
def test_stocks_get_the_oracles_weights(periods, window, monkeypatch):
    monkeypatch.setattr(whitening, "BLOCK", 5)
    panel = oracle.planted(periods, 60, 3, premium=0.02, ragged=True)
    options = {"window": window, "sizes": [2, 12], "ridge": RIDGE, "precision": "float64"}
    result = rl.cross_section(panel, return_weights=True, cost=0, **options)
    expected = [2 * w / np.abs(w).sum() for w in structured_weights(panel, 12, window, 5)]
    held = result.weights.to_numpy()
    assert_allclose(held[~np.isnan(held)], np.hstack(expected[:-1]), atol=1e-8)
    assert_allclose(result.next_weights["weight"].sort_index(), expected[-1], atol=1e-8)


def test_a_smaller_size_is_the_start_of_a_larger_one():
    panel = oracle.planted(30, 60, 3, premium=0.02)
    small, large = (rl.cross_section(panel, sizes=sizes).metrics for sizes in (4, [4, 30]))
    assert_allclose(small["sharpe"], large["sharpe"][:1], atol=1e-4)


def test_the_growing_window_ignores_an_altered_or_longer_future(monkeypatch):
    """Fits serve several periods here, and the whitening is renewed at period 48."""
    monkeypatch.setattr(universal, "_REFIT_SCALE", 20)
    monkeypatch.setattr(whitening, "SAMPLE_ROWS", 100)
    options = {"sizes": 6, "ridge": RIDGE, "return_weights": True}
    whole = rl.cross_section(oracle.planted(60, 40, 3, premium=0.02), **options).weights
    for last in (24, 47, 48, 53):
        panel = oracle.planted(last + 2, 40, 3, premium=0.02)
        rows = panel.rows(last)
        returns, inputs = panel.next_returns.copy(), panel.characteristics.copy()
        returns[rows.start :] *= -3
        inputs[rows.stop :] = inputs[rows.stop :, ::-1]
        altered = replace(panel, next_returns=returns, characteristics=inputs)
        *known, later = rl.cross_section(altered, **options).weights
        assert_allclose(known, whole[: len(known)], atol=1e-7)
        assert abs(later - whole[len(known)]).max() > 1e-3


def test_nothing_is_held_until_there_is_something_to_learn():
    panel = oracle.planted(16, 40, 3)
    returns = panel.next_returns.copy()
    returns[: panel.offsets[10]] = 0.1
    result = rl.cross_section(replace(panel, next_returns=returns), window=8, sizes=4, cost=0)
    exposure = result.history["exposure"].to_numpy()
    assert not exposure[:3].any()
    assert_allclose(exposure[4:], 2)


def test_a_huge_move_across_a_halt_does_not_spoil_later_fits():
    panel = oracle.planted(60, 40, 3, premium=0.05, signal=lambda z: 3 * z[:, 0])
    late = LateReturns(np.array([400]), np.array([13]), np.array([200.0]))
    clean, halted = (rl.cross_section(p, sizes=4) for p in (panel, replace(panel, late=late)))
    assert (halted.summary()["sharpe"][:2] > 0.9 * clean.summary()["sharpe"][:2]).all()


def test_settings_that_name_rerank_keep_the_papers_method(tmp_path):
    """Every settings file of release 0.1.0 names it, and none names the features."""
    table = np.random.default_rng(0).normal(0.01, 0.04, (20, 3))
    months = pd.period_range("2000-01", periods=20, freq="M", name="date")
    pd.DataFrame(table, months).add_prefix("f").to_csv(tmp_path / "factors.csv")
    (tmp_path / "settings.toml").write_text(
        'study = "cross-section"\nfiles = ["factors.csv"]\n[read]\nlayout = "factors"\n'
        '[model]\nwindow = 10\nridge = [0.001]\nrerank = "none"\n'
    )
    found, _ = run_json("cross-section", "--settings", tmp_path, "--out", tmp_path / "out")
    weights = np.array([fitted(table[t - 10 : t], 0.001) for t in range(10, 20)])
    earned = np.vecdot(weights, table[10:]) / np.abs(weights).sum(1)
    assert found["headline"]["sharpe"] == pytest.approx(oracle.sharpe(earned))
