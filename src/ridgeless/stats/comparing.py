"""Tests that compare strategies or forecasts on the same dates. Time is the last axis.

The two bootstrap tests agree with those of `arch`, which takes over a second to import.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ridgeless.errors import InputError
from ridgeless.stats.bootstrap import resampled_means
from ridgeless.stats.statistics import LEVEL, alpha_scores, hac_variance, newey_west_lags

RESAMPLES = 1000
# A difference below this share of the values' size is rounding error.
_ROUNDING = 1e-9
# Testing every pair takes time that is cubic in the number of models.
_MOST_TESTED_IN_PAIRS = 60


@dataclass(frozen=True)
class Reference:
    """What a Newey-West t-statistic of this many periods is judged against.

    The normal distribution rejects too often, because the estimated variance is both noisy and too
    small. Student's distribution allows for the noise, and `scale` undoes the bias.
    """

    periods: int
    horizon: int = 1

    @property
    def lags(self) -> int:
        """The lags of the Newey-West variance."""
        return min(newey_west_lags(self.periods, self.horizon), self.periods - 1)

    @property
    def degrees(self) -> float:
        """The degrees of freedom of a variance with Bartlett weights. An overlap takes some."""
        return 1.5 * self.periods / (self.lags + self.horizon)

    @property
    def scale(self) -> float:
        """The typical estimate of a standard error, as a share of the true one."""
        share = (self.lags + 1) / self.periods
        after_centring = 1 - share + share**2 / 3
        # One period more than the horizon, since trading and stale prices add some dependence.
        span = self.horizon + 1
        after_fading = 1 - (span**2 - 1) / (3 * span * (self.lags + 1))
        return float(np.sqrt(after_centring * max(after_fading, 0.0)))

    @property
    def critical(self) -> float:
        """The standard errors on each side of a 95% interval."""
        return float(stdtrit(self.degrees, 1 - LEVEL / 2)) / self.scale

    def p_above(self, t: np.ndarray) -> np.ndarray:
        """The one-sided p-value."""
        return stdtr(self.degrees, -t * self.scale)

    def p_either(self, t: np.ndarray) -> np.ndarray:
        """The two-sided p-value."""
        return 2 * self.p_above(np.abs(t))

    def p_of_largest(self, p: np.ndarray, count: int) -> np.ndarray:
        """A block bootstrap's p-value for the largest of `count` statistics, corrected alike."""
        each = (p * RESAMPLES + 1) / (RESAMPLES + 1) / count
        return np.clip(count * self.p_above(-ndtri(each)), p, 1.0)


def standard_error(values: np.ndarray, reference: Reference) -> np.ndarray:
    """The Newey-West standard error of the mean of (..., time)."""
    centred = values - values.mean(-1, keepdims=True)
    return np.sqrt(np.maximum(hac_variance(centred, reference.lags), 0)) / values.shape[-1]


def difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first` less `second`, and exactly zero for series that differ only by rounding."""
    gap = first - second
    size = np.abs(first).max(-1, keepdims=True)
    return np.where(np.abs(gap).max(-1, keepdims=True) <= _ROUNDING * size, 0.0, gap)


@np.errstate(divide="ignore", invalid="ignore")
def mean_t(values: np.ndarray, reference: Reference) -> np.ndarray:
    """The Newey-West t-statistic of the mean of (..., time). It is zero if every value is."""
    mean = values.mean(-1)
    return np.where(mean == 0, 0.0, mean / standard_error(values, reference))


@np.errstate(divide="ignore", invalid="ignore")
def sharpe_terms(returns: np.ndarray) -> np.ndarray:
    """A term for each period, whose mean is the Sharpe ratio per period and has the same error.

    This is the delta method of Ledoit and Wolf (2008). It lets any test of means compare Sharpe
    ratios, with skewness and fat tails allowed for. Constant returns give NaN.
    """
    mean = returns.mean(-1, keepdims=True)
    deviation = returns.std(-1, ddof=1, keepdims=True)
    deviation = np.where(deviation > _ROUNDING * np.abs(mean), deviation, np.nan)
    sharpe = mean / deviation
    scores = (returns - mean) / returns.std(-1, keepdims=True)
    return sharpe + scores - sharpe / 2 * (scores**2 - 1)


@np.errstate(divide="ignore", invalid="ignore")
def spanning(
    returns: np.ndarray, others: np.ndarray, reference: Reference
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The alpha of returns (..., time) on others (k, time), its t-statistic and one-sided p-value.

    Returns that the others explain entirely have a t-statistic of zero.
    """
    alpha, scores = alpha_scores(returns, *others)
    error = np.sqrt(hac_variance(scores, reference.lags))
    t = np.where(error > 0, alpha / error, 0.0)
    # Each slope that is fitted makes the residuals smaller than the errors.
    return alpha, t, reference.p_above(t * np.sqrt(1 - len(others) / reference.periods))


def first_alike(values: np.ndarray) -> np.ndarray:
    """For each row of (models, time), the first row that it equals but for rounding."""
    firsts = np.arange(len(values))
    for row in range(1, len(values)):
        is_same = (difference(values[row], values[: row + 1]) == 0).all(-1)
        firsts[row] = is_same.argmax() if is_same.any() else row
    return firsts


def confidence_set(losses: np.ndarray, horizon: int = 1) -> np.ndarray:
    """The p-value of each row of (models, time) in Hansen, Lunde and Nason's confidence set.

    The 95% set holds those with a p-value of 0.05 or more.
    """
    if losses.shape[1] < 2:
        raise InputError("A model confidence set takes more than one period. Supply more.")
    reference = Reference(losses.shape[1], horizon)
    # Losses that differ by a constant would divide by zero, and need no test: the lower wins.
    means = losses.mean(1)
    order = np.argsort(means, kind="stable")
    ranked = losses[order]
    firsts = first_alike(ranked - means[order, None])
    is_beaten = difference(ranked, ranked[firsts]).any(1)
    tested = np.unique(firsts)
    p_values = np.ones(len(losses))
    if len(tested) > 1:
        in_pairs = len(tested) <= _MOST_TESTED_IN_PAIRS
        found = _eliminate(ranked[tested], reference.lags + 1, in_pairs)
        count = len(tested) * (len(tested) - 1) if in_pairs else len(tested)
        p_values[tested] = reference.p_of_largest(found, count)
        # Resampling cannot give a p-value near zero, which Bonferroni's bound can.
        behind = reference.p_above(mean_t(ranked[tested] - ranked[0], reference))
        pairs = len(tested) * (len(tested) - 1)
        p_values[tested[1:]] = np.minimum(p_values[tested], pairs * behind)[1:]
    return np.where(is_beaten, 0.0, p_values[firsts])[np.argsort(order)]


def _eliminate(losses: np.ndarray, block: int, in_pairs: bool) -> np.ndarray:
    """The bootstrap's p-values, from dropping the worst model until one is left.

    The worst is the furthest behind any other model or, unless `in_pairs`, behind their mean.
    """
    means = losses.mean(1, keepdims=True)
    noise, _ = resampled_means(losses - means, block, RESAMPLES)
    # The first column is the sample's own, and the others are what luck could make of it.
    table = np.hstack([means, noise])
    pairs = _studentised(table[:, None] - table) if in_pairs else None
    left = np.arange(len(losses))
    p_values = np.ones(len(losses))
    p_value = 0.0
    while len(left) > 1:
        if pairs is None:
            behind = _studentised(table[left] - table[left].mean(0))
        else:
            behind = pairs[left[:, None], left].max(1)
        largest = behind.max(0)
        p_value = max(p_value, np.mean(largest[1:] > largest[0]))
        worst = behind[:, 0].argmax()
        p_values[left[worst]] = p_value
        left = np.delete(left, worst)
    return p_values


def _studentised(gaps: np.ndarray) -> np.ndarray:
    """Gaps (..., 1 + resamples) in units of their size in the resamples."""
    sizes = np.sqrt(np.mean(gaps[..., 1:] ** 2, axis=-1, keepdims=True))
    return gaps / np.where(sizes > 0, sizes, 1)


def superior_ability(gains: np.ndarray) -> float:
    """Hansen's p-value for the claim that no row of (models, time) has a mean above zero.

    Each row is a model's gain over the benchmark in each period.
    """
    reference = Reference(gains.shape[1])
    errors = standard_error(gains, reference)
    if not (errors > 0).any():
        return 1.0
    scaled = gains[errors > 0] / errors[errors > 0, None]
    means = scaled.mean(1)
    resampled, variances = resampled_means(scaled, reference.lags + 1, RESAMPLES)
    # A model that is clearly behind the benchmark is left there, so that it weakens nothing.
    is_close = means >= -np.sqrt(2 * np.log(np.log(reference.periods)) * variances)
    by_luck = (resampled - (is_close * means)[:, None]).max(0)
    found = np.mean(by_luck > means.max())
    bound = len(scaled) * reference.p_above(means.max())
    return float(min(reference.p_of_largest(found, len(scaled)), bound))


def best_by_luck(trials: int) -> float:
    """The expected largest of this many independent standard normal numbers."""
    if trials == 1:
        return 0.0
    first, second = -ndtri(1 / trials), -ndtri(1 / (trials * np.exp(1)))
    return float((1 - np.euler_gamma) * first + np.euler_gamma * second)


def deflated_sharpe(returns: np.ndarray, trials: int) -> np.ndarray:
    """Bailey and López de Prado's confidence that a Sharpe ratio is above the best of luck's.

    Luck is `trials` independent strategies without skill, whose Sharpe ratios differ only by their
    sampling error. Returns (..., time) that are serially correlated count as fewer periods.
    """
    periods = returns.shape[-1]
    terms = sharpe_terms(returns)
    spread = terms.std(-1)
    dependence = standard_error(terms, Reference(periods)) * np.sqrt(periods) / spread
    unit = np.maximum(dependence, 1.0) / np.sqrt(periods - 1)
    return ndtr((terms.mean(-1) / unit - best_by_luck(trials)) / spread)
