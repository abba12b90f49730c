"""Public data, ready for `ridgeless.backtest`, simulated stocks and labelled images."""

from ridgeless.data.images import Images, Split, fashion_mnist, read_images
from ridgeless.data.public.asset_classes import asset_class
from ridgeless.data.public.asset_classes.common import AssetClass
from ridgeless.data.public.dataset import Dataset
from ridgeless.data.public.demo import demo
from ridgeless.data.public.publishers import fred, french
from ridgeless.data.public.recessions import nber_recessions
from ridgeless.data.public.simulated import simulated_stocks
from ridgeless.data.public.welch_goyal import welch_goyal

__all__ = [
    "AssetClass",
    "Dataset",
    "Images",
    "Split",
    "asset_class",
    "demo",
    "fashion_mnist",
    "fred",
    "french",
    "nber_recessions",
    "read_images",
    "simulated_stocks",
    "welch_goyal",
]
