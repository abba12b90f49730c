"""A backtest of one asset as positions after costs, beside simpler rules on the same dates."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ridgeless.data.periods import last_days
from ridgeless.stats.bootstrap import resampled_sharpe
from ridgeless.stats.selection import best_so_far
from ridgeless.stats.statistics import against_benchmark
from ridgeless.stats.trading import Trading, positions, return_statistics, trade
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.stats.trailing import delayed
from ridgeless.studies.backtest.decision import decide
from ridgeless.studies.backtest.result import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

YEARS_BEFORE_CHOOSING = 3


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What `ridgeless.evaluate` and `Study.evaluate` return.

    The strategies are `model` (the headline), `real_time`, `linear`, `trailing_mean`,
    `historical_mean` and `buy_and_hold`. All but the last are traded by `rule`.

    Attributes
    ----------
    study : Study
    rule : TradingRule
    linear : Study or None
        Ridge on the predictors themselves.
    other_gammas : mapping to Study
        The backtest at "auto" and at 2, where `study` is not that already.
    longer_window : Study or None
        The headline cell with a window five times as long, where the sample allows.
    candidates : tuple of Study
        The other gammas and windows that the real-time choice could pick.
    importance : pandas.DataFrame or None
        How much lower the headline's statistics are without each predictor.
    by_predictor_count : pandas.DataFrame or None
        The headline's statistics with only the first few predictors.
    subset_draws : int
        The draws behind those two tables.
    checks : pandas.DataFrame or None
        The rows `market`, `momentum` and `shifted_predictors` of `ridgeless.audit(...).tests`.
    """

    study: Study
    rule: TradingRule = field(default_factory=TradingRule)
    linear: Study | None = None
    gamma_is_auto: bool = False
    other_gammas: Mapping[str | float, Study] = field(default_factory=dict)
    candidates: tuple[Study, ...] = ()
    importance: pd.DataFrame | None = None
    by_predictor_count: pd.DataFrame | None = None
    subset_draws: int = 0
    checks: pd.DataFrame | None = None
    longer_window: Study | None = None

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Each strategy's forecasts, in scaled units."""
        columns = {"model": self.study.forecasts.values[:, -1, -1]}
        _, grid, chosen = self._selection
        columns["real_time"] = grid[chosen, np.arange(len(chosen))]
        if self.linear is not None:
            columns["linear"] = self.linear.forecasts.values[:, -1, -1]
        means = self._history[["trailing_mean", "historical_mean"]]
        return pd.DataFrame(columns | dict(means.items()), means.index)

    @property
    def choices(self) -> pd.DataFrame:
        """The `gamma`, `window`, `size` and `ridge` that the real-time choice used each period."""
        cells, _, chosen = self._selection
        return cells.iloc[chosen].set_axis(self._history.index)

    @cached_property
    def strategies(self) -> dict[str, Trading]:
        """Each strategy's trades. `.trades` has its positions and returns by period."""
        held = {name: self._positions(column.values) for name, column in self.forecasts.items()}
        # Cells differ in scale by orders of magnitude, so each is sized by its own past.
        _, grid, chosen = self._selection
        for cell in np.unique(chosen):
            held["real_time"][chosen == cell] = self._positions(grid[cell])[chosen == cell]
        held["buy_and_hold"] = np.ones(len(chosen))
        returns, per_year = self._history["period_return"], self.study.settings.periods_per_year
        return {name: trade(held[name], returns, per_year, self.rule.cost) for name in held}

    @property
    def returns(self) -> pd.Series:
        """The model's decimal excess returns after costs, on a `DatetimeIndex`."""
        net = self.strategies["model"].trades["net"].rename("model")
        is_periods = isinstance(net.index, pd.PeriodIndex)
        return net.set_axis(last_days(net.index) if is_periods else net.index)

    def net_alpha_t(self, skipped: int = 0) -> float:
        """The Newey-West t(alpha) of the model after costs, if it trades `skipped` periods late."""
        held = self._positions(delayed(self.forecasts["model"].to_numpy(), skipped))
        returns, per_year = self._history["period_return"], self.study.settings.periods_per_year
        return trade(held, returns, per_year, self.rule.cost).statistics["alpha_t_hac"]

    def summary(self) -> pd.DataFrame:
        """A row for each strategy: statistics after costs, 95% intervals and forecast tests."""
        return self._summary.copy()

    def by_decade(self) -> pd.DataFrame:
        """The model's statistics after costs in each calendar decade, beside holding's Sharpe."""
        net, held = (self.strategies[name].trades["net"] for name in ("model", "buy_and_hold"))
        per_year, rows = self.study.settings.periods_per_year, {}
        for decade, gains in net.groupby(net.index.year // 10 * 10):
            asset = self._history["period_return"][gains.index]
            rows[decade] = {
                "periods": len(gains),
                **return_statistics(gains, asset, per_year),
                "buy_and_hold": return_statistics(held[gains.index], asset, per_year)["sharpe"],
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("decade")

    @property
    def has_evidence(self) -> bool:
        """Whether `verdict` claims evidence."""
        return decide(self.study, self.longer_window).claim.is_evidence

    @property
    def verdict(self) -> str:
        """The report's first paragraph."""
        from ridgeless.studies.evaluate.report.verdict import verdict

        finding = verdict(self.study, self)
        return f"{finding.claim} {finding.evidence}"

    def plot(self, kind: str = "wealth", ax: "Axes | None" = None) -> "Figure":
        """Draw "wealth", "drawdown", "position", "map", "importance" or "predictor_count"."""
        from ridgeless.studies.evaluate.report.page import plot_evaluation

        return plot_evaluation(self, kind, ax)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write a self-contained HTML report."""
        from ridgeless.studies.evaluate.report.page import write_report

        return write_report(self.study, self, path)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.verdict}>"

    def _repr_html_(self) -> str:
        from ridgeless.studies.evaluate.report.page import notebook_html

        return notebook_html(
            self.verdict, (self if self.study.is_tradable else self.study).summary()
        )

    @cached_property
    def _history(self) -> pd.DataFrame:
        assert self.study.history is not None
        return self.study.history.to_pandas()

    def _positions(self, forecasts: np.ndarray) -> np.ndarray:
        settings, volatility = self.study.settings, self._history["volatility"].to_numpy()
        per_year = settings.periods_per_year
        return positions(forecasts, volatility, per_year, self.rule, settings.horizon)

    @cached_property
    def _selection(self) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """Every cell's settings, its forecasts (cells, time), and the cell chosen each period."""
        settings, periods = self.study.settings, len(self._history)
        studies = (*self.candidates, self.study)  # The headline is then the last cell.
        cells = pd.DataFrame(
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
        chosen = np.full(periods, len(grid) - 1)
        least = YEARS_BEFORE_CHOOSING * settings.periods_per_year
        chosen[start:] = best_so_far(gains, settings.gap + 1, least, fallback=len(grid) - 1)
        return cells, grid, chosen

    @cached_property
    def _summary(self) -> pd.DataFrame:
        settings, realised = self.study.settings, self.study.returns.values
        rows = {name: trading.statistics for name, trading in self.strategies.items()}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")
        net = np.array([trading.trades["net"] for trading in self.strategies.values()])
        sharpe = resampled_sharpe(net, settings.periods_per_year)
        for name, values in (("sharpe", sharpe), ("sharpe_gain", sharpe - sharpe[-1])):
            table[[f"{name}_low", f"{name}_high"]] = np.quantile(values, [0.025, 0.975], axis=1).T
        # Holding has no alpha on itself; what is left is the cost of its first purchase.
        relative = ["alpha", "information_ratio", "alpha_t", "alpha_t_hac", "break_even_cost"]
        table.loc["buy_and_hold", [*relative, "sharpe_gain_low", "sharpe_gain_high"]] = np.nan
        mean = self.forecasts["historical_mean"].to_numpy()
        tests = {
            name: against_benchmark(forecasts.to_numpy(), mean, realised, settings.horizon)
            for name, forecasts in self.forecasts.drop(columns="historical_mean").items()
        }
        return table.join(pd.DataFrame.from_dict(tests, orient="index"))
