"""The audit's tests against window-by-window oracles and planted answers."""

import numpy as np
import oracle
import pandas as pd
import pytest
import statsmodels.api as sm
from oracle import UNSCALED
from scipy.stats import norm

import ridgeless as rl

NAMES = [
    *("market", "weights", "momentum", "kernel", "reversal", "shifted_predictors"),
    *("bootstrap_predictors", "noise_returns", "intercept", "aggregation", "trailing_mean"),
    *("simple_model", "publication_lag", "noisy_predictors", "effective_size", "search"),
    "subperiods",
]
WINDOW, GAMMA, RIDGE = 8, 0.7, 3.0
DRAWS = np.random.default_rng(5).normal(size=(2, 15, 3))
SMALL = {"sizes": (2, 60), "ridge": (0.1, 10), "draws": 2, "refits": 19, "threads": 1}


class Reference:
    """The model behind `OWN`, fitted one window at a time."""

    def __init__(self):
        self.returns, self.predictors = oracle.sample(141, persistence=0.8)
        self.x, self.y = self.predictors.to_numpy()[:-1], self.returns.to_numpy()[1:]
        self.realised = self.y[WINDOW:]
        self.starts = range(len(self.realised))
        self.past = np.array([self.y[t : t + WINDOW] for t in self.starts])
        self.by_draw = self.fit(self.x)
        self.forecasts = self.by_draw.mean(0)
        self.weights = np.mean([self.weights_of(draw) for draw in DRAWS], axis=0)

    def fit(self, x, ridge=RIDGE, **options):
        columns = [oracle.features(x, draw, GAMMA) for draw in DRAWS]
        fits = [oracle.rolling(c, self.y, WINDOW, [30], [ridge], **options)[0] for c in columns]
        return np.array(fits)[:, :, 0, 0]

    def designs(self, draw):
        columns = oracle.features(self.x, draw, GAMMA)
        for t in self.starts:
            rows = columns[t : t + WINDOW + 1] / columns[t : t + WINDOW].std(0, ddof=1)
            yield rows[:-1], rows[-1]

    def weights_of(self, draw):
        penalty = RIDGE * WINDOW * np.eye(WINDOW)
        return [np.linalg.solve(s @ s.T + penalty, s @ test) for s, test in self.designs(draw)]

    def regress(self, forecasts, *rivals, part=slice(None)):
        y = self.realised[part]
        design = sm.add_constant(np.column_stack([y, *(rival * y for rival in rivals)]))
        lags = int(4 * (len(y) / 100) ** (2 / 9))
        return sm.OLS(forecasts[part] * y, design).fit(cov_type="HAC", cov_kwds={"maxlags": lags})

    def sharpe(self, forecasts):
        gains = forecasts * self.realised
        return 12**0.5 * gains.mean() / gains.std(ddof=1)

    def ratio(self, forecasts):
        fitted = self.regress(forecasts)
        return 12**0.5 * fitted.params[0] / fitted.resid.std(ddof=1)

    def audit(self, **options):
        own = {"sizes": (2, 30), "ridge": (0.01, RIDGE), "gamma": GAMMA, "weights": DRAWS}
        options = SMALL | UNSCALED | own | {"refit_draws": 2} | options
        return rl.audit(self.returns, self.predictors, WINDOW, **options)


@pytest.fixture(scope="module")
def reference():
    return Reference()


@pytest.fixture(scope="module")
def audit(reference):
    return reference.audit()


def assert_regression(found, fitted):
    assert found.figures.get("alpha_t_hac", found.statistic) == pytest.approx(fitted.tvalues[0])
    assert found.p_value == pytest.approx(fitted.pvalues[0] if fitted.params[0] > 0 else 1)


def planted(rows=320, lag=1):
    """Returns that follow a sine of the first predictor, `lag` months before."""
    noise, x = oracle.sample(rows, predictors=2, seed=3)
    return noise / 3 + 0.04 * np.sin(2.5 * x["x0"]).shift(lag).fillna(0), x


