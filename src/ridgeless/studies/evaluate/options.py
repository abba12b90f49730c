"""The options of `ridgeless.evaluate`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ridgeless.engine.walk.names import Rivals
from ridgeless.machine.options import Machine
from ridgeless.options import Options, Several, Switch, Text, Whole, WordOr, option
from ridgeless.options.models import BANDWIDTH
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.options import RollingOptions, TimingData

_EACH_IS_A_BACKTEST = "Each pair of a gamma and a window is a whole backtest."


class _GammaOrMixture(WordOr):
    """One candidate bandwidth. In Python it may also be a list, which is a mixture."""

    def __init__(self) -> None:
        super().__init__("auto", Several(BANDWIDTH, keeps_single=True))


class _ColumnOrMapping(Text):
    """A column's name. A mapping from Python is checked later, against the assets."""

    def check(self, name: str, value: object) -> object:  # type: ignore[override]
        return value


@dataclass(frozen=True, kw_only=True)
class ComparisonOptions(Options):
    """The further backtests that one asset's model is compared with."""

    title = "further backtests, for one asset"
    section: ClassVar[str | None] = "report"

    importance: bool | None = option(
        None,
        Switch(),
        "rank the predictors, by refitting without each in turn",
        default_text="yes",
    )
    predictor_counts: bool = option(
        False, Switch(), "refit with the first predictor, the first two, and so on"
    )
    choose_gamma: Sequence[float | str] | float | str = option(
        (),
        Several(_GammaOrMixture(), may_be_empty=True, accumulates=False),
        "other gammas that the real-time choice of a model may pick",
        details=_EACH_IS_A_BACKTEST,
    )
    choose_window: Sequence[int] | int = option(
        (),
        Several(Whole(2, "T"), may_be_empty=True, accumulates=False),
        "other windows that the real-time choice of a model may pick",
        details=_EACH_IS_A_BACKTEST,
    )


@dataclass(frozen=True, kw_only=True)
class RivalOptions(Options):
    """The models that the headline is ranked among."""

    title = "the model"
    section: ClassVar[str | None] = "report"

    rivals: Mapping[str, Any] | Sequence[Any] | str = option(
        (),
        Rivals("adaptive", "rolling"),
        "other models to rank it among in a league table, by the names that model takes, or all",
        details="In Python they may include scikit-learn regressors, or be a mapping from names "
        "of your own.",
    )


@dataclass(frozen=True, kw_only=True)
class AssetClasses(Options):
    """How several assets are grouped into portfolios."""

    title = "several assets"
    section: ClassVar[str | None] = "trading"

    classes: Mapping[Hashable, str] | str | None = option(
        None,
        _ColumnOrMapping("COLUMN"),
        "the column of a long table that gives each asset's class",
        details="In Python it may also map each asset to the name of its class.",
    )


@dataclass(frozen=True, kw_only=True)
class EvaluateRequest(
    ModelChoice,
    RivalOptions,
    RollingOptions,
    TradingRule,
    ComparisonOptions,
    AssetClasses,
    Machine,
    TimingData,
):
    """The arguments of `ridgeless.evaluate`."""
