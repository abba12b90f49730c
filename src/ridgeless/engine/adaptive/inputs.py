"""Predictors and their changes, scaled on the past alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ridgeless.engine.adaptive.cells import Cells, find_cells
from ridgeless.engine.adaptive.rows import Rows
from ridgeless.engine.adaptive.sample import Array, Floats, Indices, Mask, Sample, shift
from ridgeless.engine.adaptive.trailing import ratio, running_mean
from ridgeless.engine.cpu.compiling import kernel

LIMIT = 4.0
CURVES = 6
FEWEST_VALUES = 12
PERSISTENT = 0.8
TRENDING = 0.7
QUANTILES = np.array([0.005, 0.02, 0.05, *np.linspace(0.1, 0.9, 9), 0.95, 0.98, 0.995])
LEVEL, GAP, CHANGE = range(3)


@dataclass(frozen=True)
class History:
    """Each cell's predictors in three views (view, predictor, cell), and their real-time scores.

    The views are the level, the gap from its recent mean, and the latest change. `persistence` is
    the autocorrelation so far.
    """

    cells: Cells
    views: Array
    scores: Floats
    persistence: Floats

    def values(self, view: Indices, predictor: Indices, cells: Indices) -> Array:
        """The table (input, cell) of some views of predictors."""
        first = cells.min()
        return self.views[view, predictor, first : cells.max() + 1].take(cells - first, axis=1)


@dataclass(frozen=True)
class Inputs:
    """Standard and normal scores (input, row), and shapes of the normal ones; zero where missing.

    `present` is one elsewhere. `bent` is a V with zero mean and unit variance, and `curves` is
    (input, CURVES, row).
    """

    standard: Floats
    normal: Floats
    present: Floats
    bent: Floats
    curves: Floats
    classes: Indices

    def only(self, is_kept: Mask) -> "Inputs":
        """The inputs as if all but some were missing."""
        kept = is_kept.astype(np.float32)[:, None]
        tables = (kept * table for table in (self.standard, self.normal, self.present, self.bent))
        standard, normal, present, bent = tables
        return Inputs(standard, normal, present, bent, kept[:, None] * self.curves, self.classes)


@dataclass(frozen=True)
class Scaling:
    """The inputs in use, each a view of a predictor, and how they are scaled.

    `prior` is an input's share of the prior, and `main` lists one input for each predictor.
    """

    view: Indices
    predictor: Indices
    prior: Array
    main: Indices
    centre: Array
    spread: Array
    knots: Array
    knot_scores: Array

    def apply(self, values: Array, classes: Indices) -> Inputs:
        standard, normal = np.empty((2, *values.shape), np.float32)
        _score(values, self.centre, self.spread, self.knots, self.knot_scores, standard, normal)
        present = np.isfinite(values).astype(np.float32)
        bent = (np.abs(normal) - 0.8) / 0.6 * present
        return Inputs(standard, normal, present, bent, curve_basis(normal, bent, present), classes)


def curve_basis(normal: Floats, bent: Floats, present: Floats) -> Floats:
    """A line, a V and waves, with less weight on the shorter waves."""
    curves = np.empty((len(normal), CURVES, normal.shape[1]), np.float32)
    curves[:, 0] = 0.7 * normal
    curves[:, 1] = 0.8 * bent
    curves[:, 2] = np.sin(2 * normal) - 0.27 * normal
    curves[:, 3] = 0.6 * (np.cos(2.5 * normal) - 0.04) * present
    curves[:, 4] = 0.35 * np.sin(3.5 * normal)
    curves[:, 5] = 0.25 * np.cos(4.5 * normal) * present
    return curves


@kernel
def _score(
    values: Array,
    centre: Array,
    spread: Array,
    knots: Array,
    knot_scores: Array,
    standard: Floats,
    normal: Floats,
) -> None:
    """Fill in the standard scores, and the normal ones by straight lines between the knots."""
    for k in range(len(values)):
        for row in range(values.shape[1]):
            value = values[k, row]
            if not np.isfinite(value):
                standard[k, row] = 0
                normal[k, row] = 0
                continue
            standard[k, row] = min(max((value - centre[k]) / spread[k], -LIMIT), LIMIT)
            # Counting is quicker than a search, whose branches cannot be predicted.
            passed = 0
            for knot in range(len(QUANTILES)):
                passed += knots[k, knot] <= value
            below = max(passed - 1, 0)
            score = knot_scores[k, below]
            if 0 < passed < len(QUANTILES):
                slope = (knot_scores[k, passed] - score) / (knots[k, passed] - knots[k, below])
                score += slope * (value - knots[k, below])
            normal[k, row] = score


def build_history(sample: Sample, rows: Rows) -> History:
    cells = find_cells(sample, rows.period, rows.asset)
    tables, count = sample.predictors.shape[1:]
    shape = (count, len(cells.period))
    history = History(cells, np.empty((3, *shape)), *np.empty((2, *shape), np.float32))
    kept = cells.period * tables + np.minimum(cells.asset, tables - 1)
    for k in range(count):
        level = sample.predictors[:, :, k]
        gap = level - running_mean(level, max(sample.periods(1), 4))
        change = level - shift(level, 1)
        history.views[LEVEL, k] = level.take(kept)
        for view, values in ((GAP, gap), (CHANGE, change)):
            # A growing series has growing changes, so these are scaled by their recent size.
            size = np.sqrt(running_mean(values**2, max(sample.periods(5), 20)))
            history.views[view, k] = ratio(values, size).take(kept)
        centred = level - running_mean(level)
        variance = running_mean(centred**2)
        history.scores[k] = np.nan_to_num(ratio(centred, np.sqrt(variance)).take(kept)).clip(-3, 3)
        history.persistence[k] = 1 - ratio(running_mean(change**2), 2 * variance).take(kept)
    return history


def centred_and_means(values: Array, present: Array, counts: Array) -> tuple[Array, Array]:
    """Each row less its mean, and those means. Column i counts `counts[i]` times if `present`."""
    means = (values * present) @ counts / np.maximum(present @ counts, 1)
    return (values - means[:, None]) * present, means


def trend_share(values: Array, periods: Indices, counts: Array) -> Array:
    """The share of each row's variance that a straight line in time explains."""
    is_known = np.isfinite(values)
    present = is_known.astype(float)
    time, _ = centred_and_means(periods.astype(float), present, counts)
    centred, _ = centred_and_means(np.where(is_known, values, 0), present, counts)
    return ratio(((centred * time) @ counts) ** 2, (centred**2 @ counts) * (time**2 @ counts), 0)


