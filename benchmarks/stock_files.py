"""From a large file of stocks, in a random row order, to ranked characteristics.

    python benchmarks/stock_files.py [--rows 3000000] [--columns 130] [--folder DIR] [--text]

Each reading runs in a process of its own, for its peak memory. The rival is pandas, which reads
the file whole and ranks with `groupby`. With `--folder`, the files are kept for the next run.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from common import peak_mebibytes, print_header, print_row, timed
from pyarrow import csv, parquet

from ridgeless.data.stocks.reading import read_panel

STOCKS_A_MONTH = 4200
ROWS_A_GROUP = 250_000


def batches(rows, columns):
    """A tenth of the values are missing, and every fifth column has ties."""
    rng = np.random.default_rng(0)
    months = pd.date_range(end="2020-12-31", periods=-(-rows // STOCKS_A_MONTH), freq="ME")
    for keys in np.array_split(rng.permutation(rows), -(-rows // ROWS_A_GROUP)):
        month, place = np.divmod(keys, STOCKS_A_MONTH)
        table = {
            "eom": months.to_numpy("datetime64[D]")[month],
            "id": 100_000 + place + 30 * month,  # Each month, 30 stocks leave and 30 enter.
            "ret_exc": rng.normal(0.005, 0.1, len(keys)).round(6),
        }
        for column in range(columns):
            values = rng.normal(size=len(keys)).round(1 if column % 5 == 0 else 8)
            table[f"x{column}"] = pa.array(values, mask=rng.random(len(keys)) < 0.1)
        yield pa.table(table)


def write(path, rows, columns):
    tables = batches(rows, columns)
    first = next(tables)
    kind = parquet.ParquetWriter if path.suffix == ".parquet" else csv.CSVWriter
    with kind(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def with_ridgeless(path):
    return read_panel(path, date="eom", id="id", target="ret_exc").characteristics


def with_pandas(path):
    is_parquet = path.suffix == ".parquet"
    table = pd.read_parquet(path) if is_parquet else pd.read_csv(path, engine="pyarrow")
    table = table.sort_values(["eom", "id"])
    groups = table.filter(like="x").drop(columns="ret_exc").groupby(table["eom"])
    return ((groups.rank() - 0.5) / groups.transform("count") - 0.5).fillna(0).to_numpy(np.float32)


READERS = {"ridgeless": with_ridgeless, "pandas": with_pandas}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--columns", type=int, default=130)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--text", action="store_true", help="CSV in place of Parquet")
    parser.add_argument("--readers", nargs="*", choices=READERS, default=list(READERS))
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.child:
        seconds, ranks = timed(READERS[asked.readers[0]], asked.child)
        peak, check = peak_mebibytes(), ranks[:, -1].astype(float) @ np.sin(np.arange(len(ranks)))
        print_row(asked.readers[0], f"{seconds:.1f}", f"{peak:,}", f"{check:.3f}")
        return
    with tempfile.TemporaryDirectory() as scratch:
        name = f"panel_{asked.rows}_{asked.columns}.{'csv' if asked.text else 'parquet'}"
        if not (path := Path(asked.folder or scratch, name)).exists():
            write(path, asked.rows, asked.columns)
        print(f"{name}: {path.stat().st_size / 2**20:,.0f} MiB")
        print_header("Reader", "Seconds", "Peak MiB", "Checksum of the ranks")
        for reader in asked.readers:
            command = [sys.executable, __file__, "--child", path, "--readers", reader]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
