"""The circular block bootstrap of Sharpe ratios and of means. Time is the last axis."""

import numpy as np

from ridgeless.stats.statistics import sharpe_from_means

_RESAMPLES = 2000


@np.errstate(divide="ignore", invalid="ignore")
def resampled_sharpe(returns: np.ndarray, periods_per_year: float, overlap: int = 1) -> np.ndarray:
    """Sharpe ratios of returns (strategies, time) in each circular block bootstrap sample.

    The result is (strategies, resamples). A block's length is the cube root of the sample's, times
    the periods that a return covers. The seed is fixed and every strategy gets the same dates, so
    that differences between rows are resampled too. A NaN is a period without a return.
    """
    periods = returns.shape[1]
    length = min(round(periods ** (1 / 3)) * overlap, periods)
    values = np.nan_to_num(returns)
    powers = np.concatenate([~np.isnan(returns), values, values**2])
    starts = np.random.default_rng(0).integers(periods, size=(round(periods / length), _RESAMPLES))
    count, total, total_square = np.split(_total(_block_sums(powers, length), starts), 3)
    return sharpe_from_means(total / count, total_square / count, count, periods_per_year)


def resampled_means(
    values: np.ndarray, length: int, resamples: int
) -> tuple[np.ndarray, np.ndarray]:
    """The means (series, resamples) of samples as long as the data, and their exact variances."""
    periods = values.shape[1]
    whole_blocks = (periods - 1) // length
    whole = _block_sums(values, length)
    last = _block_sums(values, periods - whole_blocks * length)
    starts = np.random.default_rng(0).integers(periods, size=(resamples, whole_blocks + 1)).T
    means = (_total(whole, starts[:-1]) + _total(last, starts[-1:])) / periods
    return means, (whole_blocks * whole.var(axis=0) + last.var(axis=0)) / periods**2


def _block_sums(values: np.ndarray, length: int) -> np.ndarray:
    """The sums (start, series) of the blocks that begin in each period."""
    wrapped = np.concatenate([values.T, values.T[:length]], dtype=float)
    sums = np.zeros(values.T.shape)
    for lead in range(length):
        sums += wrapped[lead : lead + len(sums)]
    return sums


def _total(block_sums: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sums (series, resamples) of the blocks at `starts` (block, resamples)."""
    total = np.zeros((starts.shape[1], block_sums.shape[1]))
    for picks in starts:
        total += block_sums.take(picks, axis=0)
    return total.T
