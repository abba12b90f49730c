"""Tests that rank the real result among results that can only be luck."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.studies.audit.case import PATHS, Case, Skip
from ridgeless.studies.audit.evidence import Evidence
from ridgeless.studies.audit.inference import best_of_many, look_alike, rank_p
from ridgeless.studies.backtest.scaling import scale

# In windows. A shorter shift would let weights see the returns that they are applied to.
_LEAST_SHIFT = 2
# Neighbouring shifts are alike, so those left must go round most of the sample.
_LEAST_SAMPLE = 10
_MOST_SHIFTS = 2000
_SHIFTS_AT_ONCE = 100
_CURVE_PATHS = 16
# From here on the search is Hansen's test as published. A grid's cells are so alike that it keeps
# its level, as benchmarks/audit_calibration.py shows.
_LONG_SAMPLE = 300
SHIFTED = "Shifting the predictors to {count:,} wrong dates"
ARTIFICIAL = "Refitting on {count:,} sets of artificial predictors that move like the real ones"
BEST_OF_MANY = "Picking the best of {cells:,} in {count:,} resamples in which none has any alpha"


def shifted_predictors(case: Case) -> Evidence:
    """The real result among those of predictors from the wrong dates."""
    periods = case.problem.windows
    span = case.problem.span
    if periods < _LEAST_SAMPLE * span:
        raise Skip(
            f"Shifting the dates needs {_LEAST_SAMPLE * span:,} forecasts, or {_LEAST_SAMPLE} "
            f"windows, and there are {periods:,}. Supply more data or shorten the window."
        )
    least = _LEAST_SHIFT * span
    shifts = slice(least, periods - least + 1, math.ceil(periods / _MOST_SHIFTS))
    payoffs = case.past_returns * case.realised[:, None]

    def ratios(weights: np.ndarray) -> np.ndarray:
        rotations = sliding_window_view(np.vstack([weights, weights]), periods, axis=0)[shifts]
        count = math.ceil(len(rotations) / _SHIFTS_AT_ONCE)
        batches = np.array_split(rotations.swapaxes(1, 2), count)
        gains = (np.vecdot(batch, payoffs) for batch in [weights[None], *batches])
        return np.concatenate([case.alpha(batch, "information_ratio") for batch in gains])

    both = np.mean([ratios(weights) for weights in case.weights], axis=0)
    return ranked(both[0], both[1:], "an information ratio", SHIFTED)


def bootstrap_predictors(case: Case) -> Evidence:
    """The real result among those of artificial predictors."""
    rng = case.random("bootstrap_predictors")
    sample = case.job.sample
    settings = case.job.settings
    table = sample.predictors

    def ratio(forecasts: np.ndarray) -> float:
        return float(case.alpha(forecasts * case.realised, "information_ratio").mean())

    def refit() -> np.ndarray:
        values = table.to_numpy(copy=True)
        for column in values.T:
            known = ~np.isnan(column)
            column[known] = look_alike(column[known], rng)
        fake = replace(sample, predictors=pd.DataFrame(values, table.index, table.columns))
        scalings = (settings.scale_returns, settings.scale_predictors)
        timing = (settings.horizon, settings.execution_lag)
        scaled = scale(fake, settings.window, *scalings, *timing, settings.volatility_floor)
        return case.refit(inputs=scaled.inputs, precision="float32")

    null = np.array([ratio(refit()) for _ in range(case.design.refits)])
    draws = case.design.refit_draws
    return ranked(ratio(case.few_draws), null, "an information ratio", ARTIFICIAL, draws=draws)


def noise_returns(case: Case) -> Evidence:
    """The real result among those on returns that cannot be predicted."""
    rng = case.random("noise_returns")
    returns = case.problem.targets[:, 0]

    def simulate(count: int) -> np.ndarray:
        return rng.normal(returns.mean(), returns.std(ddof=1), (count, len(returns)))

    null = case.on_paths(simulate, lambda gains, _: case.sharpe(gains))
    curve = case.sharpe_by_size(case.design.refit_draws, targets=simulate(_CURVE_PATHS).T.copy())
    placebo = "Trading {count:,} series of pure noise with the asset's mean and volatility"
    found = ranked(case.mean_sharpe(case.from_weights), null, "a Sharpe ratio", placebo)
    data = pd.DataFrame({"real": case.curve, "noise": curve.mean(0)})
    ends = {"noise_smallest": data["noise"].iloc[0], "noise_largest": data["noise"].iloc[-1]}
    rise = (
        " From the smallest model to the largest, the Sharpe ratio on noise goes from "
        "{noise_smallest:z.2f} to {noise_largest:z.2f}, in refits on {paths} of them."
    )
    sentence = found.sentence
    if len(data) > 1:
        sentence += rise.format(**ends, paths=_CURVE_PATHS)
    figures = found.figures | ends | {"draws": case.design.refit_draws}
    return replace(found, sentence=sentence, figures=figures, data=data)


def search(case: Case) -> Evidence:
    """The grid's best alpha among the best that luck gives."""
    forecasts = case.study.forecasts.transpose("size", "ridge", "time")
    gains = forecasts.to_numpy().reshape(-1, len(case.realised)) * case.realised
    is_short = len(case.realised) < _LONG_SAMPLE
    t, null = best_of_many(gains, case.realised, PATHS, case.random("search"), widen=is_short)
    found = ranked(t.max(), null, "a t-statistic", BEST_OF_MANY, cells=len(t))
    size, ridge = np.unravel_index(t.argmax(), forecasts.shape[:2])
    best = {"size": forecasts["size"].item(size), "ridge": forecasts["ridge"].item(ridge)}
    lead = "In hindsight, the surest alpha is at size {size:,.0f} and z = {ridge:,g}. "
    sentence = lead.format(**best) + found.sentence
    return replace(found, sentence=sentence, figures=found.figures | best)


def ranked(real: float, null: np.ndarray, measure: str, placebo: str, **more: int) -> Evidence:
    """The real statistic among those of the placebos that a phrase describes."""
    # A placebo whose forecasts never vary has no ratio, and no alpha either.
    null = np.nan_to_num(null)
    p_value = rank_p(real, null)
    figures = {
        "count": len(null),
        "null_mean": null.mean(),
        "null_deviation": null.std(ddof=1),
        # The order statistic that the real result must pass for a p-value of 5% or less.
        "null_95": np.sort(null)[-max((len(null) + 1) // 20, 1)],
        **more,
    }
    as_good = round(p_value * (1 + len(null))) - 1
    sentence = (
        f"{placebo.format(**figures)} gives {measure} of {null.mean():z.2f} on average. The real "
        f"result is {real:z.2f}, which {as_good or 'none'} of them reached."
    )
    return Evidence(real, sentence, figures, null=null, p_value=p_value)
