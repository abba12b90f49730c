"""Ridge solvers for a block's Gram matrix, of which only the lower triangle is read.

Narrow blocks use `GramPath`. For wide ones `eigh` would cost more than all the rest, so they take
a Cholesky factor for each penalty. NumPy lacks those routines, so its arrays go to SciPy.
"""

import math
from functools import cached_property

import numpy as np
from scipy import linalg

from ridgeless.engine.arrays import Array, cast, namespace
from ridgeless.engine.deep.device import identity
from ridgeless.engine.gram_path import GramPath
from ridgeless.engine.weights import draw_keys, normal_weights

NARROW = 512
_MOST_FACTORS = 5
# A sketched leverage has a relative error of at most sqrt(2 / _PROBES).
_PROBES = 64
# Above this mean leverage, that error would show in the outputs.
_LARGEST_MEAN_LEVERAGE = 0.35
_LARGEST_SKETCHED_LEVERAGE = 0.8


def add_gram(gram: Array, rows: Array) -> None:
    """Add `rows' rows` to the lower triangle of `gram`, at least."""
    if isinstance(gram, np.ndarray) and len(gram) > NARROW:
        syrk = linalg.get_blas_funcs("syrk", (gram,))
        syrk(1.0, rows.T, beta=1.0, c=gram.T, overwrite_c=True)
    else:
        gram += rows.T @ rows


def solver_for(gram: Array, penalties: np.ndarray) -> "Eigen | Cholesky":
    """For rising, positive penalties."""
    if len(gram) > NARROW and len(penalties) <= _MOST_FACTORS:
        factors = [_factor(gram, float(penalty)) for penalty in penalties]
        if all(factor is not None for factor in factors):
            return Cholesky(factors, penalties)
    return Eigen(gram, penalties)


class Eigen:
    def __init__(self, gram: Array, penalties: np.ndarray) -> None:
        gram = cast(gram, "float64")
        # With the least penalty added first, empty directions still count toward leverages.
        self._path = GramPath(gram + float(penalties[0]) * identity(gram))
        self._penalties = penalties - penalties[0]

    def coefficients(self, moments: Array) -> Array:
        """(columns, penalties, targets), in float64."""
        return self._path.coefficients(cast(moments, "float64"), self._penalties)

    def leverages(self, rows: Array, means: Array, count: int) -> Array:
        """(rows, penalties), for `rows - means` among the `count` rows of the Gram matrix."""
        return self._path.leverages(rows - means, self._penalties)

    def inverse_diagonals(self) -> Array:
        """(order, penalties): the diagonal of each penalised matrix's inverse."""
        return self._path.leverages(identity(self._path.vectors), self._penalties)


class Cholesky:
    def __init__(self, factors: list[Array], penalties: np.ndarray) -> None:
        self._factors, self._penalties = factors, penalties

    def coefficients(self, moments: Array) -> Array:
        moments = cast(moments, self._factors[0].dtype)
        solved = [_divide(f, _divide(f, moments), transposed=True) for f in self._factors]
        return cast(namespace(moments).stack(solved, 1), "float64")

    def leverages(self, rows: Array, means: Array, count: int) -> Array:
        """The squared length of each `L^-1 row`. Small ones come from a few projections."""
        is_sketched = self._total_leverage <= _LARGEST_MEAN_LEVERAGE * count
        roots = self._sketches if is_sketched else self._roots
        lengths = [((rows @ root - means @ root) ** 2).sum(1) for root in roots]
        leverages = namespace(rows).stack(lengths, 1)
        return leverages.clip(max=_LARGEST_SKETCHED_LEVERAGE) if is_sketched else leverages

    def inverse_diagonals(self) -> Array:
        xp = namespace(self._factors[0])
        return xp.stack([xp.einsum("ij,ij->i", root, root) for root in self._roots], 1)

    @cached_property
    def _total_leverage(self) -> float:
        inverse_trace = float((self._sketches[0] ** 2).sum())
        return len(self._factors[0]) - self._penalties[0] * inverse_trace

    @cached_property
    def _sketches(self) -> list[Array]:
        first = self._factors[0]
        signs = np.sign(normal_weights(draw_keys(0, [0], _PROBES), 0, len(first))[0])
        probes = namespace(first).asarray(signs, dtype=first.dtype, device=first.device)
        return [_divide(f, probes, transposed=True) / math.sqrt(_PROBES) for f in self._factors]

    @cached_property
    def _roots(self) -> list[Array]:
        """Each `L'^-1`."""
        if not isinstance(self._factors[0], np.ndarray):
            return [_divide(f, identity(f), transposed=True) for f in self._factors]
        trtri = linalg.get_lapack_funcs("trtri", self._factors[:1])
        return [trtri(factor.T)[0] for factor in self._factors]


def _factor(gram: Array, penalty: float) -> Array | None:
    """L with `LL' = gram + penalty I`, or None if rounding outweighs the penalty."""
    xp = namespace(gram)
    matrix = xp.asarray(gram, copy=True)
    diagonal = xp.arange(len(gram), device=gram.device)
    matrix[diagonal, diagonal] += penalty
    if xp is np:
        potrf = linalg.get_lapack_funcs("potrf", (matrix,))
        upper, status = potrf(matrix.T, overwrite_a=True)
        factor = upper.T
    else:
        factor, status = xp.linalg.cholesky_ex(matrix)
    return None if status else factor


def _divide(factor: Array, right: Array, transposed: bool = False) -> Array:
    if isinstance(factor, np.ndarray):
        return linalg.solve_triangular(factor.T, right, int(not transposed), check_finite=False)
    solve = namespace(factor).linalg.solve_triangular
    return solve(factor.T if transposed else factor, right, upper=transposed)
