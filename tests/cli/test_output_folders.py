"""No command loses a file of the user's, and each printed command repeats its run."""

import errno
import html
import json
import os
import re
import shlex
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
from data import asset_files
from report.samples import goyal_table, written

import ridgeless as rl
from ridgeless import cli
from ridgeless.files import write_file
from ridgeless.folders import exclusive, output_folder
from ridgeless.folders.manifest import MANIFEST_FILE
from ridgeless.report.charts import Chart
from ridgeless.report.page import Section

SMALL = "--sizes 4 8 --draws 2"
BACKTEST = f"backtest signals.csv --target ret {SMALL} --no-importance"
AUDIT = f"audit signals.csv --target ret {SMALL} --tests market"
COMMANDS = {
    "backtest": f"{BACKTEST} --gamma 1 2 --scale-predictors rms --window 9 --long-only",
    "audit": f"{AUDIT} --seed 3",
    "paper": f"audit --paper goyal.csv {SMALL} --tests market --no-nagel",
    "demo": "demo --draws 1 --window 6 --seed 2",
    "everywhere": f"everywhere --data files --classes interest_rates {SMALL} --cost 0.002",
    "replicate": "replicate --data goyal.csv --window 12 --draws 1 --seed 4",
    "theory": "theory signals.csv --target ret --best-r2 0.03 --sizes 4 8",
    "cross-section": f"cross-section panel.csv --id id --target ret --window 12 {SMALL}",
    "deep": "deep --data signals.csv --target ret --layers 1",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    rng = np.random.default_rng(0)
    months = pd.period_range("2000-01", periods=90, freq="M", name="date")
    pd.DataFrame(rng.normal(0, 0.04, (90, 2)), months, ["ret", "a"]).to_csv(folder / "signals.csv")
    rows = pd.MultiIndex.from_product([months[:40], range(100, 135)], names=["date", "id"])
    panel = pd.DataFrame(rng.normal(0, 0.04, (len(rows), 3)), rows, ["ret", "a", "b"])
    panel.to_csv(folder / "panel.csv")
    written(goyal_table("2013-01", 9 * 12), folder).rename(folder / "goyal.csv")
    asset_files.write(folder / "files", asset_files.tables())
    return folder


@pytest.fixture(autouse=True)
def here(inputs, tmp_path, monkeypatch):
    """Work among the inputs. Reports have no charts and studies no arrays, which take long."""
    build = Section.__init__

    def without_charts(section, title, blocks):
        build(section, title, [block for block in blocks if not isinstance(block, Chart)])

    monkeypatch.setattr(Section, "__init__", without_charts)
    monkeypatch.setattr("ridgeless.studies.netcdf.write_group", lambda *_: None)
    monkeypatch.setattr("ridgeless.studies.demo.run.SIZES", (4, 8))
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path, dirs_exist_ok=True))
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        """The JSON of a run that should succeed, or else the message."""
        found = cli.main([*shlex.split(line), "--json", "--threads", "1"])
        output, notes = capsys.readouterr()
        assert found == status, notes
        return notes if status else json.loads(output)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def printed_command(folder):
    text = html.unescape((folder / "report.html").read_text(encoding="utf-8"))
    return re.search(r"<dd>ridgeless ([a-z].*?)(, in this folder)?</dd>", text).groups()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_users_report_stops_every_command_before_its_work(run, here, name):
    (here / "report.html").write_text("Mine.")
    before = contents(here)
    assert "report.html (not as an earlier run wrote it)" in run(f"{COMMANDS[name]} --out .", 2)
    assert contents(here) == before


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "deep"])
def test_the_printed_command_repeats_the_run(run, here, monkeypatch, name):
    first = run(f"{COMMANDS[name]} --out first")
    assert name == "theory" or isinstance(first["evidence"], bool)
    command, in_folder = printed_command(here / "first")
    if in_folder:
        monkeypatch.chdir(here / "first")
    second = run(f"{command} --out second")
    for paths in ("report", "next_weights", "scores"):
        first[paths] = second[paths] = None
    assert first == second


def test_several_gammas_and_rms_give_pythons_numbers_with_the_file_last(run):
    data = rl.read("signals.csv", target="ret")
    options = {"sizes": [4, 8], "draws": 2, "gamma": [1, 2], "scale_predictors": "rms"}
    expected = rl.forecast(data.returns, data.predictors, **options).forecast
    for last in ("--gamma 1 2 --scale-predictors rms", "--scale-predictors rms --gamma 1 2"):
        assert run(f"forecast --target ret {SMALL} {last} signals.csv")["forecast"] == expected
    plain = run(f"forecast signals.csv --target ret {SMALL}")
    assert run(f"forecast --target ret {SMALL} --scale-predictors signals.csv") == plain
    assert run(f"forecast --target ret {SMALL} --gamma auto signals.csv") == plain


