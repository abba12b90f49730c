"""The compiled entry points. Lanes hold consecutive windows; a "group" is a vector of them."""

from typing import Any, NamedTuple

import numpy as np

from ridgeless.engine.cpu.band import add_to_band, cut_gram
from ridgeless.engine.cpu.compiling import SOURCES, inlined, kernel
from ridgeless.engine.cpu.features import FOURIER, fill_features
from ridgeless.engine.cpu.gram import DEPTH, LEAST_ORDER, add_panel, pack, triangle
from ridgeless.engine.cpu.lanczos import LEAST_COMPLEXITY
from ridgeless.engine.cpu.path import Path, last_floor, solve_by_lanczos, solve_path
from ridgeless.engine.cpu.simd import (
    LANES,
    Pointer,
    Stack,
    at,
    filled,
    if_greater,
    lanes,
    numbers,
    positive_lanes,
    vectors,
)
from ridgeless.engine.cpu.sliding import Slider, slide
from ridgeless.engine.windows import sensitivity

GIVEN = -1  # The activation code for inputs that are the columns themselves.

_sensitivity = inlined(sensitivity)


class Stretch(NamedTuple):
    """Consecutive windows of one draw. See `Problem` for the first five fields."""

    window: int
    span: int
    order: int
    mean_share: float
    rescale: bool
    sizes: np.ndarray
    first_window: int  # where the stretch starts in the outputs
    targets: np.ndarray  # (groups, window, targets, LANES), reflected
    panel: np.ndarray  # (rows, DEPTH, LANES) of scratch space
    noise: np.ndarray  # (groups, LANES): see `precision.feature_noise`. Zero in float64.
    floors: np.ndarray | None  # (groups, LANES): see `lanczos`. None in float64.


class Block(NamedTuple):
    """Features `start` to `stop`, as inputs (predictors, time) and weights (units, predictors)."""

    start: int
    stop: int
    activation: int
    inputs: np.ndarray
    weights: np.ndarray
    columns: np.ndarray  # (features, time) of scratch space, sized to stay in cache


@inlined
def _solve_dual(
    stretch: Stretch,
    path: Path,
    gram: Pointer,
    lost: Stack,
    group: int,
    size: int,
    floors: np.ndarray | None,
) -> None:
    """`floors` is the stretch's. Numba compiles nothing that depends on an argument of None."""
    window, width, count = stretch.window, path.right_sides.shape[1], stretch.targets.shape[2]
    matrix, right_sides = vectors(path.matrix), vectors(path.right_sides)
    targets = at(vectors(stretch.targets), group * window * count)
    time = stretch.first_window + group * lanes(gram)
    mean_square, test_square = gram[triangle(window) - 1], gram[triangle(window + 1) - 1]
    magnified = _sensitivity(mean_square, test_square, window, stretch.sizes[size])
    lost += vectors(stretch.noise)[group] * magnified
    order, share, solved = stretch.order, stretch.mean_share, filled(gram, 1, 0.0)
    iterates = count == 1 and stretch.sizes[size] >= LEAST_COMPLEXITY * window
    if floors is not None and iterates:
        sides, floor = (at(gram, triangle(window)), targets), vectors(floors)[group]
        solved = solve_by_lanczos(path, gram, order, sides, share, lost, floor, size, time)
        if positive_lanes(solved) == lanes(gram):
            return
    for cell in range(triangle(order)):
        matrix[cell] = gram[cell]
    for i in range(stretch.order):
        right_sides[i * width] = gram[triangle(window) + i]
        for k in range(count):
            right_sides[i * width + 1 + k] = targets[i * count + k]
    solve_path(path, order, np.bool_(True), share, lost, solved, size, time)
    if floors is not None and iterates:
        floor = vectors(floors)[group]
        vectors(floors)[group] = if_greater(solved, 0.0, floor, last_floor(path, order))


@inlined
def _end_of_step(sizes: np.ndarray, size: int, most: int, end: int, per_unit: int) -> int:
    """The last of the sizes still to solve that ends a unit by `most`, so that panels are full."""
    stop = most
    while most < end and size < len(sizes) and sizes[size] <= most:
        if sizes[size] % per_unit == 0:
            stop = sizes[size]
        size += 1
    return stop


