"""A history's periods joined into longer ones: months of days, or a holiday with the day after.

Unlike a few assets' returns, a panel's rows also carry halts and listings, which are joined too.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgeless.data.periods import FREQUENCIES, LONGEST_WEEKEND_DAYS, find_frequency, last_days
from ridgeless.data.sampling import Calendar
from ridgeless.data.stocks.grid import Grid
from ridgeless.data.stocks.history import History
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.target import unfinished_note
from ridgeless.errors import InputError
from ridgeless.words import option

# When this share of the stocks last traded on one day, an exchange was closed after it.
_EXCHANGE_SHARE = 0.1
_FEWEST_ON_AN_EXCHANGE = 3
# A day is thin beside the fullest day of this span.
_RECENT_DAYS = "7D"


@dataclass(frozen=True, eq=False)
class Compounded:
    """The history by longer periods, and how the first grid's rows make up its own."""

    history: History
    origins: np.ndarray  # The places in the file of the rows joined, by new row and then by date.
    starts: np.ndarray  # Where each new row starts in `origins`.

    def last_known(self, values: np.ndarray) -> np.ndarray:
        """For each new row, the last of these values, in the order of `origins`, that is known."""
        places = np.where(np.isnan(values), -1, np.arange(len(values)))
        last = np.maximum.reduceat(places, self.starts)
        return np.where(last >= 0, values[last], np.nan)


def compound(history: History, options: PanelOptions) -> Compounded | None:
    """The history at the frequency asked for, or None if its periods stay as they are."""
    own = history.grid.calendar.frequency
    if options.frequency not in (None, own.name):
        return _to_slower(history, options)
    return _over_holidays(history, options) if own.name == "daily" else None


def _to_slower(history: History, options: PanelOptions) -> Compounded:
    grid = history.grid
    fine = grid.calendar
    own = fine.frequency
    slower = FREQUENCIES[str(options.frequency)]
    if slower.per_year > own.per_year or own.name == "weekly":
        raise InputError(
            f"The table is {own.name}, and its returns do not add up to {slower.name} ones. "
            f"Leave out {option('frequency')}, or supply daily data."
        )
    groups = fine.periods.asfreq(slower.code)
    periods = pd.period_range(groups[0], groups[-1])
    closes = fine.closes.to_series(groups).groupby(level=0).last().reindex(periods)
    closes = pd.DatetimeIndex(closes.fillna(last_days(periods).to_series(periods)))
    calendar = Calendar(periods, closes, slower, fine.is_complete)
    notes: list[str] = [f"The returns are compounded to {slower.unit}s."]
    is_running = grid.periods_after[-1].asfreq(slower.code) == periods[-1]
    if is_running and not grid.is_cut and not options.last_complete:
        notes.append(unfinished_note(calendar))
        calendar = replace(calendar, periods=periods[:-1], closes=closes[:-1])
    if len(calendar.periods) < 2:
        raise InputError(f"The table has under two whole {slower.unit}s. Supply a longer sample.")
    is_inside = grid.periods_before.asfreq(slower.code) == groups
    steps = calendar.periods.get_indexer(groups)
    return _join(history, calendar, steps, is_inside, LONGEST_WEEKEND_DAYS, notes)


def _over_holidays(history: History, options: PanelOptions) -> Compounded | None:
    """A day on which most stocks do not trade is no period: its moves count on the next day."""
    fine = history.grid.calendar
    counts = np.bincount(history.grid.steps, history.can_hold, len(fine.periods))
    usual = pd.Series(counts, fine.closes).rolling(_RECENT_DAYS).max().to_numpy()
    fewest = 0 if options.layout == "factors" else options.min_stocks
    is_thin = (usual >= fewest) & (counts < np.maximum(usual / 2, fewest))
    if not is_thin.any() or (~is_thin).sum() < 3:
        return None
    closes = fine.closes[~is_thin]
    # The first days show the week, and may come before any of the stocks has traded.
    frequency = find_frequency(closes, "days on which most stocks trade", ["daily"])
    calendar = Calendar(fine.periods[~is_thin], closes, frequency, fine.is_complete)
    steps = np.cumsum(~is_thin) - ~is_thin
    steps[steps == len(closes)] = -1
    note = f"On {is_thin.sum():,} days too few stocks trade, and their moves count on the next day."
    return _join(history, calendar, steps, np.zeros(len(steps), bool), 0, [note])


def _join(
    history: History,
    calendar: Calendar,
    steps: np.ndarray,
    is_inside: np.ndarray,
    days_allowed: int,
    notes: list[str],
) -> Compounded:
    """Join each stock's rows by the new calendar's periods.

    `steps` gives each old period's new one, or -1, and `is_inside` whether it starts later than
    that one. A stock that last traded more than `days_allowed` before a close is halted.
    """
    grid = history.grid
    rows = np.flatnonzero(steps[grid.steps] >= 0)
    keys = steps[grid.steps[rows]] * len(grid.names) + grid.stocks[rows]
    order = np.argsort(keys, kind="stable")
    rows = rows[order]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    ends = np.append(starts[1:], len(rows)) - 1
    last = rows[ends]
    joined = Grid(
        calendar,
        steps[grid.steps[last]],
        grid.stocks[last],
        grid.names,
        grid.origins[last],
        grid.notes,
        grid.is_cut,
    )

    earned = history.returns[rows]
    returns = np.multiply.reduceat(1 + np.nan_to_num(earned), starts) - 1
    # A stock's first part-period is no period's return. Its last one is what a holder got.
    first = rows[starts]
    previous = grid.previous(np.ones(len(grid.steps), bool))[first]
    is_new = (previous < 0) | history.is_relisted[first]
    is_partial = is_new & (is_inside[grid.steps[first]] | np.isnan(earned[starts]))
    returns[is_partial | np.logical_and.reduceat(np.isnan(earned), starts)] = np.nan

    traded = np.maximum.reduceat(np.where(history.can_hold[rows], grid.steps[rows], -1), starts)
    idle = (calendar.closes[joined.steps] - grid.calendar.closes[traded]).days.to_numpy()
    is_trading = idle <= days_allowed
    if days_allowed and grid.calendar.frequency.name == "daily":
        exchange = np.maximum(_EXCHANGE_SHARE * np.bincount(joined.steps), _FEWEST_ON_AN_EXCHANGE)
        is_trading |= np.bincount(traded + 1)[traded + 1] >= exchange[joined.steps]
    is_last = history.is_last[last]
    can_hold = (traded >= 0) & is_trading & ~is_last

    growth = np.ones(len(calendar.periods))
    np.multiply.at(growth, steps[steps >= 0], 1 + history.rates[:-1][steps >= 0])
    rates = np.append(growth - 1, history.rates[-1])
    is_relisted = np.logical_or.reduceat(history.is_relisted[rows], starts)
    notes = [*history.notes, *notes]
    slower = History(joined, returns, can_hold, is_last, is_relisted, rates, history.counts, notes)
    return Compounded(slower, grid.origins[rows], starts)
