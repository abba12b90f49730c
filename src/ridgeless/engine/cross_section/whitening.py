"""Features made nearly uncorrelated across stocks, so that a penalty falls on stocks' weights.

Ridge on raw features shrinks their coefficients, and so favours whatever many features share.
On whitened ones it shrinks the sum of squared positions, which is the stocks' own risk.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ridgeless.engine.arrays import namespace, to_numpy
from ridgeless.engine.cross_section.features import feature_blocks
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers
from ridgeless.engine.structured import UNIT_VARIANCE

# The most random features that are whitened together. Each such block is whitened alone.
BLOCK = 1200
# Added to the features' variances, as a share of one characteristic's.
FLOOR = 0.3
# The covariances come from whole periods with about this many rows in all.
SAMPLE_ROWS = 1 << 13


@dataclass(frozen=True, eq=False)
class Whitening:
    """The lower Cholesky factors of blocks of the features' covariance, if any.

    A whitened feature depends on earlier ones alone, so smaller models stay the first columns.
    """

    blocks: tuple[tuple[slice, np.ndarray], ...] = ()

    def factors(self, returns: np.ndarray) -> np.ndarray:
        """The returns (periods, features) of the whitened features' factors."""
        return self._solved(returns, "N")

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """Weights (periods, features) on those factors, as weights on the original ones."""
        return self._solved(weights, "T")

    def _solved(self, values: np.ndarray, trans: str) -> np.ndarray:
        solved = values.copy()
        for own, lower in self.blocks:
            solved[:, own] = solve_triangular(lower, values[:, own].T, trans, lower=True).T
        return solved


def whitening(job: CrossSectionJob, workers: Workers, draw: int, period: int) -> Whitening:
    """The whitening from the characteristics of this period, and of some in its window."""
    if job.given is not None:
        return Whitening()
    start = job.training(period).start
    count = min(math.ceil(SAMPLE_ROWS / job.counts[period]), period - start)
    sample = [period - number * (period - start) // count for number in range(count)]
    first = job.width if job.model is None else job.width - job.sizes[-1] + BLOCK
    edges = [0, *range(first, job.width, BLOCK), job.width]
    blocks = list(map(range, edges, edges[1:]))
    lowers = workers.map((_cholesky, draw, sample, block) for block in blocks)
    places = (slice(block.start, block.stop) for block in blocks)
    return Whitening(tuple(zip(places, lowers, strict=True)))


def _cholesky(
    job: CrossSectionJob, device: str, draw: int, sample: list[int], features: range
) -> np.ndarray:
    tables = []
    for period in sample:
        blocks = [
            block - block.mean(1)[:, None]
            for _, block in feature_blocks(job, device, draw, period, features)
        ]
        tables.append(namespace(blocks[0]).concat(blocks))
    table = namespace(tables[0]).concat(tables, axis=1)
    covariance = to_numpy(table @ table.T).astype(float) / table.shape[1]
    floor = FLOOR / UNIT_VARIANCE**2 if job.model is None else FLOOR
    return cholesky(covariance + floor * np.eye(len(features)), lower=True)
