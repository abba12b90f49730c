"""Lays a batch of draws out for the GPU's kernels."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
import triton
from torch import Tensor

from ridgeless.engine.arrays import to_numpy
from ridgeless.engine.backend import WINDOW_MULTIPLE, Fits, Systems, dual_systems
from ridgeless.engine.gpu import batched, launch
from ridgeless.engine.gpu.launch import LONGEST_WINDOW
from ridgeless.engine.precision import SINGLE_TOLERANCE, feature_noise
from ridgeless.engine.problem import GivenColumns, Problem, RandomFeatures
from ridgeless.engine.sweep import sweep
from ridgeless.engine.tally import Tally, reduce_fits
from ridgeless.engine.tf32 import without_tf32
from ridgeless.engine.windows import sensitivity

# Triton's interpreter runs the same kernels on the host's memory.
DEVICE = "cpu" if triton.knobs.runtime.interpret else "cuda"
_FEATURES_PER_LAUNCH = 1 << 14
# Features between two far-apart sizes are summed in parallel chains, this many at a time.
_FEATURES_PER_BULK = 1 << 17
_GRAM_VALUES_PER_WINDOW = 1 << 20
# Larger batches gain nothing, and would delay checkpoints and Ctrl-C.
_LARGEST_BUDGET = 16 << 30
_LARGEST_BATCH = 256
_LONGEST_STRETCH = 1 << 16


def run_on_gpu(problem: Problem, draws: Sequence[int], tally: Tally) -> Iterator[None]:
    """Add the draws to `tally`, yielding after each batch."""
    if tally.high is not None:
        tally.high, tally.low = _place(tally.high), _place(tally.low)
    try:
        done = 0
        while done < len(draws):
            backend = GpuBackend(problem, draws[done:])
            fits = backend.new_fits()
            sweep(backend, range(problem.windows), fits)
            tally.add(*reduce_fits(problem, backend.draws, fits))
            done += len(backend.draws)
            del backend, fits
            yield
    finally:
        if tally.high is not None:
            tally.high, tally.low = to_numpy(tally.high), to_numpy(tally.low)


def _place(array: np.ndarray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array), device=DEVICE)


@lru_cache
def _constants(*values: float) -> Tensor:
    """Copying to the device waits for its queue to drain, so each set is copied once."""
    return _place(np.array(values))


def _budget() -> int:
    """Half of what is free, counting what PyTorch holds for reuse."""
    if DEVICE == "cpu":
        return 1 << 28
    spare = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    return min((torch.cuda.mem_get_info()[0] + spare) // 2, _LARGEST_BUDGET)


class GpuBackend:
    """See `backend.Backend`. It takes as many of the draws as fit in the free memory."""

    def __init__(self, problem: Problem, draws: Sequence[int], single: bool = False) -> None:
        self.problem = problem
        self._single = single
        self._dtype = torch.float32 if single else torch.float64
        window, sizes = problem.window, problem.sizes
        self._steps = launch if window <= LONGEST_WINDOW else batched
        self._tile = launch.tile_size(window + 1) if window <= LONGEST_WINDOW else window + 1
        self._sizes_per_launch = max(min(_GRAM_VALUES_PER_WINDOW // self._tile**2, len(sizes)), 1)
        self._chains = max(512 // self._tile, 1)

        matrices = (self._sizes_per_launch + self._chains + 2) * self._tile**2
        if self._steps is batched:
            matrices = 4 * matrices + 6 * batched.FEATURES_AT_ONCE * self._tile
        narrow = 6 * window * (min(sizes[-1], window) + problem.outputs)
        per_row = 8 * min(sizes[-1], _FEATURES_PER_BULK)
        per_window = 8 * (matrices * 3 // 2 + narrow) + per_row
        results = 8 * 6 * problem.outputs * len(sizes) * len(problem.ridge) * problem.windows
        # Making the weights takes a few temporaries, each a row of features per predictor.
        spare_rows = problem.span + 4 * problem.inputs.shape[1]
        per_draw = results + per_window * problem.windows + per_row * spare_rows
        budget = _budget()
        draws = draws[:1] if problem.expanding else draws
        self.draws = draws[: min(max(budget // per_draw, 1), _LARGEST_BATCH)]
        self.longest_stretch = min(max(budget // per_window, WINDOW_MULTIPLE), _LONGEST_STRETCH)
        self.stretch_multiple = WINDOW_MULTIPLE

    def like(self, problem: Problem, single: bool) -> "GpuBackend":
        part = GpuBackend(problem, self.draws, single)
        part.draws = self.draws  # The memory for these was counted already, in float64.
        return part

    def place(self, array: np.ndarray) -> Tensor:
        return _place(array)

    def new_fits(self) -> Fits:
        problem = self.problem
        draws, sizes, windows = len(self.draws), len(problem.sizes), problem.windows
        shape = (draws, problem.outputs, sizes, len(problem.ridge), windows)
        shapes = (shape, shape, (draws, sizes, windows))
        return Fits(*(torch.empty(each, dtype=torch.float64, device=DEVICE) for each in shapes))

    def columns(self, member: int, windows: range, features: range) -> Tensor:
        return self._columns(slice(member, member + 1), windows, features)[0].T

    @without_tf32()
    def fit(self, windows: range, targets: Tensor, fits: Fits) -> None:
        targets = targets.to(self._dtype)
        last_rows = slice(self.problem.window - 1, self.problem.window + 1)
        sizes, number = self.problem.sizes, self.problem.narrow_sizes
        if number:
            self._fit_narrow(windows, targets, fits)
        done, grams = 0, self._zeros(len(self.draws) * len(windows))
        while number < len(sizes):
            if sizes[number] - done > _FEATURES_PER_BULK:
                self._add_bulk(grams, windows, range(done, done + _FEATURES_PER_BULK))
                done += _FEATURES_PER_BULK
                continue
            reached = bisect_right(sizes, sizes[number] + _FEATURES_PER_LAUNCH)
            solved = sizes[number : min(reached, number + self._sizes_per_launch)]
            columns = self._columns(slice(None), windows, range(done, solved[-1]))
            nested = self._steps.nested_grams(
                columns, [n - done for n in solved], grams, self.problem
            )
            systems = dual_systems(self.problem, nested, targets)
            lost = self._lost(nested.diagonal(0, 2, 3)[..., last_rows], solved, windows)
            self.solve(systems._replace(lost=lost), windows, number, fits)
            done, number, grams = solved[-1], number + len(solved), nested[:, -1].contiguous()
            del columns, nested, systems

    def grams(self, windows: range, features: range) -> Tensor:
        grams, order = self._zeros(len(windows)), self.problem.window + 1
        for first in range(0, len(features), _FEATURES_PER_BULK):
            self._add_bulk(grams, windows, features[first : first + _FEATURES_PER_BULK])
        return grams[:, :order, :order]

    def _fit_narrow(self, windows: range, targets: Tensor, fits: Fits) -> None:
        problem = self.problem
        sizes, order = problem.sizes[: problem.narrow_sizes], problem.order
        columns = self._columns(slice(None), windows, range(sizes[-1]))
        rows = batched.window_matrices(columns, problem)
        design = rows[:, :, :order]
        cross = (design @ design.mT)[:, None]
        tests = (rows[:, :, -1] + problem.mean_share * rows[:, :, -2]).contiguous()[:, None]
        projected = targets[:, :, :order] @ design.unflatten(0, (-1, len(windows))).mT
        projected = projected.flatten(0, 1).contiguous()[:, None]
        for number, n in enumerate(sizes):
            systems = Systems(cross[..., :n, :n], tests[..., :n], projected[..., :n], False)
            lost = self._lost((rows[:, :n, -2:] ** 2).sum(1, keepdim=True), [n], windows)
            self.solve(systems._replace(lost=lost), windows, number, fits)

    def _lost(self, squares: Tensor, sizes: Sequence[int], windows: range) -> Tensor | None:
        """`Systems.lost`, from the squares (windows, sizes, 2) of the mean and test rows."""
        if not self._single:
            return None
        noise = _place(feature_noise(self.problem, windows))
        means, tests = squares.unbind(-1)
        magnified = sensitivity(means, tests, self.problem.window, squares.new_tensor(sizes))
        return magnified * noise.to(self._dtype).repeat(len(self.draws))[:, None]

    def solve(self, systems: Systems, windows: range, first_size: int, fits: Fits) -> None:
        _, count, order = systems.tests.shape
        sizes, times = slice(first_size, first_size + count), slice(windows.start, windows.stop)
        out = Fits(
            fits.forecasts[:, :, sizes, :, times],
            fits.norms[:, :, sizes, :, times],
            fits.margins[:, sizes, times],
        )
        steps = launch if order <= LONGEST_WINDOW else batched
        tolerance = SINGLE_TOLERANCE if self._single else self.problem.tolerance
        constants = _constants(tolerance, systems.mean_share, *self.problem.penalties)
        steps.solve(systems, constants.to(self._dtype), out)

    def _add_bulk(self, grams: Tensor, windows: range, features: range) -> None:
        chains = math.gcd(self._chains, len(features))
        for member, total in enumerate(grams.split(len(windows))):
            columns = self._columns(slice(member, member + 1), windows, features)[0]
            parts = columns.unflatten(1, (chains, -1)).swapaxes(0, 1)
            zeros = self._zeros(chains * len(windows))
            sums = self._steps.nested_grams(parts, [parts.shape[2]], zeros, self.problem)
            total += sums.view(chains, *total.shape).sum(0)

    def _columns(self, members: slice, windows: range, features: range) -> Tensor:
        """(draws, rows, features)."""
        model, rows = self.problem.model, slice(windows.start, windows.stop + self.problem.span)
        if not isinstance(model, RandomFeatures):
            cut = slice(features.start, features.stop)
            return _place(np.stack([given[rows, cut] for given in self._given[members]]))
        inputs = self._inputs[rows]
        weights = model.weights(self.draws[members], features, inputs.shape[1], _place)
        weights = weights.to(self._dtype)
        columns = launch.random_features(inputs, weights, model.activation, model.per_unit)
        return columns[:, :, features.start % model.per_unit :][:, :, : len(features)]

    def _zeros(self, count: int) -> Tensor:
        return self._inputs.new_zeros((count, self._tile, self._tile))

    @cached_property
    def _inputs(self) -> Tensor:
        return _place(self.problem.inputs).to(self._dtype)

    @cached_property
    def _given(self) -> list[np.ndarray]:
        assert isinstance(self.problem.model, GivenColumns)
        return [self.problem.model.make(self.problem.inputs, draw) for draw in self.draws]
