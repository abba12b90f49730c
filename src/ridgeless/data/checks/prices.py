"""Conversion of prices to returns, with checks that a holder would have earned them."""

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings, jumps
from ridgeless.data.checks.panels import MANY_ASSETS
from ridgeless.errors import InputError
from ridgeless.words import option

_HIGHEST_YIELD = 30
_IF_JUMPS_ARE_REAL = "If a holder did earn that, add percent=False (--no-percent) to accept it."


def price_returns(prices: pd.DataFrame, per_year: int, *, check_jumps: bool = True) -> pd.DataFrame:
    """Each period's return: NaN after a gap, and -1 where a last price is zero.

    Among several assets, it is also NaN where a price is `padded`.
    """
    _check_yields(prices)
    _check_signs(prices)
    returns = prices / prices.where(prices > 0).shift(1) - 1
    if check_jumps:
        jumps.check_jumps(returns, _IF_JUMPS_ARE_REAL)
    return returns.mask(padded(returns, per_year)) if prices.shape[1] > 1 else returns


def padded(returns: pd.DataFrame, per_year: int, further: int = 0) -> pd.DataFrame:
    """Where a price has stood still for so long that the asset no longer trades.

    Only earlier rows count, so the first unchanged prices of a dead stock still pass. So do
    `further` ones after those.
    """
    if per_year > 52:
        longest = 10
    elif per_year > 12:
        longest = 3
    else:
        longest = 2
    rows = np.arange(len(returns))[:, None]
    last_move = np.maximum.accumulate(np.where(returns.to_numpy() == 0, -1, rows), axis=0)
    return pd.DataFrame(rows - last_move >= longest + further, returns.index, returns.columns)


def _check_signs(prices: pd.DataFrame) -> None:
    """Refuse a negative price, and a zero that is not the end of its asset."""
    values = prices.to_numpy(float)
    trades_later = np.logical_or.accumulate(values[::-1] > 0, axis=0)[::-1]
    is_wrong = (values < 0) | ((values == 0) & trades_later)
    if is_wrong.any():
        row, column = np.argwhere(is_wrong)[0]
        raise InputError(
            f"{str(prices.columns[column])!r} is {values[row, column]:g} in {prices.index[row]}, "
            f"which is not a price. Correct or empty it, or leave out {option('prices')} if the "
            "column holds returns. A yield or a spread is neither, and can only be a predictor."
        )


def _check_yields(prices: pd.DataFrame) -> None:
    """Refuse yields. They are told by name, since their values could be a cheap stock's."""
    names = [name for name in prices.columns if headings.says_yield(str(name))]
    if prices.shape[1] >= MANY_ASSETS and 2 * len(names) < prices.shape[1]:
        return  # Tickers can spell anything.
    if yields := [name for name in names if prices[name].median() < _HIGHEST_YIELD]:
        raise InputError(
            f"By its name and size, {yields[0]!r} is a yield or a rate, whose changes nobody "
            f"earns. Give the bond's returns as the {option('target')}, and the yield as a "
            "predictor. If it is a price, rename the column."
        )
