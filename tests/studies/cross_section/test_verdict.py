"""The verdict on panels with a leak, a huge move, or nothing to test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from stock_oracle import planted
from studies.cross_section.test_claims import KEYS, SMALL, long_table

import ridgeless as rl
from ridgeless.data.stocks.panel import FactorReturns, LateReturns
from ridgeless.stats.statistics import hac_alpha_t
from ridgeless.studies.cross_section.verdict import guarded_alpha


@pytest.mark.filterwarnings("ignore:Suspiciously")
def test_a_suspected_leak_gets_no_evidence(tmp_path):
    noise, a, b, blur = np.random.default_rng(0).normal(0, 0.05, (4, 80, 150))
    ret = noise + 12 * np.roll(a * b, 1, 0)
    table = long_table(ret=ret, a=a, b=b, rating=0.5 * np.roll(ret, -1, 0) + blur)
    result = rl.cross_section(table, **KEYS, **SMALL)
    assert result.headline["alpha_both_t"] > 3 and list(result.suspects) == ["rating"]
    assert not result.has_evidence and "suspiciously high for rating" in result.verdict
    loaded = rl.load(replace(result, notes=()).save(tmp_path / "study.nc"))
    assert loaded.verdict == result.verdict and not loaded.to_dict()["evidence"]
    assert rl.cross_section(table, exclude="rating", **KEYS, **SMALL).has_evidence


@pytest.mark.parametrize("method", ["sdf", "pooled"])
@pytest.mark.parametrize("period", [24, 50])
def test_one_huge_move_across_a_halt_gives_a_linear_panel_no_evidence(method, period):
    panel = planted(80, 40, 3, seed=1, premium=0.05, signal=lambda z: 3 * z[:, 0])
    options = {
        "method": method,
        "features": "fourier",
        "sizes": 40,
        "ridge": 1,
        "draws": 1,
        "cost": 0,
    }
    plain = []
    for row in period * 40 + np.arange(5):
        late = LateReturns(np.array([row]), np.array([period + 1]), np.array([200.0]))
        result = rl.cross_section(replace(panel, late=late), threads=1, **options)
        plain.append(hac_alpha_t(*result.returns.to_numpy().T))
        assert not result.has_evidence and not result.headline["alpha_both_t"] >= 1.96
    if method == "sdf":  # There the move itself would be enough to mislead a plain regression.
        assert max(plain) > 1.96


FOURIER = {"features": "fourier", "sizes": 60, "draws": 1, "cost": 0, "threads": 1}


def with_huge_return(panel, row, is_late=False):
    if is_late:
        late = LateReturns(np.array([row]), np.array([12]), np.array([300.0]))
        return replace(panel, late=late)
    returns = panel.next_returns.copy()
    returns[row] = 300
    return replace(panel, next_returns=returns)


@pytest.mark.parametrize(
    ("options", "is_late"),
    [
        ({"method": "sdf"}, False),
        ({"method": "sdf", "horizon": 6}, False),
        ({"method": "pooled"}, False),
        ({"method": "pooled"}, True),
    ],
)
def test_a_huge_return_in_the_first_window_spoils_neither_model(options, is_late):
    panel = planted(90, 60, 3, seed=2, premium=0.03, signal=lambda z: 3 * z[:, 0])
    clean = rl.cross_section(panel, **FOURIER, **options)
    result = rl.cross_section(with_huge_return(panel, 602, is_late), **FOURIER, **options)
    assert not clean.has_evidence and not result.has_evidence
    assert result.returns.corrwith(clean.returns).min() > 0.9


@pytest.mark.parametrize("options", [{}, {"features": "fourier"}])
def test_ready_made_factors_are_fitted_as_if_a_huge_return_were_ordinary(options):
    months = pd.period_range("2000-01", periods=120, freq="M")
    table = pd.DataFrame(np.random.default_rng(0).normal(0, 0.03, (120, 5)), months)
    table[0] += 0.04

    def study(returns):
        factors = FactorReturns(
            returns=returns, next_period=months[-1] + 1, frequency="monthly", periods_per_year=12
        )
        return rl.cross_section(factors, window=60, sizes=5, cost=0, **options)

    table.iloc[10, 0] = 30
    sizes = np.linalg.norm(table[:60], axis=1)
    ordinary = table.copy()
    ordinary.iloc[10] *= np.sort(sizes)[53] / sizes[10]
    np.testing.assert_allclose(study(table).returns, study(ordinary).returns, atol=1e-9)


def test_a_damped_period_earns_its_true_return_and_leaves_the_past_alone():
    panel = planted(60, 60, 3, premium=0.03)
    options = FOURIER | {"ridge": 1, "window": 24, "return_weights": True}
    clean = rl.cross_section(panel, **options)
    result = rl.cross_section(with_huge_return(panel, 40 * 60), **options)
    np.testing.assert_array_equal(result.weights[:17], clean.weights[:17])
    unscaled = result.returns["headline"] * result.history["sdf_exposure"][:, 0].to_numpy() / 2
    assert result.metrics["expected_return"].item() == pytest.approx(12 * unscaled.mean(), 1e-4)


@pytest.mark.parametrize(("alpha", "move"), [(0.02, 30), (0.02, -30), (0, 30), (0, -30)])
def test_leaving_out_a_huge_move_never_strengthens_an_alpha(alpha, move):
    for seed in range(20):
        gains, rival = np.random.default_rng(seed).normal([[alpha], [0.02]], 0.02, (2, 60))
        gains[7], rival[7] = move, 10
        found = guarded_alpha("alpha", gains, [rival], 12)["alpha_t"]
        whole = hac_alpha_t(gains, rival)
        calm = hac_alpha_t(np.delete(gains, 7), np.delete(rival, 7))
        assert (found >= 1.96) == (min(whole, calm) >= 1.96)


def test_the_verdict_names_why_there_is_nothing_to_test():
    panel = planted(70, 40, 1, signal=lambda z: 20 * z[:, 0])
    short = rl.cross_section(panel, window=60, **SMALL).verdict
    assert "no verdict" in short and "takes 36 periods out of sample, and there are 10" in short
    inputs = panel.characteristics.copy()
    inputs[panel.offsets[24] :] = 0
    flat = rl.cross_section(replace(panel, characteristics=inputs), **SMALL).verdict
    assert "no verdict" in flat and "same in every period" in flat
    dummy = replace(panel, characteristics=np.sign(panel.characteristics) / 4)
    twins = rl.cross_section(dummy, method="pooled", **SMALL).verdict
    assert "no evidence" in twins and "With one characteristic" in twins
