"""A table of forecasts as positions after costs, beside its baseline and the paper's model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ridgeless.stats.market import Market
from ridgeless.stats.statistics import hac_alpha_t
from ridgeless.stats.trading import Trading, risk_positions, trade
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.evaluate.headline import Headline
from ridgeless.studies.evaluate.result import Evaluation, strategy_statistics
from ridgeless.studies.evaluate.rolling import RollingEvaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page, Saveable
    from ridgeless.report.tables import Table
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.recipe import Recipe

_COLUMNS = {"model": "expected_return", "baseline": "baseline"}
# The strategies of the paper's model, under their names here.
_FROM_ROLLING = {
    "model": "rolling",
    "real_time": "real_time",
    "linear": "linear",
    "trailing_mean": "trailing_mean",
    "historical_mean": "historical_mean",
}


@dataclass(frozen=True, repr=False, eq=False)
class TradedForecasts(Evaluation):
    """An `Evaluation` whose headline is a table of forecasts with a baseline and a deviation.

    Attributes
    ----------
    headline : Headline
    rolling : RollingEvaluation or None
        The paper's model on the same data, which supplies `study` and its comparisons.
    why_no_rolling : str
        The reason, if that is None.
    recipe : Recipe
    """

    headline: Headline = field(kw_only=True)
    rolling: RollingEvaluation | None = field(kw_only=True)
    why_no_rolling: str = field(default="", kw_only=True)
    recipe: Recipe = field(kw_only=True)

    @classmethod
    def of(
        cls,
        headline: Headline,
        rule: TradingRule,
        recipe: Recipe,
        rolling: RollingEvaluation | None,
    ) -> TradedForecasts:
        """Trade a headline by a rule, and take the other members from the paper's model."""
        if rolling is None:
            return cls(None, rule, headline=headline, rolling=None, recipe=recipe)
        members = {each.name: getattr(rolling, each.name) for each in fields(rolling)}
        return cls(**members, headline=headline, rolling=rolling, recipe=recipe)

    @property
    def model(self) -> str:
        """The name of the headline model."""
        return self.headline.name

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each strategy's forecasts, in scaled units. The rolling models' start later."""
        own = pd.DataFrame({name: self.headline.scaled(key) for name, key in _COLUMNS.items()})
        if self.rolling is None:
            return own
        return own.join(self.rolling.forecasts.rename(columns=_FROM_ROLLING))

    @property
    def choices(self) -> pd.DataFrame:
        """The `gamma`, `window`, `size` and `ridge` that the real-time choice used each period."""
        if self.rolling is None:
            return pd.DataFrame(columns=["gamma", "window", "size", "ridge"])
        return self.rolling.choices

    @cached_property
    def strategies(self) -> dict[str, Trading]:
        """Each strategy's trades. `.trades` has its positions and returns by period."""
        own = {name: self._traded(column) for name, column in _COLUMNS.items()}
        if self.rolling is not None:
            own |= {new: self.rolling.strategies[old] for old, new in _FROM_ROLLING.items()}
        return own | {"buy_and_hold": self._trade(np.ones(len(self.headline.table)))}

    def _model_trading(self, skipped: int = 0) -> Trading:
        return self._traded("expected_return", skipped)

    def gain_t(self, with_costs: bool = True, skipped: int = 0) -> float:
        """The t(alpha) against both the baseline and holding, with the costs or with none."""
        free = replace(self.rule, cost=0.0, borrow_fee=0.0, traded_value=None)
        other = self if with_costs else replace(self, rule=free)
        model = other._traded("expected_return", skipped).trades
        baseline = other._traded("baseline", skipped).trades
        if model["position"].equals(baseline["position"]):
            return 0.0
        series = (model["net"], baseline["net"], model["asset"])
        return float(hac_alpha_t(*(each.to_numpy() for each in series)))

    @property
    def has_evidence(self) -> bool:
        """Whether `verdict` claims evidence."""
        return self.headline.claim.is_evidence

    @property
    def verdict(self) -> str:
        """The report's first paragraph."""
        from ridgeless.studies.evaluate.report.traded_findings import verdict

        return str(verdict(self))

    def plot(self, kind: str = "wealth", ax: Axes | None = None) -> Figure:
        """Draw "wealth", "drawdown", "position", "map", "importance" or "predictor_count"."""
        from ridgeless.studies.evaluate.report.traded_page import plot

        return plot(self, kind, ax)

    def _findings(self) -> Sequence[Finding]:
        from ridgeless.studies.evaluate.report.traded_findings import findings

        return findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.evaluate.report.traded_page import page

        return page(self)

    def _main_tables(self) -> Sequence[Table]:
        from ridgeless.studies.evaluate.report.trading import strategy_table

        return [strategy_table(self)]

    def _track_record(self) -> TrackRecord:
        from ridgeless.studies.compare.records import of_traded

        return of_traded(self)

    def _recipe(self) -> Recipe:
        return self.recipe

    def _saved_studies(self) -> Mapping[str, Saveable | None]:
        rolling = {} if self.rolling is None else self.rolling._saved_studies()
        return {**self.headline.saved(), **rolling}

    def _json(self) -> Mapping[str, object]:
        time = self.headline.table.index
        headline, market = self.headline.statistics()
        rolling = {} if self.rolling is None else self.rolling._json()
        return {
            "model": self.model,
            **self.headline.json(),
            "periods": len(time),
            "start": time[0],
            "end": time[-1],
            "headline": headline,
            "net": self._summary.loc["model"],
            "market": market,
            "strategies": self._summary.to_dict("index"),
            "rolling": rolling.get("headline"),
            "gamma": rolling.get("gamma"),
            "other_gammas": rolling.get("other_gammas", []),
            "longer_window": rolling.get("longer_window"),
            "importance": None if self.importance is None else self.importance.to_dict("index"),
            "checks": rolling.get("checks"),
            "suspects": self.headline.suspects,
        }

    def _traded(self, column: str, skipped: int = 0) -> Trading:
        headline = self.headline
        table = headline.table.shift(skipped)
        expected, deviation = table[[column, "deviation"]].to_numpy().T
        per_year = headline.periods_per_year
        horizon = headline.timing.horizon
        held = risk_positions(expected, deviation, per_year, self.rule, horizon, self._market)
        return self._trade(held)

    def _trade(self, position: np.ndarray) -> Trading:
        returns = self.headline.returns.loc[self.headline.table.index]
        return trade(position, returns, self.headline.periods_per_year, self._market)

    @cached_property
    def _market(self) -> Market:
        headline = self.headline
        returns = headline.returns.loc[headline.table.index].to_frame("the asset")
        lag = headline.timing.execution_lag
        return Market.of(self.rule, returns, headline.periods_per_year, lag)[:, 0]

    @cached_property
    def _summary(self) -> pd.DataFrame:
        own = {name: self.strategies[name] for name in (*_COLUMNS, "buy_and_hold")}
        tests = {name: self.headline.against_historical_mean(key) for name, key in _COLUMNS.items()}
        table = strategy_statistics(own).join(pd.DataFrame.from_dict(tests, orient="index"))
        if self.rolling is not None:
            others = self.rolling.summary().drop("buy_and_hold").rename(_FROM_ROLLING)
            table = pd.concat([table, others]).loc[list(self.strategies)]
        return table.assign(periods=[len(each.trades) for each in self.strategies.values()])
