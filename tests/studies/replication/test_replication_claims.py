import numpy as np
import pandas as pd
import pytest
import xarray as xr
from report.samples import noise

import ridgeless as rl
from ridgeless.stats.date_shifts import coincidence
from ridgeless.stats.monte_carlo import monte_carlo_error
from ridgeless.studies.replication import claims

MONTHS = pd.period_range("1950-01", periods=300, freq="M")
PEAKS = pd.Series(MONTHS[[40, 97, 181, 260]])


def test_shifts_are_counted_one_by_one():
    condition = np.array([1, 1, 0, 0, 1, 0], bool)
    test = coincidence(condition, np.array([1, 1, 0, 0, 0, 0], bool))
    assert (test.hits, test.events, test.base_rate, test.p_value) == (2, 2, 0.5, 1 / 6)
    assert np.isnan(coincidence(condition, np.zeros(6, bool)).p_value)


def test_divesting_planted_before_each_peak_is_significant():
    position = pd.Series(1 + np.arange(300) / 1000, MONTHS)
    for peak in PEAKS:
        position[peak - 5 : peak] = 0
    rows = claims.divestment(position, PEAKS, 12)
    assert list(rows["hits"]) == list(rows["events"]) == [4, 4]
    assert (rows["p_value"] < 0.05).all()


def test_a_position_that_always_falls_passes_every_peak_and_proves_nothing():
    rows = claims.divestment(pd.Series(-np.arange(300.0), MONTHS), PEAKS, 12)
    assert rows[["hits", "base_rate", "p_value"]].to_numpy().tolist() == [[4, 1, 1]] * 2


def test_divesting_after_the_peak_earns_no_credit():
    position = pd.Series(1 + np.arange(300) / 1000, MONTHS)
    for peak in PEAKS:
        position[peak + 1 : peak + 6] = -5
    rows = claims.divestment(position, PEAKS, 12)
    assert list(rows["hits"]) == [0, 0]
    assert rows["missed"][0] == "1953-05 1958-02 1965-02 1971-09"


def test_short_positions_beside_a_trailing_mean_that_knows_only_the_past():
    returns = pd.Series([0.1, 0.1, -0.3, 0.1, 0.1, -0.1], MONTHS[:6])
    position = pd.Series([-1.0, 3.0, 3.0, 3.0], MONTHS[2:6])
    model, naive = claims.short_positions(position, returns, 2).to_dict("records")
    assert (model["short_months"], model["short_exposure"]) == (0.25, 0.1)
    assert (model["fell_when_short"], model["base_rate"], model["p_value"]) == (1, 0.5, 0.5)
    assert (naive["short_months"], naive["fell_when_short"]) == (0.5, 0)


def test_monte_carlo_error_skips_undefined_draws():
    values = xr.DataArray([[1, 3, np.nan], [1, np.nan, np.nan]], dims=("cell", "draw"))
    np.testing.assert_allclose(monte_carlo_error(values), [1, np.nan])


def test_monte_carlo_error_predicts_the_spread_of_the_ensemble_across_seeds():
    returns, predictors = noise(120)
    studies = [rl.backtest(returns, predictors, 12, 2000, 1e3, 4, seed) for seed in range(40)]
    spread = np.std([float(study.headline["sharpe"]) for study in studies], ddof=1)
    errors = [monte_carlo_error(study.metrics["sharpe"]).item() for study in studies]
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(spread, rel=0.3)
