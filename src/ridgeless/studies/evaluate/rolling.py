"""A rolling backtest of one asset as positions after costs, beside simpler rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ridgeless.stats.market import Market
from ridgeless.stats.selection import YEARS_BEFORE_CHOOSING, best_so_far
from ridgeless.stats.statistics import against_benchmark
from ridgeless.stats.trading import Trading, positions, trade
from ridgeless.stats.trailing import delayed
from ridgeless.studies.backtest.decision import decide
from ridgeless.studies.backtest.origin import timing_recipe
from ridgeless.studies.evaluate.result import Evaluation, strategy_statistics

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.recipe import Recipe

_GAMMA_FILES: dict[str | float, str] = {"auto": "gamma_auto", 2: "gamma_2"}


class _Selection(NamedTuple):
    """The models that the real-time choice could pick, and its picks."""

    models: pd.DataFrame  # Each one's gamma, window, size and ridge. The headline is last.
    forecasts: np.ndarray  # (models, time)
    chosen: np.ndarray  # For each period, a row of the other two.


@dataclass(frozen=True, repr=False, eq=False)
class RollingEvaluation(Evaluation):
    """An `Evaluation` whose headline is the paper's rolling model."""

    study: Study

    @property
    def model(self) -> str:
        """The name of the headline model."""
        return "rolling"

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each strategy's forecasts, in scaled units."""
        columns = {"model": self.study.forecasts.values[:, -1, -1]}
        chosen = self._selection.chosen
        columns["real_time"] = self._selection.forecasts[chosen, np.arange(len(chosen))]
        if self.linear is not None:
            columns["linear"] = self.linear.forecasts.values[:, -1, -1]
        means = self._history[["trailing_mean", "historical_mean"]]
        return pd.DataFrame(columns | dict(means.items()), means.index)

    @property
    def choices(self) -> pd.DataFrame:
        """The `gamma`, `window`, `size` and `ridge` that the real-time choice used each period."""
        return self._selection.models.iloc[self._selection.chosen].set_axis(self._history.index)

    @cached_property
    def strategies(self) -> dict[str, Trading]:
        """Each strategy's trades. `.trades` has its positions and returns by period."""
        held = {name: self._positions(column.to_numpy()) for name, column in self.forecasts.items()}
        # Models differ in scale by orders of magnitude, so each is sized by its own past.
        for model in np.unique(self._selection.chosen):
            when = self._selection.chosen == model
            held["real_time"][when] = self._positions(self._selection.forecasts[model])[when]
        held["buy_and_hold"] = np.ones(len(self._history))
        return {name: self._trade(position) for name, position in held.items()}

    def _model_trading(self, skipped: int = 0) -> Trading:
        held = self._positions(delayed(self.forecasts["model"].to_numpy(), skipped))
        return self._trade(held)

    @property
    def has_evidence(self) -> bool:
        """Whether `verdict` claims evidence."""
        return decide(self.study, self.longer_window).claim.is_evidence

    @property
    def verdict(self) -> str:
        """The report's first paragraph."""
        from ridgeless.studies.evaluate.report.verdict import verdict

        # The other findings would cost a bootstrap and the drawing libraries.
        return str(verdict(self.study, self))

    def plot(self, kind: str = "wealth", ax: Axes | None = None) -> Figure:
        """Draw "wealth", "drawdown", "position", "map", "importance" or "predictor_count"."""
        from ridgeless.studies.evaluate.report.page import plot_evaluation

        return plot_evaluation(self, kind, ax)

    def _findings(self) -> Sequence[Finding]:
        from ridgeless.studies.evaluate.report.page import backtest_findings

        return backtest_findings(self.study, self)

    def _page(self) -> Page:
        from ridgeless.studies.evaluate.report.page import backtest_page

        return backtest_page(self.study, self)

    def _main_tables(self) -> Sequence[Table]:
        from ridgeless.studies.evaluate.report.page import main_tables

        return main_tables(self)

    def _track_record(self) -> TrackRecord:
        from ridgeless.studies.compare.records import of_rolling

        return of_rolling(self)

    def _recipe(self) -> Recipe:
        groups = [self.rule] if self.comparisons is None else [self.rule, self.comparisons]
        return timing_recipe("backtest", self.study.origin, self.study.settings, *groups)

    def _saved_studies(self) -> Mapping[str, Study | None]:
        studies = {_GAMMA_FILES[gamma]: study for gamma, study in self.other_gammas.items()}
        return {
            **studies,
            "study": self.study,
            "linear": self.linear,
            "longer_window": self.longer_window,
        }

    def _json(self) -> Mapping[str, object]:
        study = self.study
        time = study.forecasts.indexes["time"]
        longer = None
        if self.longer_window is not None:
            longer = {"window": self.longer_window.settings.window, **_headline(self.longer_window)}
        return {
            "model": self.model,
            "adaptive": None,
            "periods": len(time),
            "start": time[0],
            "end": time[-1],
            "headline": _headline(study),
            "net": self._summary.loc["model"],
            "market": study.market.to_pandas(),
            "strategies": self._summary.to_dict("index"),
            "gamma": study.settings.gamma,
            "other_gammas": [
                {"gamma": other.settings.gamma, **_headline(other)}
                for other in self.other_gammas.values()
            ],
            "longer_window": longer,
            "importance": None if self.importance is None else self.importance.to_dict("index"),
            "checks": None if self.checks is None else self.checks.to_dict("index"),
            "suspects": study.suspects,
        }

    @cached_property
    def _history(self) -> pd.DataFrame:
        assert self.study.history is not None
        return self.study.history.to_pandas()

    def _positions(self, forecasts: np.ndarray) -> np.ndarray:
        settings = self.study.settings
        volatility = self._history["volatility"].to_numpy()
        per_year = settings.periods_per_year
        return positions(forecasts, volatility, per_year, self.rule, settings.horizon, self._market)

    def _trade(self, position: np.ndarray) -> Trading:
        per_year = self.study.settings.periods_per_year
        return trade(position, self._history["period_return"], per_year, self._market)

    @cached_property
    def _market(self) -> Market:
        settings = self.study.settings
        returns = self._history[["period_return"]].set_axis(["the asset"], axis=1)
        return Market.of(self.rule, returns, settings.periods_per_year, settings.execution_lag)[
            :, 0
        ]

    @cached_property
    def _selection(self) -> _Selection:
        settings = self.study.settings
        periods = len(self._history)
        studies = (*self.candidates, self.study)
        models = pd.DataFrame(
            [
                {"gamma": s.gamma, "window": s.window, "size": size, "ridge": ridge}
                for s in (study.settings for study in studies)
                for size in s.sizes
                for ridge in s.ridge
            ]
        )
        # All studies end together. They are judged from the date when the last of them begins.
        parts = [s.forecasts.values.reshape(len(s.returns), -1)[-periods:].T for s in studies]
        start = periods - min(part.shape[1] for part in parts)
        grid = np.vstack([np.pad(part, [(0, 0), (periods - part.shape[1], 0)]) for part in parts])
        gains = (grid * self.study.returns.values)[:, start:]
        headline = len(grid) - 1
        chosen = np.full(periods, headline)
        least = YEARS_BEFORE_CHOOSING * settings.periods_per_year
        chosen[start:] = best_so_far(gains, settings.gap + 1, least, fallback=headline)
        return _Selection(models, grid, chosen)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        settings = self.study.settings
        realised = self.study.returns.values
        table = strategy_statistics(self.strategies)
        mean = self.forecasts["historical_mean"].to_numpy()
        tests = {
            name: against_benchmark(forecasts.to_numpy(), mean, realised, settings.horizon)
            for name, forecasts in self.forecasts.drop(columns="historical_mean").items()
        }
        return table.join(pd.DataFrame.from_dict(tests, orient="index"))


def _headline(study: Study) -> dict[str, float]:
    """The statistics of a study's largest size and ridge."""
    return {str(name): float(value) for name, value in study.headline.data_vars.items()}
