"""Results by class, their controls and portfolios, on planted answers."""

import numpy as np
import pandas as pd
import pytest
from oracle import UNSCALED, ragged, sample
from report.samples import Document

import ridgeless as rl
from ridgeless.studies.many_assets.report.findings import panel_findings

SMALL = {"window": 6, "sizes": [3, 40], "ridge": [0.1, 10.0], "draws": 2}
SIZES = [2, 12, 120, 1200]


def sharpe(gains):
    return gains.mean() / gains.std() * 12**0.5


def independent_assets(count, window, signal, seed):
    """600 test months of y = signal(x) + e, each asset with its own x."""
    rng = np.random.default_rng(seed)
    months = pd.period_range("1900-01", periods=601 + window, freq="M")
    x = rng.normal(size=(count, len(months), 2))
    means = pd.DataFrame(np.roll(signal(x), 1, axis=1).T, months)
    own = {asset: pd.DataFrame(x[asset], months) for asset in means}
    return means + rng.normal(size=means.shape), own, means[window + 1 :]


def at_unit_ridge(returns, predictors, window, draws):
    """Features times sqrt(2 / P) at ridge 1 are unscaled features at ridge P / 2."""
    grid = {"sizes": SIZES, "ridge": np.divide(SIZES, 2), "window": window, "draws": draws}
    study = rl.backtest(returns, predictors, **rl.preset("everywhere", **grid, **UNSCALED))
    return study, np.diag(study.metrics["sharpe"].mean(["draw", "asset"]))


def test_a_nonlinear_signal_is_found_by_large_models_alone():
    returns, own, means = independent_assets(40, 60, lambda x: np.sin(x).prod(-1) * 0.3 / 0.4323, 0)
    study, curve = at_unit_ridge(returns, own, 60, draws=1)
    assert sharpe(means * returns).mean() == pytest.approx(0.968, abs=0.07)
    # The mean of 40 Sharpe ratios over 50 years has a standard error of 0.022.
    assert curve[2:] == pytest.approx([0.14, 0.16], abs=0.06)
    assert curve[0] < 0.1 < curve[-1]
    pooled = (study.forecasts[:, -1, -1] * study.returns).mean("asset").to_series()
    assert sharpe(pooled) == pytest.approx(40**0.5 * curve[-1], rel=0.15)
    linear = rl.backtest(returns, own, 60, ridge=1, features="linear", **UNSCALED)
    assert abs(linear.headline["sharpe"].mean()) < 0.06 > abs(study.market["sharpe"].mean())


def test_the_curve_rises_on_useless_predictors_but_not_past_the_trailing_mean():
    returns, own, _ = independent_assets(200, 12, lambda x: 0.2 + 0 * x[..., 0], 1)
    study, curve = at_unit_ridge(returns, own[0], 12, draws=14)
    means = study.evaluate().by_class().loc["all"]
    assert curve == pytest.approx([0.12, 0.26, 0.34, 0.35], abs=0.05)
    assert means["sharpe_trailing_mean"] == pytest.approx(0.389, abs=0.03)
    assert means["sharpe_always_long"] == pytest.approx(0.2 * 12**0.5, abs=0.03)
    assert curve[0] + 0.15 < curve[-1] < means["sharpe_trailing_mean"]


@pytest.mark.parametrize(("signal", "drift"), [(0.0, 0.008), (0.02, -0.005)])
def test_the_findings_tell_a_signal_from_a_drift(signal, drift):
    returns, predictors = sample(400, predictors=2, assets=12, seed=3)
    returns = returns.add(drift + signal * predictors["x0"].shift(1, fill_value=0), axis=0)
    result = rl.evaluate(
        returns, predictors, sizes=[2, 300], ridge=1e3, draws=6, gamma=1.0, scale_features=False
    )
    controls, curve, _ = (finding.claim for finding in panel_findings(result))
    assert controls.startswith("There is evidence" if signal else "There is no evidence")
    assert (
        signal or curve == "The curve rises with model size, and rises on shifted predictors too."
    )
    means = result.by_class().loc["all"]
    assert (means["sharpe_largest"] > means["sharpe_shifted_largest"] + 0.2) == bool(signal)


def test_the_shifted_control_is_the_model_on_rolled_predictors():
    returns, predictors = sample(81, assets=2)
    options = SMALL | UNSCALED | {"gamma": 1.0}
    rolled = pd.DataFrame(np.roll(predictors[:-1], 40, axis=0), predictors.index[:-1])
    expected = rl.backtest(returns, rolled, **options).forecasts[:, :, -1:]
    shifted = rl.evaluate(returns, predictors, **options).classes["all"].shifted
    np.testing.assert_allclose(shifted.forecasts, expected)


