"""Measures the referee of users' models and forecasts.

python benchmarks/referee.py verdicts [SAMPLES]   false alarms and power
python benchmarks/referee.py fits [SAMPLES]       in-sample fits that still get evidence
python benchmarks/referee.py strength [SAMPLES]   forecasts that are too good to believe
python benchmarks/referee.py speed                overhead, and the gain on two cores
"""

import sys
import time
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import ridgeless as rl
from ridgeless.machine.options import Machine
from ridgeless.options.models import Horizon
from ridgeless.studies.adaptive.fitting import engine_sample
from ridgeless.studies.any_model.fitting import Walk
from ridgeless.studies.any_model.given import judge_given
from ridgeless.studies.any_model.strength import implausible_strength
from ridgeless.studies.backtest.assets import align_panel
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.origin import Origin
from ridgeless.studies.backtest.preparation import Checked

MONTHS = 480
FIRST_SEED = 10_000


class Line:
    """Least squares without scikit-learn's checks, which would take most of the time."""

    def fit(self, X, y):
        self.slopes = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[0]

    def predict(self, X):
        return X @ self.slopes[:-1] + self.slopes[-1]


def market(seed, r2=0.0, width=5, persistence=0.9, feedback=0.0, months=MONTHS):
    """Heavy-tailed returns of changing volatility, their predictors, and their true mean.

    `feedback` is the correlation of the first predictor's shocks with the returns' own.
    """
    rng = np.random.default_rng(FIRST_SEED + seed)
    noise = rng.standard_t(6, months) / np.sqrt(1.5)
    shocks = rng.normal(size=(months, width))
    shocks[:, 0] = feedback * noise + np.sqrt(1 - feedback**2) * shocks[:, 0]
    values = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], shocks, axis=0)
    volatility = 0.04 * np.exp(lfilter([0.08], [1, -0.95], rng.normal(size=months)))
    dates = pd.period_range("1960-01", periods=months, freq="M")
    mean = pd.Series(0.005 + 0.04 * np.sqrt(r2 / (1 - r2)) * values[:, 0], dates)
    returns = mean.shift(fill_value=0.005) + volatility * noise
    return returns.rename("r"), pd.DataFrame(values, dates).add_prefix("x"), mean


def unchecked(returns, predictors):
    """The checks for leaks are slow, and could only take evidence away."""
    return Checked(align_panel(returns, predictors, gaps=True), (), Origin())


def walked(checked, horizon):
    options = RollingOptions(horizon=horizon)
    return Walk(ModelChoice(model=Line()), options, Machine(threads=1)).fit(checked).has_evidence


def verdicts(samples=500):
    cases = {
        "null": ({}, 1),
        "null, horizon 6": ({}, 6),
        "null, like a dividend yield": ({"persistence": 0.98, "feedback": -0.9, "width": 1}, 1),
        "R2 of 2%": ({"r2": 0.02}, 1),
        "R2 of 5%": ({"r2": 0.05}, 1),
    }
    print(f"Share with evidence, {MONTHS} months: least squares, then the first predictor as given")
    for name, (design, horizon) in cases.items():
        count = samples if name.startswith("null") else samples // 5
        found = []
        for seed in range(count):
            checked = unchecked(*market(seed, **design)[:2])
            sample = checked.panel.sample
            first = replace(sample, predictors=sample.predictors[["x0"]])
            given = replace(checked, panel=replace(checked.panel, sample=first))
            study = judge_given(given, None, Horizon(horizon=horizon), None)
            found.append((walked(checked, horizon), study.has_evidence))
        model, forecasts = np.mean(found, axis=0)
        print(f"{name:30}{model:7.1%}{forecasts:7.1%}  of {count}", flush=True)