def trending():
    """Returns with a slowly moving mean that the predictors know nothing of."""
    noise, x = oracle.sample(400, persistence=0.95)
    return noise + 0.025 * oracle.sample(400, 1, seed=1, persistence=0.9)[1]["x0"], x


def test_every_test_has_a_row_a_statistic_and_a_sentence(audit):
    assert list(audit.tests.index) == NAMES
    assert np.isfinite(audit.tests["statistic"]).all()
    assert audit.tests["p_value"].dropna().between(0, 1).all()
    assert (audit.tests["p_value"].notna() == (audit.tests["explanation"] != "")).all()
    assert not audit.tests["sentence"].str.contains(r"\bnan\b|[{}]").any()


def test_market_and_halves_agree_with_statsmodels(reference, audit):
    assert_regression(audit.evidence["market"], reference.regress(reference.forecasts))
    late = reference.regress(reference.forecasts, part=slice(66, None))
    assert_regression(audit.evidence["subperiods"], late)
    # Forecasts run from 1950-10 to 1961-09: the 1960s are too short for a row.
    periods = audit.evidence["subperiods"].data["periods"].to_dict()
    assert periods == {"First half": 66, "Second half": 66, "Less best 1%": 131, "1950s": 111}


def test_weights_and_momentum(reference, audit):
    calm = np.array(
        [1 / reference.x[t : t + WINDOW].var(0, ddof=1).mean() for t in reference.starts]
    )
    found = audit.evidence["weights"]
    assert found.data["weight"][1] == pytest.approx(reference.weights[:, -1].mean())
    assert found.statistic == pytest.approx(np.corrcoef(reference.weights.sum(1), calm)[0, 1])
    rule = calm * sum((WINDOW + 1 - k) * reference.past[:, -k] for k in range(1, WINDOW + 1))
    assert_regression(audit.evidence["momentum"], reference.regress(reference.forecasts, rule))


def test_kernel(reference, audit):
    def forecast(t):
        rows = reference.x[t : t + WINDOW + 1]
        gram = np.exp(-(GAMMA**2) / 2 * ((rows[:, None] - rows) ** 2).sum(-1))
        penalised = gram[:-1, :-1] + 0.01 * WINDOW / 15 * np.eye(WINDOW)
        return gram[-1, :-1] @ np.linalg.solve(penalised, reference.past[t])

    rival, model = (
        np.array([*map(forecast, reference.starts)]),
        reference.fit(reference.x, 0.01).mean(0),
    )
    assert audit.evidence["kernel"].statistic == pytest.approx(np.corrcoef(rival, model)[0, 1])
    assert_regression(audit.evidence["kernel"], reference.regress(model, rival))


def test_trailing_mean_and_intercept(reference, audit):
    mean, found = reference.past.mean(1), audit.evidence["trailing_mean"]
    assert found.statistic == pytest.approx(np.corrcoef(mean, reference.forecasts)[0, 1])
    assert_regression(found, reference.regress(reference.forecasts, mean))
    centred, found = reference.fit(reference.x, intercept=True), audit.evidence["intercept"]
    assert found.figures["largest"] == pytest.approx(np.mean([*map(reference.sharpe, centred)]))
    assert_regression(found, reference.regress(centred.mean(0), mean))
    turned = reference.audit(intercept=True, tests="intercept").evidence["intercept"]
    pd.testing.assert_frame_equal(turned.data, found.data)


def test_simple_model(reference, audit):
    ridge, options = [0.01, 0.1, 1, 10], {"expanding": True, "intercept": True}
    rivals = oracle.rolling(reference.x, reference.y, WINDOW, [3], ridge, **options)[0][:, 0].T
    found = audit.evidence["simple_model"]
    assert list(found.data["sharpe"]) == pytest.approx([*map(reference.sharpe, rivals)])
    assert_regression(found, reference.regress(reference.forecasts, *rivals))


