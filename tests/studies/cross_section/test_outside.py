"""Scores made elsewhere, other models and rivals."""

import numpy as np
import pandas as pd
import pytest
from cli.test_own_signals import run_json
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from studies.cross_section.test_horizon import long_table

import ridgeless as rl

pytestmark = pytest.mark.usefixtures("without_figures")

KEYS = {"date": "date", "id": "id", "target": "ret", "threads": 1}
PLAIN = KEYS | {"cost": 0}


def planted(ic=0.15, months=60, stocks=40, seed=0, width=2):
    """Returns that follow the characteristic `a` of the month before."""
    noise, *columns = np.random.default_rng(seed).normal(size=(1 + width, months, stocks))
    ret = 0.01 + 0.05 * (ic * np.roll(columns[0], 1, 0) + (1 - ic**2) ** 0.5 * noise)
    return long_table(ret=ret, **dict(zip("abcdefghij", columns, strict=False)))


def wide(table, name):
    return table.pivot(index="date", columns="id", values=name)


def next_returns(table):
    return table.groupby("id")["ret"].shift(-1)


@pytest.fixture(scope="module")
def table():
    return planted()


@pytest.fixture(scope="module")
def alone(table):
    return rl.cross_section(table.drop(columns="b"), scores="a", **PLAIN)


def test_scores_are_traded_from_their_first_period(table, alone):
    places = wide(table, "a").rank(axis=1)
    weights = ((places > 36) * 1.0 - (places <= 4)) / 4
    assert_allclose(
        alone.returns["headline"], (weights.shift() * wide(table, "ret")).sum(axis=1)[1:]
    )
    assert_allclose(alone.scores, wide(table, "a")[:-1])
    assert alone.has_evidence and "the scores predict returns beyond the market" in alone.verdict
    assert list(alone.summary().index) == ["headline", "market"] and not alone.rivals


def test_the_markets_premium_does_not_pay_a_long_only_portfolios_costs(table):
    panel = table.drop(columns="b").assign(ret=table["ret"] + 0.02)
    result = rl.cross_section(
        panel, scores="a", long_only=True, cost=0.01, cost_aware=False, **KEYS
    )
    assert result.headline["active_return"] < 0 < result.headline["net_expected_return"]
    assert not result.has_evidence and "trail the benchmark after them" in result.verdict


def test_scores_are_joined_on_their_keys(table, alone):
    panel = table[["date", "id", "ret"]]
    dated = table.assign(date=pd.to_datetime(table["date"])).sort_values(["id", "date"])
    series = dated.set_index(["date", "id"])["a"]
    forms = [series, series.swaplevel().rename_axis([None, None]), series.unstack()]
    for scores in [*forms, dated[["id", "a", "date"]]]:
        assert_allclose(rl.cross_section(panel, scores=scores, **PLAIN).returns, alone.returns)
    refused = {
        "never by position": [table["a"], table["a"].to_numpy(), series.droplevel("id")],
        "several scores": [pd.concat([series, series[:1]])],
        "No score matches": [series.rename(lambda n: f"S{n}", level="id")],
        "infinite": [series.replace(series.iloc[5], np.inf)],
    }
    for message, each in refused.items():
        for scores in each:
            with pytest.raises(rl.InputError, match=message):
                rl.cross_section(panel, scores=scores, **PLAIN)
    with pytest.raises(rl.InputError, match="shapes our model"):
        rl.cross_section(table, scores="a", sizes=10, **PLAIN)


def test_scores_may_start_late_and_skip_stocks(table):
    is_missing = (table["date"] < "2001") | (table["id"] < 105) | (table["date"] == "2003-06")
    gappy = table.assign(score=table["a"].mask(is_missing))
    result = rl.cross_section(gappy, scores="score", return_weights=True, max_weight=0.1, **KEYS)
    time = result.returns.index
    assert str(time[0]) == "2001-02" and pd.Period("2003-07") not in time and len(time) == 46
    assert result.weights[:, :5].isnull().all() and abs(result.weights).max() <= 0.1 + 1e-9
    assert result.returns["linear"].first_valid_index() == pd.Period("2002-02")
    assert result.settings.characteristics == ("a", "b") and "linear model" in result.to_text()


def test_the_unit_of_the_scores_and_a_wild_one_do_not_matter(table):
    def run(scores):
        own = table[["date", "id", "ret"]].assign(score=scores)
        return rl.cross_section(own, scores="score", return_weights=True, **KEYS)

    usual = run(table["a"])
    assert_allclose(run(1000 * table["a"] + 7).returns, usual.returns, atol=1e-5)
    wild = run(table["a"].mask(table.index == 900, 1e9))
    assert abs(wild.weights).max() < 0.9 and wild.scores.max() == 1e9


def test_a_lag_trades_earlier_scores(table):
    own = table.drop(columns="b")
    late = rl.cross_section(own, scores="a", execution_lag=1, **PLAIN)
    by_hand = rl.cross_section(own.assign(a=own.groupby("id")["a"].shift()), scores="a", **PLAIN)
    assert_allclose(late.returns, by_hand.returns)


