"""The options that say how forecasts are traded."""

from dataclasses import dataclass
from typing import ClassVar

from ridgeless.options import Number, Options, Switch, option
from ridgeless.options.models import COST


@dataclass(frozen=True)
class TradingRule(Options):
    """How forecasts become positions, and what trading them costs."""

    title = "trading"
    section: ClassVar[str | None] = "trading"

    volatility_target: float = option(
        0.1,
        Number(1e-4, 2, "0.1 is 10% a year", metavar="V"),
        "the yearly volatility of a position of typical size",
    )
    max_leverage: float = option(
        2.0,
        Number(1e-4, example="2 is twice capital", allows_infinity=True, metavar="L"),
        "the largest position, long or short, as a multiple of capital",
    )
    cost: float = option(0.001, COST, "the cost of a trade, as a share of the value traded")
    long_only: bool = option(False, Switch(), "hold cash instead of a short position")
