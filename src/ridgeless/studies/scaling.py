"""Scale and lag a sample, using at each date only what was known then."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.periods import Sample
from ridgeless.errors import InputError

RETURN_YEARS = 1
PREDICTOR_YEARS = 3


@dataclass(frozen=True)
class Scaled:
    """Row t pairs the return of `labels[t]` with the predictors of the period before."""

    inputs: np.ndarray  # (rows, predictors)
    targets: np.ndarray  # (rows, assets)
    return_scale: np.ndarray  # (rows, assets)
    labels: pd.Index


def scale(sample: Sample, window: int, scale_returns: bool, scale_predictors: bool) -> Scaled:
    """Divide returns by last year's root mean square and predictors by their deviation so far."""
    returns, predictors = sample.returns, sample.predictors
    return_scale = pd.DataFrame(1.0, returns.index, returns.columns)
    if scale_returns:
        span = "365D" if sample.frequency == "daily" else sample.periods_per_year * RETURN_YEARS
        squares = (returns**2).set_axis(returns.index.to_timestamp())
        trailing = np.sqrt(squares.rolling(span).mean()).set_axis(returns.index).shift(1)
        return_scale = trailing.where(_has_history(returns, sample, RETURN_YEARS))
    if scale_predictors:
        deviation = predictors.expanding().std()
        # A predictor that has not moved yet carries no information and counts as zero.
        moved = deviation > 1e-12 * predictors.abs()
        scaled = (predictors / deviation).where(moved, 0.0)
        predictors = scaled.where(_has_history(predictors, sample, PREDICTOR_YEARS))

    inputs, raw, divisor = predictors.shift(1).to_numpy(), returns.to_numpy(), return_scale.values
    usable = ~np.isnan(np.hstack([inputs, raw, divisor])).any(axis=1)
    if usable.sum() <= window:
        raise InputError(_too_few_rows(sample, int(usable.sum()), window))
    stale = usable[:, None] & (divisor == 0)
    if stale.any():
        row, column = np.argwhere(stale)[0]
        raise InputError(
            f"Returns {returns.columns[column]!r} are zero throughout the year before "
            f"{returns.index[row]}, so they have no volatility to scale by. Drop the stale "
            "stretch, or pass scale_returns=False."
        )
    labels = pd.Index(sample.labels.loc[returns.index[usable]], name="time")
    return Scaled(inputs[usable], raw[usable] / divisor[usable], divisor[usable], labels)


def _has_history(table: pd.DataFrame, sample: Sample, years: int) -> np.ndarray:
    """Where a column has a value, and had its first one at least `years` earlier."""
    known = table.notna().to_numpy()
    ordinals = table.index.asi8
    periods_a_year = 365 if sample.frequency == "daily" else sample.periods_per_year
    return known & (ordinals[:, None] - ordinals[known.argmax(axis=0)] >= years * periods_a_year)


def _too_few_rows(sample: Sample, usable: int, window: int) -> str:
    returns, predictors = (
        f"{table.first_valid_index()} to {table.last_valid_index()}"
        for table in (sample.returns, sample.predictors)
    )
    return (
        f"Too few rows: a window of {window} needs at least {window + 1} usable periods, and "
        f"there are {usable}. The returns run from {returns} and the predictors from "
        f"{predictors}. The lag takes one period; scale_predictors takes {PREDICTOR_YEARS} years "
        f"to warm up and scale_returns {RETURN_YEARS}. Supply more data, shorten the window, or "
        "turn a scaling off."
    )
