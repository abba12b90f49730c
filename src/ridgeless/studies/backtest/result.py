"""The result of a backtest."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from ridgeless.data.checks.units import can_be_decimals
from ridgeless.errors import InputError
from ridgeless.studies.backtest.decision import decide
from ridgeless.studies.backtest.origin import Origin
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS, Settings
from ridgeless.studies.provenance import Provenance
from ridgeless.studies.storage import Format, Record, save, with_tuples

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.studies.evaluate.result import Evaluation
    from ridgeless.studies.many_assets.result import PanelEvaluation


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """Out-of-sample forecasts and their statistics.

    `time` carries the labels of the returns that were passed in, and names the period that a
    forecast is for. A DataFrame of returns adds a last dimension, `asset`, to every field. An
    asset's statistics cover its own periods, and its series are NaN elsewhere.

    Attributes
    ----------
    metrics : xarray.Dataset (size, ridge, draw)
        Each draw's statistics.
    ensemble : xarray.Dataset (size, ridge)
        Statistics of the forecast averaged over draws.
    forecasts : xarray.DataArray (time, size, ridge)
        Forecasts averaged over draws, in scaled units. The forecast is also the position.
    returns : xarray.DataArray (time)
        The scaled returns that were forecast.
    return_scale : xarray.DataArray (time)
        What each return was divided by; known one period earlier.
    market : xarray.Dataset
        Statistics of holding one unit of the scaled asset over the same periods.
    return_weights : xarray.DataArray (time, size, ridge, lag) or None
        Each forecast's weight on the scaled return `lag` periods earlier, if asked for.
    history : xarray.Dataset (time) or None
        What trading and comparing take: the asset's unscaled `period_return`, its `volatility`
        as known beforehand, and the forecasts `historical_mean` and `trailing_mean`. Also
        `gamma`, where assets have their own. None in a study loaded from format 1.
    suspects : tuple of str
        The predictors that look like the future.
    origin : Origin
        Any files that were read, and how. It is not saved.
    """

    metrics: xr.Dataset
    ensemble: xr.Dataset
    forecasts: xr.DataArray
    returns: xr.DataArray
    return_scale: xr.DataArray
    market: xr.Dataset
    return_weights: xr.DataArray | None
    settings: Settings
    provenance: Provenance
    history: xr.Dataset | None = None
    suspects: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)

    @property
    def headline(self) -> xr.Dataset:
        """Ensemble statistics at the largest size and ridge, a cell chosen without hindsight."""
        return self.ensemble.isel(size=-1, ridge=-1)

    @property
    def has_evidence(self) -> bool:
        """Whether the verdict of this study's report claims evidence."""
        from ridgeless.stats.trading_rule import TradingRule
        from ridgeless.studies.many_assets.result import by_classes

        if "asset" in self.returns.dims:
            return by_classes(self, None, TradingRule(), None).has_evidence
        return decide(self).claim.is_evidence

    @property
    def is_tradable(self) -> bool:
        """Whether the returns can be decimals, without which wealth and costs mean nothing."""
        if self.history is None:
            return False
        returns = pd.DataFrame(self.history["period_return"].to_pandas())
        return all(can_be_decimals(column) for _, column in returns.items())

    @property
    def in_means(self) -> xr.DataArray:
        """By asset, whether it has enough forecasts. The ratio of a few would swamp any mean."""
        return self.returns.count("time") >= FEWEST_FORECASTS

    def for_means(self) -> Study:
        """The study with NaN statistics for the assets that are not `in_means`."""
        if "asset" not in self.returns.dims:
            return self
        names = ("metrics", "ensemble", "market")
        return replace(self, **{name: getattr(self, name).where(self.in_means) for name in names})

    def select(self, places: Sequence[int]) -> Study:
        """The study of the assets at these positions."""
        arrays: dict[str, Any] = {
            name: value.isel(asset=list(places), missing_dims="ignore")
            for name, value in vars(self).items()
            if isinstance(value, xr.Dataset | xr.DataArray)
        }
        return replace(self, **arrays)

    def evaluate(
        self, classes: Mapping[Any, str] | None = None, **rule: Any
    ) -> Evaluation | PanelEvaluation:
        """Trade the forecasts by the fields of `ridgeless.TradingRule`, without refitting.

        With several assets, `classes` maps each to the name of its class.
        """
        from ridgeless.stats.trading_rule import TradingRule
        from ridgeless.studies.backtest.job import split_options
        from ridgeless.studies.evaluate.result import Evaluation
        from ridgeless.studies.many_assets.classes import class_places
        from ridgeless.studies.many_assets.result import by_classes

        if self.history is None:
            raise InputError(
                "This study was saved in format 1, so it cannot be traded. Run the backtest again."
            )
        (trading,) = split_options(rule, TradingRule)
        if "asset" in self.returns.dims:
            places = class_places(self.returns.indexes["asset"], classes)
            return by_classes(self, None, trading, places)
        if classes is not None:
            raise InputError("classes divide several assets, and this study has one. Leave it out.")
        return Evaluation(self, trading)

    def summary(self) -> pd.DataFrame:
        """Ensemble statistics by size at the largest ridge, then a row for holding the asset."""
        table = self.ensemble.isel(ridge=-1, drop=True).to_dataframe()
        market = self.market.expand_dims(size=["market"]).to_dataframe()
        return pd.concat([table, market])

    def plot(self, statistic: str = "sharpe", ax: Axes | None = None) -> Figure:
        """Draw a statistic, averaged over draws, against model size, with a line per ridge."""
        from ridgeless.studies.backtest.report.sections import plot_study

        return plot_study(self.for_means(), statistic, ax)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write a self-contained HTML report: `ridgeless.evaluate`'s, less what takes refits."""
        from ridgeless.stats.trading_rule import TradingRule
        from ridgeless.studies.evaluate.report.page import write_report
        from ridgeless.studies.many_assets.result import by_classes

        if "asset" in self.returns.dims:
            return by_classes(self, None, TradingRule(), None).report(path)
        if self.history is None:
            return write_report(self, None, path)
        return self.evaluate().report(path)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the study as netCDF, for `ridgeless.load`, and return its path."""
        # JSON has no infinity, which is the kernel's size.
        sizes = ["inf" if math.isinf(size) else size for size in self.settings.sizes]
        record = {"settings": asdict(self.settings) | {"sizes": sizes}, "suspects": self.suspects}
        return save(self, FILE_FORMAT, record, path)

    def _repr_html_(self) -> str:
        from ridgeless.studies.evaluate.report.page import notebook_html

        return notebook_html(repr(self)[1:-1], self.summary())

    def __repr__(self) -> str:
        settings, time = self.settings, self.forecasts.indexes["time"]
        counted = self.for_means()
        sharpe = float(counted.headline["sharpe"].mean())
        market = float(counted.market["sharpe"].mean())
        label = "Mean headline Sharpe ratio" if "asset" in self.market.dims else "Headline Sharpe"
        return (
            f"<Study: {len(time)} {settings.frequency} forecasts, {time[0]} to {time[-1]}; "
            f"window {settings.window}, sizes to {settings.sizes[-1]:,}, {settings.draws} draws. "
            f"{label} {sharpe:.2f}, against {market:.2f} for holding>"
        )


def _from_saved(fields: Record, record: Record) -> Study:
    settings = with_tuples(record["settings"])
    settings["sizes"] = tuple(math.inf if size == "inf" else size for size in settings["sizes"])
    fields.setdefault("return_weights", None)
    suspects = tuple(record.get("suspects", ()))
    return Study(**fields, settings=Settings(**settings), suspects=suspects)


FILE_FORMAT = Format("ridgeless study", 3, _from_saved)
