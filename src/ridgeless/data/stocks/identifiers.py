"""Identifiers whose spelling changes partway through a table."""

import numpy as np
import pandas as pd

from ridgeless.words import listing

# One such pair may be two companies. A spreadsheet strips the zeros of many at once.
_FEWEST_RESPELT = 3


def join_spellings(
    days: np.ndarray, stocks: np.ndarray, names: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The stocks and names with ``000001`` and ``1`` as one, where one takes over from the other.

    A stock keeps its first spelling. Only the rows up to the change decide.
    """
    spelt = pd.Series(names, dtype=object)
    bare = spelt.str.replace(r"^0+(?=\d)|(?<=\d)\.0$", "", regex=True)
    alike = np.flatnonzero(bare.duplicated(keep=False))
    if len(alike) < 2 * _FEWEST_RESPELT:
        return stocks, names, []
    is_alike = np.isin(stocks, alike)
    rows = pd.DataFrame({"stock": stocks[is_alike], "day": days[is_alike]})
    first = rows.groupby("stock")["day"].min().sort_values(kind="stable").reset_index()
    first["earlier"] = first.groupby(bare.to_numpy()[first["stock"]])["stock"].transform("first")
    starts = pd.MultiIndex.from_frame(first[["earlier", "day"]])
    changes = first[~starts.isin(pd.MultiIndex.from_frame(rows))]
    is_common = changes.groupby("day")["stock"].transform("size") >= _FEWEST_RESPELT
    changes = changes[is_common.cummax()]
    if changes.empty:
        return stocks, names, []
    joined = np.arange(len(names))
    joined[changes["stock"]] = changes["earlier"]
    used, places = np.unique(joined, return_inverse=True)
    pairs = zip(names[changes["earlier"]], names[changes["stock"]], strict=True)
    shown = listing(f"{earlier} as {later}" for earlier, later in pairs)
    return places[stocks], names[used], [f"Identifiers that are respelt count as one: {shown}."]