def fits(samples=10):
    models = {
        "least squares": LinearRegression(),
        "ridge": Ridge(100),
        "forest": RandomForestRegressor(30, max_features=0.3, random_state=0),
        "forest of depth 3": RandomForestRegressor(30, max_depth=3, random_state=0),
        "boosting": GradientBoostingRegressor(n_estimators=20, random_state=0),
        "10 neighbours": KNeighborsRegressor(10),
    }
    found = {}
    for seed in range(samples):
        design = {"width": 10, "persistence": 0.9 * (seed % 2)}
        returns, predictors, _ = market(seed, **design)
        cases = {}
        for name, model in models.items():
            fitted = model.fit(predictors[:-1], returns[1:]).predict(predictors)
            # A z-score hides the mean, which would give most fits away.
            scores = pd.Series((fitted - fitted.mean()) / fitted.std(), returns.index)
            cases[f"in-sample {name}"] = (returns, predictors, scores)
        returns, predictors, mean = market(seed, r2=0.2, **design)
        cases["honest, R2 of 20%"] = (returns, predictors, mean)
        private = mean + mean.std() * predictors["x1"] / 2
        cases["honest, partly private"] = (returns, predictors.drop(columns="x0"), private)
        for name, (returns, predictors, forecasts) in cases.items():
            result = rl.evaluate(returns, predictors, forecasts=forecasts)
            found.setdefault(name, []).append(result.has_evidence)
    print(f"Share with evidence, of {samples}")
    for name, values in found.items():
        print(f"{name:30}{np.mean(values):7.0%}")


def strength(samples=200):
    def is_refused(returns, predictors, forecasts, horizon=1):
        # A z-score hides the scale, which would speak for honest forecasts.
        scores = ((forecasts - forecasts.mean()) / forecasts.std()).to_numpy()[:, None]
        sample = engine_sample(unchecked(returns, predictors).panel, Horizon(horizon=horizon))
        beside = (None, sample.predictors)
        return [bool(implausible_strength(sample, scores, each)) for each in beside]

    found = {}
    for seed in range(samples):
        design = {"persistence": 0.9 * (seed % 2), "months": (120, 240, 480, 960)[seed // 2 % 4]}
        cases = {
            f"true mean, R2 of {r2:.0%}": market(seed, r2, **design) for r2 in (0.05, 0.1, 0.2)
        }
        cases["R2 of 10%, horizon 6"] = (*market(seed, 0.1, **design), 6)
        returns, predictors, _ = market(seed, persistence=design["persistence"])
        for noise in (0.05, 0.1):
            leak = returns.shift(-1).fillna(0) + noise * predictors["x1"]
            cases[f"next return + {noise} x predictor"] = (returns, predictors, leak)
        for leaves in (4, 31):
            model = LGBMRegressor(n_estimators=30, num_leaves=leaves, n_jobs=1, verbose=-1)
            fitted = model.fit(predictors[:-1], returns[1:]).predict(predictors)
            cases[f"in-sample LightGBM, {leaves} leaves"] = (returns, predictors, pd.Series(fitted))
        for name, case in cases.items():
            found.setdefault(name, []).append(is_refused(*case))
    print(f"Share refused for strength alone, of {samples}: without predictors, then with them")
    for name, values in found.items():
        print(f"{name:34}" + "".join(f"{share:7.1%}" for share in np.mean(values, axis=0)))


def speed():
    cases = {
        "LightGBM, 2,880 rows": (LGBMRegressor(n_estimators=60, n_jobs=1, verbose=-1), 96, 2880),
        "LightGBM, 720 rows": (LGBMRegressor(n_jobs=1, verbose=-1), 12, 720),
        "forest, 1,440 rows": (RandomForestRegressor(10, random_state=0), 48, 1440),
        "ridge, 720 rows": (Ridge(), 1, 720),
    }

    def loop(model, refit, returns, predictors):
        inputs = predictors.to_numpy()
        target = returns.shift(-1).to_numpy()
        for now in range(48, len(inputs), refit):
            clone(model).fit(inputs[12:now], target[12:now]).predict(inputs[now : now + refit])

    def evaluate(model, refit, returns, predictors, threads):
        rl.evaluate(returns, predictors, model=model, refit=refit, threads=threads).summary()

    def seconds(run, *arguments):
        start = time.perf_counter()
        run(*arguments)
        return time.perf_counter() - start

    evaluate("ols", 999, *market(0)[:2], 1)
    for name, (model, refit, months) in cases.items():
        case = (model, refit, *market(0, width=30, months=months)[:2])
        plain = seconds(loop, *case)
        one, two = (seconds(evaluate, *case, threads) for threads in (1, 2))
        print(f"{name}: a plain loop takes {plain:.2f} s; evaluate {one:.2f} s on one core", end="")
        print(f" ({one / plain - 1:+.0%}) and {two:.2f} s on two ({plain / two:.2f}x)", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rl.RidgelessWarning)
    parts = {"verdicts": verdicts, "fits": fits, "strength": strength, "speed": speed}
    for name in sys.argv[1:2] or parts:
        parts[name](*map(int, sys.argv[2:]))
