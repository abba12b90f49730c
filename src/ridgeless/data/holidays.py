"""Daily returns of markets whose holidays differ, on one list of days."""

import numpy as np
import pandas as pd

from ridgeless.data.periods import LONGEST_CLOSURE_DAYS

_SATURDAY = 5


def on_common_days(returns: pd.DataFrame) -> pd.DataFrame:
    """The returns on the days when most markets are open, and on weekends only if all are.

    The return of any other day is compounded into the next common day's. A market that is closed
    on a common day earns nothing there, as its price stands still until it reopens.
    """
    is_open = returns.notna().to_numpy()
    is_closed = _closures(is_open, returns.index.asi8)
    if not is_closed.any():
        return returns
    open_count, closed_count = is_open.sum(axis=1), is_closed.sum(axis=1)
    is_weekend = returns.index.day_of_week >= _SATURDAY
    is_common = np.where(is_weekend, closed_count == 0, open_count > closed_count)
    is_common[-1] = True
    returns = returns.mask(is_closed, 0.0)
    next_common = np.cumsum(is_common) - is_common
    compounded = (1 + returns).groupby(next_common).prod(min_count=1) - 1
    common = returns[is_common]
    follows_others = np.bincount(next_common) > 1
    # Other days keep their returns to the last bit.
    values = np.where(follows_others[:, None], compounded, common)
    return pd.DataFrame(values, common.index, common.columns)


def _closures(is_open: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Where an asset has no return, between two that are no further apart than a long holiday."""
    open_days = np.where(is_open, days[:, None], np.nan)
    previous = np.fmax.accumulate(open_days, axis=0)
    following = np.fmin.accumulate(open_days[::-1], axis=0)[::-1]
    return np.asarray(~is_open & (following - previous <= LONGEST_CLOSURE_DAYS))
