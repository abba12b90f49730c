"""Every period's scores. They are kept a row for each stock held, since a full table is sparse."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.files import atomic_path
from ridgeless.machine.memory import require_memory


def score_rows(
    scores: list[np.ndarray], stocks: list[np.ndarray], time: pd.PeriodIndex, assets: pd.Index
) -> xr.Dataset:
    """Each row's `score` and `stock`, a place in `asset`, and each period's count of `rows`."""
    return xr.Dataset(
        {
            "score": ("row", np.concatenate(scores)),
            "stock": ("row", np.concatenate(stocks)),
            "rows": ("time", [len(each) for each in stocks]),
        },
        {"time": time, "asset": assets},
    )


def score_table(rows: xr.Dataset) -> xr.DataArray:
    """The scores by time and asset, NaN where a stock is not in the panel."""
    labels = {name: rows.indexes[name] for name in ("time", "asset")}
    periods, assets = map(len, labels.values())
    require_memory(
        8 * periods * assets,
        f"The scores are of {periods:,} periods by {assets:,} stocks. Call write(folder), and read "
        "the part that you need from its scores.parquet.",
    )
    table = np.full((periods, assets), np.nan)
    table[_times(rows), rows["stock"].to_numpy()] = rows["score"].to_numpy()
    return xr.DataArray(table, labels, tuple(labels), "score")


def write_scores(rows: xr.Dataset, path: Path) -> None:
    """Write Parquet with the columns `time`, `asset` and `score`."""
    table = {
        "time": pd.Categorical.from_codes(_times(rows), rows.indexes["time"]),
        "asset": pd.Categorical.from_codes(rows["stock"].to_numpy(), rows.indexes["asset"]),
        "score": rows["score"].to_numpy(),
    }
    write_rows(pd.DataFrame(table), path)


def write_rows(rows: pd.DataFrame, path: Path) -> None:
    """Write a table as Parquet, with its `time` and `asset` as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {}
    for name in ("time", "asset"):
        labels = pd.Categorical(rows[name])
        columns[name] = pa.DictionaryArray.from_arrays(
            labels.codes, list(map(str, labels.categories))
        )
    table = pa.table(columns | dict(rows.drop(columns=list(columns)).items()))
    with atomic_path(path) as scratch:
        # Without Arrow's own schema, every reader sees plain text in place of categories.
        pq.write_table(table, scratch, store_schema=False)


def _times(rows: xr.Dataset) -> np.ndarray:
    return np.arange(rows.sizes["time"], dtype=np.int32).repeat(rows["rows"].to_numpy())
