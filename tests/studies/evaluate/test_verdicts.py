"""What a verdict may claim of smoothed, bouncing and high-mean returns, from every entry point."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless.data.checks.smoothing import serial_dependence
from ridgeless.errors import InputError

MONTHS = pd.period_range("1980-01", periods=480, freq="M")
LINEAR = {"features": "linear", "ridge": 10.0}
SMOOTH, BOUNCE = [0.5, 0.3, 0.2], [1.0, -0.6]


def noise(seed, columns=1):
    return pd.DataFrame(np.random.default_rng(seed).standard_normal((480, columns)), MONTHS)


def filtered(weights, seed=0, columns=1):
    return pd.DataFrame(lfilter(weights, [1], 0.04 * noise(seed, columns), axis=0), MONTHS)


def planted(slope, seed=0):
    """Returns that a signal with this persistence foretells, and the signal."""
    shocks = noise(seed, 2)
    signal = pd.Series(lfilter([np.sqrt(1 - slope**2)], [1, -slope], shocks[0]), MONTHS)
    return 0.04 * (0.45 * signal.shift(1).fillna(0) + shocks[1]), signal


@pytest.mark.parametrize(
    ("weights", "periods"), [([1.0], 0), ([1, 1], 1), (SMOOTH, 2), (BOUNCE, 1)]
)
def test_the_periods_to_skip_are_those_that_a_move_reaches(weights, periods):
    assert serial_dependence(filtered(weights, columns=1)).periods == periods


def test_clean_returns_are_seldom_taken_for_smoothed():
    returns = noise(1, 400).to_numpy()
    assert sum(serial_dependence(column[:, None]).periods > 0 for column in returns.T) <= 4


@pytest.mark.parametrize(("weights", "word"), [(SMOOTH, "smoothed"), (BOUNCE, "bounce")])
def test_an_echo_is_named_and_is_no_evidence(weights, word):
    returns = filtered(weights)[0]
    result = rl.evaluate(returns, returns.rename("last"), **LINEAR)
    assert float(result.study.headline["alpha_t_hac"]) > 3
    assert float(result.longer_window.headline["alpha_t_hac"]) > 3
    assert not result.has_evidence
    assert not result.study.has_evidence
    assert result.verdict.startswith("There is no evidence")
    assert word in result.verdict
    assert word in rl.forecast(returns, returns.rename("last"), **LINEAR).smoothing

    audit = rl.audit(returns, returns.rename("last"), tests=["market", "subperiods"], **LINEAR)
    assert not audit.has_evidence
    assert list(audit.tests["verdict"]) == ["not ruled out", "describes"]
    assert word in audit.tests["sentence"]["market"]


def test_a_saved_study_and_its_report_name_the_smoothing(tmp_path):
    returns = filtered(SMOOTH)[0]
    path = rl.backtest(returns, returns.rename("last"), **LINEAR).save(tmp_path / "study.nc")
    page = rl.load(path).report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "There is no evidence" in page
    assert "look smoothed" in page


def test_the_advised_lag_leaves_nothing_to_skip():
    returns = filtered(SMOOTH)[0]
    assert "execution_lag=2" in rl.forecast(returns, noise(1), **LINEAR).smoothing
    assert not rl.forecast(returns, noise(1), execution_lag=2, **LINEAR).smoothing
    assert "smoothed" not in rl.evaluate(returns, noise(1), execution_lag=2, **LINEAR).verdict


def test_many_smoothed_assets_are_no_evidence():
    returns = filtered(SMOOTH, columns=6)
    own = {asset: returns[asset].rename("last") for asset in returns}
    result = rl.evaluate(returns, own, window=60, **LINEAR)
    assert result.beats_controls()
    assert not result.has_evidence
    assert not result.study.has_evidence
    assert result.verdict.startswith("There is no evidence")
    assert "look smoothed" in result.verdict


@pytest.mark.parametrize("slope", [0.0, 0.9])
def test_a_planted_signal_is_still_found(slope):
    result = rl.evaluate(*planted(slope), window=60, **LINEAR)
    assert result.has_evidence
    assert result.study.has_evidence
    assert rl.audit(*planted(slope), window=60, tests="market", **LINEAR).has_evidence
    assert "no evidence" not in result.verdict


def test_a_lasting_signal_survives_in_smoothed_returns():
    returns, signal = planted(0.9)
    result = rl.evaluate(0.7 * returns + 0.3 * returns.shift(1), signal, window=60, **LINEAR)
    assert result.has_evidence
    assert "skipped, there is evidence" in result.verdict


def test_undoing_the_scaling_of_a_high_sharpe_ratio_is_no_evidence():
    passed = claimed = 0
    for seed in range(30):
        returns = 0.01 * (1 + noise(seed)[0])
        study = rl.backtest(returns, noise(100 + seed, 3), sizes=200, ridge=1000, draws=1)
        passed += float(study.headline["alpha_t_hac"]) >= 1.96
        claimed += study.has_evidence
    assert passed >= 6
    assert claimed <= 2


@pytest.mark.parametrize("study", [rl.backtest, rl.evaluate, rl.forecast, rl.audit])
@pytest.mark.parametrize("check_units", [True, False])
def test_no_study_takes_prices_or_an_overlapping_target(study, check_units):
    returns = filtered([1.0])[0]
    for target in (100 * (1 + returns).cumprod(), returns.rolling(6).sum()):
        with pytest.raises(InputError):
            study(target, noise(1), check_units=check_units, **LINEAR)


def test_a_backtest_takes_returns_without_a_unit():
    study = rl.backtest(noise(0)[0], noise(1), **LINEAR)
    assert not study.is_tradable
    assert "after costs" not in study.evaluate().verdict


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_libraries_tables_give_the_same_forecasts(library):
    module = pytest.importorskip(library)
    make = module.DataFrame if library == "polars" else module.table
    returns, signal = planted(0.9)
    dates = list(MONTHS.to_timestamp().date)
    tables = make({"date": dates, "r": list(returns)}), make({"date": dates, "x": list(signal)})
    expected = rl.evaluate(returns, signal, **LINEAR).forecasts.to_numpy()
    np.testing.assert_array_equal(rl.evaluate(*tables, **LINEAR).forecasts, expected)


@pytest.mark.filterwarnings("ignore:Returns .* are zero")
def test_an_audit_without_a_floor_after_early_zero_returns():
    returns = filtered([1.0])[0]
    returns.iloc[20:45] = 0
    options = {"tests": "bootstrap_predictors", "refits": 19, "volatility_floor": 0}
    audit = rl.audit(returns, noise(1), **options, **LINEAR)
    assert 0 < audit.tests["p_value"].item() <= 1


def test_importance_keeps_no_copy_of_the_predictors_for_each_of_them():
    returns, predictors = filtered([1.0])[0], noise(1, 100)
    options = {"sizes": 4, "ridge": 1.0, "draws": 1}
    rl.evaluate(returns, predictors[[0, 1]], **options)
    tracemalloc.start()
    try:
        result = rl.evaluate(returns, predictors, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(result.importance) == 100
    assert peak < 50 * predictors.to_numpy().nbytes


def test_a_forecast_says_first_that_its_period_is_past():
    returns, signal = planted(0.0)
    old = rl.forecast(returns, signal, **LINEAR)
    assert old.is_past
    assert repr(old).startswith("This forecast is for 2020-01, which is already past")
    months = pd.period_range(end=pd.Timestamp.now(), periods=480, freq="M")
    fresh = rl.forecast(returns.set_axis(months), signal.set_axis(months), **LINEAR)
    assert not fresh.is_past
    assert fresh.warnings == ()


def test_weeks_dated_on_wednesdays_run_from_thursday():
    weeks = pd.date_range(end="2021-06-30", periods=480, freq="W-WED")
    returns, signal = (series.set_axis(weeks) for series in planted(0.0))
    assert str(rl.forecast(returns, signal, **LINEAR).period) == "2021-07-01/2021-07-07"


@pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")
def test_one_missing_rate_costs_no_forecast():
    returns, carry = filtered([1.0], columns=2), 0.001 * noise(1, 2)
    whole = rl.backtest(returns, rl.own_past(returns, carry), **LINEAR)
    carry.iloc[300] = np.nan
    holed = rl.backtest(returns, rl.own_past(returns, carry), **LINEAR)
    assert holed.returns.count() == whole.returns.count()
