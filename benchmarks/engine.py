"""Whole `rl.backtest` calls on the CPU, beside the NumPy baseline and kmz-voc in the same run.

Usage: python benchmarks/engine.py [paper] [shapes] [threads] [daily] [footprint]

The peers do the same work for every window, so on long jobs they are timed on a slice and scaled.
The baseline's forecasts are checked against ours.
"""

import os
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from common import PAPER, RIDGE, persistent_sample, print_header, print_row, timed
from numba import njit
from numpy_baseline import one_draw
from threadpoolctl import threadpool_limits

import ridgeless as rl
from ridgeless.engine.cpu.simd import LANES, aligned_zeros, gather, rows, scatter, vectors
from ridgeless.studies.backtest.settings import default_sizes

SUMS = rows(12)


@njit
def multiply_add(buffer, repeats):
    sums, factor = gather(vectors(buffer), SUMS, 1), vectors(buffer)[12]
    for _ in range(repeats):
        sums = sums * factor + factor
    scatter(vectors(buffer), SUMS, 1, sums)


def peak_rate():
    """FLOP/s of fused multiply-adds that never leave the registers."""
    buffer = aligned_zeros(13)
    buffer[:] = np.random.default_rng(0).uniform(0.2, 0.8, buffer.shape)
    return 2 * 12 * LANES * 10**8 / timed(multiply_add, buffer, 10**8, repeats=4)[0]


def essential_operations(data, window, sizes):
    """Projections, half of each Gram matrix, and tridiagonal reductions; nothing else counts."""
    count, predictors = len(data[0]) - 1, data[1].shape[1]
    solves = sum(4 / 3 * min(size, window) ** 3 for size in sizes)
    grams = (window + 1) * (window + 2) * sizes[-1]
    return count * predictors * sizes[-1] + (count - window) * (grams + solves)


def ours(data, window, sizes, draws, threads=1, repeats=1, **options):
    job = {"draws": draws, "threads": threads, "device": "cpu", **PAPER, **options}
    return timed(rl.backtest, *data, window, sizes, repeats=repeats, **job)[0] / draws


def sliced(data, window, windows):
    """The first rows of the data, and the factor that scales their time to the whole."""
    total = len(data[0]) - 1 - window
    windows = min(windows, total)
    return [table.iloc[: window + windows + 1] for table in data], total / windows


