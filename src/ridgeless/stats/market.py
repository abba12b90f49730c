"""What assets return and what trading them costs, period by period."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.data.periods import local_times
from ridgeless.errors import InputError
from ridgeless.options.by_asset import AssetValues
from ridgeless.stats.trading_rule import TradingRule


@dataclass(frozen=True, eq=False)
class Market:
    """Arrays (time, assets), or (time,) for one asset. Indexing a market indexes them all."""

    returns: np.ndarray  # Decimal excess returns, NaN where there is none.
    cost: np.ndarray  # A trade of x, as a share of capital, costs this times |x|,
    impact: np.ndarray  # and this times x².
    borrow: np.ndarray  # A short position of x costs this times |x| each period.
    stake: np.ndarray  # About how much of the capital stands behind one asset's position.
    lag: int = 0  # A position is chosen before this many of the latest returns are known.

    @classmethod
    def of(
        cls,
        rule: TradingRule,
        returns: pd.DataFrame,
        periods_per_year: int,
        lag: int = 0,
        *,
        dated_when_chosen: bool = False,
    ) -> "Market":
        """The market in which a rule trades, at the rates known when each position was chosen.

        `returns` are dated by their own period, or else by the last one known at that choice.
        """
        delay = 0 if dated_when_chosen else 1 + lag

        def values(name: str) -> np.ndarray:
            return _known_values(name, getattr(rule, name), returns, delay)

        impact = np.broadcast_to(0.0, returns.shape)
        stake = np.broadcast_to(1.0, returns.shape)
        if rule.traded_value is not None and rule.capital:
            impact = rule.impact * rule.capital / values("traded_value")
        if isinstance(rule.traded_value, AssetValues):
            counts = _as_of(rule.traded_value.assets_so_far, returns.index, delay).to_numpy()
            # So many independent assets, each with this share, have the risk of one.
            stake = stake / np.sqrt(np.fmax(counts, 1))
        borrow = values("borrow_fee") / periods_per_year
        return cls(returns.to_numpy(), values("cost"), impact, borrow, stake, lag)

    def __getitem__(self, where: Any) -> "Market":
        arrays = (self.returns, self.cost, self.impact, self.borrow, self.stake)
        returns, cost, impact, borrow, stake = (array[where] for array in arrays)
        return Market(returns, cost, impact, borrow, stake, self.lag)

    def charges(self, weights: np.ndarray, traded: np.ndarray) -> np.ndarray:
        """What holding these weights and trading these values costs, as a share of capital."""
        paid = self.cost * traded + self.impact * traded**2 + self.borrow * np.maximum(-weights, 0)
        # An asset need have no rates before it is first traded.
        return np.where((weights == 0) & (traded == 0), 0.0, paid)


def stamps(dates: pd.Index) -> pd.DatetimeIndex:
    """Dates of any kind as plain times. A period is known at its end."""
    is_periods = isinstance(dates, pd.PeriodIndex)
    return local_times(dates.to_timestamp(how="end") if is_periods else dates).as_unit("us")


def _as_of(table: pd.DataFrame, dates: pd.Index, delay: int) -> pd.DataFrame:
    """The table's row `delay` rows before each date. Its first row stands for all earlier time."""
    rows = table.index.searchsorted(stamps(dates), side="right") - 1 - delay
    return table.iloc[np.maximum(rows, 0)]


def _known_values(name: str, given: object, returns: pd.DataFrame, delay: int) -> np.ndarray:
    if not isinstance(given, AssetValues):
        return np.broadcast_to(np.array(given, float), returns.shape)
    table = given.table
    own = table if table.shape[1] == 1 else table[[str(asset) for asset in returns.columns]]
    values = np.broadcast_to(_as_of(own, returns.index, delay).to_numpy(), returns.shape)
    rows, assets = np.nonzero(np.isnan(values) & returns.notna().to_numpy())
    if len(rows):
        raise InputError(
            f"{name} has no value for {returns.columns[assets[0]]!r} before "
            f"{returns.index[rows[0]]}, when it is traded. Supply one, or start the data later."
        )
    return values
