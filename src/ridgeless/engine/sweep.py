"""One pass over windows, sizes and penalties. A back end supplies only the inner kernels.

From as many features as rows upward, a window is its Gram matrix, with the row to forecast last.
Below that size the features' own Gram matrix is solved. Coefficients are never formed. Each block
of features is added to every window's matrix and dropped, and each size is solved as it is reached,
so memory does not depend on the number of features.
"""

import math
from functools import partial

import numpy as np

from ridgeless.engine import exact
from ridgeless.engine.arrays import Array, namespace, split
from ridgeless.engine.backend import Backend, Fits, dual_systems
from ridgeless.engine.expanding import sweep_expanding
from ridgeless.engine.gaussian import kernel_grams
from ridgeless.engine.precision import fit_in_single
from ridgeless.engine.problem import GaussianKernel
from ridgeless.engine.windows import reflect, sliding


def sweep(backend: Backend, windows: range, fits: Fits) -> None:
    """Fill `fits` for these windows; expanding ones must be asked for all at once."""
    problem = backend.problem
    if problem.expanding:
        for member in range(len(backend.draws)):
            sweep_expanding(backend, member, Fits(*(array[member : member + 1] for array in fits)))
        return
    for stretch in split(windows, backend.longest_stretch, backend.stretch_multiple):
        targets = window_targets(backend, stretch)
        if isinstance(problem.model, GaussianKernel):
            rows = backend.place(problem.inputs[stretch.start : stretch.stop + problem.span])
            grams = kernel_grams(rows, problem.offsets, problem.model.gamma)
            backend.solve(dual_systems(problem, grams[:, None], targets), stretch, 0, fits)
            finish(backend, stretch, targets, fits, grams)
        elif problem.tries_single:
            fit_in_single(backend, stretch, targets, fits)
            finish(backend, stretch, targets, fits)
        else:
            backend.fit(stretch, targets, fits)
            finish(backend, stretch, targets, fits)


def window_targets(backend: Backend, windows: range) -> Array:
    """Each window's reflected targets. A forecast of a unit vector is a weight on that row."""
    problem = backend.problem
    # A NaN would spread between the targets of a GPU tile. Its windows are dropped afterwards.
    rows = np.nan_to_num(problem.targets[windows.start : windows.stop + problem.window])
    series = backend.place(rows.T)
    xp = namespace(series)
    starts = backend.place(np.arange(len(windows)))
    targets = reflect(sliding(series, starts, problem.offsets[:-1]).swapaxes(0, 1))
    if problem.outputs == len(series):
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
