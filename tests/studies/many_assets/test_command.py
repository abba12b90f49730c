"""`ridgeless backtest` and `forecast` on several targets."""

import numpy as np
import pandas as pd
import pytest
from cli.test_own_signals import HOSTILE, run, run_json
from oracle import ragged
from report.samples import Document

import ridgeless as rl

pytestmark = pytest.mark.usefixtures("without_figures")

QUICK = ("--sizes", 2, 30, "--ridge", 1000, "--draws", 2)
OPTIONS = {"sizes": [2, 30], "ridge": 1000, "draws": 2}
RETURNS, SHARED = ragged(150)


@pytest.fixture
def file(tmp_path):
    carry = (RETURNS**2).add_prefix("carry_")
    pd.concat([RETURNS, carry, SHARED], axis=1).rename_axis("month").to_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


@pytest.mark.parametrize(
    "targets",
    [
        ["r?"],
        ["r0", "r1,r2", "--target", "R3"],
        ["*", "--exclude", "carry_r0,carry_r1,carry_r2,carry_r3"],
    ],
)
def test_several_targets_or_a_pattern_share_the_predictors(file, tmp_path, targets):
    predictors = ("--predictors", *SHARED)
    result, _ = run_json(
        "backtest", file, "--target", *targets, *predictors, *QUICK, "--out", tmp_path
    )
    expected = rl.evaluate(RETURNS, SHARED, **OPTIONS)
    assert [row["asset"] for row in result["by_asset"]] == list(RETURNS)
    sharpe = expected.summary().loc["all", "model"]
    assert result["headline"]["sharpe"] == pytest.approx(sharpe["mean_sharpe"])
    assert result["net"]["sharpe"] == pytest.approx(sharpe["portfolio_sharpe"])


def test_own_columns_the_preset_and_the_settings_file(file, tmp_path):
    chosen = ("--predictors", "carry_{}", "x0", "--lags", "carry_{}=1", "--own-past")
    options = (*chosen, "--preset", "everywhere", *QUICK, "--out", tmp_path)
    status, output, notes = run("backtest", "--target", "r?", file, *options)
    assert status == 0, notes
    assert "Mean of per-asset Sharpe ratios" in output
    now, _ = run_json("forecast", "--settings", tmp_path / "settings.toml")
    own = {
        asset: table.assign(carry=RETURNS[asset].shift(1) ** 2, x0=SHARED["x0"]).where(
            RETURNS[asset].notna(), axis=0
        )
        for asset, table in rl.own_past(RETURNS).items()
    }
    expected = rl.forecast(RETURNS, own, **rl.preset("everywhere", **OPTIONS))
    assert now["position"]["r2"] is None
    for key in ("forecast", "position"):
        np.testing.assert_allclose(pd.Series(now[key], dtype=float), getattr(expected, key), 1e-6)
    assert "r2. It has no return" in run("forecast", "--settings", tmp_path / "settings.toml")[1]


def test_targets_alone_use_their_own_past_and_their_names_stay_text(tmp_path):
    prices = (1 + RETURNS).cumprod().rename(columns={"r0": HOSTILE}).rename_axis("month")
    prices.to_csv(tmp_path / "prices.csv")
    arguments = (tmp_path / "prices.csv", "--target", "*", "--prices", *QUICK, "--out", tmp_path)
    _, notes = run_json("backtest", *arguments)
    assert "Predictors (4): momentum_1, momentum_3" in notes
    assert "b" not in Document(tmp_path / "report.html").tags
    assert pd.read_csv(tmp_path / "tables" / "assets.csv")["asset"][0] == f"'{HOSTILE}"
    assert r"\textless{}b" in (tmp_path / "tables" / "assets.tex").read_text()
    returns = rl.read(tmp_path / "prices.csv", "*", prices=True).returns["r3"]
    # The price stands over its blank month, and the next month earns the move across it.
    across = prices["r3"].iloc[76] / prices["r3"].iloc[74] - 1
    assert list(returns[RETURNS.index[75:77]]) == pytest.approx([0, across])


def test_the_past_return_of_several_targets_is_explicit(file, tmp_path):
    chosen = ("--predictors", *SHARED, *QUICK)
    assert "own return is not a predictor" in run("forecast", file, "--target", "r?", *chosen)[2]
    run_json("backtest", file, "--target", "r?", "--past-return", *chosen, "--out", tmp_path)
    many, _ = run_json("forecast", "--settings", tmp_path / "settings.toml")
    for asset in ("r0", "r1"):
        alone, _ = run_json("forecast", file, "--target", asset, *chosen)
        assert many["position"][asset] == pytest.approx(alone["position"], 1e-6)


@pytest.mark.parametrize("rows", [60, 150])
def test_short_and_blank_targets_in_the_json(tmp_path, rows):
    returns = RETURNS[["r0"]][:rows]
    table = returns.assign(r1=returns["r0"][-5:], r2=returns["r0"][-28:], r3=np.nan).join(SHARED)
    table.rename_axis("month").to_csv(tmp_path / "data.csv")
    arguments = (tmp_path / "data.csv", "--target", "r?", *QUICK, "--out", tmp_path)
    result, notes = run_json("backtest", *arguments)
    assert "Targets left out for having no values: r3." in notes
    assert result["by_asset"][1]["start"] is None
    assert result["left_out"] == ["r0", "r1", "r2"][rows > 60 :]
    expected = result["by_asset"][0]["sharpe_always_long"] if rows > 60 else None
    assert result["market"]["sharpe"] == expected
    assert "no placebo for calendar predictors" in Document(tmp_path / "report.html").text


def test_refusals(file):
    with pytest.raises(rl.InputError, match=r"No column matches 'z\*'. The columns that could"):
        rl.read(file, "z*")
    with pytest.raises(rl.InputError, match="No column is named 'value_r0'"):
        rl.read(file, "r?", predictors="value_{}")
    quarterly = RETURNS[["r0"]][2::3].add_prefix("q")
    with pytest.raises(rl.InputError, match=r"'r0' is monthly and 'qr0' is quarterly\. Pass"):
        rl.read([file, quarterly], ["r0", "qr0"])
