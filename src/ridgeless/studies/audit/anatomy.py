"""Tests that describe what the model does."""

import numpy as np
import pandas as pd

from ridgeless.engine.cpu.backend import CpuBackend
from ridgeless.engine.exact import RANK_CUTOFF
from ridgeless.engine.gaussian import kernel_grams
from ridgeless.engine.problem import GaussianKernel, Problem
from ridgeless.engine.windows import window_rows
from ridgeless.studies.audit.case import Case, Skip
from ridgeless.studies.audit.evidence import Evidence
from ridgeless.studies.audit.inference import correlation

# Planted shocks are this many deviations of the returns.
_SHOCK_SIZE = 2.0
# The share of a shock that each of the next two periods reverses.
_REVERSED_SHARE = 0.2
_SAMPLED_WINDOWS = 120


def weights(case: Case) -> Evidence:
    """The forecasts' mean weight on each past return."""
    by_lag = case.weights.mean((0, 1))[::-1]
    figures = {
        "latest": by_lag[0],
        "oldest": by_lag[-1],
        "sum": by_lag.sum(),
        "correlation": correlation(case.weights.sum(-1), case.calmness),
    }
    sentence = (
        "Every forecast is a weighted sum of the window's returns. On average the latest gets "
        "{latest:z.3f} and the oldest {oldest:z.3f}, and the weights add up to {sum:z.3f}. Their "
        "sum has a correlation of {correlation:z.2f} with how calm the predictors are."
    )
    lags = pd.Index(case.problem.gap + 1 + np.arange(len(by_lag)), name="lag")
    data = pd.DataFrame({"weight": by_lag}, lags)
    return Evidence(figures["correlation"], sentence.format(**figures), figures, data)


def reversal(case: Case) -> Evidence:
    """The model's alpha on returns with a planted reversal."""
    if case.problem.gap > 1:
        raise Skip("The planted reversal is over before the lag lets the model trade on it.")
    rng = case.random("reversal")
    returns = case.problem.targets[:, 0]

    def simulate(count: int) -> np.ndarray:
        shocks = rng.normal(0, _SHOCK_SIZE * returns.std(ddof=1), (count, len(returns) + 2))
        return returns + shocks[:, 2:] - _REVERSED_SHARE * (shocks[:, 1:-1] + shocks[:, :-2])

    t = case.on_paths(simulate, lambda gains, path: case.alpha(gains, "alpha_t", path))
    negative = float(np.mean(t < 0))
    sentence = (
        f"In {len(t):,} copies of the returns altered so that moves tend to reverse, a model that "
        f"learned the reversal would profit. This one's alpha is negative in {negative:.0%} of "
        f"them, with a mean t-statistic of {t.mean():z.2f}."
    )
    return Evidence(t.mean(), sentence, {"count": len(t), "negative_share": negative}, null=t)


def aggregation(case: Case) -> Evidence:
    """The Sharpe ratio of the mean forecast against that of one draw."""
    study = case.study
    if study.settings.draws == 1:
        raise Skip("There is one draw, so nothing is averaged.")
    single = case.curve.to_numpy()
    averaged = study.ensemble["sharpe"].to_numpy()[:, -1]
    figures = {
        "single_smallest": single[0],
        "averaged_smallest": averaged[0],
        "single_largest": single[-1],
        "averaged_largest": averaged[-1],
    }
    sentence = (
        "A single draw of the largest model has a Sharpe ratio of {single_largest:z.2f} on "
        "average, and trading the mean of the draws' forecasts has {averaged_largest:z.2f}."
    )
    if len(single) > 1:
        sentence += (
            " For the smallest model they are {single_smallest:z.2f} and {averaged_smallest:z.2f}."
        )
    data = pd.DataFrame({"single": single, "averaged": averaged}, case.curve.index)
    return Evidence(averaged[-1] - single[-1], sentence.format(**figures), figures, data)


def effective_size(case: Case) -> Evidence:
    """The model's effective number of parameters."""
    case.require_rolling_window()
    problem = case.problem
    starts = np.unique(np.linspace(0, problem.windows - 1, _SAMPLED_WINDOWS).astype(int))
    sizes = np.array([_degrees_of_freedom(problem, start) for start in starts.tolist()])
    sentence = (
        f"After shrinkage, the model fits the equivalent of {sizes.mean():.1f} free parameters to "
        f"a window, on average over {len(starts)} windows. However many features it has, it cannot "
        f"fit more than the window's {problem.window:,} periods."
    )
    data = pd.DataFrame({"parameters": sizes}, case.time[starts])
    return Evidence(sizes.mean(), sentence, {"window": problem.window}, data)


def _degrees_of_freedom(problem: Problem, start: int) -> float:
    """The trace of one window's hat matrix, in the first draw."""
    order = problem.order
    if isinstance(problem.model, GaussianKernel):
        rows = problem.inputs[start : start + problem.span + 1]
        gram = kernel_grams(rows, problem.offsets, problem.model.gamma)[0, :order, :order]
        eigenvalues = np.linalg.eigvalsh(gram)
        cutoff = RANK_CUTOFF
    else:
        features = range(problem.sizes[-1])
        columns = CpuBackend(problem, 0).columns(0, range(start, start + 1), features)
        design = window_rows(columns[:, problem.offsets], problem.rescale)[:, :order]
        eigenvalues = np.linalg.svd(design, compute_uv=False) ** 2
        cutoff = RANK_CUTOFF**2
    kept = eigenvalues[eigenvalues > cutoff * eigenvalues.max()]
    return float(np.sum(kept / (kept + problem.penalties[0])) + problem.intercept)
