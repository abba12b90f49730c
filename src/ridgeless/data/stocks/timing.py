"""Whether a long table's characteristics were known before their row's return, or after it."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.checks import row_timing
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.data.stocks.roles import Roles
from ridgeless.errors import InputError
from ridgeless.tables.headings import key
from ridgeless.tables.records import Records
from ridgeless.words import listing, option

_PERIODS_CHECKED = 24
_LAST_MONTHS_RETURN = "mom1m"  # In Gu, Kelly and Xiu's file.
_FEWEST_STOCKS = 10
_MOST_STOCKS = 400
# Such a heading says that this one column is lagged, and so that the others are not.
_SAYS_LAG = re.compile(r"lag|prev|prior|t-1|(^|[\W_])l1?($|[\W_])", re.IGNORECASE)


class FirstRows:
    """The first periods of each column, kept as it is loaded. Later rows change no judgement."""

    def __init__(self, history: History) -> None:
        grid = history.grid
        is_full = np.bincount(grid.steps) >= min(np.bincount(grid.steps).max(), _FEWEST_STOCKS)
        last = np.flatnonzero(is_full)[: _PERIODS_CHECKED + 1][-1]
        stocks = np.unique(grid.stocks[: grid.steps.searchsorted(last, side="right")])
        stocks = stocks[:: math.ceil(len(stocks) / _MOST_STOCKS)]
        before = np.flatnonzero((grid.steps < last) & (grid.following >= 0))
        self._before = before[np.isin(grid.stocks[before], stocks)]
        self._rows = grid.following[self._before]
        self._history = history
        self._values: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def keep(self, name: str, column: np.ndarray) -> None:
        """Note a column's values, given in the file's order."""
        origins = self._history.grid.origins
        self._values[name] = column[origins[self._rows]], column[origins[self._before]]

    def pairs(self, used: Sequence[str], records: Records, roles: Roles) -> row_timing.RowPairs:
        """Consecutive rows of the characteristics used, and of columns that show the timing."""
        telling = [
            *_size_columns(roles),
            *(n for n in records.names if key(n) == _LAST_MONTHS_RETURN),
        ]
        for name in telling:
            if name not in self._values:
                with suppress(InputError):  # An unused column may not stop a run.
                    column = records.numbers(name)
                    self.keep(name, np.abs(column) if name == roles.price else column)
        names = [*used, *telling]
        kept = {name: self._values[name] for name in names if name in self._values}
        rows = pd.RangeIndex(len(self._rows))
        returns = self._history.returns
        return row_timing.RowPairs(
            pd.DataFrame({name: now for name, (now, _) in kept.items()}, rows),
            pd.DataFrame({name: before for name, (_, before) in kept.items()}, rows),
            returns[self._rows],
            returns[self._before],
            self._history.grid.steps[self._rows],
        )


def are_lagged(pairs: row_timing.RowPairs, roles: Roles) -> tuple[bool, list[str]]:
    """Whether the characteristics are lagged already, and a note on any sign that they are.

    In doubt they are not, since lagging them again cannot leak.
    """
    copies = [n for n in row_timing.previous_return_columns(pairs) if not _SAYS_LAG.search(n)]
    if not copies:
        return False, []
    sign = f"{copies[0]!r} repeats the return of the row before"
    late = row_timing.columns_tied_to_return(pairs)
    late += row_timing.end_of_period_columns(pairs, _size_columns(roles))
    if late:
        return False, [
            f"{sign}, as if the characteristics were lagged already. They are lagged all the same, "
            f"because some move with their own row's return: {listing(dict.fromkeys(late))}."
        ]
    return True, [
        f"{sign}, so the characteristics are lagged already and are not lagged again. If they are "
        "not, pass lead=False (--no-lead)."
    ]


def without_late_columns(panel: StockPanel, pairs: row_timing.RowPairs, roles: Roles) -> StockPanel:
    """Refuse columns beside a lead target that date from the end of that return.

    Such a market value is dropped instead, unless it is a characteristic.
    """
    late = row_timing.end_of_period_columns(pairs, _size_columns(roles))
    if late == [roles.market_value] and late[0] not in panel.characteristic_names:
        note = (
            f"{late[0]!r} dates from the end of the target's period, so it is not used after all."
        )
        return replace(panel, market_values=None, notes=(*panel.notes, note))
    if late:
        raise InputError(
            f"{roles.target!r} is taken as the return after each row's characteristics, but it can "
            f"be worked out from {listing(late)}, which must date from the end of that return. "
            f"Leave them out with {option('exclude')}, or pass lead=False (--no-lead) to pair "
            "every characteristic with the return of the next row."
        )
    return panel


def _size_columns(roles: Roles) -> list[str]:
    return [name for name in (roles.price, roles.shares, roles.market_value) if name]
