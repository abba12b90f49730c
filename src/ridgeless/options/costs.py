"""The options of price impact, which timing and the choice of stocks share."""

from dataclasses import dataclass
from typing import ClassVar

from ridgeless.errors import OptionError
from ridgeless.options import Number, Options, option
from ridgeless.words import option as spelled

BORROW_FEE = Number(0, 1, "0.005 is 0.5% a year", metavar="FEE")
# Reports show what price impact leaves at these multiples of the capital.
CAPITAL_MULTIPLES = (0.01, 0.1, 1.0, 10.0, 100.0)


@dataclass(frozen=True, kw_only=True)
class PriceImpact(Options):
    """How much a portfolio's own trades move prices."""

    title = "costs"
    section: ClassVar[str | None] = "trading"

    capital: float | None = option(
        None,
        Number(0, excludes_least=True, metavar="AMOUNT"),
        "the portfolio's capital, in the currency of the prices and of the value traded",
    )
    impact: float = option(
        0.1,
        Number(0, 10, "at 0.1, trading 1% of a day's value costs 0.1%"),
        "the price impact of trading a whole day's value, as a share of the trade",
    )

    def require_capital(self) -> None:
        """Stop unless the capital is given."""
        if not self.capital:
            raise OptionError(f"Price impact depends on your size. Give {spelled('capital')}.")
