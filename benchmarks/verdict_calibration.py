"""How often the verdict of `ridgeless.evaluate` claims evidence, on simulated monthly series.

The first kinds have nothing to trade, so the share should stay near or below 5%. The last ones
have a real signal. "Test" counts the series that pass the model's first test, before the verdict
allows for smoothing. Naming `--features` selects the rolling model.

    python benchmarks/verdict_calibration.py --series 120 --seed 1000
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import ridgeless as rl

Simulated = tuple[np.ndarray, np.ndarray]  # returns, and one more predictor beside their own past
Kind = Callable[[np.random.Generator, int], Simulated]
DAYS = 21


def persistent(rng: np.random.Generator, months: int, slope: float) -> np.ndarray:
    return lfilter([np.sqrt(1 - slope**2)], [1, -slope], rng.standard_normal(months))


def independent(sharpe: float) -> Kind:
    def simulate(rng: np.random.Generator, months: int) -> Simulated:
        returns = 0.02 * (sharpe / np.sqrt(12) + rng.standard_normal(months))
        return returns, persistent(rng, months, 0.9)

    return simulate


def filtered(weights: list[float], feedback: float = 0.0) -> Kind:
    def simulate(rng: np.random.Generator, months: int) -> Simulated:
        returns = lfilter(weights, [1, -feedback], 0.04 * rng.standard_normal(months))
        return 0.004 + returns, rng.standard_normal(months)

    return simulate


def averaged(rng: np.random.Generator, months: int) -> Simulated:
    days = np.exp(np.cumsum(0.01 * rng.standard_normal((months + 1) * DAYS)))
    prices = days.reshape(-1, DAYS).mean(axis=1)
    return prices[1:] / prices[:-1] - 1, rng.standard_normal(months)


def momentum(rng: np.random.Generator, months: int) -> Simulated:
    returns = 0.04 * (0.4 * persistent(rng, months, 0.95) + rng.standard_normal(months))
    return returns, rng.standard_normal(months)


def planted(slope: float) -> Kind:
    def simulate(rng: np.random.Generator, months: int) -> Simulated:
        signal = persistent(rng, months + 1, slope)
        return 0.04 * (0.45 * signal[:-1] + rng.standard_normal(months)), signal[1:]

    return simulate


KINDS: dict[str, Kind] = {
    "independent, Sharpe 0.4": independent(0.4),
    "independent, Sharpe 2": independent(2.0),
    "independent, Sharpe 3.5": independent(3.5),
    "monthly averages": averaged,
    "smoothed over three months": filtered([0.5, 0.3, 0.2]),
    "appraised, AR(1) of 0.6": filtered([0.4], 0.6),
    "bid-ask bounce": filtered([1.0, -0.4]),
    "real momentum": momentum,
    "planted, persistent": planted(0.9),
    "planted, short-lived": planted(0.0),
}


def judge(returns: pd.Series, predictors: pd.DataFrame, features: str | None) -> tuple[bool, bool]:
    """Whether the first test passes, and whether the verdict claims evidence."""
    if features is None:
        # `evaluate` takes its claim from this study, and would only add the comparisons.
        study = rl.adaptive(returns, predictors)
        return study.p_values["predictors"] < 0.05, study.has_evidence
    sizes = 200 if features == "fourier" else None
    model = {"features": features, "sizes": sizes, "ridge": 1000, "draws": 1, "threads": 1}
    result = rl.evaluate(returns, predictors, importance=False, **model)
    return float(result.study.headline["alpha_t_hac"]) >= 1.96, result.has_evidence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=120)
    parser.add_argument("--months", type=int, default=480)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--features", choices=["fourier", "linear"])
    arguments = parser.parse_args()
    dates = pd.period_range("1980-01", periods=arguments.months, freq="M")
    print(f"{'Kind':28}     Test  Verdict  (of {arguments.series})")
    for name, simulate in KINDS.items():
        headline = verdict = 0
        for seed in range(arguments.seed, arguments.seed + arguments.series):
            values, other = simulate(np.random.default_rng(seed), arguments.months)
            returns = pd.Series(values, dates, name="ret")
            predictors = pd.DataFrame({"last": values, "other": other}, dates)
            passes, has_evidence = judge(returns, predictors, arguments.features)
            headline += passes
            verdict += has_evidence
        print(f"{name:28} {headline:8} {verdict:8}", flush=True)


if __name__ == "__main__":
    main()
