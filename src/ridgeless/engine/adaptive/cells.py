"""Rows that have the same features, and so can be learned from as one."""

from dataclasses import dataclass

import numpy as np

from ridgeless.engine.adaptive.rows import Observations
from ridgeless.engine.adaptive.sample import Array, Indices, Sample
from ridgeless.engine.adaptive.trailing import ratio


@dataclass(frozen=True)
class Cells:
    """Each row's cell, and each cell's period and one of its assets. Cells are in time order.

    Where assets share their predictors, a cell is a class in a period. Otherwise it is one row.
    """

    of_row: Indices
    period: Indices
    asset: Indices

    def sums(self, values: Array) -> Array:
        return np.bincount(self.of_row, values).astype(np.float64, copy=False)


def find_cells(sample: Sample, period: Indices, asset: Indices) -> Cells:
    if sample.predictors.shape[1] == sample.returns.shape[1]:
        return Cells(np.arange(len(period)), period, asset)
    classes = sample.asset_classes
    codes = period * (classes.max() + 1) + classes[asset]
    _, firsts, of_row = np.unique(codes, return_index=True, return_inverse=True)
    return Cells(of_row, period[firsts], asset[firsts])


def pooled(rows: Observations, cells: Cells) -> Observations:
    """An observation for each cell, which gives any model the likelihood ratio that its rows do."""
    weight = cells.sums(rows.weight * rows.loading**2)
    moment = cells.sums(rows.weight * rows.loading * rows.residual)
    residual = ratio(moment, weight, 0)
    return Observations(cells.period, cells.asset, np.ones(len(weight)), residual, weight)
