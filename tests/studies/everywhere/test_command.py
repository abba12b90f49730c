"""`ridgeless everywhere`."""

import pandas as pd
import pytest
from cli.test_own_signals import run, run_json
from data.asset_files import PINK_SHEET, served, tables, write
from report.samples import Document

import ridgeless as rl

pytestmark = pytest.mark.usefixtures("without_figures")

QUICK = ("--sizes", 2, 30, "--ridge", 1000, "--draws", 2)
OPTIONS = {"sizes": [2, 30], "ridge": 1000, "draws": 2}


def test_everywhere_runs_six_classes_from_a_folder(tmp_path):
    folder = write(tmp_path / "files", tables())
    result, _ = run_json("everywhere", "--data", folder, *QUICK, "--out", tmp_path)
    counts = pd.DataFrame(result["by_asset"]).query("periods > 0")["class"].value_counts().to_dict()
    assert (len(result["left_out"]), result["classes"]["commodities"]["assets"]) == (23, 0)
    assert counts == {
        "us_equities": 9,
        "international_equities": 4,
        "bonds": 7,
        "commodities": 23,
        "currencies": 9,
        "interest_rates": 5,
    }
    bonds, found = rl.datasets.asset_class("bonds", folder), result["classes"]["bonds"]
    own = rl.own_past(bonds.returns, bonds.carry, bonds.shared)
    study = rl.backtest(bonds.returns, own, **rl.preset("everywhere", **OPTIONS))
    curve = study.metrics["sharpe"].mean(["ridge", "draw", "asset"]).values
    assert (found["sharpe_smallest"], found["sharpe_largest"]) == pytest.approx(curve)
    assert found["sharpe_always_long"] == pytest.approx(float(study.market["sharpe"].mean()))
    assert rl.load(tmp_path / "studies" / "commodities.nc").settings.execution_lag == 1
    assert not result["missing"]


def test_an_unreachable_source_leaves_the_other_classes(tmp_path, monkeypatch):
    folder = write(tmp_path / "files", tables())
    (folder / PINK_SHEET).unlink()
    with served(folder, tmp_path / "cache", monkeypatch):
        classes = ("--classes", "commodities", "interest_rates")
        result, notes = run_json("everywhere", *classes, *QUICK, "--out", tmp_path)
    assert (list(result["classes"]), list(result["missing"])) == (
        ["interest_rates"],
        ["commodities"],
    )
    assert "Going on without commodities. Could not download" in notes
    text = Document(tmp_path / "report.html").text
    assert "Missing: Commodities." in text
    assert "404 File not found." in text
    assert f"Get {PINK_SHEET} from" in text


def test_a_class_too_short_for_the_window_is_left_out(tmp_path):
    folder, classes = write(tmp_path, tables()), ["commodities", "interest_rates"]
    with pytest.warns(rl.RidgelessWarning, match="Going on without commodities. Too few rows"):
        result = rl.everywhere(folder, classes, window=45, cost=0.002, **OPTIONS)
    assert result.classes["interest_rates"].rule == rl.TradingRule(max_leverage=50, cost=0.002)


def test_everywhere_without_any_data_is_an_error(tmp_path):
    status, output, notes = run("everywhere", "--data", tmp_path, "--out", tmp_path / "out")
    assert (status, output) == (2, "")
    assert notes.startswith("Error: No asset class has its data.\n  us_equities: There is no 49_")


def test_python_writes_settings_that_the_command_repeats(tmp_path):
    folder = write(tmp_path / "files", tables())
    result = rl.everywhere(folder, "interest_rates", long_only=True, **OPTIONS)
    report = result.write(tmp_path / "python")
    assert "These are not the paper's data." in Document(report).text
    again, _ = run_json("everywhere", "--settings", report.parent, "--out", tmp_path / "shell")
    del again["report"]
    assert again == result.to_dict()
    rule = rl.TradingRule(max_leverage=50, cost=5e-5, long_only=True)
    assert result.classes["interest_rates"].rule == rule
