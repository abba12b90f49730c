"""The options of `ridgeless.audit`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ridgeless.machine.options import Machine
from ridgeless.options import (
    Choice,
    File,
    Options,
    Several,
    Switch,
    SwitchOr,
    Text,
    Whole,
    inherited,
    option,
)
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.evaluate.options import AssetClasses

if TYPE_CHECKING:
    import pandas as pd

    from ridgeless.data.reading import Reading
    from ridgeless.studies.result import Result

# With fewer, no rank is significant at 5%.
FEWEST_REFITS = 19


@dataclass(frozen=True, kw_only=True)
class AuditOptions(Options):
    """Which tests run, on what, and with how much simulation."""

    title = "the audit"
    section: ClassVar[str | None] = "audit"

    paper: bool | str | os.PathLike[str] = option(
        False,
        SwitchOr(File()),
        "audit the paper's own model, on this Welch-Goyal file or on a download",
        details="It takes the place of your data. As in the paper, gamma is 2 and inflation is "
        "not lagged.",
    )
    nagel: bool | None = option(
        None,
        Switch(),
        "also audit under Nagel's settings: raw returns, no shrinkage, and averaged statistics",
        details="That second audit has at most 20 draws.",
        default_text="only for the paper's model",
    )
    tests: Sequence[str] | str | None = option(
        None,
        Several(Text("NAME"), may_be_empty=True),
        "run only these tests",
        details="A test's result does not depend on which others run.",
        default_text="all",
    )
    average: str = option(
        "forecasts",
        Choice("forecasts", "statistics"),
        "test the mean of the draws' forecasts, or test each draw and average the statistics",
        details="The paper's Table I does the first, and Nagel the second.",
    )
    refits: int | None = option(
        None,
        Whole(FEWEST_REFITS),
        "how many placebos a test tries if each takes a fit of the model",
        default_text="39, or 19 for over 1,500 returns. For one asset's rolling model: 59, or 39 "
        "for weekly data and 19 for daily data or an expanding window. For a cross section: 99",
    )
    refit_draws: int | None = option(
        None,
        Whole(1),
        "how many draws each fit of the rolling model on altered data has",
        details="The test intercept takes five times as many.",
        default_text="a fiftieth of the draws, rounded up",
    )

    factors: pd.DataFrame | str | os.PathLike[str] | None = option(
        None,
        File(or_data=True),
        "a table of factors' returns, over which a cross section's alpha is tested",
        details="Each is dated by the period in which it was earned, and may be in any unit.",
    )

    @property
    def for_rolling(self) -> list[str]:
        """The options that are set and that only the rolling model has a use for."""
        is_set = {
            "paper": bool(self.paper),
            "nagel": bool(self.nagel),
            "average": self.average == "statistics",
            "refit_draws": self.refit_draws is not None,
        }
        return [name for name in is_set if is_set[name]]


@dataclass(frozen=True)
class _DataUnlessPaper(TimingData):
    """The data, or a result in their place. The paper's audit brings its own."""

    returns: pd.Series | pd.DataFrame | Reading | Result | None = None


@dataclass(frozen=True, kw_only=True)
class AuditRequest(
    AuditOptions, ModelChoice, RollingOptions, AssetClasses, Machine, _DataUnlessPaper
):
    """The arguments of `ridgeless.audit`."""

    gamma: str | float | Sequence[float] | None = inherited(  # type: ignore[assignment]
        RollingOptions, "gamma", None, "auto, or 2 for the paper's model"
    )
