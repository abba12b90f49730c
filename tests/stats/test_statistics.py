import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch.bootstrap import CircularBlockBootstrap
from oracle import sample
from scipy.stats import skew

import ridgeless as rl
from ridgeless.stats.bootstrap import resampled_sharpe
from ridgeless.stats.statistics import against_benchmark, hac_alpha_t, hac_mean_t, sharpe_ratio
from ridgeless.stats.trading import return_statistics


def newey_west_t(y, x, lags):
    return sm.OLS(y, x).fit(cov_type="HAC", cov_kwds={"maxlags": lags}).tvalues[0]


@pytest.mark.parametrize("horizon", [1, 3])
def test_every_statistic_of_a_study(horizon):
    returns, predictors = sample(200)
    study = rl.backtest(returns, predictors, sizes=30, ridge=1, draws=1, horizon=horizon)
    f, y, per_year = study.forecasts.values[:, 0, 0], study.returns.values, 12 / horizon
    gains = f * y
    fit = sm.OLS(gains, sm.add_constant(y)).fit()
    stakes = pd.DataFrame({"model": f, "held": 1.0}).div(study.return_scale.values, axis=0)
    earned = (
        stakes.rolling(horizon, min_periods=1).mean().values.T
        * returns[study.returns.time.values].values
    )
    expected = {
        "sharpe": gains.mean() / gains.std(ddof=1) * per_year**0.5,
        "expected_return": gains.mean() * per_year,
        "volatility": gains.std(ddof=1) * per_year**0.5,
        "alpha": fit.params[0] * per_year,
        "information_ratio": fit.params[0] / fit.resid.std(ddof=1) * per_year**0.5,
        "alpha_t": fit.tvalues[0] / horizon**0.5,
        "r2": 1 - np.sum((y - f) ** 2) / np.sum(y**2),
        "r2_paper": 1 - np.var(y - f) / np.var(y),
        "max_loss": -gains.min(),
        "skew": skew(gains),
    }
    for statistics in (study.headline, study.metrics.squeeze()):
        assert {name: float(statistics[name]) for name in expected} == pytest.approx(expected)
    hac = newey_west_t(earned[0], sm.add_constant(earned[1]), lags=4)
    assert float(study.headline["alpha_t_hac"]) == pytest.approx(hac)
    assert float(study.market["sharpe"]) == pytest.approx(y.mean() / y.std(ddof=1) * per_year**0.5)


@pytest.mark.parametrize(
    ("returns", "sharpe"),
    [([0.02, -0.01, 0.03, 0], 1.8974), ([2e-14, -1e-14, 3e-14, 0], 1.8974), ([0.1] * 3, np.nan)],
)
def test_known_sharpe_ratios(returns, sharpe):
    found = return_statistics(pd.Series(returns), pd.Series(returns), 12)["sharpe"]
    assert found == pytest.approx(sharpe, abs=1e-4, nan_ok=True)


def test_the_hac_convention():
    values = np.array([0.02, -0.01, 0.03, 0, 0.01, 0.04, -0.02, 0.01])
    assert hac_mean_t(values, lags=2) == pytest.approx(3.2660, abs=1e-4)


@pytest.mark.parametrize(("horizon", "lags"), [(1, 4), (3, 8)])
def test_clark_west(horizon, lags):
    large, small, y = np.random.default_rng(0).normal(size=(3, 100))
    adjusted = (y - small) ** 2 - ((y - large) ** 2 - (small - large) ** 2)
    assert against_benchmark(large, small, y, horizon) == pytest.approx(
        {
            "clark_west_t": newey_west_t(adjusted, np.ones(100), lags),
            "r2_historical": 1 - np.mean((y - large) ** 2) / np.mean((y - small) ** 2),
        }
    )


def test_the_bootstrap_agrees_with_arch_on_dependent_returns():
    returns = sample(1000, persistence=0.6)[1]["x0"].to_numpy() / 25 + 0.005
    theirs = CircularBlockBootstrap(10, returns, seed=1).apply(
        lambda x: x.mean() / x.std(ddof=1) * 12**0.5, 2000
    )
    ours, doubled = resampled_sharpe(np.stack([returns, 2 * returns]), 12)
    np.testing.assert_allclose(*(np.quantile(x, [0.025, 0.975]) for x in (ours, theirs)), atol=0.04)
    np.testing.assert_allclose(ours, doubled)


def test_sharpe_ratios_skip_missing_periods_and_are_undefined_for_constants():
    row = [0.02, np.nan, -0.01, 0.03, np.nan, 0]
    gains = np.array([row, np.multiply(row, 1e-12), [0.1] * 6, [0] * 6, [np.nan] * 5 + [1]])
    expected = [1.8974, 1.8974, np.nan, np.nan, np.nan]
    assert list(sharpe_ratio(gains, 12)) == pytest.approx(expected, abs=1e-4, nan_ok=True)
    assert np.isnan(resampled_sharpe(np.full((1, 50), 0.1), 12)).all()


def test_alpha_has_no_t_where_it_cannot_be_told_from_the_benchmarks():
    gains, asset = np.random.default_rng(0).normal(0.2, 1, (2, 50))
    assert np.isfinite(hac_alpha_t(gains, asset))
    for benchmarks in ([2 * gains], [0 * asset + 0.1], [asset, 1 - asset], [asset * np.nan]):
        assert np.isnan(hac_alpha_t(gains, *benchmarks))
