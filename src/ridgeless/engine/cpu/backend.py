"""Lays one draw out for the compiled kernels."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ridgeless.engine.arrays import round_up, split
from ridgeless.engine.cpu import kernels
from ridgeless.engine.cpu.features import ACTIVATION_CODES, ROW_MULTIPLE
from ridgeless.engine.cpu.gram import DEPTH, PACKED_TOGETHER
from ridgeless.engine.cpu.path import Path, new_path
from ridgeless.engine.cpu.simd import LANES, aligned_zeros
from ridgeless.engine.problem import GivenColumns, Problem, RandomFeatures
from ridgeless.engine.sweep import WINDOW_MULTIPLE, Fits

_STRETCH_VALUES = 1 << 19
# Bounds the memory of the weights, and the wait after Ctrl-C.
_FEATURES_PER_CALL = 256 * DEPTH
# Gram cells of the windows that share one pass over fresh features, all in the second-level cache.
_CACHED_CELLS = 28_000


def new_fits(problem: Problem) -> Fits:
    sizes, windows = len(problem.sizes), round_up(problem.windows, WINDOW_MULTIPLE)
    shape = (1, problem.outputs, sizes, len(problem.ridge), windows)
    return Fits(np.empty(shape), np.empty(shape), np.empty((1, sizes, windows)))


def longest_stretch(problem: Problem) -> int:
    values_per_window = (problem.window + 2) * (problem.window // 2 + 1 + problem.outputs)
    return max(_STRETCH_VALUES // values_per_window, WINDOW_MULTIPLE)


class CpuBackend:
    """See `sweep.Backend`. `pause` is called between kernels, and may raise to stop the work."""

    def __init__(self, problem: Problem, draw: int, pause: Callable[[], None] = lambda: None):
        self.problem = problem
        self.draws = [draw]
        self.longest_stretch = longest_stretch(problem)
        self._pause = pause
        self._cells = (problem.window + 1) * (problem.window + 2) // 2

    def place(self, array: np.ndarray) -> np.ndarray:
        return array

    def columns(self, member: int, windows: range, features: range) -> np.ndarray:
        return self._padded_columns(windows, features)[: len(features)]

    def fit(self, windows: range, targets: np.ndarray, fits: Fits) -> None:
        problem, narrow = self.problem, self.problem.narrow_sizes
        stretch, path = self._stretch(windows, targets, problem.sizes), self._path(fits)
        if narrow:
            columns = self._padded_columns(windows, range(problem.sizes[narrow - 1]))
            width = path.passengers.shape[1]
            scratch = aligned_zeros(1, self._cells + (problem.window + 1 + width) * len(columns))
            block = kernels.Block(0, 0, kernels.GIVEN, columns, columns, columns)
            kernels.fit(stretch, path, scratch, block, narrow, False)
        if narrow < len(problem.sizes):
            self._grow(stretch, path, windows, range(problem.sizes[-1]))

    def grams(self, windows: range, features: range) -> np.ndarray:
        order = self.problem.window + 1
        stretch = self._stretch(windows, np.empty((len(windows), 0, order - 1)), sizes=())
        unused = Fits(np.empty((1,) * 5), np.empty((1,) * 5), np.empty((1,) * 3))
        packed = self._grow(stretch, self._path(unused), windows, features)
        cells = packed.swapaxes(1, 2).reshape(-1, self._cells)[: len(windows)]
        row, column = np.tril_indices(order)
        grams = np.empty((len(windows), order, order))
        grams[:, row, column] = grams[:, column, row] = cells
        return grams

    def fit_grams(
        self, windows: range, targets: np.ndarray, grams: np.ndarray, size: int, fits: Fits
    ) -> None:
        packed = _in_lanes(grams[:, *np.tril_indices(self.problem.window + 1)])
        stretch, reached = (
            self._stretch(windows, targets, self.problem.sizes),
            self.problem.sizes[size],
        )
        nothing = np.empty((1, len(packed) * LANES + self.problem.window))
        block = kernels.Block(reached, reached, kernels.GIVEN, nothing, nothing, nothing)
        kernels.fit(stretch, self._path(fits), packed, block, size, True)

    def _grow(
        self, stretch: kernels.Stretch, path: Path, windows: range, features: range
    ) -> np.ndarray:
        window = self.problem.window
        together = split(windows, max(_CACHED_CELLS // self._cells, 64), LANES)[0]
        length = round_up(round_up(len(together), LANES) + window, ROW_MULTIPLE)
        # Long windows take more features between visits to their matrices, which are far away.
        step = DEPTH * min(max(window // 10, 1), 16)
        scratch = _buffer(step + PACKED_TOGETHER, length)[:step]
        grams = aligned_zeros(-(-len(windows) // LANES), self._cells)
        for start in range(features.start, features.stop, _FEATURES_PER_CALL):
            block = range(start, min(start + _FEATURES_PER_CALL, features.stop))
            first_size = int(np.searchsorted(stretch.sizes, max(start + 1, window)))
            kernels.fit(
                stretch, path, grams, self._block(windows, block, scratch), first_size, True
            )
        return grams

    def _stretch(
        self, windows: range, targets: np.ndarray, sizes: tuple[int, ...]
    ) -> kernels.Stretch:
        problem = self.problem
        return kernels.Stretch(
            problem.window,
            problem.rescale,
            problem.intercept,
            np.array(sizes, np.int64),
            windows.start,
            _in_lanes(targets.swapaxes(1, 2)),
            aligned_zeros(problem.window + 1, DEPTH),
        )

    def _path(self, fits: Fits) -> Path:
        outputs = tuple(array[0] for array in fits)
        return new_path(
            self.problem.window, self.problem.penalties, self.problem.tolerance, outputs
        )

    @cached_property
    def _given(self) -> np.ndarray:
        assert isinstance(self.problem.model, GivenColumns)
        return self.problem.model.make(self.problem.inputs, self.draws[0])

    def _block(self, windows: range, features: range, scratch: np.ndarray) -> kernels.Block:
        self._pause()
        model, rows = self.problem.model, slice(windows.start, windows.stop + self.problem.window)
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
        """Columns with the slack, in features and in time, that the kernels read past the end."""
        rows = len(windows) + self.problem.window
        columns = _buffer(len(features) + 2 * PACKED_TOGETHER, round_up(rows + LANES, ROW_MULTIPLE))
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
