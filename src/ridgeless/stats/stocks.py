"""One period's scores as ranks, deciles and portfolios, and a ragged panel of weights as trades.

Stocks with equal scores share their places equally, so nothing depends on their order.
"""

from collections.abc import Sequence

import numpy as np

from ridgeless.data.stocks.ranking import ranks
from ridgeless.engine.arrays import split
from ridgeless.engine.cross_section.ranks import assign_by_rank, centred_ranks
from ridgeless.stats.trading import earn

DECILES = 10
# One unit of capital long and one short, as in a decile spread.
GROSS_EXPOSURE = 2.0
_PERIODS_AT_ONCE = 32
# Up to this many values, looking each one up among the sorted is the quicker way to rank them.
_MOST_SEARCHED = 300


def exact_ranks(values: np.ndarray) -> np.ndarray:
    """Centred ranks in float64. Unlike `centred_ranks`, it is as fast on heavy tails as on any."""
    if not len(values):
        return np.empty(0)
    halves = 2 * len(values)
    if len(values) <= _MOST_SEARCHED and not np.isnan((ordered := np.sort(values))[-1]):
        places = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
        return (places - len(values)) / halves
    return np.rint(ranks(values[None].astype(float))[0].astype(float) * halves) / halves


def rank_correlations(scores: np.ndarray, returns: np.ndarray) -> np.ndarray:
    """Spearman's correlation of each row of scores with the returns; NaN if one is constant."""
    ranked = centred_ranks(scores.copy())
    outcome = exact_ranks(returns)
    varies = (np.ptp(scores, axis=1) > 0) & (np.ptp(returns) > 0)
    scales = np.sqrt(np.vecdot(ranked, ranked) * (outcome @ outcome))
    return ranked @ outcome / np.where(varies, scales, np.nan)


def decile_shares(scores: np.ndarray, decile: int) -> np.ndarray:
    """Equal weights, for each row of scores, on a decile counted from 0 at the bottom."""
    return assign_by_rank(scores.copy(), _decile_places(scores.shape[1], decile))


def spread_weights(scores: np.ndarray) -> np.ndarray:
    """For each row of scores, the top decile long and the bottom one short, equally weighted."""
    count = scores.shape[1]
    weights = assign_by_rank(
        scores.copy(), _decile_places(count, DECILES - 1) - _decile_places(count, 0)
    )
    return weights * (np.ptp(scores, axis=1, keepdims=True) > 0)


def decile_numbers(scores: np.ndarray) -> np.ndarray:
    """Each score's decile, from 1. The stocks that the spread buys are in 10, and it sells 1."""
    places = np.empty(len(scores))
    for decile in range(DECILES):
        places[_decile_places(len(scores), decile) > 0] = decile + 1
    numbers = np.rint(assign_by_rank(scores[None].copy(), places)[0]).astype(int)
    # Tied stocks can straddle the edge of a decile, and the spread then holds them all.
    weights = spread_weights(scores[None])[0]
    return np.select([weights > 0, weights < 0], [DECILES, 1], numbers.clip(2, DECILES - 1))


def quantile_groups(values: np.ndarray, groups: int) -> np.ndarray:
    """Each value's group by its average rank, from 0 for the smallest; -1 for NaN."""
    known = ~np.isnan(values)
    found = np.full(len(values), -1)
    if known.any():
        halves = np.round((exact_ranks(values[known]) + 0.5) * 2 * known.sum())
        found[known] = halves.astype(int) * groups // (2 * known.sum())
    return found


def value_weighted(shares: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Rows of shares, weighted by market value. Unknown values count as zero; NaN if all are."""
    weights = shares * np.nan_to_num(values)
    totals = weights.sum(1, keepdims=True)
    return weights / np.where(totals > 0, totals, np.nan)


def at_gross_exposure(weights: np.ndarray) -> np.ndarray:
    """The weights scaled so that their absolute values add up to `GROSS_EXPOSURE`."""
    exposure = np.abs(weights).sum()
    return weights * (GROSS_EXPOSURE / exposure) if exposure else weights


def trade_stocks(
    weights: Sequence[np.ndarray], stocks: Sequence[np.ndarray], returns: Sequence[np.ndarray]
) -> dict[str, np.ndarray]:
    """A stock portfolio's `gross` return, value `traded` and gross `exposure`, by period.

    Each argument has an array for each period. A stock that leaves is sold, and that counts.
    """
    gross, traded = np.empty((2, len(weights)))
    for part in split(range(len(weights)), _PERIODS_AT_ONCE):
        # The period before is included, since trading starts from its weights.
        first = max(part.start - 1, 0)
        own = slice(first, part.stop)
        times = slice(part.start, part.stop)
        names, columns = np.unique(np.concatenate(stocks[own]), return_inverse=True)
        rows = np.arange(part.stop - first).repeat([len(each) for each in stocks[own]])
        tables = np.zeros((2, part.stop - first, len(names)))
        tables[:, rows, columns] = np.concatenate(weights[own]), np.concatenate(returns[own])
        earned, by_stock = earn(*tables)
        gross[times] = earned[-len(part) :]
        traded[times] = by_stock[-len(part) :].sum(1)
    exposure = np.array([np.abs(each).sum() for each in weights])
    return {"gross": gross, "traded": traded, "exposure": exposure}


def _decile_places(count: int, decile: int) -> np.ndarray:
    """Equal weights on the decile's places in the order; on one place if stocks are too few."""
    start, stop = ((edge * count + DECILES // 2) // DECILES for edge in (decile, decile + 1))
    start = min(start, count - 1)
    stop = max(stop, start + 1)
    weights = np.zeros(count)
    weights[start:stop] = 1 / (stop - start)
    return weights
