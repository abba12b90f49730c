"""`ridgeless backtest` and `ridgeless forecast`."""

import contextlib
import io
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from oracle import sample
from report.samples import Document, goyal_table, written

import ridgeless as rl
from ridgeless.cli import main

HOSTILE = '=1+"<b>$株,\\'
OPTIONS = "--target ret --percent --sizes 4 40 --draws 2 --seed 3 --cost 0.002 --execution-lag 1"


def table():
    returns, predictors = sample(130)
    frame = predictors.rename(columns={"x0": HOSTILE}).assign(ret=100 * returns)
    return frame.rename_axis("month")


def run(*arguments):
    output, notes = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(notes):
        status = main(list(map(str, arguments)))
    return status, output.getvalue(), notes.getvalue()


def run_json(*arguments):
    status, output, notes = run(*arguments, "--json")
    assert status == 0, notes
    return json.loads(output, parse_constant=pytest.fail), notes


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    table().to_csv(folder / "data.csv")
    return folder, *run_json(
        "backtest", folder / "data.csv", *OPTIONS.split(), "--out", folder / "out"
    )


@pytest.fixture
def project(first_run, tmp_path, monkeypatch, without_figures):
    """A copy somewhere else, which the settings must survive."""
    monkeypatch.chdir(shutil.copytree(first_run[0], tmp_path / "moved"))


def test_backtest_says_how_it_read_and_writes_everything(first_run):
    folder, result, notes = first_run
    assert "The predictors of 1960-08 forecast the return of 1960-10." in notes
    assert (result["periods"], result["start"], result["end"]) == (79, "1954-04", "1960-10")
    data = rl.read(folder / "data.csv", "ret", percent=True)
    study = rl.backtest(
        data.returns, data.predictors, sizes=[4, 40], draws=2, seed=3, execution_lag=1
    )
    assert result["headline"]["sharpe"] == float(study.headline["sharpe"])
    assert result["market"]["sharpe"] == float(study.market["sharpe"])
    assert result["net"]["sharpe"] == study.evaluate(cost=0.002).summary()["sharpe"]["model"]
    assert rl.load(folder / "out/studies/gamma_2.nc").settings.gamma == 2
    document = Document(folder / "out/report.html")
    for words in (HOSTILE, "gamma auto", "gamma 2", "in hindsight", "--settings settings.toml"):
        assert words in document.text
    assert "b" not in document.tags
    assert f"'{HOSTILE}" in pd.read_csv(folder / "out/tables/dropped.csv")["predictor"].tolist()


def test_the_settings_repeat_the_run_from_its_checkpoints(first_run, project, monkeypatch):
    monkeypatch.setattr("ridgeless.engine.cpu.threads.sweep", pytest.fail)
    again, _ = run_json("backtest", "--settings", "out/settings.toml", "--out", "out")
    assert again | {"report": None} == first_run[1] | {"report": None}


def test_a_forecast_is_what_the_backtest_shows_even_with_a_new_column(project):
    table()[:-2].assign(new=range(128)).to_csv("data.csv")
    result, _ = run_json("forecast", "--settings", "out/settings.toml", "--out", "live")
    study, trades = rl.load("out/studies/study.nc"), pd.read_csv("out/tables/trades.csv")
    assert (result["as_of"], result["period"]) == ("1960-08", "1960-10")
    assert result["forecast"] == float(study.forecasts[-1, -1, -1])
    assert result["position"] == pytest.approx(trades["position"].iloc[-1], rel=1e-14)
    percent = 100 * result["forecast"] * float(study.return_scale[-1])
    assert (result["expected_return"], result["units"]) == (pytest.approx(percent), "percent")
    assert pd.read_json("live/forecast.json", typ="series")["as_of"] == "1960-08"


def test_a_new_column_does_not_join_a_model_of_the_past_return_alone(project):
    table()[["ret"]].to_csv("data.csv")
    run_json("backtest", "data.csv", *OPTIONS.split(), "--out", "alone")
    before, _ = run_json("forecast", "--settings", "alone/settings.toml")
    table().to_csv("data.csv")
    assert run_json("forecast", "--settings", "alone/settings.toml")[0] == before


def test_typed_options_win(project):
    _, output, _ = run("forecast", "--settings", "out/settings.toml", "--execution-lag", 0)
    assert "\nAs of 1960-10, for 1960-11:" in output


def test_welch_goyal_needs_no_other_option(project, tmp_path):
    file = written(goyal_table(), tmp_path)
    status, output, _ = run(
        "backtest", "--welch-goyal", file, "--features", "kernel", "--out", "wg"
    )
    assert (status, output.isascii(), "Buy and hold" in output) == (0, True, True)
    assert run_json("forecast", "--settings", "wg/settings.toml")[0]["period"] == "1999-03"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.drop(columns="x1"), "'x1'"),
        (lambda t: t.assign(x1=t["x1"][:-1]), "1960-10, is incomplete: it lacks 'x1'"),
        (lambda t: t.assign(ret=t["ret"][:-1]), "1960-10, is incomplete: it lacks 'ret'"),
    ],
)
def test_forecast_refuses_a_missing_column_or_value(project, change, words):
    change(table()).to_csv("data.csv")
    status, output, notes = run("forecast", "--settings", "out/settings.toml", "--json")
    assert (status, output, len(notes.splitlines())) == (2, "", 1)
    assert words in notes


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("window = ", "is not valid TOML"),
        ("window = 5", "has 'window' at the top. Put each setting under one of: [read], [model]"),
        ("[model]\nwindw = 5", "no setting 'windw' under [model]. The settings there: model"),
        ("files = 3", 'Write it as files = ["data.csv"]'),
        ("[model]\nhorizon = 'long'", "horizon must be a whole number"),
        ("[trading]\nvolatility_target = 10", "0.1 is 10% a year"),
    ],
)
def test_bad_settings(project, tmp_path, text, words):
    (path := tmp_path / "bad.toml").write_text(text)
    status, _, notes = run(
        "forecast", "data.csv", "--target", "ret", "--percent", "--settings", path
    )
    assert status == 2
    assert words in notes


def test_a_forecast_imports_nothing_that_only_reports_need(project):
    command = ["-X", "importtime", "-m", "ridgeless", "forecast", "--settings", "out/settings.toml"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    assert not any(name in done.stderr for name in ("matplotlib", "xarray", "sklearn", "h5py"))
