"""How far a Sharpe ratio could be from its long-run value."""

import numpy as np

_RESAMPLES = 2000


@np.errstate(divide="ignore", invalid="ignore")
def resampled_sharpe(returns: np.ndarray, periods_per_year: int) -> np.ndarray:
    """(strategies, resamples) Sharpe ratios of (strategies, time), by a circular block bootstrap.

    Blocks are the cube root of the sample long. The seed is fixed and every strategy gets the
    same dates, so that differences between rows are resampled too.
    """
    periods = returns.shape[1]
    length = round(periods ** (1 / 3))
    powers = np.stack([returns, returns**2])
    block_sums = np.sum([np.roll(powers, -lead, -1) for lead in range(length)], axis=0)
    rng, blocks = np.random.default_rng(0), round(periods / length)
    totals = np.zeros((2, len(returns), _RESAMPLES))
    for _ in range(blocks):
        totals += block_sums[..., rng.integers(periods, size=_RESAMPLES)]
    count = np.float64(blocks * length)
    mean, square = totals / count
    sharpe = mean / np.sqrt((square - mean**2) * count / (count - 1) / periods_per_year)
    return np.where(np.isfinite(sharpe), sharpe, np.nan)
