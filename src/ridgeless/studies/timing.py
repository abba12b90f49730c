"""Market timing: the rolling out-of-sample sweep over size, shrinkage and random draws."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.data.periods import align
from ridgeless.engine.local import one_blas_thread
from ridgeless.engine.problem import Problem
from ridgeless.engine.run import run
from ridgeless.errors import InputError
from ridgeless.studies.labelling import label
from ridgeless.studies.models import Choice, choose_model
from ridgeless.studies.result import Study
from ridgeless.studies.scaling import scale
from ridgeless.studies.settings import (
    DEFAULT_DRAWS,
    DEFAULT_RIDGE,
    DEFAULT_WINDOW,
    Settings,
    ridge_grid,
    switch,
    whole_number,
)


def backtest(
    returns: pd.Series | pd.DataFrame,
    predictors: pd.Series | pd.DataFrame,
    window: int | None = None,
    sizes: Sequence[int] | int | None = None,
    ridge: Sequence[float] | float | None = None,
    draws: int | None = None,
    seed: int = 0,
    gamma: str | float | Sequence[float] = "auto",
    weights: np.ndarray | None = None,
    scale_returns: bool = True,
    scale_predictors: bool = True,
    scale_features: bool = True,
    intercept: bool = False,
    threads: int | None = None,
    device: str = "auto",
    client: Any = None,
    *,
    features: str | Callable[..., Any] = "fourier",
    return_weights: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[int], object] = False,
) -> Study:
    """Forecast each return by ridge regression on random features of the predictors before it.

    A row holds the return earned during its period and the predictors known at that period's
    end. Do not lag them yourself: row t's predictors forecast row t + 1's return.

    Parameters
    ----------
    returns : Series or DataFrame
        Decimal excess returns, indexed by periods or timestamps. A DataFrame adds an `asset`
        dimension; its columns share one solve.
    predictors : Series or DataFrame
        At the same frequency: daily, weekly, monthly or quarterly.
    window : int
        Training periods. Default 12; 52 for weekly data and 63 for daily.
    sizes : int or sequence of int
        Numbers of features. Default about 20 sizes up to 12,000. Smaller models are prefixes of
        larger ones, and an odd size ends on a sine.
    ridge : float or sequence of float
        Shrinkage z; the penalty on the sum of squares is `z * window`. Zero is the exact
        minimum-norm fit. Default 1e-3, 1e-2, ..., 1e3.
    draws : int
        Independent draws of the weights. Default 100; 20 for weekly data and 4 for daily.
    seed : int
        Draw d depends only on `(seed, d)` and the order of the predictors.
    gamma : "auto", float or sequence of float
        Multiplies the weights. "auto" is 3 over the median distance between the scaled
        predictor rows of the first window. A sequence is a mixture in equal shares.
    weights : array (draws, pairs, predictors)
        Your own N(0, I) draws. ReLU and tanh take one row a feature, not one a pair.
    scale_returns : bool
        Divide each return by the root mean square of the year before it.
    scale_predictors : bool
        Divide each predictor by its standard deviation to date, after three years of warm-up.
    scale_features : bool
        Divide each feature by its standard deviation in the window; constant ones drop out.
    intercept : bool
        Add an unpenalised intercept.
    threads : int
        CPU threads; default all available. Results do not depend on it.
    device : {"auto", "cpu", "cuda"}
        "auto" takes a GPU only where one exists and the job repays starting it.
    client : dask.distributed.Client
        Spread the work over a cluster.
    features : {"fourier", "relu", "tanh", "linear", "kernel"} or function
        "linear" uses the predictors themselves. "kernel" is the exact Gaussian kernel, which has
        no features to scale. A function maps the scaled predictors (rows, predictors) to
        (rows, features); give it an argument `rng` to get a NumPy generator for each draw.
    return_weights : bool
        Also keep each forecast's weights on the window's returns.
    checkpoint : path
        A folder where finished draws are kept, so that the same call resumes or extends a run.
    progress : bool or function
        Show a bar, or call the function with the number of newly finished draws.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        For gaps, infinities, too few rows, bad settings, or a job too large for memory.

    References
    ----------
    Kelly, Malamud and Zhou (2024), "The Virtue of Complexity in Return Prediction", Journal of
    Finance 79(1).
    """
    scale_returns = switch("scale_returns", scale_returns)
    scale_predictors = switch("scale_predictors", scale_predictors)
    seed = whole_number("seed", seed, least=0)
    threads = None if threads is None else whole_number("threads", threads, least=1)

    sample = align(returns, predictors)
    window = DEFAULT_WINDOW[sample.frequency] if window is None else window
    window = whole_number("window", window, least=2)
    scaled = scale(sample, window, scale_returns, scale_predictors)
    choice = choose_model(features, scaled.inputs, window, sizes, gamma, weights, seed)
    is_kernel, gammas = choice.name == "kernel", choice.gamma
    settings = Settings(
        window=window,
        sizes=(math.inf,) if is_kernel else choice.sizes,
        ridge=DEFAULT_RIDGE if ridge is None else ridge_grid(ridge),
        draws=_draws(draws, choice, DEFAULT_DRAWS[sample.frequency]),
        seed=seed,
        gamma=gammas[0] if gammas and len(gammas) == 1 else gammas,
        features=choice.name,
        scale_returns=scale_returns,
        scale_predictors=scale_predictors,
        scale_features=switch("scale_features", scale_features) and not is_kernel,
        intercept=switch("intercept", intercept),
        frequency=sample.frequency,
        periods_per_year=sample.periods_per_year,
        predictors=tuple(map(str, sample.predictors.columns)),
    )
    problem = Problem(
        inputs=scaled.inputs,
        targets=scaled.targets,
        model=choice.model,
        window=window,
        sizes=choice.sizes,
        ridge=settings.ridge,
        rescale=settings.scale_features,
        intercept=settings.intercept,
        return_weights=switch("return_weights", return_weights),
    )
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        if not callable(progress):
            from tqdm.auto import tqdm

            bar = tqdm(total=settings.draws, unit="draw", disable=not progress)
            progress = stack.enter_context(bar).update
        outcome = run(
            problem,
            settings.draws,
            threads=threads,
            device=device,
            client=client,
            checkpoint=checkpoint,
            progress=progress,
        )
        assets = returns.columns if isinstance(returns, pd.DataFrame) else None
        return label(problem, outcome, sample, scaled, settings, assets)


def _draws(draws: int | None, choice: Choice, default: int) -> int:
    if draws is None:
        return choice.distinct_draws or default
    draws = whole_number("draws", draws, least=1)
    if choice.distinct_draws is None or draws <= choice.distinct_draws:
        return draws
    if getattr(choice.model, "own_weights", None) is None:
        return 1  # Nothing is random, so every draw would be the same.
    raise InputError(
        f"draws is {draws}, but the weights hold {choice.distinct_draws}. Leave draws out."
    )
