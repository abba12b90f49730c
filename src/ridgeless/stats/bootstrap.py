"""The block bootstrap of Sharpe ratios."""

import numpy as np
from scipy.sparse import csr_array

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
    block_sums = sum(np.roll(powers, -lead, -1) for lead in range(length))
    starts = np.random.default_rng(0).integers(periods, size=(round(periods / length), _RESAMPLES))
    cells = (starts.ravel(), np.indices(starts.shape)[1].ravel())
    picks = csr_array((np.ones(starts.size), cells), (periods, _RESAMPLES))
    count, total, total_square = np.split(block_sums @ picks, 3)
    return sharpe_from_means(total / count, total_square / count, count, periods_per_year)
