"""Performance statistics of a strategy whose position is its forecast. Time is the last axis.

The statistics describe the gain, which is the forecast times the scaled return. One that is
undefined is NaN. With a horizon h the gains overlap, so they are annualised as h-period returns,
and `alpha_t` is divided by the root of h. `alpha_t_hac` then comes from the one-period returns of
holding the last h forecasts together, which do not overlap.

Names
-----
expected_return, volatility, sharpe
    Annualised. The variance is divided by one less than the number of periods.
alpha, information_ratio
    Annualised, from a regression of the gain on the asset's return.
alpha_t
    The t-statistic of that alpha by ordinary least squares.
alpha_t_hac
    The same by Newey and West's method, with `floor(4 * (n / 100) ** (2 / 9))` lags and no
    correction for small samples. Single draws do not have it.
r2, r2_paper
    One less the ratio of mean squares, which compares with a forecast of zero; and one less the
    ratio of variances, as in the paper.
beta_norm_sq
    The mean squared norm of the coefficients.
max_loss, skew
    The worst gain, and the skewness of the gains.
"""

import numpy as np

from ridgeless.engine.moments import MOMENTS, moments

# A p-value is significant below this level, and a t-statistic from this size.
LEVEL = 0.05
SIGNIFICANT_T = 1.96
# A variance below this share of the mean square is rounding error, whatever the units.
_ROUNDING = 1e-13
_HOLDING_STATISTICS = ("sharpe", "expected_return", "volatility", "max_loss", "skew")


def forecast_statistics(
    forecasts: np.ndarray, realised: np.ndarray, periods_per_year: float
) -> dict[str, np.ndarray]:
    """Every statistic that needs only forecasts (..., time) and the realised returns (time,)."""
    sums = moments(forecasts, np.zeros((*forecasts.shape[:-1], 1)), realised)
    statistics = from_moments(sums, realised, periods_per_year)
    del statistics["beta_norm_sq"]
    return statistics | {"alpha_t_hac": hac_alpha_t(forecasts * realised, realised)}


def holding_statistics(returns: np.ndarray, periods_per_year: float) -> dict[str, np.ndarray]:
    """The statistics of holding one unit of a series (time,), which need no benchmark."""
    sums = moments(np.ones_like(returns), np.zeros(1), returns)
    statistics = from_moments(sums, returns, periods_per_year)
    return {name: statistics[name] for name in _HOLDING_STATISTICS}


@np.errstate(divide="ignore", invalid="ignore")
def from_moments(
    sums: np.ndarray, realised: np.ndarray, periods_per_year: float
) -> dict[str, np.ndarray]:
    """Statistics from the engine's sums (..., len(MOMENTS)). An undefined ratio is NaN."""
    n = np.float64(len(realised))
    named = dict(zip(MOMENTS, np.moveaxis(sums, -1, 0), strict=True))
    mean, square, cube = (named[key] / n for key in ("gain", "gain_squared", "gain_cubed"))
    variance = _without_rounding(square - mean**2, square)
    cross = named["gain_times_return"] / n
    return_square = np.mean(realised**2)
    error_square = return_square - 2 * mean + named["forecast_squared"] / n
    error_variance = error_square - (realised.mean() - named["forecast"] / n) ** 2
    return {
        "sharpe": sharpe_from_means(mean, square, n, periods_per_year),
        "expected_return": mean * periods_per_year,
        "volatility": np.sqrt(variance * n / (n - 1) * periods_per_year),
        **_alpha(mean, square, cross, realised, periods_per_year),
        "r2": 1 - _ratio(error_square, return_square),
        "r2_paper": 1 - _ratio(error_variance, _without_rounding(realised.var(), return_square)),
        "beta_norm_sq": named["norm"] / n,
        "max_loss": -named["worst_gain"],
        "skew": _ratio(cube - 3 * mean * variance - mean**3, variance**1.5),
    }


@np.errstate(divide="ignore", invalid="ignore")
def sharpe_ratio(gains: np.ndarray, periods_per_year: float) -> np.ndarray:
    """The annualised Sharpe ratio of returns (..., time). A NaN is a period without a return."""
    known = ~np.isnan(gains)
    values = np.where(known, gains, 0.0)
    count = known.sum(-1)
    mean = values.sum(-1) / count
    square = np.vecdot(values, values) / count
    return sharpe_from_means(mean, square, count, periods_per_year)


@np.errstate(divide="ignore", invalid="ignore")
def sharpe_from_means(
    mean: np.ndarray, square: np.ndarray, count: np.ndarray | np.float64, periods_per_year: float
) -> np.ndarray:
    """The Sharpe ratio from the mean and mean square of `count` returns; NaN if constant."""
    variance = _without_rounding(square - mean**2, square)
    return _ratio(mean, np.sqrt(variance * count / (count - 1) / periods_per_year))


