"""The options that a trade list adds to those of its cross section, and the names of its files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ridgeless.options import File, Options, option

if TYPE_CHECKING:
    import pandas as pd

STUDY = "cross-section"
TRADES_FILE = "trades.csv"
LOG_FILE = "log.csv"
# A list is often written in its backtest's folder, whose report and settings it must leave alone.
PAGE_FILE = "trades.html"
JSON_FILE = "forecast.json"
SETTINGS_FILE = "forecast.toml"
ALWAYS_WRITTEN = (TRADES_FILE, LOG_FILE, PAGE_FILE, JSON_FILE)


@dataclass(frozen=True, kw_only=True)
class TradeListOptions(Options):
    """What is held before the trades."""

    title = "a trade list, from the --settings of a cross section"
    section: ClassVar[str | None] = None

    holdings: pd.DataFrame | pd.Series | Mapping[str, float] | str | os.PathLike[str] | None = (
        option(
            None,
            File(or_data=True),
            "a table of the stocks that you hold, with their weights, shares or amounts",
            default_text="the backtest's own holdings",
        )
    )
