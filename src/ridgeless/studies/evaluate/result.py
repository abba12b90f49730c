"""What an evaluation of one asset holds, whichever model is its headline."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ridgeless.data.periods import last_days
from ridgeless.errors import InputError
from ridgeless.stats.bootstrap import resampled_sharpe
from ridgeless.stats.trading import Trading, return_statistics
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.result import PathLike, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.studies.adaptive.result import AdaptiveStudy
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.compare.league import League
    from ridgeless.studies.evaluate.options import ComparisonOptions


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """One asset's forecasts, traded and compared. `evaluate` and `Study.evaluate` return it.

    The strategies are `model` (the headline), `real_time`, `linear`, `trailing_mean`,
    `historical_mean` and `buy_and_hold`. The adaptive model adds its `baseline`, and `rolling`,
    which is the paper's model. All but `buy_and_hold` are traded by `rule`.

    Attributes
    ----------
    study : Study or None
        The paper's rolling model. None if the adaptive model ran on data that do not allow it.
    rule : TradingRule
    linear : Study or None
        Ridge on the predictors themselves.
    other_gammas : mapping to Study
        The backtest at "auto" and at 2, where `study` is not that already.
    longer_window : Study or None
        The rolling model with a window five times as long, where the sample allows.
    candidates : tuple of Study
        The other gammas and windows that the real-time choice could pick.
    importance : pandas.DataFrame or None
        How much lower the rolling model's statistics are without each predictor. The adaptive
        model adds its own importance as the column `adaptive`, and orders the rows by it.
    by_predictor_count : pandas.DataFrame or None
        The rolling model's statistics with only the first few predictors.
    subset_draws, subset_size : int
        The draws and the features behind those two tables.
    checks : pandas.DataFrame or None
        The rows `market`, `momentum` and `shifted_predictors` of the rolling model's audit.
    comparisons : ComparisonOptions or None
        The further backtests that were asked for. None if it was made from a study alone.
    adaptive : AdaptiveStudy or None
        The adaptive model's forecasts, tests and explanations, if it is the headline.
    gamma_is_auto : bool
        Whether the rolling model's gamma was set from the data.

    Strategies
    ----------
    real_time
        The paper's model, at the size and ridge that have had the best Sharpe ratio so far.
    linear
        Ridge regression on the predictors themselves, on the rolling window.
    trailing_mean, historical_mean
        The mean scaled return of the window, and of all earlier rows.
    rolling
        The paper's model as a quick comparison. It has one draw unless `draws` is given, and a
        tenth of the features for weekly or daily data. It leaves out predictors that have gaps or
        cover less than half the sample.

    JSON keys
    ---------
    model, periods, start, end
        The headline model's name, the number of its forecasts, and their first and last period.
    headline, market
        Statistics of the forecasts and of holding, before costs, on scaled returns.
    net, strategies
        Statistics after costs, of the headline and of each strategy by name.
    adaptive
        The adaptive model's `p_values`, `statistics`, `weights` and `latest` forecast.
    importance, suspects
        Each predictor's importance, and the predictors that look like the future.
    rolling
        The statistics of the paper's model, if it is not the headline.
    gamma, other_gammas, longer_window, checks
        The rolling model's gamma, and its further backtests and checks.
    """

    study: Study | None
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
    comparisons: ComparisonOptions | None = None
    adaptive: AdaptiveStudy | None = None
    subset_size: float = 0
    _league: League | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def model(self) -> str:
        """The name of the headline model: "adaptive", "rolling", "forecasts" or any other."""

    @property
    @abstractmethod
    def forecasts(self) -> pd.DataFrame:
        """Each strategy's forecasts, in scaled units."""

    @property
    @abstractmethod
    def choices(self) -> pd.DataFrame:
        """The `gamma`, `window`, `size` and `ridge` that the real-time choice used each period."""

    @property
    @abstractmethod
    def strategies(self) -> dict[str, Trading]:
        """Each strategy's trades. `.trades` has its positions and returns by period."""

    def net_alpha_t(self, skipped: int = 0) -> float:
        """The Newey-West t(alpha) of the model after costs, if it trades `skipped` periods late."""
        return self._model_trading(skipped).statistics["alpha_t_hac"]

    @abstractmethod
    def plot(self, kind: str = "wealth", ax: Axes | None = None) -> Figure:
        """Draw "wealth", "drawdown", "position", "map", "importance" or "predictor_count"."""

    @property
    @abstractmethod
    def _summary(self) -> pd.DataFrame: ...

    @abstractmethod
    def _model_trading(self, skipped: int = 0) -> Trading: ...

    def _retrade(self, **changes: Any) -> pd.DataFrame:
        """The model's trades by period with other trading options, such as `cost_aware=False`."""
        return replace(self, rule=replace(self.rule, **changes))._model_trading().trades

    @property
    def returns(self) -> pd.Series:
        """The model's decimal excess returns after costs, on a `DatetimeIndex`."""
        net = self.strategies["model"].trades["net"].rename("model")
        return net.set_axis(last_days(net.index)) if isinstance(net.index, pd.PeriodIndex) else net

    def summary(self) -> pd.DataFrame:
        """A row for each strategy and rival: statistics after costs, intervals and forecast tests.

        Each row covers its own periods. `league` compares the rivals on common ones.

        Further columns
        ---------------
        gross_sharpe, turnover
            The Sharpe ratio before costs, and the multiple of capital that is traded in a year.
        break_even_cost
            The cost at which the mean return would be zero.
        max_drawdown
            The largest fall in compounded excess returns. Ruin is -1, and is final.
        sharpe_low, sharpe_high
            A 95% interval, from 2,000 circular block resamples with blocks of `n ** (1 / 3)`.
        sharpe_gain_low, sharpe_gain_high
            The same for the difference from buying and holding.
        r2_historical, clark_west_t
            The forecasts against the historical mean.
        """
        own = self._summary
        names = [name for name in self.rivals if name not in own.index]
        rows = [self.rivals[name].summary().loc[["model"]].set_axis([name]) for name in names]
        return pd.concat([own, *rows]).rename_axis(own.index.name)

    def by_decade(self) -> pd.DataFrame:
        """The model's statistics after costs in each calendar decade, beside holding's Sharpe."""
        net = self.strategies["model"].trades["net"]
        held = self.strategies["buy_and_hold"].trades["net"]
        per_year = self.strategies["model"].periods_per_year
        rows = {}
        for decade, gains in net.groupby(net.index.year // 10 * 10):
            asset = self.strategies["model"].trades["asset"][gains.index]
            rows[decade] = {
                "periods": len(gains),
                **return_statistics(gains, asset, per_year),
                "buy_and_hold": return_statistics(held[gains.index], asset, per_year)["sharpe"],
            }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("decade")

    def save(self, path: PathLike) -> Path:
        """Write `study` as netCDF, for `ridgeless.load`. `write` also keeps the other models.

        For your own model or forecasts it writes only a `TrackRecord`: the returns and forecasts,
        which have a `summary` and go into `ridgeless.compare`, with no verdict, report or audit.
        """
        record = self._track_record() if self.study is None and self.adaptive is None else None
        if record is not None:
            return record.save(path)
        if self.study is None:
            raise InputError("These data allow no rolling study. Call adaptive.save or write.")
        return self.study.save(path)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.verdict}>"


def strategy_statistics(strategies: Mapping[str, Trading]) -> pd.DataFrame:
    """The statistics and 95% intervals of strategies on the same dates, `buy_and_hold` last."""
    rows = {name: trading.statistics for name, trading in strategies.items()}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("strategy")
    net = np.array([trading.trades["net"] for trading in strategies.values()])
    sharpe = resampled_sharpe(net, strategies["buy_and_hold"].periods_per_year)
    for name, values in (("sharpe", sharpe), ("sharpe_gain", sharpe - sharpe[-1])):
        table[[f"{name}_low", f"{name}_high"]] = np.quantile(values, [0.025, 0.975], axis=1).T
    # Holding has no alpha on itself; what is left is the cost of its first purchase.
    relative = ["alpha", "information_ratio", "alpha_t", "alpha_t_hac", "break_even_cost"]
    table.loc["buy_and_hold", [*relative, "sharpe_gain_low", "sharpe_gain_high"]] = np.nan
    return table