def _entry_points(sources: int) -> tuple[Any, ...]:
    def make_features(block: Block) -> int:
        """Fill `block.columns` with all the block's units."""
        predictors, times = block.inputs.shape
        columns, inputs = numbers(block.columns), numbers(block.inputs)
        weights, units = numbers(block.weights), len(block.weights)
        length = block.columns.shape[1]
        fill_features(columns, length, inputs, times, predictors, weights, units, block.activation)
        return sources

    def grow_and_solve(
        stretch: Stretch, path: Path, grams: np.ndarray, block: Block, first_size: int
    ) -> int:
        """Add a block to `grams` (groups, cells, LANES), solving each size as it is reached."""
        window, span, sizes = stretch.window, stretch.span, stretch.sizes
        panel, (predictors, times) = vectors(stretch.panel), block.inputs.shape
        step, length = block.columns.shape
        groups_at_once, activation = (length - span) // lanes(panel), block.activation
        per_unit = 2 if activation == FOURIER else 1
        zero = filled(panel, 1, 0.0)
        origin = block.start // per_unit * per_unit  # A block may begin on a cosine.
        for first_group in range(0, len(grams), groups_at_once):
            inputs, size = at(numbers(block.inputs), first_group * lanes(panel)), first_size
            stop = origin
            while stop < block.stop:
                start, next_size = stop, size
                stop = _end_of_step(
                    sizes, size, min(start + step, block.stop), block.stop, per_unit
                )
                columns, stride = at(inputs, (start - origin) * times), times
                if activation != GIVEN:
                    columns, stride = numbers(block.columns), length
                    unit, units = (start - origin) // per_unit, -((start - stop) // per_unit)
                    weights = at(numbers(block.weights), unit * predictors)
                    fill_features(
                        columns, length, inputs, times, predictors, weights, units, activation
                    )
                for group in range(first_group, min(first_group + groups_at_once, len(grams))):
                    gram = at(vectors(grams), group * grams.shape[1])
                    done, size = max(start, block.start), next_size
                    source = at(
                        columns, (done - start) * stride + (group - first_group) * lanes(panel)
                    )
                    while done < stop:
                        wanted = sizes[size] if size < len(sizes) else stop + 1
                        count = min(DEPTH, stop - done, wanted - done)
                        pack(
                            panel,
                            np.int64(DEPTH),
                            source,
                            stride,
                            count,
                            window,
                            span,
                            stretch.rescale,
                        )
                        add_panel(gram, panel, window + 1, count)
                        done, source = done + count, at(source, count * stride)
                        if done == wanted:
                            _solve_dual(stretch, path, gram, zero, group, size, stretch.floors)
                            size += 1
        return sources

    def solve_primal(
        stretch: Stretch, path: Path, columns: np.ndarray, scratch: np.ndarray, n_sizes: int
    ) -> int:
        """Solve the first `n_sizes` sizes on the side of the columns (features, time)."""
        window, width, count = stretch.window, path.right_sides.shape[1], stretch.targets.shape[2]
        largest, (stride, times) = stretch.sizes[n_sizes - 1], columns.shape
        panel, matrix, design = vectors(stretch.panel), vectors(path.matrix), vectors(scratch)
        cross, cells = at(design, (window + 1) * stride), triangle(max(largest, LEAST_ORDER))
        projected, right_sides, zero = (
            at(cross, cells),
            vectors(path.right_sides),
            filled(panel, 1, 0.0),
        )
        for group in range(len(stretch.targets)):
            source = at(numbers(columns), group * lanes(panel))
            pack(design, stride, source, times, largest, window, stretch.span, stretch.rescale)
            for cell in range(cells + largest * width):
                cross[cell] = zero
            for top in range(0, stretch.order, DEPTH):
                depth = min(DEPTH, stretch.order - top)
                for i in range(depth):
                    for j in range(largest):
                        panel[j * DEPTH + i] = design[(top + i) * stride + j]
                add_panel(cross, panel, largest, depth)
            targets = at(vectors(stretch.targets), group * window * count)
            for i in range(stretch.order):
                for j in range(largest):
                    for k in range(count):
                        product = design[i * stride + j] * targets[i * count + k]
                        projected[j * width + 1 + k] += product
            for j in range(largest):
                mean = stretch.mean_share * design[(window - 1) * stride + j]
                projected[j * width] = design[window * stride + j] + mean
            for size in range(n_sizes):
                order = stretch.sizes[size]
                for cell in range(triangle(order)):
                    matrix[cell] = cross[cell]
                for cell in range(order * width):
                    right_sides[cell] = projected[cell]
                mean_square, test_square = zero, zero
                for j in range(order):
                    mean, test = design[(window - 1) * stride + j], design[window * stride + j]
                    mean_square += mean * mean
                    test_square += test * test
                magnified = _sensitivity(mean_square, test_square, window, order)
                lost = vectors(stretch.noise)[group] * magnified
                time = stretch.first_window + group * lanes(panel)
                solve_path(path, order, np.bool_(False), 0.0, lost, zero, size, time)
        return sources

    def grow_band(band: np.ndarray, columns: np.ndarray, count: int) -> int:
        """Add `count` columns (features, time) to the band (lags, time)."""
        lags, times = band.shape
        add_to_band(numbers(band), lags, times, numbers(columns), columns.shape[1], count)
        return sources

    def solve_band(
        stretch: Stretch, path: Path, band: np.ndarray, scratch: np.ndarray, size: int
    ) -> int:
        """Solve one size. `scratch` holds a Gram matrix."""
        window, gram, sums = stretch.window, vectors(scratch), vectors(stretch.panel)
        for group in range(len(stretch.targets)):
            start = at(numbers(band), group * lanes(gram))
            cut_gram(gram, start, band.shape[1], window, stretch.span, sums)
            lost = gram[triangle(window) - 1]
            _solve_dual(stretch, path, gram, lost, group, size, stretch.floors)
        return sources

    def slide_band(slider: Slider, band: np.ndarray) -> int:
        """Solve one size, as `sliding.slide` does."""
        slide(slider, band)
        return sources

    def solve_given(
        path: Path,
        matrices: np.ndarray,
        given: np.ndarray,
        dual: bool,
        mean_share: float,
        size: int,
        time: int,
    ) -> int:
        """Solve `matrices` (windows, order, order), for `given` (windows, order, width)."""
        count, order, width = given.shape
        matrix, right_sides = numbers(path.matrix), numbers(path.right_sides)
        zero = filled(matrix, 1, 0.0)
        for first in range(0, count, LANES):
            for i in range(order):
                for lane in range(LANES):
                    window = min(first + lane, count - 1)
                    row = at(numbers(matrices), (window * order + i) * order)
                    for j in range(i + 1):
                        matrix[(triangle(i) + j) * LANES + lane] = row[j]
                    for k in range(width):
                        right_sides[(i * width + k) * LANES + lane] = given[window, i, k]
            solve_path(path, order, dual, mean_share, zero, zero, size, time + first)
        return sources

    on_bands = (grow_band, solve_band, slide_band)
    return tuple(map(kernel, (make_features, grow_and_solve, solve_primal, *on_bands, solve_given)))


(make_features, grow_and_solve, solve_primal, grow_band, solve_band, slide_band, solve_given) = (
    _entry_points(SOURCES)
)
