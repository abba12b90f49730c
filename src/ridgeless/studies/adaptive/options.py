"""The options of `ridgeless.adaptive`."""

from dataclasses import dataclass

from ridgeless.machine.options import Threads
from ridgeless.options.models import Horizon
from ridgeless.studies.backtest.options import TimingData
from ridgeless.studies.evaluate.options import AssetClasses


@dataclass(frozen=True, kw_only=True)
class AdaptiveRequest(Threads, Horizon, AssetClasses, TimingData):
    """The arguments of `ridgeless.adaptive`."""