def numpy_seconds(data, window, sizes, windows, rescale=True):
    (returns, predictors), factor = sliced(data, window, windows)
    weights = np.random.default_rng(1).normal(size=(sizes[-1] // 2, predictors.shape[1]))
    x, y = predictors.to_numpy()[:-1], returns.to_numpy()[1:]
    seconds, (theirs, _) = timed(one_draw, x, y, weights, window, sizes, RIDGE, rescale=rescale)
    # Features are made once for all windows, so their share must not be scaled by windows.
    features = timed(one_draw, x, y[:window], weights, window, sizes, RIDGE)[0]
    options = {"weights": weights[None], "scale_features": rescale, **PAPER}
    study = rl.backtest(returns, predictors, window, sizes[-1], **options)
    error = np.abs(study.forecasts.values[:, 0, -1] - theirs[:, -1, -1])
    # On one or two slow predictors the baseline's Gram matrices lose their digits; see engine.md.
    assert np.median(error) < 1e-8 or predictors.shape[1] <= 2, np.median(error)
    return (seconds - features) * factor + features * len(data[0]) / len(returns)


def packaged_seconds(data, window, sizes, windows):
    from voc.oos_engine import run_recursive_oos

    (returns, predictors), factor = sliced(data, window, windows)
    job = (predictors.to_numpy(), returns.to_numpy(), 0, window, sizes, RIDGE)
    # It scores each cell once however many windows there are, so only the difference is scaled.
    seconds = timed(run_recursive_oos, *job, include_ridgeless=False)[0]
    half = (array[: window + 1 + windows // 2] for array in job[:2])
    shorter = timed(run_recursive_oos, *half, *job[2:], include_ridgeless=False)[0]
    return seconds + 2 * (seconds - shorter) * (factor - 1)


def beside(peer, double, single):
    return f"{peer:.1f} ({peer / double:.1f}x, {peer / single:.1f}x)"


def paper():
    data, peak = persistent_sample(), peak_rate()
    print(f"\nPeak of one core: {peak / 1e9:.0f} GFLOP/s, {LANES} lanes")
    print_header("Window", "float64 (s)", "float32 (s)", "NumPy (s)", "kmz-voc (s)", "Peak share")
    for window, draws, windows in ((12, 20, 1080), (29, 4, 300), (60, 1, 150), (120, 1, 60)):
        sizes = rl.paper_sizes(window)
        seconds = ours(data, window, sizes, draws)
        single = ours(data, window, sizes, draws, precision="float32")
        peers = (
            numpy_seconds(data, window, sizes, windows),
            packaged_seconds(data, window, sizes, windows // 5),
        )
        share = essential_operations(data, window, sizes) / seconds / peak
        cells = (beside(peer, seconds, single) for peer in peers)
        print_row(window, f"{seconds:.3f}", f"{single:.3f}", *cells, f"{share:.0%}")


def shapes():
    print_header("Window", "Rows", "Predictors", "ridgeless (s/draw)", "NumPy (s)")
    for window, count, predictors in (
        (5, 700, 4),
        (12, 1092, 1),
        (12, 150, 15),
        (13, 5000, 120),
        (25, 777, 2),
        (37, 401, 40),
        (91, 499, 7),
        (240, 380, 15),
    ):
        data = persistent_sample(count, predictors, seed=window)
        sizes = rl.paper_sizes(window)
        seconds = ours(data, window, sizes, draws=max(120 // window, 1))
        peer = numpy_seconds(data, window, sizes, windows=6000 // window)
        print_row(
            window, count, predictors, f"{seconds:.3f}", f"{peer:.1f} ({peer / seconds:.1f}x)"
        )


def threads():
    data = persistent_sample()
    print_header("Job", "One thread (s)", "Two threads (s)", "Gain")
    for name, window, sizes, draws in (
        ("Window 12, 40 draws", 12, rl.paper_sizes(12), 40),
        ("Window 12, one draw", 12, rl.paper_sizes(12), 1),
        ("Window 12, one draw of 1.2 million features", 12, [1_200_000], 1),
        ("Window 60, one draw", 60, rl.paper_sizes(60), 1),
    ):
        one, two = (draws * ours(data, window, sizes, draws, n, repeats=2) for n in (1, 2))
        print_row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x")


def daily():
    square = np.random.default_rng(0).normal(size=(2000, 2000))
    rate = 2 * 2000**3 / timed(np.matmul, square, square, repeats=3)[0]
    sizes = default_sizes(252)
    print_header("Rescaled", "Rows", "float64 (s)", "float32 (s)", "NumPy (s)", "Matmul share")
    for rescale, count in ((True, 800), (False, 1500)):
        data = persistent_sample(count, frequency="D")
        seconds = ours(data, 252, sizes, 1, scale_features=rescale)
        single = ours(data, 252, sizes, 1, scale_features=rescale, precision="float32")
        peer = numpy_seconds(data, 252, sizes, 30, rescale)
        share = f"{essential_operations(data, 252, sizes) / seconds / rate:.0%}" if rescale else ""
        print_row(
            rescale, count, f"{seconds:.1f}", f"{single:.1f}", beside(peer, seconds, single), share
        )


def footprint():
    code = """
import common, ridgeless as rl
data = common.persistent_sample({rows}, frequency="D")
seconds = common.timed(rl.backtest, *data, {job}, device="cpu", **common.PAPER)[0]
print(f"{{seconds:.1f}}", common.peak_mebibytes())
"""
    print_header("Job, in a new process, on all cores", "Seconds", "Peak MiB")
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "cwd": Path(__file__).parent}
        for name, count, job in (
            ("A tiny job, compiling", 100, "12, [2, 20], draws=1"),
            ("The same, from the cache", 100, "12, [2, 20], draws=1"),
            ("Window 12, one draw of 1.2 million features", 1092, "12, 1_200_000, draws=1"),
            ("Window 252, 25,000 rows, 300 features", 25_000, "252, 300, draws=1"),
            ("Window 12, the paper's sizes, 100 draws", 1092, "12, rl.paper_sizes(12), draws=100"),
            ("The same, 1,000 draws", 1092, "12, rl.paper_sizes(12), draws=1000"),
        ):
            command = [sys.executable, "-c", code.format(rows=count, job=job)]
            print_row(name, *subprocess.check_output(command, text=True, **options).split())


if __name__ == "__main__":
    for window, rescale, precision in product((12, 252), (True, False), ("float32", "float64")):
        job = (persistent_sample(window + 50), window, [2, 2000], 1)
        ours(*job, scale_features=rescale, precision=precision)  # This compiles each method.
    parts = {part.__name__: part for part in (paper, shapes, threads, daily, footprint)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
