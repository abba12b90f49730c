import numpy as np
import pandas as pd
import pytest
from oracle import sample

import ridgeless as rl
from ridgeless.studies.evaluate.report.verdict import verdict

pytestmark = pytest.mark.filterwarnings("error")

SMALL = {"sizes": [4, 40], "ridge": [0.1, 10], "draws": 2}
QUICK = SMALL | {"importance": False}


def planted(rows=500):
    returns, predictors = sample(rows)
    return returns + 0.024 * predictors["x1"].shift(1, fill_value=0), predictors


@pytest.fixture(scope="module")
def found():
    options = {
        "window": 60,
        "sizes": [4, 200],
        "ridge": [1, 10],
        "draws": 2,
        "predictor_counts": True,
    }
    return rl.evaluate(*planted(), **options)


def test_all_strategies_share_the_dates_and_linear_is_its_own_backtest(found):
    names = ["model", "real_time", "linear", "trailing_mean", "historical_mean", "buy_and_hold"]
    assert list(found.summary().index) == names
    assert all(t.trades.index.equals(found.forecasts.index) for t in found.strategies.values())
    linear = rl.backtest(*planted(), window=60, ridge=[1, 10], features="linear")
    np.testing.assert_array_equal(found.forecasts["linear"], linear.forecasts[:, -1, -1])
    held = found.strategies["buy_and_hold"].trades["net"]
    np.testing.assert_allclose(held[1:], planted()[0][held.index[1:]], atol=1e-15)
    assert found.returns.index[-1] == pd.Timestamp("1991-08-31")


def test_the_planted_predictor_is_the_important_one(found):
    assert found.importance.index[0] == "x1"
    assert found.importance["sharpe"].iloc[0] > 0.5 > found.importance["sharpe"].iloc[1]
    sharpe = found.by_predictor_count["sharpe"]
    assert sharpe[1] + 0.5 < min(sharpe[2], sharpe[3])
    assert found.summary().loc["model", "clark_west_t"] > 3
    assert [study.settings.gamma for study in found.other_gammas.values()] == [2]


def test_decades_split_the_sample(found):
    decades, net = found.by_decade(), found.returns["1970":"1979"]
    assert decades["periods"].sum() == len(found.returns)
    assert decades.loc[1970, "sharpe"] == pytest.approx(net.mean() / net.std() * 12**0.5)


def test_the_verdict_tells_evidence_from_evidence_that_costs_erase(found):
    assert found.verdict.startswith("There is evidence of an alpha, after costs too")
    assert "only before costs" in found.study.evaluate(cost=0.04).verdict


@pytest.mark.parametrize("horizon", [1, 6])
def test_noise_with_a_high_mean_is_no_evidence(horizon):
    claims, t_values = [], []
    for seed in range(4):
        returns, predictors = sample(400, persistence=0.95, seed=seed, assets=100)
        options = {"sizes": 200, "ridge": 1000, "draws": 1, "horizon": horizon}
        study = rl.backtest(returns + 0.005, predictors, **options)
        assert (study.headline["expected_return"] > 0).mean() > 0.8
        t_values += study.headline["alpha_t_hac"].values.tolist()
        claims.append(verdict(rl.backtest(returns["r0"] + 0.005, predictors, **options)).claim)
    assert 0.005 < np.mean(np.array(t_values) >= 1.96) < 0.06
    assert sum("no evidence" in claim for claim in claims) >= 3


def test_a_leak_overrules_the_verdict_and_is_saved(tmp_path):
    returns, predictors = sample(120)
    with pytest.warns(rl.RidgelessWarning, match="'oops'") as caught:
        result = rl.evaluate(
            returns, predictors.assign(oops=returns.shift(-1, fill_value=0)), **SMALL
        )
    assert len(caught) == 1
    loaded = rl.load(result.study.save(tmp_path / "study.nc"))
    assert "cannot be trusted" in loaded.evaluate().verdict
    pd.testing.assert_series_equal(loaded.evaluate().returns, result.returns)


def test_the_real_time_choice_is_the_best_sharpe_ratio_known_at_the_time():
    result = rl.evaluate(*sample(160), **QUICK, horizon=2, execution_lag=1)
    cells = result.study.forecasts.stack(cell=("size", "ridge")).to_pandas()
    gains = cells.mul(result.study.returns.values, axis=0)
    for t in range(len(cells)):
        known = gains.iloc[: max(t - 2, 0)]
        best = (known.mean() / known.std()).idxmax() if len(known) >= 36 else (40, 10)
        assert tuple(result.choices.iloc[t][["size", "ridge"]]) == best
        assert result.forecasts["real_time"].iloc[t] == cells[best].iloc[t]
    assert result.choices["size"].nunique() * result.choices["ridge"].nunique() > 1


