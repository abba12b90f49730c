"""The scores and their analyses, against plain pandas and planted answers."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from cli.test_own_signals import run_json
from numpy.testing import assert_allclose
from stock_oracle import correlation, planted

import ridgeless as rl
from ridgeless.data.stocks.panel import LateReturns
from ridgeless.studies.cross_section.attribution import attribute
from ridgeless.studies.cross_section.scores import Period

QUICK = {"sizes": [12], "window": 12, "draws": 1, "threads": 1, "cost_aware": False}
PANEL = planted(40, 60, 3, premium=0.02, ragged=True)
SECTORS = pd.Categorical(np.array(["oil", "tech", None])[PANEL.stocks % 3])
PANEL = replace(PANEL, extras={"sector": SECTORS}, groups="sector")
RETURNS = (
    pd.Series(
        PANEL.next_returns,
        [PANEL.return_periods.repeat(np.diff(PANEL.offsets)), PANEL.stock_names[PANEL.stocks]],
    )
    .unstack()
    .iloc[12:-1]
)


@pytest.fixture(scope="module", params=["sdf", "pooled"])
def result(request):
    return rl.cross_section(PANEL, method=request.param, return_weights=True, **QUICK)


def spearman(left, right):
    both = left.notna() & right.notna()
    return left[both].rank(axis=1).corrwith(right[both].rank(axis=1), axis=1)


def test_scores_are_laid_out_as_weights_and_give_them(result):
    xr.testing.assert_equal(result.scores.isnull(), result.weights.isnull())
    scores, weights = result.scores.to_pandas(), result.weights.to_pandas()
    if result.settings.method == "sdf":
        assert_allclose(2 * scores.div(scores.abs().sum(axis=1), axis=0), weights, atol=1e-6)
    else:
        assert (scores[weights > 0].min(axis=1) > scores[weights <= 0].max(axis=1)).all()
    assert spearman(scores, RETURNS).mean() == pytest.approx(result.headline["ic"])


def test_the_folder_and_the_saved_result_keep_the_scores(result, tmp_path, without_figures):
    folder = result.write(tmp_path / "out").parent
    table = pd.read_parquet(folder / "scores.parquet").pivot(index="time", columns="asset")["score"]
    assert list(table.index) == list(map(str, result.scores.indexes["time"]))
    assert_allclose(table[result.scores.indexes["asset"]], result.scores, rtol=0)
    loaded = rl.load(folder / "studies" / "study.nc")
    xr.testing.assert_identical(loaded.scores, result.scores)
    for name in ("horizons", "quantiles", "by_group", "drivers", "curves"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))


@pytest.mark.parametrize("horizon", [1, 3, 12])
def test_ic_and_autocorrelation_by_horizon(result, horizon):
    scores = result.scores.to_pandas()
    growth = np.log1p(RETURNS.fillna(0)).rolling(horizon).sum().shift(1 - horizon).round(12)
    ic, autocorrelation = spearman(scores, growth), spearman(scores, scores.shift(horizon))
    assert_allclose(result.ic[horizon], ic, atol=1e-9)
    assert_allclose(result.autocorrelation[horizon], autocorrelation, atol=1e-9)
    assert_allclose(
        result.horizons.loc[horizon, ["ic", "ic_ir", "autocorrelation"]],
        [ic.mean(), ic.mean() / ic.std(), autocorrelation.mean()],
    )


def test_a_horizon_counts_the_move_across_a_halt():
    panel = planted(20, 40, 3)
    moves = np.random.default_rng(0).normal(0, 0.2, 20)
    late = LateReturns(rows=14 * 40 + np.arange(20), periods=np.full(20, 16), returns=moves)
    result = rl.cross_section(replace(panel, late=late), **QUICK)
    growth = (1 + panel.next_returns.reshape(-1, 40)[14:17]).prod(0)
    growth[:20] *= 1 + moves
    assert result.ic[3].iloc[2] == pytest.approx(correlation(result.scores[2], growth))


def test_decile_returns_and_turnover():
    panel = planted(30, 50, 3, premium=0.02)
    result = rl.cross_section(panel, **QUICK)
    deciles = (result.scores.to_pandas().rank(axis=1) - 1) // 5 + 1
    returns = pd.DataFrame(panel.next_returns.reshape(-1, 50)[12:-1], *deciles.axes)
    for decile, row in result.quantiles.iterrows():
        members = deciles == decile
        earned = returns[members].mean(axis=1)
        new = (members & (deciles.shift() != decile)).sum(axis=1).iloc[1:] / 5
        over = earned - returns.mean(axis=1)
        assert_allclose(row, [12 * earned.mean(), 12 * over.mean(), new.mean()])


def test_results_by_group(result):
    scores, weights = result.scores.to_pandas(), result.weights.to_pandas()
    for place, name in enumerate(["oil", "tech", "(none)"]):
        own = scores.columns[place::3]
        expected = {
            "stocks": scores[own].count(axis=1).mean(),
            "ic": spearman(scores[own], RETURNS[own]).mean(),
            "net_weight": weights[own].sum(axis=1).mean(),
            "gross_weight": weights[own].abs().sum(axis=1).mean(),
            "contribution": 12 * (weights * RETURNS)[own].sum(axis=1).mean(),
        }
        assert result.by_group.loc[name, list(expected)].to_dict() == pytest.approx(expected)
    assert result.by_group["contribution"].sum() == pytest.approx(
        result.headline["expected_return"]
    )


def test_the_drivers_add_up_to_the_ic(result):
    assert result.drivers["ic"].sum() == pytest.approx(result.headline["ic"])


def test_attribution_finds_a_planted_line_curve_and_pair():
    def signal(z):
        return 3 * z[:, 0] + 12 * z[:, 1] ** 2 + 12 * z[:, 2] * z[:, 4]

    panel = planted(30, 300, 6, premium=0.05, signal=signal)
    periods = []
    for time in range(30):
        rows = panel.rows(time)
        scores, returns = signal(panel.characteristics[rows]), panel.next_returns[rows]
        periods.append(Period(time, scores, panel.stocks[rows], returns, returns, None))
    found = attribute(periods, panel, slice(0, 30))
    pair = found.isel(pair=np.argmax(found["pair_ic"].to_numpy()))
    assert (pair["first"], pair["second"]) == (2, 4)
    parts = np.concatenate([found["line_ic"], found["curve_ic"], found["pair_ic"]])
    planted_parts = [found["line_ic"][0], found["curve_ic"][1], pair["pair_ic"]]
    assert min(planted_parts) > 0.1 and np.sort(np.abs(parts))[-4] < 0.015
    assert np.argmin(found["curve"][1].to_numpy()) in (9, 10, 11)


def contest_table(months=123, stocks=36):
    """Like the Common Task Framework's, with gaps and a feature that starts late."""
    rng = np.random.default_rng(0)
    ends = pd.date_range("1990-01-31", periods=months, freq="ME")
    chars = pd.MultiIndex.from_product([ends, range(stocks)], names=["eom", "id"]).to_frame(False)
    chars["id"] += 10_001
    for name in ("ret_exc_lead1m", "be_me", "ret_12_1", "late"):
        chars[name] = rng.normal(0, 0.05, len(chars))
    chars["ret_exc_lead1m"] += 0.1 * chars["be_me"]
    chars.loc[chars["eom"] < ends[-2], "late"] = np.nan
    chars["ctff_test"] = chars["eom"] >= ends[-5]
    return chars.sample(frac=0.95, random_state=0)