def fit_scaling(history: History, past: Indices) -> Scaling:
    """Choose and scale the inputs on past rows, each given by its cell."""
    # A few thousand evenly spaced rows settle the quantiles.
    past = past[np.linspace(0, len(past) - 1, min(len(past), 4000)).astype(np.intp)]
    cells, repeats = np.unique(past, return_counts=True)
    counts = repeats.astype(float)
    periods = history.cells.period[cells]
    persistence = history.persistence[:, past[history.cells.period[past] == periods[-1]]]
    persistent = (persistence > PERSISTENT).mean(axis=1) > 0.5
    trending = trend_share(history.views[LEVEL].take(cells, axis=1), periods, counts) > TRENDING
    prior = np.stack(
        [
            np.where(trending, 0.4, 1.0),
            np.where(trending, 0.6, 0.1 * persistent),
            np.where(trending, 0.4, 0.1 * persistent),
        ]
    )
    view, predictor = np.nonzero(prior)
    values = history.values(view, predictor, cells)
    present = np.isfinite(values).astype(float)
    count = present @ counts
    ordered = values.repeat(repeats, axis=1)
    ordered.sort(axis=1)
    positions = np.rint(QUANTILES * (count[:, None] - 1)).astype(np.intp)
    knots = np.take_along_axis(ordered, positions, axis=1)
    usable = (count >= FEWEST_VALUES) & (knots[:, -1] > knots[:, 0])
    view, predictor, knots = view[usable], predictor[usable], knots[usable]

    # Tied values take the middle of their ranks, and a wild value does not set the scale.
    tied = knots[:, :, None] == knots[:, None, :]
    lowest = np.where(tied, QUANTILES, 1).min(axis=2)
    highest = np.where(tied, QUANTILES, 0).max(axis=2)
    trimmed = np.fmin(np.fmax(values[usable], knots[:, :1]), knots[:, -1:])
    centred, centre = centred_and_means(trimmed, present[usable], counts)
    return Scaling(
        view=view,
        predictor=predictor,
        prior=prior[view, predictor] / prior[view, predictor].sum(),
        main=np.flatnonzero(view == np.where(trending[predictor], GAP, LEVEL)),
        centre=centre,
        spread=np.sqrt(centred**2 @ counts / count[usable]),
        knots=knots,
        knot_scores=ndtri((lowest + highest) / 2),
    )


def inputs_at(sample: Sample, history: History, scaling: Scaling, cells: Indices) -> Inputs:
    values = history.values(scaling.view, scaling.predictor, cells)
    return scaling.apply(values, sample.asset_classes[history.cells.asset[cells]])