def test_scores_that_knew_the_returns_get_no_evidence():
    table = planted(0, stocks=60, width=10)
    known = next_returns(table).notna()
    X, y = table[list("abcdefghij")], next_returns(table)
    early = known & (table["date"] < "2003")
    blur = np.random.default_rng(1).normal(0, 0.05, len(table))
    trees = HistGradientBoostingRegressor(max_iter=3, max_leaf_nodes=8)
    leaks = {
        "look like the future": (y + blur).where(table["date"] > "2002", blur),
        "fit to these same returns": LinearRegression().fit(X[known], y[known]).predict(X) * 50,
        "mean equals": trees.fit(X[known], y[known]).predict(X),
        "first part": 0.3 * y.where(early, 0) + blur,
    }
    for message, scores in leaks.items():
        with pytest.warns(rl.RidgelessWarning, match=message):
            result = rl.cross_section(table.assign(s=scores), scores="s", window=58, **PLAIN)
        assert not result.has_evidence and message in result.verdict


@pytest.mark.filterwarnings("ignore:Suspiciously")
def test_strong_honest_signals_are_found():
    table = planted(0.3, stocks=100)
    result = rl.cross_section(table.assign(s=table["a"]), scores="s", **PLAIN)
    assert result.has_evidence and list(result.suspects) == ["a"]


@pytest.mark.parametrize(("window", "horizon", "lag"), [(None, 1, 0), (10, 3, 1)])
def test_a_model_is_walked_as_a_plain_loop_would(table, window, horizon, lag):
    timing = {"window": window, "horizon": horizon, "execution_lag": lag, "refit": 5}
    result = rl.cross_section(table, model=Ridge(alpha=3), **timing, **PLAIN)
    X = np.stack([(wide(table, name).rank(axis=1) - 0.5) / 40 - 0.5 for name in "ab"], -1)
    y = wide(table, "ret").rolling(horizon).sum().shift(-horizon - lag)
    y = y.sub(y.mean(axis=1), axis=0).to_numpy()
    first = (window or 24) + horizon - 1 + lag
    forecasts = []
    for month in range(first, 59 - lag):
        stop = month - (month - first) % 5 - horizon - lag + 1
        past = slice(stop - window if window else 0, stop)
        forecasts.append(
            Ridge(alpha=3).fit(X[past].reshape(-1, 2), y[past].ravel()).predict(X[month])
        )
    assert_allclose(result.scores, forecasts, atol=1e-6)


def test_a_model_and_its_rivals_cannot_look_ahead(table, tmp_path):
    options = {"model": KNeighborsRegressor(3), "rivals": "ols", "horizon": 3, "refit": 8} | KEYS
    whole = rl.cross_section(table, **options)
    assert "on the whole past" in whole.report(tmp_path / "report.html").read_text()
    is_later = table["date"] > "2003-12"
    altered = table.assign(**{n: table[n].mask(is_later, -table[n]) for n in ("ret", "a", "b")})
    for other in (altered, table[~is_later]):
        past = rl.cross_section(other, **options).history["net"].to_pandas()[:"2003-12"]
        assert_allclose(past, whole.history["net"].to_pandas()[:"2003-12"], atol=1e-9)


def test_a_memoriser_shows_nothing():
    rng = np.random.default_rng(0)
    slow = rng.normal(size=(2, 1, 60)) + 0.01 * rng.normal(size=(2, 90, 60)).cumsum(1)
    table = long_table(ret=rng.normal(0, 0.05, (90, 60)), a=slow[0], b=slow[1])
    result = rl.cross_section(
        table, model=KNeighborsRegressor(1), horizon=3, window=2, refit=1, **PLAIN
    )
    assert not result.has_evidence and abs(result.headline["ic_t"]) < 2.5


def test_rivals_stand_beside_our_model(table, tmp_path):
    options = {"sizes": 6, "window": 12} | PLAIN
    without = rl.cross_section(table, **options)
    result = rl.cross_section(table, rivals={"mine": Ridge(), "flat": "historical_mean"}, **options)
    as_model = rl.cross_section(table, model=Ridge(), window=12, **PLAIN)
    assert list(result.summary().index) == ["headline", "linear", "mine", "flat", "market"]
    assert_allclose(result.returns["mine"], as_model.returns["headline"])
    assert result.verdict == without.verdict and as_model.has_evidence
    loaded = rl.load(result.save(tmp_path / "study.nc"))
    assert loaded.standings.equals(result.standings) and "of 2 rivals" in loaded.to_text()
    assert result.rivals["mine"].has_evidence and "mine" in result.league.summary().index


def test_a_target_that_spans_periods(table):
    sums = wide(table, "ret").rolling(3).sum().shift(-3).stack().to_numpy()
    own = table.drop(columns="ret").assign(ret_lead3m=np.resize(sums, len(table)), s=table["a"])
    options = PLAIN | {"target": "ret_lead3m", "horizon": 3}
    result = rl.cross_section(own[own["date"] < "2004-10"], scores="s", rivals="ols", **options)
    assert len(result.returns) == 57 and result.headline["ic"] > 0.04
    assert list(result.standings.index) == ["linear", "ols"]


@pytest.mark.parametrize("flags", ["--scores a", "--model ols --rivals pcr --window 12"])
def test_the_command_and_its_settings(table, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("panel.csv", index=False)
    first, _ = run_json(*f"cross-section panel.csv --id id --target ret {flags} --out a".split())
    again, _ = run_json("cross-section", "--settings", "a", "--out", "b")
    assert first["evidence"] and again["headline"] == first["headline"]
    assert rl.load("a/studies/study.nc").verdict == first["verdict"]
