"""How often the audit's tests reject: on data without a signal, and on data with one."""

import argparse
import itertools

import numpy as np
import pandas as pd
from common import persistent_sample, print_header, print_row

import ridgeless as rl
from ridgeless.studies.audit.catalogue import OBJECTIONS

MONTHS, PREDICTORS, MEAN, VOLATILITY = 360, 4, 0.006, 0.045
MODEL = {"sizes": (2, 12, 100, 1200), "draws": 2, "refits": 19, "threads": 1}
TESTS = [name for name, objection in OBJECTIONS.items() if objection.explanation]
SIGNAL_SHARES = (0.05, 0.1, 0.2, 0.4)
MOST_REJECTED = 0.08


def clustered_shocks(count, rng):
    """GARCH(1, 1) with Student's t shocks on 5 degrees of freedom, and unit variance."""
    shocks, variance = rng.standard_t(5, count) * np.sqrt(3 / 5), 1.0
    for t in range(count):
        shocks[t] *= np.sqrt(variance)
        variance = 0.03 + 0.12 * shocks[t] ** 2 + 0.85 * variance
    return shocks


def data_set(seed, clustered=False, signal_share=0.0):
    """Returns, and persistent predictors with the past return, as `rl.read` would give them."""
    _, x = persistent_sample(MONTHS, PREDICTORS, seed)
    rng = np.random.default_rng([seed, 1])
    shocks = clustered_shocks(len(x), rng) if clustered else rng.normal(size=len(x))
    # An even function of two predictors, which no linear model can find.
    signal = np.cos(x[1] + x[2]).shift(1).bfill()
    signal = (signal - signal.mean()) / signal.std()
    returns = MEAN + VOLATILITY * (signal_share**0.5 * signal + (1 - signal_share) ** 0.5 * shocks)
    return returns, x.assign(past_return=returns)


def rejections(seeds, tests, **kind):
    """By test: the share of p-values of 5% or less."""
    tables = [rl.audit(*data_set(s, **kind), tests=tests, seed=s, **MODEL).tests for s in seeds]
    table = pd.concat(tables)
    # Every test must run. One whose p-value the audit withholds has rejected nothing.
    assert table["statistic"].notna().all()
    assert table["p_value"].notna().mean() > 0.9
    return (table["p_value"] <= 0.05).groupby("test", sort=False).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null-sets", type=int, default=500)
    parser.add_argument("--signal-sets", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tests", nargs="+", default=TESTS, choices=TESTS)
    arguments = parser.parse_args()

    numbers, tests = itertools.count(arguments.first_seed), arguments.tests
    normal, clustered, planted = (
        list(itertools.islice(numbers, count))
        for count in (arguments.null_sets, arguments.null_sets, arguments.signal_sets)
    )
    rates = pd.DataFrame(
        {
            "Normal": rejections(normal, tests),
            "Clustered": rejections(clustered, tests, clustered=True),
            **{f"R² {s:.0%}": rejections(planted, tests, signal_share=s) for s in SIGNAL_SHARES},
        }
    )
    print_header("Test", *rates.columns)
    for name, row in rates.iterrows():
        print_row(f"`{name}`", *(f"{rate:.1%}" for rate in row))
    failed = rates.index[rates[["Normal", "Clustered"]].max(axis=1) > MOST_REJECTED]
    if len(failed):
        raise SystemExit(f"Over {MOST_REJECTED:.0%} of true nulls rejected: {', '.join(failed)}")


if __name__ == "__main__":
    main()
