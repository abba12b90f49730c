"""Numbers such as -99 that stand for a missing value, told apart from real values."""

import numpy as np
import pandas as pd

# Each code, and how low a column's other values must reach for it to be one of them.
CODES = {-99.0: -70.0, -99.99: -99.99, -999.0: -700.0, -9999.0: -7000.0}
_VALUES_THAT_SHOW_RANGE = 60


def without_codes(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """A table in date order with NaN for its codes, and the codes found in each column.

    A code is judged by the first values and those before it, so later rows cannot change it.
    """
    values, found = table.to_numpy(float, copy=True), {}
    is_code = np.isin(values, list(CODES))
    for at in np.flatnonzero(is_code.any(axis=0)):
        column, rows = values[:, at], np.flatnonzero(is_code[:, at])
        others = np.where(is_code[:, at], np.nan, column)
        first = others[~np.isnan(others)][:_VALUES_THAT_SHOW_RANGE].min(initial=np.inf)
        lowest = np.fmin(np.fmin.accumulate(others), first)
        missing = rows[lowest[rows] > [CODES[code] for code in column[rows]]]
        if len(missing):
            found[table.columns[at]] = " and ".join(f"{c:g}" for c in np.unique(column[missing]))
            column[missing] = np.nan
    return pd.DataFrame(values, table.index, table.columns), found
