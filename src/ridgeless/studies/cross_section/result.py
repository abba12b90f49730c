"""The result of a cross-sectional study."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from ridgeless.data.stocks.panel import PanelOrigin
from ridgeless.files import write_file
from ridgeless.studies.cross_section.options import WEIGHTS_FILE, PortfolioOptions
from ridgeless.studies.cross_section.settings import CrossSectionSettings, describe_window
from ridgeless.studies.cross_section.verdict import Outcome, decide
from ridgeless.studies.provenance import Provenance
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.result import Result
from ridgeless.studies.storage import Format, Record, save, with_tuples

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table

_SUMMARY = (
    *("sharpe", "net_sharpe", "expected_return", "volatility", "alpha", "alpha_t_hac"),
    *("turnover", "hjd", "ic", "ic_t", "r2", "value_weighted_sharpe"),
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CrossSection(Result):
    """Out-of-sample portfolios of stocks, and their statistics.

    The headline is the largest model, with its penalty chosen at each date from earlier results.
    The linear model is the same fit on the characteristics themselves. Both are traded at a gross
    exposure of 2: the SDF's weights rescaled, or the top decile less the bottom one. The market
    holds every stock equally. `time` names the period in which a return is earned.

    Attributes
    ----------
    metrics : xarray.Dataset (size, ridge, draw)
        Each fixed model's `sharpe`, `expected_return` and `volatility`: of the unscaled SDF
        portfolio, with its pricing error `hjd`, or of the decile spread, with `ic`, `ic_t`, `r2`.
    linear_metrics : xarray.Dataset (ridge)
        The same for the linear model.
    history : xarray.Dataset (time, model)
        Returns `gross` and `net` of costs, the value `traded`, the gross `exposure`, the `ridge`
        chosen (the median over draws), the `market` and the number of `stocks`. The SDF adds
        its unscaled `sdf_exposure`. Pooled forecasts add `ic`, `decile_return`, the return of
        weights `proportional` to the forecasts, and with market values `decile_return_value` and
        the `value_weighted` spread. These are NaN in a period without the market values, as
        `ic` is where all forecasts or all returns are equal. Statistics leave such periods out.
    statistics : xarray.Dataset (model)
        What `headline`, `linear` and `market` show.
    latest : xarray.Dataset
        What `next_weights`, `next_period` and `next_ridge` show.
    groups : xarray.Dataset (group) or None
        What `size_groups` shows.
    weights : xarray.DataArray (time, asset) or None
        The headline's weights, if asked for; NaN where a stock is not in the panel.
    notes, counts
        How the panel was read, and what was filled in or left out.
    origin, test_assets_file
        What was read and how, for the settings file. `save` does not keep them.
    """

    metrics: xr.Dataset
    linear_metrics: xr.Dataset
    history: xr.Dataset
    statistics: xr.Dataset
    latest: xr.Dataset
    groups: xr.Dataset | None = None
    weights: xr.DataArray | None = None
    settings: CrossSectionSettings
    provenance: Provenance
    notes: tuple[str, ...]
    counts: dict[str, int]
    origin: PanelOrigin = field(default_factory=PanelOrigin)
    # The file of test assets. It is empty if there were none, or they were in memory.
    test_assets_file: str = ""

    @property
    def headline(self) -> pd.Series:
        """The headline's statistics, before costs unless named `net_`.

        `max_drawdown` is after costs.
        `alpha` is over the market, `alpha_linear` over the linear model, and `alpha_both` over
        the two at once; a pooled linear model counts as its spread and its `proportional`
        portfolio. `turnover` is the value traded in a year as a share of capital. `hjd`
        takes its own penalty at each date: the one whose SDF has had the least mean square.

        If the returns look smoothed or bounce, `skipped_autocorrelation` shows it, and the other
        `skipped_` statistics are of the same scores traded `skipped_periods` later.
        """
        return self._table.loc["headline"]

    @property
    def linear(self) -> pd.Series:
        """The linear model's statistics, named as in `headline`."""
        row = self._table.loc["linear"]
        return row[~row.index.str.startswith(("alpha_linear", "alpha_both", "skipped_"))]

    @property
    def market(self) -> pd.Series:
        """Statistics of the equal-weighted market. Its `hjd` is that of an SDF of it alone."""
        return self._table.loc["market"].filter(
            ["sharpe", "expected_return", "volatility", "max_loss", "skew", "hjd"]
        )

    @property
    def outcome(self) -> Outcome:
        """The decision that the report's verdict puts into words."""
        return decide(self.headline, self.history.sizes["time"], self.counts)

    @property
    def has_evidence(self) -> bool:
        """Whether the verdict claims evidence that the headline adds to both rivals."""
        return self.outcome is Outcome.EVIDENCE

    @property
    def returns(self) -> pd.DataFrame:
        """The returns of the headline, the linear model and the market, before costs."""
        return self.history["gross"].to_pandas().assign(market=self.history["market"].to_numpy())

    @property
    def size_groups(self) -> pd.DataFrame | None:
        """The same scores, not refitted, traded within each third by market value."""
        return None if self.groups is None else self.groups.to_dataframe()

    @property
    def next_weights(self) -> pd.DataFrame:
        """Each stock's `weight` and `score` for `next_period`, best first.

        The score is the unscaled SDF weight, or the pooled forecast, which also has a `decile`.
        """
        return self.latest.drop_dims("time").to_dataframe()

    @property
    def next_period(self) -> pd.Period:
        """The period after the panel's last characteristics."""
        return self.latest.indexes["time"][0]

    @property
    def next_ridge(self) -> float:
        """The shrinkage chosen for `next_period`."""
        return float(self.latest["ridge"][0])

    @property
    def _table(self) -> pd.DataFrame:
        return self.statistics.to_dataframe()

    def summary(self) -> pd.DataFrame:
        """The main statistics of the headline, the linear model and the market."""
        return self._table.filter(_SUMMARY)

    def plot(self, statistic: str = "sharpe", ax: Axes | None = None) -> Figure:
        """Draw one of `metrics`, averaged over draws, against size, with a line per ridge."""
        from ridgeless.studies.cross_section.report.charts import plot_cross_section

        return plot_cross_section(self, statistic, ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the result as netCDF, for `ridgeless.load`."""
        record = {"settings": asdict(self.settings), "notes": self.notes, "counts": self.counts}
        return save(self, FILE_FORMAT, record, path)

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.cross_section.report.findings import cross_section_findings

        return cross_section_findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.cross_section.report.page import cross_section_page

        return cross_section_page(self)

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.cross_section.report.tables import summary_table

        return [summary_table(self)]

    def _json(self) -> dict[str, object]:
        time = self.history.indexes["time"]
        groups = self.size_groups
        return {
            "method": self.settings.method,
            "periods": len(time),
            "start": time[0],
            "end": time[-1],
            "window": self.settings.window,
            "headline": self.headline,
            "linear": self.linear,
            "market": self.market,
            "curves": self.metrics.mean("draw").to_dataframe().reset_index(),
            "size_groups": None if groups is None else groups.to_dict("index"),
            "characteristics": self.settings.characteristics,
            "counts": self.counts,
            "next_period": self.next_period,
        }

    def _recipe(self) -> Recipe:
        in_memory = [] if self.origin.files else ["panel"]
        if self.settings.test_assets and not self.test_assets_file:
            in_memory.append("test_assets")
        return Recipe.of(
            "cross-section",
            self.origin.options,
            self.settings.fit_options(self.test_assets_file or None),
            PortfolioOptions(cost=self.settings.cost),
            files=self.origin.files,
            in_memory=in_memory,
        )

    def _saved_studies(self) -> dict[str, CrossSection]:
        return {"study": self}

    def _write_own_files(self, folder: Path) -> None:
        from ridgeless.report.tables import to_csv
        from ridgeless.studies.cross_section.report.tables import next_weights

        write_file(folder / WEIGHTS_FILE, to_csv(next_weights(self)))

    def __repr__(self) -> str:
        settings = self.settings
        time = self.history.indexes["time"]
        sharpe = self._table["sharpe"]
        return (
            f"<CrossSection ({settings.method}): {len(time)} {settings.frequency} returns, "
            f"{time[0]} to {time[-1]}; window {describe_window(settings)}, "
            f"sizes to {settings.sizes[-1]:,}. "
            f"Headline Sharpe {sharpe['headline']:.2f}, against {sharpe['linear']:.2f} for the "
            f"linear model and {sharpe['market']:.2f} for the market>"
        )


def _from_saved(fields: Record, record: Record) -> CrossSection:
    settings = CrossSectionSettings(**with_tuples(record["settings"]))
    notes = tuple(record["notes"])
    return CrossSection(**fields, settings=settings, notes=notes, counts=record["counts"])


FILE_FORMAT = Format("ridgeless cross section", 1, _from_saved)
