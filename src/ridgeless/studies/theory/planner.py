"""What the theory predicts for random features of a user's own predictors.

The true model is taken to be infinitely many Fourier features, whose products are the Gaussian
kernel. A model of finite size observes some of them. Random features of the same predictors are
strongly correlated, so the limits are those for correlated observed and omitted signals.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from ridgeless.data.alignment import align
from ridgeless.engine.single import Design, RidgePath
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.threads import one_blas_thread
from ridgeless.options.checks import switch, whole_number
from ridgeless.studies.backtest.models import choose_model
from ridgeless.studies.backtest.scaling import scale
from ridgeless.studies.backtest.settings import DEFAULT_WINDOW
from ridgeless.studies.theory.formulas import evaluate, limits
from ridgeless.studies.theory.model import Signals

ENOUGH = 0.95  # of the Sharpe ratio with unlimited features
_ENDLESS = 1e12  # features in the true model
_FEATURE_VARIANCE = 0.5  # the mean square of a sine and its cosine
# The rows stand in for all possible ones, which needs several times more than a window holds.
_ROWS_A_WINDOW = 4
_USUAL_ROWS, _MOST_ROWS = 800, 3000
_MOST_FEATURES = 1_000_000
_RIDGE_MULTIPLES = np.logspace(-3, 4, 351)
# A two-sided test at 5% that succeeds four times in five.
_NEEDED_T = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)


@dataclass(frozen=True, eq=False)
class Plan:
    """The result of `plan`.

    Attributes
    ----------
    table : DataFrame
        By size, ending with infinity: `optimal_ridge`, and at that ridge `r2`, `sharpe` (per
        period), `sharpe_annual`, `share_of_limit`, `periods_to_detect` and `years_to_detect`.
    enough_features : int or None
        The least of the sizes whose Sharpe ratio reaches 95% of the limit, if any does.
    """

    table: pd.DataFrame
    enough_features: int | None
    best_r2: float
    window: int
    gamma: float
    frequency: str
    rows: int

    @property
    def assumptions(self) -> list[str]:
        """What must hold for the numbers to be right."""
        return [
            f"Someone who knew the true model would reach an R² of {self.best_r2:.3g} on "
            f"{self.frequency} returns. This is assumed, not measured.",
            "The true forecast is a random, unchanging mix of all Fourier features of the "
            f"predictors at gamma {self.gamma:.3g}, and the noise has a constant variance.",
            f"Each of the {self.window:,} training periods is drawn independently from "
            f"{self.rows:,} rows of the predictors. Slow predictors break this: neighbouring "
            "periods are alike, so a real rolling window can do better or worse.",
            "Those rows stand for all that the predictors can do. That flatters a narrow kernel, "
            "under which a row resembles little but itself.",
            "Features are not rescaled, there is no intercept, and trading is free. The formulas "
            "are limits, and are only approximate for short windows.",
            "Detection means a two-sided test at 5% that succeeds four times in five.",
        ]

    def summary(self) -> str:
        """The findings, the table and the assumptions, as text."""
        from ridgeless.studies.theory.report.plan import plan_text

        return plan_text(self)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one offline HTML file."""
        from ridgeless.report.page import write_html
        from ridgeless.studies.theory.report.plan import plan_page

        return write_html(plan_page(self), path)

    def __repr__(self) -> str:
        return self.summary()


