"""What the model of the last period has learned, in the returns' units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ridgeless.engine.adaptive.candidates import Kind
from ridgeless.engine.adaptive.inputs import LEVEL, inputs_at
from ridgeless.engine.adaptive.model import Fit
from ridgeless.engine.adaptive.sample import Array, Indices
from ridgeless.machine.threads import one_blas_thread

IMPORTANCE_ROWS = 120


@dataclass(frozen=True)
class Parts:
    """The latest forecast less the baseline: (asset, predictor), and the rest for each asset."""

    predictors: Array
    other: Array


def evaluate(fit: Fit, values: Array, assets: Indices) -> Array:
    """The posterior's part of the model at unscaled inputs (input, row)."""
    assert fit.posterior is not None
    inputs = fit.posterior.scaling.apply(values, fit.sample.asset_classes[assets])
    return fit.posterior_weight * fit.posterior.predict(inputs)


def partial_effects(fit: Fit, chosen: Indices) -> Callable[[ArrayLike], Array]:
    """The posterior's part at the chosen rows, as a function of the predictors that are kept."""
    posterior = fit.posterior
    assert posterior is not None
    scaling = posterior.scaling
    inputs = inputs_at(fit.sample, fit.history, scaling, fit.history.cells.of_row[chosen])

    def effect(predictors: ArrayLike) -> Array:
        masked = inputs.only(np.isin(scaling.predictor, predictors))
        return fit.posterior_weight * posterior.predict(masked)

    return effect


@one_blas_thread()
def contributions(fit: Fit, chosen: Indices) -> Array:
    """Each predictor's part (row, predictor) in what the last model makes of the chosen rows.

    It is the mean of the predictor's effect alone and its effect beside all the others, so that a
    pair's interaction is split equally.
    """
    assets = fit.rows.asset[chosen]
    parts = fit.slopes[assets] * fit.history.scores[:, fit.history.cells.of_row[chosen]].T
    if fit.posterior is not None:
        effect = partial_effects(fit, chosen)
        used = np.unique(fit.posterior.scaling.predictor)
        whole = effect(used) - effect([])
        for predictor in used:
            others = effect(used[used != predictor])
            parts[:, predictor] += (effect(predictor) + whole - others) / 2
    return parts * (fit.rows.risk * fit.rows.loading)[chosen, None]


def latest_parts(fit: Fit) -> Parts:
    """`other` holds the intercept, a drifting mean, and interactions of three or more."""
    last = np.arange(fit.rows.before(len(fit.sample.returns) - 1), len(fit.rows.period))
    parts = np.full(fit.slopes.shape, np.nan)
    if len(last):
        parts[fit.rows.asset[last]] = contributions(fit, last)
    return Parts(parts, fit.expected_return[-1] - fit.baseline[-1] - parts.sum(axis=1))


def spread_rows(fit: Fit) -> Indices:
    count = len(fit.rows.period)
    return np.linspace(0, count - 1, min(count, IMPORTANCE_ROWS)).astype(np.intp)


def importance(fit: Fit) -> Array:
    """The standard deviation of each predictor's part, over rows spread through the sample."""
    return contributions(fit, spread_rows(fit)).std(axis=0)


def pair_strengths(fit: Fit, pairs: list[tuple[int, int]]) -> Array:
    """The standard deviation of what each pair adds to the effects of its two members alone."""
    if fit.posterior is None:
        return np.zeros(len(pairs))
    chosen = spread_rows(fit)
    unit = (fit.rows.risk * fit.rows.loading)[chosen]
    effect = partial_effects(fit, chosen)
    neither = effect([])
    joint = (effect([i, j]) - effect(i) - effect(j) + neither for i, j in pairs)
    return np.array([np.std(unit * each) for each in joint])


def fitted_curve(fit: Fit, predictor: int, view: int = LEVEL) -> tuple[Array, Array]:
    """A predictor's values and its effect alone, at typical risk and averaged over the assets.

    A drifting slope counts at its last value. Both arrays are empty if this view is not in use.
    """
    if fit.posterior is None:
        return np.empty(0), np.empty(0)
    scaling = fit.posterior.scaling
    used = np.flatnonzero((scaling.predictor == predictor) & (scaling.view == view))
    if not len(used):
        return np.empty(0), np.empty(0)
    grid = np.unique(scaling.knots[used[0]])
    assets = np.unique(fit.rows.asset)
    values = np.full((len(scaling.prior), len(assets) * len(grid)), np.nan)
    values[used[0]] = np.tile(grid, len(assets))
    effects = evaluate(fit, values, np.repeat(assets, len(grid))).reshape(len(assets), -1)
    if view == LEVEL:
        scores = (grid - scaling.centre[used[0]]) / scaling.spread[used[0]]
        effects += np.outer(fit.slopes[assets, predictor], scores.clip(-3, 3))
    return grid, effects.mean(axis=0) * np.median(fit.rows.risk * fit.rows.loading)


def strongest_pairs(fit: Fit) -> list[tuple[int, int, float]]:
    """Pairs of predictors and the probability that they interact, highest first."""
    if fit.posterior is None:
        return []
    members = fit.posterior.members
    paired = members[:, 0] != members[:, 1]
    predictors = np.sort(fit.posterior.scaling.predictor[members[paired]], axis=1)
    pairs, positions = np.unique(predictors, axis=0, return_inverse=True)
    totals = fit.weights[-1, Kind.ONE_LINE :].sum() * np.bincount(
        positions.ravel(), fit.posterior.inclusion[paired]
    )
    found = [(int(i), int(j), min(float(p), 1)) for (i, j), p in zip(pairs, totals, strict=True)]
    return sorted((pair for pair in found if pair[0] != pair[1]), key=lambda pair: -pair[2])
