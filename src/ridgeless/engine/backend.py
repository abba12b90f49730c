"""What a device must supply, and the arrays it is handed."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ridgeless.engine.arrays import Array, namespace
from ridgeless.engine.problem import Problem

# The most windows in a vector of float64. Runs of windows start at multiples of it, so that a
# vector store never straddles two of them. Stretches, which may be in float32, need twice that.
WINDOW_MULTIPLE = 8
STRETCH_MULTIPLE = 2 * WINDOW_MULTIPLE


class Fits(NamedTuple):
    """Results by draw. The last axis is windows, which a back end may pad."""

    forecasts: Array  # (draws, outputs, sizes, penalties, windows)
    norms: Array  # the same: squared norms of the coefficients
    margins: Array  # (draws, sizes, windows): not positive where a fit cannot be trusted


class Systems(NamedTuple):
    """Ridge problems of one order, by draw and window (one axis), then size.

    Each solves `(matrix + penalty) x = target` and forecasts `test . x`, plus `mean_share` times
    the last entry of `matrix x`. The squared norm is `x . matrix x` in the dual, else `x . x`.
    """

    matrices: Array  # (.., .., order, order)
    tests: Array  # (.., .., order)
    targets: Array  # (.., .., outputs, order); a first axis of windows alone serves every draw
    dual: bool
    mean_share: float = 0.0
    lost: Array = None  # (.., ..): in float32 on a GPU, what rounding adds to each norm


def dual_systems(problem: Problem, grams: Array, targets: Array) -> Systems:
    """From reflected Gram matrices (.., sizes, rows, rows) and targets (.., outputs, window)."""
    order, shape = problem.order, (len(targets), grams.shape[1], targets.shape[1], problem.order)
    repeated = namespace(grams).broadcast_to(targets[:, None, :, :order], shape)
    matrices, tests = grams[:, :, :order, :order], grams[:, :, problem.window, :order]
    return Systems(matrices, tests, repeated, True, problem.mean_share)


class Backend(Protocol):
    """The kernels for one problem and a batch of draws."""

    problem: Problem
    draws: Sequence[int]
    longest_stretch: int
    stretch_multiple: int  # Stretches start at multiples of it.

    def like(self, problem: Problem, single: bool) -> "Backend":
        """The same draws, for a part of the problem. Only `fit` may be asked of it in float32."""

    def new_fits(self) -> Fits:
        """Room for the results, which are float64 in either precision."""

    def place(self, array: np.ndarray) -> Array:
        """The array on this device."""

    def columns(self, member: int, windows: range, features: range) -> Array:
        """(features, rows) for one member of the batch, over the rows that the windows span."""

    def fit(self, windows: range, targets: Array, fits: Fits) -> None:
        """Solve rolling windows at every size, for reflected targets (windows, outputs, window)."""

    def grams(self, windows: range, features: range) -> Array:
        """(windows, window + 1, window + 1): some features' share of one draw's Gram matrices."""

    def solve(self, systems: Systems, windows: range, first_size: int, fits: Fits) -> None:
        """Solve systems that were built elsewhere, for every penalty."""
