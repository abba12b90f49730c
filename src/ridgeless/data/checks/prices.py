"""Conversion of prices to returns, with checks that a holder would have earned them."""

import re

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings, jumps
from ridgeless.data.checks.panels import MANY_ASSETS
from ridgeless.errors import InputError
from ridgeless.words import option

_HIGHEST_YIELD = 30
_CONTRACT = re.compile(r"[A-Z0-9]{0,3}[A-Z][ _-]?\d{1,6}")  # CLZ24, ESH4, XX199001.


def price_returns(
    prices: pd.DataFrame,
    per_year: int,
    *,
    labels: pd.DataFrame | None = None,
    check_jumps: bool = True,
) -> pd.DataFrame:
    """Each period's return: NaN after a gap, and -1 where a last price is zero.

    Among several assets, it is also NaN where a price is `padded`. `labels` are the text columns
    beside a single asset's prices.
    """
    if check_jumps:
        _check_yields(prices)
    _check_signs(prices)
    returns = prices / prices.where(prices > 0).shift(1) - 1
    if check_jumps:
        jumps.check_jumps(returns)
        if labels is not None:
            _check_rolls(returns.iloc[:, 0], labels)
    return returns.mask(padded(returns, per_year)) if prices.shape[1] > 1 else returns


def padded(returns: pd.DataFrame, per_year: int) -> pd.DataFrame:
    """Where a price has stood still for so long that the asset no longer trades.

    Only earlier rows count, so the first unchanged prices of a dead stock still pass.
    """
    if per_year > 52:
        longest = 10
    elif per_year > 12:
        longest = 3
    else:
        longest = 2
    rows = np.arange(len(returns))[:, None]
    last_move = np.maximum.accumulate(np.where(returns.to_numpy() == 0, -1, rows), axis=0)
    return pd.DataFrame(rows - last_move >= longest, returns.index, returns.columns)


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


def _check_rolls(returns: pd.Series, labels: pd.DataFrame) -> None:
    """Refuse prices spliced from several contracts, whose gaps would be traded as returns."""
    returns = returns.dropna()
    for name, column in labels.items():
        known = column.dropna().astype(str)
        changes = (known != known.shift(1)).iloc[1:]
        is_roll = changes.reindex(returns.index, fill_value=False).to_numpy(bool)
        # A contract never comes back, unlike a weekday or a flag.
        if is_roll.sum() < 3 or known.nunique() < changes.sum() / 3:
            continue
        is_named = headings.says_contract(str(name))
        is_contract = is_named or bool(known.str.fullmatch(_CONTRACT.pattern).all())
        if (~is_roll).sum() < 12:
            is_spliced = is_contract  # No period within one contract is left to compare with.
        elif is_contract:
            is_spliced = (
                max(_rank_sum_z(returns.abs(), is_roll), abs(_rank_sum_z(returns, is_roll))) > 3
            )
        else:
            is_spliced = _rank_sum_z(returns.abs(), is_roll) > 4.5
        if is_spliced:
            raise InputError(
                f"{str(returns.name)!r} jumps where {str(name)!r} changes, first in "
                f"{returns.index[is_roll.argmax()]}, as futures prices do at a roll. Nobody earns "
                "the gap between two contracts. Give each period's return within one contract as "
                f"the {option('target')}. If the prices are adjusted by ratio already, delete "
                f"{str(name)!r}."
            )


def _rank_sum_z(values: pd.Series, is_chosen: np.ndarray) -> float:
    """By how many standard errors the chosen values rank above the others (Mann and Whitney)."""
    count = len(values)
    chosen = int(is_chosen.sum())
    surplus = values.rank()[is_chosen].sum() - chosen * (count + 1) / 2
    return float(surplus / np.sqrt(chosen * (count - chosen) * (count + 1) / 12))
