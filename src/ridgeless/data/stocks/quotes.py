"""Each stock's latest price, which turns the amount of a trade into shares."""

import numpy as np
import pandas as pd

from ridgeless.data.stocks.grid import Grid
from ridgeless.tables.headings import key
from ridgeless.tables.records import Records

_HEADINGS = ("price", "close", "closeprice", "closingprice", "lastprice", "px", "prc", "adjclose")


def latest_prices(prices: np.ndarray, grid: Grid, name: str) -> pd.Series:
    """By stock, the last positive one of these values, which are in the order of the grid."""
    is_known = np.isfinite(prices) & (prices > 0)
    latest = pd.Series(prices[is_known], name=name).groupby(grid.stocks[is_known]).last()
    return latest.set_axis(grid.names[latest.index])


def table_prices(records: Records, grid: Grid, named: str | None) -> pd.Series | None:
    """The latest prices of the column named, or else of one that is plainly of prices."""
    by_key = {key(name): name for name in records.names}
    name = named or next((by_key[heading] for heading in _HEADINGS if heading in by_key), None)
    if name is None or records.is_text(name):
        return None
    values = records.numbers_and_faults(name)[0][grid.origins]
    if named:
        return latest_prices(np.abs(values), grid, name)
    # A characteristic that is named after prices may hold their ranks or standard scores.
    last = values[grid.steps == grid.steps[-1]]
    is_plain = (last > 1).any() and not (last <= 0).any()
    return latest_prices(values, grid, name) if is_plain else None
