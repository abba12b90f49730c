"""Measures `ridgeless.adaptive` on simulated markets, beside LightGBM and ridge regression.

    python benchmarks/adaptive.py design held-out --samples 20 --seed 1000
    python benchmarks/adaptive.py nulls --samples 250 --seed 1000

Seeds below 1,000 and the design kinds are for developing the model. The rest are for reporting.
"""

import argparse

import numpy as np
import pandas as pd
from adaptive_held_out import HELD_OUT_KINDS
from adaptive_rivals import TRAINING, information_ratio, is_found, lightgbm, ridge, yearly_refits
from adaptive_worlds import DESIGN_KINDS, NULLS, plant
from common import print_header, print_row

import ridgeless as rl


def fit(world):
    # A simulated crash can look like a stock split, which the data checks would refuse.
    return rl.adaptive(world.returns, world.predictors, check_units=False)


def score(world):
    """Each method's information ratio in one world, and whether it found the signal."""
    study = fit(world)
    forecasts = study.forecasts.loc[world.returns.index[TRAINING:]]
    departures = (forecasts["expected_return"] - forecasts["baseline"]).to_numpy()
    trees = yearly_refits(lightgbm(), world)
    lines = yearly_refits(ridge(), world)
    return {
        "true": information_ratio(world.signal[TRAINING:], world),
        "adaptive": information_ratio(departures, world),
        "lightgbm": information_ratio(trees, world),
        "ridge": information_ratio(lines, world),
        "adaptive_found": study.p_values["predictors"] < 0.05,
        "lightgbm_found": is_found(trees, world),
        "coverage": study.statistics["coverage"],
    }


def print_scores(name, scores):
    means = pd.DataFrame(scores).mean()
    shares = means[["adaptive", "lightgbm", "ridge"]] / means["true"]
    rates = means[["adaptive_found", "lightgbm_found", "coverage"]]
    print_row(name, f"{means['true']:.2f}", *(f"{value:.1%}" for value in [*shares, *rates]))


def planted(kinds, seeds, r2):
    shares = ("Adaptive's share", "LightGBM's", "Ridge's")
    print_header("Kind", "True ratio", *shares, "Adaptive found", "LightGBM found", "Coverage")
    every = []
    for kind in kinds:
        scores = [score(plant(kind, seed, r2)) for seed in seeds]
        print_scores(kind.__name__, scores)
        every += scores
    print_scores("all", every)


def nulls(seeds):
    print_header("No signal", "Samples", "False alarms", "Coverage")
    for null in NULLS:
        alarms = 0
        coverage = []
        for seed in seeds:
            world = null(np.random.default_rng([seed, *null.__name__.encode()]))
            study = fit(world)
            alarms += study.p_values["predictors"] < 0.05
            coverage.append(study.statistics["coverage"])
        print_row(null.__name__, len(seeds), alarms, f"{np.mean(coverage):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=["design", "held-out", "nulls"])
    parser.add_argument("--samples", type=int, default=20, help="samples of each kind")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--r2", type=float, default=0.05, help="the planted signal's R2")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.samples)
    if "design" in arguments.parts:
        planted(DESIGN_KINDS, seeds, arguments.r2)
    if "held-out" in arguments.parts:
        planted(HELD_OUT_KINDS, seeds, arguments.r2)
    if "nulls" in arguments.parts:
        nulls(seeds)


if __name__ == "__main__":
    main()
