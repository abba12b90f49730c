"""What a position taken at each row's close earns: next period, or when a halt ends."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from ridgeless.data.stocks.grid import Grid
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.panel import LateReturns

# A name that comes back after longer is taken for a new listing.
LONGEST_HALT_YEARS = 3
# With returns for fewer of its stocks, a period is a hole in the data and not a halt.
LEAST_KNOWN_SHARE = 0.1


class Timing(Enum):
    """What a row holds."""

    SAME_PERIOD = auto()  # Its period's return, and the characteristics at that period's end.
    LEAD = auto()  # The characteristics at its period's end, and the next period's return.
    LAGGED = auto()  # Its period's return, and the characteristics at that period's start.


@dataclass(frozen=True, eq=False)
class Holdings:
    """The returns around a position taken at each row of a `Grid`."""

    previous: np.ndarray  # The last return before the position is taken, before any risk-free rate.
    next: np.ndarray  # Excess return of the period after. NaN where the table has none.
    can_hold: np.ndarray
    is_halted: np.ndarray  # It is still listed, and cannot be traded.
    late: LateReturns  # By the grid's rows and steps.
    timing: Timing
    counts: dict[str, int]


def hold(history: History, timing: Timing, has_end: bool) -> Holdings:
    """Pair each row with what follows it. With `has_end`, nothing after the last period counts."""
    grid = history.grid
    earned = history.returns
    if timing is Timing.LAGGED:  # A halt or a delisting in a row comes after its position is taken.
        history = replace(history, can_hold=grid.behind(history.can_hold) != 0)
    if timing is Timing.LEAD and has_end:
        earned = np.where(grid.steps > grid.steps[-1] - history.span, np.nan, earned)
    steps = grid.steps + 1 if timing is Timing.LEAD else grid.steps
    excess = earned - history.rates[steps]
    if timing is Timing.SAME_PERIOD:
        previous = earned
        following = grid.ahead(excess)
    else:
        previous = grid.behind(earned)
        following = excess
    late = _late_returns(history, earned, excess, timing)
    is_halted = ~history.can_hold & ~history.is_last
    return Holdings(previous, following, history.can_hold, is_halted, late, timing, history.counts)


def are_halted(grid: Grid, returns: np.ndarray, is_lead: bool) -> np.ndarray:
    """Which rows close a period without a return, in a stock that has had one."""
    is_known = ~np.isnan(returns)
    if is_known.all():
        return ~is_known
    first = np.full(len(grid.names), len(grid.calendar.periods))
    np.minimum.at(first, grid.stocks[is_known], grid.steps[is_known])
    has_returns = np.bincount(grid.steps, is_known) >= LEAST_KNOWN_SHARE * np.bincount(grid.steps)
    is_blank = ~is_known & (grid.steps > first[grid.stocks]) & has_returns[grid.steps]
    return grid.behind(is_blank) == 1 if is_lead else is_blank


def _late_returns(
    history: History, earned: np.ndarray, excess: np.ndarray, timing: Timing
) -> LateReturns:
    """The moves across halts. A position takes every move until its stock can be traded again."""
    grid = history.grid
    order = grid.by_stock
    is_ahead = timing is not Timing.SAME_PERIOD
    if is_ahead and history.can_hold.all():
        return LateReturns()
    places = np.arange(len(order))
    is_first = (np.diff(grid.stocks[order], prepend=-1) != 0) | history.is_relisted[order]
    is_first[1:] |= history.is_last[order[:-1]]
    listed = np.maximum.accumulate(np.where(is_first, places, 0))
    bought = np.maximum.accumulate(np.where(history.can_hold[order], places, -1))
    if not is_ahead:
        bought = np.append(-1, bought[:-1])
    is_earned = (bought >= listed) & ~np.isnan(excess[order])
    rows = order[is_earned]
    holders = order[bought[is_earned]]
    # The step of the position that this return would be the next one of.
    steps = grid.steps[rows] if is_ahead else grid.steps[rows] - 1
    delays = steps - grid.steps[holders]
    is_late = (delays > 0) & (delays <= LONGEST_HALT_YEARS * grid.calendar.frequency.per_year)
    is_late &= earned[rows] != 0
    is_caught = np.isin(holders, holders[is_late])
    growth = pd.Series(1 + earned[rows[is_caught]]).groupby(holders[is_caught]).cumprod()
    worth = growth.groupby(holders[is_caught]).shift(fill_value=1.0).to_numpy()[is_late[is_caught]]
    by_row = np.argsort(holders[is_late], kind="stable")
    gains = worth * excess[rows[is_late]]
    return LateReturns(holders[is_late][by_row], steps[is_late][by_row], gains[by_row])
