"""The result of a cross-sectional study."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from ridgeless.data.stocks.panel import PanelOrigin
from ridgeless.errors import InputError
from ridgeless.files import write_file
from ridgeless.studies.cross_section.analysis import mean_and_t
from ridgeless.studies.cross_section.options import PAST_WEIGHTS_FILE, SCORES_FILE, WEIGHTS_FILE
from ridgeless.studies.cross_section.outside.options import Entrants
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.score_table import score_table, write_rows, write_scores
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
    from ridgeless.studies.compare.league import League
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.cross_section.monthly.state import State

_SUMMARY = (
    *("sharpe", "net_sharpe", "expected_return", "volatility", "alpha", "alpha_t_hac"),
    *("turnover", "hjd", "ic", "ic_t", "r2", "value_weighted_sharpe"),
    *("blind_net_sharpe", "active_return", "tracking_error", "active_information_ratio"),
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CrossSection(Result):
    """Out-of-sample portfolios of stocks, and their statistics.

    The headline is the largest model, with its penalty chosen at each date from earlier results.
    The linear model is the same fit on the characteristics themselves. Both are traded under the
    same limits and costs, at a gross exposure of up to 2. The market holds every stock equally.
    `time` names the period in which a return is earned.

    Given scores or another model may take the headline's place. The `metrics` are then empty, and
    the linear model is NaN until it has trained, or absent. Rivals are further values of `model`.

    Attributes
    ----------
    metrics : xarray.Dataset (size, ridge, draw)
        Each fixed model's `sharpe`, `expected_return` and `volatility`: of the unscaled SDF
        portfolio, with its pricing error `hjd`, or of the decile spread, with `ic`, `ic_t`, `r2`.
    linear_metrics : xarray.Dataset (ridge)
        The same for the linear model.
    history : xarray.Dataset (time, model)
        Returns `gross` and `net` of costs, the value `traded`, the gross `exposure`, the `ridge`
        chosen (the median over draws), the `ic`, `decile_return`, the `market` and the number of
        `stocks`. The SDF adds its unscaled `sdf_exposure`, and pooled forecasts the return of
        weights `proportional` to them. Market values add `decile_return_value` and the pooled
        `value_weighted` spread. These are NaN in a period without the market values, as `ic` is
        where all forecasts or all returns are equal. Statistics leave such periods out.
        `names` counts the stocks held, and `impact` and `borrowing` are parts of the costs. Series
        named `blind_` are of the portfolio that takes no notice of costs. A long-only portfolio
        adds its `benchmark` and its `active_share`.
    statistics : xarray.Dataset (model)
        What `headline`, `linear` and `market` show.
    latest : xarray.Dataset
        What `next_weights`, `next_period` and `next_ridge` show.
    groups : xarray.Dataset (group) or None
        What `size_groups` shows.
    weights : xarray.DataArray (time, asset) or None
        The headline's weights, if asked for; NaN where a stock is not in the panel. Either way,
        `write` puts those that are not zero in ``weights.parquet``, laid out as the scores are.
    scored, persistence, sectors, attribution : xarray.Dataset or None
        What `scores`; `ic`, `autocorrelation`, `horizons` and `quantiles`; `by_group`; and
        `drivers` and `curves` show. All are None in a result that release 0.1.0 saved.
    room : xarray.Dataset (capital) or None
        What `capacity` shows.
    paper : xarray.Dataset or None
        The scores beside the next returns and the market values, for `ridgeless.audit`.
    entrants : Entrants
        The names of any given scores, other model and rivals.
    portfolio : PortfolioOptions
        The limits and the costs.
    suspects : dict
        The characteristics that look like the future, and their rank correlations with it.
    incomplete : str
        Why there are no `next_weights`, if the panel's last period is incomplete.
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
    scored: xr.Dataset | None = None
    persistence: xr.Dataset | None = None
    sectors: xr.Dataset | None = None
    attribution: xr.Dataset | None = None
    room: xr.Dataset | None = None
    paper: xr.Dataset | None = None
    entrants: Entrants = field(default_factory=Entrants)
    _league: League | None = None
    portfolio: PortfolioOptions
    suspects: dict[str, float] = field(default_factory=dict)
    incomplete: str = ""
    settings: CrossSectionSettings
    provenance: Provenance
    notes: tuple[str, ...]
    counts: dict[str, int]
    origin: PanelOrigin = field(default_factory=PanelOrigin)
    # The file of test assets. It is empty if there were none, or they were in memory.
    test_assets_file: str = ""
    _positions: pd.DataFrame | None = None  # For weights.parquet. `save` does not keep them.
    _state: State | None = None  # For the next trade list. `save` does not keep it.

    @property
    def headline(self) -> pd.Series:
        """The headline's statistics, before costs unless named `net_`.

        `max_drawdown` is after costs.
        `alpha` is over the market, `alpha_linear` over the linear model, and `alpha_both` over
        the two at once; a pooled linear model counts as its spread and its `proportional`
        portfolio. `turnover` is the value traded in a year as a share of capital. `hjd`
        takes its own penalty at each date: the one whose SDF has had the least mean square.

        The alphas over the linear model compare the portfolios that take no notice of costs, whose
        other statistics are named `blind_`. A long-only portfolio has `active_` statistics and a
        `tracking_error`, after costs and against its benchmark. So is its `break_even_cost`.

        For given scores or another model, the verdict rests on `alpha_market`: the alpha of that
        blind portfolio over the market alone.

        If a significant `alpha_both` is weaker without periods of huge moves, it omits them, and
        `alpha_both_left_out` counts them. So does `alpha_linear`.

        If the returns look smoothed or bounce, `skipped_autocorrelation` shows it, and the other
        `skipped_` statistics are of the same scores traded `skipped_periods` later.
        """
        row = self._table.loc["headline"]
        return row[~row.index.str.startswith("headline_")]

    @property
    def linear(self) -> pd.Series:
        """The linear model's statistics, named as in `headline`. All NaN if there is none."""
        row = self._table.reindex(["linear"]).iloc[0]
        others = ("alpha_linear", "alpha_both", "skipped_", "headline_")
        return row[~row.index.str.startswith(others)]

    @property
    def has_linear(self) -> bool:
        """Whether there is a linear model. Given scores may come without characteristics."""
        return "linear" in self.statistics.indexes["model"]

    @property
    def standings(self) -> pd.DataFrame | None:
        """Each rival's statistics, and those of the headline on its periods and over it."""
        table = self._table
        if "headline_sharpe" not in table:
            return None
        names = ["linear"] if self.entrants.is_outside and self.has_linear else []
        shown = [*_SUMMARY, *table.filter(like="headline_")]
        return table.loc[[*names, *self.entrants.rivals]].filter(shown)

    @property
    def market(self) -> pd.Series:
        """Statistics of the equal-weighted market. Its `hjd` is that of an SDF of it alone."""
        return self._table.loc["market"].filter(
            ["sharpe", "expected_return", "volatility", "max_loss", "skew", "hjd"]
        )

    @property
    def outcome(self) -> Outcome:
        """The decision that the report's verdict puts into words."""
        if self.entrants.doubt:
            return Outcome.LEAK
        return decide(self.headline, self.history.sizes["time"], self.counts, self.settings.span)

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
    def is_cost_aware(self) -> bool:
        """Whether the portfolios allow for their costs."""
        return "blind_net" in self.history

    @property
    def capacity(self) -> pd.DataFrame | None:
        """The `net_sharpe` and `net_return` by amount of capital, and their `blind_` twins."""
        return None if self.room is None else self.room.to_dataframe()

    @cached_property
    def scores(self) -> xr.DataArray | None:
        """The headline's scores (time, asset), laid out as `weights`. See `next_weights`."""
        return None if self.scored is None else score_table(self.scored)

    @property
    def ic(self) -> pd.DataFrame | None:
        """Each period's rank IC, with a column for each horizon that starts with that period."""
        return self._through_time("ic")

    @property
    def autocorrelation(self) -> pd.DataFrame | None:
        """The rank correlation of each period's scores with earlier ones, a column for each lag."""
        return self._through_time("autocorrelation")

    @property
    def horizons(self) -> pd.DataFrame | None:
        """The mean `ic`, its `ic_t` and `ic_ir`, and the mean `autocorrelation`, by horizon."""
        ic, autocorrelation = self.ic, self.autocorrelation
        if ic is None or autocorrelation is None:
            return None
        rows = [mean_and_t(ic[horizon].to_numpy(), int(horizon)) for horizon in ic.columns]
        table = pd.DataFrame(rows, ic.columns, ["ic", "ic_t"])
        return table.assign(ic_ir=ic.mean() / ic.std(), autocorrelation=autocorrelation.mean())

    @property
    def quantiles(self) -> pd.DataFrame | None:
        """Each decile's annual `expected_return`, that `over_market`, and its `turnover`."""
        turnover = self._through_time("turnover")
        if turnover is None:
            return None
        returns = self.history["decile_return"].sel(model="headline").mean("time").to_series()
        table = pd.DataFrame({"expected_return": returns * self.settings.periods_per_year})
        table["over_market"] = table["expected_return"] - self.market["expected_return"]
        return table.assign(turnover=turnover.mean())

    @property
    def by_group(self) -> pd.DataFrame | None:
        """The rank IC within each sector or other `groups`, and the headline's part in each."""
        return None if self.sectors is None else self.sectors.to_dataframe()

    @property
    def drivers(self) -> pd.DataFrame | None:
        """The parts of the rank `ic`, largest first, by `term` and `kind`.

        A kind is a characteristic's "line" or "curve", the product of a "pair", or the "rest".
        """
        if self.attribution is None:
            return None
        parts = {name: values.to_numpy() for name, values in self.attribution.items()}
        names = self.settings.characteristics
        pairs = [
            f"{names[a]} × {names[b]}" for a, b in zip(parts["first"], parts["second"], strict=True)
        ]
        terms = {"line": names, "curve": names, "pair": pairs, "rest": ["rest"]}
        table = pd.concat(
            pd.DataFrame({"term": own, "kind": kind, "ic": parts[f"{kind}_ic"]})
            for kind, own in terms.items()
            if own
        )
        return table.sort_values("ic", ascending=False, kind="stable", ignore_index=True)

    @property
    def curves(self) -> pd.DataFrame | None:
        """The score, in standard deviations, against each characteristic's rank from 0 to 1."""
        if self.attribution is None:
            return None
        curves = self.attribution["curve"]
        return pd.DataFrame(
            curves.to_numpy().T, curves.indexes["rank"], self.settings.characteristics
        )

    @property
    def next_weights(self) -> pd.DataFrame:
        """Each stock's `weight` and `score` for `next_period`, best first.

        The score is the unscaled SDF weight, or the pooled forecast, which also has a `decile`.
        If the panel's last period is `incomplete`, this raises an `InputError` that says how.
        """
        if self.incomplete:
            raise InputError(self.incomplete)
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

    def _through_time(self, name: str) -> pd.DataFrame | None:
        return None if self.persistence is None else self.persistence[name].to_series().unstack()

    def summary(self) -> pd.DataFrame:
        """The main statistics of the headline, the linear model and the market."""
        return self._table.filter(_SUMMARY)

    def plot(self, statistic: str = "sharpe", ax: Axes | None = None) -> Figure:
        """Draw one of `metrics`, averaged over draws, against size, with a line per ridge.

        "portfolios" draws the returns after costs through time. Given scores and other models have
        only that picture.
        """
        from ridgeless.studies.cross_section.report.charts import plot_cross_section

        return plot_cross_section(self, statistic, ax)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the result as netCDF, for `ridgeless.load`."""
        record = {
            "settings": asdict(self.settings),
            "notes": self.notes,
            "counts": self.counts,
            "suspects": self.suspects,
            "incomplete": self.incomplete,
            "portfolio": self.portfolio.values(),
            "entrants": asdict(self.entrants),
        }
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
        by_row = {"horizons": self.horizons, "quantiles": self.quantiles, "by_group": self.by_group}
        by_row["capacity"] = self.capacity
        by_row["standings"] = self.standings
        entrants = self.entrants
        curves = self.metrics.mean("draw").to_dataframe().reset_index() if self.metrics else None
        return {
            "method": "scores" if entrants.scores else entrants.model or self.settings.method,
            "periods": len(time),
            "start": time[0],
            "end": time[-1],
            "window": self.settings.window,
            "horizon": self.settings.horizon,
            "execution_lag": self.settings.execution_lag,
            "headline": self.headline,
            "linear": self.linear if self.has_linear else None,
            "market": self.market,
            "curves": curves,
            "size_groups": None if groups is None else groups.to_dict("index"),
            **{
                name: table if table is None else table.reset_index()
                for name, table in by_row.items()
            },
            "characteristics": self.settings.characteristics,
            "counts": self.counts,
            "next_period": self.next_period,
            "incomplete": self.incomplete or None,
        }

    def _track_record(self) -> TrackRecord:
        from ridgeless.studies.compare.records import of_stocks

        return of_stocks(self)

    def _recipe(self) -> Recipe:
        in_memory = [] if self.origin.files else ["panel"]
        if self.settings.test_assets and not self.test_assets_file:
            in_memory.append("test_assets")
        fit = self.settings.fit_options(self.test_assets_file or None)
        others = [] if self.entrants == Entrants() else [self.entrants.options()]
        return Recipe.of(
            "cross-section",
            self.origin.options,
            self.settings.walking_options() if self.entrants.is_outside else fit,
            *others,
            self.portfolio,
            files=self.origin.files,
            in_memory=[*in_memory, *self.entrants.in_memory],
        )

    def _saved_studies(self) -> dict[str, CrossSection]:
        return {"study": self}

    def _write_own_files(self, folder: Path) -> None:
        from ridgeless.report.tables import to_csv
        from ridgeless.studies.cross_section.report.tables import next_weights

        if self.incomplete:
            # This replaces any older weights, and cannot be mistaken for an order to hold nothing.
            table = pd.DataFrame({"incomplete": [self.incomplete]})
        else:
            table = next_weights(self)
        write_file(folder / WEIGHTS_FILE, to_csv(table))
        if self.scored is not None:
            write_scores(self.scored, folder / SCORES_FILE)
        if self._positions is not None:
            write_rows(self._positions, folder / PAST_WEIGHTS_FILE)
        if self._state is not None:
            self._state.write(folder)

    def __repr__(self) -> str:
        settings = self.settings
        time = self.history.indexes["time"]
        sharpe = self._table["sharpe"]
        if self.entrants.is_outside:
            return (
                f"<CrossSection ({self.entrants.model or self.entrants.scores}): {len(time)} "
                f"{settings.frequency} returns, {time[0]} to {time[-1]}. Sharpe "
                f"{sharpe['headline']:.2f}, against {sharpe['market']:.2f} for the market>"
            )
        return (
            f"<CrossSection ({settings.method}): {len(time)} {settings.frequency} returns, "
            f"{time[0]} to {time[-1]}; window {describe_window(settings)}, "
            f"sizes to {settings.sizes[-1]:,}. "
            f"Headline Sharpe {sharpe['headline']:.2f}, against {sharpe['linear']:.2f} for the "
            f"linear model and {sharpe['market']:.2f} for the market>"
        )


def _from_saved(fields: Record, record: Record) -> CrossSection:
    """The result. Any field or setting that an earlier format lacks takes its default."""
    portfolio = record.get("portfolio", {"cost": record["settings"]["cost"], "cost_aware": False})
    return CrossSection(
        **fields,
        portfolio=PortfolioOptions(**portfolio),
        settings=CrossSectionSettings(**with_tuples(record["settings"])),
        notes=tuple(record["notes"]),
        counts=record["counts"],
        suspects=record.get("suspects", {}),
        incomplete=record.get("incomplete", ""),
        entrants=Entrants(**with_tuples(record.get("entrants", {}))),
    )


FILE_FORMAT = Format("ridgeless cross section", 2, _from_saved)
