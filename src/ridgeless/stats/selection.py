"""Choosing among models at each date from their results so far."""

import numpy as np

# How long a record the real-time choice of a model waits for.
YEARS_BEFORE_CHOOSING = 3


@np.errstate(divide="ignore", invalid="ignore")
def best_so_far(gains: np.ndarray, delay: int, least: int, fallback: int) -> np.ndarray:
    """For each period, the row of (models, time) with the best Sharpe ratio known by then.

    A gain becomes known `delay` periods after its own. Until `least` are known, and wherever no
    model has a Sharpe ratio, the answer is `fallback`.
    """
    periods = gains.shape[1]
    # The mean over the root mean square ranks as the Sharpe ratio does, and cannot cancel.
    scores = gains.cumsum(1) / np.sqrt((gains**2).cumsum(1))
    scores[np.isnan(scores)] = -np.inf
    best = np.where(scores.max(0) > -np.inf, scores.argmax(0), fallback)
    best[: least - 1] = fallback
    return np.concatenate([np.full(delay, fallback), best])[:periods]
