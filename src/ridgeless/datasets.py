"""Public data, ready for `ridgeless.backtest`."""

from ridgeless.data.asset_classes import AssetClass, asset_class
from ridgeless.data.dataset import Dataset
from ridgeless.data.demo import demo
from ridgeless.data.publishers import fred, french
from ridgeless.data.recessions import nber_recessions
from ridgeless.data.welch_goyal import welch_goyal

__all__ = [
    "AssetClass",
    "Dataset",
    "asset_class",
    "demo",
    "fred",
    "french",
    "nber_recessions",
    "welch_goyal",
]
