"""A fitted deep ensemble, as frozen values of NumPy arrays and numbers. Saved models hold these.

Random weights are not among them: they are made again from their seeds.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Convolution:
    """One round of filtering and pooling; see `convolution`."""

    patch: int
    filters: int
    cells: tuple[int, int]
    seed: int
    means: np.ndarray  # (channels,)
    whitening: np.ndarray  # (patch values, directions kept)
    softening: float
    threshold: float


@dataclass(frozen=True, eq=False)
class Bank:
    """Random convolutional features of images of one `shape`, or without any, their pixels."""

    shape: tuple[int, int, int]  # height, width, channels
    reduced: tuple[int, int]  # the height and width that are convolved
    darkest: float
    contrast: float  # pixels become (pixel - darkest) / contrast
    convolutions: tuple[Convolution, ...]
    mirror: bool
    gain: float

    @property
    def width(self) -> int:
        if not self.convolutions:
            return self.reduced[0] * self.reduced[1] * self.shape[2]
        last = self.convolutions[-1]
        return last.cells[0] * last.cells[1] * 2 * last.filters


@dataclass(frozen=True, eq=False)
class RandomBlock:
    """`width` features `activation(gamma * (w'x / sqrt(inputs) + bias * a))`, w and a normal.

    They are the features from `first` on of one of the seed's draws. With a `power` above one,
    the sizes of w are multiplied by any `emphasis` and raised to that power, and w gets length
    sqrt(inputs). A feature then leans on a few inputs.
    """

    activation: str
    gamma: float
    bias: float
    seed: int
    draw: int
    first: int
    width: int
    power: float = 1.0
    emphasis: np.ndarray | None = None  # (inputs,)


@dataclass(frozen=True, eq=False)
class LinearBlock:
    """The `width` inputs as they are."""

    width: int


@dataclass(frozen=True, eq=False)
class RankedBlock:
    """The first `width` of a seed's `StructuredFeatures`, on the ranks of some inputs."""

    columns: np.ndarray
    knots: np.ndarray  # (columns, quantiles); ranks are interpolated between them
    seed: int
    width: int


@dataclass(frozen=True, eq=False)
class Grids:
    """Indicators of the cells of grids. Each cut, from the first, is a binary digit of the cell."""

    columns: np.ndarray  # (grids, cuts)
    thresholds: np.ndarray  # a digit is 1 where the input is above its threshold

    @property
    def width(self) -> int:
        return len(self.columns) << int(self.columns.shape[1])


# The blocks on a table whose features are made as a matrix.
DenseBlock = LinearBlock | RankedBlock | RandomBlock
Source = Bank | DenseBlock | Grids


@dataclass(frozen=True, eq=False)
class Layer:
    """Block k's outputs are `features @ slopes[k] + intercepts[k]`.

    They are passed on side by side, as `(outputs - means) * scales`. Where the first block's best
    class leads by more than `doubt`, its outputs stand in for those of the others.
    """

    blocks: tuple[Source, ...]
    slopes: tuple[np.ndarray, ...]  # each (width, penalties * targets)
    intercepts: tuple[np.ndarray, ...]
    means: np.ndarray
    scales: np.ndarray
    doubt: float | None


@dataclass(frozen=True, eq=False)
class Stage:
    """An output ridge on the leading outputs at one depth, with its record on held-out rows."""

    depth: int
    blocks: int  # of the first layer
    ridge: float
    loss: float
    score: float
    calibration: tuple[float, float] | None
    slopes: np.ndarray  # (outputs, targets)
    intercepts: np.ndarray


@dataclass(frozen=True, eq=False)
class Network:
    """Tables enter as `(inputs - means) * scales`; images go to the banks as they are."""

    means: np.ndarray | None
    scales: np.ndarray | None
    layers: tuple[Layer, ...]
    stages: tuple[Stage, ...]
    chosen: int
    seed: int
    flat_target: bool = False
