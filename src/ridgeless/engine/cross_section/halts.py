"""The moves across trading halts, as additions to what a fit trains on once they are known."""

from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import cast, to_numpy
from ridgeless.engine.cross_section.features import feature_blocks, place
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers


class LateProducts(NamedTuple):
    """S'R of the late returns, for each pair of the periods that they belong to."""

    formed: np.ndarray  # The period whose features S are.
    known: np.ndarray  # The period with whose next returns R became known.
    sums: np.ndarray  # (pairs, features)

    def add_to_factors(self, job: CrossSectionJob, factors: np.ndarray) -> None:
        """Book them in the managed factors (periods, features) of the periods that reveal them."""
        np.add.at(factors, self.known, self.sums / np.sqrt(job.counts[self.formed])[:, None])

    def add_to_means(self, job: CrossSectionJob, means: np.ndarray, stop: int) -> np.ndarray:
        """Add those known before period `stop` to the mean products of the window ending there."""
        is_used = (self.formed >= stop - job.window) & (self.known < stop)
        if is_used.any():
            weights = job.damping[self.known[is_used]] / job.counts[self.formed[is_used]]
            added = weights @ self.sums[is_used] / job.window
            means[:-1, -1] += added
            means[-1, :-1] += added
        return means


def late_products(
    job: CrossSectionJob, workers: Workers, draw: int, since: int = 0
) -> LateProducts:
    """The late returns' products, from one more pass over the periods that have a halt.

    A period is left out if all its late returns were known before the period `since`.
    """
    late = job.panel.late
    formed = job.panel.offsets.searchsorted(late.rows, side="right") - 1
    wanted = np.unique(formed[late.periods >= since])
    pairs = np.unique(np.column_stack([formed, late.periods])[np.isin(formed, wanted)], axis=0)
    sums = workers.map((_period_sums, draw, int(period)) for period in wanted)
    none = np.empty((0, job.width))
    return LateProducts(pairs[:, 0], pairs[:, 1], np.concatenate([none, *sums]))


def _period_sums(job: CrossSectionJob, device: str, draw: int, period: int) -> np.ndarray:
    """A row of sums for each period that reveals a late return of this one's positions."""
    late, rows = job.panel.late, job.panel.rows(period)
    own = slice(*late.rows.searchsorted([rows.start, rows.stop]))
    known, columns = np.unique(late.periods[own], return_inverse=True)
    returns = np.zeros((job.counts[period], len(known)))
    np.add.at(returns, (late.rows[own] - rows.start, columns), late.returns[own])
    if job.centred:
        returns -= returns.mean(0)
    placed = cast(place(returns, device), job.precision)
    sums = np.empty((job.width, len(known)))
    for part, block in feature_blocks(job, device, draw, period, range(job.width)):
        sums[part] = to_numpy(block @ placed)
    return sums.T
