import json
import subprocess
import sys

import pandas as pd
import pytest
from report.samples import Document, goyal_table, written

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.folders import exclusive


def strict_json(output):
    return json.loads(output, parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return str(written(goyal_table("2013-01", 9 * 12), tmp_path_factory.mktemp("data")))


@pytest.fixture
def no_files(monkeypatch):
    """Skip the drawing, for tests of what is printed."""
    monkeypatch.setattr("ridgeless.report.page.write_folder", lambda _, folder, *more: folder)


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "ridgeless", "replicate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--scheduler" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "pandas", "matplotlib", "numba"))


def test_replicate_writes_everything_and_prints_only_json(data, tmp_path, capsys):
    options = ["--window", "24", "--window", "12", "--draws", "2", "--threads", "1"]
    assert main(["replicate", "--data", data, *options, "--json", "--out", str(tmp_path)]) == 0
    output, notes = capsys.readouterr()
    assert notes.index("Estimated time") < notes.index("100%") < notes.index("Report:")
    rows = strict_json(output)["table"]
    assert [(row["model"], row["window"], row["ridge"]) for row in rows[:4]] == [
        *[("market", 12, None), ("linear", 12, 0), ("linear", 12, 1000), ("complex", 12, 1000)]
    ]
    assert (rows[3]["published_sharpe"], rows[3]["draws"]) == (0.47, 2)

    saved = rl.load(tmp_path / "studies" / "complex_12.nc")
    assert rows[3]["sharpe"] == float(saved.headline["sharpe"])
    assert pd.read_csv(tmp_path / "tables/table1.csv")["sharpe"][3] == pytest.approx(
        rows[3]["sharpe"]
    )
    figures = {path.name for path in (tmp_path / "figures").iterdir()}
    assert figures >= {f"figure{n}.{kind}" for n in range(7, 12) for kind in ("pdf", "svg")}
    assert "From 2021-01 to 2021-12" in Document(tmp_path / "report.html").text
    assert not list(tmp_path.rglob("*partial*"))


def test_ctrl_c_says_how_to_resume_and_resuming_gives_the_same_table(
    data, tmp_path, capsys, monkeypatch, no_files
):
    def run(folder):
        options = ["--window", "6", "--draws", "3", "--out", str(tmp_path / folder)]
        return main(["replicate", "--data", data, *options]), *capsys.readouterr()

    def interrupted(*arguments, **options):
        if rl.backtest(*arguments, **options).settings.features == "fourier":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("ridgeless.studies.replication.run.backtest", interrupted)
        status, output, notes = run("resumed")
    assert (status, output) == (130, "")
    assert notes.splitlines()[-1] == "Interrupted. Run the same command again to resume."
    assert any((tmp_path / "resumed" / "checkpoints").iterdir())
    resumed = run("resumed")
    assert resumed[:2] == run("fresh")[:2]
    assert "Table I" in resumed[1]
    assert resumed[1].isascii()


@pytest.mark.usefixtures("without_figures")
def test_demo_json_and_report(tmp_path, capsys):
    assert main(["demo", "--draws", "2", "--json", "--out", str(tmp_path)]) == 0
    result = strict_json(capsys.readouterr().out)
    assert (result["periods"], result["start"], result["end"]) == (1060, "1930-08", "2018-11")
    returns = rl.datasets.demo().returns
    scaled = (returns / (returns**2).rolling(12).mean().shift(1) ** 0.5)["1930-08":]
    assert result["market"]["sharpe"] == pytest.approx(12**0.5 * scaled.mean() / scaled.std())
    assert 0.1 < result["headline"]["sharpe"] < result["market"]["sharpe"]
    assert result["net"]["turnover"] > 0
    text = Document(tmp_path / "report.html").text
    for words in ("not the paper's predictors", "gamma 2", "gamma auto", "10 basis points"):
        assert words in text


@pytest.mark.usefixtures("without_figures")
def test_demo_prints_the_curve_beside_holding(tmp_path, capsys):
    assert main(["demo", "--draws", "2", "--window", "10", "--out", str(tmp_path)]) == 0
    output = " ".join(capsys.readouterr().out.split())
    for words in ("Buy and hold", "12,000", "not evidence of skill", "not the paper's"):
        assert words in output
    assert rl.load(tmp_path / "studies" / "gamma_auto.nc").settings.window == 10


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["replicate", "--data", "missing.xlsx"], "missing.xlsx"),
        (["replicate", "--data", "DATA"], "A window of 120 needs 181"),
        (["replicate", "--data", "DATA", "--window", "1"], "at least 2"),
        (["replicate", "--data", "DATA", "--window", "twelve"], "--window"),
        (["replicate", "--data", "DATA", "--out", "DATA"], "goyal.csv"),
        (["demo", "--draws", "0"], "draws must be"),
        (["demo", "--threads", "0"], "threads must be"),
        (["demo", "--window", "5000"], "Too few rows"),
        (["demo", "--device", "tpu"], "--device"),
        ([], "ridgeless --help"),
    ],
)
def test_bad_input_exits_2_with_one_message(arguments, words, data, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        sys.exit(main([data if word == "DATA" else word for word in arguments]))
    output, notes = capsys.readouterr()
    assert (stop.value.code, output) == (2, "")
    (message,) = notes.splitlines()
    assert message.startswith("Error: ")
    assert words in message


def test_a_scheduler_gives_the_local_numbers(data, tmp_path, capsys, no_files):
    distributed = pytest.importorskip("distributed")

    def sharpe(folder, *options):
        common = ["--data", data, "--window", "6", "--draws", "2", "--json"]
        assert main(["replicate", *common, "--out", str(tmp_path / folder), *options]) == 0
        return [row["sharpe"] for row in strict_json(capsys.readouterr().out)["table"]]

    local = {"host": "127.0.0.1", "protocol": "tcp", "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        remote = sharpe("cluster", "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count > 0
    assert remote == pytest.approx(sharpe("local"), rel=1e-10)


def test_a_folder_in_use_is_refused(tmp_path, capsys):
    with exclusive(tmp_path):
        assert main(["demo", "--out", str(tmp_path)]) == 2
    assert str(tmp_path) in capsys.readouterr().err
