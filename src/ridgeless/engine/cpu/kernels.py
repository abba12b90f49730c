"""The compiled entry points. Lanes hold consecutive windows; a "group" is `LANES` of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from ridgeless.engine.cpu.compiling import SOURCES, helper, kernel
from ridgeless.engine.cpu.features import FOURIER, fill_features
from ridgeless.engine.cpu.gram import DEPTH, add_panel, pack, triangle
from ridgeless.engine.cpu.path import Path, solve_path
from ridgeless.engine.cpu.simd import LANES, Pointer, at, full, numbers, vectors

GIVEN = -1  # The activation code for inputs that are the columns themselves.


class Stretch(NamedTuple):
    """Consecutive windows of one draw."""

    window: int
    rescale: bool
    intercept: bool
    sizes: np.ndarray
    first_window: int  # where the stretch starts in the outputs
    targets: np.ndarray  # (groups, window, targets, LANES), reflected
    panel: np.ndarray  # (window + 1, DEPTH, LANES) of scratch space


class Block(NamedTuple):
    """Features `start` to `stop`, as inputs (predictors, time) and weights (units, predictors)."""

    start: int
    stop: int
    activation: int
    inputs: np.ndarray
    weights: np.ndarray
    columns: np.ndarray  # (features, time) of scratch space, sized to stay in cache


@helper
def _solve_dual(stretch: Stretch, path: Path, gram: Pointer, group: int, size: int) -> None:
    window, width = stretch.window, path.passengers.shape[1]
    order, count = window - stretch.intercept, stretch.targets.shape[2]
    matrix, passengers = vectors(path.matrix), vectors(path.passengers)
    targets = at(vectors(stretch.targets), group * window * count)
    for cell in range(triangle(order)):
        matrix[cell] = gram[cell]
    for i in range(order):
        passengers[i * width] = gram[triangle(window) + i]
        for k in range(count):
            passengers[i * width + 1 + k] = targets[i * count + k]
    mean_share = 0.0 if stretch.intercept else 1 / math.sqrt(window)
    solve_path(path, order, True, mean_share, size, stretch.first_window + group * LANES)


@helper
def _grow_and_solve(
    stretch: Stretch, path: Path, grams: np.ndarray, block: Block, first_size: int
) -> None:
    window, sizes, panel = stretch.window, stretch.sizes, vectors(stretch.panel)
    predictors, times = block.inputs.shape
    step, length = block.columns.shape
    groups_at_once = (length - window) // LANES
    per_unit = 2 if block.activation == FOURIER else 1
    for first_group in range(0, len(grams), groups_at_once):
        inputs = at(numbers(block.inputs), first_group * LANES)
        next_size = first_size
        # An empty block still passes once, to solve a size that the matrices have reached.
        for start in range(block.start, max(block.stop, block.start + 1), step):
            stop = min(start + step, block.stop)
            columns, stride = at(inputs, (start - block.start) * times), times
            if block.activation != GIVEN:
                columns, stride = numbers(block.columns), length
                weights = at(numbers(block.weights), (start - block.start) // per_unit * predictors)
                units = (stop - start + per_unit - 1) // per_unit
                fill_features(
                    columns, length, inputs, times, predictors, weights, units, block.activation
                )
            size = next_size
            for group in range(first_group, min(first_group + groups_at_once, len(grams))):
                gram = at(vectors(grams), group * grams.shape[1])
                done, size = start, next_size
                while True:
                    if size < len(sizes) and sizes[size] == done:
                        _solve_dual(stretch, path, gram, group, size)
                        size += 1
                    if done == stop:
                        break
                    count = min(DEPTH, stop - done)
                    if size < len(sizes):
                        count = min(count, sizes[size] - done)
                    source = at(columns, (done - start) * stride + (group - first_group) * LANES)
                    pack(panel, DEPTH, source, stride, count, window, stretch.rescale)
                    add_panel(gram, panel, window + 1, count)
                    done += count
            next_size = size


@helper
def _solve_primal(
    stretch: Stretch, path: Path, columns: np.ndarray, scratch: np.ndarray, n_sizes: int
) -> None:
    window, width = stretch.window, path.passengers.shape[1]
    n_rows, count = window - stretch.intercept, stretch.targets.shape[2]
    largest, (stride, times) = stretch.sizes[n_sizes - 1], columns.shape
    panel, matrix = vectors(stretch.panel), vectors(path.matrix)
    design = vectors(scratch)
    cross = at(design, (window + 1) * stride)
    projected, passengers = at(cross, triangle(largest)), vectors(path.passengers)
    mean_share = 0.0 if stretch.intercept else 1 / math.sqrt(window)
    for group in range(len(stretch.targets)):
        source = at(numbers(columns), group * LANES)
        pack(design, stride, source, times, largest, window, stretch.rescale)
        for cell in range(triangle(largest) + largest * width):
            cross[cell] = full(1, 0.0)
        for top in range(0, n_rows, DEPTH):
            depth = min(DEPTH, n_rows - top)
            for i in range(depth):
                for j in range(largest):
                    panel[j * DEPTH + i] = design[(top + i) * stride + j]
            add_panel(cross, panel, largest, depth)
        targets = at(vectors(stretch.targets), group * window * count)
        for i in range(n_rows):
            for j in range(largest):
                for k in range(count):
                    projected[j * width + 1 + k] += design[i * stride + j] * targets[i * count + k]
        for j in range(largest):
            mean = mean_share * design[(window - 1) * stride + j]
            projected[j * width] = design[window * stride + j] + mean
        for size in range(n_sizes):
            order = stretch.sizes[size]
            for cell in range(triangle(order)):
                matrix[cell] = cross[cell]
            for cell in range(order * width):
                passengers[cell] = projected[cell]
            solve_path(path, order, False, 0.0, size, stretch.first_window + group * LANES)


def _entry_points(sources: int) -> tuple[Any, Any]:
    def make_features(block: Block) -> int:
        """Fill all of `block.columns`."""
        predictors, times = block.inputs.shape
        columns, inputs = numbers(block.columns), numbers(block.inputs)
        weights, units = numbers(block.weights), len(block.weights)
        length = block.columns.shape[1]
        fill_features(columns, length, inputs, times, predictors, weights, units, block.activation)
        return sources

    def fit(
        stretch: Stretch, path: Path, state: np.ndarray, block: Block, size: int, dual: bool
    ) -> int:
        """Dual: add a block to the Gram matrices `state`, solving from size number `size` on.

        Primal: solve the first `size` sizes of `block.columns`, with `state` as scratch space.
        """
        if dual:
            _grow_and_solve(stretch, path, state, block, size)
        else:
            _solve_primal(stretch, path, block.columns, state, size)
        return sources

    return kernel(make_features), kernel(fit)


make_features, fit = _entry_points(SOURCES)
