"""From fitted draws to the labelled result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.engine.cross_section.job import Job
from ridgeless.engine.cross_section.pooled import refits
from ridgeless.stats.pricing import pricing_error
from ridgeless.stats.statistics import (
    alpha_scores,
    forecast_statistics,
    hac_alpha_t,
    hac_mean_t,
    holding_statistics,
    sharpe_ratio,
)
from ridgeless.stats.stocks import DECILES, GROSS_EXPOSURE, decile_numbers
from ridgeless.stats.trading import Trading, return_statistics
from ridgeless.studies.cross_section.fitting import best_pricing
from ridgeless.studies.cross_section.portfolios import (
    SIZE_GROUPS,
    Period,
    Strategy,
    by_period,
    by_size,
    decile_returns,
    market_returns,
)
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.settings import CrossSectionSettings
from ridgeless.studies.cross_section.skipping import skipping_statistics
from ridgeless.studies.provenance import Provenance

Arrays = dict[str, np.ndarray]

_OF_THE_GRID = ("sharpe", "expected_return", "volatility")
_OF_A_GROUP = (*_OF_THE_GRID, "net_sharpe", "turnover", "ic", "ic_t")


@dataclass(frozen=True, eq=False)
class Fitted:
    """A record for each draw, and the mean of their scores. See `fitting`."""

    job: Job
    records: np.ndarray
    scores: np.ndarray

    @cached_property
    def periods(self) -> list[Period]:
        return by_period(self.job, self.scores)

    @property
    def times(self) -> slice:
        """The panel's tested periods that have returns."""
        return slice(self.job.first, self.job.panel.realised)

    @property
    def realised(self) -> list[Period]:
        return self.periods[: self.times.stop - self.times.start]

    @property
    def ridge(self) -> np.ndarray:
        """By tested period, the middle one of the draws' choices."""
        return np.take(self.job.ridge, np.sort(self.records["chosen"], 0)[len(self.records) // 2])

    @cached_property
    def variation(self) -> float:
        """The sum of squares of the returns about their periods' means."""
        return sum(period.returns.var() * len(period.returns) for period in self.realised) or np.nan

    def field(self, name: str) -> np.ndarray:
        """(draws, ..., realised periods)."""
        return self.records[name][..., : len(self.realised)]


def label(
    settings: CrossSectionSettings,
    headline: Fitted,
    linear: Fitted,
    assets: np.ndarray | None,
    provenance: Provenance,
    return_weights: bool,
) -> CrossSection:
    """`assets` (time, any) are what an SDF is asked to price; None for pooled forecasts."""
    job, times, year = headline.job, headline.times, settings.periods_per_year
    strategy = Strategy(settings.method == "pooled", job.centred, settings.cost)
    market, index = job.market[times], job.panel.return_periods[times]
    models = {"headline": headline, "linear": linear}
    series = {name: _series(fitted, strategy) for name, fitted in models.items()}
    table = {
        name: _traded(series[name], market, year) | _particular(fitted, series[name], assets)
        for name, fitted in models.items()
    }
    # A decile spread wastes part of a forecast, so that any other spread on the same linear signal
    # would have an alpha over it. The linear forecasts are therefore also held in proportion.
    gains = series["headline"]["gross"]
    simple = [own for name, own in series["linear"].items() if name in ("gross", "proportional")]
    for name, benchmarks in (("linear", simple), ("both", [*simple, market])):
        alpha, t = (
            float(alpha_scores(gains, *benchmarks)[0]),
            float(hac_alpha_t(gains, *benchmarks)),
        )
        table["headline"] |= {f"alpha_{name}": alpha * year, f"alpha_{name}_t": t}
    table["headline"] |= skipping_statistics(job, strategy, headline.realised, linear.realised)
    table["market"] = {name: float(v) for name, v in holding_statistics(market, year).items()}
    if assets is not None:
        table["market"]["hjd"] = float(pricing_error(_market_sdf(job) * market, assets))

    history = {
        name: (
            ("time", "model", "decile")[: values.ndim + 1],
            np.stack([values, series["linear"][name]], 1),
        )
        for name, values in series["headline"].items()
    }
    history |= {"market": (("time",), market), "stocks": (("time",), job.counts[times])}
    labels = {"time": index, "model": list(models)}
    if strategy.pooled:
        labels["decile"] = np.arange(1, DECILES + 1)
    has_values = job.panel.market_values is not None
    return CrossSection(
        metrics=_metrics(headline, assets),
        linear_metrics=_metrics(linear, assets).isel(size=0, draw=0, drop=True),
        history=xr.Dataset(history, labels),
        statistics=_by_name(table, "model"),
        groups=_groups(headline, linear, strategy) if has_values else None,
        latest=_latest(headline, strategy),
        weights=_weights(headline, strategy, index) if return_weights else None,
        settings=settings,
        provenance=provenance,
        notes=(*job.panel.notes, *_partial_spans(series["headline"], index)),
        counts=job.panel.counts,
    )


def _partial_spans(series: Arrays, index: pd.PeriodIndex) -> list[str]:
    """A note for each statistic that only some of the tested periods have."""
    subjects = {
        "value_weighted": "The value-weighted spread needs market values in both end deciles",
        "ic": "The rank IC needs forecasts and returns that differ between stocks",
    }
    notes = []
    for name, subject in subjects.items():
        if name not in series or not np.isnan(series[name]).any():
            continue
        known = index[~np.isnan(series[name])]
        span = f", from {known[0]} to {known[-1]}" if len(known) else ""
        notes.append(f"{subject}. It covers {len(known):,} of the {len(index):,} periods{span}.")
    return notes


def _market_sdf(job: Job) -> np.ndarray:
    """By tested period with returns, the SDF's weight on the market if it holds nothing else."""
    windows = sliding_window_view(job.padded(job.market[: job.panel.realised - 1]), job.window)
    squares = np.vecdot(windows, windows)
    return windows.sum(1) / np.where(squares > 0, squares, np.inf)


def _metrics(fitted: Fitted, assets: np.ndarray | None) -> xr.Dataset:
    job, returns = fitted.job, fitted.field("returns")
    # Holding a return is forecasting it for an asset that always pays one.
    found = forecast_statistics(returns, np.ones(returns.shape[-1]), job.panel.periods_per_year)
    found = {name: found[name] for name in _OF_THE_GRID}
    if assets is None:
        found |= _of_correlations(fitted.field("ic"))
        found["r2"] = 1 - fitted.field("errors").sum(-1) / fitted.variation
    else:
        found["hjd"] = pricing_error(returns, assets)
    labels = {"size": list(job.sizes), "ridge": list(job.ridge), "draw": np.arange(len(returns))}
    arrays = {name: (tuple(labels), np.moveaxis(values, 0, -1)) for name, values in found.items()}
    return xr.Dataset(arrays, labels)


def _series(fitted: Fitted, strategy: Strategy) -> Arrays:
    series = strategy.history(fitted.realised) | {"ridge": fitted.ridge[: len(fitted.realised)]}
    if not strategy.pooled:
        return series | {"sdf_exposure": fitted.field("exposure").mean(0)}
    series["proportional"] = strategy.proportional(fitted.realised)
    series["decile_return"], by_value = decile_returns(fitted.realised)
    if fitted.job.panel.market_values is not None:
        series["decile_return_value"] = by_value
        series["value_weighted"] = by_value[:, -1] - by_value[:, 0]
    return series


def _of_correlations(ic: np.ndarray) -> Arrays:
    """The mean and t-statistic of (..., time), over the periods that have a correlation."""
    means, t = np.full((2, *ic.shape[:-1], 1), np.nan)
    for cell in np.ndindex(ic.shape[:-1]):
        known = ic[cell][~np.isnan(ic[cell])]
        if len(known):
            means[cell] = known.mean()
            t[cell] = hac_mean_t(known)
    return {"ic": means[..., 0], "ic_t": t[..., 0]}


def _traded(series: Arrays, market: np.ndarray, year: int) -> dict[str, float]:
    trades = pd.DataFrame({name: series[name] for name in ("gross", "net", "traded")})
    trades["asset"] = market
    net = Trading(trades, year).statistics
    found = return_statistics(trades["gross"], trades["asset"], year)
    found |= {f"net_{name}": net[name] for name in ("sharpe", "expected_return")}
    found |= {name: net[name] for name in ("max_drawdown", "turnover", "break_even_cost")}
    found["gross_exposure"] = float(series["exposure"].mean())
    if "ic" in series:
        found |= {name: float(value) for name, value in _of_correlations(series["ic"]).items()}
    return found


def _particular(fitted: Fitted, series: Arrays, assets: np.ndarray | None) -> dict[str, float]:
    """The statistics that belong to one method."""
    job = fitted.job
    if assets is not None:
        error = pricing_error(best_pricing(fitted.field("returns")[:, -1]), assets).mean()
        return {"hjd": float(error), "sdf_exposure": float(series["sdf_exposure"].mean())}
    relative = absolute = squares = 0.0
    windows = [job.training(fit.start) for fit in refits(job) for _ in fit]
    for window, period in zip(windows, fitted.realised, strict=False):
        returns = period.returns
        errors = returns - period.scores
        # A centred fit forecasts no level, so the mean return of its window stands in.
        if job.centred:
            errors -= job.market[window.start : window.stop].mean()
        relative += errors.var() * len(errors)
        absolute, squares = absolute + errors @ errors, squares + returns @ returns
    found = {"r2": 1 - relative / fitted.variation, "r2_zero": 1 - absolute / (squares or np.nan)}
    if "value_weighted" in series:
        known = series["value_weighted"][~np.isnan(series["value_weighted"])]
        found["value_weighted_sharpe"] = found["value_weighted_return"] = np.nan
        if len(known) > 1:
            held = holding_statistics(known, job.panel.periods_per_year)
            found["value_weighted_sharpe"] = float(held["sharpe"])
            found["value_weighted_return"] = float(held["expected_return"])
    return found


def _groups(headline: Fitted, linear: Fitted, strategy: Strategy) -> xr.Dataset:
    year, table = headline.job.panel.periods_per_year, {}
    for name, own, simple in zip(
        SIZE_GROUPS, by_size(headline.realised), by_size(linear.realised), strict=True
    ):
        # A group counts only in the periods in which it has stocks.
        own, simple = ([each for each in periods if len(each.stocks)] for periods in (own, simple))
        if len(own) < 2:
            table[name] = {"sharpe": np.nan}
            continue
        market = market_returns(own)
        found = _traded(strategy.history(own), market, year)
        table[name] = {key: found[key] for key in _OF_A_GROUP if key in found}
        for key, gains in (("linear", strategy.history(simple)["gross"]), ("market", market)):
            table[name][f"{key}_sharpe"] = float(sharpe_ratio(gains, year))
    return _by_name(table, "group")


def _by_name(table: dict[str, dict[str, float]], dimension: str) -> xr.Dataset:
    frame = pd.DataFrame(list(table.values()), dtype=float)
    columns = {name: (dimension, values.to_numpy()) for name, values in frame.items()}
    return xr.Dataset(columns, {dimension: list(table)})


def _latest(fitted: Fitted, strategy: Strategy) -> xr.Dataset:
    panel, last = fitted.job.panel, fitted.periods[-1]
    scores, stocks = last.scores, last.stocks
    columns = {"weight": strategy.weights(scores), "score": scores}
    if strategy.pooled:
        columns["decile"] = decile_numbers(scores)
    else:
        columns["score"] = scores * fitted.records["exposure"][:, -1].mean() / GROSS_EXPOSURE
    order = np.argsort(-scores, kind="stable")
    return xr.Dataset(
        {name: ("asset", values[order]) for name, values in columns.items()}
        | {"ridge": ("time", fitted.ridge[-1:])},
        {"asset": _names(fitted, stocks[order]), "time": panel.return_periods[-1:]},
    )


def _weights(fitted: Fitted, strategy: Strategy, index: pd.PeriodIndex) -> xr.DataArray:
    weights = np.full((len(index), len(fitted.job.panel.stock_names)), np.nan)
    for row, period in zip(weights, fitted.realised, strict=True):
        row[period.stocks] = strategy.weights(period.scores)
    labels = {"time": index, "asset": _names(fitted, np.arange(weights.shape[1]))}
    return xr.DataArray(weights, labels, tuple(labels), "weight")


def _names(fitted: Fitted, stocks: np.ndarray) -> pd.Index:
    return pd.Index(fitted.job.panel.stock_names[stocks].tolist())
