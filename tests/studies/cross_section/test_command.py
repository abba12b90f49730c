"""`ridgeless cross-section`."""

import html
import re
import shlex
import tomllib
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from cli.test_own_signals import HOSTILE, run, run_json
from data.stock_tables import long_table

import ridgeless as rl
from ridgeless.cli import _parse
from ridgeless.data.stocks.options import PanelOptions

pytestmark = pytest.mark.usefixtures("without_figures")

TABLE = long_table(40, 40).replace({"ticker": {"S1": "=1+1", "S2": HOSTILE}})
COLUMNS = ("--date", "date", "--id", "ticker", "--target", "ret")
QUICK = ("--sizes", 4, 20, "--ridge", 0.1, 10, "--window", 12, "--threads", 1, "--min-stocks", 20)
OPTIONS = {"sizes": [4, 20], "ridge": [0.1, 10], "window": 12, "threads": 1, "min_stocks": 20}


@pytest.fixture
def file(tmp_path):
    TABLE.sample(frac=1, random_state=0).to_csv(tmp_path / "panel.csv", index=False)
    return tmp_path / "panel.csv"


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_the_command_gives_the_librarys_numbers_and_every_weight(method, file, tmp_path):
    command = ("cross-section", file, *COLUMNS, *QUICK, "--method", method, "--out", tmp_path)
    found, notes = run_json(*command)
    result = rl.cross_section(
        TABLE, date="date", id="ticker", target="ret", method=method, **OPTIONS
    )
    for name in ("headline", "linear", "market"):
        assert found[name]["sharpe"] == pytest.approx(getattr(result, name)["sharpe"])
    assert (found["start"], found["end"], found["next_period"]) == ("2002-02", "2004-04", "2004-05")
    assert list(found["size_groups"]) == ["small", "middle", "large"]
    assert "The characteristics of 2004-03 forecast the returns of 2004-04" in notes
    weights = pd.read_csv(found["next_weights"], dtype={"stock": str}, keep_default_na=False)
    assert list(weights["stock"]) == [n.replace("=", "'=") for n in result.next_weights.index]
    assert "'=1+1" in set(weights["stock"])
    np.testing.assert_allclose(weights["weight"], result.next_weights["weight"], atol=1e-12)
    assert rl.load(tmp_path / "studies" / "study.nc").headline.equals(result.headline)
    assert (tmp_path / "tables" / "size_groups.tex").exists()
    assert run_json(*command)[0] == found


def test_a_wide_table_as_stocks_and_as_factors(tmp_path):
    table = TABLE.pivot(index="date", columns="ticker", values="ret")
    (100 * table).to_csv(file := tmp_path / "wide.csv")
    command = ("cross-section", file, "--percent", *QUICK, "--out", tmp_path)
    for layout in ("wide", "factors"):
        found, _ = run_json(*command, "--layout", layout)
        result = rl.cross_section(table, layout=layout, **OPTIONS)
        assert found["headline"]["sharpe"] == pytest.approx(result.headline["sharpe"])
    status, out, _ = run(*command)
    assert status == 0 and "Equal-weighted market" in out and "allow no verdict" in out


def test_the_reports_command_repeats_its_run(file, tmp_path, monkeypatch):
    extra = ("--method", "pooled", "--refit", 5, "--gamma", 0.3, 2, "--seed", 3, "--cost", 0.01)
    reading = ("--exclude", "sc*", "--no-delistings", "--no-log-returns", "--end", "2004-01")
    out = tmp_path / "a b"
    found, _ = run_json("cross-section", file, *COLUMNS, *QUICK, *extra, *reading, "--out", out)
    assert found["evidence"] is False
    printed = re.search(
        r"ridgeless (cross-section [^<,]+)", (out / "report.html").read_text("utf-8")
    )
    monkeypatch.chdir(out)
    assert run_json(*shlex.split(html.unescape(printed[1])), "--out", out)[0] == found


@pytest.mark.parametrize("layout", ["long", "past returns", "wide", "factors"])
def test_the_settings_spell_out_the_defaults_and_repeat_the_run(layout, tmp_path):
    wide = TABLE.pivot(index="date", columns="ticker", values="ret").reset_index()
    table, flags = {
        "long": (TABLE, COLUMNS),
        "past returns": (TABLE[["date", "ticker", "ret"]], (*COLUMNS, "--exclude", "best_12")),
        "wide": (wide, ()),
        "factors": (wide, ("--layout", "factors")),
    }[layout]
    file = tmp_path / "panel.csv"
    table.to_csv(file, index=False)
    out = tmp_path / "out"
    found, _ = run_json("cross-section", file, *flags, *QUICK, "--out", out)
    stored = tomllib.loads((out / "settings.toml").read_text("utf-8"))
    assert (stored["study"], stored["files"]) == ("cross-section", ["../panel.csv"])
    assert stored["model"]["draws"] == (3 if layout == "factors" else 1)
    assert stored["trading"]["cost"] == 0.001
    if layout != "factors":
        assert stored["read"]["characteristics"] == found["characteristics"]
    if "--id" in flags:  # A new column must not change the model.
        extra = np.random.default_rng(0).normal(size=len(table))
        table.assign(extra=extra).to_csv(file, index=False)
    assert run_json("cross-section", "--settings", out, "--out", out)[0] == found


def test_python_writes_the_commands_folder_and_json(file, tmp_path):
    assets = tmp_path / "assets.csv"
    TABLE.pivot(index="date", columns="ticker", values="ret").iloc[:, -3:].fillna(0).to_csv(assets)
    keys = {"date": "date", "id": "ticker", "target": "ret"}
    result = rl.cross_section(file, test_assets=assets, **keys, **OPTIONS)
    python = result.write(tmp_path / "python").parent
    shell = tmp_path / "shell"
    found, _ = run_json("cross-section", "--settings", python, "--out", shell)
    assert {
        key: found[key] for key in found.keys() - {"report", "next_weights", "scores"}
    } == result.to_dict()
    for name in ("settings.toml", "next_weights.csv", "scores.parquet", "tables/summary.csv"):
        assert (shell / name).read_bytes() == (python / name).read_bytes()
    loaded = rl.load(python / "studies" / "study.nc")
    assert loaded.to_dict() == result.to_dict()
    assert "passed in Python: panel, test_assets" in loaded.write(tmp_path / "x").read_text("utf-8")


def test_every_reading_option_has_a_flag():
    arguments = _parse(["cross-section", "file"])
    assert all(getattr(arguments, field.name) is None for field in fields(PanelOptions))


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (("--window", 100), "A window of 100 needs"),
        (("--draws", 0), "draws"),
        (("--market-value", "size"), "No column is named 'size'"),
    ],
)
def test_bad_input_exits_with_one_message(extra, message, file, tmp_path):
    status, out, err = run("cross-section", file, *COLUMNS, *extra, "--out", tmp_path)
    assert (status, out) == (2, "") and message in err.split("Error: ")[1]
