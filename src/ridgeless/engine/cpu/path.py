"""The ridge path: one reduction of a matrix, then every penalty and target at linear cost."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.gram import triangle
from ridgeless.engine.cpu.lanczos import eigenvalue_floor, reduce_partly, steady_fall
from ridgeless.engine.cpu.norms import NormSums, add_norms, work_vectors
from ridgeless.engine.cpu.passes import SLOTS, U, W
from ridgeless.engine.cpu.simd import (
    Pointer,
    Stack,
    aligned_zeros,
    at,
    filled,
    gather,
    if_greater,
    is_single,
    lanes,
    numbers,
    positive_lanes,
    prefetch,
    rows,
    scatter,
    sqrt,
    store_wide,
    vectors,
)
from ridgeless.engine.cpu.tridiagonal import definite, tridiagonalise

_TOGETHER = 4
_PENALTIES = rows(_TOGETHER)
# A norm loses its third digit along eigenvalues below this share of the noise.
_NORM_SHARE = 0.1


class Path(NamedTuple):
    """A ridge path's settings, scratch space and outputs."""

    penalties: np.ndarray  # (padded penalties, LANES), the smallest first
    tolerance: float
    fall: float  # see `lanczos.steady_fall`
    matrix: np.ndarray  # packed; filled by the caller
    right_sides: np.ndarray  # (order, width, LANES): the test row, then targets; filled likewise
    work: np.ndarray
    forecasts: np.ndarray  # (targets, sizes, penalties, windows)
    norms: np.ndarray
    margins: np.ndarray  # (sizes, windows): not positive where the matrix is too near singular
    norm_sums: NormSums  # if it has targets, those of the path must be the window's unit vectors


