"""Public data, ready for `ridgeless.backtest`."""

from ridgeless.data.dataset import Dataset
from ridgeless.data.demo import demo
from ridgeless.data.recessions import nber_recessions
from ridgeless.data.welch_goyal import welch_goyal

__all__ = ["Dataset", "demo", "nber_recessions", "welch_goyal"]
