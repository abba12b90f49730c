"""Delisting returns, compounded into a stock's last period."""

from dataclasses import replace

import numpy as np

from ridgeless.data.checks import units
from ridgeless.data.stocks.history import History
from ridgeless.errors import InputError
from ridgeless.words import option

FAILURE_RETURN = -0.3  # Shumway (1997).
_FIRST_DELISTING_CODE = 200  # Lower ones mark stocks that still trade.
_ROUNDING = 1e-4


def with_delistings(
    history: History,
    delisting: np.ndarray,
    codes: np.ndarray | None,
    prices: np.ndarray | None,
    always: bool,
) -> History:
    """The history with these returns and CRSP's reasons in it.

    Unless `always`, one that is in its row's return already is not added again.
    """
    grid = history.grid
    returns = history.returns
    is_known = ~np.isnan(delisting)
    is_last = is_known & (delisting != 0)
    has_failed = np.zeros(len(returns), bool)
    if codes is not None:
        is_last |= codes >= _FIRST_DELISTING_CODE
        has_failed = (codes == 500) | ((codes >= 520) & (codes <= 584))
    is_repeated = is_last & (grid.ahead(is_last) == 1)
    if is_repeated.any():
        where = units.place(grid.labelled(returns, "").index[is_repeated.argmax()])
        raise InputError(
            f"A delisting in {where} is repeated in the next period. Put the "
            f"{option('delisting_return')} and its code only on the row of the stock's last period."
        )
    final = np.where(is_known, delisting, np.where(has_failed, FAILURE_RETURN, 0.0))
    is_included = is_last & (final != 0) & _are_included(history, final, prices) & (not always)
    # Where CRSP has no return for the last month, the delisting return stands for all of it.
    compounded = (1 + np.nan_to_num(returns)) * (1 + final) - 1
    counts = {
        "delistings": int(is_last.sum()),
        "failures_filled": int((has_failed & ~is_known).sum()),
        "other_delistings_filled": int((is_last & ~has_failed & ~is_known).sum()),
    }
    if is_included.any():
        counts["delistings_included"] = int(is_included.sum())
    return replace(
        history,
        returns=np.where(is_last & ~is_included, compounded, returns),
        can_hold=history.can_hold & ~is_last,
        is_last=is_last,
        counts=history.counts | counts,
    )


def _are_included(history: History, final: np.ndarray, prices: np.ndarray | None) -> np.ndarray:
    """Where a return is the delisting return, alone or compounded with the price's own move."""
    returns = history.returns
    is_included = np.abs(returns - final) < _ROUNDING
    if prices is None:
        return is_included
    prices = np.where(prices > 0, prices, np.nan)
    moves = prices / history.grid.behind(prices) - 1
    is_included |= np.abs((1 + moves) * (1 + final) - 1 - returns) < _ROUNDING
    return is_included & ~(np.abs(returns - moves) < _ROUNDING)
