"""False alarms and power of the tests in `ridgeless.compare`, at the 5% level.

    python benchmarks/compare_calibration.py [--samples 1000] [--seed 1] [--cases NAME ...]

The series are simulated, with fat tails and clustered volatility, and no model is fitted.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless.stats import comparing
from ridgeless.stats.comparing import Reference, sharpe_terms
from ridgeless.stats.statistics import LEVEL
from ridgeless.studies.compare import statistics
from ridgeless.studies.compare.record import TrackRecord


def shocks(rng, *shape):
    """Student's t with five degrees of freedom, times a slow volatility. The variance is one."""
    log_volatility = lfilter([0.13], [1, -0.9], rng.normal(size=shape[-1] + 50))[50:]
    return rng.standard_t(5, shape) * np.sqrt(0.6) * np.exp(log_volatility - 0.089)


def slow(rng, *shape):
    """A persistent predictor with a variance of one."""
    noise = rng.normal(size=(*shape[:-1], shape[-1] + 50))
    return lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], noise)[..., 50:]


def strategies(rng, periods, count, sharpe, lead):
    """Monthly returns with a correlation of a half. The first has a Sharpe ratio `lead` higher."""
    noise = shocks(rng, count + 1, periods)
    returns = (noise[0] + noise[1:]) / np.sqrt(2) + sharpe / np.sqrt(12)
    returns[0] += lead / np.sqrt(12)
    return 0.03 * returns


def errors(outcomes, forecasts, horizon):
    table = pd.DataFrame
    common = {"trades": table(), "frequency": "monthly", "periods_per_year": 12}
    return statistics.ForecastErrors(
        [
            TrackRecord(**common, forecasts=table(each), outcomes=table(outcomes), horizon=horizon)
            for each in forecasts
        ]
    )


def summed(rng, periods, horizon):
    returns = shocks(rng, periods + horizon - 1)
    return np.convolve(returns, np.ones(horizon), "valid") / np.sqrt(horizon)


def sharpe_difference(rng, periods, effect):
    returns = strategies(rng, periods, 2, 0.5, effect)
    return statistics.against(returns, None, 1, 12)["sharpe_difference_p"][0] < LEVEL


def spanning(rng, periods, effect, others=1):
    rest = strategies(rng, periods, others, 0.5, 0)
    own = rest.mean(0) + 0.03 * (shocks(rng, periods) + effect / np.sqrt(12))
    return comparing.spanning(own, rest, Reference(periods))[2] < LEVEL


def rank_ic(rng, periods, effect):
    gaps = 0.05 * lfilter([1], [1, -0.2], rng.normal(size=periods)) + 0.015 * effect
    return statistics.mean_gap("ic", gaps)["ic_p"] < LEVEL


def forecast_test(name, rng, periods, effect, horizon):
    """Diebold and Mariano's of two equally poor forecasts, or Clark and West's against zero."""
    signals = 0.25 * slow(rng, 2, periods)
    outcomes = summed(rng, periods, horizon) + effect * signals[0]
    if name == "clark_west":
        signals[1] = 0
    return errors(outcomes, signals, horizon).against(1)[f"{name}_p"][0] < LEVEL


def forecast_set(rng, periods, effect, horizon):
    signals = 0.25 * slow(rng, 5, periods)
    outcomes = summed(rng, periods, horizon) + effect * signals[0]
    return (errors(outcomes, signals, horizon).confidence_set(np.ones(5, bool)) < LEVEL).any()


def confidence_set(rng, periods, effect):
    """Whether any of five models is left out."""
    terms = sharpe_terms(strategies(rng, periods, 5, 0.5, effect))
    return (comparing.confidence_set(-terms) < LEVEL).any()


def superior_ability(rng, periods, effect):
    terms = sharpe_terms(strategies(rng, periods, 11, 0.5, effect))
    return comparing.superior_ability(terms[:-1] - terms[-1]) < LEVEL


def deflated_sharpe(rng, periods, effect):
    returns = strategies(rng, periods, 10, 0, effect)
    return comparing.deflated_sharpe(returns, 10).max() >= 1 - LEVEL


def verdict(rng, periods, effect):
    """Two models that both earn well, so that only the confidence set stands in the way."""
    months = pd.period_range("1980-01", periods=periods, freq="M")
    table = pd.DataFrame(strategies(rng, periods, 2, 1.5, effect).T, months)
    return rl.compare(table, check_units=False).has_evidence


CASES = {
    "sharpe_difference": sharpe_difference,
    "spanning": spanning,
    "spanning_by_5": partial(spanning, others=5),
    "rank_ic": rank_ic,
    **{
        f"{name}_{horizon}": partial(forecast_test, name, horizon=horizon)
        for name in ("diebold_mariano", "clark_west")
        for horizon in (1, 3, 12)
    },
    "deflated_sharpe": deflated_sharpe,
    "confidence_set": confidence_set,
    "forecast_set_3": partial(forecast_set, horizon=3),
    "superior_ability": superior_ability,
    "verdict": verdict,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--periods", type=int, nargs="+", default=[120])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    print("Power is against a Sharpe ratio higher by 0.7, a rank IC by 0.01, or an R2 of 3%.")
    for name in arguments.cases:
        for periods in arguments.periods:
            if name.endswith("_12") and periods < 96:
                periods = 96  # The fewest that `compare` tests at this horizon.
            rng = np.random.default_rng([arguments.seed, periods])
            case = partial(CASES[name], rng, periods)
            alarms = np.mean([case(0) for _ in range(arguments.samples)])
            power = np.mean([case(0.7) for _ in range(arguments.samples // 5)])
            row = f"{name:20} {periods:4} months: false alarms {alarms:5.1%}, power {power:4.0%}"
            print(row, flush=True)


if __name__ == "__main__":
    main()
