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
    """Row t pairs the return from `labels[t]` on with the last predictors that could trade it."""

    inputs: np.ndarray  # (rows, predictors)
    targets: np.ndarray  # (rows, assets)
    return_scale: np.ndarray  # (rows, assets)
    labels: pd.Index
    period_returns: np.ndarray  # (rows, assets): unscaled, and of the one period `labels[t]`
    volatility: np.ndarray  # (rows, assets): per period, as known with the inputs


def scale(
    sample: Sample,
    window: int,
    scale_returns: bool,
    scale_predictors: bool,
    horizon: int = 1,
    execution_lag: int = 0,
) -> Scaled:
    """Divide returns by last year's root mean square and predictors by their deviation so far."""
    returns, predictors = sample.returns, sample.predictors
    gap = horizon - 1 + execution_lag
    if gap >= len(returns):
        raise InputError(_too_few_rows(sample, 0, window, gap))
    span = "365D" if sample.frequency == "daily" else sample.periods_per_year * RETURN_YEARS
    squares = (returns**2).set_axis(returns.index.to_timestamp())
    volatility = np.sqrt(squares.rolling(span, min_periods=1).mean()).set_axis(returns.index)
    volatility = volatility.shift(1)
    return_scale = pd.DataFrame(1.0, returns.index, returns.columns)
    if scale_returns:
        warm = volatility.where(_has_history(returns, sample, RETURN_YEARS))
        return_scale = warm.shift(execution_lag) * np.sqrt(horizon)
    if scale_predictors:
        deviation = predictors.expanding().std()
        # A predictor that has not moved yet carries no information and counts as zero.
        moved = deviation > 1e-12 * predictors.abs()
        scaled = (predictors / deviation).where(moved, 0.0)
        predictors = scaled.where(_has_history(predictors, sample, PREDICTOR_YEARS))

    inputs = predictors.shift(1 + execution_lag).to_numpy()
    raw, divisor = sum_ahead(returns, horizon).to_numpy(), return_scale.to_numpy()
    usable = ~np.isnan(np.hstack([inputs, raw, divisor])).any(axis=1)
    if usable.sum() <= window + gap:
        raise InputError(_too_few_rows(sample, int(usable.sum()), window, gap))
    stale = usable[:, None] & (divisor == 0)
    if stale.any():
        row, column = np.argwhere(stale)[0]
        raise InputError(
            f"Returns {returns.columns[column]!r} are zero throughout the year before "
            f"{returns.index[row]}, so they have no volatility to scale by. Drop the stale "
            "stretch, or pass scale_returns=False."
        )
    labels = pd.Index(sample.labels.loc[returns.index[usable]], name="time")
    return Scaled(
        inputs=inputs[usable],
        targets=raw[usable] / divisor[usable],
        return_scale=divisor[usable],
        labels=labels,
        period_returns=returns.to_numpy()[usable],
        volatility=volatility.shift(execution_lag).to_numpy()[usable],
    )


def sum_ahead(returns: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """Each return plus the `horizon - 1` after it: what a constant position earns."""
    return sum((returns.shift(-lead) for lead in range(1, horizon)), returns)


def _has_history(table: pd.DataFrame, sample: Sample, years: int) -> np.ndarray:
    """Where a column has a value, and had its first one at least `years` earlier."""
    known = table.notna().to_numpy()
    ordinals = table.index.asi8
    periods_a_year = 365 if sample.frequency == "daily" else sample.periods_per_year
    return known & (ordinals[:, None] - ordinals[known.argmax(axis=0)] >= years * periods_a_year)


def _too_few_rows(sample: Sample, usable: int, window: int, gap: int) -> str:
    returns, predictors = (
        f"{table.first_valid_index()} to {table.last_valid_index()}"
        for table in (sample.returns, sample.predictors)
    )
    waiting = f" with {gap} more for the horizon and execution lag" if gap else ""
    return (
        f"Too few rows: a window of {window}{waiting} needs at least {window + gap + 1} usable "
        f"periods, and there are {usable}. The returns run from {returns} and the predictors from "
        f"{predictors}. The lag takes one period; scale_predictors takes {PREDICTOR_YEARS} years "
        f"to warm up and scale_returns {RETURN_YEARS}. Supply more data, shorten the window, or "
        "turn a scaling off."
    )
