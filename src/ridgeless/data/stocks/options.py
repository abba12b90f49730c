"""How to read a panel. It imports nothing heavy, so that a parser can be built from it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from ridgeless import words
from ridgeless.data.options import COLUMN, COLUMNS, ReadOptions, ReturnOptions
from ridgeless.errors import OptionError
from ridgeless.options import ByName, Choice, Number, Switch, Whole, option
from ridgeless.options.kinds import Kind

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
# The options that only a long table of stocks can use.
_LONG_ONLY = (
    *("lead", "market_value", "price", "shares"),
    *("delisting_return", "delisting_code", "delistings"),
    *("groups", "neutralise", "lags"),
)


class _ColumnOrTable(Kind):
    """The name of a column or, in Python, a table that is checked when it is read."""

    metavar = "COLUMN"


class _PanelReadOptions(ReadOptions):
    date_option = "date"  # The name that the reader's messages give to `date_column`.


@dataclass(frozen=True, kw_only=True)
class PanelOptions(ReturnOptions):
    """The options of `ridgeless.cross_section` that say what its table holds."""

    title = "the panel"

    layout: str | None = option(
        None,
        Choice("long", "wide", "factors"),
        "a row for each date and stock, a column for each stock, or ready-made factors",
        details="Factors may be in either shape. A DataFrame with a MultiIndex is long.",
        default_text="long if the identifiers are named, and otherwise wide",
    )
    date: str | None = option(
        None,
        COLUMN,
        "the column of dates",
        default_text="a column or an index level that plainly holds them",
    )
    id: str | None = option(
        None,
        COLUMN,
        "the column of the stocks' identifiers; without it, each column is a stock",
        details="In a DataFrame it may be a level of the MultiIndex, which is found by itself.",
    )
    target: str | None = option(
        None,
        COLUMN,
        "the column of the return earned during each row's period",
        details="In a table with a column for each stock or factor it is a pattern such as "
        "`ret_*`, and by default every column of numbers.",
    )
    lead: bool | None = option(
        None,
        Switch(),
        "the target is next period's return already",
        details="The values may also show that the characteristics are lagged already.",
        default_text="yes if its name says so, as ret_exc_lead1m does",
    )
    scores: "str | pd.Series | pd.DataFrame | None" = option(
        None,
        _ColumnOrTable(),
        "trade and judge the scores in this column, made elsewhere, in place of a model",
        details="A score is dated by the period at whose end it was known. Python may pass a "
        "Series or a table, which is joined on the date and the stock.",
    )
    characteristics: Sequence[str] = option(
        (),
        COLUMNS,
        "the columns to choose stocks by, as names or as patterns in quotes",
        default_text="all numbers but the target, rates, identifiers, codes, dates and the future",
    )
    exclude: Sequence[str] = option(
        (), COLUMNS, "characteristics to leave out, or the stocks or factors of a wide table"
    )
    past_returns: bool | None = option(
        None,
        Switch(),
        "add reversal, momentum and volatility, made from each stock's past returns",
        default_text="yes if the table has nothing but price, shares and market value",
    )
    lags: Mapping[str, int] = option(
        {},
        ByName(Whole(0), "book_value=4"),
        "a column is published N of the table's periods late",
        details="The name may be a pattern. Each row takes its own stock's value from N calendar "
        "periods before, and has none if the stock had no row then.",
    )
    neutralise: Sequence[str] = option(
        (),
        COLUMNS,
        "take these groups and exposures, such as sector and market value, out of every "
        "characteristic",
        details="Text, codes and the column of `groups` are groups, and other numbers are ranked.",
    )
    groups: str | None = option(
        None,
        COLUMN,
        "the column of sectors, countries or other groups by which to break the results down",
        default_text="a column of text named sector or industry",
    )
    market_value: str | None = option(
        None,
        COLUMN,
        "the column of market values, for value weights and size groups",
        default_text="one named like me, MthCap or market_cap, or else price times shares",
    )
    price: str | None = option(
        None,
        COLUMN,
        "the column of prices; a stock is not bought in a period without one",
        details="Its sign is dropped.",
        default_text="CRSP's PRC or MthPrc",
    )
    shares: str | None = option(
        None,
        COLUMN,
        "the column of shares outstanding, which times the price gives the market value",
        default_text="CRSP's SHROUT",
    )
    delisting_return: str | None = option(
        None,
        COLUMN,
        "the column of delisting returns, each compounded into its row's return",
        details="It stands on the row of a stock's last period.",
        default_text="DLRET, if the target is RET or RETX",
    )
    delisting_code: str | None = option(
        None,
        COLUMN,
        "the column of CRSP's delisting codes; a failure without a return loses 30%",
        default_text="DLSTCD, if the target is RET or RETX",
    )
    delistings: bool | None = option(
        None,
        Switch(),
        "add every delisting return to its row's return, or ignore them all",
        default_text="each is added unless the row's return or price shows that it is in already",
    )
    reused_tickers: bool | None = option(
        None,
        Switch(),
        "a price that more than quadruples across a gap is another company's",
        default_text="yes after two months or more, and a shorter gap is an error",
    )
    min_stocks: int = option(30, Whole(2), "skip the periods that have fewer stocks than this")
    max_missing: float | None = option(
        None,
        Number(0, 1, metavar="SHARE"),
        "leave out the rows that lack more than this share of the characteristics",
        default_text="only the rows that lack them all",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.delistings is False and (self.delisting_return or self.delisting_code):
            raise OptionError(
                "Delistings are turned off, and their columns are named. Leave out either "
                f"{words.option('delistings')}, or {words.option('delisting_return')} and "
                f"{words.option('delisting_code')}."
            )
        if self.lead and self.prices:
            raise OptionError(
                f"Prices are no return: pass {words.option('lead')} or {words.option('prices')}."
            )

    def read_options(self) -> ReadOptions:
        """The options that mean the same for any table, as the table reader takes them."""
        return _PanelReadOptions(date_column=self.date, **self.values(ReturnOptions))

    def refuse_long_only(self) -> None:
        """Raise if an option is set that would do nothing for a wide table or for factors."""
        names: tuple[str, ...]
        if self.layout == "factors":
            if self.scores is not None:
                raise OptionError(f"{words.option('scores')} are for stocks. Leave them out.")
            names = (*_LONG_ONLY, "characteristics", "past_returns", "max_missing")
            reason = "factors. Leave it out."
        else:
            names = ("id", *_LONG_ONLY)
            reason = (
                "a table with a column for each stock. Leave it out, or name the "
                f"{words.option('id')} of a long table."
            )
        given = [name for name in names if getattr(self, name) not in (None, False, (), {})]
        if given:
            raise OptionError(f"{words.option(given[0])} does not apply to {reason}")
