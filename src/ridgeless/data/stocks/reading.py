"""A table of stocks or factors, in any layout, to what a cross-sectional study runs on."""

import os
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from ridgeless.data.stocks.long import read_long
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.data.stocks.wide import read_wide
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.tables.frames import to_pandas
from ridgeless.words import listing, option

# Each thread holds a few whole columns, and memory sets the pace beyond this.
_MOST_THREADS = 4


def read_panel(
    source: str | os.PathLike[str] | pd.DataFrame, *, threads: int | None = None, **options: Any
) -> StockPanel | FactorReturns:
    """Read a panel, lag its returns by calendar period, and rank its characteristics.

    A row holds the return earned during its period and the characteristics known at that period's
    end. The order of the rows does not matter.

    Parameters
    ----------
    source : path, or a table of pandas, polars or Arrow
        CSV or other text (also zipped or gzipped), xlsx, xls or Parquet. A long table may also be
        a folder of Parquet files.
    threads : int, optional
        For ranking. Default: every core, up to four.
    **options
        Any field of `PanelOptions`.

    Returns
    -------
    StockPanel, or FactorReturns for ``layout="factors"``
        Printing it tells how the table was read.

    Raises
    ------
    InputError
        If the table is unreadable, ambiguous or too large, a stock has two rows in a period, or
        the target's values do not fit its unit.

    Warns
    -----
    RidgelessWarning
        If a column contains next period's return, or foretells it suspiciously well.
    """
    if unknown := options.keys() - (known := [field.name for field in fields(PanelOptions)]):
        raise InputError(f"There is no option {min(unknown)!r}. For reading: {listing(known)}.")
    source = to_pandas(source)
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"The panel is a {type(source).__name__}. Pass a path, or a table of pandas, polars "
            "or Arrow."
        )
    chosen = PanelOptions(**options)
    threads = max(min(threads or available_cores(), _MOST_THREADS), 1)
    has_levels = isinstance(source, pd.DataFrame) and source.index.nlevels > 1
    is_long = chosen.layout == "long" or (chosen.layout != "wide" and (chosen.id or has_levels))
    read, shared = read_long if is_long else read_wide, chosen.shared()
    try:
        # Past returns and the first return of prices need the rows before the start.
        return read(source, chosen, replace(shared, start=None), threads)
    except InputError as error:
        if chosen.start is None:
            raise
        reason = str(error)
    panel = read(source, chosen, shared, threads)
    note = f"The rows before {option('start')} are not used, even for past returns. {reason}"
    return replace(panel, notes=(note, *panel.notes))
