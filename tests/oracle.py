"""The method, one window at a time and with none of the library's code."""

import numpy as np
import pandas as pd

UNSCALED = {"scale_returns": False, "scale_predictors": False}


def sample(rows, predictors=3, seed=0, persistence=0.0, assets=None):
    """Monthly returns and AR(1) predictors that are unrelated to them."""
    rng = np.random.default_rng(seed)
    index = pd.period_range("1950-01", periods=rows, freq="M")
    x = rng.normal(size=(rows, predictors))
    for t in range(1, rows):
        x[t] = persistence * x[t - 1] + np.sqrt(1 - persistence**2) * x[t]
    returns = pd.DataFrame(rng.normal(0.005, 0.04, (rows, assets or 1)), index).add_prefix("r")
    return returns if assets else returns["r0"], pd.DataFrame(x, index).add_prefix("x")


def scaled_pairs(returns, predictors):
    """The paper's scaling: (last month's predictors, this month's return), after warm-up."""
    r, x = returns.to_numpy(), predictors.to_numpy()
    months = range(37, len(r))
    inputs = [x[t - 1] / x[:t].std(axis=0, ddof=1) for t in months]
    return np.array(inputs), np.array([r[t] / np.sqrt(np.mean(r[t - 12 : t] ** 2)) for t in months])


def features(inputs, weights, gamma, activation="fourier"):
    angle = np.asarray(inputs) @ weights.T * np.resize(gamma, len(weights))
    if activation == "fourier":
        return np.stack([np.sin(angle), np.cos(angle)], axis=2).reshape(len(angle), -1)
    return np.maximum(angle, 0) if activation == "relu" else np.tanh(angle)


def fit(train, target, test, ridge, rescale=True, intercept=False):
    """Forecasts and squared coefficient norms for each ridge value."""
    if rescale:
        deviation = train.std(axis=0, ddof=1)
        moves = deviation > 1e-12 * np.abs(train).max(axis=0)
        train, test = train[:, moves] / deviation[moves], test[moves] / deviation[moves]
    level = 0.0
    if intercept:
        train, test = train - train[0], test - train[0]
        level, mean = target.mean(), train.mean(axis=0)
        train, test, target = train - mean, test - mean, target - level
    left, values, right = np.linalg.svd(train, full_matrices=False)
    kept = values > 1e-12 * values.max(initial=0)
    gains = values[kept] / (values[kept] ** 2 + np.array(ridge)[:, None] * len(target))
    coefficients = (gains * (target @ left[:, kept])) @ right[kept]
    return level + coefficients @ test, (coefficients**2).sum(axis=1)


def rolling(columns, targets, window, sizes, ridge, gap=0, expanding=False, **options):
    """Forecasts and norms, each (time, size, ridge). Row t of `columns` precedes target t."""
    targets, fits = np.asarray(targets), []
    for end in range(window, len(targets) - gap):
        train, test = slice(0 if expanding else end - window, end), columns[end + gap]
        fits.append(
            [fit(columns[train, :p], targets[train], test[:p], ridge, **options) for p in sizes]
        )
    return np.moveaxis(np.array(fits), 2, 0)


def assert_agrees(actual, expected, tolerance=1e-8):
    """Each series over time agrees, relative to its own largest value."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    error = np.abs(actual - expected).max(axis=0) / (np.abs(expected).max(axis=0) + 1e-300)
    assert error.max() <= tolerance, error


def ragged(rows=130, assets=4, seed=0):
    """Returns in which r1 starts late, r2 stops early and r3 has a gap, and shared predictors."""
    returns, predictors = sample(rows, seed=seed, assets=assets)
    returns.iloc[: rows // 3, 1] = returns.iloc[-rows // 6 :, 2] = np.nan
    returns.iloc[rows // 2 : rows // 2 + 1, 3] = np.nan
    return returns, predictors


def unbroken(series):
    """The stretches of a series between its missing values."""
    return [part.dropna() for _, part in series.groupby(series.isna().cumsum()) if part.count()]