def test_shifts_are_every_rotation_of_two_windows_or_more(reference, audit):
    null = [
        reference.ratio((np.roll(reference.weights, -shift, 0) * reference.past).sum(1))
        for shift in range(2 * WINDOW, 132 - 2 * WINDOW + 1)
    ]
    found, real = audit.evidence["shifted_predictors"], reference.ratio(reference.forecasts)
    assert [found.statistic, *found.null] == pytest.approx([real, *null])
    assert found.p_value == (1 + np.sum(np.array(null) >= real)) / (1 + len(null))


def test_aggregation_lags_and_effective_size(reference, audit):
    real, singles = (
        reference.sharpe(reference.forecasts),
        [*map(reference.sharpe, reference.by_draw)],
    )
    assert audit.evidence["aggregation"].statistic == pytest.approx(real - np.mean(singles))
    late = reference.x.copy()
    late[:, 1] = reference.predictors["x1"].shift(1).bfill()[:-1]
    lagged = audit.evidence["publication_lag"].data["sharpe"]["x1"]
    assert lagged == pytest.approx(reference.sharpe(reference.fit(late).mean(0)))
    traces = [
        np.trace(s @ np.linalg.solve(s.T @ s + RIDGE * WINDOW * np.eye(30), s.T))
        for s, _ in reference.designs(DRAWS[0])
    ]
    found = audit.evidence["effective_size"].data["parameters"]
    expected = pd.Series(traces, reference.returns.index[-132:])[found.index]
    assert list(found) == pytest.approx(list(expected))


def test_statistics_can_be_averaged_in_place_of_forecasts(reference):
    found = reference.audit(average="statistics", tests="market").evidence["market"]
    each = [reference.regress(forecasts).tvalues[0] for forecasts in reference.by_draw]
    assert found.statistic == pytest.approx(np.mean(each))


@pytest.mark.parametrize(
    "model",
    [
        {"features": "fourier"},
        {"features": "relu"},
        {"features": lambda x, rng: np.tanh(x @ rng.normal(size=(3, 60)))},
        {"gamma": (0.1, 1, 5)},
        {"gamma": (0.1, 1, 5), "weights": DRAWS, "sizes": 29},
    ],
)
def test_each_draw_is_the_backtests_own(model):
    options = SMALL | model | {"average": "statistics", "tests": "market"}
    audit = rl.audit(*oracle.sample(120), **options)
    expected = float(audit.study.metrics["alpha_t"][-1, -1].mean())
    assert audit.evidence["market"].figures["alpha_t"] == pytest.approx(expected)


def test_a_planted_signal_defeats_the_explanations():
    audit = rl.audit(*planted(), window=24, **SMALL)
    standing = audit.tests.index[audit.tests["verdict"] == "not ruled out"]
    assert set(standing) <= {"kernel"}
    lags, noise = (
        audit.evidence[n].data["sharpe"] for n in ("publication_lag", "noisy_predictors")
    )
    assert lags["x0"] < noise[0] / 3 < lags["x1"]
    assert noise[1.0] < noise[0.25] < noise[0]


def test_planted_momentum_has_alpha_but_is_not_ruled_out():
    audit = rl.audit(*trending(), **SMALL | {"ridge": 1000, "gamma": 0.5})
    verdicts = audit.tests["verdict"]
    assert verdicts["market"] == verdicts["noise_returns"] == "ruled out"
    assert verdicts["momentum"] == verdicts["shifted_predictors"] == "not ruled out"


def test_a_backtests_verdict_tells_a_signal_from_momentum():
    options = {"sizes": 60, "draws": 1, "importance": False}
    signal = rl.evaluate(*planted(), window=24, **options)
    assert signal.verdict.startswith("There is evidence that the model times the asset")
    assert "may not be the reason" not in signal.verdict
    assert "The test momentum rules out that it is volatility-timed momentum" in signal.verdict
    audit = rl.audit(*planted(), window=24, sizes=60, draws=1, tests=signal.checks.index)
    pd.testing.assert_frame_equal(signal.checks, audit.tests)

    trend = rl.evaluate(*trending(), gamma=0.5, **options)
    assert "the predictors are not shown to be the source" in trend.verdict.split(".")[0]
    assert "The test shifted_predictors does not rule out" in trend.verdict
    assert trend.study.evaluate().verdict.endswith("ridgeless.evaluate tests that.")
    overlapping = rl.evaluate(*trending(), gamma=0.5, horizon=2, **options)
    assert "momentum could not run. The test needs returns that do not" in overlapping.verdict


