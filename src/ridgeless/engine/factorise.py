"""The small ridge solve, `(gram + penalty I) b = moments`, on NumPy or PyTorch arrays.

`factorise` gives a Cholesky factor, which is the cheapest way to use one penalty many times.
`GramPath` serves every penalty, 0 included, from one eigendecomposition. `solve_once` is for a
long run of small systems that are each used once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ridgeless.engine.arrays import Array, identity, namespace

Penalties = Sequence[float] | np.ndarray

# Below this share of the trace, a penalised eigenvalue of a Gram matrix has too few digits left.
_TOLERANCE = 1e-8
# Without a penalty, `solve_once` takes eigenvalues below this share of the largest for rounding.
_CUTOFF = 1e-14


def penalised(gram: Array, penalty: float) -> Array:
    """A copy of `gram` with `penalty` added to its diagonal."""
    xp = namespace(gram)
    matrix = xp.asarray(gram, copy=True)
    diagonal = xp.arange(len(gram), device=gram.device)
    matrix[diagonal, diagonal] += penalty
    return matrix


@dataclass(frozen=True, eq=False)
class Cholesky:
    """The factor L of a penalised Gram matrix LL'."""

    lower: Array

    def coefficients(self, moments: Array) -> Array:
        """The solution for each column of `moments`."""
        return self.back_substitute(self._forward_substitute(moments))

    def nested_coefficients(self, moments: Array, sizes: Sequence[int]) -> Array:
        """The solution on each size's leading columns, padded with zeros: (columns, sizes).

        `moments` has one column. A smaller model's factor is a corner of the largest one's.
        """
        is_used = np.arange(len(self.lower))[:, None] < np.array(sizes)
        is_used = namespace(moments).asarray(is_used, device=moments.device)
        return self.back_substitute(self._forward_substitute(moments) * is_used)

    def back_substitute(self, right: Array) -> Array:
        """The solution of `L'x = right`."""
        if isinstance(self.lower, np.ndarray):
            return linalg.solve_triangular(self.lower.T, right, check_finite=False)
        return namespace(right).linalg.solve_triangular(self.lower.T, right, upper=True)

    def inverse_root(self) -> Array:
        """The inverse of L'."""
        if isinstance(self.lower, np.ndarray):
            trtri = linalg.get_lapack_funcs("trtri", (self.lower,))
            return trtri(self.lower.T)[0]
        return self.back_substitute(identity(self.lower))

    def _forward_substitute(self, right: Array) -> Array:
        if isinstance(self.lower, np.ndarray):
            return linalg.solve_triangular(self.lower.T, right, trans="T", check_finite=False)
        return namespace(right).linalg.solve_triangular(self.lower, right, upper=False)


def factorise(gram: Array, penalty: float, *, threaded: bool = False) -> Cholesky | None:
    """The Cholesky factor of `gram + penalty I`, or None if rounding outweighs the penalty.

    SciPy's routine reads only the lower triangle, and works in place in the matrix's precision.
    Callers that are `threaded` get NumPy's, which lets other threads run meanwhile but needs the
    whole symmetric matrix.
    """
    matrix = penalised(gram, penalty)
    if not isinstance(matrix, np.ndarray):
        lower, status = namespace(matrix).linalg.cholesky_ex(matrix)
        return None if status else Cholesky(lower)
    # The transpose is in the order that LAPACK reads.
    if threaded:
        try:
            return Cholesky(np.linalg.cholesky(matrix.T))
        except np.linalg.LinAlgError:
            return None
    potrf = linalg.get_lapack_funcs("potrf", (matrix,))
    upper, status = potrf(matrix.T, overwrite_a=True)
    return None if status else Cholesky(upper.T)


def solve_once(gram: Array, moments: Array, penalty: float) -> Array:
    """The solution for one penalty, which at 0 is the minimum-norm one.

    Unlike a Cholesky factor, elimination needs no check of a tiny penalty, for which a GPU would
    have to stop after each system.
    """
    xp = namespace(gram)
    if not penalty:
        return xp.linalg.pinv(gram, rtol=_CUTOFF, hermitian=True) @ moments
    matrix = gram + penalty * identity(gram)
    if xp is np:
        return np.linalg.solve(matrix, moments)
    return xp.linalg.solve_ex(matrix, moments)[0]


class GramPath:
    """The ridge path of a float64 `gram` (..., columns, columns), from its eigendecomposition.

    Leading axes hold separate problems. Penalties are in the units of `gram`. Directions whose
    eigenvalue is lost in rounding are left out, so penalty 0 gives the minimum-norm solution.
    """

    def __init__(self, gram: Array) -> None:
        self.eigenvalues, self.vectors = namespace(gram).linalg.eigh(gram)
        self.nonzero = self.eigenvalues > self.eigenvalues[..., -1:] * np.finfo(float).eps

    def is_accurate(self, penalty: float, known_zeros: int = 0) -> bool:
        """Whether solutions keep about eight digits, leaving `known_zeros` directions aside."""
        least = self.eigenvalues[..., known_zeros] + penalty
        return bool((least >= _TOLERANCE * self.eigenvalues.sum(-1)).all())

    def coefficients(self, moments: Array, penalties: Penalties) -> Array:
        """Solutions (..., columns, penalties, targets) for `moments` (..., columns, targets)."""
        loadings = self.vectors.swapaxes(-1, -2) @ moments
        gains = self._inverses(penalties)[..., None] * loadings[..., None, :]
        return (self.vectors @ gains.reshape(*gains.shape[:-2], -1)).reshape(gains.shape)

    def leverages(self, rows: Array, penalties: Penalties) -> Array:
        """`x'(gram + penalty I)^-1 x`, (..., rows, penalties), for `rows` (..., rows, columns)."""
        xp = namespace(rows)
        rotated = rows @ xp.asarray(self.vectors, dtype=rows.dtype)
        rotated *= rotated
        return rotated @ xp.asarray(self._inverses(penalties), dtype=rows.dtype)

    def _inverses(self, penalties: Penalties) -> Array:
        xp, values = namespace(self.vectors), self.eigenvalues[..., None]
        added = xp.asarray(np.array(penalties, float), device=values.device)
        return 1 / xp.where(self.nonzero[..., None], values + added, np.inf)
