"""The options that say how stocks' scores are traded. None of them shapes a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ridgeless.data.options import COLUMN, COLUMNS
from ridgeless.errors import OptionError
from ridgeless.options import Number, NumberOrColumn, Options, Switch, Whole, option
from ridgeless.options.costs import BORROW_FEE, PriceImpact
from ridgeless.options.models import COST
from ridgeless.words import option as spelled


@dataclass(frozen=True, kw_only=True)
class Limits(Options):
    """What the portfolio may hold. Every limit holds at every date."""

    title = "limits"
    section: ClassVar[str | None] = "trading"

    universe: str | None = option(
        None,
        COLUMN,
        "the column that says, by 1 or 0, which stocks may be held",
        details="The model still learns from every stock.",
    )
    halted: str | None = option(
        None,
        COLUMN,
        "the column that says, by 1 or 0, which stocks cannot be traded",
        details="So does a row without a price or a return, or with a `traded_value` of 0.",
    )
    neutral: Sequence[str] = option(
        (),
        COLUMNS,
        "hold no net position in these groups (text) and exposures (numbers), such as sector and "
        "beta",
        details="A long-only portfolio matches its benchmark in them. A stock whose exposure is "
        "missing is not held.",
    )
    max_weight: float | None = option(
        None,
        Number(0, 1, "0.02 is 2% of capital", excludes_least=True, metavar="W"),
        "the largest position in one stock, long or short",
    )
    max_names: int | None = option(None, Whole(1), "the most stocks to hold at once")
    max_turnover: float | None = option(
        None,
        Number(0, 4, "0.5 is half of capital", excludes_least=True, metavar="T"),
        "the most value to trade in a period, purchases and sales together",
        details="A long-only portfolio's first purchase, from cash, is exempt.",
    )
    long_only: bool = option(False, Switch(), "invest all capital, and sell nothing short")
    benchmark: str | None = option(
        None,
        COLUMN,
        "the column of the weights of a long-only portfolio's benchmark",
        default_text="the universe, weighted by market value if that is known and else equally",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.benchmark and not self.long_only:
            raise OptionError(
                f"A benchmark is for a long-only portfolio. Add {spelled('long_only')}, or leave "
                f"out {spelled('benchmark')}."
            )
        if self.max_names == 1 and not self.long_only:
            raise OptionError("A long and a short position need max_names of 2 or more.")

    @property
    def has_limits(self) -> bool:
        """Whether any limit is set."""
        return any(self.values(Limits).values())


@dataclass(frozen=True, kw_only=True)
class Costs(PriceImpact):
    """What trading costs, and whether the portfolio allows for it."""

    title = "costs"
    section: ClassVar[str | None] = "trading"

    cost: float | str = option(
        0.001,
        NumberOrColumn(COST),
        "the cost of a trade as a share of the value traded, or the column that holds it",
    )
    traded_value: str | None = option(
        None, COLUMN, "the column of each stock's value traded in a day, for price impact"
    )
    borrow_fee: float | str = option(
        0.0,
        NumberOrColumn(BORROW_FEE),
        "the yearly fee on short positions, or the column that holds it",
    )
    cost_aware: bool | None = option(
        None,
        Switch(),
        "learn how fast to trade, and which signals last long enough to pay",
        details="Without it, the portfolio follows the scores at once and still pays the costs.",
        default_text="yes, unless nothing has a cost or the table holds ready-made factors",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.traded_value:
            self.require_capital()

    def is_cost_aware(self, ready_made: bool) -> bool:
        """Whether the portfolio allows for costs. Most of a factor's own trading is hidden."""
        has_costs = bool(self.cost or self.borrow_fee or (self.traded_value and self.impact))
        return has_costs and (not ready_made if self.cost_aware is None else self.cost_aware)


@dataclass(frozen=True, kw_only=True)
class PortfolioOptions(Limits, Costs):
    """The limits and the costs together."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The panel's columns that these options name."""
        named = (self.universe, self.halted, *self.neutral, self.benchmark)
        costs = (self.cost, self.traded_value, self.borrow_fee)
        return tuple(name for name in (*named, *costs) if isinstance(name, str))
