"""From a backtest's `features`, `gamma` and `weights` options to the engine's model."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeless.engine.bandwidth import automatic_gamma, check_angles
from ridgeless.engine.problem import (
    FEATURES_PER_UNIT,
    LARGEST_SIZE,
    GaussianKernel,
    GivenColumns,
    RandomFeatures,
)
from ridgeless.errors import OptionError
from ridgeless.options.models import gamma_values, size_grid
from ridgeless.studies.backtest.settings import default_sizes


@dataclass(frozen=True)
class ChosenModel:
    """A model, with its sizes and how many different draws it has (None: no limit)."""

    name: str
    model: RandomFeatures | GivenColumns | GaussianKernel
    sizes: tuple[int, ...]
    gamma: tuple[float, ...] | None
    distinct_draws: int | None


def choose_model(
    features: str | Callable[..., np.ndarray],
    inputs: np.ndarray,
    window: int,
    sizes: Sequence[int] | int | None,
    gamma: str | float | Sequence[float],
    weights: np.ndarray | None,
    seed: int,
    largest: int | None = None,
) -> ChosenModel:
    """Build the model, checking the options against each other and the scaled predictors.

    `largest` ends the default sizes of a model that has no limit of its own.
    """
    is_random = isinstance(features, str) and features in FEATURES_PER_UNIT
    if weights is not None and not is_random:
        raise OptionError(f"weights apply to random features, not to {features!r}. Leave them out.")

    if callable(features):
        own = _FeatureFunction(features, seed)
        available = _count_features(own, inputs, window)
        sizes = _sizes(sizes, default_sizes(window, available), available, "the function returns")
        return ChosenModel("custom", GivenColumns(own), sizes, None, None if own.is_random else 1)
    if features == "linear":
        available = inputs.shape[1]
        sizes = _sizes(sizes, (available,), available, "the predictors number")
        return ChosenModel("linear", GivenColumns(_predictors_themselves), sizes, None, 1)

    is_auto = isinstance(gamma, str) and gamma == "auto"
    gammas = (automatic_gamma(inputs[:window]),) if is_auto else gamma_values(gamma)
    if features == "kernel":
        if sizes is not None:
            raise OptionError("The kernel is the limit of infinite size. Leave sizes out.")
        return ChosenModel("kernel", GaussianKernel(gammas), (window,), gammas, 1)

    if features == "fourier":
        check_angles(max(gammas), inputs)
    if weights is None:
        sizes = _sizes(sizes, default_sizes(window, largest), LARGEST_SIZE, "the limit is")
        return ChosenModel(features, RandomFeatures(features, gammas, seed), sizes, gammas, None)
    weights = _own_weights(weights, inputs.shape[1])
    available = weights.shape[1] * FEATURES_PER_UNIT[features]
    sizes = _sizes(sizes, default_sizes(window, available), available, "the weights make")
    model = RandomFeatures(features, gammas, seed, weights)
    return ChosenModel(features, model, sizes, gammas, len(weights))


def _sizes(
    sizes: Sequence[int] | int | None, default: tuple[int, ...], available: int, source: str
) -> tuple[int, ...]:
    grid = default if sizes is None else size_grid(sizes)
    if grid[-1] > available:
        raise OptionError(
            f"sizes reach {grid[-1]:,} features, but {source} {available:,}. Ask for fewer."
        )
    return grid


def _own_weights(weights: np.ndarray, predictors: int) -> np.ndarray:
    array = np.asarray(weights)
    if array.ndim != 3 or array.shape[2] != predictors or not array.size:
        raise OptionError(
            f"weights have shape {array.shape}. They must be (draws, pairs, {predictors}), "
            "with one entry for each predictor."
        )
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise OptionError("weights hold values that are not finite numbers. Pass N(0, 1) draws.")
    return np.ascontiguousarray(array, float)


def _predictors_themselves(inputs: np.ndarray, draw: int) -> np.ndarray:
    return inputs


class _FeatureFunction:
    """A user's function of the scaled predictors; it is random if it takes an `rng`."""

    def __init__(self, function: Callable[..., np.ndarray], seed: int) -> None:
        self.function = function
        self.seed = seed
        self.is_random = not isinstance(function, np.ufunc) and (
            "rng" in inspect.signature(function).parameters
        )

    def __call__(self, inputs: np.ndarray, draw: int) -> np.ndarray:
        options = {"rng": np.random.default_rng([self.seed, draw])} if self.is_random else {}
        columns = np.asarray(self.function(inputs.copy(), **options), float)
        if columns.ndim != 2 or len(columns) != len(inputs) or not columns.size:
            raise OptionError(
                f"The features function returned shape {columns.shape} for {len(inputs)} rows. "
                "It must return (rows, features)."
            )
        if not np.isfinite(columns).all():
            row, column = np.argwhere(~np.isfinite(columns))[0]
            raise OptionError(
                f"The features function returned {columns[row, column]} in row {row}, column "
                f"{column}. Every feature must be finite."
            )
        return columns


def _count_features(own: _FeatureFunction, inputs: np.ndarray, window: int) -> int:
    """The number of features, after checking that they do not depend on later rows."""
    whole = own(inputs, 0)
    for rows in (window, (window + len(inputs)) // 2):
        early = own(inputs[:rows], 0)
        # Loose enough for a float32 product whose rounding depends on the number of rows.
        slack = 1e-5 * np.abs(whole).max(axis=0)
        if early.shape[1] != whole.shape[1] or (np.abs(early - whole[:rows]) > slack).any():
            raise OptionError(
                f"The features function gives other values for the first {rows} rows when later "
                "rows are removed, so it looks ahead or is not repeatable. Use only past rows in "
                "each feature, and take random numbers from an argument named rng."
            )
    return int(whole.shape[1])
