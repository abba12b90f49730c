"""The unbroken stretches of a series that starts, stops and has gaps."""

import numpy as np


def stretches(known: np.ndarray) -> list[slice]:
    """Each run of true values."""
    edges = np.flatnonzero(np.diff(known, prepend=False, append=False))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]


def column_stretches(values: np.ndarray) -> list[tuple[slice, int]]:
    """The (rows, column) of each run without NaN in a table, column by column."""
    known = ~np.isnan(values.T)
    return [(rows, column) for column, each in enumerate(known) for rows in stretches(each)]
