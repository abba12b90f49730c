"""`ridgeless.preset`: a named set of keywords, with any changes."""

from dataclasses import dataclass
from typing import Any

from ridgeless.machine.options import Machine
from ridgeless.options import Options, takes
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.presets import preset_options
from ridgeless.studies.evaluate.options import AssetClasses, ComparisonOptions


@dataclass(frozen=True)
class _Name(Options):
    name: str


@dataclass(frozen=True, kw_only=True)
class PresetRequest(RollingOptions, TradingRule, ComparisonOptions, AssetClasses, Machine, _Name):
    """The arguments of `ridgeless.preset`."""


@takes(PresetRequest)
def preset(request: PresetRequest) -> dict[str, Any]:
    """A named set of keywords, for `ridgeless.backtest`, `evaluate` or `forecast`.

    Any other keyword that is passed is added, or replaces the preset's own.

    Parameters
    ----------
    name : {"everywhere"}
        After Kelly, Malamud and Zhou, "The Virtue of Complexity Everywhere": predictors divided
        by their root mean square and clipped, seven gammas, and features that are not rescaled.

    Examples
    --------
    >>> preset("everywhere", draws=10)["scale_features"]
    False

    Notes
    -----
    The details of "everywhere" come from a replication and from an author's code, and not from the
    paper's text.
    """
    changes = {name: value for name, value in request.passed.items() if name != "name"}
    return preset_options(request.name) | changes
