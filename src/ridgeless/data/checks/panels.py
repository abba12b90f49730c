"""Reshaping of a long panel to the wide tables that the checks take."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

# From this many, assets are judged together: among them, some will look odd by chance.
MANY_ASSETS = 20
_MOST_CELLS = 2_000_000


def wide_blocks(
    values: np.ndarray, steps: np.ndarray, stocks: np.ndarray, periods: pd.Index, names: np.ndarray
) -> Iterator[tuple[pd.DataFrame, np.ndarray, np.ndarray]]:
    """Tables of a few stocks each, with the rows that they hold and each row's column."""
    needed = math.ceil(len(periods) * len(names) / _MOST_CELLS)
    count = max(min(needed, len(names) // MANY_ASSETS), 1)
    blocks = stocks % count
    for block in range(count):
        rows = np.flatnonzero(blocks == block)
        columns = stocks[rows] // count
        headings = names[block::count]
        table = np.full((len(periods), len(headings)), np.nan)
        table[steps[rows], columns] = values[rows]
        yield pd.DataFrame(table, periods, headings), rows, columns


def wide_sample(
    values: np.ndarray, steps: np.ndarray, stocks: np.ndarray, periods: pd.Index, names: np.ndarray
) -> pd.DataFrame:
    """One table of stocks spread evenly through the panel, or of all of them if it is small."""
    return next(wide_blocks(values, steps, stocks, periods, names))[0]
