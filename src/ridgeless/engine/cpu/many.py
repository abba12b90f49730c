"""Draws of many targets, which store only the weights on each window's rows.

Forecasts are then made from the weights as they are added up, and norms inside the ridge path.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ridgeless.engine import exact
from ridgeless.engine.arrays import Array, round_up
from ridgeless.engine.backend import WINDOW_MULTIPLE, Fits
from ridgeless.engine.cpu.backend import CpuBackend
from ridgeless.engine.cpu.moments import draw_moments, padded_targets
from ridgeless.engine.cpu.norms import NormSums
from ridgeless.engine.cpu.simd import aligned_zeros
from ridgeless.engine.moments import MOMENTS
from ridgeless.engine.problem import GaussianKernel, Problem
from ridgeless.engine.windows import reflect, sliding

# This many threads can share one draw.
_BLOCKS = 16


class ManyTargets:
    """What all draws share. `solved` is the problem that the back end is given."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        # Norms are added up inside the solve, so a doubtful cell could not be taken back.
        self.solved = replace(
            problem, targets=problem.targets[:, :0], return_weights=True, precision="float64"
        )
        self.block = round_up(-(-problem.windows // _BLOCKS), WINDOW_MULTIPLE)
        self._series, self._scored = padded_targets(problem)

    @staticmethod
    def serves(problem: Problem) -> bool:
        # The kernel has one size and one draw, so there is nothing to save.
        return problem.sums_weights and not isinstance(problem.model, GaussianKernel)

    def new_sums(self) -> NormSums:
        problem = self.problem
        shape = (_BLOCKS, len(problem.sizes), len(self._series), len(problem.ridge))
        return NormSums(self._series, self._scored, self.block, aligned_zeros(*shape))

    def reduce(self, backend: CpuBackend, fits: Fits) -> tuple[dict[int, np.ndarray], Array]:
        """The arguments of `Tally.add` for a finished draw, as from `tally.reduce_fits`."""
        problem, (count, windows) = self.problem, self.problem.scored.shape
        norms = backend.norm_sums.totals.sum(0).sum(-1)[:, :count]
        columns = partial(backend.columns, 0, range(windows))
        doubtful = ~(fits.margins[0, :, :windows] > 0)
        for size, chosen, factor in exact.column_factors(problem, columns, doubtful):
            targets = reflect(sliding(self._series[:count], chosen, problem.offsets[:-1]))
            each = exact.solve(problem, factor, targets.swapaxes(0, 1))[1]
            norms[size] += np.vecdot(each, problem.scored[:, None, chosen])
        sums = draw_moments(problem, fits, from_weights=True)
        sums[..., MOMENTS.index("norm")] = norms.swapaxes(0, 1)
        return {backend.draws[0]: sums}, fits.forecasts[..., :windows].reshape(1, -1, windows)