def test_the_manuals_contest_entry_ignores_later_data():
    manual = (Path(__file__).parents[3] / "docs" / "cross-section.md").read_text("utf-8")
    scope = {"pd": pd, "rl": rl}
    exec(re.search(r"^def main\(.*?(?=^```)", manual, re.DOTALL | re.MULTILINE)[0], scope)
    chars = contest_table()
    features = pd.DataFrame({"features": ["be_me", "ret_12_1", "late"]})
    entry = scope["main"](chars, features, None)
    assert list(entry) == ["id", "eom", "w"] and entry.index.equals(chars.index[chars["ctff_test"]])
    assert_allclose(entry["w"].abs().groupby(entry["eom"]).sum(), 2)
    assert entry["w"].corr(chars["be_me"]) > 0.5

    last = np.sort(chars["eom"].unique())[-3]
    cut = chars[chars["eom"] <= last].copy()
    cut.loc[cut["eom"] == last, "ret_exc_lead1m"] = np.nan
    early = scope["main"](cut, features, None)
    pd.testing.assert_frame_equal(early, entry[entry["eom"] <= last], atol=1e-6)


def test_flags_and_settings_prepare_a_panel_as_python_does(tmp_path, without_figures):
    table = contest_table(30).drop(columns=["late", "ctff_test"])
    table["country"] = np.array(["uk", "us"])[table["id"] % 2]
    table["me"] = np.exp(10 * table["ret_12_1"].to_numpy()[::-1])
    table.to_parquet(file := tmp_path / "panel.parquet")
    keys = {"date": "eom", "id": "id", "target": "ret_exc_lead1m", "sizes": 12, "window": 12}
    prepared = {"lags": {"be_me": 2}, "neutralise": ["country", "me"], "groups": "country"}
    expected = rl.cross_section(file, **keys, **prepared).to_dict()
    assert expected["headline"] != rl.cross_section(file, **keys).to_dict()["headline"]
    flags = [f"--{name}={value}" for name, value in keys.items()]
    flags += ["--lags", "be_me=2", "--neutralise", "country", "me", "--groups", "country"]
    first, _ = run_json("cross-section", file, *flags, "--out", tmp_path / "a")
    again, _ = run_json("cross-section", "--settings", tmp_path / "a", "--out", tmp_path / "b")
    for name in ("headline", "by_group"):
        assert first[name] == again[name] == expected[name]
    assert [row["group"] for row in first["by_group"]] == ["uk", "us"]
