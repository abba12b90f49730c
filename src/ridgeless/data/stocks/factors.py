"""The table of returns of ready-made factors."""

import numpy as np
import pandas as pd

from ridgeless.data.span import within
from ridgeless.data.stocks.assembly import how_many
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import FactorReturns, PanelOrigin
from ridgeless.errors import InputError
from ridgeless.words import option


def factor_returns(history: History, options: PanelOptions) -> FactorReturns:
    """The factors' returns, each from its first period to its last, with any gaps."""
    grid = history.grid
    calendar = grid.calendar
    values = np.full((len(calendar.periods), len(grid.names)), np.nan)
    values[grid.steps, grid.stocks] = history.returns - history.rates[grid.steps]
    table = pd.DataFrame(values, calendar.periods, grid.names)
    table = table[within(calendar.periods, options.read_options())].dropna(how="all")
    table = table.dropna(how="all", axis=1)
    if len(table) < 2:
        raise InputError(f"The factors have under two periods. Check {option('start')}.")
    live = table.notna().sum(axis=1)
    missing = int(table.isna().to_numpy().sum())
    sample = (
        f"Sample: {len(table):,} {calendar.frequency.name} periods, {table.index[0]} to "
        f"{table.index[-1]}, with {how_many(live.to_numpy(), table.shape[1])} factors each."
    )
    return FactorReturns(
        returns=table,
        next_period=grid.periods_after[calendar.periods.get_loc(table.index[-1])],
        frequency=calendar.frequency.name,
        periods_per_year=calendar.frequency.per_year,
        counts={"missing_returns": missing},
        notes=(*history.notes, sample),
        origin=PanelOrigin(options=options),
    )