def alpha_statistics(
    gains: np.ndarray, benchmark: np.ndarray, periods_per_year: float
) -> dict[str, np.ndarray]:
    """`alpha`, `information_ratio` and `alpha_t` of returns (..., time) on any benchmark."""
    cross = gains @ benchmark / len(benchmark)
    return _alpha(gains.mean(-1), (gains**2).mean(-1), cross, benchmark, periods_per_year)


def hac_alpha_t(gains: np.ndarray, *benchmarks: np.ndarray) -> np.ndarray:
    """Newey-West t-statistic of the intercept, regressing (..., time) on benchmarks.

    NaN where the benchmarks explain the gains entirely, or add up to a constant themselves.
    """
    alpha, scores = alpha_scores(gains, *benchmarks)
    return _ratio(alpha, np.sqrt(hac_variance(scores)))


def alpha_scores(gains: np.ndarray, *benchmarks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intercept of gains on benchmarks, and each period's contribution to its error.

    The contributions are zero wherever the t-statistic is undefined.
    """
    design = np.column_stack([np.ones(gains.shape[-1]), *benchmarks])
    if not (len(design) and np.isfinite(design).all()):
        return gains.sum(-1) * np.nan, np.zeros_like(gains)
    lengths = np.linalg.norm(design, axis=0)
    # Equal lengths, so that a benchmark in small units is not taken for a collinear one.
    design /= np.where(lengths > 0, lengths, 1.0)
    solver = np.linalg.pinv(design, rtol=_ROUNDING**0.5)
    coefficients = gains @ solver.T
    scores = gains - coefficients @ design.T
    unexplained = _without_rounding(np.vecdot(scores, scores), np.vecdot(gains, gains)) > 0
    has_intercept = np.isclose(solver[0] @ design[:, 0], 1)
    scores *= solver[0] / lengths[0]
    scores[~(unexplained & has_intercept)] = 0
    return coefficients[..., 0] / lengths[0], scores


def hac_mean_t(values: np.ndarray, lags: int | None = None) -> np.ndarray:
    """Newey-West t-statistic of the mean of (..., time)."""
    variance = hac_variance(values - values.mean(-1, keepdims=True), lags)
    return _ratio(values.sum(-1), np.sqrt(_without_rounding(variance, np.vecdot(values, values))))


def against_benchmark(
    forecasts: np.ndarray, benchmark: np.ndarray, realised: np.ndarray, horizon: int
) -> dict[str, float]:
    """Out-of-sample R² against a simpler forecast, and Clark and West's (2007) t-statistic."""
    errors = realised - forecasts
    simple_errors = realised - benchmark
    lags = newey_west_lags(len(realised), horizon)
    return {
        "r2_historical": float(1 - _ratio(errors @ errors, simple_errors @ simple_errors)),
        "clark_west_t": float(hac_mean_t(2 * simple_errors * (forecasts - benchmark), lags)),
    }


def newey_west_lags(periods: int, horizon: int = 1) -> int:
    """Newey and West's rule, floor(4 (n / 100)^(2/9)), and more for the overlap of a horizon."""
    # Bartlett weights fade, so covering an overlap takes more lags than it is long.
    return int(4 * (periods / 100) ** (2 / 9)) + 2 * (horizon - 1)


def hac_variance(scores: np.ndarray, lags: int | None = None) -> np.ndarray:
    """Variance of the sum of mean-zero scores: Bartlett weights, no small-sample correction."""
    if lags is None:
        lags = newey_west_lags(scores.shape[-1])
    variance = np.vecdot(scores, scores)
    for lag in range(1, lags + 1):
        variance += 2 * (1 - lag / (lags + 1)) * np.vecdot(scores[..., lag:], scores[..., :-lag])
    return variance


@np.errstate(divide="ignore", invalid="ignore")
def _alpha(
    mean: np.ndarray,
    square: np.ndarray,
    cross: np.ndarray,
    benchmark: np.ndarray,
    periods_per_year: float,
) -> dict[str, np.ndarray]:
    n = np.float64(len(benchmark))
    level = benchmark.mean()
    spread = _without_rounding(benchmark.var(), np.mean(benchmark**2))
    covariance = cross - mean * level
    slope = _ratio(covariance, spread)
    alpha = mean - slope * level
    residual = _without_rounding(square - mean**2 - slope * covariance, square)
    return {
        "alpha": alpha * periods_per_year,
        "information_ratio": _ratio(alpha, np.sqrt(residual * n / (n - 1) / periods_per_year)),
        "alpha_t": _ratio(alpha, np.sqrt(residual / (n - 2) * (1 + level**2 / spread))),
    }


def _without_rounding(variance: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    return np.where(variance <= _ROUNDING * mean_square, 0.0, variance)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator == 0, np.nan, denominator)
