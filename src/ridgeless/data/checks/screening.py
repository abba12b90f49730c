"""Checks for characteristics of stocks that hold the future, an identifier or a date.

Only a column's first periods count, so that later rows cannot change the choice.
"""

import math
from typing import NamedTuple

import numpy as np

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.data.stocks.ranking import ranks

PERIODS_EXAMINED = 24
_FEWEST_PERIODS = 3
_MOST_STOCKS = 500
# Rank correlations with next period's return. Published characteristics stay under 0.1.
_STRONG = 0.2
_SUSPECT = 0.35
_COPY = 0.9
# The same for a characteristic's change. An honest one stays under 0.7 times that of its level.
_SUSPECT_CHANGE = 0.3
_MOVES_WITH = 0.5


class Foresight(NamedTuple):
    """Characteristics by how well they foretell the next return, with their rank correlations."""

    future: dict[str, float]  # They contain it.
    suspects: dict[str, float]  # No honest signal is believed to do so well.
    strong: dict[str, float]  # Unusual, but nothing else points to a leak.


def future_columns(panel: StockPanel, start: int = 0) -> Foresight:
    """The characteristics that foretell next period's return very well, from a period on.

    A return over the next h periods correlates with the first of them by only 1/sqrt(h). But that
    one drops out of it a period later, so its change correlates with it by about 0.7 at any h.
    So does the change of a price, a valuation ratio or a past return, which takes that return in.
    Those still correlate with it a period later, and a future return does not.
    """
    width = len(panel.characteristic_names)
    seen = np.zeros(width, int)
    # Sums over all rows of each characteristic: products with the return's rank, and squares.
    with_level, with_change, with_later = np.zeros((3, width))
    level_squares, change_squares, return_squares = np.zeros((3, width))
    for period in range(start, min(panel.realised, len(panel.periods) - 1)):
        columns = np.flatnonzero(seen < PERIODS_EXAMINED)
        if not len(columns):
            break
        now, later = panel.rows(period), panel.rows(period + 1)
        _, here, there = np.intersect1d(
            panel.stocks[now], panel.stocks[later], assume_unique=True, return_indices=True
        )
        if not len(here):
            continue
        step = math.ceil(len(here) / _MOST_STOCKS)
        here, there = here[::step], there[::step]
        level = panel.characteristics[now][here][:, columns].astype(float)
        change = (level - panel.characteristics[later][there][:, columns]) * (level != 0)
        returns = ranks(panel.next_returns[now][None, here])[0].astype(float)
        with_level[columns] += returns @ level
        with_change[columns] += returns @ change
        with_later[columns] += returns @ (level - change)
        level_squares[columns] += (level**2).sum(axis=0)
        change_squares[columns] += (change**2).sum(axis=0)
        return_squares[columns] += returns**2 @ (level != 0)
        seen[columns] += level.any(axis=0)
    level = with_level / np.sqrt(np.maximum(level_squares * return_squares, 1e-300))
    change = with_change / np.sqrt(np.maximum(change_squares * return_squares, 1e-300))
    # Each squared rank averages 1/12, which gives the count of rows and the sampling error.
    error = 1 / np.sqrt(np.maximum(12 * return_squares, 1))
    is_strong = (seen >= _FEWEST_PERIODS) & (np.abs(level) > np.maximum(_STRONG, 5 * error))
    fades = np.abs(with_later) < np.abs(with_level) / 2
    dropped = change * np.sign(level) * fades
    is_future = (np.abs(level) > _COPY) | (dropped > _MOVES_WITH)
    is_suspect = (np.abs(level) > _SUSPECT + 2 * error) | (dropped > _SUSPECT_CHANGE + 2 * error)

    def named(chosen: np.ndarray) -> dict[str, float]:
        places = np.flatnonzero(is_strong & chosen)
        return {panel.characteristic_names[at]: float(level[at]) for at in places}

    return Foresight(
        named(is_future), named(is_suspect & ~is_future), named(~is_suspect & ~is_future)
    )


def names_stocks(values: np.ndarray, stocks: np.ndarray, offsets: np.ndarray) -> bool:
    """Whether these are whole numbers that differ between stocks and never change for one."""
    if len(offsets) <= _FEWEST_PERIODS:
        return False
    first = values[: offsets[1]]
    if (first != first.round())[np.isfinite(first)].any():
        return False
    stop = offsets[min(PERIODS_EXAMINED, len(offsets) - 1)]
    is_known = np.isfinite(values[:stop])
    values, stocks = values[:stop][is_known], stocks[:stop][is_known]
    if not len(values) or (values != values.round()).any():
        return False
    usual = np.empty(stocks.max() + 1)
    usual[stocks] = values
    count = np.count_nonzero(np.bincount(stocks))
    is_fixed = len(values) >= _FEWEST_PERIODS * count and (usual[stocks] == values).all()
    # A company's share classes may have one number between them.
    return bool(is_fixed and count > 2 and len(np.unique(values)) > 0.9 * count)


def holds_dates(values: np.ndarray) -> bool:
    """Whether the first values are all dates written as numbers, as 20131031 or 201310."""
    first = values[np.isfinite(values)][:_MOST_STOCKS]
    if len(first) < _FEWEST_PERIODS or (first != first.round()).any():
        return False
    if first.min() > 1e7:
        first, days = np.divmod(first, 100)
        if days.min() < 1 or days.max() > 31:
            return False
    years, months = np.divmod(first, 100)
    is_year = ((years >= 1800) & (years <= 2200)) | (years == 9999)  # 9999 stands for no end.
    return bool((is_year & (months >= 1) & (months <= 12)).all())
