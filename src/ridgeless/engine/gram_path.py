"""Ridge fits for every penalty from one accumulated Gram matrix, on NumPy or PyTorch arrays."""

from collections.abc import Sequence

import numpy as np

from ridgeless.engine.arrays import Array, namespace

Penalties = Sequence[float] | np.ndarray

# Below this share of the trace, a penalised eigenvalue of a Gram matrix has too few digits left.
_TOLERANCE = 1e-8


class GramPath:
    """Solves `(gram + penalty I) b = moments`, for a float64 `gram` (..., columns, columns).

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
        """(..., columns, penalties, targets) from `moments` (..., columns, targets)."""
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
