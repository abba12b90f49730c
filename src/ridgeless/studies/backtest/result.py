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
from ridgeless.errors import InputError, OptionError
from ridgeless.options import Options, takes
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.decision import decide
from ridgeless.studies.backtest.origin import Origin, timing_recipe
from ridgeless.studies.backtest.rates import with_rates
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS, Settings
from ridgeless.studies.provenance import Provenance
from ridgeless.studies.result import Result
from ridgeless.studies.storage import Format, Record, save, with_tuples

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table
    from ridgeless.studies.backtest.assets import Panel
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.evaluate.result import Evaluation
    from ridgeless.studies.many_assets.result import PanelEvaluation
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True)
class _StudyAndClasses(Options):
    study: Study
    classes: Mapping[Any, str] | None = None


@dataclass(frozen=True)
class _TradingRequest(TradingRule, _StudyAndClasses):
    """The arguments of `Study.evaluate`, of which the first is the study itself."""


@takes(_TradingRequest)
def evaluate(request: _TradingRequest) -> Evaluation | PanelEvaluation:
    """Trade the forecasts, without refitting.

    Parameters
    ----------
    classes : mapping, optional
        With several assets, the name of each one's class.
    """
    study = request.study
    if study.history is None:
        raise InputError(
            "This study was saved in format 1, so it cannot be traded. Run the backtest again."
        )
    if request.classes is not None and not study._has_many_assets:
        raise OptionError("classes divide several assets, and this study has one. Leave it out.")
    returns = study.history["period_return"].to_pandas()
    rule = with_rates(
        request.part(TradingRule), returns.rename(None) if returns.ndim == 1 else returns
    )
    return study._traded(rule, request.classes)


@dataclass(frozen=True, repr=False, eq=False)
class Study(Result):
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
        Any files that were read, and how. `save` leaves it out.
    panel : Panel or None
        The aligned data, with which an audit refits the model. `save` leaves it out too.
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
    origin: Origin = field(default=Origin())
    panel: Panel | None = None

    evaluate = evaluate

    @property
    def headline(self) -> xr.Dataset:
        """Ensemble statistics at the largest size and ridge, a cell chosen without hindsight."""
        return self.ensemble.isel(size=-1, ridge=-1)

    @property
    def has_evidence(self) -> bool:
        """Whether the verdict of this study's report claims evidence."""
        if self._has_many_assets:
            return self._traded(TradingRule()).has_evidence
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
        """By asset, whether it counts in means over assets. One with few forecasts is too noisy."""
        return self.returns.count("time") >= FEWEST_FORECASTS

    def for_means(self) -> Study:
        """The study with NaN statistics for the assets that are not `in_means`."""
        if not self._has_many_assets:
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
        return replace(self, **arrays, panel=self.panel and self.panel.select(places))

    def summary(self) -> pd.DataFrame:
        """Ensemble statistics by size at the largest ridge, then a row for holding the asset."""
        table = self.ensemble.isel(ridge=-1, drop=True).to_dataframe()
        market = self.market.expand_dims(size=["market"]).to_dataframe()
        return pd.concat([table, market])

    def plot(self, statistic: str = "sharpe", ax: Axes | None = None) -> Figure:
        """Draw a statistic, averaged over draws, against model size, with a line per ridge."""
        from ridgeless.studies.backtest.report.sections import plot_study

        return plot_study(self.for_means(), statistic, ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the study as netCDF, for `ridgeless.load`, and return its path."""
        # JSON has no infinity, which is the kernel's size.
        sizes = ["inf" if math.isinf(size) else size for size in self.settings.sizes]
        record = {"settings": asdict(self.settings) | {"sizes": sizes}, "suspects": self.suspects}
        return save(self, FILE_FORMAT, record, path)

    def __repr__(self) -> str:
        settings = self.settings
        time = self.forecasts.indexes["time"]
        counted = self.for_means()
        sharpe = float(counted.headline["sharpe"].mean())
        market = float(counted.market["sharpe"].mean())
        label = "Mean headline Sharpe ratio" if self._has_many_assets else "Headline Sharpe"
        return (
            f"<Study: {len(time)} {settings.frequency} forecasts, {time[0]} to {time[-1]}; "
            f"window {settings.window}, sizes to {settings.sizes[-1]:,}, {settings.draws} draws. "
            f"{label} {sharpe:.2f}, against {market:.2f} for holding>"
        )

    @property
    def _has_many_assets(self) -> bool:
        return "asset" in self.returns.dims

    def _traded(
        self, rule: TradingRule, classes: Mapping[Any, str] | None = None
    ) -> Evaluation | PanelEvaluation:
        from ridgeless.studies.evaluate.rolling import RollingEvaluation
        from ridgeless.studies.many_assets.classes import class_places
        from ridgeless.studies.many_assets.result import by_classes

        if self._has_many_assets:
            places = class_places(self.returns.indexes["asset"], classes)
            return by_classes(self, None, rule, places)
        return RollingEvaluation(self, rule)

    def _evaluation(self) -> Evaluation | PanelEvaluation | None:
        """What the report describes. None for one asset loaded from format 1."""
        if self.history is None and not self._has_many_assets:
            return None
        return self._traded(TradingRule())

    def _findings(self) -> Sequence[Finding]:
        from ridgeless.studies.evaluate.report.page import backtest_findings

        evaluation = self._evaluation()
        return backtest_findings(self, None) if evaluation is None else evaluation._findings()

    def _page(self) -> Page:
        from ridgeless.studies.evaluate.report.page import backtest_page

        evaluation = self._evaluation()
        return backtest_page(self, None) if evaluation is None else evaluation._page()

    def _main_tables(self) -> Sequence[Table]:
        from ridgeless.studies.backtest.report.sections import size_table

        evaluation = self._evaluation()
        return [size_table(self)] if evaluation is None else evaluation._main_tables()

    def _json(self) -> Mapping[str, object]:
        if self.history is not None:
            return self._traded(TradingRule())._json()
        counted = self.for_means()
        time = self.forecasts.indexes["time"]
        return {
            "periods": len(time),
            "start": time[0],
            "end": time[-1],
            "headline": counted.headline.mean().to_pandas(),
            "market": counted.market.mean().to_pandas(),
            "gamma": self.settings.gamma,
        }

    def _track_record(self) -> TrackRecord | None:
        return None if self.history is None else self._traded(TradingRule())._track_record()

    def _recipe(self) -> Recipe:
        return timing_recipe("backtest", self.origin, self.settings, TradingRule())

    def _saved_studies(self) -> Mapping[str, Study]:
        return {"study": self}


def _from_saved(fields: Record, record: Record) -> Study:
    settings = with_tuples(record["settings"])
    settings["sizes"] = tuple(math.inf if size == "inf" else size for size in settings["sizes"])
    fields.setdefault("return_weights", None)
    suspects = tuple(record.get("suspects", ()))
    return Study(**fields, settings=Settings(**settings), suspects=suspects)


FILE_FORMAT = Format("ridgeless study", 4, _from_saved)
