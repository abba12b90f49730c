import numpy as np
import pandas as pd
import pytest

from ridgeless.evaluation.trading import TradingRule, positions, return_statistics, trade

RULE = TradingRule()


@pytest.fixture
def series():
    rng = np.random.default_rng(0)
    draws = rng.normal(0, 0.02, 60), rng.normal(0, 0.04, 60), rng.uniform(0.02, 0.06, 60)
    return [pd.Series(values) for values in draws]


def test_a_worked_example():
    rule = TradingRule(volatility_target=0.2, max_leverage=1.5, cost=0.01)
    forecasts, returns = pd.Series([3.0, -3.0, 3.0]), pd.Series([0.1, 0.2, 0.0])
    trades = trade(forecasts, returns, pd.Series([0.1, 0.2, 0.01]), 4, rule).trades
    np.testing.assert_allclose(trades["position"], [1, -0.5, 1.5])
    np.testing.assert_allclose(trades["traded"], [1, 1.5, 1.5 + 0.5 * 1.2 / 0.9])
    np.testing.assert_allclose(trades["net"][:2], [0.1 - 0.01, -0.1 - 0.015])


def test_altering_the_future_moves_no_earlier_trade(series):
    before = trade(*series, 12, RULE).trades
    after = trade(*(s.where(s.index < 30, 7 * s) for s in series), 12, RULE).trades
    pd.testing.assert_frame_equal(before[:30], after[:30], check_exact=True)
    assert before["position"][30] != after["position"][30]


def test_the_last_position_needs_only_a_year_of_forecasts(series):
    forecasts, _, volatility = series
    forecasts[5] = 1e9
    recent = positions(forecasts[-12:], volatility[-12:], 12, RULE)
    assert recent.iloc[-1] == positions(forecasts, volatility, 12, RULE).iloc[-1]


def test_the_scale_of_forecasts_does_not_matter_and_zero_holds_nothing(series):
    forecasts, _, volatility = series
    held = positions(forecasts, volatility, 12, RULE)
    np.testing.assert_allclose(positions(forecasts * 1e-9, volatility, 12, RULE), held)
    assert (positions(forecasts * 0, volatility, 12, RULE) == 0).all()


def test_costs_are_turnover_times_the_rate(series):
    rows = trade(*series, 12, RULE).statistics
    paid = rows.loc["gross", "expected_return"] - rows.loc["net", "expected_return"]
    assert paid == pytest.approx(RULE.cost * rows.loc["net", "turnover"])


def test_statistics_of_a_known_series():
    gains = pd.Series([0.02, -0.01, 0.03, 0])
    assert return_statistics(gains, gains, 12)["sharpe"] == pytest.approx(1.8974, abs=1e-4)
