"""Ridge on the cells of many small grids, which finds thresholds and rare combinations.

A grid cuts a few columns, and each of its cells is a feature that is 1 on the cell's rows. Grids
are fitted in turn, each to what the earlier ones leave, and each cut is the best of a few random
trials: this is boosting. It has no formula for leaving a row out. So there is a series of grids
for each fold of the rows, and a training row's output comes from the series that never saw it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ridgeless.engine.deep import grid_kernel
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.state import Grids

_FOLDS = 4
# Each cell's penalty, in rows, and the share of its fit that is kept.
_SHRINKAGE = (5.0, 0.3)
_ROWS_PER_CELL, _FEWEST_CUTS, _MOST_CUTS = 12, 2, 8
_COLUMNS_PER_TRIAL, _FEWEST_TRIALS, _MOST_TRIALS = 6, 5, 30
_SEARCHED_ROWS = 1500
# A series grows by this many grids at a time, while that lowers the loss on the folds left out.
_STEP, _MOST_STEPS, _PATIENCE = 8, 16, 2
_MOST_SLOPES = 1 << 24
_MOST_EDGES, _ROWS_FOR_EDGES = 255, 20_000


class FittedGrids(NamedTuple):
    slopes: np.ndarray  # (grids * cells, targets)
    intercepts: np.ndarray
    outputs: np.ndarray  # (rows, targets)


def fit_grids(
    inputs: np.ndarray, targets: np.ndarray, counts: Sequence[int], seed: int, device: Device
) -> tuple[Grids, list[FittedGrids]]:
    """Choose the grids on the first `counts[0]` rows, and fit them on each of the `counts`."""
    generator = np.random.default_rng(seed)
    edges = [_edges(column) for column in inputs[: counts[0] : counts[0] // _ROWS_FOR_EDGES + 1].T]
    binned = np.empty(inputs.shape[::-1], np.uint8)
    for bins, column, its_edges in zip(binned, inputs.T, edges, strict=True):
        bins[:] = its_edges.searchsorted(column)
    cuts = int(np.clip(math.log2(counts[0] / _ROWS_PER_CELL), _FEWEST_CUTS, _MOST_CUTS))
    series = list(_all_series(binned, targets, counts[0], cuts, generator))
    grids = _grown(series, np.array([len(e) for e in edges]), generator, device)
    fits = [_averaged(series)]
    for count in counts[1:]:
        series = list(_all_series(binned, targets, count, cuts, generator))
        for one, its_grids in zip(series, grids, strict=True):
            for part in device.chunks(0, len(its_grids), 4 * _STEP):
                one.refit(its_grids[part])
        fits.append(_averaged(series))
    columns, places = np.moveaxis(np.concatenate(grids), 2, 0)
    thresholds = np.full((len(edges), _MOST_EDGES + 1), np.inf)
    for row, its_edges in zip(thresholds, edges, strict=True):
        row[: len(its_edges)] = its_edges
    return Grids(columns.astype(np.int32), thresholds[columns, places]), fits


def grid_outputs(
    grids: Grids, slopes: np.ndarray, inputs: np.ndarray, device: Device
) -> np.ndarray:
    """The cells' indicators times `slopes`, without making the indicators."""
    by_target = np.ascontiguousarray(slopes.T).reshape(slopes.shape[1], len(grids.columns), -1)
    parts = []
    for rows in device.chunks(0, len(inputs)):
        values = np.ascontiguousarray(inputs[rows].T, float)
        cells = np.empty(values.shape[1], np.uint8)
        totals = np.zeros((len(by_target), len(cells)))
        grid_kernel.add_up(values, grids.columns, grids.thresholds, by_target, cells, totals)
        parts.append(totals.T)
    return np.concatenate(parts)


def _edges(values: np.ndarray) -> np.ndarray:
    """Points between a column's values: all of them, or else those at its quantiles."""
    distinct, repeats = np.unique(values, return_counts=True)
    edges = (distinct[:-1] + distinct[1:]) / 2
    if len(edges) <= _MOST_EDGES:
        return edges
    quantiles = np.arange(1, _MOST_EDGES + 1) * len(values) / (_MOST_EDGES + 1)
    return edges[np.unique(repeats.cumsum().searchsorted(quantiles).clip(max=len(edges) - 1))]