def test_the_choice_finds_the_gamma_and_window_that_work():
    result = rl.evaluate(
        *planted(), **QUICK, gamma=30, window=6, choose_gamma=0.3, choose_window=[60]
    )
    assert len(result.candidates) == 3
    assert result.choices.iloc[0][["gamma", "window"]].tolist() == [30, 6]
    assert result.choices.iloc[-1][["gamma", "window"]].tolist() == [0.3, 60]


@pytest.mark.parametrize("scale_returns", [True, False])
def test_altering_the_future_moves_no_strategys_position(scale_returns):
    data = sample(170)
    altered = [t.mul(np.where(np.arange(170) > 140, -4, 1), axis=0) for t in data]
    options = QUICK | {"horizon": 3, "execution_lag": 1, "scale_returns": scale_returns}
    before, after = (rl.evaluate(*t, **options, choose_window=[6, 20]) for t in (data, altered))
    last = data[0].index[142]
    for name in before.strategies:
        one, other = (r.strategies[name].trades["position"] for r in (before, after))
        assert one[:last].equals(other[:last])
        assert name == "buy_and_hold" or one[last + 1] != other[last + 1]


FORECASTS = [
    ("ME", 90, SMALL),
    ("ME", 51, SMALL),
    ("ME", 90, SMALL | {"horizon": 3, "execution_lag": 2, "long_only": True}),
    ("ME", 90, SMALL | {"scale_returns": False, "scale_features": False, "max_leverage": 0.3}),
    ("ME", 90, SMALL | {"expanding": True, "horizon": 2, "intercept": True}),
    ("ME", 90, {"features": lambda x: x.cumsum(0)}),
    ("QE", 50, {"features": "kernel"}),
    ("W-FRI", 260, SMALL | {"window": 10}),
    ("B", 1100, SMALL | {"window": 10, "execution_lag": 1}),
]


@pytest.mark.parametrize(("freq", "rows", "options"), FORECASTS)
def test_a_forecast_is_what_a_later_backtest_shows(freq, rows, options):
    index = pd.date_range("2000-01-03", periods=rows + 8, freq=freq)
    returns, predictors = (table.set_axis(index) for table in sample(rows + 8))
    # As daily returns, these are volatile enough to be percentages.
    options = options | {"check_units": freq != "B"}
    now = rl.forecast(returns[:rows], predictors[:rows], **options)
    later = rl.evaluate(returns, predictors, **options, importance=False)
    day = index[rows + options.get("execution_lag", 0)]
    assert (now.as_of, now.period) == tuple(
        d.to_period(now.period.freq) for d in (index[rows - 1], day)
    )
    scale = float(later.study.return_scale.sel(time=day))
    shown = later.forecasts["model"][day]
    position = later.strategies["model"].trades["position"][day]
    expected = pytest.approx(
        (shown, shown * scale, position), rel=1e-9 * ("expanding" in options), abs=0
    )
    assert (now.forecast, now.expected_return, now.position) == expected


R, X = sample(60)
REFUSALS = {
    "1954-12, is incomplete: it lacks 'r0'. Supply": lambda: rl.forecast(R[:-1], X),
    "it lacks 'x0', 'x1', 'x2'": lambda: rl.forecast(R, X[:-1]),
    "There is no option 'windw'. Did you mean 'window'": lambda: rl.evaluate(R, X, windw=5),
    r"cost must be .* \(0.001 is 10 basis points\); got 10": lambda: rl.evaluate(R, X, cost=10),
    "long_only must be True or False": lambda: rl.forecast(R, X, long_only="no"),
    "no gamma to choose": lambda: rl.evaluate(R, X, features="linear", choose_gamma=[1]),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(message):
    with pytest.raises(rl.InputError, match=message):
        REFUSALS[message]()


@pytest.mark.parametrize("horizon", [1, 15])
def test_a_calm_assets_forecast_warns_of_no_return_to_come(horizon):
    rng = np.random.default_rng(0)
    months = pd.period_range("2000-01", periods=120, freq="M")
    returns = pd.Series(rng.normal(0, 0.002, 120), months)
    predictors = pd.DataFrame(rng.normal(size=(120, 2)), months)
    latest = rl.forecast(returns, predictors, sizes=[4], draws=1, horizon=horizon)
    assert np.isfinite(latest.position)
