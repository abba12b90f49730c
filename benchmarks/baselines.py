"""What features.py compares with. Each function returns seconds.

Loops over independent fits are timed on a slice with one thread, scaled, and credited with perfect
use of every core. They compute no statistics and scale no data.
"""

import os
from functools import cache, partial
from unittest import mock

import numpy as np
from common import RIDGE, timed
from numpy_baseline import one_draw
from threadpoolctl import threadpool_limits

CORES = len(os.sched_getaffinity(0))


def looped(function, times=1):
    """Of so many independent calls."""
    with threadpool_limits(1):
        return timed(function, repeats=2)[0] * times / CORES


class SameFits:
    """A call whose baseline is NumPy on each rolling fit of random features that it makes.

    Other fits are not counted, and targets that share a solve count as one.
    """

    def __init__(self, function):
        self.function, self.fits = function, []

    def __call__(self):
        from ridgeless.studies import solving

        with mock.patch.object(solving, "run", wraps=solving.run) as run:
            self.function()
        self.fits = [call.args for call in run.call_args_list]

    def seconds(self):
        from ridgeless.engine.problem import RandomFeatures

        if not self.fits:
            self()
        total = 0.0
        for problem, draws in self.fits:
            if isinstance(problem.model, RandomFeatures) and not problem.expanding:
                grid = problem.window, problem.sizes, problem.ridge, problem.rescale
                per_row, per_window = _rates(problem.inputs.shape[1], *grid)
                total += draws * (per_row * len(problem.inputs) + per_window * problem.windows)
        return total


@cache
def _rates(predictors, window, sizes, ridge, rescale):
    rng, windows = np.random.default_rng(0), max(600 // window, 4)
    x, y = rng.normal(size=(window + windows, predictors)), rng.normal(size=window + windows)
    model = rng.normal(size=(-(-sizes[-1] // 2), predictors)), window, sizes, np.array(ridge)
    features = looped(partial(one_draw, x, y[:window], *model))
    whole = looped(partial(one_draw, x, y, *model, rescale=rescale))
    return features / len(x), (whole - features) / windows


def expanding(rows, predictors, sizes, draws):
    """A running Gram matrix, rescaled and decomposed at each date and size."""
    rng, dates = np.random.default_rng(0), 10
    features = np.sin(rng.normal(size=(200, predictors)) @ rng.normal(size=(predictors, sizes[-1])))
    gram, moments = features.T @ features, features.sum(axis=0)

    def some_dates():
        for row in features[:dates]:
            unit = np.diag(gram) ** -0.5
            scaled = (gram + np.outer(row, row)) * np.outer(unit, unit)
            for size in sizes:
                values, vectors = np.linalg.eigh(scaled[:size, :size])
                loadings = (moments * unit)[:size] @ vectors
                ((row * unit)[:size] @ vectors * loadings) @ (1 / (values[:, None] + RIDGE))

    return looped(some_dates, rows / dates * draws)


def kernel_ridge(x, y, window):
    """scikit-learn's `KernelRidge` in each window, with every penalty in one call."""
    from sklearn.kernel_ridge import KernelRidge

    model, dates = KernelRidge(RIDGE * window, kernel="rbf", gamma=0.3), 10

    def some_dates():
        for t in range(dates):
            targets = np.tile(y[t : t + window, None], len(RIDGE))
            model.fit(x[t : t + window], targets).predict(x[[t + window]])

    return looped(some_dates, (len(y) - window) / dates)


def limits(points, spectrum):
    """SciPy's root finder for each point's effective ridge, and one more mean over the spectrum."""
    from scipy.optimize import brentq

    def excess(kappa, c, ridge):
        return kappa - ridge - c * np.mean(kappa * spectrum / (spectrum + kappa))

    def some_points():
        for c in np.linspace(0.1, 10, 10):
            for ridge in RIDGE:
                kappa = brentq(excess, ridge, ridge + c * spectrum.mean(), (c, ridge))
                np.mean((spectrum / (spectrum + kappa)) ** 2)

    return looped(some_points, points / (10 * len(RIDGE)))


def simulation(complexities, ridge, window, draws):
    """For each sample, one linear solve on the smaller side for each penalty."""
    rng = np.random.default_rng(0)

    def one_sample_each():
        for c in complexities:
            x = rng.normal(size=(window, round(c * window)))
            y = x @ rng.normal(size=x.shape[1]) + rng.normal(size=window)
            gram, target = (x @ x.T, y) if c >= 1 else (x.T @ x, x.T @ y)
            for z in ridge:
                solved = np.linalg.solve(gram + z * window * np.eye(len(gram)), target)
                _ = x.T @ solved if c >= 1 else solved

    return looped(one_sample_each, draws)


def spectra(rows, predictors, sizes, draws):
    """Each size's features and their SVD, which is where the planner starts."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, predictors))

    def one_draw_each():
        for size in sizes:
            angles = x @ rng.normal(size=(predictors, size // 2))
            np.linalg.svd(np.hstack([np.sin(angles), np.cos(angles)]), full_matrices=False)

    with threadpool_limits(1):
        return timed(one_draw_each)[0] * draws / CORES


def whole(function, *arguments, **options):
    """Of a peer's call as it is, with its own threads: the less of two."""
    return timed(function, *arguments, repeats=2, **options)[0]
