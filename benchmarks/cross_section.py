"""One draw of each cross-sectional method on a simulated panel, against plain NumPy.

Every study runs in a process of its own, so that the peak memory is its own. The time is the whole
call's: reading, both passes over the features, the linear model, weights and turnover.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from common import peak_mebibytes, print_header, print_row, timed
from threadpoolctl import threadpool_limits

import ridgeless as rl
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.engine.cross_section.fourier import fill_fourier, new_block, tiled
from ridgeless.machine.cores import available_cores

PREDICTORS = 130
# The method, the treatment of Fourier features (None for structured ones), and their number.
JOBS = {
    "default": ("sdf", None, 1200),
    "sdf": ("sdf", "none", 12_000),
    "ranked": ("sdf", "rank", 12_000),
    "pooled": ("pooled", "demean", 2000),
    "structured": ("pooled", None, 600),
    "paper": ("sdf", "none", 360_000),
}


def simulate(stocks, period):
    """One period's characteristics, and next returns that depend on the product of two."""
    rng = np.random.default_rng(period)
    z = rng.random((stocks, PREDICTORS), np.float32) - np.float32(0.5)
    common = 12 * z[:, 0] * z[:, 1] * rng.normal(0.005, 0.01) + rng.normal(0, 0.04)
    return z, common + rng.normal(0, 0.1, stocks)


def in_memory(stocks, periods):
    z, returns = np.empty((periods, stocks, PREDICTORS), np.float32), np.empty((periods, stocks))
    for period in range(periods):
        z[period], returns[period] = simulate(stocks, period)
    returns[-1] = np.nan
    index = pd.period_range("1963-01", periods=periods, freq="M")
    return StockPanel(
        periods=index,
        return_periods=index + 1,
        frequency="monthly",
        periods_per_year=12,
        offsets=np.arange(periods + 1) * stocks,
        stocks=np.tile(np.arange(stocks, dtype=np.int32), periods),
        stock_names=np.array([f"{number:06}" for number in range(stocks)], object),
        characteristics=z.reshape(-1, PREDICTORS),
        characteristic_names=tuple(f"z{number}" for number in range(PREDICTORS)),
        next_returns=returns.ravel(),
    )


def write_parquet(path, stocks, periods):
    def table(period):
        z, earned = simulate(stocks, period)[0], simulate(stocks, max(period - 1, 0))[1]
        date = (np.datetime64("1963-01") + period).astype("datetime64[D]")
        keys = {"date": np.full(stocks, date), "id": np.arange(stocks), "ret": earned}
        return pa.table(keys | {f"z{number}": column for number, column in enumerate(z.T)})

    with pq.ParquetWriter(path, table(0).schema, use_dictionary=False) as writer:
        for first in range(0, periods, 24):
            writer.write_table(pa.concat_tables(map(table, range(periods)[first : first + 24])))


def run_study(path, stocks, periods, options):
    warm = options | {"sizes": 64, "window": 12, "device": "cpu"}
    rl.cross_section(in_memory(100, 30), **warm)
    panel = path or in_memory(stocks, periods)
    reading = {"date": "date", "id": "id", "target": "ret"} if path else {}
    seconds, result = timed(rl.cross_section, panel, draws=1, **options, **reading)
    return seconds, peak_mebibytes(), result.settings


