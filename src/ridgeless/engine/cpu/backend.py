"""Lays one draw out for the compiled kernels."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from ridgeless.engine.arrays import round_up, split
from ridgeless.engine.backend import STRETCH_MULTIPLE, WINDOW_MULTIPLE, Fits, Systems
from ridgeless.engine.cpu import kernels
from ridgeless.engine.cpu.band import FEATURES_IN_CACHE, LAGS_TOGETHER
from ridgeless.engine.cpu.features import ACTIVATION_CODES, ROW_VECTORS
from ridgeless.engine.cpu.gram import DEPTH, LEAST_ORDER, PACKED_TOGETHER
from ridgeless.engine.cpu.norms import NO_NORM_SUMS, NO_SINGLE_NORM_SUMS, NormSums
from ridgeless.engine.cpu.path import Path, new_path
from ridgeless.engine.cpu.simd import LANES, aligned_zeros, lanes_of
from ridgeless.engine.cpu.sliding import new_slider, slides
from ridgeless.engine.precision import SINGLE_TOLERANCE, feature_noise
from ridgeless.engine.problem import GaussianKernel, GivenColumns, Problem, RandomFeatures

_STRETCH_VALUES = 1 << 19
# Bounds the memory of the weights, and the wait after Ctrl-C.
_FEATURES_PER_CALL = 300 * DEPTH
# A longer sum is kept in float64.
_MOST_SINGLE_BLOCKS = 4
# Gram cells of the windows that share one pass over fresh features, all in the second-level cache.
_CACHED_CELLS = 28_000


def stretch_multiple(problem: Problem) -> int:
    # A factorisation starts at fixed windows, so that threads and later rows change no digit.
    return round_up(2 * problem.span if slides(problem) else 1, STRETCH_MULTIPLE)


def longest_stretch(problem: Problem) -> int:
    if slides(problem):
        return stretch_multiple(problem)
    values_per_window = (problem.window + 2) * (problem.window // 2 + 1 + problem.outputs)
    longest = max(_STRETCH_VALUES // values_per_window, WINDOW_MULTIPLE)
    # A band is shared by its windows only if they outnumber its lags.
    return max(longest, 4 * problem.span) if _is_banded(problem) else longest


def _aligned_results(shape: tuple[int, ...]) -> np.ndarray:
    return aligned_zeros(*shape[:-1], shape[-1] // LANES).reshape(shape)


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
        single: bool = False,
    ):
        self.problem, self.norm_sums = problem, norm_sums
        self.draws: Sequence[int] = [draw]
        self.longest_stretch = longest_stretch(problem)
        self.stretch_multiple = stretch_multiple(problem)
        self._pause = pause
        self._single = single
        self._dtype = np.float32 if single else np.float64
        self._lanes = lanes_of(self._dtype)
        self._is_banded = _is_banded(problem)
        self._slides = slides(problem)
        self._rows = max(problem.window + 1, LEAST_ORDER)
        self._cells = self._rows * (self._rows + 1) // 2

    def like(self, problem: Problem, single: bool) -> "CpuBackend":
        single = single and not self._slides  # Sliding needs float64, and is still the faster.
        norm_sums = NO_SINGLE_NORM_SUMS if single else NO_NORM_SUMS
        part = CpuBackend(problem, self.draws[0], self._pause, norm_sums, single)
        # Fewer sizes must not change the method, or the rounding would depend on other windows.
        part._is_banded, part._slides = self._is_banded, self._slides
        return part

    def new_fits(self) -> Fits:
        problem = self.problem
        windows = round_up(problem.windows, STRETCH_MULTIPLE)
        shape = (1, problem.outputs, len(problem.sizes), len(problem.ridge), windows)
        shapes = (shape, shape, (1, len(problem.sizes), windows))
        return Fits(*map(_aligned_results, shapes))

    def place(self, array: np.ndarray) -> np.ndarray:
        return array

    def columns(self, member: int, windows: range, features: range) -> np.ndarray:
        return self._padded_columns(windows, features)[: len(features)]

    def fit(self, windows: range, targets: np.ndarray, fits: Fits) -> None:
        problem, narrow = self.problem, self.problem.narrow_sizes
        if self._slides:  # It is the faster method from half the window upward.
            narrow = bisect_left(problem.sizes, problem.window // 2)
        stretch = self._stretch(windows, targets, problem.sizes)
        path = self._path(problem.window, fits)
        if narrow:
            columns = self._padded_columns(windows, range(problem.sizes[narrow - 1]))
            width = path.right_sides.shape[1]
            scratch = self._zeros(self._cells + (problem.window + 1 + width) * len(columns))
            kernels.solve_primal(stretch, path, columns, scratch, narrow)
        if self._slides:
            self._slide(windows, narrow, fits)
        elif self._is_banded:
            scratch = self._zeros(self._cells)
            for number, band in self._bands(windows, narrow):
                kernels.solve_band(stretch, path, band, scratch, number)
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
        together = split(windows, max(_CACHED_CELLS // self._cells, 64), self._lanes)[0]
        length = round_up(
            round_up(len(together), self._lanes) + self.problem.span, ROW_VECTORS * self._lanes
        )
        # Long windows take more features between visits to their matrices, which are far away.
        step = DEPTH * min(max(window // 10, 1), 16)
        scratch = self._buffer(step + PACKED_TOGETHER, length)[:step]
        grams = self._zeros(-(-len(windows) // self._lanes), self._cells)
        blocks = split(features, _FEATURES_PER_CALL, step)
        total = (
            np.zeros(grams.shape) if self._single and len(blocks) > _MOST_SINGLE_BLOCKS else None
        )
        for block in blocks:
            first_size = int(np.searchsorted(stretch.sizes, max(block.start + 1, window)))
            inputs = self._block(windows, block, scratch)
            if total is None:
                kernels.grow_and_solve(stretch, path, grams, inputs, first_size)
                continue
            # A block starts from the total only if it has a size to solve.
            start = total.astype(self._dtype) * (stretch.sizes[first_size] <= block.stop)
            grams[...] = start
            kernels.grow_and_solve(stretch, path, grams, inputs, first_size)
            total += grams - start
        return grams

    def _bands(self, windows: range, first_size: int) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each size's number, from `first_size` on, with the band grown to that size."""
        problem, done = self.problem, 0
        lags = round_up(problem.span + 1, LAGS_TOGETHER)
        band = self._buffer(lags, round_up(len(windows), self._lanes) + problem.span)
        for number, size in enumerate(problem.sizes[first_size:], first_size):
            longest = max(_STRETCH_VALUES // band.shape[1], FEATURES_IN_CACHE)
            for block in split(range(done, size), longest, FEATURES_IN_CACHE):
                kernels.grow_band(band, self._padded_columns(windows, block), len(block))
            yield number, band
            done = size

    def _slide(self, windows: range, first_size: int, fits: Fits) -> None:
        slider, times = new_slider(self.problem, windows), slice(windows.start, windows.stop)
        results = slider.results.reshape(2, len(windows), -1)[:, :, : len(self.problem.ridge)]
        for number, band in self._bands(windows, first_size):
            kernels.slide_band(slider, band)
            fits.forecasts[0, 0, number, :, times], fits.norms[0, 0, number, :, times] = results.mT
            fits.margins[0, number, times] = 1.0

    def _stretch(
        self, windows: range, targets: np.ndarray, sizes: tuple[int, ...]
    ) -> kernels.Stretch:
        problem = self.problem
        noise = feature_noise(problem, windows) if self._single else np.zeros(len(windows))
        return kernels.Stretch(
            problem.window,
            problem.span,
            problem.order,
            problem.mean_share,
            problem.rescale,
            np.array(sizes, np.int64),
            windows.start,
            self._in_lanes(targets.swapaxes(1, 2)),
            self._zeros(self._rows, DEPTH),
            self._in_lanes(noise),
            self._in_lanes(np.zeros(len(windows))) if self._single else None,
        )

    def _path(self, order: int, fits: Fits) -> Path:
        problem, outputs = self.problem, tuple(array[0] for array in fits)
        tolerance = SINGLE_TOLERANCE if self._single else problem.tolerance
        return new_path(order, problem.penalties, tolerance, outputs, self.norm_sums, self._dtype)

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
        padded = self._buffer(len(inputs), round_up(len(windows), self._lanes) + scratch.shape[1])
        padded[:, : inputs.shape[1]] = inputs
        weights = model.weights(self.draws, features, len(inputs), self.place)[0]
        weights = weights.astype(self._dtype, copy=False)
        code = ACTIVATION_CODES[model.activation]
        return kernels.Block(features.start, features.stop, code, padded, weights, scratch)

    def _padded_columns(self, windows: range, features: range) -> np.ndarray:
        """Columns with the slack, on every side, that the kernels read but do not use."""
        rows = len(windows) + self.problem.span
        length = round_up(rows + 2 * self._lanes, ROW_VECTORS * self._lanes)
        columns = self._buffer(1 + len(features) + 2 * PACKED_TOGETHER, length)[1:]
        model = self.problem.model
        if isinstance(model, RandomFeatures):
            kernels.make_features(self._block(windows, features, columns))
            return columns[features.start % model.per_unit :]
        given = self._given[windows.start :, features.start : features.stop]
        columns[: len(features), :rows] = given[:rows].T
        return columns

    def _zeros(self, *shape: int) -> np.ndarray:
        return aligned_zeros(*shape, dtype=self._dtype)

    def _buffer(self, rows: int, length: int) -> np.ndarray:
        return self._zeros(rows, -(-length // self._lanes)).reshape(rows, -1)

    def _in_lanes(self, by_window: np.ndarray) -> np.ndarray:
        """(windows, ...) as (groups, ..., lanes), the last group padded with zeros."""
        groups = self._zeros(-(-len(by_window) // self._lanes), *by_window.shape[1:])
        for lane in range(self._lanes):
            members = by_window[lane :: self._lanes]
            groups[: len(members), ..., lane] = members
        return groups
