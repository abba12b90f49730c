"""How often the audit's tests reject: on data without a signal, and on data with one."""

import argparse
import itertools
import warnings

import numpy as np
import pandas as pd
from common import persistent_sample, print_header, print_row

import ridgeless as rl
from ridgeless.studies.audit.any_model.catalogue import ANY_MODEL
from ridgeless.studies.audit.catalogue import OBJECTIONS

MONTHS, PREDICTORS, MEAN, VOLATILITY = 360, 4, 0.006, 0.045
MODEL = {"sizes": (2, 12, 100, 1200), "draws": 2, "refits": 19, "threads": 1}
TESTS = [name for name, objection in OBJECTIONS.items() if objection.explanation]
SIGNAL_SHARES = (0.05, 0.1, 0.2, 0.4)
MOST_REJECTED = 0.08
HARD_MONTHS, ASSETS, COMMON_SHARE, PLANTED_R2 = 240, 6, 0.6, 0.1
FIRST_PLANTED_SEED = 100_000
ANY_MODEL_TESTS = [name for name, objection in ANY_MODEL.items() if objection.explanation]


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


def hard_data_set(seed, assets, signal_share):
    """Clustered, correlated returns that move against a slow predictor, as against a valuation.

    Of several assets, one starts late, one stops early and one has a gap.
    """
    _, x = persistent_sample(HARD_MONTHS, PREDICTORS - 1, seed)
    rng = np.random.default_rng([seed, 2])
    common = clustered_shocks(len(x), rng)
    own = np.column_stack([clustered_shocks(len(x), rng) for _ in range(assets)])
    shocks = COMMON_SHARE**0.5 * common[:, None] + (1 - COMMON_SHARE) ** 0.5 * own
    x["valuation"] = -pd.Series(shocks.mean(1), x.index).ewm(alpha=0.02, adjust=False).mean()
    signal = np.cos(1.5 * x[1]).shift(1).bfill().to_numpy()[:, None]
    signal = (signal - signal.mean()) / signal.std()
    values = MEAN + VOLATILITY * (signal_share**0.5 * signal + (1 - signal_share) ** 0.5 * shocks)
    returns = pd.DataFrame(values, x.index)
    if assets == 1:
        return returns[0], x
    returns.iloc[:80, 0] = returns.iloc[-40:, 1] = returns.iloc[130:134, 2] = np.nan
    return returns, x


def any_model_rejections(seeds, tests, model, assets, horizon, signal_share=0.0):
    """By test that applies, and for the result's own verdict: the share that reject at 5%."""
    rows = []
    for seed in seeds:
        data = hard_data_set(seed, assets, signal_share)
        if model == "adaptive":
            result = rl.adaptive(*data, horizon=horizon)
        else:
            result = rl.backtest(*data, horizon=horizon, sizes=(2, 12, 40), draws=1, threads=1)
        found = rl.audit(result, tests=tests, refits=19, seed=seed, threads=1).tests
        ran = found[found["verdict"] != "skipped"]
        rows.append({**(ran["p_value"] <= 0.05), "verdict": result.has_evidence})
    return pd.DataFrame(rows).mean()


def rolling_rates(normal, clustered, planted, tests):
    """The audit of one asset's rolling model."""
    return {
        "Normal": rejections(normal, tests),
        "Clustered": rejections(clustered, tests, clustered=True),
        **{f"R² {s:.0%}": rejections(planted, tests, signal_share=s) for s in SIGNAL_SHARES},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--null-sets", type=int, default=500)
    parser.add_argument("--signal-sets", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--tests", nargs="+", choices=ANY_MODEL_TESTS)
    parser.add_argument("--model", default="rolling", choices=["rolling", "adaptive"])
    parser.add_argument("--assets", type=int, default=1, choices=[1, ASSETS])
    parser.add_argument("--horizon", type=int, default=1)
    arguments = parser.parse_args()

    numbers = itertools.count(arguments.first_seed)
    normal, clustered, planted = (
        list(itertools.islice(numbers, count))
        for count in (arguments.null_sets, arguments.null_sets, arguments.signal_sets)
    )
    kind = (arguments.model, arguments.assets, arguments.horizon)
    if kind == ("rolling", 1, 1):
        rates = pd.DataFrame(rolling_rates(normal, clustered, planted, arguments.tests or TESTS))
    else:
        warnings.simplefilter("ignore", rl.RidgelessWarning)
        tests = arguments.tests or ANY_MODEL_TESTS
        null = any_model_rejections(normal, tests, *kind)
        planted = range(FIRST_PLANTED_SEED, FIRST_PLANTED_SEED + arguments.signal_sets)
        power = any_model_rejections(planted, tests, *kind, signal_share=PLANTED_R2)
        rates = pd.DataFrame({"Clustered": null, f"R² {PLANTED_R2:.0%}": power})
    print_header("Test", *rates.columns)
    for name, row in rates.iterrows():
        print_row(f"`{name}`", *(f"{rate:.1%}" for rate in row))
    failed = rates.index[rates.filter(["Normal", "Clustered"]).max(axis=1) > MOST_REJECTED]
    if len(failed):
        raise SystemExit(f"Over {MOST_REJECTED:.0%} of true nulls rejected: {', '.join(failed)}")


if __name__ == "__main__":
    main()