def test_a_forecast_for_the_past_says_so_first(run, capsys):
    line = f"forecast signals.csv --target ret {SMALL}"
    assert next(iter(run(line).items())) == ("is_past", True)
    assert cli.main(line.split()) == 0
    assert "2007-07, which is already past" in capsys.readouterr().out.splitlines()[0]


def test_an_audit_leaves_the_live_forecast_alone(run, here):
    run(f"{BACKTEST} --long-only --window 9 --out m")
    settings, live = (here / "m/settings.toml").read_bytes(), run("forecast --settings m")
    for audit in (AUDIT, "audit --settings m --window 20 --tests market"):
        run(f"{audit} --out m")
        assert printed_command(here / "m")[0] == "audit --settings audit.toml"
    assert (here / "m/settings.toml").read_bytes() == settings
    assert run("forecast --settings m") == live


def test_edited_settings_run_in_their_own_folder_and_stay(run, here):
    run(f"{BACKTEST} --out m")
    run("backtest --settings m --out m")
    assert [path.name for path in here.glob("m/*.toml")] == ["settings.toml"]
    settings = here / "m/settings.toml"
    edited = settings.read_text().replace("window = 12", "window = 10  # Mine.")
    settings.write_text(edited)
    run("backtest --settings m/settings.toml --seed 5 --out m")
    assert printed_command(here / "m")[0] == "backtest --settings settings.used.toml"
    used = tomllib.loads((here / "m/settings.used.toml").read_text())["model"]
    assert (used["window"], used["seed"]) == (10, 5)
    assert "settings.toml (edited since" in run(f"{BACKTEST} --out m", 2)
    assert settings.read_text() == edited


def test_a_folder_without_a_manifest_reruns_and_loses_nothing(run, here):
    run(f"{BACKTEST} --out m")
    (here / "m" / MANIFEST_FILE).unlink()
    (here / "m/tables/mine.csv").write_text("Mine.")
    sizes = here / "m/tables/sizes.csv"
    old = sizes.read_bytes()
    os.utime(sizes, (0, sizes.stat().st_mtime + 60))
    assert "sizes.csv" in run(f"{BACKTEST} --seed 1 --out m", 2)
    (here / "m" / MANIFEST_FILE).unlink(missing_ok=True)
    os.utime(sizes, (0, 0))
    run(f"{BACKTEST} --seed 1 --out m")
    assert sizes.read_bytes() != old
    assert [path.read_bytes() for path in here.glob("m/replaced-*/tables/sizes.csv")] == [old]
    assert (here / "m/tables/mine.csv").read_text() == "Mine."


def write(folder, text, **options):
    with output_folder(folder, **options):
        for name in ("a.txt", "tables/b.csv"):
            write_file(folder / name, text)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_replaced_even_through_a_link(here, link):
    write(here / "m", "old")
    link(here / "m/tables/b.csv", here / "input.csv")
    before = contents(here)
    with pytest.raises(rl.InputError, match=r"b\.csv \(an input of this run\)"):
        write(here / "m", "new", inputs=["input.csv"])
    assert contents(here) == before


def test_manifest_format_1_still_opens(here):
    (here / "a.txt").write_text("abc")
    digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    files = {"a.txt": {"writer": "backtest", "sha256": [digest]}}
    (here / ".ridgeless.json").write_text(json.dumps({"format_version": 1, "files": files}))
    write(here, "new")
    assert (here / "a.txt").read_text() == "new"


def test_a_clash_found_late_replaces_nothing(here):
    write(here / "m", "old")
    with pytest.raises(rl.InputError, match="edited since"), output_folder(here / "m"):
        write(here / "m", "new")
        (here / "m/tables/b.csv").write_text("Edited during the run.")
    assert (here / "m/a.txt").read_text() == "old"
    assert not list(here.rglob("*partial*"))


def test_a_run_interrupted_among_its_files_can_be_repeated(here, monkeypatch):
    write(here / "m", "old")
    moves = [shutil.move]

    def move_once(*paths):
        if not moves:
            raise KeyboardInterrupt
        moves.pop()(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "move", move_once)
        write(here / "m", "new")
    write(here / "m", "newer")
    assert (here / "m/a.txt").read_text() == (here / "m/tables/b.csv").read_text() == "newer"


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks(here, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with exclusive(here / "m"):
        pass
    write(here / "m", "new")
    assert (here / "m/a.txt").read_text() == "new"
