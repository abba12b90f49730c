"""The time to read a clean CSV of a million cells, against pyarrow.csv on the same file.

The reader finds the header, dates every row and converts every column. The target is 1.5 times
Arrow's time plus 0.1 s. Each time is the best of five runs in one process.

Run: python benchmarks/reader.py
"""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from ridgeless.tables.dated import read_table
from ridgeless.tables.records import read_records


def dated(rows: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(0, 0.02, (rows, columns)).round(6)
    days = pd.bdate_range(end="2024-12-31", periods=rows, name="date")
    return pd.DataFrame(values, days).add_prefix("x").reset_index()


def long(periods: int, stocks: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(0, 0.02, (periods * stocks, columns)).round(6)
    months = pd.date_range(end="2024-12-31", periods=periods, freq="ME")
    names = [f"S{number}" for number in range(stocks)]
    index = pd.MultiIndex.from_product([months, names], names=["date", "id"])
    return pd.DataFrame(values, index).add_prefix("x").reset_index()


def read_panel(path: Path) -> None:
    records, _ = read_records(path, named=["date", "id"]).dated("date")
    records.labels("id")
    for name in records.names[2:]:
        records.numbers(name)


def main() -> None:
    cases = [
        ("dated", dated(25_000, 39), read_table),
        ("wide", dated(1000, 999), read_table),
        ("very wide", dated(250, 3999), read_table),
        ("long, as a dated table", long(250, 1000, 2), read_table),
        ("long, as a panel", long(200, 500, 8), read_panel),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, frame, read in cases:
            frame.to_csv(path, index=False)
            arrow, ours = (
                min(timeit.repeat(partial(function, path), number=1, repeat=5))
                for function in (pyarrow.csv.read_csv, read)
            )
            print(
                f"{name:24}{frame.shape[0]:>8,} x {frame.shape[1]:<6,} Arrow {arrow:.3f} s, "
                f"ridgeless {ours:.3f} s, target {1.5 * arrow + 0.1:.3f} s"
            )


if __name__ == "__main__":
    main()
