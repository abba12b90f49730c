"""The options of `ridgeless.backtest`: the paper's rolling model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from ridgeless.errors import OptionError
from ridgeless.machine.options import Machine
from ridgeless.options import (
    Choice,
    Number,
    Options,
    PythonOnly,
    Switch,
    SwitchInPython,
    SwitchOr,
    Whole,
    option,
)
from ridgeless.options.models import GAMMA, PENALTIES, SIZES, Horizon, Seed

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from ridgeless.data.reading import Reading

# This leaves ordinary assets alone: the US market's quietest year, 1964, reached 0.22.
DEFAULT_FLOOR = 0.1
_FEATURES = ("fourier", "relu", "tanh", "linear", "kernel")


class _ChoiceOrFunction(Choice):
    def check(self, name: str, value: object) -> object:
        if callable(value) or (isinstance(value, str) and value in _FEATURES):
            return value
        raise OptionError(f"{name} must be a function or one of {_FEATURES}; got {value!r}.")


@dataclass(frozen=True, kw_only=True)
class RollingOptions(Horizon, Seed):
    """Ridge regression on random features, refitted on a rolling window."""

    title = "the model"

    window: int | None = option(
        None,
        Whole(2, "T"),
        "how many past periods each fit trains on",
        default_text="12, or 52 for weekly data and 63 for daily",
    )
    expanding: bool = option(
        False,
        Switch(),
        "train on all earlier rows, starting once there is a window of them",
        details="The defaults are then 8 draws, sizes up to 160 and ridge up to 10. Weekly data "
        "get 4 draws and sizes up to 100, and daily data 2 and 60. It cannot be combined with the "
        "kernel or `return_weights`.",
    )
    sizes: Sequence[int] | int | None = option(
        None,
        SIZES,
        "the numbers of random features to try",
        details="Smaller models are prefixes of larger ones, and an odd size ends on a sine.",
        default_text="about 20 sizes up to 12,000, or 4,000 for weekly data and 2,500 for daily",
    )
    ridge: Sequence[float] | float | None = option(
        None,
        PENALTIES,
        "the amounts of shrinkage to try",
        details="The penalty on the sum of squares is this times the window. Zero gives the exact "
        "minimum-norm fit.",
        default_text="the powers of 10 from 0.001 to 1000",
    )
    draws: int | None = option(
        None,
        Whole(1),
        "how many sets of random features to average over",
        default_text="100, or 20 for weekly data and 4 for daily",
    )
    gamma: str | float | Sequence[float] = option(
        "auto",
        GAMMA,
        "how fast the features bend; several values are mixed in equal shares",
        details='It multiplies the random weights. "auto" is 3 over the median distance between '
        "the scaled predictor rows of the first window.",
    )
    features: str | Callable[..., np.ndarray] = option(
        "fourier",
        _ChoiceOrFunction(*_FEATURES),
        "what kind of features to make of the predictors",
        details='"linear" uses the predictors themselves, and "kernel" is the exact Gaussian '
        "kernel. In Python it may be a function from the scaled predictors (rows, predictors) to "
        "(rows, features), which gets a NumPy generator for each draw if it has an argument `rng`.",
    )
    weights: np.ndarray | None = option(
        None,
        PythonOnly(),
        "your own standard normal weights, of shape (draws, pairs, predictors)",
        details="ReLU and tanh take one row for each feature, not one for each pair.",
    )
    scale_returns: bool = option(
        True, Switch(), "divide each return by the root mean square of the year before it"
    )
    volatility_floor: float = option(
        DEFAULT_FLOOR,
        Number(0, 1, metavar="F"),
        "the least that a return is divided by, as a share of the volatility to date",
        details="It keeps a pegged or stale year from blowing up the next return.",
    )
    scale_predictors: bool | str = option(
        True,
        SwitchOr(Choice("rms")),
        "divide each predictor by its standard deviation to date, or by its root mean square",
        details='Either takes three years to warm up. "rms" uses only earlier rows and clips at 5. '
        "Your own model's predictors are standardised on its training rows instead. Scaled or not, "
        "a missing one stays NaN if the model's tags allow that, and else takes its mean there.",
    )
    scale_features: bool = option(
        True,
        Switch(),
        "divide each feature by its standard deviation in the window",
        details="A feature that is constant there drops out.",
    )
    intercept: bool = option(False, Switch(), "fit a constant, which is not shrunk")
    precision: str = option(
        "float64",
        Choice("float32", "float64"),
        "the type of number to compute in; float32 is about twice as fast",
        details="Fits that float32 cannot be trusted on are still made in float64.",
    )
    return_weights: bool = option(
        False, SwitchInPython(), "also keep each forecast's weights on the window's returns"
    )


@dataclass(frozen=True, kw_only=True)
class _UnitCheck(Options):
    title = "the data"
    section: ClassVar[str | None] = None

    check_units: bool = option(
        True,
        SwitchInPython(),
        "refuse returns that do not look like decimals, or that jump as at a split",
        details="False waives no other check. `backtest` trades nothing, so it accepts returns on "
        "another scale either way.",
    )


@dataclass(frozen=True)
class TimingData(_UnitCheck):
    """The data of a study that forecasts assets through time."""

    returns: pd.Series | pd.DataFrame | Reading
    predictors: pd.Series | pd.DataFrame | Mapping[Any, pd.DataFrame] | None = None


@dataclass(frozen=True, kw_only=True)
class BacktestRequest(RollingOptions, Machine, TimingData):
    """The arguments of `ridgeless.backtest`."""
