"""What the theory predicts for random features of a user's own predictors.

The true model is taken to be infinitely many Fourier features, whose products are the Gaussian
kernel. A model of finite size observes some of them. Random features of the same predictors are
strongly correlated, so the limits are those for correlated observed and omitted signals.
"""

from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np
import pandas as pd

from ridgeless.data.alignment import align
from ridgeless.data.reading import Reading
from ridgeless.engine.single import Design, RidgePath
from ridgeless.errors import InputError, LimitError, OptionError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.threads import Threads, one_blas_thread
from ridgeless.options import takes
from ridgeless.studies.backtest.models import choose_model
from ridgeless.studies.backtest.options import TimingData
from ridgeless.studies.backtest.preparation import dated_tables
from ridgeless.studies.backtest.scaling import scale
from ridgeless.studies.backtest.settings import DEFAULT_WINDOW
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.theory.formulas import evaluate, limits
from ridgeless.studies.theory.model import Signals
from ridgeless.studies.theory.options import ENOUGH, PLAN_DRAWS, PlanRequest, required_r2
from ridgeless.studies.theory.result import Plan

_ENDLESS = 1e12  # features in the true model
_FEATURE_VARIANCE = 0.5  # the mean square of a sine and its cosine
# The rows stand in for all possible ones, which needs several times more than a window holds.
_ROWS_A_WINDOW = 4
_USUAL_ROWS, _MOST_ROWS = 800, 3000
_MOST_FEATURES = 1_000_000
_RIDGE_MULTIPLES = np.logspace(-3, 4, 351)
# A two-sided test at 5% that succeeds four times in five.
_NEEDED_T = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)


@takes(PlanRequest, positional=["best_r2"])
def plan(request: PlanRequest) -> Plan:
    """Predict the Sharpe ratio and the best shrinkage at each model size, before any backtest.

    Parameters
    ----------
    returns : Series or Reading
        Only its dates are used: they fix the sample and the frequency. A result of
        `ridgeless.read` also brings the predictors.
    predictors : Series or DataFrame
        As in `ridgeless.backtest`. The spectrum of their features drives the result.

    Returns
    -------
    Plan
        Its ridge values maximise R², and are those of a backtest with `scale_features=False`.

    Notes
    -----
    Training rows are taken to be independent draws from 800 evenly spaced rows of the predictors,
    or four windows' worth if that is more. The window may be at most a quarter of the sample, and
    at most 750. The periods needed to detect a Sharpe ratio are those of a two-sided 5% test with
    80% power.
    """
    best_r2 = required_r2(request)
    draws = request.draws or PLAN_DRAWS
    sample = align(*dated_tables(TimingData(request.returns, request.predictors)))
    window = request.window or DEFAULT_WINDOW[sample.frequency]
    inputs = scale(sample, window, False, request.scale_predictors).inputs
    choice = choose_model(
        "fourier", inputs, window, request.sizes, request.gamma, None, request.seed
    )
    if choice.gamma is None or len(choice.gamma) > 1:
        raise OptionError(f'The planner takes one gamma or "auto"; got {request.gamma!r}.')
    if choice.sizes[-1] > _MOST_FEATURES:
        raise LimitError(
            f"sizes reach {choice.sizes[-1]:,} features, and the planner takes {_MOST_FEATURES:,} "
            "at most. Ask for fewer: its last row is always the limit of endless features."
        )
    rows = _evenly_spaced_rows(inputs, window)
    gamma = choice.gamma[0]

    table = _predict(rows, window, choice.sizes, gamma, best_r2, draws, request.seed)
    table["sharpe_annual"] = table.sharpe * np.sqrt(sample.periods_per_year)
    table["share_of_limit"] = table.sharpe / table.sharpe.iloc[-1]
    table["periods_to_detect"] = np.ceil((_NEEDED_T / table.sharpe) ** 2)
    table["years_to_detect"] = table.periods_to_detect / sample.periods_per_year
    enough = next((size for size in choice.sizes if table.share_of_limit[size] >= ENOUGH), None)
    recipe = _recipe(replace(request, window=window, sizes=choice.sizes, draws=draws))
    return Plan(table, enough, best_r2, window, gamma, sample.frequency, len(rows), recipe=recipe)


