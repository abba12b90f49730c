"""The options of `ridgeless.everywhere`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ridgeless.machine.options import Machine
from ridgeless.options import File, Options, Several, Text, inherited, option
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.presets import preset_options

_PRESET = preset_options("everywhere")
_BY_CLASS = "each class's own"


@dataclass(frozen=True, kw_only=True)
class PublicAssets(Options):
    """Which asset classes to time, and where their files are."""

    title = "the data"
    section: ClassVar[str | None] = "data"

    data: str | os.PathLike[str] | None = option(
        None,
        File("DIR"),
        "a folder that holds the publishers' files, at any depth",
        default_text="download them",
    )
    classes: Sequence[str] | str | None = option(
        None,
        Several(Text("NAME"), may_be_empty=True),
        "which of us_equities, international_equities, bonds, commodities, currencies, "
        "interest_rates and futures to time",
        default_text="all but futures, and those too if their file is named",
    )
    futures: str | os.PathLike[str] | None = option(
        None,
        File(),
        "your file of daily futures returns, with the columns date, instrument, asset_class, ret "
        "and carry",
        details="It is never downloaded.",
        default_text="futures_daily.parquet in the folder of data",
    )


@dataclass(frozen=True, kw_only=True)
class EverywhereRequest(PublicAssets, ModelChoice, RollingOptions, TradingRule, Machine):
    """The arguments of `ridgeless.everywhere`. The model's defaults are those of its preset."""

    model: str | None = inherited(ModelChoice, "model", None, "rolling")
    sizes: Sequence[int] | int = inherited(RollingOptions, "sizes", _PRESET["sizes"])
    draws: int = inherited(RollingOptions, "draws", 10)
    gamma: str | float | Sequence[float] = inherited(RollingOptions, "gamma", _PRESET["gamma"])
    volatility_floor: float = inherited(
        RollingOptions, "volatility_floor", _PRESET["volatility_floor"]
    )
    scale_predictors: bool | str = inherited(
        RollingOptions, "scale_predictors", _PRESET["scale_predictors"]
    )
    scale_features: bool = inherited(RollingOptions, "scale_features", _PRESET["scale_features"])
    max_leverage: float | None = inherited(  # type: ignore[assignment]
        TradingRule, "max_leverage", None, _BY_CLASS
    )
    cost: float | None = inherited(TradingRule, "cost", None, _BY_CLASS)
