"""Following scores through time, within the limits and with or without regard to costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ridgeless.studies.cross_section.portfolio.accounts import Accounts, Opening
from ridgeless.studies.cross_section.portfolio.limits import Choice
from ridgeless.studies.cross_section.portfolio.options import Limits, PortfolioOptions
from ridgeless.studies.cross_section.portfolio.pace import (
    Pace,
    aims_of,
    learn_pace,
    stretched,
    weight_per_return,
)
from ridgeless.studies.cross_section.portfolio.targets import LimitedStrategy, eligible
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.scores import Period
from ridgeless.studies.cross_section.trading import Strategy


class Positions(NamedTuple):
    """One period's weights: in its own stocks, in their order, and then in any halted others."""

    stocks: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Portfolio:
    """The positions of every tested period, and the series of those that have returns."""

    positions: list[Positions]
    series: dict[str, np.ndarray]
    held: np.ndarray  # By stock: the drifted weights from which the last period's trades started.
    opening: Opening  # The last period's.


@dataclass(frozen=True, eq=False)
class Manager:
    """Turns one model's scores into portfolios."""

    periods: list[Period]
    terms: Terms
    strategy: Strategy
    options: PortfolioOptions
    # What is really held before the last period, as `Accounts.take_over` takes it. The earlier
    # periods then teach the pace, and are not traded.
    holdings: np.ndarray | None = None

    @cached_property
    def eligible(self) -> list[Period]:
        """The periods, each with the stocks that may be held and their neutralised scores."""
        return [eligible(period, self.terms, self.strategy.centred) for period in self.periods]

    def blind(self) -> Portfolio:
        """The portfolio that pays the costs, and takes no notice of them."""
        return self._follow(self._limited.weights(self.eligible), None, self.terms)

    def aware(self, size: float = 1.0) -> Portfolio:
        """The portfolio that allows for costs, with `size` times the capital."""
        terms = self.terms if size == 1 else replace(self.terms, impact=self.terms.impact * size)
        paces = learn_pace(self.eligible, self._aims, terms, self.strategy.centred)
        aimed = [
            period._replace(scores=pace.scores)
            for period, pace in zip(self.eligible, paces, strict=True)
        ]
        targets = replace(self._limited, by_decile=False).weights(aimed)
        if not (self.options.long_only or self.options.max_names):
            # The limit on gross exposure then leaves out the stocks within the cut.
            targets = [
                stretched(target, pace.cut)[0] if len(target) else target
                for target, pace in zip(targets, paces, strict=True)
            ]
        return self._follow(targets, paces, terms)

    @cached_property
    def _aims(self) -> list[np.ndarray]:
        return aims_of(self.eligible, self.terms, self.strategy.centred)

    @property
    def _limited(self) -> LimitedStrategy:
        limits: dict[str, Any] = {
            "long_only": self.options.long_only,
            "max_names": self.options.max_names,
        }
        return LimitedStrategy(**vars(self.strategy), **limits)

    def _follow(
        self, targets: Sequence[np.ndarray], paces: Sequence[Pace] | None, terms: Terms
    ) -> Portfolio:
        limits = self.options.part(Limits)
        centred = self.strategy.centred
        accounts = Accounts(terms, limits.long_only)
        positions = []
        for place, period in enumerate(self.periods):
            opening = accounts.open(period)
            if self.holdings is not None:
                if period is not self.periods[-1]:
                    continue
                opening = accounts.take_over(period, self.holdings)
            held = accounts.held
            wanted = targets[place]
            target = np.zeros(len(opening.stocks))
            target[period.stocks.searchsorted(self.eligible[place].stocks)] = wanted
            trade_scale = fee_scale = 0.0
            if paces is not None and len(wanted):
                spread = wanted - wanted.mean() if limits.long_only else wanted
                fee_scale = float(weight_per_return(spread, paces[place].expected)[0])
                trade_scale = fee_scale * paces[place].share
            choice = Choice(opening, terms, centred, target, trade_scale, fee_scale)
            weights = choice.weights(limits, terms.panel.return_periods[terms.first + period.time])
            positions.append(Positions(opening.stocks, weights))
            if terms.first + period.time < terms.panel.realised:
                accounts.close(period, opening, weights)
        series = {name: np.array(values) for name, values in accounts.record.items()}
        return Portfolio(positions, series, held, opening)
