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

# How much less each later period's score counts.
DECAYS = (0.0, 0.5, 0.8)
# The share of a trade's cost that one period's gain must cover. A longer holding repays the rest.
SHARES = (0.1, 0.25, 0.5, 1.0)
# Until there is a record, the scores are believed to earn this much a year, for this many years.
_PRIOR_RETURN, _PRIOR_YEARS = 0.12, 0.5
# A rule counts 1/e as much if its Sharpe ratio is lower by this share of the best before costs.
_TOLERANCE = 0.02
_REALISED = 0.5


class Pace(NamedTuple):
    """What one period's trading aims at, and how much costs hold it back."""

    scores: np.ndarray
    expected: float  # The return for one period of weights in proportion to the scores.
    share: float  # Of a trade's cost, as in `SHARES`.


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
    squares = (target**2).sum(-1, keepdims=True)
    return squares * GROSS_EXPOSURE / np.where(gross > 0, gross * expected, 1)


def learn_pace(
    periods: Sequence[Period], aims: Sequence[np.ndarray], terms: Terms, centred: bool
) -> list[Pace]:
    """The pace of each period, from the periods before it."""
    rules = _Rules(terms)
    paces = []
    for period, aim in zip(periods, aims, strict=True):
        if not len(period.stocks):
            paces.append(Pace(period.scores, 1.0, 0.0))
            continue
        rows = terms.rows(period)
        blend = rules.blend()
        expected = rules.expected(rows)
        by_decay = blend.sum(1)
        share = float(blend.sum(0) @ SHARES)
        paces.append(Pace((by_decay[:, None] * aim).sum(0), float(by_decay @ expected), share))
        if not np.isnan(period.returns).any():
            returns = period.returns - period.returns.mean() if centred else period.returns
            rules.follow(period.stocks, rows, aim, expected, returns)
    return paces


class _Rules:
    """The paper portfolios (decays, shares), and their records so far."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        shape = (len(DECAYS), len(SHARES))
        self.held = np.zeros((*shape, len(terms.panel.stock_names)))
        self.stocks = np.empty(0, int)
        self.count = 0
        self.aim_returns = np.zeros(len(DECAYS))
        self.gains = np.zeros(shape)
        self.squares = np.zeros(shape)
        self.costs = np.zeros(shape)
        self.likeness = np.zeros(shape)
        self.sizes = np.zeros(shape)

    def expected(self, rows: np.ndarray) -> np.ndarray:
        """What each aim is expected to earn in a period."""
        per_year = self.terms.panel.periods_per_year
        believed = _PRIOR_YEARS * _PRIOR_RETURN + self.aim_returns
        mean = believed / (_PRIOR_YEARS * per_year + self.count)
        # Scores that have earned nothing are still followed, slowly, so that they have a record.
        return np.maximum(mean, max(np.median(self.terms.cost[rows]), 0.01 / per_year))

    def blend(self) -> np.ndarray:
        """The weight on each rule."""
        if self.count < 2:
            return np.full(self.gains.shape, 1 / self.gains.size)
        per_year = self.terms.panel.periods_per_year
        mean = self.gains / self.count
        deviation = np.sqrt(np.maximum(self.squares / self.count - mean**2, 1e-20))
        believed = _PRIOR_YEARS * _PRIOR_RETURN + self.aim_returns[0]
        earned = max(believed / (_PRIOR_YEARS * per_year + self.count), 0.01 / per_year)
        size = np.sqrt(np.maximum(self.sizes / self.count, 1e-20))
        implied = self.likeness / self.count * earned
        trust = _REALISED * self.count / (self.count + 2 * per_year)
        risk = trust * deviation / deviation[0, 0] + (1 - trust) * size / size[0, 0]
        ratios = (trust * mean + (1 - trust) * implied - self.costs / self.count) / risk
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
        cost, impact, borrow = terms.cost[rows], terms.impact[rows], terms.borrow[rows]
        held = self.held[..., stocks]
        scale = weight_per_return(aim, expected[:, None])[:, None]
        charged = scale * np.array(SHARES)[:, None]
        weights = best_weights(aim[:, None], held, charged * cost, charged * impact, scale * borrow)
        if not self.count:
            held = weights  # The cost of starting is paid once, and says nothing of a rule.
        trades = weights - held
        self.costs += np.abs(trades) @ cost + trades**2 @ impact + np.maximum(-weights, 0) @ borrow
        gains = weights @ returns
        self.gains += gains
        self.squares += gains**2
        self.likeness += weights @ aim[0] / ((aim[0] @ aim[0]) or 1)
        self.sizes += np.vecdot(weights, weights)
        self.aim_returns += aim @ returns
        self.count += 1
        self.held[..., self.stocks] = 0
        self.held[..., stocks] = weights * (1 + returns)
        self.stocks = stocks
