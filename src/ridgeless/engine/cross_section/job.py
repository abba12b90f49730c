"""What a cross-sectional fit is asked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.engine.problem import RandomFeatures
from ridgeless.engine.structured import StructuredFeatures

# A period is wild if its returns are this many times the size that this share of periods keep to.
_WILD = 6
_ORDINARY_SHARE = 0.9


def first_twins(panel: StockPanel) -> np.ndarray:
    """For each row, the place within its period of the first stock with equal characteristics.

    A matrix product may round equal stocks differently, which would break ties by their order.
    """
    twins = np.empty(len(panel.stocks), np.int32)
    mixers = np.random.default_rng(0).integers(1 << 32, size=panel.characteristics.shape[1])
    for period in range(len(panel.periods)):
        rows = panel.rows(period)
        bits = np.ascontiguousarray(panel.characteristics[rows], np.float32).view(np.uint32)
        # Whole rows are compared only where their checksums meet.
        checksums = np.einsum("ij,j->i", bits, mixers.astype(np.uint32) | 1)
        _, groups, sizes = np.unique(checksums, return_inverse=True, return_counts=True)
        places, alike = np.arange(len(bits)), np.flatnonzero(sizes[groups] > 1)
        if len(alike) and bits.size:
            whole = bits[alike].view(f"V{bits[0].nbytes}").ravel()
            _, first, groups = np.unique(whole, return_index=True, return_inverse=True)
            places[alike] = alike[first][groups]
        twins[rows] = places
    return twins


@dataclass(frozen=True, eq=False)
class CrossSectionJob:
    """A panel of stocks, and the model to fit on it.

    Period `t`, from `first` on, is fitted on up to `window` periods before it.

    A window that is not yet full counts its missing periods as zeros, so a penalty weighs the same
    against the sum of the products at every date. Sizes and ridge values rise.

    Without a `model` the features are the characteristics themselves, unless factors are `given`.
    The panel's "stocks" are then those factors.
    """

    panel: StockPanel
    twins: np.ndarray  # from `first_twins`
    model: RandomFeatures | StructuredFeatures | None
    window: int
    first: int
    sizes: tuple[int, ...]
    ridge: tuple[float, ...]
    scale_ridge: bool
    rerank: str  # "none", "demean" or "rank"
    precision: str
    seed: int
    refit: int = 1
    given: np.ndarray | None = None  # (periods, factors)
    averages: np.ndarray | None = None  # from `moving_averages`, for a structured pooled fit
    # How an SDF takes its penalty: "record" by its past results, "single" by leaving periods out,
    # or "universal" as a blend.
    shrinkage: str = "record"
    keeps_leverage: bool = False  # Whether an SDF's exposure varies as it was fitted.
    gap: int = 0  # The periods before a fit whose returns it may not see.
    horizon: int = 1  # The periods that each return spans.

    @property
    def periods(self) -> int:
        return len(self.panel.periods)

    @property
    def tested(self) -> range:
        """The periods that get weights. The last may have no returns yet."""
        return range(self.first, self.periods)

    @property
    def width(self) -> int:
        """The number of features of the largest size, which counts only the random ones."""
        fixed = self.model.fixed if isinstance(self.model, StructuredFeatures) else 0
        return fixed + self.sizes[-1]

    @property
    def centred(self) -> bool:
        """Whether each feature has mean zero in each period."""
        return self.rerank != "none"

    def training(self, period: int) -> range:
        """The periods on which a fit made at this one trains."""
        stop = period - self.gap
        return range(max(stop - self.window, 0), stop)

    def padded(self, values: np.ndarray) -> np.ndarray:
        """Values by period, after the zeros that fill the first window."""
        missing = self.window - len(self.training(self.first))
        if not missing:
            return values
        return np.concatenate([np.zeros((missing, *values.shape[1:])), values])

    def penalties(self, size: int) -> np.ndarray:
        return np.array(self.ridge) * (size if self.scale_ridge else 1)

    def rows(self, periods: range) -> slice:
        return slice(int(self.panel.offsets[periods.start]), int(self.panel.offsets[periods.stop]))

    @cached_property
    def counts(self) -> np.ndarray:
        """Stocks by period."""
        return np.diff(self.panel.offsets)

    @cached_property
    def mean_returns(self) -> np.ndarray:
        """Each period's mean next return."""
        return np.add.reduceat(self.panel.next_returns, self.panel.offsets[:-1]) / self.counts

    @cached_property
    def dispersions(self) -> np.ndarray:
        """The standard deviation of each period's next returns: exactly 0 if all are equal.

        It includes the moves across halts that end in the period.
        """
        by_period = np.split(self.panel.next_returns, self.panel.offsets[1:-1])
        variances = np.array([np.var(returns - returns[0]) for returns in by_period])
        late = self.panel.late
        moves = np.bincount(late.periods, late.returns**2, self.periods)
        return np.sqrt(variances + moves / self.counts)

    @cached_property
    def damping(self) -> np.ndarray:
        """What each period's returns are multiplied by in a fit on their raw values.

        It is 1, except that a wild period shrinks to an ordinary size. One huge return would
        otherwise decide every fit that sees it, and a model could beat its rival by luck in that.
        """
        sizes = np.hypot(self.dispersions, self.mean_returns)
        known = self.training(self.first).stop
        # One move is part of as many periods' returns as the horizon has.
        share = max(_ORDINARY_SHARE - (self.horizon - 1) / known, 0.5)
        earlier = pd.Series(sizes).where(sizes > 0).expanding()
        ordinary = earlier.quantile(share, interpolation="lower").to_numpy(copy=True)
        # No fit is made until the whole of the first window is known.
        ordinary[:known] = ordinary[known - 1]
        return np.divide(ordinary, sizes, out=np.ones(self.periods), where=sizes > _WILD * ordinary)

    @cached_property
    def market(self) -> np.ndarray:
        """What equal weights earn in each period, with the moves across halts that end in it."""
        late = self.panel.late
        formed = self.panel.offsets.searchsorted(late.rows, side="right") - 1
        moves = np.bincount(late.periods, late.returns / self.counts[formed], self.periods)
        return self.mean_returns + moves

    @cached_property
    def targets(self) -> np.ndarray:
        """The next returns, 0 while unknown. Centring them does what centring features would."""
        returns = self.panel.next_returns
        if self.centred:
            returns = returns - self.mean_returns.repeat(self.counts)
        return np.nan_to_num(returns)

    def stretches(self, periods: range, rows: int) -> list[range]:
        """The periods in runs, each ending once it holds this many rows."""
        offsets = self.panel.offsets
        found = []
        start = periods.start
        while start < periods.stop:
            stop = min(int(np.searchsorted(offsets, offsets[start] + rows)), periods.stop)
            found.append(range(start, stop))
            start = stop
        return found
