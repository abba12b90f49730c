"""How to read a panel. It imports nothing heavy, so that a parser can be built from it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeAlias

from ridgeless.data.options import ReadOptions, check_choice
from ridgeless.errors import InputError
from ridgeless.words import option

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
LAYOUTS = ("long", "wide", "factors")
_COLUMNS = ("date", "id", "target", "market_value", "price", "shares")
_DELISTING = ("delisting_return", "delisting_code")


@dataclass(frozen=True, kw_only=True)
class PanelOptions:
    """The options of `ridgeless.cross_section` that say what its table holds.

    Attributes
    ----------
    layout : {"long", "wide", "factors"}, optional
        A row for each date and stock; a column for each stock; or ready-made factors, in either
        shape. Default: long with an `id` or a MultiIndex, and otherwise wide.
    date, id : str, optional
        The columns of dates and of identifiers. Default: the levels of a MultiIndex.
    target : str, optional
        The column of returns earned during each row's period. For a table with a column for each
        stock or factor, a pattern such as ``ret_*``; by default all its columns of numbers.
    lead : bool, optional
        The target is already next period's return. Default: only if its name says so, as
        ``ret_exc_lead1m`` does, or the values show that the characteristics are lagged already.
    characteristics : sequence of str, optional
        Names or patterns. By default every column of numbers, but for the target, the risk-free
        rate, identifiers, codes, dates, and columns that hold the future.
    exclude : sequence of str, optional
        Names or patterns to leave out: characteristics, or the stocks or factors of a wide table.
    past_returns : bool, optional
        Add characteristics made from each stock's past returns. Default: only if the table has
        none of its own beyond price, shares and market value.
    market_value : str, optional
        For value weights and size groups. Default: a column named like ``me``, ``MthCap`` or
        ``market_cap``, or else `price` times `shares`.
    price, shares : str, optional
        Default: CRSP's ``PRC`` or ``MthPrc``, and ``SHROUT``. The price's sign is dropped, and a
        stock is not held from a period in which it has no price.
    delisting_return, delisting_code : str, optional
        Compounded into the row's return; and CRSP's reason, which tells a failure. Default:
        ``DLRET`` and ``DLSTCD`` if the target is ``RET`` or ``RETX``.
    delistings : bool, optional
        False leaves the returns as they are. True compounds every delisting return into them. By
        default one that equals its row's return is taken to be in it already.
    reused_tickers : bool, optional
        Whether a price that more than quadruples across a gap is another company's. By default it
        is after two months or more, and a shorter gap is an error.
    min_stocks : int, default 30
        Periods with fewer stocks are skipped.
    max_missing : float, optional
        Leave out a row that lacks more than this share of the characteristics. By default only
        rows that lack them all are left out.
    frequency : {"daily", "weekly", "monthly", "quarterly"}, optional
        Compound the returns to this slower frequency. Characteristics take their last value.
    percent, prices, log_returns, risk_free, risk_free_unit, sheet, encoding, day_first, start, \
end, last_complete
        As in `ridgeless.ReadOptions`.
    """

    layout: str | None = None
    date: str | None = None
    id: str | None = None
    target: str | None = None
    lead: bool | None = None
    characteristics: Sequence[str] = ()
    exclude: Sequence[str] = ()
    past_returns: bool | None = None
    market_value: str | None = None
    price: str | None = None
    shares: str | None = None
    delisting_return: str | None = None
    delisting_code: str | None = None
    delistings: bool | None = None
    reused_tickers: bool | None = None
    min_stocks: int = 30
    max_missing: float | None = None
    percent: bool | None = None
    prices: bool = False
    log_returns: bool | None = None
    frequency: str | None = None
    risk_free: str | None = None
    risk_free_unit: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
    start: str | None = None
    end: str | None = None
    last_complete: bool = False

    def __post_init__(self) -> None:
        for name in (*_COLUMNS, *_DELISTING):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        listed = ReadOptions(predictors=self.characteristics, exclude=self.exclude)
        object.__setattr__(self, "characteristics", listed.predictors)
        object.__setattr__(self, "exclude", listed.exclude)
        self.shared()
        check_choice("layout", self.layout, (*LAYOUTS, None))
        for name in ("lead", "past_returns", "delistings", "reused_tickers"):
            check_choice(name, getattr(self, name), (True, False, None))
        if not isinstance(self.min_stocks, Integral) or self.min_stocks < 2:
            raise InputError(
                f"{option('min_stocks')} must be a whole number from 2; got {self.min_stocks!r}."
            )
        share = self.max_missing
        if share is not None and not (isinstance(share, Real) and 0 <= share <= 1):
            raise InputError(f"{option('max_missing')} must lie from 0 to 1; got {share!r}.")
        if self.delistings is False and (self.delisting_return or self.delisting_code):
            raise InputError(
                "Delistings are turned off, and their columns are named. Leave out either "
                f"{option('delistings')}, or {option('delisting_return')} and "
                f"{option('delisting_code')}."
            )
        if self.lead and self.prices:
            raise InputError(f"Prices are no return: pass {option('lead')} or {option('prices')}.")

    def shared(self) -> ReadOptions:
        """The options that mean the same for any table."""
        names = [
            "percent",
            "prices",
            "log_returns",
            "frequency",
            "risk_free",
            "risk_free_unit",
            "sheet",
            "encoding",
        ]
        names += ["day_first", "start", "end", "last_complete"]
        return ReadOptions(date_column=self.date, **{name: getattr(self, name) for name in names})

    def refuse_long_only(self) -> None:
        """Raise if an option is set that would do nothing for a wide table or for factors."""
        names = ["lead", *_COLUMNS[3:], *_DELISTING, "delistings"]
        if self.layout == "factors":
            names += ["characteristics", "past_returns", "max_missing"]
        else:
            names.insert(0, "id")
        for name in names:
            if getattr(self, name) not in (None, False, ()):
                if self.layout == "factors":
                    raise InputError(f"{option(name)} does not apply to factors. Leave it out.")
                raise InputError(
                    f"{option(name)} does not apply to a table with a column for each stock. "
                    f"Leave it out, or name the {option('id')} of a long table."
                )
