"""From a file to a report and to a forecast, through the shell and from Python.

    python benchmarks/own_signals.py [monthly] [daily]

The daily cases take minutes. Each shell run has a fresh folder, so nothing is resumed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import persistent_sample, print_header, print_row, timed

import ridgeless as rl

# Rows and predictors. The two daily files show how the cost grows.
CASES = {"monthly": [(1000, 15)], "daily": [(2500, 8), (25_000, 8)]}


def write_file(folder, frequency, rows, predictors):
    returns, signals = persistent_sample(rows - 1, predictors - 1)  # The return is the last.
    is_daily = frequency == "daily"
    dates = pd.date_range(end="2020-12-31", periods=rows, freq="B" if is_daily else "ME")
    table = signals.add_prefix("x").assign(target=returns * (0.01 if is_daily else 0.04))
    table.set_axis(dates.rename("date")).to_csv(folder / "data.csv")
    return folder / "data.csv"


def shell(*arguments):
    """Wall seconds, CPU seconds and peak MiB of one command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "ridgeless", *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - started:.1f}", f"{cpu:.1f}", f"{mebibytes:,.0f}"


def in_python(function):
    started = time.process_time()
    seconds, _ = timed(function)
    return f"{seconds:.1f}", f"{time.process_time() - started:.1f}", ""


def measure(folder, frequency, rows, predictors):
    file = write_file(folder, frequency, rows, predictors)
    case = f"{rows:,} {frequency} rows, {predictors} predictors"
    data = rl.read(file, "target")
    tables = data.returns, data.predictors
    rl.forecast(*tables)  # Compiles, so that no timing includes it.
    print_row(
        case, "ridgeless backtest", *shell("backtest", file, "--target", "target", "--out", folder)
    )
    print_row(
        case, "ridgeless forecast", *shell("forecast", "--settings", folder / "settings.toml")
    )
    if frequency == "monthly":
        report = in_python(lambda: rl.evaluate(*tables).report(folder / "python.html"))
        print_row(case, "rl.evaluate and report", *report)
    print_row(case, "rl.forecast", *in_python(lambda: rl.forecast(*tables)))


if __name__ == "__main__":
    print_header("Data", "Job", "Seconds", "CPU seconds", "Peak MiB")
    for frequency in sys.argv[1:] or CASES:
        for case in CASES[frequency]:
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), frequency, *case)
