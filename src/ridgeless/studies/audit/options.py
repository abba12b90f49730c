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
from ridgeless.studies.backtest.options import RollingOptions, TimingData

if TYPE_CHECKING:
    import pandas as pd

    from ridgeless.data.reading import Reading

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
        "how many sets of artificial predictors the test bootstrap_predictors tries",
        default_text="59, or 39 for weekly data and 19 for daily data or an expanding window",
    )
    refit_draws: int | None = option(
        None,
        Whole(1),
        "how many draws each fit on altered predictors has",
        details="The test intercept takes five times as many.",
        default_text="a fiftieth of the draws, rounded up",
    )


@dataclass(frozen=True)
class _DataUnlessPaper(TimingData):
    """The data, which the paper's audit brings itself."""

    returns: pd.Series | pd.DataFrame | Reading | None = None


@dataclass(frozen=True, kw_only=True)
class AuditRequest(AuditOptions, RollingOptions, Machine, _DataUnlessPaper):
    """The arguments of `ridgeless.audit`."""

    gamma: str | float | Sequence[float] | None = inherited(  # type: ignore[assignment]
        RollingOptions, "gamma", None, "auto, or 2 for the paper's model"
    )
