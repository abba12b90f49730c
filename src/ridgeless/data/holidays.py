"""Daily returns of markets whose holidays differ, on one list of days."""

import numpy as np
import pandas as pd

from ridgeless.data.periods import LONGEST_CLOSURE_DAYS

_SATURDAY = 5
_LONGEST_WAIT_DAYS = 10


def on_common_days(returns: pd.DataFrame) -> pd.DataFrame:
    """The returns on the days when most markets are open, and on weekends only if all are.

    The return of any other day is compounded into the next common day's. A market that is closed
    on a common day earns nothing there, as its price stands still until it reopens. Which days
    are common depends only on earlier rows, so the days after the last common one have to wait.
    """
    is_open = returns.notna().to_numpy()
    days = returns.index.asi8[:, None]
    open_days = np.where(is_open, days, np.nan)
    previous = np.fmax.accumulate(open_days, axis=0)
    is_away = ~is_open & (days - previous <= LONGEST_CLOSURE_DAYS)
    if not is_away.any():
        return returns
    # A market that stays away may have ended, and must not hold up the others for weeks.
    on_holiday = (is_away & (days - previous <= _LONGEST_WAIT_DAYS)).sum(axis=1)
    is_weekend = returns.index.day_of_week >= _SATURDAY
    is_common = np.where(is_weekend, ~is_away.any(axis=1), is_open.sum(axis=1) > on_holiday)
    following = np.fmin.accumulate(open_days[::-1], axis=0)[::-1]
    returns = returns.mask(is_away & (following - previous <= LONGEST_CLOSURE_DAYS), 0.0)
    stop = np.flatnonzero(is_common)[-1] + 1
    returns, is_common = returns.iloc[:stop], is_common[:stop]
    next_common = np.cumsum(is_common) - is_common
    compounded = (1 + returns).groupby(next_common).prod(min_count=1) - 1
    common = returns[is_common]
    follows_others = np.bincount(next_common) > 1
    # Other days keep their returns to the last bit.
    values = np.where(follows_others[:, None], compounded, common)
    return pd.DataFrame(values, common.index, common.columns)
