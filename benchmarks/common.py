"""Inputs and timers that the benchmarks share."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

RIDGE = 10.0 ** np.arange(-3, 4)
# The paper's settings, on inputs that are scaled already, so that every method sees the same rows.
PAPER = {"gamma": 2.0, "ridge": RIDGE, "scale_returns": False, "scale_predictors": False}


def persistent_sample(rows=1092, predictors=15, seed=0, frequency="M"):
    """Returns and AR(1) predictors, from fast to very slow, with `rows` usable pairs."""
    rng = np.random.default_rng(seed)
    persistence = 1 - np.geomspace(0.01, 1, predictors)
    x = rng.normal(size=(rows + 1, predictors))
    for t in range(1, rows + 1):
        x[t] = persistence * x[t - 1] + np.sqrt(1 - persistence**2) * x[t]
    index = pd.period_range("1700-01-01", periods=rows + 1, freq=frequency)
    return pd.Series(rng.normal(0.1, 1, rows + 1), index), pd.DataFrame(x, index)


def timed(function, *arguments, repeats=1, **options):
    """The least wall time of some calls, and the last result."""
    seconds = []
    for _ in range(repeats):
        result = None  # Its memory is reused, since a virtual machine is slow to supply more.
        started = time.perf_counter()
        result = function(*arguments, **options)
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def peak_mebibytes():
    """This process's peak memory, on Linux. `ru_maxrss` would count the parent's too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
