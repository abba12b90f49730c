"""Reading a table of stocks or factors in any layout."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from ridgeless.data.checks.targets import check_span
from ridgeless.data.options import COLUMNS
from ridgeless.data.stocks.given_scores import with_scores
from ridgeless.data.stocks.long import read_long
from ridgeless.data.stocks.options import PanelOptions, Source
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.data.stocks.wide import read_wide
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Threads
from ridgeless.options import Options, Whole, takes
from ridgeless.options import option as declare
from ridgeless.tables.frames import to_pandas
from ridgeless.words import option

# Each thread holds a few whole columns, and memory sets the pace beyond this.
_MOST_THREADS = 4


@dataclass(frozen=True)
class _Table(Options):
    source: Source


@dataclass(frozen=True, kw_only=True)
class PanelRequest(PanelOptions, Threads, _Table):
    """The arguments of `read_panel`."""

    carry: Sequence[str] = declare(
        (), COLUMNS, "further columns of a long table to keep in `extras`, not as characteristics"
    )
    horizon: int = declare(1, Whole(1), "the periods that a lead target may span")


@takes(PanelRequest)
def read_panel(request: PanelRequest) -> StockPanel | FactorReturns:
    """Read a panel, lag its returns by calendar period, and rank its characteristics.

    A row holds the return earned during its period and the characteristics known at that period's
    end. The order of the rows does not matter.

    Parameters
    ----------
    source : path, or a table of pandas, polars or Arrow
        CSV or other text (also zipped or gzipped), xlsx, xls or Parquet. A long table may also be
        a folder of Parquet files.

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
    source = to_pandas(request.source)
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"The panel is a {type(source).__name__}. Pass a path, or a table of pandas, polars "
            "or Arrow."
        )
    threads = min(request.threads or available_cores(), _MOST_THREADS)
    options = request.part(PanelOptions)
    scores = [options.scores] if isinstance(options.scores, str) else []
    panel = _read(source, options, threads, [*request.carry, *scores])
    if isinstance(panel, StockPanel):
        check_span(panel.span, request.horizon)
        if options.scores is not None:
            panel = with_scores(panel, options.scores, options)
    if isinstance(source, pd.DataFrame):
        return panel
    file = os.fspath(Path(source).expanduser().absolute())
    return replace(panel, origin=replace(panel.origin, files=(file,)))


def _read(
    source: Source, options: PanelOptions, threads: int, carry: Sequence[str]
) -> StockPanel | FactorReturns:
    has_levels = isinstance(source, pd.DataFrame) and source.index.nlevels > 1
    is_long = options.layout == "long" or (options.layout != "wide" and (options.id or has_levels))
    if carry and (not is_long or options.layout == "factors"):
        raise InputError(f"The column {carry[0]!r} needs a long table of stocks. Leave it out.")
    read = partial(read_long, carry=carry) if is_long else read_wide
    reading = options.read_options()
    try:
        # Past returns and the first return of prices need the rows before the start.
        return read(source, options, replace(reading, start=None), threads)
    except InputError as error:
        if options.start is None:
            raise
        reason = str(error)
    panel = read(source, options, reading, threads)
    note = f"The rows before {option('start')} are not used, even for past returns. {reason}"
    return replace(panel, notes=(note, *panel.notes))
