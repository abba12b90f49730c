"""The options of `ridgeless.theory.figures` and `ridgeless.theory.plan`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ridgeless.errors import OptionError
from ridgeless.options import Number, Options, Switch, Whole, declared, option
from ridgeless.options.checks import is_finite
from ridgeless.options.models import GAMMA, SIZES, Seed
from ridgeless.options.unused import refuse_changed

if TYPE_CHECKING:
    import pandas as pd

    from ridgeless.data.reading import Reading

SIMULATED_WINDOW = 100
SIMULATED_DRAWS = 100
PLAN_DRAWS = 4
# A size is enough if it reaches this share of the Sharpe ratio with unlimited features.
ENOUGH = 0.95


class _Fraction(Number):
    def check(self, name: str, value: object) -> float:
        if not is_finite(value) or not 0 < value < 1:
            raise OptionError(
                f"{name} must be a fraction between 0 and 1, such as 0.02 for 2%; got {value!r}."
            )
        return float(value)


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Seed):
    """The random samples of a simulation or of the planner."""

    title = "the model"

    window: int | None = option(
        None,
        Whole(2, "T"),
        "how many periods each fit trains on",
        default_text=f"{SIMULATED_WINDOW} in a simulation; as in a backtest for the planner",
    )
    draws: int | None = option(
        None,
        Whole(1),
        "how many random draws to average over",
        default_text=f"{SIMULATED_DRAWS} in a simulation; {PLAN_DRAWS} for the planner",
    )


@dataclass(frozen=True, kw_only=True)
class FigureOptions(Options):
    """The market that the figures describe."""

    title = "the figures"
    section = "figures"

    signal: float = option(
        0.2,
        Number(0, excludes_least=True, metavar="B"),
        "the variance of the true forecast, as a multiple of that of the noise",
    )
    c: float = option(
        10.0,
        Number(0.25, metavar="C"),
        "the number of true signals for each training period, in Figures 4 to 6",
    )
    simulate: bool = option(False, Switch(), "add points from simulated finite samples")


@dataclass(frozen=True, kw_only=True)
class FiguresRequest(FigureOptions, SampleOptions):
    """The arguments of `ridgeless.theory.figures`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.simulate:
            reason = "has no effect on exact curves. Add --simulate."
            refuse_changed(self, declared(SampleOptions), reason)


@dataclass(frozen=True)
class PlanData(Options):
    """The data of the planner."""

    returns: pd.Series | Reading
    predictors: pd.Series | pd.DataFrame | None = None


@dataclass(frozen=True, kw_only=True)
class PlanOptions(Options):
    """What the planner assumes, and the models that it compares."""

    title = "the planner"
    section = "planner"

    best_r2: float | None = option(
        None,
        _Fraction(metavar="R2"),
        "the R2 per period that you assume the true model has; 0.02 is 2%",
        details="The planner cannot run without it.",
    )
    sizes: Sequence[int] | int | None = option(
        None,
        SIZES,
        "the numbers of random features to compare",
        default_text="about 20 sizes up to 12,000",
    )
    gamma: str | float = option("auto", GAMMA, "how fast the features bend: one number, or auto")
    scale_predictors: bool = option(
        True, Switch(), "divide each predictor by its standard deviation to date"
    )


@dataclass(frozen=True, kw_only=True)
class PlanRequest(PlanOptions, SampleOptions, PlanData):
    """The arguments of `ridgeless.theory.plan`."""


def required_r2(options: PlanOptions) -> float:
    """The assumed R², which has no default."""
    if options.best_r2 is None:
        raise OptionError(
            "The planner needs --best-r2: the R2 per period that you assume the true model has, "
            "such as 0.02."
        )
    return options.best_r2
