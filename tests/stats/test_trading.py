import numpy as np
import pandas as pd
import pytest

from ridgeless.stats.trading import drawdown, positions, trade, wealth
from ridgeless.stats.trading_rule import TradingRule

RULE = TradingRule()


@pytest.fixture
def series():
    rng = np.random.default_rng(0)
    return rng.normal(0, 0.02, 60), pd.Series(rng.normal(0, 0.04, 60)), rng.uniform(0.02, 0.06, 60)


def test_a_worked_example():
    forecasts, volatility = np.array([3.0, -3.0, 3.0]), np.array([0.1, 0.2, 0.01])
    held = positions(forecasts, volatility, 4, TradingRule(0.2, 1.5))
    trades = trade(held, pd.Series([0.1, 0.2, 0.0]), 4, cost=0.01).trades
    np.testing.assert_allclose(trades["position"], [1, -0.5, 1.5])
    np.testing.assert_allclose(trades["traded"], [1, 1.5, 1.5 + 0.5 * 1.2 / 0.9])
    np.testing.assert_allclose(trades["net"][:2], [0.1 - 0.01, -0.1 - 0.015])
    long_only = TradingRule(0.2, 1.5, long_only=True)
    np.testing.assert_allclose(positions(forecasts, volatility, 4, long_only), [1, 0, 1.5])


def test_each_forecast_is_held_for_its_horizon():
    held = positions(np.array([3.0, 3, -3, -3, -3]), np.full(5, 0.05), 4, RULE, horizon=3)
    np.testing.assert_allclose(held, [1, 1, 1 / 3, -1 / 3, -1])


def test_the_volatility_target_is_met():
    forecasts, returns = np.random.default_rng(0).normal(0, 0.06, (2, 20_000))
    gains = positions(forecasts, np.full(20_000, 0.06), 12, RULE) * returns
    assert gains.std() * 12**0.5 == pytest.approx(0.1, rel=0.03)


def test_the_last_position_needs_only_a_year_of_forecasts(series):
    forecasts, _, volatility = series
    forecasts[5] = 1e9
    recent = positions(forecasts[-12:], volatility[-12:], 12, RULE)
    assert recent[-1] == positions(forecasts, volatility, 12, RULE)[-1]


def test_the_scale_of_forecasts_does_not_matter_and_zero_holds_nothing(series):
    forecasts, _, volatility = series
    held = positions(forecasts, volatility, 12, RULE)
    np.testing.assert_allclose(positions(forecasts * 1e-9, volatility, 12, RULE), held)
    assert not positions(forecasts * 0, volatility, 12, RULE).any()
    assert not positions(forecasts, volatility * 0, 12, RULE).any()


def test_costs_are_turnover_times_the_rate_and_break_even_at_zero(series):
    forecasts, returns, _ = series
    free, paid = (trade(forecasts, returns, 12, cost).statistics for cost in (0, 0.001))
    assert free["expected_return"] - paid["expected_return"] == pytest.approx(
        0.001 * paid["turnover"]
    )
    even = trade(forecasts, returns, 12, paid["break_even_cost"]).statistics
    assert even["expected_return"] == pytest.approx(0, abs=1e-15)
    assert paid["gross_sharpe"] == free["sharpe"]


def test_the_first_loss_counts_in_the_drawdown():
    assert drawdown(pd.Series([-0.1, -0.1, 0.05])).min() == pytest.approx(-0.19)


def test_wealth_does_not_revive_after_ruin():
    returns = pd.Series([0.1, -1.5, -1.5], [1, 2, 3])
    assert wealth(returns).tolist() == [1.1, 0, 0]
    trading = trade(np.ones(3), returns, 12, cost=0)
    assert (trading.ruin, trading.statistics["max_drawdown"]) == (2, -1)
