"""Many assets' backtests by asset and by class, beside three controls, and as portfolios."""

import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.data.checks.smoothing import Echo, serial_dependence
from ridgeless.errors import InputError
from ridgeless.stats.bootstrap import resampled_sharpe
from ridgeless.stats.portfolio import (
    asset_positions,
    class_weights,
    combine_classes,
    trade_portfolio,
)
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.stats.trading import Trading
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.stats.trailing import delayed
from ridgeless.studies.backtest.decision import Claim, holds_levels, one_period_returns
from ridgeless.studies.backtest.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ALL, OVERALL = "all", "overall"
_Labelled = TypeVar("_Labelled", xr.DataArray, xr.Dataset)
_PORTFOLIO_STATISTICS = (
    *("sharpe", "gross_sharpe", "expected_return", "volatility"),
    *("max_drawdown", "turnover", "alpha_t_hac"),
)


@dataclass(frozen=True, eq=False)
class Group:
    """One class: its backtest, the same on time-shifted predictors, and how it is traded."""

    study: Study
    shifted: Study | None
    rule: TradingRule
    description: str = ""

    @cached_property
    def forecasts(self) -> dict[str, pd.DataFrame]:
        """Each strategy's forecasts in scaled units, (time, assets)."""
        model = _table(self.study.forecasts[:, -1, -1])
        strategies = {"model": model, "always_long": model * 0 + 1}
        if self.study.history is not None:
            strategies["trailing_mean"] = self.history("trailing_mean")
        if self.shifted is not None:
            strategies["shifted"] = _table(self.shifted.forecasts[:, -1, -1])
        return strategies

    def history(self, name: str) -> pd.DataFrame:
        """A variable of `Study.history`, (time, assets)."""
        assert self.study.history is not None
        return _table(self.study.history[name])

    def gains(self, strategy: str, skipping: bool = False) -> pd.DataFrame:
        """Forecast times scaled return, before costs; with `skipping`, traded `skipped` late."""
        forecasts = self.forecasts[strategy]
        if skipping:
            columns = zip(forecasts.to_numpy().T, self.skipped, strict=True)
            late = np.column_stack([delayed(column, periods) for column, periods in columns])
            forecasts = pd.DataFrame(late, forecasts.index, forecasts.columns)
        return forecasts * _table(self.study.returns).to_numpy()

    @cached_property
    def echo(self) -> Echo:
        """Any smoothing or bounce that the assets have in common."""
        return serial_dependence(one_period_returns(self.study))

    @cached_property
    def skipped(self) -> np.ndarray:
        """By asset, the periods of its own or the common echo that outlast the execution lag."""
        own = [
            serial_dependence(column[:, None]).periods
            for column in one_period_returns(self.study).T
        ]
        periods = np.maximum(own, self.echo.periods)
        return np.maximum(periods - self.study.settings.execution_lag, 0)

    def positions(self, strategy: str = "model") -> pd.DataFrame:
        """Each asset's position if it were traded alone."""
        forecasts, settings = self.forecasts[strategy], self.study.settings
        tables = (forecasts.to_numpy(), self.history("volatility").to_numpy())
        held = asset_positions(*tables, settings.periods_per_year, self.rule, settings.horizon)
        return pd.DataFrame(held, forecasts.index, forecasts.columns)

    def weights(self, strategy: str = "model") -> pd.DataFrame:
        """The class portfolio's share of capital in each asset."""
        settings, tables = self.study.settings, (self.positions(strategy), self.returns)
        return class_weights(*tables, settings.periods_per_year, self.rule, settings.execution_lag)

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Decimal excess returns in the periods that have a forecast."""
        return self.history("period_return")

    @cached_property
    def in_means(self) -> np.ndarray:
        """By asset, whether it has enough forecasts to enter a mean."""
        return self.study.in_means.to_numpy()


@dataclass(frozen=True, repr=False, eq=False)
class PanelEvaluation:
    """What `ridgeless.evaluate` returns for many assets, and what `ridgeless.everywhere` returns.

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
    """

    classes: Mapping[str, Group]
    missing: Mapping[str, str] = field(default_factory=dict)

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
            a for g in self.classes.values() for a in g.study.returns.indexes["asset"][~g.in_means]
        ]

    def by_asset(self) -> pd.DataFrame:
        """Each asset's span, Sharpe ratios before costs, and the t-statistic of its alpha."""
        return self._by_asset.copy()

    def by_class(self) -> pd.DataFrame:
        """Means over assets of the Sharpe ratios in `by_asset`. No portfolio earns these."""
        assets, rows = self.by_asset(), {}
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
        groups = [self.classes[member] for member in self.members[self._name(name)]]
        studies = filter(None, [group.shifted if shifted else group.study for group in groups])
        tables = [of(study.for_means()).drop_vars("asset") for study in studies]
        return xr.concat(tables, "asset").mean("asset")

    def portfolio(self, name: str | None = None, strategy: str = "model") -> pd.DataFrame:
        """By period, a portfolio's `exposure`, value `traded`, and `gross` and `net` returns."""
        if strategy not in self._strategies:
            known = ", ".join(self._strategies)
            raise InputError(f"There is no strategy {strategy!r}. The strategies: {known}.")
        return self._portfolios[self._name(name)][strategy].copy()

    def trading(self, name: str | None = None, strategy: str = "model") -> Trading:
        """A portfolio's `statistics` after costs, with alphas on the one that is always long."""
        trades = self.portfolio(name, strategy)
        long = self.portfolio(name, "always_long")["net"]
        return Trading(trades.assign(asset=long), self.study.settings.periods_per_year)

    def summary(self) -> pd.DataFrame:
        """By class and strategy: the mean of Sharpe ratios and the portfolio, with 95% intervals.

        `mean_sharpe` is before costs, with forecasts averaged over draws, and `model_lead` is the
        model's less this strategy's. The `portfolio_` columns are after costs, with alpha
        measured against the portfolio that is always long.
        """
        return self._summary.copy()

    def claim(self, name: str | None = None) -> Claim:
        """The kind of verdict on a class; by default, on all assets."""
        name = self._name(name)
        studies = [self.classes[member].study for member in self.members[name]]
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
        """By control, the model's lead in `summary`; with `skipping`, past any echo in returns."""
        name = self._name(name)
        rows = self._mean_sharpes[name]
        if skipping and any(self.classes[member].skipped.any() for member in self.members[name]):
            rows = self._mean_sharpe(name, skipping)
        return rows.drop("model").filter(like="model_lead")

    def beats_controls(self, name: str | None = None, skipping: bool = False) -> bool:
        """Whether the interval of every lead lies above zero."""
        return bool((self.leads(name, skipping)["model_lead_low"] > 0).all())

    @property
    def has_evidence(self) -> bool:
        """Whether `verdict` claims evidence."""
        return self.claim().is_evidence

    @property
    def verdict(self) -> str:
        """The report's first paragraph."""
        from ridgeless.studies.many_assets.report.findings import panel_findings

        finding = panel_findings(self)[0]
        return f"{finding.claim} {finding.evidence}"

    def plot(self, name: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Draw a class's curve and its controls; by default, of all assets."""
        from ridgeless.studies.many_assets.report.charts import plot_class

        return plot_class(self, self._name(name), ax)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write a self-contained HTML report."""
        from ridgeless.studies.many_assets.report.page import write_panel_report

        return write_panel_report(self, path)

    def __repr__(self) -> str:
        return f"<PanelEvaluation: {self.verdict}>"

    def _repr_html_(self) -> str:
        from ridgeless.studies.evaluate.report.page import notebook_html

        return notebook_html(self.verdict, self.by_class())

    def _name(self, name: str | None) -> str:
        names = list(self.members)
        if name is not None and name not in names:
            raise InputError(f"There is no class {name!r}. The classes: {', '.join(names)}.")
        return name or names[-1]

    @property
    def _strategies(self) -> list[str]:
        return list(next(iter(self.classes.values())).forecasts)

    @cached_property
    def _by_asset(self) -> pd.DataFrame:
        tables = {name: _asset_table(group) for name, group in self.classes.items()}
        rows = [(name, asset) for name, table in tables.items() for asset in table.index]
        index = pd.MultiIndex.from_tuples(rows, names=["class", "asset"])
        return pd.concat(tables.values()).set_axis(index)

    @cached_property
    def _portfolios(self) -> dict[str, dict[str, pd.DataFrame]]:
        weights = {(c, s): g.weights(s) for c, g in self.classes.items() for s in self._strategies}
        portfolios: dict[str, dict[str, pd.DataFrame]] = {}
        for name, members in self.members.items():
            groups = [self.classes[member] for member in members]
            returns = pd.concat([group.returns for group in groups], axis=1, sort=True)
            cost = np.concatenate([[group.rule.cost] * group.returns.shape[1] for group in groups])
            portfolios[name] = {
                s: trade_portfolio(combine_classes([weights[m, s] for m in members]), returns, cost)
                for s in self._strategies
            }
        return portfolios

    @cached_property
    def _mean_sharpes(self) -> dict[str, pd.DataFrame]:
        return {name: self._mean_sharpe(name) for name in self.members}

    @cached_property
    def _summary(self) -> pd.DataFrame:
        tables = self._mean_sharpes
        if self.study.history is not None:
            tables = {name: table.join(self._traded(name)) for name, table in tables.items()}
        return pd.concat(tables, names=["class", "strategy"])

    def _mean_sharpe(self, name: str, skipping: bool = False) -> pd.DataFrame:
        groups, settings = [self.classes[m] for m in self.members[name]], self.study.settings
        per_year, point, resampled = settings.periods_per_year / settings.horizon, [], []
        in_means = np.concatenate([group.in_means for group in groups])
        for strategy in self._strategies:
            gains = pd.concat([g.gains(strategy, skipping) for g in groups], axis=1, sort=True)
            # The dates of an asset that is left out must not be resampled either.
            gains = gains.loc[:, in_means].dropna(how="all") if in_means.any() else gains * np.nan
            point.append(pd.Series(sharpe_ratio(gains.to_numpy().T, per_year)).mean())
            # Every asset and strategy gets the same dates, which keeps their correlation.
            each = resampled_sharpe(gains.to_numpy().T, per_year, settings.horizon)
            resampled.append(pd.DataFrame(each).mean().to_numpy())
        table = pd.DataFrame({"mean_sharpe": point}, self._strategies)
        table[["mean_sharpe_low", "mean_sharpe_high"]] = _interval(np.array(resampled))
        table["model_lead"] = point[0] - table["mean_sharpe"]
        table[["model_lead_low", "model_lead_high"]] = _interval(resampled[0] - np.array(resampled))
        table.loc["model", ["model_lead", "model_lead_low", "model_lead_high"]] = np.nan
        return table

    def _traded(self, name: str) -> pd.DataFrame:
        trades, per_year = self._portfolios[name], self.study.settings.periods_per_year
        rows = [self.trading(name, strategy).statistics for strategy in trades]
        table = pd.DataFrame(rows, list(trades))[list(_PORTFOLIO_STATISTICS)]
        net = np.array([each["net"] for each in trades.values()])
        table[["sharpe_low", "sharpe_high"]] = _interval(resampled_sharpe(net, per_year))
        return table.add_prefix("portfolio_")


def by_classes(
    study: Study, shifted: Study | None, rule: TradingRule, places: Mapping[str, list[int]] | None
) -> PanelEvaluation:
    """One backtest, divided as `class_places` says."""
    if places is None:
        return PanelEvaluation({ALL: Group(study, shifted, rule)})
    groups = {
        name: Group(study.select(own), shifted and shifted.select(own), rule)
        for name, own in places.items()
    }
    return PanelEvaluation(groups)


def class_places(
    assets: pd.Index, classes: Mapping[Hashable, str] | None
) -> dict[str, list[int]] | None:
    """The positions of each class's assets."""
    if classes is None:
        return None
    places: dict[str, list[int]] = {}
    for place, asset in enumerate(assets):
        name = classes.get(asset) if isinstance(classes, Mapping | pd.Series) else None
        if not isinstance(name, str) or name in ("", OVERALL):
            raise InputError(
                f"classes gives {name!r} for the asset {asset!r}. Map every asset to the name of "
                f"its class, which may not be {OVERALL!r}."
            )
        places.setdefault(name, []).append(place)
    return places


def _table(array: xr.DataArray) -> pd.DataFrame:
    return pd.DataFrame(array.to_numpy(), array.indexes["time"], array.indexes["asset"])


def _interval(resampled: np.ndarray) -> np.ndarray:
    return pd.DataFrame(resampled.T).quantile([0.025, 0.975]).to_numpy().T


def _asset_table(group: Group) -> pd.DataFrame:
    study, returns = group.study, _table(group.study.returns)
    per_year = study.settings.periods_per_year / study.settings.horizon
    columns = {
        "periods": returns.count(),
        "in_means": group.in_means,
        "start": [column.first_valid_index() for _, column in returns.items()],
        "end": [column.last_valid_index() for _, column in returns.items()],
    }
    for prefix, each in (("sharpe", study), ("sharpe_shifted", group.shifted)):
        if each is not None:
            curve = each.metrics["sharpe"].isel(ridge=-1).mean("draw").to_numpy()
            columns |= {f"{prefix}_smallest": curve[0], f"{prefix}_largest": curve[-1]}
    columns["sharpe_always_long"] = study.market["sharpe"]
    if "trailing_mean" in group.forecasts:
        gains = group.gains("trailing_mean").to_numpy().T
        columns["sharpe_trailing_mean"] = sharpe_ratio(gains, per_year)
    columns["alpha_t_hac"] = study.headline["alpha_t_hac"]
    return pd.DataFrame({name: np.asarray(v) for name, v in columns.items()}, returns.columns)
