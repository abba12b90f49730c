"""The pooled fit against LightGBM on a panel of Chinese A-shares, in one run.

Both are refitted each January on 72 months of the same ranked characteristics and ranked returns.
The pooled time is the whole call's, with reading, the linear model and trading. LightGBM's is that
of its fits and forecasts alone. Install `lightgbm` first.
"""

import argparse
import time

import lightgbm
import numpy as np
import pandas as pd
from common import print_header, print_row, timed
from scipy.stats import rankdata

import ridgeless as rl
from ridgeless.data.stocks.reading import read_panel
from ridgeless.engine.cross_section.averages import moving_averages
from ridgeless.machine.cores import available_cores
from ridgeless.stats.stocks import rank_correlations, spread_weights

COLUMNS = {"date": "date", "id": "stock", "target": "ret_lead1m"}
WINDOW, REFIT = 72, 12
TREES = {"num_leaves": 31, "learning_rate": 0.03, "feature_fraction": 0.5, "verbose": -1}
SPANS = {"2011-2014": slice(48), "2015-2018": slice(48, 96), "All": slice(None)}


def boosted(panel, inputs, threads):
    """LightGBM's scores, for each tested month."""
    returns = np.split(panel.next_returns, panel.offsets[1:-1])[: panel.realised]
    ranks = np.concatenate([(rankdata(each) - 0.5) / len(each) - 0.5 for each in returns])
    months = []
    for period in range(WINDOW, panel.realised):
        if (period - WINDOW) % REFIT == 0:
            past = slice(panel.offsets[period - WINDOW], panel.offsets[period])
            data = lightgbm.Dataset(inputs[past], ranks[past])
            model = lightgbm.train(TREES | {"num_threads": threads}, data, 400)
        months.append(model.predict(inputs[panel.rows(period)], num_threads=threads))
    return months


def tested(panel, scores):
    """The rank IC and the decile spread of each month's scores."""
    months = []
    for period, own in enumerate(scores, WINDOW):
        returns = panel.next_returns[panel.rows(period)]
        ic = rank_correlations(own[None], returns)[0]
        months.append({"ic": ic, "gross": spread_weights(own[None])[0] @ returns})
    return pd.DataFrame(months)


def write_scores(path, panel, scores):
    rows = slice(panel.offsets[WINDOW], panel.offsets[panel.realised])
    dates = panel.periods.astype(str).repeat(np.diff(panel.offsets))
    keys = {"date": dates[rows], "stock": panel.stock_names[panel.stocks[rows]]}
    pd.DataFrame(keys | {"score": np.concatenate(scores)}).to_parquet(path)


def print_model(name, months, seconds=None, cpu_seconds=None):
    spans = (months.iloc[span]["ic"].mean() for span in SPANS.values())
    sharpe = months["gross"].mean() / months["gross"].std() * 12**0.5
    times = ("" if each is None else f"{each:.1f}" for each in (seconds, cpu_seconds))
    print_row(name, *(f"{ic:.4f}" for ic in spans), f"{sharpe:.2f}", *times)


def measured(function, *arguments, **options):
    """The result, its seconds, and its CPU seconds."""
    start = time.process_time()
    seconds, result = timed(function, *arguments, **options)
    return result, seconds, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "file", help="a long table with date, stock, ret_lead1m and characteristics"
    )
    parser.add_argument("--end", help="the last month to read")
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--all", action="store_true", help="also run the variants of both models")
    parser.add_argument("--sizes", type=int, nargs="+", help="also give the rank IC at these sizes")
    parser.add_argument("--scores", help="a Parquet file in which to keep LightGBM's scores")
    given = parser.parse_args()
    reading = COLUMNS | {"end": given.end, "threads": given.threads}
    options = reading | {"method": "pooled", "window": WINDOW, "refit": REFIT}

    print_header("Forecasts", *SPANS, "Sharpe ratio", "Seconds", "CPU seconds")
    variants = {"Pooled": {}}
    if given.all:
        variants["Pooled without averages"] = {"averages": False}
        variants["Pooled with Fourier features"] = {"features": "fourier"}
    for name, variant in variants.items():
        result, *times = measured(rl.cross_section, given.file, **options, **variant)
        deciles = result.history["decile_return"]
        history = result.history[["ic"]].assign(gross=deciles[..., -1] - deciles[..., 0])
        print_model(name, history.sel(model="headline").to_dataframe(), *times)
        print_model("Its linear model", history.sel(model="linear").to_dataframe())

    panel = read_panel(given.file, **reading)
    tables = {"LightGBM": panel.characteristics}
    if given.all:
        tables["LightGBM with averages"] = np.hstack(
            [panel.characteristics, moving_averages(panel)]
        )
    for name, inputs in tables.items():
        scores, *times = measured(boosted, panel, inputs, given.threads)
        if given.scores and name == "LightGBM":
            write_scores(given.scores, panel, scores)
        print_model(name, tested(panel, scores), *times)

    if given.sizes:
        seconds, result = timed(rl.cross_section, given.file, sizes=given.sizes, **options)
        print_header("Random features", "Rank IC")
        for size, ic in zip(result.settings.sizes, result.metrics["ic"].values.flat, strict=True):
            print_row(f"{size:,}", f"{ic:.4f}")
        print(f"\n{seconds:.0f} seconds")


if __name__ == "__main__":
    main()
