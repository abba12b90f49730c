"""What a result hands to a comparison, and the file in which an output folder keeps it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import xarray as xr

from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.studies.provenance import Provenance, library_versions
from ridgeless.studies.storage import Format, Record, save

_TABLES = ("returns", "forecasts", "outcomes")
_VALUES = ("frequency", "periods_per_year", "horizon", "cost", "doubt")


@dataclass(frozen=True, eq=False, kw_only=True)
class TrackRecord:
    """A strategy's returns, and any forecasts behind them. All are dated by the period earned.

    Attributes
    ----------
    trades : pandas.DataFrame
        The excess return `net` of costs. Where they are known, also the `gross` return, the value
        `traded`, the return of `holding` the assets, and for stocks the rank `ic` and the `market`.
    returns : pandas.DataFrame or None
        The one-period returns of the assets that were timed, with a column for each.
    forecasts, outcomes : pandas.DataFrame or None
        The expected and the realised sum of `horizon` returns, laid out as `returns`.
    horizon : int
        The periods that each forecast covers or, for stocks, that each row of `trades` spans.
    cost : float or None
        As a share of the value traded, if all assets have the same.
    doubt : str
        Why the result cannot be trusted, as a clause such as "a predictor looks like the future".
        It is empty for one that can.
    """

    trades: pd.DataFrame
    frequency: str
    periods_per_year: float
    returns: pd.DataFrame | None = None
    forecasts: pd.DataFrame | None = None
    outcomes: pd.DataFrame | None = None
    horizon: int = 1
    cost: float | None = None
    doubt: str = ""

    @property
    def span(self) -> int:
        """How many rows of `trades` overlap. Each then holds that share of its whole return."""
        return self.horizon if self.forecasts is None else 1

    def summary(self) -> pd.DataFrame:
        """The number of `periods` and the annual `sharpe` ratio after costs, as the row "model".

        `ridgeless.compare` gives the other statistics.
        """
        net = self.trades["net"].dropna().to_numpy()[:: self.span]
        sharpe = float(sharpe_ratio(net, self.periods_per_year / self.span))
        return pd.DataFrame({"periods": len(net), "sharpe": sharpe}, ["model"])

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the record as netCDF, for `ridgeless.compare`, and return its path."""
        trades = xr.Dataset(
            {name: ("time", column.to_numpy()) for name, column in self.trades.items()},
            {"time": self.trades.index.rename("time")},
        )
        tables = {name: table for name in _TABLES if (table := getattr(self, name)) is not None}
        assets = None
        if self.returns is not None:
            assets = xr.Dataset(
                {name: (("time", "asset"), table.to_numpy()) for name, table in tables.items()},
                {"time": self.returns.index.rename("time"), "asset": list(self.returns.columns)},
            )
        arrays = _Arrays(trades, assets, Provenance("cpu", {}, library_versions()))
        return save(arrays, FILE_FORMAT, {name: getattr(self, name) for name in _VALUES}, path)


@dataclass(frozen=True)
class _Arrays:
    trades: xr.Dataset
    assets: xr.Dataset | None
    provenance: Provenance


def _from_saved(fields: Record, record: Record) -> TrackRecord:
    tables = {name: array.to_pandas() for name, array in fields.get("assets", {}).items()}
    values = {name: record[name] for name in _VALUES}
    return TrackRecord(trades=fields["trades"].to_dataframe(), **tables, **values)


FILE_FORMAT = Format("ridgeless track record", 1, _from_saved)
