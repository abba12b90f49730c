"""A forecast's verdict, and the weights of its portfolio."""

import numpy as np
import pandas as pd
import pytest

import ridgeless as rl
from ridgeless.stats.portfolio import combine_classes

CLASSES = {"a": "stocks", "b": "bonds", "c": "stocks", "d": "stocks"}


def markets(slope=0.0, periods=170):
    rng = np.random.default_rng(0)
    dates = pd.date_range("1980-01-31", periods=periods, freq="ME")
    predictors = pd.DataFrame(rng.normal(size=(periods, 2)), dates, ["x", "y"])
    noise = pd.DataFrame(0.04 * rng.normal(size=(periods, 4)), dates, list(CLASSES))
    returns = noise.add(0.004 + slope * predictors["x"].shift(fill_value=0), axis=0)
    returns.iloc[:30, 2] = np.nan
    returns.iloc[150:, 3] = np.nan
    return returns, predictors


@pytest.mark.parametrize(
    "options",
    [
        {"model": "ols", "refit": 60, "classes": CLASSES, "horizon": 2, "execution_lag": 1},
        {"model": "ols", "refit": 60},
        {"sizes": 10, "draws": 1, "classes": CLASSES, "horizon": 2, "execution_lag": 1},
    ],
)
def test_the_weights_are_those_of_the_later_backtest(options):
    returns, predictors = markets(0.01)
    live = rl.forecast(returns[:160], predictors[:160], **options)
    later = rl.evaluate(returns, predictors, **options)
    weights = combine_classes([group.weights() for group in later.classes.values()])
    date = returns.index[160 + options.get("execution_lag", 0)]
    np.testing.assert_allclose(live.weights, weights.loc[date, list(CLASSES)], rtol=1e-8)
    assert live.weights.abs().sum() == pytest.approx(later.portfolio().loc[date, "exposure"])
    assert live.to_dict()["weights"]["a"] == live.summary().loc["a", "weight"]
    assert f"{live.weights['a']:+.3f}" in live.to_text()


@pytest.mark.parametrize(("slope", "claim"), [(0, "is no evidence"), (0.025, "is evidence")])
def test_a_forecast_gives_the_verdict_on_its_model(slope, claim):
    returns, predictors = markets(slope)
    live = rl.forecast(returns["a"], predictors, model="ols", refit=60)
    assert live.to_dict()["evidence"] is bool(slope)
    assert claim in live.verdict and claim in live.to_text()
    assert live.weights is None
    assert live.plot().axes[0].patches[0].get_width() == live.position


def test_leaking_forecasts_are_not_called_predictors():
    returns, predictors = markets()
    leak = returns["a"].shift(-1, fill_value=0.01)
    with pytest.warns(rl.RidgelessWarning, match="like the future"):
        live = rl.forecast(returns["a"], predictors, forecasts=leak)
    assert "The forecasts that were given look like" in live.to_text()
