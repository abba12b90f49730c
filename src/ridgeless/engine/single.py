"""One ridge fit on all rows: every penalty and its leave-one-out errors from one decomposition.

With X = U diag(s) V', centred if there is an intercept, only the shorter side is decomposed: X'X
for V (the primal side) or XX' for U (the dual side). X streams past in blocks, so any size fits.
All of it runs on NumPy's BLAS: SciPy brings a second one, and their threads would compete.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeless.engine.arrays import Array, split
from ridgeless.engine.exact import RANK_CUTOFF
from ridgeless.engine.factorise import GramPath

_BLOCK_VALUES = 1 << 20
# Up to this size, the dual side keeps its blocks instead of making them again.
_KEPT_VALUES = 1 << 24
# With thinner blocks, adding up their Gram matrices would rival computing them.
_THINNEST_BLOCK = 3072
# A row whose least-squares leverage is this near one is fitted exactly.
_LEVERAGE_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Design:
    """A matrix made on demand: `block(rows, columns)` returns a new float64 array."""

    rows: int
    columns: int
    block: Callable[[slice, slice], np.ndarray]

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Design":
        return cls(len(matrix), matrix.shape[1], lambda i, j: np.array(matrix[i, j], float))

    def row_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        for rows in _slices(self.rows, self.columns):
            yield rows, self.block(rows, slice(0, self.columns))

    def column_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        for columns in _slices(self.columns, self.rows):
            yield columns, self.block(slice(0, self.rows), columns)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """The matrix times `coefficients` (columns, ...), in memory bounded on both sides."""
        product = np.zeros((self.rows, *coefficients.shape[1:]))
        for columns in _slices(self.columns, self.rows):
            for rows in _slices(self.rows, columns.stop - columns.start):
                product[rows] += self.block(rows, columns) @ coefficients[columns]
        return product


class RidgePath:
    """Fits of `targets` (rows, targets) for any ridge from `least_ridge` up.

    The penalty on the sum of squares is `ridge * rows`; ridge 0 is the minimum-norm fit. The
    intercept is not penalised. `side` is "primal" or "dual", and `solver` is "eigh", or "svd"
    where `least_ridge` leaves the Gram matrix too near singular.
    """

    def __init__(
        self, design: Design, targets: np.ndarray, least_ridge: float, intercept: bool
    ) -> None:
        self._design, self._intercept = design, intercept
        self._target_means = targets.mean(axis=0) * intercept
        self._targets = targets - self._target_means
        self._means = np.zeros(design.columns)
        self._kept: list[np.ndarray] = []
        self.side = "primal" if design.columns < design.rows - intercept else "dual"
        self.solver = "eigh"
        decompose = self._primal if self.side == "primal" else self._dual
        # The vectors are V or U, by side, and the loadings are U'y.
        self.singular_values, self._vectors, self._loadings = decompose(least_ridge * design.rows)

    def coefficients(self, ridge: Sequence[float] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slopes (columns, ridge, targets) and intercepts (ridge, targets)."""
        gains = self._inverses(ridge)[:, :, None] * self._loadings[:, None, :]
        if self.side == "primal":
            slopes = np.tensordot(self._vectors * self.singular_values, gains, 1)
        else:
            duals = np.tensordot(self._vectors, gains, 1)
            slopes = np.concatenate([np.tensordot(b.T, duals, 1) for b in self._centred_columns()])
        return slopes, self._target_means - np.tensordot(self._means, slopes, 1)

    def left_out_errors(self, ridge: Sequence[float] | np.ndarray) -> Iterator[np.ndarray]:
        """Each target less its forecast from the other rows, in blocks (rows, ridge, targets).

        The error is the residual over one less the leverage. Both are a least-squares part plus
        a part proportional to the penalty. In a row that least squares fits exactly the first
        parts vanish and the penalty cancels, which gives the limit at ridge 0.
        """
        count = self._design.rows
        inverses = self._inverses(ridge)
        gains = inverses[:, :, None] * self._loadings[:, None, :]
        for rows, left in self.left_vectors():
            squares = left**2
            slack = 1 - self._intercept / count - squares.sum(axis=1, keepdims=True)
            loose = np.abs(slack) > _LEVERAGE_TOLERANCE
            penalties = np.where(loose, np.asarray(ridge) * count, 1.0)
            misses = loose * (self._targets[rows] - left @ self._loadings)
            residuals = misses[:, None] + penalties[:, :, None] * np.tensordot(left, gains, 1)
            yield residuals / (loose * slack + penalties * (squares @ inverses))[:, :, None]

    def left_out_losses(self, ridge: Sequence[float] | np.ndarray) -> np.ndarray:
        """For each penalty, the sum of the squares of `left_out_errors`."""
        return np.sum([(e**2).sum(axis=(0, 2)) for e in self.left_out_errors(ridge)], axis=0)

    def left_vectors(self) -> Iterator[tuple[slice, np.ndarray]]:
        """U in blocks of rows, with a column for each of the nonzero `singular_values`."""
        if self.side == "dual":
            yield slice(None), self._vectors
            return
        whitening = self._vectors / self.singular_values
        for rows, block in self._centred_rows():
            yield rows, block @ whitening

    def _inverses(self, ridge: Sequence[float] | np.ndarray) -> np.ndarray:
        return 1 / (self.singular_values[:, None] ** 2 + np.asarray(ridge) * self._design.rows)

    def _centred_rows(self) -> Iterator[tuple[slice, np.ndarray]]:
        for rows, block in self._design.row_blocks():
            yield rows, np.subtract(block, self._means, out=block)

    def _centred_columns(self) -> Iterator[np.ndarray]:
        if self._kept:
            yield from self._kept
            return
        for columns, block in self._design.column_blocks():
            if self._intercept:
                self._means[columns] = block.mean(axis=0)
                block -= self._means[columns]
            yield block

    def _primal(self, penalty: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count, width = self._design.rows, self._design.columns
        gram, sums = np.zeros((width, width)), np.zeros(width)
        moments = np.zeros((width, self._targets.shape[1]))
        for rows, block in self._design.row_blocks():
            if self._intercept:
                # Sums about the first block's mean lose no digits, and need no pass of their own.
                if not rows.start:
                    self._means = block[0] + (block - block[0]).mean(axis=0)  # exact if constant
                block -= self._means
                sums += block.sum(axis=0)
            gram += block.T @ block
            moments += block.T @ self._targets[rows]
        self._means += sums / count
        gram -= np.outer(sums, sums / count)
        if found := _from_gram(gram, penalty, known_zeros=0):
            values, vectors = found
            return values, vectors, vectors.T @ moments / values[:, None]
        self.solver = "svd"
        factor = _triangle(np.hstack([b, self._targets[rows]]) for rows, b in self._centred_rows())
        left, values, vectors = _from_factor(factor[:, :width])
        return values, vectors, left.T @ factor[:, width:]

    def _dual(self, penalty: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self._design.rows * self._design.columns <= _KEPT_VALUES:
            self._kept = list(self._centred_columns())
        gram = np.zeros((self._design.rows,) * 2)
        for block in self._centred_columns():
            gram += block @ block.T
        if found := _from_gram(gram, penalty, known_zeros=int(self._intercept)):
            values, vectors = found
        else:
            self.solver = "svd"
            _, values, vectors = _from_factor(_triangle(b.T for b in self._centred_columns()))
        if self._intercept:
            # Rounding mixes the constant into the vectors, and may give it one of its own.
            vectors = vectors - vectors.mean(axis=0)
            genuine = np.einsum("ij,ij->j", vectors, vectors) > 0.5
            values, vectors = values[genuine], vectors[:, genuine]
        return values, vectors, vectors.T @ self._targets


def _slices(length: int, breadth: int) -> list[slice]:
    parts = split(range(length), max(_BLOCK_VALUES // breadth, _THINNEST_BLOCK), multiple=2)
    return [slice(part.start, part.stop) for part in parts]


def _from_gram(
    gram: np.ndarray, penalty: float, known_zeros: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Nonzero singular values and their vectors, or None if they are too inexact for `penalty`."""
    path = GramPath(gram)
    if not path.is_accurate(penalty, known_zeros):
        return None
    zeros = np.count_nonzero(~path.nonzero)
    return np.sqrt(path.eigenvalues[zeros:]), path.vectors[:, zeros:]


def _triangle(blocks: Iterator[np.ndarray]) -> np.ndarray:
    """R of the QR decomposition of the stacked blocks."""
    factor: Array = np.linalg.qr(next(blocks), mode="r")
    for block in blocks:
        factor = np.linalg.qr(np.vstack([factor, block]), mode="r")
    return factor


def _from_factor(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    left, values, right = np.linalg.svd(factor, full_matrices=False)
    kept = values > RANK_CUTOFF * values[0]
    return left[:, kept], values[kept], right[kept].T
