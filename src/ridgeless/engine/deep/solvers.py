"""Ridge solvers for a block's Gram matrix, of which only the lower triangle is read.

Narrow blocks use `GramPath`. For wide ones `eigh` would cost more than all the rest, so they take
a Cholesky factor for each penalty.
"""

import math
from functools import cached_property

import numpy as np
from scipy import linalg

from ridgeless.engine.arrays import Array, cast, identity, namespace
from ridgeless.engine.factorise import Cholesky, GramPath, factorise, penalised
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


def solver_for(gram: Array, penalties: np.ndarray) -> "EigenSolver | CholeskySolver":
    """The cheaper solver for these rising, positive penalties."""
    if len(gram) > NARROW and len(penalties) <= _MOST_FACTORS:
        attempts = (factorise(gram, float(penalty)) for penalty in penalties)
        factors = [factor for factor in attempts if factor is not None]
        if len(factors) == len(penalties):
            return CholeskySolver(factors, penalties)
    return EigenSolver(gram, penalties)


class EigenSolver:
    """Every penalty from one eigendecomposition."""

    def __init__(self, gram: Array, penalties: np.ndarray) -> None:
        gram = cast(gram, "float64")
        # With the least penalty added first, empty directions still count toward leverages.
        self._path = GramPath(penalised(gram, float(penalties[0])))
        self._penalties = penalties - penalties[0]

    def coefficients(self, moments: Array) -> Array:
        """The solutions (columns, penalties, targets), in float64."""
        return self._path.coefficients(cast(moments, "float64"), self._penalties)

    def leverages(self, rows: Array, means: Array, count: int) -> Array:
        """The leverages (rows, penalties) of `rows - means` among the matrix's `count` rows."""
        return self._path.leverages(rows - means, self._penalties)

    def inverse_diagonals(self) -> Array:
        """The diagonal of each penalised matrix's inverse: (order, penalties)."""
        return self._path.leverages(identity(self._path.vectors), self._penalties)


class CholeskySolver:
    """A Cholesky factor for each penalty."""

    def __init__(self, factors: list[Cholesky], penalties: np.ndarray) -> None:
        self._factors = factors
        self._penalties = penalties

    def coefficients(self, moments: Array) -> Array:
        moments = cast(moments, self._factors[0].lower.dtype)
        solved = [factor.coefficients(moments) for factor in self._factors]
        return cast(namespace(moments).stack(solved, 1), "float64")

    def leverages(self, rows: Array, means: Array, count: int) -> Array:
        """The squared length of each `L^-1 row`. Small ones come from a few projections."""
        is_sketched = self._total_leverage <= _LARGEST_MEAN_LEVERAGE * count
        roots = self._sketches if is_sketched else self._roots
        lengths = [((rows @ root - means @ root) ** 2).sum(1) for root in roots]
        leverages = namespace(rows).stack(lengths, 1)
        return leverages.clip(max=_LARGEST_SKETCHED_LEVERAGE) if is_sketched else leverages

    def inverse_diagonals(self) -> Array:
        xp = namespace(self._factors[0].lower)
        return xp.stack([xp.einsum("ij,ij->i", root, root) for root in self._roots], 1)

    @cached_property
    def _total_leverage(self) -> float:
        inverse_trace = float((self._sketches[0] ** 2).sum())
        return len(self._factors[0].lower) - self._penalties[0] * inverse_trace

    @cached_property
    def _sketches(self) -> list[Array]:
        first = self._factors[0].lower
        signs = np.sign(normal_weights(draw_keys(0, [0], _PROBES), 0, len(first))[0])
        probes = namespace(first).asarray(signs, dtype=first.dtype, device=first.device)
        return [factor.back_substitute(probes) / math.sqrt(_PROBES) for factor in self._factors]

    @cached_property
    def _roots(self) -> list[Array]:
        return [factor.inverse_root() for factor in self._factors]