def test_placebos_and_the_real_result_share_their_draws():
    audit = rl.audit(*trending(), sizes=2, draws=60, tests="noise_returns")
    fewer = rl.backtest(*trending(), sizes=2, draws=20).headline["sharpe"]
    assert audit.tests.loc["noise_returns", "statistic"] == pytest.approx(float(fewer))


def test_a_positive_alpha_has_the_usual_p_value():
    market = rl.audit(*planted(120), tests="market", **SMALL).tests.loc["market"]
    assert market["p_value"] == pytest.approx(2 * norm.sf(market["statistic"]))


def test_a_negative_alpha_rules_nothing_out():
    noise, x = oracle.sample(400, persistence=0.95)
    audit = rl.audit(noise - 0.9 * noise.shift(1, fill_value=0), x, tests="market", **SMALL)
    assert audit.tests.loc["market", "statistic"] < -3
    assert audit.tests.loc["market", "verdict"] == "not ruled out"


def test_simulated_returns_have_the_stated_dynamics():
    # With an intercept and no slopes the forecast is the window's mean, whose gains have a formula.
    returns, x = oracle.sample(600)
    options = SMALL | UNSCALED | {"ridge": 1e12, "intercept": True, "tests": NAMES[4:8:3]}
    audit = rl.audit(returns + 0.02, x, 4, **options)
    mean, variance = (returns[1:] + 0.02).mean(), returns[1:].var()
    spread = (mean**2 + variance / 4) * (mean**2 + variance) - mean**4
    noise = audit.evidence["noise_returns"].null.mean()
    assert noise == pytest.approx(12**0.5 * mean**2 / spread**0.5, rel=0.02)
    # Autocovariances of the altered returns, in units of the real variance.
    lag0, lag1, lag2 = 1 + 4 * 1.08, 4 * -0.16, 4 * -0.2
    correlation = (lag1 + lag2) / (lag0 * (4 * lag0 + 6 * lag1 + 4 * lag2)) ** 0.5
    assert audit.evidence["reversal"].statistic == pytest.approx(correlation * 596**0.5, rel=0.15)


def test_rivals_do_not_look_ahead():
    returns, x = oracle.sample(150, persistence=0.8)
    later_returns, later_x = returns.copy(), x.copy()
    later_returns.iloc[120:] *= -3
    later_x.iloc[119:] += 5
    names = ["momentum", "kernel", "trailing_mean"]
    before, after = (
        rl.audit(*data, tests=names, **SMALL) for data in ((returns, x), (later_returns, later_x))
    )
    for name in names:
        old, new = before.evidence[name].data, after.evidence[name].data
        pd.testing.assert_frame_equal(old[: returns.index[119]], new[: returns.index[119]])
        assert not old.equals(new)


def test_an_execution_lag_moves_every_series():
    audit = rl.audit(*planted(lag=2), window=24, execution_lag=1, **SMALL)
    assert audit.evidence["weights"].data.index[0] == 2
    ratio = float(audit.study.headline["information_ratio"])
    assert audit.evidence["shifted_predictors"].statistic == pytest.approx(ratio)
    assert audit.tests.loc["bootstrap_predictors", "verdict"] == "ruled out"


def test_results_depend_on_the_seed_and_not_on_threads_or_other_tests(reference, audit):
    alone = reference.audit(tests=["search", "bootstrap_predictors"], threads=2)
    pd.testing.assert_frame_equal(alone.tests, audit.tests.loc[["bootstrap_predictors", "search"]])
    other = reference.audit(tests="bootstrap_predictors", seed=1, refits=21)
    null = other.evidence["bootstrap_predictors"].null
    assert len(null) == 21
    assert null[0] != audit.evidence["bootstrap_predictors"].null[0]


