"""What the engine is asked: the data, where the columns come from, and the grid."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridgeless.engine.arrays import Array
from ridgeless.engine.weights import draw_keys, normal_weights

LARGEST_SIZE = 2_000_000_000
_LONGEST_SINGLE_SUM = 50_000
FEATURES_PER_UNIT = {"fourier": 2, "relu": 1, "tanh": 1}


@dataclass(frozen=True, eq=False)
class RandomFeatures:
    """An activation of `gamma * w'x`. Each weight vector `w` is a "unit".

    Gammas take turns over the units. Each draw begins one turn later than the last, so that the
    smallest models meet every gamma too.
    """

    activation: str
    gamma: tuple[float, ...]
    seed: int
    own_weights: np.ndarray | None = None  # (draws, units, predictors)

    @property
    def per_unit(self) -> int:
        return FEATURES_PER_UNIT[self.activation]

    def weights(
        self,
        draws: Sequence[int],
        features: range,
        predictors: int,
        place: Callable[[np.ndarray], Array],
    ) -> Array:
        """`gamma * w` of the units behind `features`: (draws, units, predictors), on a device."""
        start, stop = features.start // self.per_unit, -(-features.stop // self.per_unit)
        if self.own_weights is None:
            weights = normal_weights(place(draw_keys(self.seed, draws, predictors)), start, stop)
        else:
            weights = place(self.own_weights[list(draws), start:stop])
        if len(self.gamma) == 1:
            weights *= self.gamma[0]
        else:
            turns = np.add.outer(draws, np.arange(start, stop)) % len(self.gamma)
            weights *= place(np.take(self.gamma, turns))[:, :, None]
        return weights


@dataclass(frozen=True, eq=False)
class GivenColumns:
    """Columns made elsewhere: `make(inputs, draw)` returns (rows, at least the largest size)."""

    make: Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class GaussianKernel:
    """The mean over gammas of exp(-gamma^2 |a - b|^2 / 2), in place of columns. It has one size."""

    gamma: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Problem:
    """Window `t` trains on rows `t` to `t + window - 1` and forecasts row `t + window + gap`.

    An expanding window starts at row 0 instead. The gap holds rows whose targets are not known
    yet. The penalty on the sum of squares is `ridge` times the training rows. Sizes and ridge
    values rise. A target may be NaN if the window rolls: the windows that touch that row are then
    left out of its moments, and forecast NaN.
    """

    inputs: np.ndarray  # (rows, predictors); a row is known before its target
    targets: np.ndarray  # (rows, targets)
    model: RandomFeatures | GivenColumns | GaussianKernel
    window: int
    sizes: tuple[int, ...]
    ridge: tuple[float, ...]
    rescale: bool
    intercept: bool
    return_weights: bool = False
    gap: int = 0
    expanding: bool = False
    precision: str = "float64"

    @property
    def span(self) -> int:
        """Rows from the start of a rolling window to its test row."""
        return self.window + self.gap

    @property
    def offsets(self) -> np.ndarray:
        """A rolling window's rows, then its test row."""
        return np.append(np.arange(self.window), self.span)

    @property
    def order(self) -> int:
        """Reflected rows in a fit; see `windows`."""
        return self.window - self.intercept

    @property
    def mean_share(self) -> float:
        """What turns the reflected mean row back into the mean, or 0 if that row is left out."""
        return 0.0 if self.intercept else 1 / math.sqrt(self.window)

    @property
    def windows(self) -> int:
        return len(self.inputs) - self.span

    @cached_property
    def scored(self) -> np.ndarray:
        """(targets, windows): where every row from the first to the test row has a value."""
        missing_before = np.pad(np.isnan(self.targets.T).cumsum(1), [(0, 0), (1, 0)])
        return missing_before[:, self.span + 1 :] == missing_before[:, : self.windows]

    @property
    def sums_weights(self) -> bool:
        """Whether only the weights on the window's rows are summed over draws.

        Forecasts are linear in the targets, so with many targets that is the smaller sum.
        """
        return self.targets.shape[1] > 2 * self.window and not self.expanding

    @property
    def outputs(self) -> int:
        """Forecast series per cell: the targets, then a weight on each row of the window."""
        weights = self.window if self.return_weights or self.sums_weights else 0
        return self.targets.shape[1] + weights

    @property
    def penalties(self) -> np.ndarray:
        return np.array(self.ridge) * self.window

    @property
    def narrow_sizes(self) -> int:
        """How many sizes are below the window, and so are solved on the side of the columns."""
        return bisect_left(self.sizes, self.window)

    @property
    def tries_single(self) -> bool:
        """Whether float32 is asked for, and suits this kind of problem.

        ReLU and tanh can be flat to the last digit, and the other kinds would gain little.
        """
        model = self.model
        is_suited = isinstance(model, RandomFeatures) and model.activation == "fourier"
        # Without rescaling, the products of all features are added up in one float32 sum.
        is_suited &= self.rescale or self.sizes[-1] <= _LONGEST_SINGLE_SUM
        return self.precision == "float32" and is_suited and not self.expanding

    @property
    def tolerance(self) -> float:
        """Below this share of a matrix's trace, its least penalised eigenvalue needs an SVD.

        Rounding errors reach about 1e-16 over this number.
        """
        return 1e-9 if self.ridge[0] else 1e-7
