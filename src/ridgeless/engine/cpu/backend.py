"""Lays one draw out for the compiled kernels."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ridgeless.engine.arrays import round_up, split
from ridgeless.engine.backend import WINDOW_MULTIPLE, Fits, Systems
from ridgeless.engine.cpu import kernels
from ridgeless.engine.cpu.band import LAGS_TOGETHER
from ridgeless.engine.cpu.features import ACTIVATION_CODES, ROW_MULTIPLE
from ridgeless.engine.cpu.gram import DEPTH, LEAST_ORDER, PACKED_TOGETHER
from ridgeless.engine.cpu.norms import NO_NORM_SUMS, NormSums
from ridgeless.engine.cpu.path import Path, new_path
from ridgeless.engine.cpu.simd import LANES, aligned_zeros
from ridgeless.engine.problem import GaussianKernel, GivenColumns, Problem, RandomFeatures

_STRETCH_VALUES = 1 << 19
# Bounds the memory of the weights, and the wait after Ctrl-C.
_FEATURES_PER_CALL = 300 * DEPTH
# Gram cells of the windows that share one pass over fresh features, all in the second-level cache.
_CACHED_CELLS = 28_000


def new_fits(problem: Problem) -> Fits:
    sizes, windows = len(problem.sizes), round_up(problem.windows, WINDOW_MULTIPLE)
    shape = (1, problem.outputs, sizes, len(problem.ridge), windows)
    return Fits(np.empty(shape), np.empty(shape), np.empty((1, sizes, windows)))


def longest_stretch(problem: Problem) -> int:
    values_per_window = (problem.window + 2) * (problem.window // 2 + 1 + problem.outputs)
    longest = max(_STRETCH_VALUES // values_per_window, WINDOW_MULTIPLE)
    # A band is shared by its windows only if they outnumber its lags.
    return max(longest, 4 * problem.span) if _is_banded(problem) else longest


def _is_banded(problem: Problem) -> bool:
    # Cutting a matrix from the band costs about what twenty features cost without one.
    wide = len(problem.sizes) - problem.narrow_sizes
    has_columns = not isinstance(problem.model, GaussianKernel)
    return has_columns and not problem.rescale and problem.sizes[-1] > 20 * wide > 0


class CpuBackend:
    """The CPU's `Backend`. `pause` is called between kernels, and may raise to stop the work."""

    def __init__(
        self,
        problem: Problem,
        draw: int,
        pause: Callable[[], None] = lambda: None,
        norm_sums: NormSums = NO_NORM_SUMS,
    ):
        self.problem, self.norm_sums = problem, norm_sums
        self.draws: Sequence[int] = [draw]
        self.longest_stretch = longest_stretch(problem)
        self._pause = pause
        self._rows = max(problem.window + 1, LEAST_ORDER)
        self._cells = self._rows * (self._rows + 1) // 2

    def place(self, array: np.ndarray) -> np.ndarray:
        return array

    def columns(self, member: int, windows: range, features: range) -> np.ndarray:
        return self._padded_columns(windows, features)[: len(features)]

    def fit(self, windows: range, targets: np.ndarray, fits: Fits) -> None:
        problem, narrow = self.problem, self.problem.narrow_sizes
        stretch = self._stretch(windows, targets, problem.sizes)
        path = self._path(problem.window, fits)
        if narrow:
            columns = self._padded_columns(windows, range(problem.sizes[narrow - 1]))
            width = path.right_sides.shape[1]
            scratch = aligned_zeros(self._cells + (problem.window + 1 + width) * len(columns))
            kernels.solve_primal(stretch, path, columns, scratch, narrow)
        if _is_banded(problem):
            self._fit_banded(stretch, path, windows)
        elif narrow < len(problem.sizes):
            self._grow(stretch, path, windows, range(problem.sizes[-1]))

    def grams(self, windows: range, features: range) -> np.ndarray:
        order = self.problem.window + 1
        stretch = self._stretch(windows, np.empty((len(windows), 0, order - 1)), sizes=())
        unused = Fits(np.empty((1,) * 5), np.empty((1,) * 5), np.empty((1,) * 3))
        packed = self._grow(stretch, self._path(1, unused), windows, features)
        row, column = np.tril_indices(order)
        cells = packed.swapaxes(1, 2).reshape(-1, self._cells)[: len(windows), : len(row)]
        grams = np.empty((len(windows), order, order))
        grams[:, row, column] = grams[:, column, row] = cells
        return grams

    def solve(self, systems: Systems, windows: range, first_size: int, fits: Fits) -> None:
        self._pause()
        _, sizes, outputs, order = systems.targets.shape
        path = self._path(order, fits)
        right_sides = np.zeros((len(windows), order, path.right_sides.shape[1]))
        for size in range(sizes):
            right_sides[:, :, 0] = systems.tests[:, size]
            right_sides[:, :, 1 : 1 + outputs] = systems.targets[:, size].swapaxes(1, 2)
            matrices = np.ascontiguousarray(systems.matrices[:, size])
            form = (systems.dual, systems.mean_share, first_size + size, windows.start)
            kernels.solve_given(path, matrices, right_sides, *form)

    def _grow(
        self, stretch: kernels.Stretch, path: Path, windows: range, features: range
    ) -> np.ndarray:
        window = self.problem.window
        together = split(windows, max(_CACHED_CELLS // self._cells, 64), LANES)[0]
        length = round_up(round_up(len(together), LANES) + self.problem.span, ROW_MULTIPLE)
        # Long windows take more features between visits to their matrices, which are far away.
        step = DEPTH * min(max(window // 10, 1), 16)
        scratch = _buffer(step + PACKED_TOGETHER, length)[:step]
        grams = aligned_zeros(-(-len(windows) // LANES), self._cells)
        for block in split(features, _FEATURES_PER_CALL, step):
            first_size = int(np.searchsorted(stretch.sizes, max(block.start + 1, window)))
            inputs = self._block(windows, block, scratch)
            kernels.grow_and_solve(stretch, path, grams, inputs, first_size)
        return grams

    def _fit_banded(self, stretch: kernels.Stretch, path: Path, windows: range) -> None:
        problem, done = self.problem, 0
        lags = round_up(problem.span + 1, LAGS_TOGETHER)
        band = _buffer(lags, round_up(len(windows), LANES) + problem.span)
        scratch = aligned_zeros(self._cells)
        for number, size in enumerate(problem.sizes[problem.narrow_sizes :], problem.narrow_sizes):
            for block in split(range(done, size), _STRETCH_VALUES // band.shape[1]):
                kernels.grow_band(band, self._padded_columns(windows, block), len(block))
            kernels.solve_band(stretch, path, band, scratch, number)
            done = size

    def _stretch(
        self, windows: range, targets: np.ndarray, sizes: tuple[int, ...]
    ) -> kernels.Stretch:
        problem = self.problem
        return kernels.Stretch(
            problem.window,
            problem.span,
            problem.order,
            problem.mean_share,
            problem.rescale,
            np.array(sizes, np.int64),
            windows.start,
            _in_lanes(targets.swapaxes(1, 2)),
            aligned_zeros(self._rows, DEPTH),
        )

    def _path(self, order: int, fits: Fits) -> Path:
        problem, outputs = self.problem, tuple(array[0] for array in fits)
        return new_path(order, problem.penalties, problem.tolerance, outputs, self.norm_sums)

    @cached_property
    def _given(self) -> np.ndarray:
        assert isinstance(self.problem.model, GivenColumns)
        return self.problem.model.make(self.problem.inputs, self.draws[0])

    def _block(self, windows: range, features: range, scratch: np.ndarray) -> kernels.Block:
        self._pause()
        model, rows = self.problem.model, slice(windows.start, windows.stop + self.problem.span)
        if not isinstance(model, RandomFeatures):
            columns = self._padded_columns(windows, features)
            return kernels.Block(
                features.start, features.stop, kernels.GIVEN, columns, columns, scratch
            )
        inputs = self.problem.inputs[rows].T
        padded = _buffer(len(inputs), round_up(len(windows), LANES) + scratch.shape[1])
        padded[:, : inputs.shape[1]] = inputs
        weights = model.weights(self.draws, features, len(inputs), self.place)[0]
        code = ACTIVATION_CODES[model.activation]
        return kernels.Block(features.start, features.stop, code, padded, weights, scratch)

    def _padded_columns(self, windows: range, features: range) -> np.ndarray:
        """Columns with the slack, on every side, that the kernels read but do not use."""
        rows = len(windows) + self.problem.span
        length = round_up(rows + 2 * LANES, ROW_MULTIPLE)
        columns = _buffer(1 + len(features) + 2 * PACKED_TOGETHER, length)[1:]
        model = self.problem.model
        if isinstance(model, RandomFeatures):
            kernels.make_features(self._block(windows, features, columns))
            return columns[features.start % model.per_unit :]
        given = self._given[windows.start :, features.start : features.stop]
        columns[: len(features), :rows] = given[:rows].T
        return columns


def _buffer(rows: int, length: int) -> np.ndarray:
    return aligned_zeros(rows, -(-length // LANES)).reshape(rows, -1)


def _in_lanes(by_window: np.ndarray) -> np.ndarray:
    """(windows, ...) as (groups, ..., LANES), the last group padded with zeros."""
    lanes = aligned_zeros(-(-len(by_window) // LANES), *by_window.shape[1:])
    for lane in range(LANES):
        members = by_window[lane::LANES]
        lanes[: len(members), ..., lane] = members
    return lanes
