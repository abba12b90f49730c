"""The options that say how forecasts are traded."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

from ridgeless.options import Number, Switch, option
from ridgeless.options.by_asset import AssetValues, NumberByAsset
from ridgeless.options.costs import BORROW_FEE, PriceImpact
from ridgeless.options.models import COST

if TYPE_CHECKING:
    import pandas as pd

    ByAsset: TypeAlias = (
        float
        | Mapping[Any, float]
        | pd.Series
        | pd.DataFrame
        | str
        | os.PathLike[str]
        | AssetValues
    )

_FORMS = (
    "A file has the assets in its first column. In Python it may also be a dict or Series by "
    "asset, or a DataFrame of dates by assets."
)


@dataclass(frozen=True)
class TradingRule(PriceImpact):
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
    cost: ByAsset = option(
        0.001,
        NumberByAsset(COST),
        "the cost of a trade as a share of the value traded, or the file or column of each asset's",
        details=_FORMS,
    )
    long_only: bool = option(False, Switch(), "hold cash instead of a short position")
    _: KW_ONLY
    borrow_fee: ByAsset = option(
        0.0, NumberByAsset(BORROW_FEE), "the yearly fee on short positions, in any form of cost"
    )
    traded_value: ByAsset | None = option(
        None,
        NumberByAsset(Number(0, excludes_least=True)),
        "the value of an asset traded in a day, for price impact, in any form of cost",
    )
    cost_aware: bool | None = option(
        None,
        Switch(),
        "learn how fast to trade, and how much of a forecast lasts long enough to pay",
        details="Without it, the position follows the forecast at once and still pays the costs.",
        default_text="yes, except for the rolling model",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.traded_value is not None:
            self.require_capital()

    @property
    def flat_cost(self) -> float | None:
        """The cost of a trade, if it is one number for all assets and dates."""
        return self.cost if isinstance(self.cost, float) else None

    @property
    def has_impact(self) -> bool:
        """Whether trades move prices."""
        return self.traded_value is not None and self.impact > 0

    @property
    def is_cost_aware(self) -> bool:
        """Whether there are costs, and positions allow for them."""
        has_costs = self.cost != 0 or self.borrow_fee != 0 or self.has_impact
        return bool(self.cost_aware and has_costs)

    def without_impact(self) -> Self:
        """The rule for a capital that is too small to move prices."""
        return replace(self, traded_value=None)

    def aware_by_default(self) -> Self:
        """The rule for forecasts whose size means something."""
        return replace(self, cost_aware=self.cost_aware is not False)
