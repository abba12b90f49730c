"""Characteristics made from each stock's own past returns."""

import numpy as np
import pandas as pd

from ridgeless.data.stocks.grid import Grid

# Months before the period's end at which each compound return starts and stops.
_RETURNS = ((1, 0), (3, 1), (6, 1), (12, 1), (12, 7), (36, 12))
PAST_NAMES = (
    *(f"return_{start}_{stop}" for start, stop in _RETURNS),
    *("volatility_12", "best_12", "seasonal_12"),
)
_CELLS_AT_ONCE = 2_000_000
_WORST_RETURN = -0.9999  # A total loss has no logarithm.


def past_characteristics(returns: np.ndarray, grid: Grid) -> dict[str, np.ndarray]:
    """Reversal, momentum, volatility, the best period and seasonality, for each row.

    Each is missing unless the stock has a return in every period that it spans.
    """
    periods = len(grid.calendar.periods)
    per_year = grid.calendar.frequency.per_year
    width = max(_CELLS_AT_ONCE // periods, 1)
    made: dict[str, np.ndarray] = {}
    for first in range(0, len(grid.names), width):
        rows = np.flatnonzero((grid.stocks >= first) & (grid.stocks < first + width))
        cells = grid.steps[rows], grid.stocks[rows] - first
        table = np.full((periods, min(width, len(grid.names) - first)), np.nan)
        table[cells] = returns[rows]
        for name, values in _from_table(pd.DataFrame(table), per_year).items():
            made.setdefault(name, np.empty(len(returns)))[rows] = values.to_numpy()[cells]
    return made


def _from_table(returns: pd.DataFrame, per_year: int) -> dict[str, pd.DataFrame]:
    def span(months: int) -> int:
        return max(round(per_year * months / 12), min(months, 1))

    growth = np.log1p(returns.clip(lower=_WORST_RETURN))
    totals = growth.fillna(0).cumsum()
    counts = growth.notna().cumsum()

    def compound(start: int, stop: int) -> pd.DataFrame:
        total, count = (t.shift(stop) - t.shift(start, fill_value=0) for t in (totals, counts))
        # Rounding error must not order stocks whose returns were the same.
        return total.where(count == start - stop).round(12)

    year = returns.rolling(per_year)
    return {
        **{f"return_{a}_{b}": compound(span(a), span(b)) for a, b in _RETURNS if span(a) > span(b)},
        "volatility_12": year.std().round(12),
        "best_12": year.max(),
        "seasonal_12": compound(per_year, per_year - span(1)),  # Next month, a year earlier.
    }
