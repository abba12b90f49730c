"""Signs that forecasts were fitted to the very returns that they forecast.

Each check looks for a trace that only fitting leaves. `strength` judges accuracy itself.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtr

from ridgeless.engine.adaptive.sample import Array, Sample

_FEWEST_ROWS = 36
# The chance that honest forecasts agree as closely as each of the first two checks asks.
_CHANCE = 0.001
_LINEAR = 0.9999
_ECHO_T = -4.5
_ECHO_T_IF_TIMID = -2.5
_MOST_ASSETS = 5
_MOST_ROWS = 2000


def sign_of_fitting(
    sample: Sample, forecasts: Array, predictors: Array | None, seem_good: bool
) -> str:
    """A sentence on why forecasts (period, asset) look fitted, or an empty one.

    The slowest check is made only of forecasts that `seem_good`.
    """
    targets = sample.targets()
    if predictors is None:
        predictors = np.empty((len(targets), 1, 0))
    predictors = np.broadcast_to(predictors, (*targets.shape, predictors.shape[2]))
    is_known = np.isfinite(targets + forecasts)
    largest = np.argsort(-is_known.sum(axis=0), kind="stable")[:_MOST_ASSETS]
    assets = [
        tuple(table[is_known[:, asset], asset] for table in (forecasts, targets, predictors))
        for asset in largest
        if is_known[:, asset].sum() >= _FEWEST_ROWS
    ]
    if not assets:
        return ""
    pooled = (forecasts[is_known], targets[is_known], predictors[is_known])
    for check, sentence in (
        (_has_the_mean, "Their mean equals that of the returns more exactly than chance allows."),
        (_is_least_squares, "They match least squares on the predictors over the whole sample."),
    ):
        # A model may have been fitted to each asset, or to all together.
        if np.mean([check(*own) for own in assets]) > 0.5 or (len(assets) > 1 and check(*pooled)):
            return sentence
    if seem_good and predictors.shape[2]:
        apart = [[table[:: sample.horizon][-_MOST_ROWS:] for table in own] for own in assets]
        limit = _ECHO_T_IF_TIMID if _is_timid(*pooled[:2]) else _ECHO_T
        if np.median([_echo_t(*own) for own in apart]) < limit:
            return (
                "They follow the chance returns of other periods with similar predictors, and "
                "are right only where they depart from those."
            )
    return ""


def _has_the_mean(forecasts: Array, targets: Array, predictors: Array) -> bool:
    """Whether the errors average zero, as those of nearly any fit with a constant do."""
    errors = targets - forecasts
    tolerance = _CHANCE * targets.std() / np.sqrt(len(errors))
    # Returns and scores that were both centred agree for another reason.
    is_telling = abs(targets.mean()) > tolerance and np.ptp(forecasts) > 0
    return bool(is_telling and abs(errors.mean()) < tolerance)


def _is_timid(forecasts: Array, targets: Array) -> bool:
    """Whether they have nearly the returns' mean, yet the returns move far more than they say.

    A smoothed fit is like that, and honest forecasts in the units of the returns seldom are.
    """
    moves = forecasts - forecasts.mean()
    errors = targets - forecasts
    is_level = abs(errors.mean()) < targets.std() / np.sqrt(len(errors))
    return bool(is_level and moves @ errors > 2 * targets.std() * np.linalg.norm(moves))


def _is_least_squares(forecasts: Array, targets: Array, predictors: Array) -> bool:
    """Whether they are a line in the predictors that leaves less to explain than chance would."""
    predictors = predictors[:, np.isfinite(predictors).mean(axis=0) > 0.9]
    rows = np.isfinite(predictors).all(axis=1)
    x, forecasts, y = (
        _standardised(table[rows]) for table in (predictors, forecasts[:, None], targets[:, None])
    )
    if not (x.size and forecasts.size and y.size) or len(y) < x.shape[1] + _FEWEST_ROWS // 3:
        return False
    slopes = np.linalg.lstsq(x, forecasts, rcond=1e-8)[0][:, 0]
    misfit = np.var(forecasts[:, 0] - x @ slopes)
    if misfit > 1 - _LINEAR:
        return False
    used = x[:, np.abs(slopes) > 1e-6 + 4 * np.sqrt(misfit / len(y))]
    best, _, rank, _ = np.linalg.lstsq(used, y, rcond=1e-8)
    if rank < 2:
        return False
    # What the best line adds to the forecasts, whatever their scale, has a chi-squared law.
    explained = np.var(used @ best)
    added = explained - np.mean(forecasts * y) ** 2
    statistic = len(y) * max(added, 0) / max(1 - explained, 1e-12)
    return bool(chdtr(rank - 1, statistic) < _CHANCE)


def _echo_t(forecasts: Array, targets: Array, predictors: Array) -> float:
    """The t-statistic of other periods' returns, given the forecasts.

    A fitted value blends its own return with its neighbours', so taking the neighbours away
    leaves the return itself, and their coefficient is far below zero. To honest forecasts they add
    noise or a little truth. Neighbours are found by an out-of-bag forest and by distance.
    """
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.neighbors import KNeighborsRegressor

    scores = _standardised(pd.DataFrame(predictors).ffill().bfill().fillna(0).to_numpy())
    if len(targets) < _FEWEST_ROWS or not scores.size:
        return 0.0
    forest = RandomForestRegressor(
        150, min_samples_leaf=3, max_features=0.5, max_samples=0.7, oob_score=True, random_state=0
    )
    means = [forest.fit(scores, targets).oob_prediction_]
    # Without rows to predict, each training row is left out of its own neighbours.
    means += [KNeighborsRegressor(count).fit(scores, targets).predict(None) for count in (6, 20)]
    return min(_partial_t(targets, mean, forecasts) for mean in means)


def _partial_t(targets: Array, regressor: Array, control: Array) -> float:
    table = _standardised(np.column_stack([targets, regressor, control]))
    if table.shape[1] < 3:
        return 0.0
    inverse = np.linalg.pinv(table.T @ table)
    partial = -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
    return float(partial * np.sqrt((len(targets) - 3) / max(1 - partial**2, 1e-12)))


def _standardised(table: Array) -> Array:
    """The columns that vary, with mean 0 and variance 1."""
    if not len(table):
        return table
    table = table[:, np.ptp(table, axis=0) > 0]
    return (table - table.mean(axis=0)) / table.std(axis=0)
