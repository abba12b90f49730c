"""The ridge path: one reduction of a matrix, then every penalty and target at linear cost."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.norms import NormSums, add_norms, work_vectors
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
    prefetch,
    rows,
    scatter,
    sqrt,
    vectors,
)
from ridgeless.engine.cpu.tridiagonal import SLOTS, tridiagonalise

_TOGETHER = 4
_PENALTIES, _ONE = rows(_TOGETHER), rows(1)


class Path(NamedTuple):
    """A ridge path's settings, scratch space and outputs."""

    penalties: np.ndarray  # (padded penalties, LANES), the smallest first
    tolerance: float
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
) -> Path:
    zeros = partial(aligned_zeros, dtype=outputs[0].dtype)
    padded = zeros(-(-len(penalties) // _TOGETHER) * _TOGETHER)
    padded[:] = penalties[-1]
    padded[: len(penalties)] = penalties[:, None]
    width = (len(outputs[0]) + 2) // 2 * 2
    own = max(SLOTS, _TOGETHER) * order + 2 * _TOGETHER
    kept = 2 * order + (order + 1) * len(penalties) + _TOGETHER
    work = zeros(kept + max(own, work_vectors(order, len(penalties))))
    matrix = zeros(order * (order + 1) // 2)
    (forecasts, norms, margins), right_sides = outputs, zeros(order, width)
    return Path(padded, tolerance, matrix, right_sides, work, forecasts, norms, margins, norm_sums)


@inlined
def _margin(
    diagonal: Pointer,
    beside: Pointer,
    order: int,
    graded: bool,
    size: Stack,
    path: Path,
    out: Pointer,
) -> None:
    """The least pivot after a shift that fails if rounding could reach the answer."""
    if is_single(size):
        squares = filled(diagonal, 1, 0.0)
        for i in range(order - graded):
            squares += diagonal[i] * diagonal[i] + 2.0 * beside[i] * beside[i]
        size += sqrt(squares)
    else:
        for i in range(order - graded):
            size += diagonal[i]
    shift = vectors(path.penalties)[0] - path.tolerance * size
    scatter(out, _ONE, 0, shift)
    settled = True
    for lane in range(lanes(out)):
        settled &= out[lane] > 0
    if not settled:
        least = pivot = filled(diagonal, 1, np.inf)
        for i in range(order):
            pivot = diagonal[i] * (1 - path.tolerance) + shift - beside[i] * beside[i] / pivot
            least = if_greater(least, 0.0, pivot, least)
        scatter(out, _ONE, 0, if_greater(shift, 0.0, shift, least))


@helper
def solve_path(
    path: Path, order: int, dual: bool, mean_share: float, lost: Stack, size: int, time: int
) -> None:
    """Solve `path.matrix` for the windows from `time` on, and store them under `size`.

    In the dual the fitted value of the last row, times `mean_share`, joins the forecast. `lost`
    is the size of any terms that cancelled while the matrix was built.
    """
    targets, sizes, penalties, windows = path.forecasts.shape
    width = path.right_sides.shape[1]
    right_sides, diagonal = vectors(path.right_sides), vectors(path.work)
    beside, inverses = at(diagonal, order), at(diagonal, 2 * order)
    work = at(inverses, (order + 1) * penalties + _TOGETHER)
    for k in range(penalties):
        place = (size * penalties + k) * windows + time
        prefetch(at(numbers(path.forecasts), place))
        prefetch(at(numbers(path.norms), place))
    pivots = (vectors(path.penalties), penalties, inverses)
    tridiagonalise(vectors(path.matrix), order, right_sides, width, diagonal, beside, work, pivots)
    margin = at(numbers(path.margins), size * windows + time)
    _margin(diagonal, beside, order, mean_share != 0, lost, path, margin)
    if len(path.norm_sums.series):
        units, system = (at(right_sides, 1), targets, width), (diagonal, beside, order, dual)
        add_norms(path.norm_sums, units, system, vectors(path.penalties), margin, size, time, work)

    halfway, results, last = work, at(work, _TOGETHER * order), order - 1
    for first in range(0, penalties, _TOGETHER):
        for target in range(targets):
            values = at(right_sides, 1 + target)
            carried = solved = filled(diagonal, _TOGETHER, 0.0)
            link = filled(diagonal, 1, 0.0)
            for i in range(last, -1, -1):
                inverse = gather(at(inverses, i * penalties + first), _PENALTIES, 1)
                solved = (values[i * width] - link * solved) * inverse
                scatter(at(halfway, i * _TOGETHER), _PENALTIES, 1, solved)
                link = beside[i]

            forecast = right_sides[0] * solved
            norm = solved * solved * (diagonal[0] if dual else filled(diagonal, 1, 1.0))
            for i in range(1, order):
                carried = beside[i] * solved
                inverse = gather(at(inverses, i * penalties + first), _PENALTIES, 1)
                solved = gather(at(halfway, i * _TOGETHER), _PENALTIES, 1) - carried * inverse
                forecast += right_sides[i * width] * solved
                norm += solved * (diagonal[i] * solved + 2.0 * carried if dual else solved)
            # This form of the last fitted value cancels for no size of penalty.
            penalty = gather(at(vectors(path.penalties), first), _PENALTIES, 1)
            inverse = gather(at(inverses, last * penalties + first), _PENALTIES, 1)
            fitted = (diagonal[last] * values[last * width] + penalty * carried) * inverse
            forecast += mean_share * fitted

            scatter(results, _PENALTIES, 1, forecast)
            scatter(at(results, _TOGETHER), _PENALTIES, 1, norm)
            for k in range(min(_TOGETHER, penalties - first)):
                place = ((target * sizes + size) * penalties + first + k) * windows + time
                scatter(at(numbers(path.forecasts), place), _ONE, 0, results[k])
                scatter(at(numbers(path.norms), place), _ONE, 0, results[_TOGETHER + k])