def test_intervals_resample_dates_so_copies_of_an_asset_add_nothing():
    returns, predictors = sample(640, assets=16)

    def width(table):
        row = rl.backtest(table, predictors, **SMALL).evaluate().summary().loc["all", "always_long"]
        return row["mean_sharpe_high"] - row["mean_sharpe_low"]

    one = width(returns[["r0"]])
    assert one == pytest.approx(2 * 1.96 / 50**0.5, rel=0.2)
    assert width(returns * 0 + returns[["r0"]].to_numpy()) == pytest.approx(one)
    assert width(returns) == pytest.approx(one / 4, rel=0.25)


@pytest.fixture(scope="module")
def two_classes():
    returns, predictors = ragged(150)
    returns.iloc[:60, 0] = np.nan  # Class a then starts after class b.
    classes = {"r0": "a", "r1": "a", "r2": "b", "r3": "b"}
    options = SMALL | {"gamma": 1.0, "execution_lag": 1, "cost": 0.004, "max_leverage": 1.2}
    return (
        returns,
        predictors,
        options,
        rl.evaluate(returns, predictors, classes=classes, **options),
    )


def test_means_by_class_are_of_the_assets_run_alone(two_classes):
    returns, predictors, options, result = two_classes
    alone = [rl.evaluate(returns[a], predictors, **options, importance=False) for a in ("r0", "r1")]
    curves = np.mean([each.study.metrics["sharpe"][:, -1].mean("draw") for each in alone], 0)
    row = result.by_class().loc["a"]
    assert (row["sharpe_smallest"], row["sharpe_largest"]) == pytest.approx(curves)
    headline = np.mean([each.study.headline["sharpe"] for each in alone])
    assert result.summary().loc[("a", "model"), "mean_sharpe"] == pytest.approx(headline)
    position = alone[0].strategies["model"].trades["position"]
    np.testing.assert_allclose(result.classes["a"].positions()["r0"].dropna(), position)
    assert result.by_class()["assets"].to_dict() == {"a": 2, "b": 2, "overall": 4}


def test_the_portfolio_against_a_ledger(two_classes):
    returns, _, _, result = two_classes
    positions = {name: group.positions() for name, group in result.classes.items()}
    equal_returns = {name: [] for name in positions}
    holdings, net, capped = pd.Series(0.0, returns.columns), [], 0
    for month in result.portfolio().index:
        earned, books = returns.loc[month].fillna(0), []
        for name, table in positions.items():
            live = table.loc[month].dropna()
            known = pd.Series(equal_returns[name][:-1][-36:], dtype=float).dropna()
            equal = live / len(live)
            equal_returns[name].append(equal @ earned[live.index] if len(live) else np.nan)
            if len(live):
                scale = 0.1 / np.sqrt(12 * np.mean(known**2)) if len(known) >= 12 else 1
                capped += scale * equal.abs().sum() > 1.2
                books.append(equal * min(scale, 1.2 / equal.abs().sum()))
        wanted = (pd.concat(books) / len(books)).reindex(returns.columns, fill_value=0)
        net.append(wanted @ earned - 0.004 * (wanted - holdings).abs().sum())
        holdings = wanted * (1 + earned) / (1 + wanted @ earned)
    assert 0 < capped < len(net)
    np.testing.assert_allclose(result.portfolio()["net"], net)
    row = result.summary().loc["overall", "model"]
    assert row["portfolio_sharpe"] == pytest.approx(sharpe(pd.Series(net)))
    assert row["portfolio_sharpe"] < row["portfolio_gross_sharpe"]


def test_the_report_labels_both_sharpe_ratios_and_keeps_names_as_text(tmp_path):
    returns, predictors = ragged()
    hostile = r"<b>$\frac$"
    classes = dict(zip(returns, [hostile, hostile, "b", "b"], strict=True))
    result = rl.evaluate(returns, predictors, classes=classes, **SMALL | {"ridge": 1})
    document = Document(result.report(tmp_path / "report.html"))
    assert "b" not in document.tags
    for words in (hostile, "Mean of per-asset Sharpe ratios", "Sharpe ratio of the portfolio"):
        assert words in document.text
    lines = {line.get_label(): line.get_ydata()[-1] for line in result.plot("b").axes[0].lines}
    row = result.by_class().loc["b"]
    names = ("Model", "Shifted predictors", "Trailing mean", "Always long")
    keys = [
        "sharpe_largest",
        "sharpe_shifted_largest",
        "sharpe_trailing_mean",
        "sharpe_always_long",
    ]
    assert [lines[name] for name in names] == pytest.approx(row[keys].tolist())
