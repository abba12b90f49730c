"""How scores forecast: by horizon, by group, and how fast they change. It serves any model."""

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.stats.statistics import hac_mean_t, newey_west_lags
from ridgeless.stats.stocks import DECILES, decile_numbers, exact_ranks
from ridgeless.studies.cross_section.scores import Period

_HORIZONS = {"daily": (1, 2, 5, 10, 21), "weekly": (1, 2, 4, 8, 13), "quarterly": (1, 2, 3, 4)}
_MONTHLY_HORIZONS = (1, 2, 3, 6, 12)
_NO_LABEL = "(none)"


def mean_and_t(values: np.ndarray, horizon: int = 1) -> tuple[float, float]:
    """The mean of the known values, and its t-statistic allowing for the overlap of a horizon."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.nan, np.nan
    lags = newey_west_lags(len(known), horizon)
    # Newey and West's variance is too small if its lags span much of the sample.
    is_too_short = horizon > 1 and len(known) <= 4 * lags
    return float(known.mean()), np.nan if is_too_short else float(hac_mean_t(known, lags))


def persistence(periods: list[Period], panel: StockPanel, times: slice) -> xr.Dataset:
    """Each period's `ic` and `autocorrelation` by horizon, and its `turnover` by decile.

    `periods` are the panel's at `times`. Nothing spans a period that the panel skips.
    """
    horizons = _HORIZONS.get(panel.frequency, _MONTHLY_HORIZONS)
    index = panel.return_periods[times]
    is_gap = index[:-1] != panel.periods[times][1:]
    stretches = np.append(0, np.cumsum(is_gap))
    ic, autocorrelation = np.full((2, len(periods), len(horizons)), np.nan)
    turnover = np.full((len(periods), DECILES), np.nan)
    count = len(panel.stock_names)
    resumed = _moves_across_halts(periods)
    deciles = [decile_numbers(period.scores) - 1 for period in periods]

    for time, period in enumerate(periods):
        growth = np.ones(count)
        ranked = exact_ranks(period.scores)
        for ahead, later in enumerate(periods[time : time + horizons[-1] + 1]):
            if stretches[time + ahead] != stretches[time]:
                break
            # A stock that leaves earns nothing more. To drop it would use hindsight.
            growth[later.stocks] *= 1 + later.returns
            for stock, move in resumed[time + ahead] if ahead else ():
                growth[stock] *= 1 + move
            if ahead + 1 in horizons:
                outcome = exact_ranks(growth[period.stocks])
                ic[time, horizons.index(ahead + 1)] = _correlation(ranked, outcome)
            if ahead in horizons:
                before = _by_stock(period.scores, period, count)[later.stocks]
                is_in_both = ~np.isnan(before)
                pair = exact_ranks(before[is_in_both]), exact_ranks(later.scores[is_in_both])
                autocorrelation[time + ahead, horizons.index(ahead)] = _correlation(*pair)
            if ahead == 1:
                now = deciles[time + 1]
                is_new = _by_stock(deciles[time], period, count)[later.stocks] != now
                turnover[time + 1] = _means(now, is_new, DECILES)
    return xr.Dataset(
        {
            "ic": (("time", "horizon"), ic),
            "autocorrelation": (("time", "horizon"), autocorrelation),
            "turnover": (("time", "decile"), turnover),
        },
        {"time": index, "horizon": list(horizons), "decile": np.arange(1, DECILES + 1)},
    )


def by_group(
    periods: list[Period], weights: list[np.ndarray], panel: StockPanel, times: slice
) -> xr.Dataset | None:
    """The rank IC within each of the panel's groups, and the portfolio's part in each."""
    if panel.groups is None:
        return None
    labels = pd.Categorical(panel.extras[panel.groups])
    names = [*map(str, labels.categories), _NO_LABEL]
    codes = labels.codes.astype(int) % len(names)
    ic = np.full((len(names), len(periods)), np.nan)
    totals = {name: np.zeros(len(names)) for name in ("stocks", "net", "gross", "earned")}
    for period, held in zip(periods, weights, strict=False):
        groups = codes[panel.rows(times.start + period.time)]
        returns = period.returns if period.late is None else period.returns + period.late.sum(1)
        for name, values in zip(totals, (None, held, np.abs(held), held * returns), strict=True):
            totals[name] += np.bincount(groups, values, len(names)) / len(periods)
        x = _ranks_within(period.scores, groups, len(names))
        y = _ranks_within(period.returns, groups, len(names))
        xy, xx, yy = (np.bincount(groups, product, len(names)) for product in (x * y, x * x, y * y))
        ic[:, period.time] = xy / np.where(xx * yy > 0, np.sqrt(xx * yy), np.nan)
    means, t = np.array([mean_and_t(row) for row in ic]).T
    columns = {
        "stocks": totals["stocks"],
        "ic": means,
        "ic_t": t,
        "net_weight": totals["net"],
        "gross_weight": totals["gross"],
        "contribution": totals["earned"] * panel.periods_per_year,
    }
    table = xr.Dataset(
        {name: ("group", values) for name, values in columns.items()}, {"group": names}
    )
    return table.isel(group=totals["stocks"] > 0)


def _moves_across_halts(periods: list[Period]) -> list[list[tuple[int, float]]]:
    """For each period, the halted stocks that trade again in it, with their moves."""
    resumed: list[list[tuple[int, float]]] = [[] for _ in periods]
    for period in periods:
        if period.late is not None:
            late = period.late.tocoo()
            for row, time, move in zip(late.row, late.col, late.data, strict=True):
                resumed[time].append((period.stocks[row], move))
    return resumed


def _by_stock(values: np.ndarray, period: Period, count: int) -> np.ndarray:
    """The period's values at their stocks' places, and NaN for the other stocks."""
    placed = np.full(count, np.nan)
    placed[period.stocks] = values
    return placed


def _means(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    sizes = np.bincount(groups, minlength=count)
    return np.bincount(groups, values, count) / np.where(sizes > 0, sizes, np.nan)


def _ranks_within(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Ranks less their group's mean. They are whole numbers, so equal values give exactly 0."""
    ranked = np.rint(2 * len(values) * exact_ranks(groups + exact_ranks(values)))
    return np.asarray(ranked - _means(groups, ranked, count)[groups])


def _correlation(x: np.ndarray, y: np.ndarray) -> float:
    """The correlation of centred values; NaN if either is constant."""
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or np.nan))
