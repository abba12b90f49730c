"""The options of `ridgeless.cross_section`: what is fitted, and how its scores are traded."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ridgeless.data.stocks.options import PanelOptions
from ridgeless.errors import OptionError
from ridgeless.machine.options import Machine
from ridgeless.options import (
    Choice,
    File,
    Options,
    Switch,
    SwitchInPython,
    Whole,
    inherited,
    option,
)
from ridgeless.options.models import GAMMA, PENALTIES, SIZES, Horizon, Seed
from ridgeless.studies.cross_section.outside.options import OWN_METHODS, OtherModels
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.words import option as spelled

if TYPE_CHECKING:
    import pandas as pd

    from ridgeless.data.stocks.panel import FactorReturns, StockPanel

WEIGHTS_FILE = "next_weights.csv"
SCORES_FILE = "scores.parquet"
PAST_WEIGHTS_FILE = "weights.parquet"
_OF_OUR_MODELS = (
    *("features", "sizes", "ridge", "scale_ridge", "draws"),
    *("gamma", "rerank", "precision", "test_assets"),
)


@dataclass(frozen=True, kw_only=True)
class FitOptions(Seed):
    """Ridge regression on random features of the stocks' characteristics."""

    title = "the model"

    method: str = option(
        "sdf",
        Choice("sdf", "pooled"),
        "fit a stochastic discount factor, or forecast each stock's return and trade the deciles",
        details='"sdf" makes each feature a factor, and regresses the constant 1 on those.',
    )
    features: str | None = option(
        None,
        Choice("structured", "fourier"),
        "groups of linear, additive, sparse and dense features, or the paper's Fourier features",
        details='"fourier" is the whole method of the paper: one penalty at a time, and a rolling '
        "window.",
        default_text="structured, unless gamma or rerank is given",
    )
    window: int | None = option(
        None,
        Whole(2, "T"),
        "how many past periods each fit trains on",
        details="A window that you give is fixed, and testing starts after it.",
        default_text="the whole past, from 24 periods (12 quarters) on; at most 60 for pooled and "
        "for fourier",
    )
    horizon: int = option(
        1,
        Whole(1),
        "forecast the sum of this many returns, and hold each portfolio for as long",
        details="A model trains only on sums that were complete when it was fitted. Give the same "
        "number for a target that already spans several periods.",
    )
    execution_lag: int = inherited(Horizon, "execution_lag", 0)
    sizes: Sequence[int] | int | None = option(
        None,
        SIZES,
        "the numbers of random features to try",
        details="Structured features add them to the lines, curves and products. Ready-made "
        "factors are taken in a random order, and the largest size is all of them.",
        default_text="12 to 1,200 for sdf and 6 to 600 for pooled; with fourier features, up to "
        "2,400 and 2,000",
    )
    ridge: Sequence[float] | float | None = option(
        None,
        PENALTIES,
        "the amounts of shrinkage to try",
        details="It is added to the mean of the features' products. The sdf blends the values at "
        "each date. For pooled it multiplies the penalties that the past chose. With fourier "
        "features the headline takes the value that has done best before each date, and the middle "
        "one for the first 12 periods.",
        default_text="for sdf the powers of 10 from 0.0001 to 100, or from 1e-10 to 0.1 on "
        "ready-made factors, and 1 for pooled; with fourier features the powers up to 1000, from "
        "0.00001 for sdf and 0.001 for pooled",
    )
    scale_ridge: bool = option(False, Switch(), "multiply the shrinkage by the number of features")
    draws: int | None = option(
        None,
        Whole(1),
        "how many sets of random features to average over",
        default_text="1, but 2 for sdf with fourier features, and 3 orders of ready-made factors",
    )
    gamma: str | float | Sequence[float] | None = option(
        None,
        GAMMA,
        "how fast the features bend; several values are mixed in equal shares",
        details="It multiplies the random weights. With K characteristics beyond 130, the default "
        "is multiplied by the square root of 130 / K.",
        default_text="0.5, 0.6, ..., 1",
    )
    rerank: str | None = option(
        None,
        Choice("none", "demean", "rank"),
        "what is done to each feature across the stocks of a period",
        details='"none" is the method of the paper, and leaves market exposure in the cosines.',
        default_text="rank for sdf, and demean for pooled",
    )
    refit: int | None = option(
        None,
        Whole(1),
        "how many periods pass between the fits of pooled or of another model",
        details="The default is at most the window. While the default window grows, a fit serves "
        "at most a third as many periods as it trained on.",
        default_text="a tenth of the window in whole years, and at least one year",
    )
    averages: bool = option(
        True,
        Switch(),
        "give pooled each stock's moving average of its own earlier characteristics",
        details="It applies to structured features, and to their linear model too.",
    )
    precision: str | None = option(
        None,
        Choice("float32", "float64"),
        "the type of number in which the features are computed",
        details="The regressions are always in float64.",
        default_text="float32, unless a ridge is 0",
    )
    test_assets: pd.DataFrame | str | os.PathLike[str] | None = option(
        None,
        File(or_data=True),
        "a table of excess returns, with a column for each asset that the sdf should price",
        details="They may be in any unit, and must be complete out of sample.",
        default_text="the linear model's factors and the market",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.features == "structured" and self._fourier_options:
            raise OptionError(
                f"{self._fourier_options[0]} shapes Fourier features. Leave it out, or use "
                'features="fourier".'
            )
        if self.method == "sdf" and self.refit not in (None, 1):
            raise OptionError('refit is for method="pooled"; the SDF sets its own pace.')
        if self.test_assets is not None and (self.horizon > 1 or self.execution_lag):
            raise OptionError(
                "test_assets are priced one period ahead. Leave them out, or leave out horizon "
                "and execution_lag."
            )
        if self.method != "sdf" and self.test_assets is not None:
            raise OptionError(
                'test_assets are priced by an SDF. Leave them out, or use method="sdf".'
            )

    @property
    def is_structured(self) -> bool:
        """Whether the features are structured. Naming gamma or rerank asks for Fourier's."""
        return self.features != "fourier" and not self._fourier_options

    @property
    def _fourier_options(self) -> list[str]:
        named = [name for name in ("gamma", "rerank") if getattr(self, name) is not None]
        return [*named, "scale_ridge"] if self.scale_ridge and self.method == "pooled" else named


@dataclass(frozen=True, kw_only=True)
class _Kept(Options):
    title = "the result"
    section: ClassVar[str | None] = None

    return_weights: bool = option(
        False, SwitchInPython(), "also keep the headline's weight on every stock in every period"
    )
    allow_incomplete: bool = option(
        False,
        Switch(),
        "give the next weights or trades even if the last period has far fewer rows or values "
        "than those before it",
    )


@dataclass(frozen=True)
class _Panel(Options):
    panel: pd.DataFrame | str | os.PathLike[str] | StockPanel | FactorReturns


@dataclass(frozen=True, kw_only=True)
class CrossSectionRequest(
    PanelOptions, FitOptions, OtherModels, PortfolioOptions, _Kept, Machine, _Panel
):
    """The arguments of `ridgeless.cross_section`."""

    def __post_init__(self) -> None:
        if self.scores is not None and self.model is not None:
            raise OptionError(
                f"Pass {spelled('scores')} or {spelled('model')}. To set a model beside your "
                f"scores, name it in {spelled('rivals')}."
            )
        if isinstance(self.model, str) and self.model in OWN_METHODS:
            object.__setattr__(self, "method", self.model)
            object.__setattr__(self, "model", None)
        if self.is_outside:
            # Such scores are traded as pooled forecasts are, beside that method's linear model.
            object.__setattr__(self, "method", "pooled")
            values = {name: getattr(self, name) for name in _OF_OUR_MODELS}
            given = [name for name, v in values.items() if v is not None and v is not False]
            if given:
                other = spelled("scores" if self.model is None else "model")
                raise OptionError(
                    f"{spelled(given[0])} shapes our model, which {other} replaces. Leave it out."
                )
        super().__post_init__()

    @property
    def is_outside(self) -> bool:
        """Whether the headline is not one of our models."""
        return self.scores is not None or self.model is not None