class _Series:
    """Grids for one fold. Its `order` of rows has the fitted ones, the left-out ones, the rest."""

    def __init__(
        self, binned: np.ndarray, targets: np.ndarray, parts: Sequence[np.ndarray], cuts: int
    ) -> None:
        self.order, self.cuts = np.concatenate(parts), cuts
        self.fitted, self.count = len(parts[0]), len(parts[0]) + len(parts[1])
        self.targets = targets.T.take(self.order, axis=1)
        self.means = self.targets[:, : self.fitted].mean(axis=1)
        self.residuals = np.ascontiguousarray(self.targets - self.means[:, None], np.float32)
        self.slopes: list[np.ndarray] = []
        self.credit = np.zeros(len(binned))
        self._fold = (binned.take(self.order, axis=1), self.residuals, self.fitted)
        self._scratch = (
            np.empty(len(self.order), np.uint8),
            np.empty((2**cuts, grid_kernel.SEARCHED_BINS, 2), np.float32),
            np.empty(grid_kernel.SEARCHED_BINS, np.float32),
            self.credit,
            np.empty(2**cuts, np.int64),
        )

    def grow(self, highest: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Add a step of grids, and return their columns and cuts: (grids, cuts, 2)."""
        # Half of the trials go to the columns that have helped so far, and half to any.
        chances = 1 / len(highest) + self.credit / (self.credit.sum() or 1.0)
        count = min(max(len(highest) // _COLUMNS_PER_TRIAL, _FEWEST_TRIALS), _MOST_TRIALS)
        shape = (_STEP, self.cuts, count)
        columns = generator.choice(len(highest), shape, p=chances / chances.sum())
        shifts = np.searchsorted([32, 64, 128], highest[columns], side="right")
        # A random offset of the merged bins brings every edge within reach.
        offsets = generator.integers(0, 8, shape) >> (3 - shifts)
        trials = np.stack([columns, shifts, offsets, highest[columns]], axis=3)
        sampled = min(self.fitted, max(_SEARCHED_ROWS, self.fitted // 16))
        starts = generator.integers(0, self.fitted - sampled + 1, _STEP)
        targets = (len(self.slopes) * _STEP + np.arange(_STEP)) % len(self.residuals)
        search = (trials, targets, starts, sampled)
        grids = np.empty((_STEP, self.cuts, 2), np.int64)
        slopes = self._new_slopes(_STEP)
        grid_kernel.grow(self._fold, _SHRINKAGE, search, grids, slopes, self._scratch)
        return grids

    def refit(self, grids: np.ndarray) -> None:
        slopes = self._new_slopes(len(grids))
        grid_kernel.refit(self._fold, _SHRINKAGE, grids, slopes, self._scratch)

    def loss(self) -> float:
        return float(np.square(self.residuals[:, self.fitted : self.count]).sum())

    def _new_slopes(self, grids: int) -> np.ndarray:
        self.slopes.append(np.zeros((grids, len(self.residuals), 2**self.cuts), np.float32))
        return self.slopes[-1]


def _all_series(
    binned: np.ndarray, targets: np.ndarray, count: int, cuts: int, generator: np.random.Generator
) -> Iterator[_Series]:
    shuffled, rest = generator.permutation(count), np.arange(count, len(targets))
    folds = np.arange(count) % _FOLDS
    for fold in range(_FOLDS):
        parts = [shuffled[folds != fold], shuffled[folds == fold], rest]
        yield _Series(binned, targets, parts, cuts)


def _grown(
    series: Sequence[_Series], highest: np.ndarray, generator: np.random.Generator, device: Device
) -> list[np.ndarray]:
    """Each series' grids, to a few steps past its least loss: a mean of series overfits later."""
    steps: list[list[np.ndarray]] = []
    least, best = math.inf, 0
    # Each grid is chosen for one target, so more targets need more grids.
    targets = len(series[0].residuals)
    slopes_per_step = len(series) * _STEP * targets * 2 ** series[0].cuts
    most = min(round(_MOST_STEPS * math.sqrt(targets)), _MOST_SLOPES // slopes_per_step + 1)
    while len(steps) < min(most, best + _PATIENCE):
        device.check()
        steps.append([one.grow(highest, generator) for one in series])
        if (loss := sum(one.loss() for one in series)) < least:
            least, best = loss, len(steps)
    return [np.concatenate(grids) for grids in zip(*steps, strict=True)]


def _averaged(series: Sequence[_Series]) -> FittedGrids:
    """The mean of the series, but for each training row the output of the one that left it out."""
    outputs = np.zeros(series[0].targets.shape[::-1])
    for one in series:
        forecasts = (one.targets[:, one.fitted :] - one.residuals[:, one.fitted :]).T
        left_out = one.count - one.fitted
        outputs[one.order[one.fitted : one.count]] = forecasts[:left_out]
        outputs[one.count :] += forecasts[left_out:] / len(series)
    slopes = np.concatenate([slopes for one in series for slopes in one.slopes]) / len(series)
    intercepts = np.mean([one.means for one in series], axis=0)
    return FittedGrids(slopes.swapaxes(1, 2).reshape(-1, len(intercepts)), intercepts, outputs)
