"""One block of an ensemble: ridge fits, with an intercept, on columns made in chunks of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace, zeros
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.solvers import add_gram, solver_for

# Float32 needs enough work to be worth it, and a penalty above its rounding. A smaller one will
# do with ample rows for each column, since leverages then stay far from one.
_FEWEST_SINGLE_ROWS = 1000
_LEAST_SINGLE_RIDGE, _LEAST_AMPLE_RIDGE, _AMPLE_ROWS = 2e-3, 1e-4, 4
_UPDATED_ROWS = 256


class Fit(NamedTuple):
    """Fits on the first `trained_on` rows, in float64."""

    trained_on: int
    slopes: Array  # (columns, penalties, targets)
    intercepts: Array  # (penalties, targets)
    # One less the leverage, (rows, penalties), from a chunk's place and its shifted columns.
    slack: Callable[[slice, Array], Array]


@dataclass(eq=False)
class Block:
    """Ridge fits on the `width` columns of which `make(rows, dtype)` returns a new array.

    A fit is made on the first `count` rows for each of the rising `counts`, all from one pass.
    Its penalty on the sum of squares is `ridge * count`. Columns are kept between passes if they
    fit in `kept_bytes`. `exact` rules out float32.
    """

    make: Callable[[slice, str], Array]
    width: int
    targets: Array  # (rows, targets)
    counts: Sequence[int]
    ridge: Sequence[float]
    device: Device
    kept_bytes: int = 0
    exact: bool = False

    def __post_init__(self) -> None:
        is_ample = self.counts[0] >= _AMPLE_ROWS * self.width
        single = self.ridge[0] >= (_LEAST_AMPLE_RIDGE if is_ample else _LEAST_SINGLE_RIDGE)
        single &= self.counts[0] > _FEWEST_SINGLE_ROWS and not self.exact
        self._dtype = "float32" if single else "float64"
        self._keeps = len(self.targets) * self.width * (4 if single else 8) <= self.kept_bytes
        self._kept: dict[int, Array] = {}
        self._shift: Array = None

    def fits(self) -> Iterator[Fit]:
        return self._primal() if self.width < self.counts[-1] else self._dual()

    def outputs(self, fits: Sequence[Fit], left_out: bool) -> list[Array]:
        """For each fit, every row's fitted values: (rows, penalties * targets).

        With `left_out`, each of a fit's own rows gets the forecast from all its other rows.
        """
        xp, count = namespace(self.targets), len(self.targets)
        shape = (len(fits), len(self.ridge), self.targets.shape[1])
        slopes = xp.stack([fit.slopes for fit in fits], 1).reshape(self.width, -1)
        offsets = xp.stack([fit.intercepts for fit in fits]).reshape(-1)
        offsets += cast(self._shift, "float64") @ slopes
        slopes = cast(slopes, self._dtype)
        outputs = [zeros(self.targets, count, *shape[1:]) for _ in fits]
        for rows, columns in self._chunks(0, count):
            fitted = (columns @ slopes + offsets).reshape(-1, *shape)
            own = self.targets[rows, None]
            for number, fit in enumerate(fits):
                values = fitted[:, number]
                if left_out and rows.stop <= fit.trained_on:
                    values = own - (own - values) / fit.slack(rows, columns)[:, :, None]
                outputs[number][rows] = values
        return [values.reshape(count, -1) for values in outputs]

    def _chunks(self, start: int, stop: int) -> Iterator[tuple[slice, Array]]:
        """Columns less the first chunk's means: sums about those lose no digits."""
        cuts = [start, *(count for count in self.counts if start < count < stop), stop]
        for first, last in pairwise(cuts):
            for rows in self.device.chunks(first, last):
                columns = self._kept.get(rows.start)
                if columns is None:
                    columns = self.make(rows, self._dtype)
                    if self._shift is None:
                        self._shift = columns.mean(0)
                    columns -= self._shift
                if self._keeps:
                    self._kept[rows.start] = columns
                yield rows, columns

    def _primal(self) -> Iterator[Fit]:
        xp = namespace(self.targets)
        done = 0
        # A column of ones yields the sums of the columns along with the moments.
        extended = xp.concat([self.targets, xp.ones_like(self.targets[:, :1])], axis=1)
        moments = zeros(extended, extended.shape[1], self.width)
        extended = cast(extended, self._dtype)
        gram = zeros(extended, self.width, self.width)
        for count in self.counts:
            # An idle BLAS thread spins for a while, so each kind of work goes in one stretch.
            chunks = self._chunks(done, count)
            for stretch in [list(chunks)] if self._keeps else ([chunk] for chunk in chunks):
                for rows, columns in stretch:
                    moments += extended[rows].T @ columns
                for _, columns in stretch:
                    self.device.check()
                    add_gram(gram, columns)
            done = count
            yield self._solve(gram, moments[:-1].T, moments[-1] / count, count)

    def _solve(self, gram: Array, moments: Array, means: Array, count: int) -> Fit:
        xp, target_means = namespace(gram), self.targets[:count].mean(0)
        rough_means = cast(means, gram.dtype)
        is_last = count == self.counts[-1]  # Then nothing needs `gram` again.
        centred = xp.asarray(gram, copy=None if is_last else True)
        for part in self.device.chunks(0, self.width, _UPDATED_ROWS):
            centred[part] -= count * rough_means[part, None] * rough_means
        solver = solver_for(centred, np.multiply(self.ridge, count))
        slopes = solver.coefficients(moments - count * means[:, None] * target_means)

        def slack(rows: slice, columns: Array) -> Array:
            return 1 - 1 / count - solver.leverages(columns, rough_means, count)

        return Fit(count, slopes, self._intercepts(slopes, means, target_means), slack)

    def _dual(self) -> Iterator[Fit]:
        xp = namespace(self.targets)
        whole = xp.concat([columns for _, columns in self._chunks(0, self.counts[-1])], axis=0)
        kernel = zeros(whole, len(whole), len(whole))
        for part in self.device.chunks(0, self.width):
            add_gram(kernel, whole[:, part].T)
        kernel = xp.tril(kernel)
        kernel += xp.tril(kernel, -1).T
        return (self._solve_dual(whole[:n], kernel[:n, :n]) for n in self.counts)

    def _solve_dual(self, columns: Array, kernel: Array) -> Fit:
        count, target_means = len(columns), self.targets[: len(columns)].mean(0)
        kernel = kernel - kernel.mean(1)[:, None]
        kernel -= kernel.mean(0)
        penalties = np.multiply(self.ridge, count)
        solver = solver_for(kernel, penalties)
        duals = solver.coefficients(self.targets[:count] - target_means)
        flat = cast(duals - duals.mean(0), self._dtype).reshape(count, -1)
        slopes = cast(columns.T @ flat, "float64").reshape(-1, *duals.shape[1:])
        intercepts = self._intercepts(slopes, cast(columns.mean(0), "float64"), target_means)

        @cache
        def slacks() -> Array:
            return self.device.place(penalties) * solver.inverse_diagonals() - 1 / count

        return Fit(count, slopes, intercepts, lambda rows, _: slacks()[rows])

    def _intercepts(self, slopes: Array, shifted_means: Array, target_means: Array) -> Array:
        means = shifted_means + self._shift
        return target_means - (means[:, None, None] * slopes).sum(0)
