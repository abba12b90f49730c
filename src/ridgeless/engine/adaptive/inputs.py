"""Predictors and their changes, scaled on the past alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ridgeless.engine.adaptive.rows import Rows
from ridgeless.engine.adaptive.sample import Array, Floats, Indices, Mask, Sample, shift
from ridgeless.engine.adaptive.trailing import ratio, running_mean

LIMIT = 4.0
FEWEST_VALUES = 12
PERSISTENT = 0.8
TRENDING = 0.7
QUANTILES = np.array([0.005, 0.02, 0.05, *np.linspace(0.1, 0.9, 9), 0.95, 0.98, 0.995])
LEVEL, GAP, CHANGE = range(3)


@dataclass(frozen=True)
class History:
    """Each row's predictors in three views (view, predictor, row), and their real-time scores.

    The views are the level, the gap from its recent mean, and the latest change. `persistence` is
    the autocorrelation so far.
    """

    views: Array
    scores: Floats
    persistence: Floats


@dataclass(frozen=True)
class Inputs:
    """Standard and normal scores (input, row), zero where missing."""

    standard: Floats
    normal: Floats
    present: Mask
    classes: Indices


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

    def select(self, history: History, rows: Indices) -> Array:
        return history.views[:, :, rows[0] : rows[-1] + 1][self.view, self.predictor][
            :, rows - rows[0]
        ]

    def apply(self, values: Array, classes: Indices) -> Inputs:
        present = np.isfinite(values)
        scores = (values - self.centre[:, None]) / self.spread[:, None]
        standard = np.clip(scores, -LIMIT, LIMIT).astype(np.float32)
        normal = np.empty_like(standard)
        for k, column in enumerate(values):
            normal[k] = np.interp(column, self.knots[k], self.knot_scores[k])
        standard[~present] = 0
        normal[~present] = 0
        return Inputs(standard, normal, present, classes)


def build_history(sample: Sample, rows: Rows) -> History:
    shape = (sample.predictors.shape[2], len(rows.period))
    history = History(np.empty((3, *shape)), *np.empty((2, *shape), np.float32))
    kept = (rows.period, rows.asset)
    for k in range(shape[0]):
        level = np.broadcast_to(sample.predictors[:, :, k], sample.returns.shape)
        gap = level - running_mean(level, max(sample.periods(1), 4))
        change = level - shift(level, 1)
        history.views[LEVEL, k] = level[kept]
        for view, values in ((GAP, gap), (CHANGE, change)):
            # A growing series has growing changes, so these are scaled by their recent size.
            size = np.sqrt(running_mean(values**2, max(sample.periods(5), 20)))
            history.views[view, k] = ratio(values, size)[kept]
        centred = level - running_mean(level)
        variance = running_mean(centred**2)
        history.scores[k] = np.nan_to_num(ratio(centred, np.sqrt(variance))[kept]).clip(-3, 3)
        history.persistence[k] = 1 - ratio(running_mean(change**2), 2 * variance)[kept]
    return history


def trend_share(values: Array, periods: Indices) -> Array:
    """The share of each row's variance that a straight line in time explains."""
    present = np.isfinite(values)
    count = np.maximum(present.sum(axis=1, keepdims=True), 1)
    time = present * (periods - (present @ periods.astype(float))[:, None] / count)
    filled = np.where(present, values, 0)
    centred = present * (filled - filled.sum(axis=1, keepdims=True) / count)
    return ratio(
        np.vecdot(centred, time) ** 2, np.vecdot(centred, centred) * np.vecdot(time, time), 0
    )


def fit_scaling(history: History, rows: Rows, past: Indices) -> Scaling:
    """Choose and scale the inputs on the rows `past`."""
    # A few thousand evenly spaced rows settle the quantiles.
    past = past[np.linspace(0, len(past) - 1, min(len(past), 4000)).astype(np.intp)]
    levels = history.views[LEVEL][:, past]
    persistence = history.persistence[:, past[rows.period[past] == rows.period[past[-1]]]]
    persistent = (persistence > PERSISTENT).mean(axis=1) > 0.5
    trending = trend_share(levels, rows.period[past]) > TRENDING
    prior = np.stack(
        [
            np.where(trending, 0.4, 1.0),
            np.where(trending, 0.6, 0.1 * persistent),
            np.where(trending, 0.4, 0.1 * persistent),
        ]
    )
    view, predictor = np.nonzero(prior)
    ordered = np.sort(history.views[view[:, None], predictor[:, None], past], axis=1)
    count = np.isfinite(ordered).sum(axis=1)
    positions = np.rint(QUANTILES * (count[:, None] - 1)).astype(np.intp)
    knots = np.take_along_axis(ordered, positions, axis=1)
    usable = (count >= FEWEST_VALUES) & (knots[:, -1] > knots[:, 0])
    view, predictor, knots = view[usable], predictor[usable], knots[usable]

    # Tied values take the middle of their ranks, and a wild value does not set the scale.
    tied = knots[:, :, None] == knots[:, None, :]
    lowest = np.where(tied, QUANTILES, 1).min(axis=2)
    highest = np.where(tied, QUANTILES, 0).max(axis=2)
    trimmed = np.clip(ordered[usable], knots[:, :1], knots[:, -1:])
    known = np.isfinite(trimmed)
    centre = trimmed.mean(axis=1, where=known, keepdims=True)
    return Scaling(
        view=view,
        predictor=predictor,
        prior=prior[view, predictor] / prior[view, predictor].sum(),
        main=np.flatnonzero(view == np.where(trending[predictor], GAP, LEVEL)),
        centre=centre[:, 0],
        spread=trimmed.std(axis=1, where=known, mean=centre),
        knots=knots,
        knot_scores=ndtri((lowest + highest) / 2),
    )
