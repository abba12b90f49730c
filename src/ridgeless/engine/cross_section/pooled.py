"""Ridge of returns on features, over every stock in a window of periods of equal weight."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ridgeless.engine.arrays import namespace, split, to_numpy
from ridgeless.engine.cross_section.features import feature_blocks, panel_arrays, place
from ridgeless.engine.cross_section.halts import late_products
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers
from ridgeless.engine.factorise import GramPath, factorise

# With fewer rows in a product, adding up the Gram matrices would rival computing them.
ROWS_PER_PRODUCT = 4096
# Below this share of the trace, rounding could leave the penalised matrix indefinite.
_LEAST_PENALTY = 1e-10
_TRAINED_PER_SERVED = 3


def refits(job: CrossSectionJob, until: int | None = None) -> list[range]:
    """The periods that each fit serves. It trains on the window before the first.

    With `until`, they are those of a panel of that many periods.
    """
    periods = until or job.periods
    served = []
    start = job.first
    while start < periods:
        length = job.refit
        if start < job.window:
            # A short window gains much from each new period.
            length = min(length, max(start // _TRAINED_PER_SERVED, 1))
        served.append(range(start, min(start + length, periods)))
        start += length
    return served


def pooled_fits(
    job: CrossSectionJob, workers: Workers, draw: int
) -> Iterator[tuple[range, np.ndarray]]:
    """Each of `refits`, with its coefficients (sizes * ridge, features), padded with zeros."""
    solved = workers.map((_solve, means) for means in _window_means(job, workers, draw))
    return zip(refits(job), solved, strict=True)


def blocks(job: CrossSectionJob, until: int | None = None) -> list[range]:
    """The training periods, cut wherever a window of `refits(job, until)` starts or ends."""
    windows = [job.training(fit.start) for fit in refits(job, until)]
    edges = {edge for window in windows for edge in (window.start, window.stop)}
    last = job.training(refits(job)[-1].start).stop
    return [range(start, stop) for start, stop in pairwise(sorted(edges)) if stop <= last]


def _window_means(job: CrossSectionJob, workers: Workers, draw: int) -> Iterator[np.ndarray]:
    """Each window's mean products. A block is made once, and kept only until it is dropped."""
    stops = [job.training(fit.start).stop for fit in refits(job)]
    pieces = {block: job.stretches(block, workers.rows_per_task) for block in blocks(job)}
    late = late_products(job, workers, draw)
    sums = workers.map((_products, draw, piece) for each in pieces.values() for piece in each)
    total = np.zeros((job.sizes[-1] + 1,) * 2)
    kept: deque[tuple[int, np.ndarray]] = deque()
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
    xp = namespace(targets)
    total = 0
    for batch in job.stretches(periods, ROWS_PER_PRODUCT):
        rows = job.rows(batch)
        table = xp.empty(
            (size + 1, rows.stop - rows.start), dtype=xp.float64, device=targets.device
        )
        for period in batch:
            first, count = int(job.panel.offsets[period]) - rows.start, int(job.counts[period])
            own = table[:, first : first + count]
            own[size] = targets[job.panel.rows(period)] * (float(job.damping[period]) * count**-0.5)
            for part, block in feature_blocks(job, device, draw, period, range(size)):
                cached = own[:size][part]
                cached[:] = block
                if job.centred:
                    cached -= cached.mean(1)[:, None]
                cached *= count**-0.5
        total += table @ table.T
    return to_numpy(total)


def _solve(job: CrossSectionJob, device: str, means: np.ndarray) -> np.ndarray:
    """The coefficients (sizes * ridge, features) for one window's mean products."""
    placed = place(means, device)
    coefficients = np.zeros((len(job.sizes), len(job.ridge), job.sizes[-1]))
    # Sizes share a factorisation only where they share a penalty.
    for group in split(range(len(job.sizes)), 1 if job.scale_ridge else len(job.sizes)):
        sizes = job.sizes[group.start : group.stop]
        own = coefficients[group.start : group.stop]
        largest = sizes[-1]
        penalties = job.penalties(largest)
        is_factored = penalties > _LEAST_PENALTY * means.diagonal()[:largest].sum()
        for at in np.flatnonzero(is_factored):
            factor = factorise(placed[:largest, :largest], float(penalties[at]), threaded=True)
            if factor is None:
                is_factored[at] = False
                continue
            found = factor.nested_coefficients(placed[:largest, -1:], sizes)
            own[:, at, :largest] = to_numpy(found).T
            del factor  # Hold one large matrix at a time.
        if not is_factored.all():
            for fits, size in zip(own, sizes, strict=True):
                path = GramPath(placed[:size, :size])
                found = path.coefficients(placed[:size, -1:], penalties[~is_factored])
                fits[~is_factored, :size] = to_numpy(found).T[0]
    return coefficients.reshape(-1, job.sizes[-1])
