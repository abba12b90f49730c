"""The options of `ridgeless.forecast`."""

from dataclasses import dataclass

from ridgeless.machine.options import Machine
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.evaluate.options import AssetClasses

FORECAST_FILE = "forecast.json"


@dataclass(frozen=True, kw_only=True)
class ForecastRequest(ModelChoice, RollingOptions, TradingRule, AssetClasses, Machine, TimingData):
    """The arguments of `ridgeless.forecast`."""
