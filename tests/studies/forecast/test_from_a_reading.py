"""Whatever `ridgeless forecast` does, `ridgeless.forecast` does for what `read` gives."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.errors import InputError

SMALL = {"sizes": [4, 8], "draws": 1}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    months = pd.period_range("2000-01", periods=90, freq="M", name="month")
    return pd.DataFrame({"ret": rng.normal(0.5, 4, 90), "x": rng.normal(size=90)}, months)


def test_python_gives_the_commands_json_text_and_folder(table, capsys):
    table.to_csv("data.csv")
    line = "forecast data.csv --target ret --percent --sizes 4 8 --draws 1 --out shell"
    assert main(line.split()) == 0
    result = rl.forecast(rl.read("data.csv", target="ret", percent=True), **SMALL)
    assert capsys.readouterr().out == result.to_text() + "\n"
    assert result.write("python").read_text() == Path("shell/forecast.json").read_text()
    values = result.to_dict()
    assert values["units"] == "percent"
    assert values["expected_return"] == 100 * result.expected_return
    assert main(["forecast", "--settings", "python/forecast.toml", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == values


def test_an_incomplete_last_row_is_refused(table):
    table.iloc[-1, 0] = np.nan
    table.to_csv("data.csv")
    with pytest.raises(InputError, match="The last row, 2007-06, is incomplete: it lacks 'ret'"):
        rl.forecast(rl.read("data.csv", target="ret", percent=True), **SMALL)


def test_a_period_that_has_begun_is_named(table):
    days = pd.bdate_range("2000-01-03", "2007-06-12", name="date")
    daily = np.random.default_rng(1).normal(0, 0.01, (len(days), 2))
    pd.DataFrame(daily, days, ["ret", "x"]).to_csv("data.csv")
    result = rl.forecast(rl.read("data.csv", target="ret", frequency="monthly"), **SMALL)
    assert result.period_has_begun
    assert "2007-06, which has already begun: the data run to 2007-06-12" in result.to_text()


def test_python_takes_the_folder_of_a_timing_run(table):
    table[:-1].to_csv("data.csv")
    table.to_csv("new.csv")
    first = rl.forecast(rl.read("data.csv", target="ret", percent=True), **SMALL)
    first.recipe.write(Path("settings.toml"))
    assert rl.forecast(settings=".").to_dict() == first.to_dict()
    later = rl.forecast(rl.read("new.csv", target="ret", percent=True), seed=1, **SMALL)
    assert rl.forecast("new.csv", settings=".", seed=1, out="live").to_dict() == later.to_dict()
    assert json.loads(Path("live/forecast.json").read_text()) == later.to_dict()
    assert rl.forecast(table, settings=".", seed=1).position == pytest.approx(later.position)
    data = table["ret"] / 100, table[["x"]]
    in_memory = rl.forecast(*data, **SMALL)
    in_memory.recipe.write(Path("settings.toml"))
    assert rl.forecast(*data, settings=".").expected_return == in_memory.expected_return
    with pytest.raises(InputError, match="holdings needs"):
        rl.forecast(*data, settings=".", holdings={})