@pytest.mark.parametrize(
    ("rows", "options", "skipped", "reason"),
    [
        (80, {}, NAMES, "A test needs 36 forecasts, and there are 31. Supply more"),
        (110, {}, ["shifted_predictors", "subperiods"], "needs 120 forecasts, or 10 windows"),
        (180, {"features": "linear", "sizes": None}, ["kernel", "aggregation"], "are linear"),
        (180, {"features": "kernel", "sizes": None}, ["kernel", "aggregation"], "one draw"),
        (
            *(130, {"expanding": True, "sizes": 4, "average": "statistics"}),
            [name for name in NAMES[1:8] if name not in NAMES[2:7:4]] + ["effective_size"],
            "needs a rolling window",
        ),
    ],
)
def test_what_cannot_run_is_skipped_with_the_reason(rows, options, skipped, reason):
    tests = rl.audit(*oracle.sample(rows), **SMALL | options).tests
    assert list(tests.index[tests["verdict"] == "skipped"]) == skipped
    assert tests.loc[skipped, ["statistic", "p_value"]].isna().all(axis=None)
    assert reason in " ".join(tests["sentence"])


def test_constant_returns_allow_no_test():
    returns, x = oracle.sample(120)
    tests = rl.audit(0 * returns + 0.01, x, **SMALL).tests
    assert set(tests["sentence"]) == {"The strategy's returns do not vary apart from the asset's."}


@pytest.mark.parametrize("frequency", ["B", "W-FRI", "QE"])
def test_other_frequencies(frequency):
    dates = pd.date_range("1990-01-01", periods=150, freq=frequency, tz="Asia/Tokyo")
    returns, x = (table.set_axis(dates) for table in oracle.sample(150))
    audit = rl.audit(returns, x, 6, **SMALL | UNSCALED)
    assert np.isfinite(audit.tests["statistic"]).all()
    sharpe = float(audit.study.headline["sharpe"])
    assert audit.evidence["market"].figures["sharpe"] == pytest.approx(sharpe)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tests": ["market", "luck"]}, "no test named 'luck'. Choose from: market, weights"),
        ({"tests": []}, "tests is empty"),
        ({"average": "draws"}, 'average must be "forecasts" or "statistics"; got \'draws\''),
        ({"refits": 5}, "refits must be a whole number of at least 19; got 5"),
        ({"refit_draws": 0}, "refit_draws must be a whole number of at least 1"),
        ({"horizon": 3, "nagel": True}, "nagel.* needs the rolling model with its data, one"),
        ({"model": "adaptive", "nagel": True}, "nagel.* is for the rolling model"),
        ({"size": 3}, "no option 'size'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.audit(*oracle.sample(120), **options)


def test_the_papers_data_under_both_settings(data_folder):
    path = data_folder / "welch_goyal" / "PredictorData2020.xlsx"
    data = rl.datasets.welch_goyal(path, lag_inflation=False)
    options = {"gamma": 2, "sizes": 12_000, "draws": 4, "tests": NAMES[:6]}
    paper = rl.audit(data.returns, data.predictors, ridge=1000, **options).tests["statistic"]
    # From an independent implementation; the tolerances are those of four draws.
    assert paper["weights"] == pytest.approx(0.69, abs=0.02)
    assert paper["momentum"] == pytest.approx(2.0, abs=0.2)
    options |= {"ridge": 0, "scale_returns": False, "average": "statistics"}
    nagel = rl.audit(data.returns, data.predictors, **options).evidence
    assert nagel["momentum"].figures["rule_alpha_t"] == pytest.approx(3.57, abs=0.01)
    assert nagel["momentum"].statistic == pytest.approx(0.82, abs=0.3)
    assert nagel["kernel"].statistic == pytest.approx(0.94, abs=0.01)
    assert nagel["reversal"].figures["negative_share"] == pytest.approx(0.97, abs=0.02)
