"""The tests that compare models, against statsmodels, arch and published figures."""

import numpy as np
import pytest
import statsmodels.api as sm
from arch.bootstrap import MCS, SPA
from numpy.testing import assert_allclose
from scipy import stats

from ridgeless.errors import InputError
from ridgeless.stats import comparing
from ridgeless.stats.comparing import Reference


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def test_spanning_is_the_newey_west_regression():
    others = noise(2, 120)
    own = 0.2 + others.sum(0) + noise(120, seed=1)
    fit = sm.OLS(own, sm.add_constant(others.T)).fit(cov_type="HAC", cov_kwds={"maxlags": 4})
    alpha, t, p = comparing.spanning(own, others, Reference(120))
    assert_allclose([alpha, t], [fit.params[0], fit.tvalues[0]])
    assert fit.pvalues[0] / 2 < p < 0.5


def test_sharpe_terms_give_the_error_of_mertens():
    returns = 0.3 + np.expm1(0.5 * noise(500))
    sharpe = returns.mean() / returns.std(ddof=1)
    kurtosis = stats.kurtosis(returns, fisher=False)
    variance = 1 - stats.skew(returns) * sharpe + (kurtosis - 1) / 4 * sharpe**2
    terms = comparing.sharpe_terms(returns)
    assert_allclose([terms.mean(), terms.var()], [sharpe, variance])


def test_the_deflated_sharpe_ratio_follows_its_formula():
    # These returns alternate, so that no allowance for serial correlation applies.
    returns = 0.25 + np.diff(noise(241))
    sharpe = returns.mean() / returns.std(ddof=1)
    quantiles = stats.norm.ppf([1 - 1 / 20, 1 - 1 / (20 * np.e)])
    hurdle = quantiles @ [1 - 0.5772156649, 0.5772156649] / np.sqrt(239)
    kurtosis = stats.kurtosis(returns, fisher=False)
    variance = 1 - stats.skew(returns) * sharpe + (kurtosis - 1) / 4 * sharpe**2
    expected = stats.norm.cdf((sharpe - hurdle) * np.sqrt(239 / variance))
    assert comparing.deflated_sharpe(returns, 20) == pytest.approx(expected)
    assert comparing.best_by_luck(20) == pytest.approx(noise(20000, 20).max(1).mean(), abs=0.05)


def test_repeating_each_return_does_not_multiply_the_confidence():
    returns = noise(100)
    returns += 0.15 - returns.mean()
    once, thrice = (comparing.deflated_sharpe(np.repeat(returns, n), 1) for n in (1, 3))
    assert stats.norm.ppf(thrice) < 1.25 * stats.norm.ppf(once)


def test_the_confidence_set_and_superior_ability_are_archs_in_a_long_sample():
    losses = noise(4, 3000)
    losses += np.array([[0.03], [0.0], [0.05], [0.3]]) - losses.mean(1, keepdims=True)
    block = Reference(3000).lags + 1
    plain = MCS(losses.T, 0.05, 2000, block, bootstrap="circular", seed=1)
    plain.compute()
    expected = plain.pvalues["Pvalue"].sort_index()
    assert_allclose(comparing.confidence_set(losses), expected, atol=0.06)
    spa = SPA(losses[2], losses[[0, 1, 3]].T, block, 2000, "circular", seed=1)
    spa.compute()
    found = comparing.superior_ability(losses[2] - losses[[0, 1, 3]])
    assert found == pytest.approx(spa.pvalues["consistent"], abs=0.025)


@pytest.mark.parametrize("in_pairs", [True, False])
@pytest.mark.parametrize("periods", [60, 101])
def test_models_are_eliminated_as_arch_does_from_the_same_resamples(in_pairs, periods):
    losses = noise(7, periods) + np.linspace(0, 0.4, 7)[:, None]
    plain = MCS(losses.T, 0.05, 1000, 5, "R" if in_pairs else "max", "circular", seed=0)
    plain.compute()
    found = comparing._eliminate(losses, 5, in_pairs)
    assert_allclose(found, plain.pvalues["Pvalue"].sort_index())


def test_superior_ability_is_archs_from_the_same_resamples_and_ignores_hopeless_models():
    gains = noise(12, 203)
    gains += np.array([0.12, 0.05, *[-1.0] * 10])[:, None] - gains.mean(1, keepdims=True)
    reference = Reference(203)
    gains /= comparing.standard_error(gains, reference)[:, None]
    spa = SPA(np.zeros(203), -gains.T, reference.lags + 1, 1000, "circular", False, seed=0)
    spa.compute()
    assert spa.pvalues["consistent"] < spa.pvalues["upper"] / 2
    expected = reference.p_of_largest(spa.pvalues["consistent"], 12)
    assert comparing.superior_ability(gains) == pytest.approx(expected)


def test_the_confidence_set_takes_losses_that_differ_by_a_constant():
    loss = noise(40)
    assert list(comparing.confidence_set(np.array([loss + 1, loss, loss]))) == [0, 1, 1]
    with pytest.raises(InputError, match="more than one period"):
        comparing.confidence_set(noise(3, 1))


def test_one_good_model_stands_out_among_many():
    losses = noise(80, 120)
    losses[17] -= 1.5
    assert list(np.flatnonzero(comparing.confidence_set(losses) >= 0.05)) == [17]


@pytest.mark.parametrize("horizon", [1, 12])
def test_overlapping_noise_raises_few_false_alarms(horizon):
    sums = np.lib.stride_tricks.sliding_window_view(noise(4000, 119 + horizon), horizon, 1).sum(2)
    reference = Reference(120, horizon)
    assert 0.025 < np.mean(reference.p_either(comparing.mean_t(sums, reference)) < 0.05) < 0.06
