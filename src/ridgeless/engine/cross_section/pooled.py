"""Ridge of returns on features, over every stock in a window of periods of equal weight."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.linalg import solve_triangular

from ridgeless.engine.arrays import Array, namespace, split, to_numpy
from ridgeless.engine.cross_section.features import feature_blocks, panel_arrays, place
from ridgeless.engine.cross_section.halts import late_products
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers
from ridgeless.engine.gram_path import GramPath

# With fewer rows in a product, adding up the Gram matrices would rival computing them.
_ROWS_PER_PRODUCT = 4096
# Below this share of the trace, rounding could leave the penalised matrix indefinite.
_LEAST_PENALTY = 1e-10
_TRAINED_PER_SERVED = 3


def refits(job: CrossSectionJob) -> list[range]:
    """The periods that each fit serves. It trains on the window before the first."""
    served = []
    start = job.first
    while start < job.periods:
        length = job.refit
        if start < job.window:
            # A short window gains much from each new period.
            length = min(length, max(start // _TRAINED_PER_SERVED, 1))
        served.append(range(start, min(start + length, job.periods)))
        start += length
    return served


def pooled_fits(
    job: CrossSectionJob, workers: Workers, draw: int
) -> Iterator[tuple[range, np.ndarray]]:
    """Each of `refits`, with its coefficients (sizes * ridge, features), padded with zeros."""
    solved = workers.map((_solve, means) for means in _window_means(job, workers, draw))
    return zip(refits(job), solved, strict=True)


def blocks(job: CrossSectionJob) -> list[range]:
    """The training periods, cut wherever a window starts or ends."""
    edges = {edge for fit in refits(job) for edge in (job.training(fit.start).start, fit.start)}
    return [range(*pair) for pair in pairwise(sorted(edges))]


def _window_means(job: CrossSectionJob, workers: Workers, draw: int) -> Iterator[np.ndarray]:
    """A running sum: each block is made once, and kept only if a later window must drop it."""
    stops = [fit.start for fit in refits(job)]
    pieces = {block: job.stretches(block, workers.rows_per_task) for block in blocks(job)}
    late = late_products(job, workers, draw)
    sums = workers.map((_products, draw, piece) for each in pieces.values() for piece in each)
    total, kept = np.zeros((job.sizes[-1] + 1,) * 2), deque[tuple[int, np.ndarray]]()
    for block, own in pieces.items():
        added = next(sums)
        for _ in own[1:]:
            added = added + next(sums)
        total += added
        if block.start < stops[-1] - job.window:
            kept.append((block.start, added))
        while kept and kept[0][0] < block.stop - job.window:
            total -= kept.popleft()[1]
        if block.stop in stops:
            yield late.add_to_means(job, total / job.window, block.stop)


def _products(job: CrossSectionJob, device: str, draw: int, periods: range) -> np.ndarray:
    """The sum over periods of A'A / stocks, in float64, for A the features and then the target."""
    targets, size = panel_arrays(job, device).targets, job.sizes[-1]
    xp, total = namespace(targets), 0
    for batch in job.stretches(periods, _ROWS_PER_PRODUCT):
        rows = job.rows(batch)
        table = xp.empty(
            (size + 1, rows.stop - rows.start), dtype=xp.float64, device=targets.device
        )
        for period in batch:
            first, count = int(job.panel.offsets[period]) - rows.start, int(job.counts[period])
            own = table[:, first : first + count]
            own[size] = targets[job.panel.rows(period)] * count**-0.5
            for part, block in feature_blocks(job, device, draw, period, range(size)):
                cached = own[:size][part]
                cached[:] = block
                if job.centred:
                    cached -= cached.mean(1)[:, None]
                cached *= count**-0.5
        total += table @ table.T
    return to_numpy(total)


def _solve(job: CrossSectionJob, device: str, means: np.ndarray) -> np.ndarray:
    placed, largest = place(means, device), job.sizes[-1]
    coefficients = np.zeros((len(job.sizes), len(job.ridge), largest))
    # Sizes share a factorisation only where they share a penalty.
    for group in split(range(len(job.sizes)), 1 if job.scale_ridge else len(job.sizes)):
        sizes, own = job.sizes[group.start : group.stop], coefficients[group.start : group.stop]
        penalties = job.penalties(sizes[-1])
        is_safe = penalties > _LEAST_PENALTY * means.diagonal()[: sizes[-1]].sum()
        for at in np.flatnonzero(is_safe):
            own[:, at, : sizes[-1]] = _nested_fits(placed, sizes, float(penalties[at]))
        if not is_safe.all():
            for fits, size in zip(own, sizes, strict=True):
                path = GramPath(placed[:size, :size])
                found = path.coefficients(placed[:size, -1:], penalties[~is_safe])
                fits[~is_safe, :size] = to_numpy(found).T[0]
    return coefficients.reshape(-1, largest)


def _nested_fits(means: Array, sizes: tuple[int, ...], penalty: float) -> np.ndarray:
    """(sizes, features). A smaller model's Cholesky factor is a corner of the largest one's."""
    xp, largest = namespace(means), sizes[-1]
    shifted = xp.asarray(means[:largest, :largest], copy=True)
    shifted.reshape(-1)[:: largest + 1] += penalty
    kept = xp.asarray(np.arange(largest)[:, None] < sizes, device=means.device)
    if xp is np:
        # The transpose is the same matrix, in the order that LAPACK reads.
        lower, solve = np.linalg.cholesky(shifted.T), partial(solve_triangular, check_finite=False)
        halfway = solve(lower, means[:largest, -1:], lower=True)
        return solve(lower.T, halfway * kept).T
    lower, solve = xp.linalg.cholesky_ex(shifted)[0], xp.linalg.solve_triangular
    halfway = solve(lower, means[:largest, -1:], upper=False)
    return to_numpy(solve(lower.T, halfway * kept, upper=True)).T
