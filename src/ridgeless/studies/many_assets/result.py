"""The result for many assets: by asset, by class and as portfolios."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd
import xarray as xr

from ridgeless.errors import OptionError
from ridgeless.stats.trading import Trading
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.decision import Claim, holds_levels
from ridgeless.studies.backtest.origin import timing_recipe
from ridgeless.studies.evaluate.options import AssetClasses
from ridgeless.studies.many_assets.classes import ALL, OVERALL, Group, asset_statistics
from ridgeless.studies.many_assets.statistics import (
    mean_sharpes,
    portfolio_statistics,
    trade_classes,
)
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page, Saveable
    from ridgeless.report.tables import Table
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.compare.league import League
    from ridgeless.studies.compare.record import TrackRecord

_Labelled = TypeVar("_Labelled", xr.DataArray, xr.Dataset)


@dataclass(frozen=True, repr=False, eq=False)
class PanelEvaluation(Result):
    """Many assets' backtests beside three controls, from `ridgeless.evaluate` or `everywhere`.

    The strategies are `model` (the largest size and ridge) and three controls: `always_long`,
    `trailing_mean` (of the window), and `shifted`, the model on predictors moved by half the
    sample. With several classes, the class `overall` covers every asset. An asset with fewer than
    36 forecasts is in no mean of statistics; `left_out` names them.

    Attributes
    ----------
    classes : mapping of str to Group
        Each has its `study` and `shifted` backtests, `rule`, `positions()` and `weights()`.
    missing : mapping of str to str
        The classes that could not be run, and why.

    JSON keys
    ---------
    classes, overall
        For each class and for all assets: the number of `assets`, `start`, `end`, the means of
        `by_class`, and the rows of `summary` as `strategies`.
    by_asset, missing, left_out
        As the members of those names.
    headline, market
        Means over assets of the model's statistics and of holding.
    net
        The overall portfolio's statistics after costs.
    periods, start, end, suspects
        As for `Evaluation`.
    """

    classes: Mapping[str, Group]
    missing: Mapping[str, str] = field(default_factory=dict)
    _class_option: Mapping[Hashable, str] | str | None = None
    _league: League | None = field(default=None, kw_only=True)

    @property
    def members(self) -> dict[str, list[str]]:
        """The classes behind each row of results."""
        overall = {OVERALL: list(self.classes)} if len(self.classes) > 1 else {}
        return {name: [name] for name in self.classes} | overall

    @property
    def study(self) -> Study:
        """The first class's backtest. All classes have its frequency and grid."""
        return next(iter(self.classes.values())).study

    @property
    def left_out(self) -> list[Hashable]:
        """The assets with too few forecasts to enter a mean. Portfolios still trade them."""
        return [
            asset
            for group in self.classes.values()
            for asset in group.study.returns.indexes["asset"][~group.in_means]
        ]

    def by_asset(self) -> pd.DataFrame:
        """Each asset's span, Sharpe ratios before costs, and the t-statistic of its alpha."""
        return self._by_asset.copy()

    def by_class(self) -> pd.DataFrame:
        """Means over assets of the Sharpe ratios in `by_asset`. No portfolio earns these."""
        assets = self.by_asset()
        rows = {}
        for name, members in self.members.items():
            live = assets[assets.index.isin(members, "class") & (assets["periods"] > 0)]
            own = live[live["in_means"]]
            span = {"assets": len(own), "start": live["start"].min(), "end": live["end"].max()}
            rows[name] = span | own.filter(like="sharpe").mean().to_dict()
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("class")

    def curves(self, name: str | None = None) -> tuple[xr.DataArray, xr.DataArray | None]:
        """A class's mean Sharpe ratio (size, ridge, draw), on true and on shifted predictors."""

        def curve(shifted: bool) -> xr.DataArray:
            return self.mean(lambda study: study.metrics["sharpe"], name, shifted)

        return curve(False), curve(True) if "shifted" in self._strategies else None

    def mean(
        self, of: Callable[[Study], _Labelled], name: str | None = None, shifted: bool = False
    ) -> _Labelled:
        """The mean of a study's statistics over a class's assets, but for those `left_out`."""
        groups = self._groups(name)
        studies = filter(None, [group.shifted if shifted else group.study for group in groups])
        tables = [of(study.for_means()).drop_vars("asset") for study in studies]
        return xr.concat(tables, "asset").mean("asset")

    def portfolio(self, name: str | None = None, strategy: str = "model") -> pd.DataFrame:
        """By period, a portfolio's `exposure`, value `traded`, and `gross` and `net` returns."""
        if strategy not in self._strategies:
            known = ", ".join(self._strategies)
            raise OptionError(f"There is no strategy {strategy!r}. The strategies: {known}.")
        return self._portfolios[self._name(name)][strategy].copy()

    def trading(self, name: str | None = None, strategy: str = "model") -> Trading:
        """A portfolio's `statistics` after costs, with alphas on the one that is always long."""
        trades = self.portfolio(name, strategy)
        long = self.portfolio(name, "always_long")["net"]
        return Trading(trades.assign(asset=long), self._periods_per_year)

    def summary(self) -> pd.DataFrame:
        """By class and strategy: the mean of Sharpe ratios and the portfolio, with 95% intervals.

        `mean_sharpe` is before costs, with forecasts averaged over draws, and `model_lead` is the
        model's less this strategy's. The `portfolio_` columns are after costs, with alpha
        measured against the portfolio that is always long. Any rivals follow.
        """
        own = self._summary
        rows = [
            rival.summary().loc[(slice(None), ["model"]), :].rename({"model": name}, level=1)
            for name, rival in self.rivals.items()
            if name not in self._strategies
        ]
        return pd.concat([own, *rows]).loc[list(self.members)] if rows else own.copy()

    def claim(self, name: str | None = None) -> Claim:
        """The kind of verdict on a class; by default, on all assets."""
        name = self._name(name)
        studies = [group.study for group in self._groups(name)]
        if any(study.suspects for study in studies):
            return Claim.UNTRUSTED
        if self._mean_sharpes[name]["mean_sharpe"].hasnans:
            return Claim.NO_VERDICT
        if any(holds_levels(study) for study in studies):
            return Claim.LEVELS
        if self.beats_controls(name) and self.beats_controls(name, skipping=True):
            return Claim.EVIDENCE
        return Claim.NO_EVIDENCE

    def leads(self, name: str | None = None, skipping: bool = False) -> pd.DataFrame:
        """By control, the model's lead in `summary`; with `skipping`, net of any smoothing."""
        groups = self._groups(name)
        if skipping and any(group.skipped.any() for group in groups):
            rows = mean_sharpes(groups, skipping=True)
        else:
            rows = self._mean_sharpes[self._name(name)]
        return rows.drop("model").filter(like="model_lead")

    def beats_controls(self, name: str | None = None, skipping: bool = False) -> bool:
        """Whether the interval of every lead lies above zero."""
        return bool((self.leads(name, skipping)["model_lead_low"] > 0).all())

    @property
    def has_evidence(self) -> bool:
        """Whether `verdict` claims evidence."""
        return self.claim().is_evidence

    def plot(self, name: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw a class's curve and its controls; by default, of all assets."""
        from ridgeless.studies.many_assets.report.charts import plot_class

        return plot_class(self, self._name(name), ax)

    def __repr__(self) -> str:
        return f"<PanelEvaluation: {self.verdict}>"

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.many_assets.report.findings import panel_findings

        return panel_findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.many_assets.report.page import panel_page

        return panel_page(self)

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.many_assets.report.tables import class_table

        return [class_table(self)]

    def _json(self) -> dict[str, object]:
        from ridgeless.studies.many_assets.report.json_values import json_values

        return json_values(self)

    def _track_record(self) -> TrackRecord | None:
        from ridgeless.studies.compare.records import of_panel

        return of_panel(self) if self._is_traded else None

    def _recipe(self) -> Recipe:
        rule = self._groups(None)[0].rule
        recipe = timing_recipe("backtest", self.study.origin, self.study.settings, rule)
        return with_classes(recipe, self._class_option)

    def _saved_studies(self) -> dict[str, Saveable | None]:
        studies: dict[str, Saveable | None] = {}
        for name, group in self.classes.items():
            stem = "study" if name == ALL else name
            studies |= {stem: group.study, f"{stem}_shifted": group.shifted}
        return studies

    def _retrade(self, **changes: Any) -> pd.DataFrame:
        """The model's portfolio of all assets with other trading options."""
        groups = [replace(each, rule=replace(each.rule, **changes)) for each in self._groups(None)]
        return trade_classes(groups, [group.weights() for group in groups])

    def _name(self, name: str | None) -> str:
        names = list(self.members)
        if name is not None and name not in names:
            raise OptionError(f"There is no class {name!r}. The classes: {', '.join(names)}.")
        return name or names[-1]

    def _groups(self, name: str | None) -> list[Group]:
        return [self.classes[member] for member in self.members[self._name(name)]]

    @property
    def _periods_per_year(self) -> int:
        return self._groups(None)[0].settings.periods_per_year

    @property
    def _is_traded(self) -> bool:
        return self.study.history is not None

    @property
    def _strategies(self) -> list[str]:
        return list(next(iter(self.classes.values())).forecasts)

    @cached_property
    def _by_asset(self) -> pd.DataFrame:
        tables = {name: asset_statistics(group) for name, group in self.classes.items()}
        return self._by_class_and_asset(tables)

    @staticmethod
    def _by_class_and_asset(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        rows = [(name, asset) for name, table in tables.items() for asset in table.index]
        index = pd.MultiIndex.from_tuples(rows, names=["class", "asset"])
        return pd.concat(tables.values()).set_axis(index)

    @cached_property
    def _portfolios(self) -> dict[str, dict[str, pd.DataFrame]]:
        portfolios: dict[str, dict[str, pd.DataFrame]] = {name: {} for name in self.members}
        for strategy in self._strategies:
            weights = {name: group.weights(strategy) for name, group in self.classes.items()}
            for name, members in self.members.items():
                own = [weights[member] for member in members]
                portfolios[name][strategy] = trade_classes(self._groups(name), own)
        return portfolios

    @cached_property
    def _mean_sharpes(self) -> dict[str, pd.DataFrame]:
        return {name: mean_sharpes(self._groups(name)) for name in self.members}

    @cached_property
    def _summary(self) -> pd.DataFrame:
        tables = dict(self._mean_sharpes)
        if self._is_traded:
            per_year = self._periods_per_year
            for name in self.members:
                traded = {strategy: self.trading(name, strategy) for strategy in self._strategies}
                tables[name] = tables[name].join(portfolio_statistics(traded, per_year))
        return pd.concat(tables, names=["class", "strategy"])


def with_classes(recipe: Recipe, classes: Mapping[Hashable, str] | str | None) -> Recipe:
    """The recipe with the option `classes`, which a command can repeat only as a column's name."""
    if classes is None:
        return recipe
    if not isinstance(classes, str):
        return replace(recipe, in_memory=(*recipe.in_memory, "classes"))
    own = Recipe.of(recipe.command, AssetClasses(classes=classes))
    options = {**recipe.options, **own.options}
    return replace(recipe, options=options, values={**recipe.values, **own.values})


def by_classes(
    study: Study, shifted: Study | None, rule: TradingRule, places: Mapping[str, list[int]] | None
) -> PanelEvaluation:
    """One backtest, divided into the classes that `class_places` found."""
    if places is None:
        return PanelEvaluation({ALL: Group(study, shifted, rule)})
    groups = {
        name: Group(study.select(own), shifted and shifted.select(own), rule)
        for name, own in places.items()
    }
    assets = study.returns.indexes["asset"]
    by_asset = {assets[place]: name for name, own in places.items() for place in own}
    return PanelEvaluation(groups, _class_option=by_asset)
