"""What a column's values say about it: that it holds the future, or only names the stock.

Only a column's first periods count, so that later rows cannot change the choice.
"""

import numpy as np

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.data.stocks.ranking import ranks

SUSPICION = "Suspiciously high rank correlation with next period's return"
_PERIODS_THAT_SHOW = 24
_FEWEST_PERIODS = 3
_MOST_STOCKS = 500
# Rank correlations with next period's return. Published characteristics stay under 0.1.
_SUSPECT, _COPY, _MOVES_WITH = 0.2, 0.9, 0.5


def future_columns(panel: StockPanel) -> tuple[dict[str, float], dict[str, float]]:
    """Characteristics that contain next period's return, and others that foretell it too well.

    A return over the next h periods correlates with the first of them by only 1/sqrt(h). But that
    one drops out of it a period later, so its change correlates with it by about 0.7 at any h.
    So does the change of a price, a valuation ratio or a past return, which takes that return in.
    Those still correlate with it a period later, and a future return does not.
    """
    width = len(panel.characteristic_names)
    sums, seen = np.zeros((6, width)), np.zeros(width, int)
    for period in range(min(panel.realised, len(panel.periods) - 1)):
        if not len(columns := np.flatnonzero(seen < _PERIODS_THAT_SHOW)):
            break
        now, later = panel.rows(period), panel.rows(period + 1)
        _, here, there = np.intersect1d(panel.stocks[now], panel.stocks[later], True, True)
        if not len(here):
            continue
        here, there = (rows[:: -(-len(rows) // _MOST_STOCKS)] for rows in (here, there))
        level = panel.characteristics[now][here][:, columns].astype(float)
        change = (level - panel.characteristics[later][there][:, columns]) * (level != 0)
        returns = ranks(panel.next_returns[now][None, here])[0].astype(float)
        sums[0, columns] += returns @ level
        sums[1, columns] += returns @ change
        sums[2, columns] += (level**2).sum(axis=0)
        sums[3, columns] += (change**2).sum(axis=0)
        sums[4, columns] += returns**2 @ (level != 0)
        sums[5, columns] += returns @ (level - change)
        seen[columns] += level.any(axis=0)
    level, change = sums[:2] / np.sqrt(np.maximum(sums[2:4] * sums[4], 1e-300))
    # Each squared rank averages 1/12, which gives the count of rows and the sampling error.
    is_clear = (seen >= _FEWEST_PERIODS) & (np.abs(level) * np.sqrt(12 * sums[4]) > 5)
    is_suspect = is_clear & (np.abs(level) > _SUSPECT)
    drops_it = (change * np.sign(level) > _MOVES_WITH) & (np.abs(sums[5]) < np.abs(sums[0]) / 2)
    is_future = is_suspect & ((np.abs(level) > _COPY) | drops_it)
    names = panel.characteristic_names
    return (
        {names[at]: float(level[at]) for at in np.flatnonzero(is_future)},
        {names[at]: float(level[at]) for at in np.flatnonzero(is_suspect & ~is_future)},
    )


def names_stocks(values: np.ndarray, stocks: np.ndarray, offsets: np.ndarray) -> bool:
    """Whether these are whole numbers that differ between stocks and never change for one."""
    if len(offsets) <= _FEWEST_PERIODS:
        return False
    first = values[: offsets[1]]
    if (first != first.round())[np.isfinite(first)].any():
        return False
    stop = offsets[min(_PERIODS_THAT_SHOW, len(offsets) - 1)]
    is_known = np.isfinite(values[:stop])
    values, stocks = values[:stop][is_known], stocks[:stop][is_known]
    if not len(values) or (values != values.round()).any():
        return False
    usual = np.empty(stocks.max() + 1)
    usual[stocks] = values
    count = len(np.unique(stocks))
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
