"""How far ahead to look, and how readily to trade, learnt from the past alone.

A few rules are followed on paper, each paying the real costs. At every date they are blended
according to how well they have done before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgeless.engine.portfolio.step import best_weights
from ridgeless.stats.stocks import GROSS_EXPOSURE
from ridgeless.studies.cross_section.portfolio.lasting import lasting_scores
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.scores import Period

# A rule is one value of each of these three.
# How much less each later period's score counts.
DECAYS = (0.0, 0.5, 0.8)
# The share of a trade's cost that one period's gain must cover. A longer holding repays the rest.
SHARES = (0.15, 0.4, 1.0)
# The score, in standard deviations, below which a stock is not worth holding.
CUTS = (0.0, 0.4, 0.8)

# Until there is a record, the scores are believed to earn this much a year, for this many years.
_PRIOR_RETURN, _PRIOR_YEARS = 0.12, 0.5
_LEAST_RETURN = 0.01
# A rule counts 1/e as much if its return, at equal risk, is lower by this share of the scores'.
_TOLERANCE = 0.02


class Pace(NamedTuple):
    """What one period's trading aims at, and how much costs hold it back."""

    scores: np.ndarray
    expected: float  # The return for one period of weights in proportion to the scores.
    share: float
    cut: float


def aims_of(periods: Sequence[Period], terms: Terms, centred: bool) -> list[np.ndarray]:
    """For each period, weights (decays, stocks) in proportion to the scores that last."""
    aims = []
    for period, lasting in zip(
        periods, lasting_scores(periods, terms, centred, DECAYS[1:]), strict=True
    ):
        scores = np.vstack([period.scores, lasting])
        if centred and scores.size:
            scores = (scores - scores.mean(1, keepdims=True)) * bool(np.ptp(period.scores))
        gross = np.abs(scores).sum(1, keepdims=True)
        aims.append(scores * GROSS_EXPOSURE / np.where(gross > 0, gross, 1))
    return aims


def weight_per_return(target: np.ndarray, expected: np.ndarray | float) -> np.ndarray:
    """How much weight (..., 1) a target gives a stock for each unit of its expected return.

    `expected` is what the target earns in a period, when scaled to the usual gross exposure.
    """
    gross = np.abs(target).sum(-1, keepdims=True)
    squares = np.vecdot(target, target)[..., None]
    return squares * GROSS_EXPOSURE / np.where(gross > 0, gross * expected, 1)