def plan(
    returns: pd.Series,
    predictors: pd.Series | pd.DataFrame,
    best_r2: float,
    *,
    window: int | None = None,
    sizes: Sequence[int] | int | None = None,
    gamma: float | str = "auto",
    draws: int = 4,
    seed: int = 0,
    scale_predictors: bool = True,
) -> Plan:
    """Predict the Sharpe ratio and the best shrinkage at each model size, before any backtest.

    Parameters
    ----------
    returns : Series
        Only its dates are used: they fix the sample and the frequency.
    predictors : Series or DataFrame
        As in `ridgeless.backtest`. The spectrum of their features drives the result.
    best_r2 : float
        The assumed R² per period of someone who knows the true model, as a fraction.
    window, sizes, gamma, seed, scale_predictors
        As in `ridgeless.backtest`, with one gamma.
    draws : int
        Draws of the weights to average over.

    Returns
    -------
    Plan
        Its ridge values maximise R², and are those of a backtest with `scale_features=False`.
    """
    if not isinstance(best_r2, Real) or not 0 < float(best_r2) < 1:
        raise InputError(
            f"best_r2 must be a fraction between 0 and 1, such as 0.02 for 2%; got {best_r2!r}."
        )
    draws, seed = whole_number("draws", draws, least=1), whole_number("seed", seed, least=0)
    sample = align(returns, predictors)
    window = DEFAULT_WINDOW[sample.frequency] if window is None else window
    window = whole_number("window", window, least=2)
    inputs = scale(sample, window, False, switch("scale_predictors", scale_predictors)).inputs
    choice = choose_model("fourier", inputs, window, sizes, gamma, None, seed)
    if choice.gamma is None or len(choice.gamma) > 1:
        raise InputError(f'The planner takes one gamma or "auto"; got {gamma!r}.')
    if choice.sizes[-1] > _MOST_FEATURES:
        raise InputError(
            f"sizes reach {choice.sizes[-1]:,} features, and the planner takes {_MOST_FEATURES:,} "
            "at most. Ask for fewer: its last row is always the limit of endless features."
        )
    rows, bandwidth = _representative(inputs, window), choice.gamma[0]

    table = _predict(rows, window, choice.sizes, bandwidth, float(best_r2), draws, seed)
    table["sharpe_annual"] = table.sharpe * np.sqrt(sample.periods_per_year)
    table["share_of_limit"] = table.sharpe / table.sharpe.iloc[-1]
    table["periods_to_detect"] = np.ceil((_NEEDED_T / table.sharpe) ** 2)
    table["years_to_detect"] = table.periods_to_detect / sample.periods_per_year
    enough = next((size for size in choice.sizes if table.share_of_limit[size] >= ENOUGH), None)
    return Plan(table, enough, float(best_r2), window, bandwidth, sample.frequency, len(rows))


def _representative(inputs: np.ndarray, window: int) -> np.ndarray:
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

    count, odds = len(rows), best_r2 / (1 - best_r2)
    signal = odds / _FEATURE_VARIANCE
    # Times a number of features, this has the nonzero eigenvalues of their covariance.
    kernel = np.exp(-(gamma**2) / 2 * _squared_distances(rows)) * _FEATURE_VARIANCE / count

    def curves(design: Design, ridge: np.ndarray) -> np.ndarray:
        size = design.columns
        path = RidgePath(design, np.empty((count, 0)), np.inf, intercept=False)
        values, vectors = path.singular_values, np.vstack([u for _, u in path.left_vectors()])
        spectrum, cross = np.zeros((2, size))
        spectrum[: len(values)] = x = values**2 * size * _FEATURE_VARIANCE / count
        # The share of the omitted features' variance that lies along each observed direction.
        reach = np.maximum(np.einsum("ij,ij->j", vectors, kernel @ vectors), 0)
        cross[: len(values)] = x * (_ENDLESS - size) * reach
        point = np.broadcast_arrays(_ENDLESS / window, size / _ENDLESS, ridge, signal)
        found = evaluate(Signals.checked(spectrum, _FEATURE_VARIANCE, cross), *point)
        return np.array([found["r2"], found["sharpe"]])

    def best_of(size: int, pool: ThreadPoolExecutor) -> tuple[float, float, float]:
        ridge = size / (window * signal) * _RIDGE_MULTIPLES
        designs = (fourier_design(rows, size, gamma, seed, draw) for draw in range(draws))
        r2, sharpe = np.mean(list(pool.map(partial(curves, ridge=ridge), designs)), axis=0)
        best = r2.argmax()
        return ridge[best], r2[best], sharpe[best]

    spectrum = np.maximum(np.linalg.eigvalsh(kernel), 0) * count
    endless = limits(count / window, 1, "optimal", signal, spectrum=spectrum)  # Checks the signal.
    # Decompositions this small gain little from BLAS's threads, so each draw gets its own.
    with one_blas_thread(), ThreadPoolExecutor(available_cores()) as pool:
        records = {float(size): best_of(size, pool) for size in sizes}
    records[np.inf] = (np.inf, float(endless.r2), float(endless.sharpe))
    columns = ["optimal_ridge", "r2", "sharpe"]
    return pd.DataFrame.from_dict(records, "index", columns=columns).rename_axis("size")


def _squared_distances(rows: np.ndarray) -> np.ndarray:
    """Between all pairs. Importing SciPy's version takes longer than a small plan."""
    centred = rows - rows.mean(0)
    products = centred @ centred.T
    lengths = np.diag(products)
    return np.maximum(lengths[:, None] + lengths - 2 * products, 0)