def new_path(
    order: int,
    penalties: np.ndarray,
    tolerance: float,
    outputs: tuple[np.ndarray, ...],
    norm_sums: NormSums,
    dtype: type,
) -> Path:
    """`dtype` is the precision of the work. The outputs are float64 in either case."""
    zeros = partial(aligned_zeros, dtype=dtype)
    padded = zeros(-(-len(penalties) // _TOGETHER) * _TOGETHER)
    padded[:] = penalties[-1]
    padded[: len(penalties)] = penalties[:, None]
    width = (len(outputs[0]) + 2) // 2 * 2
    own = max(SLOTS, _TOGETHER) * order + 3 * _TOGETHER
    kept = 2 * order + (order + 1) * len(penalties) + _TOGETHER
    work = zeros(kept + max(own, work_vectors(order, len(penalties))))
    matrix = zeros(order * (order + 1) // 2)
    (forecasts, norms, margins), right_sides = outputs, zeros(order, width)
    fall = steady_fall(order)
    return Path(
        padded, tolerance, fall, matrix, right_sides, work, forecasts, norms, margins, norm_sums
    )


@inlined
def _plus_size(total: Stack, diagonal: Pointer, beside: Pointer, order: int) -> Stack:
    """Add a tridiagonal matrix's trace, or in float32 its Frobenius norm."""
    if is_single(total):
        squares = filled(diagonal, 1, 0.0)
        for i in range(order):
            squares += diagonal[i] * diagonal[i] + 2.0 * beside[i] * beside[i]
        return total + sqrt(squares)
    for i in range(order):
        total += diagonal[i]
    return total


@inlined
def _margin(diagonal: Pointer, beside: Pointer, order: int, noise: Stack, path: Path) -> Stack:
    """The least pivot after a shift that fails if rounding could reach the answer."""
    shift = vectors(path.penalties)[0] - noise
    if positive_lanes(shift) == lanes(diagonal):
        return shift
    least = definite(diagonal, beside, order, 1 - path.tolerance, shift)
    return if_greater(shift, 0.0, shift, least)


@inlined
def _scratch(path: Path, order: int) -> tuple[Pointer, Pointer, Pointer, Pointer]:
    """Room for the diagonal, the entries beside it, the pivots' inverses, and other work."""
    diagonal, penalties = vectors(path.work), path.forecasts.shape[2]
    inverses = at(diagonal, 2 * order)
    work = at(inverses, (order + 1) * penalties + _TOGETHER)
    return diagonal, at(diagonal, order), inverses, work


@inlined
def _prefetch_outputs(path: Path, size: int, time: int) -> None:
    _, _, penalties, windows = path.forecasts.shape
    for k in range(penalties):
        place = (size * penalties + k) * windows + time
        prefetch(at(numbers(path.forecasts), place))
        prefetch(at(numbers(path.norms), place))


@inlined
def solve_by_lanczos(
    path: Path,
    gram: Pointer,
    order: int,
    sides: tuple[Pointer, Pointer],
    mean_share: float,
    lost: Stack,
    floor: Stack,
    size: int,
    time: int,
) -> Stack:
    """As `solve_path` in the dual, for `sides` of a test row and one target. `gram` is only read.

    `floor` is under the least eigenvalue. The result is positive in the lanes that it solved.
    """
    (test, targets), mean_row = sides, at(gram, triangle(order - 1))
    diagonal, beside, inverses, work = _scratch(path, order)
    _prefetch_outputs(path, size, time)
    for j in range(order):
        work[j * SLOTS + U] = targets[j]
        work[j * SLOTS + W] = test[j] + mean_share * mean_row[j]
        lost += gram[triangle(j) + j]
    penalties, right_sides = vectors(path.penalties), vectors(path.right_sides)
    # This is the test of `_margin`, with the trace as a bound on the norm.
    noise = path.tolerance * lost
    safety = floor + penalties[0] - noise
    if not positive_lanes(safety):
        return safety
    pivots = (penalties, path.forecasts.shape[2], inverses)
    first, margin = reduce_partly(
        gram, order, right_sides, diagonal, beside, work, pivots, safety, path.fall
    )
    if positive_lanes(margin):
        checks = (margin, noise, filled(work, 1, 0.0))
        _substitute(path, first, order, np.bool_(True), 0.0, checks, size, time)
    return margin


@inlined
def last_floor(path: Path, order: int) -> Stack:
    """A floor under the least eigenvalue of the matrix that `solve_path` has just solved."""
    diagonal, beside, _, _ = _scratch(path, order)
    return eigenvalue_floor(diagonal, beside, order)


@helper
def solve_path(
    path: Path,
    order: int,
    dual: bool,
    mean_share: float,
    lost: Stack,
    kept: Stack,
    size: int,
    time: int,
) -> None:
    """Solve `path.matrix` for the windows from `time` on, and store them under `size`.

    In the dual the fitted value of the last row, times `mean_share`, joins the forecast. `lost`
    is the size of any terms that cancelled while the matrix was built. Lanes where `kept` is
    positive keep the results that they have.
    """
    targets, _, penalties, _ = path.forecasts.shape
    width, right_sides = path.right_sides.shape[1], vectors(path.right_sides)
    diagonal, beside, inverses, work = _scratch(path, order)
    _prefetch_outputs(path, size, time)
    pivots = (vectors(path.penalties), penalties, inverses)
    tridiagonalise(vectors(path.matrix), order, right_sides, width, diagonal, beside, work, pivots)
    # The mean row may dwarf the others, at no cost in accuracy.
    noise = path.tolerance * _plus_size(lost, diagonal, beside, order - (mean_share != 0))
    margin = _margin(diagonal, beside, order, noise, path)
    if len(path.norm_sums.series):
        units, system = (at(right_sides, 1), targets, width), (diagonal, beside, order, dual)
        add_norms(path.norm_sums, units, system, vectors(path.penalties), margin, size, time, work)
    _substitute(path, np.int64(0), order, dual, mean_share, (margin, noise, kept), size, time)


@inlined
def _substitute(
    path: Path,
    top: int,
    order: int,
    dual: bool,
    mean_share: float,
    checks: tuple[Stack, Stack, Stack],
    size: int,
    time: int,
) -> None:
    """Solve the tridiagonal system of the rows from `top` on, for each penalty and target.

    `checks` holds the margin so far, the eigenvalue below which rounding matters, and `kept`.
    """
    margin, noise, kept = checks
    targets, sizes, penalties, windows = path.forecasts.shape
    width, right_sides = path.right_sides.shape[1], vectors(path.right_sides)
    diagonal, beside, inverses, halfway = _scratch(path, order)
    results, last = at(halfway, _TOGETHER * order), order - 1
    for first in range(0, penalties, _TOGETHER):
        for target in range(targets):
            values = at(right_sides, 1 + target)
            solved = filled(diagonal, _TOGETHER, 0.0)
            link = filled(diagonal, 1, 0.0)
            for i in range(last, top - 1, -1):
                inverse = gather(at(inverses, i * penalties + first), _PENALTIES, 1)
                solved = (values[i * width] - link * solved) * inverse
                scatter(at(halfway, i * _TOGETHER), _PENALTIES, 1, solved)
                link = beside[i]

            carried = solved = forecast = norm = squares = filled(diagonal, _TOGETHER, 0.0)
            for i in range(top, order):
                carried = beside[i] * solved
                inverse = gather(at(inverses, i * penalties + first), _PENALTIES, 1)
                solved = gather(at(halfway, i * _TOGETHER), _PENALTIES, 1) - carried * inverse
                forecast += right_sides[i * width] * solved
                norm += solved * (diagonal[i] * solved + 2.0 * carried if dual else solved)
                squares += solved * solved
            # This form of the last fitted value cancels for no size of penalty.
            penalty = gather(at(vectors(path.penalties), first), _PENALTIES, 1)
            inverse = gather(at(inverses, last * penalties + first), _PENALTIES, 1)
            fitted = (diagonal[last] * values[last * width] + penalty * carried) * inverse
            forecast += mean_share * fitted

            scatter(results, _PENALTIES, 1, forecast)
            scatter(at(results, _TOGETHER), _PENALTIES, 1, norm)
            # Repeated rows leave a direction that only the penalty holds. The forecast ignores
            # it, but the solution is huge there, and in float32 its rounding can swamp the norm.
            scatter(at(results, 2 * _TOGETHER), _PENALTIES, 1, _NORM_SHARE * noise * squares - norm)
            for k in range(min(_TOGETHER, penalties - first)):
                place = ((target * sizes + size) * penalties + first + k) * windows + time
                store_wide(at(numbers(path.forecasts), place), results[k], kept)
                store_wide(at(numbers(path.norms), place), results[_TOGETHER + k], kept)
                if is_single(margin) and dual:
                    margin = if_greater(results[2 * _TOGETHER + k], 0.0, 0.0, margin)
    store_wide(at(numbers(path.margins), size * windows + time), margin, kept)
