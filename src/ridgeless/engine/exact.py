"""Fits by singular value decomposition, for windows too near singular for a Gram matrix.

A window is held as a factor F, of at most `window + 1` rows, with F'F its Gram matrix. Columns
stream through QR updates, so nothing is squared and memory does not grow with the size.

A window comes here unless its least eigenvalue plus the least penalty exceeds 1e-9 of the trace, or
1e-7 when ridge 0 is asked for. Singular values below 1e-12 of the largest count as zero.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ridgeless.engine.arrays import Array, namespace
from ridgeless.engine.problem import Problem
from ridgeless.engine.windows import sliding, window_rows

# Singular values below this share of the largest count as zero.
RANK_CUTOFF = 1e-12
_VALUES_AT_ONCE = 1 << 20

Factors = Iterator[tuple[int, Array, Array]]


def positions(mask: Array) -> Array:
    return namespace(mask).where(mask)[0]


def column_factors(problem: Problem, columns: Callable[[range], Array], wanted: Array) -> Factors:
    """Yield (size number, windows, factors) for the true cells of `wanted` (sizes, windows)."""
    xp = namespace(wanted)
    length = problem.window + 1
    step = max(128, 4 * length)
    every_start = positions(wanted.any(0))
    batch = max(_VALUES_AT_ONCE // (step * length), 1)
    for first in range(0, len(every_start), batch):
        starts, done = every_start[first : first + batch], 0
        factor = xp.zeros((len(starts), 0, length), dtype=xp.float64, device=wanted.device)
        for number, size in enumerate(problem.sizes):
            needed = wanted[number:, starts].any(0)
            starts, factor = starts[needed], factor[needed]
            if not len(starts):
                break
            for start in range(done, size, step):
                values = sliding(
                    columns(range(start, min(start + step, size))), starts, problem.offsets
                )
                rows = window_rows(values, problem.rescale).swapaxes(0, 1)
                factor = xp.concat([factor, rows], axis=1)
                if factor.shape[1] > 2 * length:
                    triangle = xp.linalg.qr(factor, mode="r")
                    factor = triangle if xp is np else triangle.R
            done = size
            chosen = wanted[number, starts]
            if chosen.any():
                yield number, starts[chosen], factor[chosen]


def kernel_factors(grams: Array, wanted: Array) -> Factors:
    """The same for a kernel, whose only square root comes from its eigenvalues."""
    xp = namespace(grams)
    chosen = positions(wanted[0])
    values, vectors = xp.linalg.eigh(grams[chosen])
    noise = values[:, -1:] * grams.shape[1] * np.finfo(float).eps
    roots = xp.sqrt(xp.where(values > noise, values, 0.0))
    yield 0, chosen, roots[:, :, None] * vectors.swapaxes(1, 2)


def solve(problem: Problem, factor: Array, targets: Array) -> tuple[Array, Array]:
    """Forecasts and squared norms, (outputs, penalties, windows). Ridge 0 is minimum norm."""
    xp = namespace(factor)
    order = problem.order
    test = factor[:, :, -1] + problem.mean_share * factor[:, :, -2]
    left, values, right = xp.linalg.svd(factor[:, :, :order], full_matrices=False)
    values = values[:, None, :]
    penalties = xp.asarray(problem.penalties, device=factor.device)[:, None]
    kept = values > RANK_CUTOFF * values[:, :, :1]
    gains = kept * values / xp.where(kept, values**2 + penalties, 1.0)  # (windows, penalties, rank)
    loadings = right @ targets[:, :, :order].swapaxes(1, 2)  # (windows, rank, outputs)
    forecasts = (gains * (test[:, None, :] @ left)) @ loadings
    return forecasts.swapaxes(0, 2), (gains**2 @ loadings**2).swapaxes(0, 2)
