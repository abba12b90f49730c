"""The options of `ridgeless.demo`."""

from dataclasses import dataclass

from ridgeless.machine.options import Machine
from ridgeless.options import inherited
from ridgeless.options.models import Seed
from ridgeless.studies.backtest.options import RollingOptions

DRAWS = 20


@dataclass(frozen=True, kw_only=True)
class DemoRequest(Seed, Machine):
    """The arguments of `ridgeless.demo`."""

    window: int = inherited(RollingOptions, "window", 12)
    draws: int = inherited(RollingOptions, "draws", DRAWS)
