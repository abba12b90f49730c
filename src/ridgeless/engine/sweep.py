"""One pass over windows, sizes and penalties. A back end supplies only the inner kernels."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from ridgeless.engine import exact
from ridgeless.engine.arrays import Array, namespace, split
from ridgeless.engine.gaussian import kernel_grams
from ridgeless.engine.problem import GaussianKernel, Problem
from ridgeless.engine.windows import reflect, sliding

# Stretches start at multiples of this, so that a vector store never straddles two of them.
WINDOW_MULTIPLE = 8


class Fits(NamedTuple):
    """Results by draw. The last axis is windows, which a back end may pad."""

    forecasts: Array  # (draws, outputs, sizes, penalties, windows)
    norms: Array  # the same: squared norms of the coefficients
    margins: Array  # (draws, sizes, windows): not positive where a fit cannot be trusted


class Backend(Protocol):
    """The kernels for one problem and a batch of draws. `targets` is (windows, outputs, window)."""

    problem: Problem
    draws: Sequence[int]
    longest_stretch: int

    def place(self, array: np.ndarray) -> Array:
        """The array on this device."""

    def columns(self, member: int, windows: range, features: range) -> Array:
        """(features, rows) for one member of the batch, over the rows that the windows span."""

    def fit(self, windows: range, targets: Array, fits: Fits) -> None:
        """Solve every size."""

    def grams(self, windows: range, features: range) -> Array:
        """(windows, window + 1, window + 1): some features' share of one draw's Gram matrices."""

    def fit_grams(
        self, windows: range, targets: Array, grams: Array, size: int, fits: Fits
    ) -> None:
        """Solve size number `size` of one draw from whole Gram matrices."""


def sweep(backend: Backend, windows: range, fits: Fits) -> None:
    """Fill `fits` for these windows."""
    problem = backend.problem
    for stretch in split(windows, backend.longest_stretch, WINDOW_MULTIPLE):
        targets = window_targets(backend, stretch)
        if isinstance(problem.model, GaussianKernel):
            rows = backend.place(problem.inputs[stretch.start : stretch.stop + problem.window])
            grams = kernel_grams(rows, problem.window, problem.model.gamma)
            backend.fit_grams(stretch, targets, grams, 0, fits)
            finish(backend, stretch, targets, fits, grams)
        else:
            backend.fit(stretch, targets, fits)
            finish(backend, stretch, targets, fits)


def window_targets(backend: Backend, windows: range) -> Array:
    """Each window's reflected targets. A forecast of a unit vector is a weight on that row."""
    problem = backend.problem
    series = backend.place(problem.targets[windows.start : windows.stop + problem.window].T)
    xp = namespace(series)
    starts = backend.place(np.arange(len(windows)))
    targets = reflect(sliding(series, starts, problem.window).swapaxes(0, 1))
    if not problem.return_weights:
        return targets
    units = reflect(backend.place(np.eye(problem.window)))
    return xp.concat([targets, xp.broadcast_to(units, (len(windows), *units.shape))], axis=1)


def finish(
    backend: Backend, windows: range, targets: Array, fits: Fits, kernel: Array | None = None
) -> None:
    """Refit the cells that the fast kernels could not vouch for, and add the intercept."""
    problem = backend.problem
    forecasts, norms, margins = (array[..., windows.start : windows.stop] for array in fits)
    doubtful = ~(margins > 0)
    for member in exact.positions(doubtful.reshape(len(doubtful), -1).any(1)).tolist():
        if kernel is None:
            columns = partial(backend.columns, member, windows)
            factors = exact.column_factors(problem, columns, doubtful[member])
        else:
            factors = exact.kernel_factors(kernel, doubtful[member])
        for size, chosen, factor in factors:
            forecast, norm = exact.solve(problem, factor, targets[chosen])
            forecasts[member, :, size][..., chosen] = forecast
            norms[member, :, size][..., chosen] = norm
    if problem.intercept:
        forecasts += (targets[:, :, -1].T / math.sqrt(problem.window))[:, None, None, :]
