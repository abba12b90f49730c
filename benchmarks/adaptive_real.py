"""Measures `ridgeless.adaptive` on Welch and Goyal's data and on futures, and times it.

python benchmarks/adaptive_real.py --welch-goyal Data2024.xlsx --futures futures_daily.parquet
python benchmarks/adaptive_real.py --timings
"""

import argparse

import numpy as np
import pandas as pd
from adaptive_rivals import lightgbm, yearly_refits
from adaptive_worlds import curves_in_two, dated, draw_predictors, garch, plant, student
from common import peak_mebibytes, print_header, print_row, timed

import ridgeless as rl
from ridgeless.data.public.asset_classes.futures import futures
from ridgeless.studies.everywhere.shared import scaled_predictors


def equity_premium(path):
    data = rl.datasets.welch_goyal(path)
    study = rl.adaptive(data.returns, data.predictors)
    print_header("Welch and Goyal", "R2 against the historical mean", "p-value", "Coverage")
    r2, coverage = study.statistics[["r2_historical_mean", "coverage"]]
    span = f"{study.forecasts.index[0]} to {study.as_of}"
    print_row(span, f"{r2:.2%}", f"{study.p_values['predictors']:.3f}", f"{coverage:.1%}")


def shared_futures(path):
    """Positions are bets in units of each contract's risk, and classes count equally."""
    assets = futures(path)
    returns = assets.returns
    classes = dict(assets.sectors.items())
    seconds, study = timed(rl.adaptive, returns, scaled_predictors(assets), classes=classes)
    deviation = study.forecasts["deviation"].unstack()
    bets = {
        "Adaptive": study.forecasts["expected_return"].unstack() / deviation,
        "Its baseline": study.forecasts["baseline"].unstack() / deviation,
        "The sign of last year's return": np.sign(returns.rolling(12).sum().shift()),
    }
    print_header("Futures, Sharpe ratio before costs", "From 1990", "From 2005")
    for name, bet in bets.items():
        gains = (bet * returns / deviation).T.groupby(classes).mean().mean()
        spans = [gains.loc[pd.Period(start, "M") :] for start in ("1990-01", "2005-01")]
        print_row(name, *(f"{np.sqrt(12) * span.mean() / span.std():.2f}" for span in spans))
    coverage = study.statistics["coverage"]
    print(f"\nCoverage {coverage:.1%}, {seconds:.1f} s, peak {peak_mebibytes()} MiB")


def daily_world(days, count):
    rng = np.random.default_rng(0)
    predictors = draw_predictors(rng, count, days)
    signal = 0.0005 * np.r_[0, predictors[:-1, 0]]
    return dated(signal + 0.01 * garch(student(rng, 6, days)), predictors, signal, "D")


def timings():
    monthly = plant(curves_in_two, 0)
    print_header("Job", "Seconds", "Peak MiB")
    for name, world, repeats in (
        ("720 months, 8 predictors", monthly, 5),
        ("10,000 days, 20 predictors", daily_world(10_000, 20), 1),
    ):
        seconds, _ = timed(rl.adaptive, world.returns, world.predictors, repeats=repeats)
        print_row(name, f"{seconds:.2f}", peak_mebibytes())
    seconds = min(timed(yearly_refits, lightgbm(n), monthly, repeats=2)[0] for n in (1, 2))
    print_row("LightGBM on the 720 months", f"{seconds:.2f}", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--welch-goyal", help="Amit Goyal's workbook")
    parser.add_argument("--futures", help="a long table of daily futures returns")
    parser.add_argument("--timings", action="store_true")
    arguments = parser.parse_args()
    if arguments.timings:
        timings()
    if arguments.welch_goyal:
        equity_premium(arguments.welch_goyal)
    if arguments.futures:
        shared_futures(arguments.futures)


if __name__ == "__main__":
    main()
