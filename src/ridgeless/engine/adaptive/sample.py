"""The arrays that the adaptive model is given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    """Returns (period, asset) and predictors (period, asset, predictor), NaN where missing.

    Both are known at the end of their period. A forecast made in period t is for the sum of the
    returns of periods t + lag + 1 to t + lag + horizon. `classes` numbers each asset's class from
    zero, and is None for a single series. `volatility` is an optional forecast of next period's
    volatility, such as one from daily data, which is used as far as it has proved better.
    """

    returns: Array
    predictors: Array
    periods_per_year: float = 12
    horizon: int = 1
    lag: int = 0
    classes: Indices | None = None
    volatility: Array | None = None

    @property
    def delay(self) -> int:
        """The periods from a forecast until its outcome is known."""
        return self.horizon + self.lag

    @property
    def shared(self) -> bool:
        return self.classes is not None

    @property
    def asset_classes(self) -> Indices:
        return np.zeros(1, np.intp) if self.classes is None else self.classes

    def periods(self, years: float) -> int:
        return max(round(years * self.periods_per_year), 1)

    def targets(self) -> Array:
        """What each period's forecast is for."""
        steps = range(self.lag + 1, self.delay + 1)
        return sum((shift(self.returns, -step) for step in steps), np.zeros_like(self.returns))


def shift(values: np.ndarray, periods: int, fill: float = np.nan) -> Array:
    """Values moved later along the first axis, or earlier if `periods` is negative."""
    moved = np.full(values.shape, fill, np.float64)
    kept = max(len(values) - abs(periods), 0)
    if periods >= 0:
        moved[len(values) - kept :] = values[:kept]
    else:
        moved[:kept] = values[len(values) - kept :]
    return moved
