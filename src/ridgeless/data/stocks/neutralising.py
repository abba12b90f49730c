"""Taking groups such as sectors, and exposures such as size, out of ranked characteristics."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ridgeless.data.stocks.panel import ExtraColumn
from ridgeless.data.stocks.ranking import rank_columns

# Ranks are float32, so anything smaller than this is rounding error.
_ROUNDING = 1e-6


class Neutraliser:
    """A regression within each period, on a dummy for each group and on ranked exposures.

    Several columns of labels are crossed, and the stocks without a label form a group.
    """

    def __init__(self, columns: Mapping[str, ExtraColumn], offsets: np.ndarray) -> None:
        self._starts = offsets[:-1]
        self._periods = np.arange(len(self._starts)).repeat(np.diff(offsets))
        self._cells = self._periods
        exposures: dict[str, np.ndarray] = {}
        for name, column in columns.items():
            if isinstance(column, pd.Categorical):
                crossed = self._cells * (len(column.categories) + 1) + column.codes + 1
                self._cells = pd.factorize(crossed)[0]
            else:
                exposures[name] = column
        self._exposures = [
            rank_columns(exposures.__getitem__, [name], offsets, 1)[:, 0] for name in exposures
        ]

    def residuals(self, ranked: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        """What the regression leaves of the known ranks, scaled to lie between -0.5 and 0.5.

        They are not ranked again, which would order tied stocks by their exposures.
        """
        counts = np.maximum(np.bincount(self._cells, is_known), 1)
        basis: list[np.ndarray] = []

        def orthogonal(values: np.ndarray) -> np.ndarray:
            means = np.bincount(self._cells, values * is_known) / counts
            values = (values - means[self._cells]) * is_known
            for unit in basis:
                values -= unit * self._sums(unit * values)[self._periods]
            return values

        for exposure in self._exposures:
            remainder = orthogonal(exposure)
            lengths = np.sqrt(self._sums(remainder**2))
            basis.append(remainder / np.where(lengths > _ROUNDING, lengths, np.inf)[self._periods])
        left = orthogonal(ranked)
        largest = np.maximum.reduceat(np.abs(left), self._starts)
        scales = np.where(largest > _ROUNDING, np.maximum(2 * largest, 1), np.inf)
        return np.asarray(left / scales[self._periods])

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self._starts)