def _recipe(request: PlanRequest) -> Recipe:
    reading = request.returns
    if isinstance(reading, Reading) and not reading.in_memory:
        return Recipe.of("theory", reading.pinned, request, files=reading.files)
    return Recipe.of("theory", request, in_memory=("returns", "predictors"))


def _evenly_spaced_rows(inputs: np.ndarray, window: int) -> np.ndarray:
    available = min(len(inputs), _MOST_ROWS)
    if available < _ROWS_A_WINDOW * window:
        raise InputError(
            f"A window of {window:,} needs the spectrum of at least {_ROWS_A_WINDOW * window:,} "
            f"rows, and the planner can use {available:,}. Choose a window of at most "
            f"{available // _ROWS_A_WINDOW:,}."
        )
    count = min(available, max(_USUAL_ROWS, _ROWS_A_WINDOW * window))
    return inputs[np.linspace(0, len(inputs) - 1, count).round().astype(int)]


def _predict(
    rows: np.ndarray,
    window: int,
    sizes: tuple[int, ...],
    gamma: float,
    best_r2: float,
    draws: int,
    seed: int,
) -> pd.DataFrame:
    from ridgeless.engine.cpu.matrix import fourier_design  # `limits` should not wait for Numba

    count = len(rows)
    signal = best_r2 / (1 - best_r2) / _FEATURE_VARIANCE
    # Times a number of features, this has the nonzero eigenvalues of their covariance.
    kernel = np.exp(-(gamma**2) / 2 * _squared_distances(rows)) * _FEATURE_VARIANCE / count

    def curves(design: Design, ridge: np.ndarray) -> np.ndarray:
        size = design.columns
        path = RidgePath(design, np.empty((count, 0)), np.inf, intercept=False)
        vectors = np.vstack([u for _, u in path.left_vectors()])
        variances = path.singular_values**2 * size * _FEATURE_VARIANCE / count
        spectrum, cross = np.zeros((2, size))
        spectrum[: len(variances)] = variances
        # The share of the omitted features' variance that lies along each observed direction.
        reach = np.maximum(np.einsum("ij,ij->j", vectors, kernel @ vectors), 0)
        cross[: len(variances)] = variances * (_ENDLESS - size) * reach
        point = np.broadcast_arrays(_ENDLESS / window, size / _ENDLESS, ridge, signal)
        found = evaluate(Signals.checked(spectrum, _FEATURE_VARIANCE, cross), *point)
        return np.array([found["r2"], found["sharpe"]])

    def best_of(size: int, pool: Threads) -> tuple[float, float, float]:
        ridge = size / (window * signal) * _RIDGE_MULTIPLES
        designs = (fourier_design(rows, size, gamma, seed, draw) for draw in range(draws))
        r2, sharpe = np.mean(list(pool.map(partial(curves, ridge=ridge), designs)), axis=0)
        best = r2.argmax()
        return ridge[best], r2[best], sharpe[best]

    spectrum = np.maximum(np.linalg.eigvalsh(kernel), 0) * count
    endless = limits(count / window, 1, "optimal", signal, spectrum=spectrum)  # Checks the signal.
    # Decompositions this small gain little from BLAS's threads, so each draw gets its own.
    with one_blas_thread(), Threads(available_cores()) as pool:
        records = {float(size): best_of(size, pool) for size in sizes}
    records[np.inf] = (np.inf, float(endless.r2), float(endless.sharpe))
    columns = ["optimal_ridge", "r2", "sharpe"]
    return pd.DataFrame.from_dict(records, "index", columns=columns).rename_axis("size")


def _squared_distances(rows: np.ndarray) -> np.ndarray:
    """Squared distances between all rows. Importing SciPy's would take longer than a small plan."""
    centred = rows - rows.mean(0)
    products = centred @ centred.T
    lengths = np.diag(products)
    return np.maximum(lengths[:, None] + lengths - 2 * products, 0)
