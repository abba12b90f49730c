"""The report on a cross-sectional study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cli.test_own_signals import HOSTILE
from stock_oracle import planted
from studies.cross_section.portfolio.test_portfolio import FIT, market

import ridgeless as rl
from ridgeless.studies.cross_section.report import charts
from ridgeless.studies.cross_section.report.findings import cross_section_findings, verdict
from ridgeless.studies.cross_section.report.tables import summary_table

QUICK = {"sizes": [4, 100], "ridge": [0.01, 1], "window": 60, "draws": 1, "threads": 1}
PANEL = planted(160, 80, predictors=3, premium=0.02, ragged=True)


@pytest.fixture(scope="module", params=["sdf", "pooled"])
def result(request):
    names = np.array([f"{HOSTILE}{name}" for name in PANEL.stock_names], object)
    panel = replace(PANEL, stock_names=names, characteristic_names=(HOSTILE, "b", "c"))
    return rl.cross_section(panel, method=request.param, **QUICK)


def claims(result, **changes):
    return " ".join(f.claim for f in cross_section_findings(replace(result, **changes)))


def test_the_page_has_every_part_and_keeps_text_as_text(result, tmp_path):
    html = result.report(tmp_path / "report.html").read_text("utf-8")
    own = ["Pricing error"] if result.settings.method == "sdf" else ["Decile port", "Value: Sharpe"]
    for part in (*own, "Turnover", "Net Sharpe", "By market value", "both at once", "Highest and"):
        assert part in html
    assert f"{result.headline['sharpe']:.2f}" in html and HOSTILE not in html


def test_the_plot_shows_the_metrics(result):
    (ax,) = result.plot().axes
    np.testing.assert_array_equal(ax.lines[1].get_ydata(), result.metrics["sharpe"][:, 1, 0])
    with pytest.raises(rl.InputError, match="Choose one of: sharpe"):
        result.plot("beauty")
    assert result.plot("portfolios").axes[0].get_title("left") == "After costs"
    if result.settings.method == "pooled":
        means = charts.decile_means(result).loc["headline", "decile_return"]
        assert means[10] - means[1] == pytest.approx(result.headline["spread_return"])


def test_the_verdict_follows_the_numbers(result):
    assert verdict(result).claim.startswith("There is evidence that the complex model adds")
    options = QUICK | {"method": result.settings.method}
    # Structured features find the planted pair at any size.
    assert "rises with model size." in claims(
        rl.cross_section(PANEL, features="fourier", **options)
    )
    noise = rl.cross_section(planted(160, 80, predictors=3, signal=lambda z: 0), **options)
    assert verdict(noise).claim.startswith("There is no evidence")
    assert "loses money after" in verdict(rl.cross_section(PANEL, cost=0.05, **options)).claim
    assert "no verdict" in verdict(rl.cross_section(PANEL, **options | {"window": 150})).claim


def test_size_groups_differ_only_beyond_luck(result):
    for gap, claim in ((1, "does not differ clearly"), (3, "does better among large")):
        groups = result.groups.assign(sharpe=("group", [1, 1, 1 + gap]))
        assert claim in claims(result, groups=groups)


def test_doubts_about_the_data_are_findings(result):
    counts = {"next_returns": 100, "next_returns_filled": 0, "departures": 0}
    assert "No stock ever leaves" in claims(result, counts=counts)
    leaving = claims(result, counts=counts | {"next_returns_filled": 9, "departures": 9})
    assert "9% of the next returns are missing" in leaving and "ever leaves" not in leaving
    leaky = replace(result, counts={"future_characteristics": 1}, suspects={"y": 0.95})
    assert "cannot be trusted" in verdict(leaky).claim and "y (0.95)" in verdict(leaky).evidence


def test_a_long_only_report_compares_like_with_like(tmp_path, without_figures):
    options = QUICK | {"method": "sdf", "return_weights": True}
    result = rl.cross_section(PANEL, long_only=True, **options)
    free = rl.cross_section(PANEL, **options)

    def linear_line(own):
        [line] = [each for each in own.plot().axes[0].lines if each.get_label() == "Linear model"]
        return line.get_ydata()[0]

    assert linear_line(result) == linear_line(free) != result.linear["sharpe"]
    history = result.history.sel(model="headline")[["gross", "benchmark", "traded"]].to_dataframe()
    left = history.eval(f"gross - benchmark - traded * {result.headline['break_even_cost']}")
    assert left.mean() == pytest.approx(0, abs=1e-12)
    row = summary_table(result).data.set_index("model").loc["benchmark"]
    assert row["volatility"] == pytest.approx(history["benchmark"].std() * 12**0.5, rel=0.01)
    assert row["expected_return"] == pytest.approx(history["benchmark"].mean() * 12)

    result.write(tmp_path)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert "sum to 2" not in html and html.count("not the long-only one that is held") >= 3
    assert "its cost-blind portfolio earned" in result.verdict
    assert f"returned {result.headline['expected_return']:.1%} a year" in result.verdict
    assert "without your caps" in rl.audit(result, tests="market").evidence["market"].sentence
    written = pd.read_parquet(tmp_path / "weights.parquet")
    kept = result.weights.to_series().loc[lambda weights: weights > 0]
    assert written.to_numpy().tolist() == [[str(t), name, w] for (t, name), w in kept.items()]


def test_the_note_on_timing_follows_the_horizon_and_the_lag():
    table = market(months=24, ragged=False)  # It ends in December 2001.
    result = rl.cross_section(table, horizon=3, execution_lag=1, **FIT)
    note = "The characteristics of 2001-08 forecast the returns of the 3 periods from 2001-10 on."
    assert [each for each in result.notes if "forecast the returns" in each] == [note]