def stretched(aim: np.ndarray, cut: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """An aim, scaled so that its part beyond the cut has the usual gross exposure, and that cut."""
    sizes = np.abs(aim)
    level = cut * np.sqrt(np.mean(aim**2, axis=-1, keepdims=True))
    beyond = np.maximum(sizes - level, 0).sum(-1, keepdims=True)
    scale = GROSS_EXPOSURE / np.where(beyond > 0, beyond, np.inf)
    return aim * scale, level * scale


def learn_pace(
    periods: Sequence[Period], aims: Sequence[np.ndarray], terms: Terms, centred: bool
) -> list[Pace]:
    """The pace of each period, from the periods before it."""
    rules = _Rules(terms)
    paces = []
    for period, aim in zip(periods, aims, strict=True):
        if not len(period.stocks):
            paces.append(Pace(period.scores, 1.0, 0.0, 0.0))
            continue
        rows = terms.rows(period)
        # Scores that have not paid for their trades are still followed, so that they are tested.
        expected = np.maximum(rules.earned(), GROSS_EXPOSURE * np.median(terms.cost[rows]))
        blend = rules.blend()
        by_decay = blend.sum((1, 2))
        pace = Pace(
            scores=(by_decay[:, None] * aim).sum(0),
            expected=float(by_decay @ expected),
            share=float(blend.sum((0, 2)) @ SHARES),
            cut=float(blend.sum((0, 1)) @ CUTS),
        )
        paces.append(pace)
        if not np.isnan(period.returns).any():
            returns = period.returns - period.returns.mean() if centred else period.returns
            rules.follow(period.stocks, rows, aim, expected, returns)
    return paces


class _Rules:
    """The paper portfolios (decays, shares, cuts), and the sums of their records so far."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.per_year = terms.panel.periods_per_year
        shape = (len(DECAYS), len(SHARES), len(CUTS))
        self.stocks = np.empty(0, int)
        self.held = np.zeros((*shape, 0), np.float32)
        self.count = 0
        self.aim_gains = np.zeros(len(DECAYS))
        self.gains = np.zeros(shape)
        self.squared_gains = np.zeros(shape)
        self.costs = np.zeros(shape)
        self.overlaps = np.zeros(shape)  # With weights in proportion to the latest scores.
        self.squared_weights = np.zeros(shape)

    def earned(self) -> np.ndarray:
        """What each aim is believed to earn in a period."""
        total = _PRIOR_YEARS * _PRIOR_RETURN + self.aim_gains
        mean = total / (_PRIOR_YEARS * self.per_year + self.count)
        return np.maximum(mean, _LEAST_RETURN / self.per_year)

    def blend(self) -> np.ndarray:
        """The weight on each rule, by its return after costs for its risk.

        A short record is mostly luck. So it is mixed with what the rule would earn and risk if the
        scores were right and the stocks independent.
        """
        if self.count < 2:
            return np.full(self.gains.shape, 1 / self.gains.size)
        trust = self.count / (self.count + self.per_year)
        earned = self.earned()[0]
        gains = (trust * self.gains + (2 - trust) * earned * self.overlaps) / 2
        variance = self.squared_gains - self.gains**2 / self.count
        risk = trust * _relative_root(variance) + (1 - trust) * _relative_root(self.squared_weights)
        ratios = (gains - self.costs) / self.count / risk
        weights = np.exp((ratios - ratios.max()) / (_TOLERANCE * earned))
        return weights / weights.sum()

    def follow(
        self,
        stocks: np.ndarray,
        rows: np.ndarray,
        aim: np.ndarray,
        expected: np.ndarray,
        returns: np.ndarray,
    ) -> None:
        """Trade every rule for one period, and add the outcome to its record."""
        terms = self.terms
        cost, impact, borrow = np.array(
            [terms.cost[rows], terms.impact[rows], terms.borrow[rows]], np.float32
        )
        target, level = stretched(
            aim[:, None, None].astype(np.float32), np.array(CUTS, np.float32)[:, None]
        )
        scale = weight_per_return(target, expected.astype(np.float32)[:, None, None, None])
        charged = scale * np.array(SHARES, np.float32)[:, None, None]
        held = self._held_in(stocks)
        weights = best_weights(
            target, held, charged * cost, charged * impact, scale * borrow, level
        )
        # The cost of starting is paid once, and says nothing of a rule.
        trades = (weights - held) * (self.count > 0)
        self.costs += np.abs(trades) @ cost + trades**2 @ impact + np.maximum(-weights, 0) @ borrow
        gains = weights @ returns.astype(np.float32)
        self.gains += gains
        self.squared_gains += gains**2
        self.overlaps += weights @ np.float32(aim[0]) / ((aim[0] @ aim[0]) or 1)
        self.squared_weights += np.vecdot(weights, weights)
        self.aim_gains += aim @ returns
        self.count += 1
        self.stocks, self.held = stocks, weights * np.float32(1 + returns)

    def _held_in(self, stocks: np.ndarray) -> np.ndarray:
        """The rules' drifted weights in these stocks."""
        if not len(self.stocks):
            return np.zeros((*self.gains.shape, len(stocks)), np.float32)
        places = self.stocks.searchsorted(stocks).clip(max=len(self.stocks) - 1)
        return self.held.take(places, axis=-1) * (self.stocks[places] == stocks)


def _relative_root(squares: np.ndarray) -> np.ndarray:
    """Square roots, as multiples of the first rule's."""
    roots = np.sqrt(np.maximum(squares, 1e-20))
    return roots / roots.flat[0]
