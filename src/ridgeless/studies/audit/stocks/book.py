"""A cross section's scores, traded again on paper: before costs, and without limits on weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.stats.statistics import LEVEL
from ridgeless.studies.audit.case import Skip
from ridgeless.studies.audit.inference import alpha_p, information_ratio
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.cross_section.paper import paper_periods
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.scores import Period, with_earlier_scores
from ridgeless.studies.cross_section.trading import Strategy, earnings, market_returns
from ridgeless.studies.cross_section.verdict import echo_of, guarded_alpha


@dataclass(frozen=True, eq=False)
class Book:
    """The portfolio of some periods' scores, beside equal weights in the same stocks."""

    periods: list[Period]
    strategy: Strategy
    per_year: float

    @cached_property
    def weights(self) -> list[np.ndarray]:
        return self.strategy.weights(self.periods)

    @cached_property
    def gains(self) -> np.ndarray:
        return earnings(self.periods, self.weights)

    @cached_property
    def market(self) -> np.ndarray:
        return market_returns(self.periods)

    def alpha(self, *others: np.ndarray) -> tuple[float, float]:
        """The yearly alpha over the market and any other returns, and its t-statistic."""
        found = guarded_alpha("alpha", self.gains, [self.market, *others], self.per_year)
        return found["alpha"], float(np.nan_to_num(found["alpha_t"]))

    def information_ratio(self, *others: np.ndarray) -> float:
        ratio = information_ratio(self.gains, self.per_year, self.market, *others)
        return float(np.nan_to_num(ratio))


@dataclass(frozen=True, eq=False)
class StockCase:
    """The cross section under audit."""

    result: CrossSection
    factors: object  # A table or a path, if the user gave any.
    shuffles: int
    seed: int

    @property
    def paper(self) -> xr.Dataset:
        if self.result.paper is None:
            raise Skip("An earlier release saved this result without its scores. Run it again.")
        return self.result.paper

    @cached_property
    def book(self) -> Book:
        return self.trade(paper_periods(self.paper))

    @property
    def portfolio(self) -> str:
        """What a sentence calls `book`, which may not be the portfolio that the result holds."""
        limits = self.result.portfolio
        if limits.long_only or limits.max_weight or limits.max_names or limits.max_turnover:
            return "the cost-blind long-short portfolio without your caps"
        return "the cost-blind portfolio" if self.result.is_cost_aware else "the portfolio"

    @property
    def time(self) -> pd.PeriodIndex:
        """The periods of `book`."""
        return self.paper.indexes["time"][[period.time for period in self.book.periods]]

    @property
    def skipped(self) -> int:
        """The further periods that trades must wait, because returns are smoothed or bounce."""
        return max(echo_of(self.result.headline).periods - self.result.settings.execution_lag, 0)

    @property
    def is_artefact(self) -> bool:
        """Whether the alpha is gone once trades wait for smoothing or a bounce to pass."""
        if not self.skipped:
            return False
        return alpha_p(self.book.alpha()[1]) <= LEVEL < alpha_p(self.late(self.skipped).alpha()[1])

    def require_testable(self) -> None:
        """Raise `Skip` if no test can run."""
        if not np.ptp(self.book.gains):
            raise Skip("The portfolio's return is the same in every period.")
        if len(self.book.periods) < FEWEST_FORECASTS:
            raise Skip(
                f"The tests need {FEWEST_FORECASTS} returns that do not overlap, and there are "
                f"{len(self.book.periods)}. Supply more data."
            )

    def late(self, delay: int) -> Book:
        """The same scores, traded this many periods later."""
        return self.trade(with_earlier_scores(self.book.periods, delay)) if delay else self.book

    def trade(self, periods: list[Period]) -> Book:
        """The result's own rule, on these periods."""
        if len(periods) < 2:
            raise Skip("Too few periods have stocks to trade.")
        settings = self.result.settings
        strategy = Strategy(
            by_decile=settings.method == "pooled",
            centred=bool(self.paper["is_centred"]),
            cost=0.0,
            keeps_leverage=settings.keeps_leverage,
            horizon=settings.horizon // settings.span,
        )
        return Book(periods, strategy, settings.periods_per_year / settings.span)
