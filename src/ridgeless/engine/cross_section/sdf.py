"""The stochastic discount factor: the rolling ridge of the constant 1 on managed factors.

A first pass over the features leaves only the factors. A second, over the tested periods alone
and for one penalty in each, turns the coefficients into weights on stocks.
"""

from itertools import product

import numpy as np

from ridgeless.engine.arrays import cast, namespace, split, to_numpy
from ridgeless.engine.cross_section.features import (
    combine,
    feature_blocks,
    panel_arrays,
    place,
)
from ridgeless.engine.cross_section.halts import late_products
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers
from ridgeless.engine.factorise import solve_once
from ridgeless.engine.problem import GivenColumns, Problem
from ridgeless.engine.run import run

_WINDOWS_PER_TASK = {"cpu": 64, "cuda": 512}


def managed_factors(
    job: CrossSectionJob, workers: Workers, draw: int, known: np.ndarray | None = None
) -> np.ndarray:
    """The factors (periods, features): S'R over the root of the number of stocks, 0 if unknown.

    `known` holds those of the first periods, if an earlier run made them.
    """
    since = 0 if known is None else len(known)
    factors = np.zeros((job.periods, job.width))
    pieces = _pieces(job, workers, range(since, job.panel.realised))
    results = workers.map((_factor_piece, draw, *piece) for piece in pieces)
    for (periods, features), result in zip(pieces, results, strict=True):
        factors[periods.start : periods.stop, features.start : features.stop] = result
    if job.centred:  # Where all stocks are alike, the sums hold only rounding errors.
        factors[np.maximum.reduceat(job.twins, job.panel.offsets[:-1]) == 0] = 0
    factors /= np.sqrt(job.counts)[:, None]
    late_products(job, workers, draw, since).add_to_factors(job, factors)
    if known is not None:
        factors[:since] = known
    return factors


def sdf_returns(job: CrossSectionJob, workers: Workers, factors: np.ndarray) -> np.ndarray:
    """The portfolio's returns (sizes, ridge, tested periods), which are one less the SDF."""
    factors = job.padded(factors)
    ones = np.ones((len(factors), 1))
    model = GivenColumns(lambda inputs, draw: factors)
    # The engine gives all the sizes of a problem the same penalties.
    groups = [(size,) for size in job.sizes] if job.scale_ridge else [job.sizes]
    returns = []
    for sizes in groups:
        ridge = tuple(job.penalties(sizes[-1]))
        problem = Problem(ones, ones, model, job.window, sizes, ridge, False, False, gap=job.gap)
        returns.append(run(problem, 1, threads=workers.threads, device=workers.device).forecasts[0])
    return np.concatenate(returns)


def factor_weights(
    job: CrossSectionJob, workers: Workers, factors: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The coefficients (tested periods, features), at one penalty for each period.

    The engine never forms coefficients, so each of these takes a linear system of its own.
    """
    factors = job.padded(factors)
    weights = np.empty((len(penalties), factors.shape[1]), job.precision)
    parts = split(range(len(penalties)), _WINDOWS_PER_TASK[workers.device])
    tasks = (
        (_coefficients, factors[p.start : p.stop + job.window - 1], penalties[p.start : p.stop])
        for p in parts
    )
    for part, result in zip(parts, workers.map_here(tasks), strict=True):
        weights[part.start : part.stop] = result
    return weights


def stock_weights(
    job: CrossSectionJob, workers: Workers, draw: int, coefficients: np.ndarray
) -> np.ndarray:
    """A weight for each row of the tested periods."""
    weights = np.zeros(job.panel.offsets[-1])
    pieces = _pieces(job, workers, job.tested)

    def own(periods: range, features: range) -> np.ndarray:
        times = slice(periods.start - job.first, periods.stop - job.first)
        return coefficients[times, None, features.start : features.stop]

    results = workers.map((combine, draw, *piece, own(*piece)) for piece in pieces)
    for (periods, _), result in zip(pieces, results, strict=True):
        weights[job.rows(periods)] += result[0]
    return (weights / np.sqrt(job.counts).repeat(job.counts))[job.rows(job.tested)]


def _pieces(job: CrossSectionJob, workers: Workers, periods: range) -> list[tuple[range, range]]:
    """Each task's periods and features. Features change slowest, so weights are made once."""
    size, step = job.width, workers.features_per_task
    features = [range(size)[start : start + step] for start in range(0, size, step)]
    stretches = job.stretches(periods, workers.rows_per_task)
    return [(periods, part) for part, periods in product(features, stretches)]


def _factor_piece(
    job: CrossSectionJob, device: str, draw: int, periods: range, features: range
) -> np.ndarray:
    targets = panel_arrays(job, device).targets
    xp = namespace(targets)
    sums = xp.empty((len(periods), len(features)), dtype=xp.float64, device=targets.device)
    for number, period in enumerate(periods):
        returns = cast(targets[job.panel.rows(period)], job.precision)
        for part, block in feature_blocks(job, device, draw, period, features):
            sums[number, part] = block @ returns
    return to_numpy(sums)


def _coefficients(
    job: CrossSectionJob, device: str, factors: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The coefficients of consecutive windows of `factors`, each solved on its smaller side."""
    placed, window = place(factors, device), job.window
    xp = namespace(placed)
    if factors.shape[1] < window:
        samples = (placed[t : t + window] for t in range(len(penalties)))
        solved = [
            solve_once(sample.T @ sample, sample.sum(0), penalty * window)
            for sample, penalty in zip(samples, penalties.tolist(), strict=True)
        ]
        return to_numpy(cast(xp.stack(solved), job.precision))
    gram, ones = placed @ placed.T, xp.ones_like(placed[:window, 0])
    duals = xp.zeros((len(penalties), len(gram)), dtype=gram.dtype, device=gram.device)
    for t, penalty in enumerate(penalties.tolist()):
        own = slice(t, t + window)
        duals[t, own] = solve_once(gram[own, own], ones, penalty * window)
    return to_numpy(cast(duals @ placed, job.precision))
