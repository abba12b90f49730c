"""`ridgeless.compare` on results, folders and plain returns."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from stock_oracle import planted

import ridgeless as rl
from ridgeless import cli

MONTHS = pd.date_range("1990-01-31", periods=240, freq="ME")
HERE = Path(__file__).parent
LINEAR = {"features": "linear", "window": 60, "ridge": [0.1]}


def noise(count, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).standard_normal((240, count)), MONTHS)


SIGNALS = noise(2, seed=1).set_axis(["true", "idle"], axis=1)
ASSETS = (0.04 * noise(3)).add(0.022 * SIGNALS["true"].shift().fillna(0), axis=0)
RETURNS = ASSETS[0].rename("r")


@cache
def study(column, horizon=1, many=False):
    return rl.backtest(ASSETS if many else RETURNS, SIGNALS[[column]], horizon=horizon, **LINEAR)


def sharpe(returns):
    return returns.mean() / returns.std() * 12**0.5


def newey_west_t(values, lags):
    fit = sm.OLS(np.asarray(values), np.ones(len(values)))
    return fit.fit(cov_type="HAC", cov_kwds={"maxlags": lags}).tvalues[0]


def test_a_planted_signal_wins_and_each_sharpe_ratio_is_the_results_own():
    good = rl.evaluate(RETURNS, SIGNALS, importance=False)
    mine = 0.03 * noise(1, seed=5)[0].to_period("M").to_timestamp() - 0.005
    result = rl.compare({"idle": study("idle"), "good": good, "mine": mine})
    table = result.summary()
    idle = study("idle").evaluate().returns
    assert list(table.index) == ["idle", "good", "mine"]
    assert result.returns.index.equals(idle.index)
    expected = [idle, good.returns[idle.index], mine[-len(idle) :]]
    assert_allclose(table["sharpe"], [sharpe(each) for each in expected])
    assert table.loc["good", "gross_sharpe"] > table.loc["good", "sharpe"]
    assert (result.winner, result.confidence_set) == ("good", ["good"])
    assert result.to_dict()["evidence"] and result.verdict.startswith('"good" is the best')
    assert result.pairs().loc[("good", "idle"), "sharpe_difference_low"] > 0

    same = rl.compare({"adaptive": good.adaptive, "evaluated": good}).summary()
    assert same["sharpe"].nunique() == 1
    assert same.loc["evaluated", "sharpe"] == pytest.approx(good.summary().loc["model", "sharpe"])
    errors = good.adaptive.outcomes - good.adaptive.forecasts["expected_return"]
    r2 = 1 - (errors**2).sum() / (good.adaptive.outcomes**2).sum()
    assert_allclose(same["r2"], r2)


@pytest.mark.parametrize("horizon", [1, 3])
def test_the_forecast_tests_match_statsmodels(horizon):
    first, second = study("true", horizon), study("idle", horizon)
    own, other = ((s.forecasts[:, -1, -1] * s.return_scale).to_series() for s in (first, second))
    outcomes = RETURNS.rolling(horizon).sum().shift(1 - horizon)[own.index]
    known = slice(len(own) - horizon + 1)
    gain = ((outcomes - other) ** 2 - (outcomes - own) ** 2).iloc[known]
    adjusted = gain + ((own - other) ** 2).iloc[known]
    row = rl.compare({"a": first, "b": second}).pairs().loc["a", "b"]
    lags = 4 + 2 * (horizon - 1)
    assert row["diebold_mariano_t"] == pytest.approx(newey_west_t(gain, lags))
    assert row["clark_west_t"] == pytest.approx(newey_west_t(adjusted, lags))


def test_forecasts_of_different_horizons_are_compared_only_as_trades():
    result = rl.compare({1: study("true"), 3: study("true", 3)})
    assert result.pairs()["diebold_mariano_t"].isna().all()
    assert result.summary().loc[3, "sharpe"] > 0 and "different horizons" in result.to_text()


def test_many_assets_are_compared_as_portfolios():
    reordered = rl.backtest(ASSETS[[2, 0, 1]], SIGNALS[["idle"]], **LINEAR)
    shared = rl.adaptive(ASSETS, SIGNALS)
    good = study("true", many=True).evaluate()
    result = rl.compare({"good": good, "idle": reordered, "shared": shared})
    own = good.summary().loc[("all", "model"), "portfolio_sharpe"]
    assert result.summary().loc["good", "sharpe"] == pytest.approx(own)
    assert result.confidence_set == ["good", "shared"]
    assert result.pairs().loc[("good", "idle"), "diebold_mariano_p"] < 0.01


def test_stocks_are_compared_by_rank_ic_too():
    panels = [planted(70, 40, 2, seed, 0.02, signal=lambda z: z[:, 0]) for seed in (0, 1)]
    small = {"window": 24, "sizes": [4], "draws": 1}
    first, second = (rl.cross_section(panels[0], method=m, **small) for m in ("sdf", "pooled"))
    result = rl.compare({"sdf": first, "pooled": second})
    assert result.summary().loc["sdf", "sharpe"] == pytest.approx(first.headline["net_sharpe"])
    gaps = (first.history["ic"] - second.history["ic"]).sel(model="headline").to_series()
    assert result.pairs().loc[("sdf", "pooled"), "ic_difference"] == pytest.approx(gaps.mean())
    assert "how well they rank the stocks" in result._findings()[-1].claim
    with pytest.raises(rl.InputError, match=r"different targets.*mean return of the stocks"):
        rl.compare({"a": first, "b": rl.cross_section(panels[1], **small)})
    leaky = replace(first, counts={**first.counts, "suspects": 1})
    assert rl.compare({"leaky": leaky, "pooled": second}).leader == "pooled"
    by_column = replace(first, settings=replace(first.settings, cost="spread"))
    mixed = rl.compare({"own costs": by_column, "pooled": second})
    assert mixed.records["own costs"].cost is None and mixed.verdict


def test_the_best_of_many_useless_strategies_does_not_win():
    table = 0.03 * noise(40, seed=3)
    result = rl.compare(table)
    assert sharpe(table[result.leader]) * 20**0.5 > 1.96
    assert not result.has_evidence and result.verdict.startswith("No clear winner")
    assert result.spa_p_value > 0.05 and result.summary()["deflated_sharpe"].max() < 0.95


def test_further_trials_are_paid_for_and_a_benchmark_can_be_named():
    old, new, twin = (0.03 * (each - each.mean()) for _, each in noise(3).items())
    results = {"old": old - 0.003, "new": new + 0.008, "twin": twin + 0.0079}
    assert not rl.compare(results).has_evidence
    few, many = (rl.compare(results, benchmark="old", trials=n) for n in (None, 5000))
    assert few.has_evidence and 'beats "old"' in few.verdict
    assert not many.has_evidence and many.trials == 5000
    assert (many.summary()["deflated_sharpe"] < few.summary()["deflated_sharpe"]).all()
    assert not rl.compare(results, benchmark=few.leader).has_evidence


def test_beating_a_worse_model_is_no_evidence_without_beating_holding():
    rising = rl.backtest(0.02 + 0.04 * noise(1, seed=7)[0], SIGNALS, intercept=True, **LINEAR)
    result = rl.compare({"model": rising, "loser": 0.04 * noise(1, seed=8)[0] - 0.01})
    assert result.confidence_set == ["model"] and not result.has_evidence
    assert "no evidence that it beats holding the asset" in result.verdict


@pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")
def test_a_leak_never_wins_even_as_plain_returns():
    future = (RETURNS.shift(-1).fillna(0) + 0.02 * SIGNALS["idle"]).to_frame("future")
    leak = rl.backtest(RETURNS, future, **LINEAR).evaluate()
    results = {"leak": leak, "copy": leak.returns, "good": study("true"), "idle": study("idle")}
    result = rl.compare(results | {"oracle": RETURNS.abs()}, check_units=False)
    assert result.summary().loc["leak", "sharpe"] > result.summary().loc["good", "sharpe"]
    assert list(result.untrusted) == ["leak", "copy", "oracle"] and result.leader == "good"
    assert not rl.compare({"leak": leak, "idle": study("idle")}).has_evidence
    assert rl.compare({"leak": leak, "copy": leak}).verdict.startswith("No result can be ranked")


def test_gains_from_smoothed_returns_do_not_win():
    smooth = (0.03 * noise(1)[0]).pipe(lambda moves: moves + 0.5 * moves.shift(fill_value=0))
    echo, idle = (rl.backtest(smooth, x, **LINEAR) for x in (smooth.rename("x"), SIGNALS["idle"]))
    result = rl.compare({"echo": echo, "idle": idle})
    assert list(result.untrusted) == ["echo"] and not result.has_evidence


@pytest.mark.filterwarnings("error")
def test_identical_and_constant_results_break_nothing():
    result = rl.compare({"a": study("true"), "b": study("true")})
    assert "identical" in result.verdict and not result.has_evidence
    assert result.confidence_set == ["a", "b"]
    row = result.pairs().loc["a", "b"]
    assert list(row.filter(like="sharpe_difference")) == [0, 0, 0, 1]
    assert row["diebold_mariano_p"] == 1
    flat = rl.compare({"cash": RETURNS * 0, "fixed": RETURNS * 0 + 0.1, "asset": RETURNS})
    assert flat.summary()["sharpe"].isna().tolist() == [True, True, False]
    assert flat.leader == "asset" and json.dumps(flat.to_dict(), allow_nan=False)


def test_missing_returns_are_left_out_and_never_filled():
    holed = (0.03 * noise(1, seed=2)[0]).mask(MONTHS.month == 5)
    table = rl.compare({"a": RETURNS, "b": holed.tz_localize("Asia/Tokyo")}).summary()
    assert_allclose(table["sharpe"], [sharpe(RETURNS[holed.notna()]), sharpe(holed)])


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (lambda: rl.backtest(ASSETS[1], SIGNALS, **LINEAR), "different targets: in 199"),
        (lambda: study("true", many=True), "one times one asset, and the other times 3"),
        (lambda: RETURNS.set_axis(pd.bdate_range("2000", periods=240)), "monthly and 'b' is daily"),
        (lambda: RETURNS[-35:], "35 dates in common"),
        (lambda: RETURNS[:40], "0 dates in common"),
        (lambda: RETURNS * 100, "percent"),
        (lambda: RETURNS.reset_index(drop=True), "not by date"),
        (lambda: ASSETS, "3 columns"),
        (lambda: 3.0, "'b'. It is a float"),
        (lambda: HERE / "absent", "Could not open"),
        (lambda: HERE, "holds no result"),
        (lambda: HERE.parent / "study_format_1.nc", "format 1"),
    ],
)
def test_what_cannot_be_compared_is_refused(other, words):
    with pytest.raises(rl.InputError, match=words):
        rl.compare({"a": study("true"), "b": other()})


def test_bad_options_are_refused():
    with pytest.raises(rl.InputError, match="at least two"):
        rl.compare({"a": RETURNS})
    with pytest.raises(rl.InputError, match="Name one of: a, b"):
        rl.compare({"a": RETURNS, "b": RETURNS}, benchmark="c")
    with pytest.raises(rl.InputError, match="at most 500"):
        rl.compare(dict.fromkeys(range(501), RETURNS))


@pytest.mark.parametrize("many", [False, True])
def test_folders_give_what_the_results_do(many, tmp_path, monkeypatch, capsys, without_figures):
    monkeypatch.chdir(tmp_path)
    results = {name: study(name, many=many).evaluate(cost=0.004) for name in ("true", "idle")}
    for name, result in results.items():
        result.write(name, threads=1)
    expected = rl.compare(results).to_dict()
    # A folder of release 0.1.0 has the study and the settings, and no track record.
    Path("idle/studies/track_record.nc").unlink()
    for line in ("true idle/ --out first", "--settings first --out second"):
        assert cli.main(["compare", *line.split(), "--json", "--threads", "1"]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert Path(printed.pop("report")).exists() and printed == expected


def test_the_first_format_of_a_track_record_opens():
    result = rl.compare({"kept": HERE / "track_record_format_1.nc", "now": study("true")})
    kept, now = (result.summary().iloc[[row]].reset_index(drop=True) for row in (0, 1))
    assert_frame_equal(kept[["sharpe", "r2", "turnover"]], now[["sharpe", "r2", "turnover"]])


def test_a_cross_section_of_the_first_release_has_a_record():
    saved = rl.load(HERE.parent / "cross_section/cross_section_format_1.nc")
    assert sharpe(saved._track_record().trades["net"]) == pytest.approx(
        saved.headline["net_sharpe"]
    )


def test_names_stay_text(tmp_path):
    names = ["<script>alert(1)</script>", "=1+1", r"_50% & $\frac{$"]
    result = rl.compare((0.03 * noise(3)).set_axis(names, axis=1))
    html = result.write(tmp_path, threads=1).read_text(encoding="utf-8")
    for shown in (html, result._repr_html_()):
        assert "<script>alert" not in shown and "&lt;script&gt;alert" in shown
    assert html.index("No clear winner") < html.index("<img") < html.index("League table")
    assert "'=1+1" in (tmp_path / "tables/league.csv").read_text()
    assert r"\_50\% \& \$\textbackslash{}frac\{\$" in (tmp_path / "tables/league.tex").read_text()
