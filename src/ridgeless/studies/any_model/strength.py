"""Forecasts that are more accurate than honest ones can plausibly be."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.engine.adaptive.sample import Array, Sample, shift

# Ten times what the best published forecasts of markets explain.
_MONTHLY_R2 = 0.1
# Forecasts that are right about the size of returns too get the benefit of more doubt.
_R2_IF_CALIBRATED = 0.36
_STANDARD_ERRORS = 3.2
_CALIBRATION_ERRORS = 2.5
_FEWEST_ROWS = 24
_ROWS_PER_CONTROL = 3
_MOST_ASSETS = 20


def implausible_strength(sample: Sample, forecasts: Array, predictors: Array | None) -> str:
    """A sentence on why forecasts (period, asset) are too good to believe, or an empty one.

    The limit is a rank correlation well beyond what chance adds to an R2 of 10% a month. It also
    holds for what is new in a forecast, beside the last one and the predictors: noise can hide a
    later return in a forecast, but taking the noise away shows it again.
    """
    if predictors is None:
        predictors = np.empty((len(forecasts), 1, 0))
    predictors = np.broadcast_to(predictors, (*forecasts.shape, predictors.shape[2]))
    counts = np.isfinite(forecasts + sample.returns).sum(axis=0)
    assets = np.argsort(-counts, kind="stable")[:_MOST_ASSETS]
    previous = shift(forecasts, 1)
    for horizon in sorted({1, sample.horizon}):
        targets = replace(sample, horizon=horizon).targets()
        tables = (targets, forecasts, sample.returns, previous, predictors)
        r2 = _plausible_r2(12 * horizon / sample.periods_per_year)
        found = [
            _correlations(np.column_stack([table[:, asset] for table in tables]), horizon, r2)
            for asset in assets
        ]
        found = [each for each in found if each.size]
        if not found:
            continue
        subjects = ("Their", "Beside what was known already, their")
        for subject, (correlation, limit) in zip(subjects, np.median(found, axis=0), strict=True):
            if correlation > limit:
                return (
                    f"{subject} rank correlation with the returns is {correlation:.2f}, and honest "
                    f"forecasts very seldom pass {limit:.2f} in such a sample."
                )
    return ""


def _plausible_r2(months: float) -> float:
    """Signals add up over longer spans. Over shorter ones, faster signals can be stronger."""
    odds = _MONTHLY_R2 / (1 - _MONTHLY_R2) * max(months, months**0.5)
    return float(odds / (1 + odds))


def _correlations(table: Array, horizon: int, r2: float) -> Array:
    """The plain and the partial correlation, each with its limit. Empty if the rows are too few.

    The columns are the target, the forecast, the last return, the last forecast and any predictors.
    """
    table = table[np.isfinite(table[:, :3]).all(axis=1)]
    rows = len(table)
    if rows < _FEWEST_ROWS * horizon**0.5 or not np.ptp(table[:, :2], axis=0).all():
        return np.empty(0)
    if _is_calibrated(table[:, 1], table[:, 0], horizon):
        r2 = max(r2, _R2_IF_CALIBRATED)
    ranks = pd.DataFrame(table).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    pair, controls = centred[:, :2], centred[:, 2:]
    if controls.shape[1] * _ROWS_PER_CONTROL > rows:
        controls = controls[:, :2]

    def residuals(columns: Array) -> Array:
        return np.asarray(pair - columns @ np.linalg.lstsq(columns, pair)[0])

    def limit(r2: float, used: int) -> float:
        error = np.sqrt(horizon / (rows - used - 3))
        return float(np.tanh(np.arctanh(np.sqrt(min(r2, 0.99))) + _STANDARD_ERRORS * error))

    # Smoothed returns foretell themselves, which the verdict deals with.
    plain = residuals(controls[:, :1])
    partial = residuals(controls)
    # What a line in the predictors really explains, a forecast may explain too.
    by_predictors = residuals(np.delete(controls, 1, axis=1))
    unexplained = by_predictors[:, 0].var() / max(plain[:, 0].var(), 1e-12)
    explained = 1 - unexplained * (rows - 2) / (rows - controls.shape[1])
    return np.array(
        [
            [_correlation(plain), limit(max(r2, explained), 1)],
            [_correlation(partial), limit(r2, controls.shape[1])],
        ]
    )


def _correlation(pair: Array) -> float:
    """That of two columns of residual ranks, or zero if only rounding is left of either."""
    sizes = np.linalg.norm(pair, axis=0)
    return float(pair[:, 0] @ pair[:, 1] / sizes.prod()) if sizes.min() > 1e-3 else 0.0


def _is_calibrated(forecasts: Array, targets: Array, horizon: int) -> bool:
    """Whether the returns move one for one with the forecasts, as far as chance lets one tell."""
    moves = forecasts - forecasts.mean()
    errors = targets - forecasts
    by_chance = errors.std() * np.linalg.norm(moves) * np.sqrt(horizon)
    # Forecasts on too large a scale have errors that are all their own.
    is_to_scale = errors.std() < targets.std()
    return bool(is_to_scale and abs(moves @ errors) < _CALIBRATION_ERRORS * by_chance)