def numpy_seconds(stocks, periods, settings, dtype):
    """The same job in plain NumPy, from the time of one period and one pooled fit.

    `dtype` is that of the features: Gram matrices are float64 either way. Reading, the SDF's
    solves, the linear model and turnover count as free.
    """
    from scipy.stats import rankdata

    from ridgeless.studies.cross_section.settings import window_span

    size, (z, returns) = settings.sizes[-1], simulate(stocks, 0)
    # The SDF's cost is proportional to its size, so a part will do.
    width = min(size, 2000) if settings.method == "sdf" else size
    weights = 0.75 * np.random.default_rng(0).normal(size=(PREDICTORS, width // 2))
    z, returns, weights = z.astype(dtype), returns.astype(dtype), weights.astype(dtype)

    def features():
        angles = z @ weights
        table = np.hstack([np.sin(angles), np.cos(angles)])
        return rankdata(table, axis=0) / stocks - 0.5 if settings.rerank == "rank" else table

    tested = range(window_span(settings.window, settings.frequency)[0], periods)
    if settings.method == "sdf":
        first = timed(lambda: returns @ features(), repeats=3)[0]
        second = timed(lambda: features() @ np.ones(width, dtype), repeats=3)[0]
        return (first * (periods - 1) + second * len(tested)) * size / width

    gram, moments = np.zeros((size, size)), np.zeros(size)

    def accumulate():
        table = features()
        table = table - table.mean(0, dtype=float)
        gram[:] += table.T @ table / stocks
        moments[:] += returns @ table / stocks

    def solve():
        values, vectors = np.linalg.eigh(gram)
        return vectors @ ((moments @ vectors)[:, None] / (values[:, None] + settings.ridge))

    def judge(slopes):
        return rankdata(returns) @ rankdata(features() @ slopes.astype(dtype), axis=0)

    first, (fit, slopes) = timed(accumulate, repeats=3)[0], timed(solve)
    second, refits = timed(judge, slopes, repeats=3)[0], tested[:: settings.refit]
    return first * refits[-1] + fit * len(refits) + second * len(tested)


def feature_rates(stocks):
    print_header("Precision", "Features, GFLOP/s", "Matrix product", "Share")
    for dtype in (np.float32, np.float64):
        square = np.ones((2000, 2000), dtype)
        weights = np.random.default_rng(0).normal(size=(32, PREDICTORS)).astype(dtype)
        tiles = tiled(simulate(stocks, 0)[0], dtype)
        block = new_block(tiles, 2 * len(weights))
        with threadpool_limits(1):
            product = 2 * 2000**3 / timed(np.matmul, square, square, repeats=3)[0] / 1e9
        seconds = timed(fill_fourier, block, tiles, weights, repeats=200)[0]
        own = 2 * stocks * weights.size / seconds / 1e9
        print_row(dtype.__name__, f"{own:.0f}", f"{product:.0f}", f"{own / product:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=3e6)
    parser.add_argument("--periods", type=int, default=720)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, help="default: all that suit the device")
    parser.add_argument("--features", type=int, help="in place of each job's own number")
    parser.add_argument("--parquet", action="store_true", help="read and rank a file as well")
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    given = parser.parse_args()
    stocks, periods = round(given.rows / given.periods), given.periods
    jobs = given.jobs or [name for name in JOBS if name != "paper" or given.device == "cuda"]

    feature_rates(stocks)
    print(f"\n{stocks * periods:,} rows by {PREDICTORS}, {given.device}, {given.threads} threads")
    print_header(
        *("Method", "Rerank", "Features", "Seconds", "Peak GiB"),
        *("NumPy float64", "Speed-up", "NumPy float32", "Speed-up"),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "panel.parquet") if given.parquet else None
        if path:
            write_parquet(path, stocks, periods)
        for method, rerank, size in map(JOBS.get, jobs):
            options = {"method": method, "rerank": rerank, "sizes": given.features or size}
            options |= {"threads": given.threads, "device": given.device}
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                found = process.submit(run_study, path, stocks, periods, options)
                seconds, peak, settings = found.result()
            cells = [
                method,
                rerank or "structured",
                f"{options['sizes']:,}",
                f"{seconds:.1f}",
                f"{peak / 1024:.2f}",
            ]
            for dtype in (np.float64, np.float32) if rerank else ():
                with threadpool_limits(given.threads):
                    plain = numpy_seconds(stocks, periods, settings, dtype)
                cells += [f"{plain:.0f}", f"{plain / seconds:.1f}"]
            print_row(*cells)


if __name__ == "__main__":
    main()
