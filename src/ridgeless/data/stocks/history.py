"""What each stock earned and whether it could be traded, period by period, in any layout."""

from dataclasses import dataclass, field

import numpy as np

from ridgeless.data.stocks.grid import Grid


@dataclass(frozen=True, eq=False)
class History:
    """The stocks' returns and states. Every array but `rates` has a value for each grid row."""

    grid: Grid
    returns: np.ndarray  # Decimal. After a halt, the move across it. NaN where there is none.
    can_hold: np.ndarray  # As far as was known at the period's end.
    is_last: np.ndarray  # The stock is delisted in this period.
    is_relisted: np.ndarray  # Another company has taken the name since the row before.
    rates: np.ndarray  # Risk-free returns of the calendar's periods, and of the one after.
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    span: int = 1  # The periods that each return covers. Only a lead target can cover several.
