"""The compiled loops of `RidgeBank`.

Candidate c owns the features from `bounds[c]` up to `bounds[c + 1]`. The candidates' square
matrices lie one after another in one flat array. A tridiagonal matrix is its `diagonal`, and
`beside`, whose entry i joins i - 1 to i and is zero for a candidate's first feature.
"""

import numpy as np
from numba import njit

from ridgeless.engine.adaptive.sample import Array, Floats, Indices
from ridgeless.engine.cpu.compiling import kernel

# Below this a row is zero already, and its reflector would overflow.
_NEGLIGIBLE = 1e-200


@njit(fastmath={"reassoc", "contract"})
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """The sum may be taken in any order, so that it can use vector instructions."""
    total = first.dtype.type(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def centre(features: Floats, shares: Floats, scale: Floats, means: Floats, out: Floats) -> None:
    """Take from each feature (feature, row) its mean under `shares`, and scale its rows."""
    for k in range(len(features)):
        feature = features[k]
        mean = _dot(feature, shares)
        for row in range(len(feature)):
            out[k, row] = (feature[row] - mean) * scale[row]
        means[k] = mean


@kernel
def run_squares(features: Floats, outcome: Floats, runs: Indices, squares: Array) -> None:
    """Each feature's moments with the outcome in each run of rows, as squares about their mean."""
    count = len(runs) - 1
    for k in range(len(features)):
        feature = features[k]
        total = 0.0
        square = 0.0
        for run in range(count):
            moment = 0.0
            for row in range(np.uintp(runs[run]), np.uintp(runs[run + 1])):
                moment += feature[row] * outcome[row]
            total += moment
            square += moment * moment
        squares[k] = square - total * total / count


@kernel
def tridiagonalise(
    matrices: Array, bounds: Indices, diagonal: Array, beside: Array, work: Array
) -> None:
    """Householder's reduction. Row k of each matrix is left holding u, of the reflector I - uu'."""
    corner = 0
    for candidate in range(len(bounds) - 1):
        first = bounds[candidate]
        width = bounds[candidate + 1] - first
        for k in range(width - 1, 0, -1):
            diagonal[first + k] = matrices[corner + k * width + k]
            u = matrices[corner + k * width :][:k]
            square = _dot(u, u)
            length = np.copysign(np.sqrt(square), u[k - 1])
            beside[first + k] = -length
            factor = 1 / np.sqrt(square + length * u[k - 1]) if square > _NEGLIGIBLE else 0.0
            u[k - 1] += length
            for i in range(k):
                u[i] *= factor
            for i in range(k):
                work[i] = _dot(u, matrices[corner + i * width :])
            half = _dot(u, work) / 2
            for i in range(k):
                work[i] -= half * u[i]
            for i in range(k):
                row = matrices[corner + i * width :]
                own_u = u[i]
                own_work = work[i]
                for j in range(k):
                    row[j] -= own_u * work[j] + own_work * u[j]
        diagonal[first] = matrices[corner]
        beside[first] = 0
        corner += width * width


@kernel
def reflect(reflectors: Array, bounds: Indices, values: Array, back: bool) -> None:
    """Turn a value for each feature into the basis of the tridiagonal matrices, or `back`."""
    corner = 0
    for candidate in range(len(bounds) - 1):
        own = values[bounds[candidate] : bounds[candidate + 1]]
        width = len(own)
        for step in range(1, width):
            k = step if back else width - step
            u = reflectors[corner + k * width :][:k]
            along = _dot(u, own)
            for i in range(k):
                own[i] -= along * u[i]
        corner += width * width


@kernel
def solve(
    diagonal: Array,
    beside: Array,
    bounds: Indices,
    penalties: Array,
    moments: Array,
    solutions: Array,
    pivots: Array,
    explained: Array,
) -> None:
    """Solve each tridiagonal matrix plus each of its `penalties` (candidate, strength).

    `solutions` and `pivots` are (feature, strength). `explained` gains each solution's product
    with the moments.
    """
    strengths = penalties.shape[1]
    for candidate in range(len(bounds) - 1):
        first = bounds[candidate]
        stop = bounds[candidate + 1]
        for i in range(first, stop):
            for s in range(strengths):
                pivot = diagonal[i]
                value = moments[i]
                if i > first:
                    multiple = beside[i] / pivots[i - 1, s]
                    pivot -= multiple * beside[i]
                    value -= multiple * solutions[i - 1, s]
                # Only rounding can take a pivot below its penalty.
                pivots[i, s] = max(pivot, 0.0) + penalties[candidate, s]
                solutions[i, s] = value
        for i in range(stop - 1, first - 1, -1):
            for s in range(strengths):
                value = solutions[i, s]
                if i + 1 < stop:
                    value -= beside[i + 1] * solutions[i + 1, s]
                solutions[i, s] = value / pivots[i, s]
                explained[candidate, s] += solutions[i, s] * moments[i]
