"""Performance statistics of a strategy whose position is its forecast. Time is the last axis."""

import numpy as np

from ridgeless.engine.moments import MOMENTS, moments

# A variance below this share of the mean square is rounding error, whatever the units.
_ROUNDING = 1e-13
_OF_HOLDING = ("sharpe", "expected_return", "volatility", "max_loss", "skew")


def forecast_statistics(
    forecasts: np.ndarray, realised: np.ndarray, periods_per_year: float
) -> dict[str, np.ndarray]:
    """Every statistic that needs only forecasts (..., time) and the realised returns (time,)."""
    sums = moments(forecasts, np.zeros((*forecasts.shape[:-1], 1)), realised)
    statistics = from_moments(sums, realised, periods_per_year)
    del statistics["beta_norm_sq"]
    return statistics | {"alpha_t_hac": hac_alpha_t(forecasts * realised, realised)}


def holding_statistics(returns: np.ndarray, periods_per_year: float) -> dict[str, np.ndarray]:
    """Of holding one unit of a series (time,): those that need no forecast or benchmark."""
    sums = moments(np.ones_like(returns), np.zeros(1), returns)
    statistics = from_moments(sums, returns, periods_per_year)
    return {name: statistics[name] for name in _OF_HOLDING}


@np.errstate(divide="ignore", invalid="ignore")
def from_moments(
    sums: np.ndarray, realised: np.ndarray, periods_per_year: float
) -> dict[str, np.ndarray]:
    """Statistics from the engine's sums (..., len(MOMENTS)). An undefined ratio is NaN."""
    n = np.float64(len(realised))
    named = dict(zip(MOMENTS, np.moveaxis(sums, -1, 0), strict=True))
    mean, square, cube = (named[key] / n for key in ("gain", "gain_squared", "gain_cubed"))
    variance = _without_rounding(square - mean**2, square)
    volatility = np.sqrt(variance * n / (n - 1) * periods_per_year)
    cross = named["gain_times_return"] / n
    return_square = np.mean(realised**2)
    error_square = return_square - 2 * mean + named["forecast_squared"] / n
    error_variance = error_square - (realised.mean() - named["forecast"] / n) ** 2
    return {
        "sharpe": _ratio(mean * periods_per_year, volatility),
        "expected_return": mean * periods_per_year,
        "volatility": volatility,
        **_alpha(mean, square, cross, realised, periods_per_year),
        "r2": 1 - _ratio(error_square, return_square),
        "r2_paper": 1 - _ratio(error_variance, _without_rounding(realised.var(), return_square)),
        "beta_norm_sq": named["norm"] / n,
        "max_loss": -named["worst_gain"],
        "skew": _ratio(cube - 3 * mean * variance - mean**3, variance**1.5),
    }


def alpha_statistics(
    gains: np.ndarray, benchmark: np.ndarray, periods_per_year: float
) -> dict[str, np.ndarray]:
    """`alpha`, `information_ratio` and `alpha_t` of returns (..., time) on any benchmark."""
    cross = gains @ benchmark / len(benchmark)
    return _alpha(gains.mean(-1), (gains**2).mean(-1), cross, benchmark, periods_per_year)


def hac_alpha_t(gains: np.ndarray, benchmark: np.ndarray) -> np.ndarray:
    """Newey-West t-statistic of the intercept, regressing (..., time) on a benchmark."""
    centred = benchmark - benchmark.mean()
    slope_weights = _ratio(centred, _without_rounding(centred @ centred, benchmark @ benchmark))
    alpha_weights = 1 / len(benchmark) - benchmark.mean() * slope_weights
    alpha = gains @ alpha_weights
    residuals = gains - np.stack([alpha, gains @ slope_weights], -1) @ [benchmark**0, benchmark]
    explained = _without_rounding(np.vecdot(residuals, residuals), np.vecdot(gains, gains)) == 0
    residuals *= alpha_weights
    return _ratio(alpha, np.where(explained, 0, np.sqrt(hac_variance(residuals))))


def hac_mean_t(values: np.ndarray, lags: int | None = None) -> np.ndarray:
    """Newey-West t-statistic of the mean of (..., time)."""
    variance = hac_variance(values - values.mean(-1, keepdims=True), lags)
    return _ratio(values.sum(-1), np.sqrt(_without_rounding(variance, np.vecdot(values, values))))


def against_benchmark(
    forecasts: np.ndarray, benchmark: np.ndarray, realised: np.ndarray, horizon: int
) -> dict[str, float]:
    """Out-of-sample R² against a simpler forecast, and Clark and West's (2007) t-statistic."""
    errors, simple_errors = realised - forecasts, realised - benchmark
    # Bartlett weights fade, so covering an overlap takes more lags than it is long.
    lags = newey_west_lags(len(realised)) + 2 * (horizon - 1)
    return {
        "r2_historical": float(1 - _ratio(errors @ errors, simple_errors @ simple_errors)),
        "clark_west_t": float(hac_mean_t(2 * simple_errors * (forecasts - benchmark), lags)),
    }


def newey_west_lags(periods: int) -> int:
    """Newey and West's rule, floor(4 (n / 100)^(2/9))."""
    return int(4 * (periods / 100) ** (2 / 9))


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
