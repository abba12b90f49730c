"""A command imports only what it uses. Each test needs a process of its own."""

import subprocess
import sys

import numpy as np
import pandas as pd

LIST_MODULES = """
import sys
from ridgeless.cli import main
assert main() == 0
print(*sys.modules)
"""
NOT_FOR_A_FORECAST = {
    "arch",
    "clarabel",
    "dask",
    "fontTools",
    "h5netcdf",
    "h5py",
    "jinja2",
    "lightgbm",
    "matplotlib",
    "numba.np.arraymath",  # Stands for the compiler, which a cached kernel does not need.
    "pooch",
    "requests",
    "ridgeless.studies.theory.options",  # Stands for the other commands.
    "scipy.linalg",
    "scipy.optimize",
    "scipy.sparse",
    "scipy.stats",
    "sklearn",
    "statsmodels",
    "torch",
    "xarray",
}


def imported_by(line, folder):
    command = [sys.executable, "-c", LIST_MODULES, *line.split()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_a_forecast_imports_no_heavy_library_that_it_does_not_need(tmp_path):
    months = pd.period_range("2000-01", periods=90, freq="M", name="date")
    values = np.random.default_rng(0).normal(0, 0.04, (90, 2))
    pd.DataFrame(values, months, ["ret", "a"]).to_csv(tmp_path / "signals.csv")
    line = "forecast signals.csv --target ret"
    imported = imported_by(line, tmp_path)
    if "numba.np.arraymath" in imported:  # That run may have had to compile.
        imported = imported_by(line, tmp_path)
    assert "pandas" in imported
    # Older releases of SciPy import more of themselves.
    code = "import sys, scipy.special; print(*sys.modules)"
    unavoidable = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not (imported & NOT_FOR_A_FORECAST).difference(unavoidable)
