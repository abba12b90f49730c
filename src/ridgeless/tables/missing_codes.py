"""Numbers such as -99 that stand for a missing value, told apart from real values."""

import numpy as np
import pandas as pd

# Each code, and how low a column's other values must reach for it to be one of them.
CODES = {-99.0: -70.0, -99.99: -99.99, -999.0: -700.0, -9999.0: -7000.0}
_VALUES_EXAMINED = 60


def blank_codes_by_column(columns: np.ndarray) -> dict[int, str]:
    """Apply `blank_codes` to an array of (columns, dates), and return the codes by column."""
    suspects = np.flatnonzero((columns <= max(CODES)).any(axis=1))
    return {int(at): codes for at in suspects if (codes := blank_codes(columns[at]))}


def blank_codes(column: np.ndarray) -> str:
    """Overwrite with NaN the codes of one column in date order, and name them.

    A code is judged by the first values and those before it, so later rows cannot change it.
    """
    rows = np.flatnonzero(column <= max(CODES))
    rows = rows[np.isin(column[rows], list(CODES))]
    if not len(rows):
        return ""
    others = column.copy()
    others[rows] = np.nan
    first = others[~np.isnan(others)][:_VALUES_EXAMINED].min(initial=np.inf)
    lowest = np.fmin(np.fmin.accumulate(others)[rows], first)
    missing = rows[lowest > pd.Series(column[rows]).map(CODES).to_numpy()]
    codes = " and ".join(f"{code:g}" for code in np.unique(column[missing]))
    column[missing] = np.nan
    return codes
