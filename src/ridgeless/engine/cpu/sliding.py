"""Long windows without rescaling, solved by sliding one factorisation along the band.

Neighbouring windows then share all but a row and a column of their Gram matrix K. So K plus a
penalty is kept as L D L', and each window appends a row and drops one, in time quadratic in the
window. Here the lanes hold penalties, and rows are not reflected.
"""

from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import round_up
from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.simd import (
    LANES,
    Pointer,
    Stack,
    add_products,
    aligned_zeros,
    at,
    full,
    gather,
    if_greater,
    rows,
    scatter,
    vectors,
)
from ridgeless.engine.problem import Problem, RandomFeatures

# The right-hand sides, and the three numbers of a column in `_drop_first`, are interleaved.
_NEW_ROW, _TARGETS, _SIDES = range(3)
_ENTRY, _KEEP, _GAIN, _TERMS = range(4)
_HEIGHT = 4
_BLOCK, _ALL_SIDES, _TILE = rows(_HEIGHT), rows(_SIDES), rows(_HEIGHT * _SIDES)
_ROW_OF_CELL = tuple((cell // _SIDES, 0) for cell in range(len(_TILE)))
_SIDE_OF_CELL = tuple((cell % _SIDES, 0) for cell in range(len(_TILE)))

# Sliding is the faster method from this many rows for each penalty, or twice that in float32.
_ROWS_PER_PENALTY = 12
# No fit is checked, so the least penalty must be this share of the trace.
_LEAST_PENALTY = 1e-7
# The norm is a difference, which cancels under a larger ridge.
_LARGEST_RIDGE = 1e6


def slides(problem: Problem) -> bool:
    """Whether sliding is both safe and fast. The answer never depends on the data."""
    model = problem.model
    is_fourier = isinstance(model, RandomFeatures) and model.activation == "fourier"
    if not is_fourier or problem.rescale or problem.expanding or problem.outputs > 1:
        return False
    # A sine and its cosine add one to each diagonal entry.
    trace = problem.window * problem.sizes[-1] / 2
    is_safe = problem.penalties[0] > _LEAST_PENALTY * trace and problem.ridge[-1] <= _LARGEST_RIDGE
    shortest = _ROWS_PER_PENALTY * round_up(len(problem.ridge), 4)
    if problem.tries_single:
        shortest *= 2
    return bool(is_safe) and problem.window >= shortest and problem.gap < problem.window // 2


class Slider(NamedTuple):
    """A stretch's targets and scratch space. See `Problem` for the first three fields."""

    window: int
    span: int
    intercept: bool
    targets: np.ndarray  # by row
    penalties: np.ndarray  # (vectors, LANES)
    factor: np.ndarray  # (rows, stride, LANES): L below the diagonal, and D on it
    sides: np.ndarray  # (rows, _SIDES, LANES)
    work: np.ndarray  # (rows, _TERMS, LANES)
    results: np.ndarray  # (2, windows, vectors, LANES): forecasts, then squared norms


def new_slider(problem: Problem, windows: range) -> Slider:
    count, length = -(-len(problem.ridge) // LANES), problem.span + 1
    penalties = aligned_zeros(count)
    penalties[...] = np.resize(problem.penalties, penalties.shape)
    return Slider(
        problem.window,
        problem.span,
        problem.intercept,
        np.nan_to_num(problem.targets[windows.start : windows.stop + problem.span, 0]),
        penalties,
        aligned_zeros(length, length | 1),  # An odd stride spreads the rows over the cache.
        aligned_zeros(length, _SIDES),
        aligned_zeros(length, _TERMS),
        aligned_zeros(2, len(windows), count),
    )


@inlined
def slide(slider: Slider, band: np.ndarray) -> None:
    """Fill `slider.results` from the band (lags, time). An intercept is less the targets' mean."""
    factor, stride = vectors(slider.factor), slider.factor.shape[1]
    sides, work, results = vectors(slider.sides), vectors(slider.work), vectors(slider.results)
    span, (_, windows, count, _) = slider.span, slider.results.shape
    for number in range(count):
        penalty = vectors(slider.penalties)[number]
        for row in range(windows + span):
            first, order = max(row - span, 0), min(row, span)
            for j in range(order):
                sides[j * _SIDES + _NEW_ROW] = full(1, band[order - j, row])
                sides[j * _SIDES + _TARGETS] = full(1, slider.targets[first + j])
            _solve_forward(factor, stride, order, sides)
            _append(factor, stride, order, sides, penalty + band[0, row])
            if row >= span:
                forecast, norm = _fit(slider, first, penalty)
                results[first * count + number] = forecast
                results[(windows + first) * count + number] = norm
                _drop_first(factor, stride, span, work)


@helper
def _solve_forward(factor: Pointer, stride: int, order: int, sides: Pointer) -> None:
    """Multiply the sides by the inverse of L."""
    for bottom in range(order % _HEIGHT, order + 1, _HEIGHT):
        top = max(bottom - _HEIGHT, 0)
        if top:
            sums = gather(at(sides, top * _SIDES), _TILE, 1)
            for j in range(top):
                entries = gather(at(factor, top * stride + j), _ROW_OF_CELL, stride)
                sums -= entries * gather(at(sides, j * _SIDES), _SIDE_OF_CELL, 1)
            scatter(at(sides, top * _SIDES), _TILE, 1, sums)
        for i in range(top, bottom):
            own = gather(at(sides, i * _SIDES), _ALL_SIDES, 1)
            for j in range(top, i):
                own -= factor[i * stride + j] * gather(at(sides, j * _SIDES), _ALL_SIDES, 1)
            scatter(at(sides, i * _SIDES), _ALL_SIDES, 1, own)


@helper
def _append(factor: Pointer, stride: int, order: int, sides: Pointer, pivot: Stack) -> None:
    """Make row `order` of the factor, from its solved side and its diagonal entry."""
    for j in range(order):
        solved = sides[j * _SIDES + _NEW_ROW]
        factor[order * stride + j] = entry = solved / factor[j * stride + j]
        pivot -= entry * solved
    factor[order * stride + order] = pivot


@inlined
def _fit(slider: Slider, first: int, penalty: Stack) -> tuple[Stack, Stack]:
    """The forecast of the factor's last row from the window's rows, and the squared norm."""
    factor, stride, window = vectors(slider.factor), slider.factor.shape[1], slider.window
    sides, weights = vectors(slider.sides), vectors(slider.work)
    forecast = form = squares = zero = full(1, 0.0)
    if slider.intercept:
        forecast = _remove_intercept(factor, stride, window, sides, vectors(slider.work))
        for j in range(window):
            forecast -= slider.targets[first + j] / window
    for j in range(window):
        solved = sides[j * _SIDES + _TARGETS]
        weights[j] = solved / factor[j * stride + j]
        forecast += weights[j] * sides[j * _SIDES + _NEW_ROW]
        form += weights[j] * solved
    _solve_backward(factor, stride, window, weights)
    for j in range(window):
        squares += weights[j] * weights[j]
    norm = form - penalty * squares
    return forecast, if_greater(norm, 0.0, norm, zero)


@helper
def _remove_intercept(
    factor: Pointer, stride: int, order: int, sides: Pointer, ones: Pointer
) -> Stack:
    """Return the unpenalised intercept, and take it out of the solved targets."""
    for j in range(order * _SIDES):
        ones[j] = full(1, 1.0)
    _solve_forward(factor, stride, order, ones)
    with_targets = with_ones = full(1, 0.0)
    for j in range(order):
        share = ones[j * _SIDES] / factor[j * stride + j]
        with_targets += share * sides[j * _SIDES + _TARGETS]
        with_ones += share * ones[j * _SIDES]
    intercept = with_targets / with_ones
    for j in range(order):
        sides[j * _SIDES + _TARGETS] -= intercept * ones[j * _SIDES]
    return intercept


@helper
def _solve_backward(factor: Pointer, stride: int, order: int, side: Pointer) -> None:
    """Multiply a side by the inverse of L transposed."""
    for bottom in range(order, 0, -_HEIGHT):
        top = max(bottom - _HEIGHT, 0)
        for i in range(bottom - 1, top, -1):
            for j in range(top, i):
                side[j] -= factor[i * stride + j] * side[i]
        if top:
            negated = 0.0 - gather(at(side, top), _BLOCK, 1)
            for j in range(top):
                entries = gather(at(factor, top * stride + j), _BLOCK, stride)
                side[j] = add_products(side[j], entries, negated)


@helper
def _drop_first(factor: Pointer, stride: int, order: int, work: Pointer) -> None:
    """Leave the factor of rows 1 to `order` in the place of rows 0 to `order - 1`.

    The first column joins the others as a positive update of rank one, which is stable (Fletcher
    and Powell 1974). `rest` is what earlier columns have left of a row's entry in it.
    """
    old, weight = at(factor, stride + 1), factor[0]
    for bottom in range(order % _HEIGHT, order + 1, _HEIGHT):
        top = max(bottom - _HEIGHT, 0)
        if top:
            rests = gather(at(old, top * stride - 1), _BLOCK, stride)
            for j in range(top):
                entries = gather(at(old, top * stride + j), _BLOCK, stride)
                entries, rests = _update(entries, rests, at(work, j * _TERMS))
                scatter(at(factor, top * stride + j), _BLOCK, stride, entries)
            scatter(at(work, top * _TERMS + _ENTRY), _BLOCK, _TERMS, rests)
        for i in range(top, bottom):
            own = at(work, i * _TERMS)
            rest = own[_ENTRY] if top else old[i * stride - 1]
            for j in range(top, i):
                entry, rest = _update(old[i * stride + j], rest, at(work, j * _TERMS))
                factor[i * stride + j] = entry
            pivot = old[i * stride + i]
            factor[i * stride + i] = grown = pivot + weight * rest * rest
            inverse = 1.0 / grown
            own[_ENTRY], own[_KEEP], own[_GAIN] = rest, pivot * inverse, weight * rest * inverse
            weight *= own[_KEEP]


@inlined
def _update(entries: Stack, rests: Stack, column: Pointer) -> tuple[Stack, Stack]:
    return entries * column[_KEEP] + rests * column[_GAIN], rests - entries * column[_ENTRY]
