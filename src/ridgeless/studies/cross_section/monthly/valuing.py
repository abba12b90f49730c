"""Between money and weights: what the holdings are worth, and what the trades come to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.errors import InputError, warn
from ridgeless.studies.cross_section.monthly.holdings import Holdings
from ridgeless.words import listing, option

# The holdings and their cash may differ from the capital that was typed by this share, unremarked.
_TOLERANCE = 0.01
# A price of the holdings is named if it is this many times that of the data, or the reverse. Beyond
# the second, no split or move explains it.
_ODD_RATIO, _WRONG_RATIO = 1.5, 30


@dataclass(frozen=True, eq=False)
class Valued:
    """The capital and each stock's price, and any real holdings as weights and as shares."""

    capital: float | None
    prices: pd.Series
    weights: pd.Series | None = None
    shares: pd.Series | None = None
    notes: tuple[str, ...] = ()
    odd_prices: tuple[str, ...] = ()


def valued(
    holdings: Holdings, prices: pd.Series, capital: float | None, is_capital_typed: bool
) -> Valued:
    """The holdings as shares of capital. Their own prices win over those of the data.

    The capital of the settings was the backtest's, so holdings with their cash replace it.
    """
    table = holdings.table.reindex(columns=["weight", "shares", "amount", "price"])
    own = table["price"].fillna(table["amount"] / table["shares"]).abs()
    prices = own[np.isfinite(own) & (own > 0)].combine_first(prices)
    worth = table["shares"] * prices.reindex(table.index)
    amounts = table["amount"].fillna(worth).mask(table["shares"] == 0, 0.0)
    has_amounts = amounts.notna().all() and (len(table) or holdings.cash is not None)
    if table["weight"].notna().all() and not (
        has_amounts and (capital or holdings.cash is not None)
    ):
        return Valued(capital, prices, table["weight"], table["shares"], holdings.notes)
    if not has_amounts:
        unpriced = listing(amounts.index[amounts.isna()], 10)
        raise InputError(
            f"There is no price for the shares held of {unpriced}. Give the holdings a column "
            f"'price' or 'amount', or name the {option('price')} of the data."
        )
    capital, notes = _capital(amounts, holdings.cash, capital, is_capital_typed)
    return Valued(capital, prices, amounts / capital, table["shares"], (*holdings.notes, *notes))


def odd_prices(used: pd.Series, in_data: pd.Series, trading: np.ndarray) -> tuple[str, ...]:
    """Words on each price that is far from the data's. One in another unit stops the run.

    Only for the stocks that are `trading` is the data's price recent enough to prove that.
    """
    ratios = (used / in_data).dropna()
    ratios = ratios.where(ratios > 1, 1 / ratios).sort_values(ascending=False)
    words = {
        name: f"{name} ({used[name]:,.6g} against {in_data[name]:,.6g})"
        for name in ratios.index[ratios > _ODD_RATIO]
    }
    wrong = ratios.index[(ratios > _WRONG_RATIO) & ratios.index.isin(trading)]
    if len(wrong):
        raise InputError(
            f"The holdings and the data's {in_data.name!r} disagree on the price of "
            f"{listing([words[name] for name in wrong], 5)}. Write both in one currency and unit, "
            "such as pounds and not pence."
        )
    return tuple(words.values())


def actions(trades: pd.DataFrame) -> np.ndarray:
    """What to tell a broker. A trade that rounds to no share has no action."""
    size = trades.get("shares", trades["trade"]).fillna(trades["trade"])
    before = trades["held"]
    after = trades.get("target_shares", trades["weight"]).fillna(trades["weight"])
    cases = {
        "cover and buy": (before < 0) & (after > 0),
        "sell and short": (before > 0) & (after < 0),
        "cover": (size > 0) & (before < 0),
        "buy": size > 0,
        "sell": (size < 0) & (before > 0),
        "short": size < 0,
    }
    return np.select(list(cases.values()), list(cases), "")


def in_money(trades: pd.DataFrame, value: Valued, long_only: bool = False) -> pd.DataFrame:
    """The trades with their amounts, if the capital is known, and their shares, if prices are."""
    if value.capital is None:
        return trades
    trades = trades.assign(
        amount=trades["trade"] * value.capital, target_amount=trades["weight"] * value.capital
    )
    price = value.prices.reindex(trades.index)
    if price.isna().all():
        return trades
    held = trades["held"] * value.capital / price
    is_counted = pd.Series(False, trades.index)
    if value.shares is not None:
        is_counted = value.shares.reindex(trades.index).notna()
        held = held.mask(is_counted, value.shares)
    held = held.where(is_counted, held.round())
    # A position that is closed is sold to the last fraction of a share.
    shares = (trades["amount"] / price).round().mask(trades["weight"] == 0, -held)
    shares = shares.mask(trades["trade"] == 0, 0.0) + 0.0
    trades = trades.assign(price=price, shares=shares, target_shares=held + shares + 0.0)
    return _within_capital(trades, value.capital) if long_only else trades


def _within_capital(trades: pd.DataFrame, capital: float) -> pd.DataFrame:
    """The trades, less one share in those that were rounded up most, until the capital pays."""
    worth = (trades["target_shares"] * trades["price"]).fillna(trades["target_amount"])
    rounding = (worth - trades["target_amount"]) / trades["price"]
    can_give = (trades["trade"] != 0) & (trades["target_shares"] >= 1)
    prices = trades["price"][rounding[can_give].sort_values(ascending=False).index]
    excess = round(worth.sum() - capital, 6)
    is_cut = trades.index.isin(prices.index[prices.cumsum() - prices < excess])
    return trades.assign(
        shares=trades["shares"] - is_cut, target_shares=trades["target_shares"] - is_cut
    )


def _capital(
    amounts: pd.Series, cash: float | None, capital: float | None, is_typed: bool
) -> tuple[float, list[str]]:
    total = float(amounts.sum()) + (cash or 0.0)
    if capital and (is_typed or cash is None):
        if cash is not None and abs(total / capital - 1) > _TOLERANCE:
            warn(
                "units",
                f"The holdings and their cash are worth {total:,.0f}, and {option('capital')} is "
                f"{capital:,.0f}. The trades are sized for the latter.",
            )
        return capital, []
    if total <= 0 or (cash is None and (amounts < 0).any()):
        raise InputError(
            f"The holdings do not show how large the portfolio is. Give {option('capital')}, or "
            "add a row named Cash that includes the proceeds of short sales."
        )
    with_cash = "with their cash" if cash is not None else "which have no row of cash"
    return total, [f"The capital is {total:,.2f}: the value of the holdings, {with_cash}."]
