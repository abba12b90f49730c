"""Whether a panel's characteristics date from the start of their row's return, or from its end."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from ridgeless.data.stocks.ranking import ranks

# Rank correlations with a return: of a copy, of a column that moves with it, and of a column that
# is stronger than any published characteristic.
_COPY = 0.95
_MOVES_WITH = 0.5
_IMPLAUSIBLE = 0.15
_STANDARD_ERRORS = 5
_FEWEST_ROWS = 30
_ROWS_PER_COEFFICIENT = 10
_MOSTLY = 0.9


@dataclass(frozen=True, eq=False)
class RowPairs:
    """Rows from a panel's first periods, in period order, each beside the stock's row before."""

    columns: pd.DataFrame
    columns_before: pd.DataFrame
    returns: np.ndarray
    returns_before: np.ndarray
    periods: np.ndarray

    @cached_property
    def level(self) -> pd.Series:
        """Each column's rank correlation with its row's return."""
        return self.correlations(self.columns, self.returns)

    @cached_property
    def change(self) -> pd.Series:
        """The same for its change since the row before, in proportion where it is positive."""
        now, before = self.columns, self.columns_before
        changes = (now / before - 1).where((now > 0) & (before > 0), now - before)
        return self.correlations(changes, self.returns)

    def correlations(self, table: pd.DataFrame, returns: np.ndarray) -> pd.Series:
        """Absolute rank correlations within periods; 0 where chance could explain one."""
        values = np.where(np.isnan(returns), np.nan, table.to_numpy(float).T)
        products, squares, return_squares = np.zeros((3, len(values)))
        edges = np.flatnonzero(np.diff(self.periods, prepend=-1, append=-1))
        for start, stop in pairwise(edges):
            own = ranks(np.ascontiguousarray(values[:, start:stop]))
            earned = ranks(returns[None, start:stop])[0]
            products += own @ earned
            squares += (own**2).sum(axis=1)
            return_squares += ~np.isnan(values[:, start:stop]) @ earned**2
        found = np.abs(products) / np.sqrt(np.maximum(squares * return_squares, 1e-300))
        is_clear = found * np.sqrt((~np.isnan(values)).sum(axis=1)) > _STANDARD_ERRORS
        return pd.Series(found * is_clear, table.columns)


def previous_return_columns(pairs: RowPairs) -> list[str]:
    """The columns that repeat the return of the row before, as a lagged last-month return does."""
    found = pairs.correlations(pairs.columns, pairs.returns_before)
    return list(found.index[found > _COPY])


def columns_tied_to_return(pairs: RowPairs) -> list[str]:
    """The columns that track their row's return too closely to be sure that they preceded it."""
    is_tied = (pairs.level > _IMPLAUSIBLE) | (pairs.change > _IMPLAUSIBLE)
    return list(is_tied.index[is_tied])


def end_of_period_columns(pairs: RowPairs, sizes: list[str]) -> list[str]:
    """The columns from which their row's return can be worked out, as from a closing price.

    `sizes` are those of price, shares and market value, which are also tried by themselves.
    """
    is_moved = (pairs.change > _MOVES_WITH) & (pairs.level < pairs.change / 2)
    # A column that is a return by itself is left to `columns_tied_to_return`.
    weak = pairs.columns.loc[:, pairs.level < _MOVES_WITH]
    positive = list(weak.columns[(weak > 0).mean() > _MOSTLY])
    found = list(is_moved.index[is_moved])
    for names in ([name for name in sizes if name in weak], positive):
        found += _factors_of_return(pairs, names)
    return list(dict.fromkeys(found))


def _factors_of_return(pairs: RowPairs, names: list[str]) -> list[str]:
    """The columns, if any, whose product or ratio gives most of the row's gross return."""
    values = np.column_stack([pairs.columns[names], 1 + pairs.returns])
    is_usable = ((values > 0) & np.isfinite(values)).all(axis=1)
    if len(names) < 2 or is_usable.sum() < max(_FEWEST_ROWS, _ROWS_PER_COEFFICIENT * len(names)):
        return []
    logs = pd.DataFrame(np.log(values[is_usable]))
    logs = (logs - logs.groupby(pairs.periods[is_usable]).transform("mean")).to_numpy()
    inputs, growth = logs[:, :-1], logs[:, -1]
    powers = np.linalg.lstsq(inputs.T @ inputs, inputs.T @ growth)[0]
    if np.var(growth - inputs @ powers) >= np.var(growth) * (1 - _MOVES_WITH):
        return []
    # A lagged size has a negative power, and was known in time.
    return [name for name, power in zip(names, powers, strict=True) if power > powers.max() / 2]
