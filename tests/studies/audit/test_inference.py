"""The audit's statistical machinery, and a small version of its calibration."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from ridgeless.studies.audit.inference import best_of_many, look_alike, rank_p, spanning_t


def test_a_rank_counts_the_real_case_and_ties():
    assert rank_p(3.0, np.array([1.0, 2.0, 2.5])) == 1 / 4
    assert rank_p(2.0, np.array([1.0, 2.0 - 1e-15, 2.5])) == 3 / 4


def test_spanning_ignores_units_and_repeats_and_finds_nothing_in_a_copy():
    rng = np.random.default_rng(0)
    gains, asset, rival = rng.normal(0.2, 1, (3, 200))
    t = spanning_t(gains, asset, rival)
    assert spanning_t(1e-9 * gains, asset, 1e-12 * rival, rival, 0 * rival) == pytest.approx(t)
    assert spanning_t(asset + 2 * rival, asset, rival) == 0


def test_look_alikes_keep_the_start_the_shock_sizes_and_the_persistence():
    rng = np.random.default_rng(0)
    series = np.zeros(300)
    for t in range(1, 300):
        series[t] = 0.9 * series[t - 1] + rng.normal() * (1 + 4 * (t > 150))
    centred = series - series.mean()
    slope = np.linalg.lstsq(centred[:-1, None], centred[1:])[0][0]
    slope += (1 + 3 * slope) / 300
    fake = look_alike(series + 7, rng) - series.mean() - 7
    real_shocks, shocks = (path[1:] - slope * path[:-1] for path in (centred, fake))
    assert fake[0] == pytest.approx(centred[0])
    assert np.abs(shocks) == pytest.approx(np.abs(real_shocks))
    assert 0.4 < np.mean(shocks * real_shocks > 0) < 0.6
    assert look_alike(np.full(9, 2.0), rng) == pytest.approx(2.0)


@pytest.mark.parametrize("edge", [0.015, 0.03])
def test_the_search_agrees_with_arch(edge):
    pytest.importorskip("arch", minversion="9")
    from arch.bootstrap import SPA

    rng = np.random.default_rng(1)
    gains, asset = rng.normal(size=(6, 3000)), rng.normal(size=3000)
    gains += np.array([edge, 0, 0, -0.5, -0.5, -0.5])[:, None] - gains.mean(1)[:, None]
    # A benchmark with no mean leaves alpha equal to the mean gain, which is what arch tests.
    t, null = best_of_many(gains, asset - asset.mean(), 1000, rng)
    spa = SPA(np.zeros(3000), -gains.T, block_size=14, reps=1000, seed=0)
    spa.compute()
    assert rank_p(t.max(), null) == pytest.approx(spa.pvalues["consistent"], abs=0.05)


def test_the_search_keeps_its_level_in_a_short_sample():
    rng = np.random.default_rng(0)
    p_values = []
    for _ in range(400):
        asset = rng.normal(size=48)
        t, null = best_of_many(rng.normal(size=(12, 48)) * asset, asset, 99, rng)
        p_values.append(rank_p(t.max(), null))
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05


def test_few_true_nulls_are_rejected(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    calibration = importlib.import_module("audit_calibration")
    monkeypatch.setattr(calibration, "MONTHS", 200)
    monkeypatch.setitem(calibration.MODEL, "sizes", (2, 120))
    rates = (
        sum(
            calibration.rejections(range(first, first + 12), calibration.TESTS, clustered=clustered)
            for first, clustered in ((0, False), (12, True))
        )
        / 2
    )
    # A 5% test rejects over 5 of 24 once in a thousand runs.
    assert rates.max() <= 5 / 24
    assert 0 < rates.mean() <= 0.1
