"""The verdict on panels with a leak, a huge move, or nothing to test."""

from dataclasses import replace

import numpy as np
import pytest
from stock_oracle import planted
from studies.cross_section.test_claims import KEYS, SMALL, long_table

import ridgeless as rl
from ridgeless.data.stocks.panel import LateReturns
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
    assert max(plain) > 1.96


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
