"""The audit's statistics, on plain arrays. Time is the last axis."""

import math
from itertools import accumulate

import numpy as np

from ridgeless.stats.statistics import alpha_scores, hac_alpha_t

# Statistics that differ by less than this share are tied.
_ROUNDING = 1e-7
_RESAMPLES_AT_ONCE = 100


def spanning_t(gains: np.ndarray, *benchmarks: np.ndarray) -> float:
    """The members' mean t(alpha). One that the benchmarks explain entirely has no alpha: zero."""
    return float(np.nan_to_num(hac_alpha_t(gains, *benchmarks)).mean())


@np.errstate(divide="ignore", invalid="ignore")
def information_ratio(gains: np.ndarray, per_year: float, *benchmarks: np.ndarray) -> np.ndarray:
    """Alpha over the residuals' deviation, a year. NaN if the benchmarks explain the gains."""
    alpha, scores = alpha_scores(gains, *benchmarks)
    design = np.column_stack([np.ones(gains.shape[-1]), *benchmarks])
    design /= np.linalg.norm(design, axis=0).clip(min=np.finfo(float).tiny)
    residuals = gains - (design @ np.linalg.lstsq(design, gains.T)[0]).T
    ratio = alpha / residuals.std(-1, ddof=1) * math.sqrt(per_year)
    return np.where(scores.any(-1), ratio, np.nan)


def alpha_p(t: float) -> float:
    """The two-sided p-value of a positive alpha, and 1 for a negative one.

    Forecasts built from past returns bias alpha downward in a short sample, so the lower tail
    cannot be trusted; nor would a negative alpha answer any objection.
    """
    return math.erfc(max(t, 0) / math.sqrt(2))


def rank_p(statistic: float, null: np.ndarray) -> float:
    """The share of cases that do at least as well, the real one included. Ties count against it."""
    return float((1 + np.sum(~(null < statistic - _ROUNDING * abs(statistic)))) / (1 + len(null)))


def best_of_many(
    gains: np.ndarray,
    benchmark: np.ndarray,
    resamples: int,
    rng: np.random.Generator,
    widen: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Each strategy's t(alpha), and the null distribution of the largest.

    This is Hansen's (2005) test of superior predictive ability with the consistent recentring,
    studentised in each resample. `gains` is (strategies, time). Several benchmarks are columns.
    `widen` corrects the null distribution for the length of the sample.
    """
    periods = gains.shape[-1]
    alpha, scores = alpha_scores(gains, benchmark)
    t = _studentised(alpha, np.vecdot(scores, scores))
    # A clearly poor strategy keeps its negative alpha, so that it does not blunt the test.
    centre = np.where(t < -math.sqrt(2 * math.log(math.log(periods))), alpha, 0.0)
    squares = scores**2
    best = []
    for done in range(0, resamples, _RESAMPLES_AT_ONCE):
        counts = _stationary_counts(periods, min(_RESAMPLES_AT_ONCE, resamples - done), rng)
        errors = counts @ scores.T
        best.append(_studentised(centre + errors, counts @ squares.T - errors**2 / periods).max(1))
    # Resampled blocks vary too little in a short sample, by a few times their share of its length.
    return t, np.concatenate(best) * (1 + widen * 3 * periods ** (-2 / 3))


def look_alike(series: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A path of the series' own AR(1), with the signs of its shocks drawn afresh."""
    return with_signs(series, rng.choice([-1.0, 1.0], len(series) - 1))


def with_signs(series: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """A path of the series' own AR(1), with each of its shocks times a sign."""
    level = series.mean()
    before, after = series[:-1] - level, series[1:] - level
    slope = before @ after / (before @ before) if before.any() else 0.0
    # Kendall's correction: least squares understates persistence.
    slope = float(np.clip(slope + (1 + 3 * slope) / len(series), -1, 1))
    shocks = (after - slope * before) * signs
    path = accumulate(shocks.tolist(), lambda last, shock: slope * last + shock, initial=before[0])
    return level + np.array(list(path))


@np.errstate(divide="ignore", invalid="ignore")
def correlation(members: np.ndarray, other: np.ndarray) -> float:
    """The mean correlation of each series in (members, time) with another series."""
    return float(np.corrcoef(other, members)[0, 1:].mean())


def _studentised(estimate: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return estimate / np.sqrt(np.where(variance > 0, variance, np.inf))


def _stationary_counts(periods: int, resamples: int, rng: np.random.Generator) -> np.ndarray:
    """How often each period is in each resample, for blocks of mean length `periods**(1/3)`."""
    places = np.arange(resamples * periods)
    opens = (rng.random(len(places)) < periods ** (-1 / 3)) | (places % periods == 0)
    offsets = rng.integers(periods, size=opens.sum())
    drawn = (places + offsets[opens.cumsum() - 1]) % periods
    counts = np.bincount(places - places % periods + drawn, minlength=len(places))
    return counts.reshape(resamples, periods).astype(float)
