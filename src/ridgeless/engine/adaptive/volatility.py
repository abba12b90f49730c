"""Real-time forecasts of volatility."""

import numpy as np
from scipy.special import softmax

from ridgeless.engine.adaptive.sample import Array, Mask, Sample, shift
from ridgeless.engine.adaptive.trailing import ratio, running_mean, running_total

FREEDOM = 6
RECENT_SHARES = (0.3, 0.6, 0.85)
HALFLIVES = (3, 8, 24)


def squared_surprises(sample: Sample) -> tuple[Array, Mask]:
    """The returns' squared departures from their mean, and where there are enough to average."""
    count = running_total(np.isfinite(sample.returns).astype(float))
    surprises = sample.returns - shift(running_mean(sample.returns), 1)
    squares = surprises**2 * ratio(count - 1, count)
    # Stale prices at the start of a series would otherwise make its volatility near zero.
    moves = running_total((surprises != 0) * np.isfinite(surprises).astype(float))
    squares[moves == 0] = np.nan
    return squares, moves >= np.clip(sample.periods(1), 8, 60)


def forecast_volatility(sample: Sample) -> tuple[Array, Array]:
    """Next period's volatility and its long-run level, NaN until an asset has enough returns.

    Blends of recent and long-run variance are averaged by their Student likelihood so far.
    """
    squares, ready = squared_surprises(sample)
    long_run = np.where(ready, running_mean(squares, sample.periods(20)), np.nan)

    blends = [long_run]
    for halflife in (*HALFLIVES, max(sample.periods(0.5), 60)):
        recent = running_mean(squares, halflife)
        blends += [share * recent + (1 - share) * long_run for share in RECENT_SHARES]
    if sample.volatility is not None:
        given = np.where(sample.volatility > 0, sample.volatility**2, long_run)
        # It needs to be right only up to a factor.
        given *= np.nan_to_num(running_mean(np.minimum(squares / shift(given, 1), 25)), nan=1)
        given = np.where(given > 0, given, long_run)
        blends += [share * given + (1 - share) * long_run for share in (*RECENT_SHARES, 0.97)]
    scores = []
    for blend in blends:
        earlier = shift(blend, 1)
        misfit = (FREEDOM + 1) * np.log1p(squares / earlier / (FREEDOM - 2))
        scores.append(running_total(-(np.log(earlier) + misfit) / 2))
    variance = (softmax(scores, axis=0) * blends).sum(axis=0)
    return np.sqrt(variance), np.sqrt(long_run)
