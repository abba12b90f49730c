"""Every command, from a wheel installed without extras. `make test-wheel` runs this.

The environment, the home and the working directory are read-only.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from data import asset_files
from data.image_files import stripes, write_folders
from data.stock_tables import long_table
from report.samples import goyal_table, noise, written

UV = Path(sys.executable).with_name("uv")
# Root ignores permissions.
AS_USER = {"user": "nobody", "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
SMALL = "--sizes 4 30 --draws 2"
REPORTS = (
    "demo --draws 1",
    f"backtest signals.csv --target ret {SMALL}",
    "backtest signals.csv --target ret --rivals ols",
    f"audit signals.csv --target ret {SMALL} --refits 19",
    "replicate --data goyal.csv --window 12 --draws 1",
    f"everywhere --data assets --classes us_equities {SMALL}",
    f"cross-section panel.parquet --date date --id ticker --target ret --window 12 {SMALL}",
    "deep --data images --preset quick",
    "deep --data signals.csv --target ret --lag",
    "theory",
)
FORECAST = f"forecast signals.csv --target ret {SMALL}"


@pytest.fixture(scope="module")
def place():
    """Not pytest's own folder, which only its owner may enter."""
    with tempfile.TemporaryDirectory() as name:
        place = Path(name)
        python = shutil.which(os.environ.get("WHEEL_PYTHON", sys.executable))
        uv("build", "--out-dir", place / "dist", Path(__file__).parents[1])
        uv("venv", "--python", python, place / "env")
        wheel = next(place.glob("dist/*.whl"))
        # Copies, so that taking away permissions leaves uv's cache as it is.
        uv("pip", "install", "--python", place / "env", "--link-mode=copy", "--compile", wheel)
        write_inputs(place / "home")
        subprocess.run(["chmod", "-R", "a+rX,a-w", place], check=True)
        place.chmod(0o755)
        (place / "writable").mkdir()
        (place / "writable").chmod(0o777)
        yield place


def uv(*words):
    subprocess.run([UV, "--quiet", *words], check=True)


def write_inputs(folder):
    asset_files.write(folder / "assets", asset_files.tables())
    returns, predictors = noise(200)
    predictors.assign(ret=returns).rename_axis("date").to_csv(folder / "signals.csv")
    long_table(40, 40).to_parquet(folder / "panel.parquet")
    written(goyal_table(), folder)
    write_folders(folder / "images", *stripes(90))


def run(place, *words, **variables):
    done = subprocess.run(
        [place / "env" / "bin" / words[0], *words[1:]],
        cwd=place / "home",
        env=os.environ | {"HOME": place / "home", "XDG_CACHE_HOME": ""} | variables,
        capture_output=True,
        text=True,
        **AS_USER,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def ridgeless(place, line, *more):
    """With one cache of compiled code, since each command would otherwise compile it all."""
    cache = place / "writable" / "numba"
    return run(place, "ridgeless", *line.split(), *more, NUMBA_CACHE_DIR=cache)


@pytest.mark.parametrize("module", ["torch", "triton", "dask", "distributed"])
def test_no_extra_is_installed(place, module):
    code = f"import importlib.util; print(importlib.util.find_spec('{module}'))"
    assert run(place, "python", "-c", code).stdout == "None\n"


@pytest.mark.parametrize("line", REPORTS)
def test_a_command_writes_its_report(place, line):
    out = place / "writable" / str(REPORTS.index(line))
    done = ridgeless(place, line, "--out", out)
    assert done.returncode == 0, done.stderr
    assert "</html>" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", REPORTS)
def test_a_read_only_working_directory_is_named(place, line):
    done = ridgeless(place, line)
    assert done.returncode == 2
    assert "Error: Could not write in out/" in done.stderr


def test_folders_give_a_comparison_and_a_trade_list(place):
    out = place / "writable"
    lines = (
        f"backtest signals.csv --target ret --out {out}/adaptive",
        f"backtest signals.csv --target ret --model ridge --out {out}/ridge",
        f"compare {out}/adaptive {out}/ridge --out {out}/league",
        "cross-section panel.parquet --date date --id ticker --target ret --window 12 --long-only "
        f"--max-weight 0.1 --out {out}/stocks",
        f"forecast --settings {out}/stocks --out {out}/month",
    )
    for line in lines:
        done = ridgeless(place, line)
        assert done.returncode == 0, done.stderr
    assert (out / "league" / "report.html").exists() and (out / "month" / "trades.csv").exists()


def test_a_download_needs_no_cache(place, monkeypatch):
    code = "import ridgeless as rl; print(len(rl.everywhere(None, 'us_equities', sizes=4).missing))"
    with asset_files.served(place / "home" / "assets", "", monkeypatch):
        done = run(place, "python", "-c", code, NUMBA_CACHE_DIR=place / "writable" / "numba")
    assert done.stdout == "0\n"
    assert f"Could not write to the cache folder {place / 'home'}" in done.stderr


def test_a_forecast_needs_nowhere_to_write(place):
    done = run(place, "ridgeless", *FORECAST.split(), NUMBA_CACHE_DIR="")
    assert done.returncode == 0, done.stderr
    assert "position" in done.stdout
    assert done.stdout == ridgeless(place, FORECAST).stdout


@pytest.mark.parametrize(
    ("option", "extra"), [("--device cuda", "gpu"), ("--scheduler tcp://127.0.0.1:8786", "cluster")]
)
def test_a_missing_extra_is_named(place, option, extra):
    done = ridgeless(place, f"{FORECAST} {option}")
    assert done.returncode == 2
    assert f'pip install ".[{extra}]"' in done.stderr
