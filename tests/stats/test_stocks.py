import numpy as np
import pytest
from scipy.stats import rankdata

from ridgeless.stats import stocks
from ridgeless.stats.pricing import pricing_error


def test_trades_undo_drift_and_sell_what_leaves():
    found = stocks.trade_stocks(
        [np.array([1.0, -1.0]), np.array([-1.0, 1.0])],
        [np.array([0, 1]), np.array([1, 2])],
        [np.array([0.1, -0.1]), np.array([0.0, 0.05])],
    )
    np.testing.assert_allclose(found["gross"], [0.2, 0.05])
    np.testing.assert_allclose(found["traded"], [2, 1.1 / 1.2 + (1 - 0.9 / 1.2) + 1])


def test_a_score_with_two_values_still_has_extreme_deciles():
    scores = np.array([[0.0, 1.0] * 10, [3.0] * 20])
    np.testing.assert_allclose(stocks.spread_weights(scores), [[-0.1, 0.1] * 10, [0] * 20])
    assert stocks.rank_correlations(scores, scores[0]) == pytest.approx([1, np.nan], nan_ok=True)


@pytest.mark.parametrize("count", [1, 7, 300, 301])
def test_ranks_average_over_ties_in_short_and_long_periods(count):
    values = np.random.default_rng(0).normal(size=count).round(1)
    values[0] = np.inf
    expected = (rankdata(values) - 0.5) / count - 0.5
    np.testing.assert_allclose(stocks.exact_ranks(values), expected, atol=1e-15)


def test_few_stocks_trade_the_best_against_the_worst():
    assert stocks.spread_weights(np.array([[2.0, 3.0, 1.0]])).tolist() == [[0, 1, -1]]


def test_groups_keep_ties_together_and_unknowns_out():
    values = np.array([5, np.nan, 1, 1, 1, 9, 7])
    assert stocks.quantile_groups(values, 3).tolist() == [1, -1, 0, 0, 0, 2, 2]


def test_value_weights_leave_out_unknown_values():
    shares, values = np.array([[1 / 3] * 3, [0, 0, 1]]), np.array([1, 3, np.nan])
    expected = [[0.25, 0.75, 0], [np.nan] * 3]
    np.testing.assert_allclose(stocks.value_weighted(shares, values), expected)


def test_the_pricing_error_ignores_the_assets_scale_and_repeats():
    rng = np.random.default_rng(0)
    returns, assets = rng.normal(size=40), rng.normal(0.2, 1, (40, 40))
    few = assets[:, :3]
    errors = (1 - returns) @ few / 40
    expected = errors @ np.linalg.inv(few.T @ few / 40) @ errors
    awkward = np.column_stack([few * [1e-9, 1, 1e3], few[:, 1], np.zeros(40)])
    assert pricing_error(returns, awkward) == pytest.approx(expected)
    assert pricing_error(returns, assets) == pytest.approx(np.mean((1 - returns) ** 2))
