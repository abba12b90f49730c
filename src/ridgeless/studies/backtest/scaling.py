"""Scale and lag a sample, using at each date only what was known then."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.periods import Sample, sum_ahead
from ridgeless.data.stretches import column_stretches
from ridgeless.errors import InputError, warn
from ridgeless.studies.backtest.options import DEFAULT_FLOOR

RETURN_YEARS = 1
PREDICTOR_YEARS = 3
_CLIP = 5.0
# No crash of a freely traded asset comes near this.
_LARGEST_SCALED_RETURN = 100.0


class TooFewRows(InputError):
    """No asset has a stretch that outlasts the warm-up and the window."""


@dataclass(frozen=True)
class Scaled:
    """A sample after scaling and lagging.

    Row t pairs the return from `labels[t]` on with the last predictors that could trade it.
    An asset's values are NaN in the rows that it lacks.
    """

    inputs: np.ndarray  # (rows, predictors)
    targets: np.ndarray  # (rows, assets)
    return_scale: np.ndarray  # (rows, assets)
    labels: pd.Index
    period_returns: np.ndarray  # (rows, assets): unscaled, and of the one period `labels[t]`
    volatility: np.ndarray  # (rows, assets): per period, as known with the inputs
    first_row: int  # on the sample's calendar


def scale(
    sample: Sample,
    window: int,
    scale_returns: bool,
    scale_predictors: bool | str,
    horizon: int = 1,
    execution_lag: int = 0,
    floor: float = DEFAULT_FLOOR,
) -> Scaled:
    """Divide returns by last year's root mean square and predictors by their spread so far."""
    gap = horizon - 1 + execution_lag
    if gap >= len(sample.returns):
        raise TooFewRows(_too_few_rows(sample, 0, window, gap))
    inputs = _scale_predictors(sample, scale_predictors).shift(1 + execution_lag).to_numpy()
    returns, owners = _by_stretch(sample.returns)
    recent = _recent_mean_square(returns, sample)
    least = floor**2 * (returns**2).expanding().mean().shift(1).to_numpy()
    volatility = np.sqrt(np.maximum(recent, least))
    divisor = pd.DataFrame(1.0, returns.index, returns.columns)
    if scale_returns:
        _warn_of_stale_years(returns, recent, sample)
        warm = volatility.where(_has_history(returns, sample, RETURN_YEARS) & (volatility > 0))
        divisor = warm.shift(execution_lag) * np.sqrt(horizon)
    targets = sum_ahead(returns, horizon) / divisor

    usable = targets.notna().to_numpy() & ~np.isnan(inputs).any(axis=1, keepdims=True)
    longest = int(usable.sum(axis=0).max(initial=0))
    if longest <= window + gap:
        raise TooFewRows(_too_few_rows(sample, longest, window, gap))
    times, pieces = np.nonzero(usable & (usable.sum(axis=0) > window + gap))
    rows = slice(times[0], times[-1] + 1)
    if scale_returns:
        _warn_of_broken_pegs(targets.where(usable))

    def by_asset(table: pd.DataFrame) -> np.ndarray:
        values = np.full(sample.returns.shape, np.nan)
        values[times, owners[pieces]] = table.to_numpy()[times, pieces]
        return values[rows]

    return Scaled(
        inputs=np.ascontiguousarray(inputs[rows]),
        targets=by_asset(targets),
        return_scale=by_asset(divisor),
        labels=pd.Index(sample.labels.reindex(returns.index[rows]), name="time"),
        period_returns=by_asset(returns),
        volatility=by_asset(volatility.shift(execution_lag)),
        first_row=int(times[0]),
    )


def _by_stretch(returns: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """A column for each unbroken stretch, so that no scaling spans a gap, and each one's asset."""
    values = returns.to_numpy()
    found = column_stretches(values)
    pieces = np.full((len(values), len(found)), np.nan)
    for piece, stretch in enumerate(found):
        pieces[stretch[0], piece] = values[stretch]
    owners = np.array([column for _, column in found], int)
    return pd.DataFrame(pieces, returns.index, returns.columns[owners]), owners


def _recent_mean_square(returns: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """The mean square of the returns in the year before each period."""
    span = "365D" if sample.frequency == "daily" else sample.periods_per_year * RETURN_YEARS
    squares = (returns**2).set_axis(returns.index.to_timestamp())
    return squares.rolling(span, min_periods=1).mean().set_axis(returns.index).shift(1)


def _warn_of_stale_years(returns: pd.DataFrame, recent: pd.DataFrame, sample: Sample) -> None:
    stale = _has_history(returns, sample, RETURN_YEARS) & (recent.to_numpy() == 0)
    for column in np.flatnonzero(stale.any(axis=0)):
        warn(
            "missing",
            f"Returns {returns.columns[column]!r} are zero throughout the year before "
            f"{returns.index[stale[:, column].argmax()]}. They are scaled by volatility_floor "
            "there, or left out if that gives no scale. If the zeros stand for missing values, "
            "remove them.",
        )


def _warn_of_broken_pegs(targets: pd.DataFrame) -> None:
    """Warn of huge scaled returns. The floor cannot help a series pegged from its first row."""
    sizes = np.nan_to_num(targets.abs().to_numpy())
    for column in np.flatnonzero(sizes.max(axis=0) > _LARGEST_SCALED_RETURN):
        row = sizes[:, column].argmax()
        warn(
            "sample",
            f"The return of {targets.columns[column]!r} in {targets.index[row]} is "
            f"{sizes[row, column]:,.0f} times its scale, and will dominate its statistics. If a "
            "peg broke there, start the series after it or raise volatility_floor.",
        )


def _scale_predictors(sample: Sample, how: bool | str) -> pd.DataFrame:
    predictors = sample.predictors
    if not how:
        return predictors
    if how == "rms":
        spread = np.sqrt((predictors**2).expanding().mean().shift(1))
        scaled = (predictors / spread).clip(-_CLIP, _CLIP)
    else:
        spread = predictors.expanding().std()
        scaled = predictors / spread
    # A predictor that has not moved yet carries no information and counts as zero.
    scaled = scaled.where(spread > 1e-12 * predictors.abs(), 0.0)
    return scaled.where(_has_history(predictors, sample, PREDICTOR_YEARS))


def _has_history(table: pd.DataFrame, sample: Sample, years: int) -> np.ndarray:
    """Where a column has a value, and had its first one at least `years` earlier."""
    known = table.notna().to_numpy()
    ordinals = table.index.asi8
    periods_a_year = 365 if sample.frequency == "daily" else sample.periods_per_year
    age = ordinals[:, None] - ordinals[known.argmax(axis=0)]
    return np.asarray(known & (age >= years * periods_a_year))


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
