"""Simulated panels of stocks, and the cross-sectional methods written out in plain NumPy."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata, spearmanr

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.engine.weights import draw_keys, normal_weights

GAMMAS = np.array([0.5, 0.6, 0.7, 0.8, 0.9, 1.0])


def ranked(values):
    return (rankdata(values, axis=0) - 0.5) / len(values) - 0.5


def interaction(z):
    return 12 * z[:, 0] * z[:, 1]


def planted(periods, stocks, predictors=5, seed=0, premium=0.005, ragged=False, signal=interaction):
    """Returns load on a priced factor by `signal`. Ragged panels have ties and changing stocks."""
    rng = np.random.default_rng(seed)
    names, inputs, returns = [], [], []
    for _ in range(periods + 1):
        present = np.flatnonzero(rng.random(stocks) < (rng.uniform(0.6, 1) if ragged else 1))
        raw = rng.normal(size=(len(present), predictors))
        if ragged:
            raw[:, -1] = raw[:, -1].round()
            raw[1::9] = raw[0]
        z = ranked(raw)
        common = signal(z) * rng.normal(premium, 0.01) + rng.normal(0, 0.04)
        names.append(present)
        inputs.append(z)
        returns.append(common + rng.normal(0, 0.1, len(z)))
    returns[-1] *= np.nan
    index = pd.period_range("1940-01", periods=periods + 1, freq="M")
    return StockPanel(
        periods=index,
        return_periods=index + 1,
        frequency="monthly",
        periods_per_year=12,
        offsets=np.cumsum([0, *map(len, names)]),
        stocks=np.concatenate(names).astype(np.int32),
        stock_names=np.array([f"s{number:05}" for number in range(stocks)], object),
        characteristics=np.concatenate(inputs).astype(np.float32, order="C"),
        characteristic_names=tuple(f"z{number}" for number in range(predictors)),
        next_returns=np.concatenate(returns),
        market_values=rng.lognormal(size=sum(map(len, names))) if ragged else None,
    )


def by_period(panel, values):
    return np.split(values, panel.offsets[1:-1])


def sharpe(returns):
    return np.mean(returns, -1) / np.std(returns, -1, ddof=1) * 12**0.5


def features(panel, size, rerank, draw=0, seed=0):
    """A (stocks, size) table for each period; the characteristics themselves for size None."""
    tables = by_period(panel, panel.characteristics.astype(float))
    if size is not None:
        units = (size + 1) // 2
        weights = normal_weights(draw_keys(seed, [draw], tables[0].shape[1]), 0, units)[0]
        weights *= GAMMAS[(draw + np.arange(units)) % 6, None]
        # A matrix product need not give equal stocks equal angles.
        angles = [(z[:, None] * weights).sum(-1) for z in tables]
        tables = [
            np.stack([np.sin(a), np.cos(a)], -1).reshape(len(a), -1)[:, :size] for a in angles
        ]
        tables = [ranked(table) for table in tables] if rerank == "rank" else tables
    return [table - table.mean(0) * (rerank != "none") for table in tables]


def ridge(design, target, penalty):
    width = design.shape[1]
    stacked = np.vstack([design, penalty**0.5 * np.eye(width)])
    return np.linalg.lstsq(stacked, np.append(target, np.zeros(width)), rcond=1e-12)[0]


def factors(panel, tables):
    returns = by_period(panel, panel.next_returns)
    return np.array([s.T @ r / len(r) ** 0.5 for s, r in zip(tables, returns, strict=True)])


def sdf_weights(panel, tables, window, z):
    """Stock weights for each period from `window` on."""
    managed = factors(panel, tables)
    return [
        tables[t]
        @ ridge(managed[t - window : t], np.ones(window), z * window)
        / len(tables[t]) ** 0.5
        for t in range(window, len(tables))
    ]


def pooled_forecasts(panel, tables, window, z, refit):
    returns, forecasts = by_period(panel, panel.next_returns), []
    for t in range(window, len(tables)):
        if (t - window) % refit == 0:
            past = range(t - window, t)
            design = np.vstack([tables[s] / len(returns[s]) ** 0.5 for s in past])
            target = np.concatenate([returns[s] / len(returns[s]) ** 0.5 for s in past])
            slopes = ridge(design, target, z * window)
        forecasts.append((tables[t] * slopes).sum(1))
    return forecasts


def decile(scores, number):
    """Equal weights on a decile; tied stocks share the places that they fill."""
    count = len(scores)
    inside = np.zeros(count)
    inside[int(number * count / 10 + 0.5) : int((number + 1) * count / 10 + 0.5)] = 1
    ordered = np.sort(scores)
    return np.array([inside[ordered == score].mean() for score in scores]) / inside.sum()


def spread(scores):
    return decile(scores, 9) - decile(scores, 0)


def correlation(scores, returns):
    return spearmanr(scores, returns).statistic


def distance(returns, assets):
    """Hansen and Jagannathan's, squared, of the SDFs 1 - returns."""
    errors = (1 - np.asarray(returns)) @ assets / len(assets)
    return np.vecdot(errors @ np.linalg.pinv(assets.T @ assets / len(assets)), errors)


def choices(results):
    """For each period and the next, the row of (ridge, time) with the best past Sharpe ratio."""
    return [
        int(np.argmax(sharpe(results[:, :t]))) if t >= 12 else len(results) // 2
        for t in range(results.shape[1] + 1)
    ]


def traded(weights, stocks, returns):
    held, amounts = pd.Series(dtype=float), []
    for weight, names, earned in zip(weights, stocks, returns, strict=True):
        amounts.append(pd.Series(weight, names).sub(held, fill_value=0).abs().sum())
        held = pd.Series(weight * (1 + earned) / (1 + weight @ earned), names)
    return np.array(amounts)
