"""A table of stocks or factors, in any layout, to what a cross-sectional study runs on."""

import os
from dataclasses import fields
from typing import Any

import pandas as pd

from ridgeless.cores import available_cores
from ridgeless.data.stocks.long import read_long
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.data.stocks.wide import read_factors, read_wide
from ridgeless.errors import InputError
from ridgeless.words import listing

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
    source : path or DataFrame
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
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(f"The panel is a {type(source).__name__}. Pass a DataFrame or a path.")
    chosen = PanelOptions(**options)
    threads = max(min(threads or available_cores(), _MOST_THREADS), 1)
    has_levels = isinstance(source, pd.DataFrame) and source.index.nlevels > 1
    layout = chosen.layout or ("long" if chosen.id or has_levels else "wide")
    if layout == "factors":
        return read_factors(source, chosen)
    return (read_long if layout == "long" else read_wide)(source, chosen, threads)
