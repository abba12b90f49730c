"""Solves a backtest's jobs, computes their statistics and labels them as a `Study`."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.data.stretches import column_stretches
from ridgeless.engine.arrays import selection
from ridgeless.engine.moments import pooled
from ridgeless.engine.run import Outcome
from ridgeless.stats.statistics import (
    forecast_statistics,
    from_moments,
    hac_alpha_t,
    holding_statistics,
)
from ridgeless.stats.trailing import trailing_mean
from ridgeless.studies.backtest.assets import Panel, joint_settings
from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.settings import Settings
from ridgeless.studies.provenance import Provenance, library_versions, table_digest
from ridgeless.studies.solving import Solve

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Gathered:
    """All jobs' results by asset, on one run of periods. NaN where an asset has no forecast."""

    time: pd.Index
    forecasts: np.ndarray  # (assets, sizes, ridge, time)
    series: Arrays  # (assets, time)
    moments: list[list[np.ndarray]]  # by asset, then by job
    last_outcome: Outcome


def scored_study(job: BacktestJob, outcome: Outcome) -> Study:
    """The study of one asset that has been solved already."""
    return solve_and_score(Panel(job.sample, None), [job], lambda *_: outcome)


def headline_statistics(job: BacktestJob, outcome: Outcome) -> dict[str, float]:
    """`Study.headline` of one asset, without the cost of making the study."""
    found = _gather(Panel(job.sample, None), [job], lambda *_: outcome)
    _, ensemble, _ = _score(found, 0, job.settings)
    return {name: float(cells[-1, -1]) for name, cells in ensemble.items()}


def solve_and_score(
    panel: Panel,
    jobs: Sequence[BacktestJob],
    solve: Solve,
    suspects: tuple[str, ...] = (),
) -> Study:
    """Solve the jobs, compute each asset's statistics over its own periods, and name every axis."""
    settings = joint_settings(jobs)
    found = _gather(panel, jobs, solve)
    assets = panel.assets
    problem = jobs[0].problem
    coordinates = xr.Coordinates(
        {
            "time": found.time,
            "size": list(settings.sizes),
            "ridge": list(settings.ridge),
            "draw": np.arange(settings.draws),
            "lag": np.arange(1, settings.window + 1) + settings.gap,
            **({} if assets is None else {"asset": ("asset", np.asarray(assets.to_flat_index()))}),
        }
    )

    def on_axes(arrays: Arrays, *dimensions: str) -> xr.Dataset:
        variables = {name: (dimensions, values) for name, values in arrays.items()}
        return xr.Dataset(variables, coordinates.to_dataset()[list(dimensions)].coords)

    def by_asset(arrays: Arrays, *dimensions: str) -> xr.Dataset:
        if assets is None:
            return on_axes({name: values[0] for name, values in arrays.items()}, *dimensions)
        return on_axes({k: np.moveaxis(v, 0, -1) for k, v in arrays.items()}, *dimensions, "asset")

    scores = {a: _score(found, a, settings) for a, sums in enumerate(found.moments) if sums}
    metrics, ensemble, market = (
        _stacked({asset: parts[kind] for asset, parts in scores.items()}, len(found.moments))
        for kind in range(3)
    )
    return_weights = None
    if problem.return_weights:
        weights = found.last_outcome.forecasts[problem.targets.shape[1] :][::-1].transpose(
            3, 1, 2, 0
        )
        dated = {"return_weight": weights[jobs[0].scaled.labels[problem.span :].notna()]}
        return_weights = on_axes(dated, "time", "size", "ridge", "lag")["return_weight"]
    hashes = {name: table_digest(getattr(panel.sample, name)) for name in ("returns", "predictors")}
    own_weights = getattr(problem.model, "own_weights", None)
    if own_weights is not None:
        hashes["weights"] = hashlib.sha256(own_weights).hexdigest()
    series = by_asset(found.series, "time")
    forecasts = {"forecast": np.moveaxis(found.forecasts, -1, 1)}
    return Study(
        metrics=by_asset(metrics, "size", "ridge", "draw"),
        ensemble=by_asset(ensemble, "size", "ridge"),
        forecasts=by_asset(forecasts, "time", "size", "ridge")["forecast"],
        returns=series["return"],
        return_scale=series["return_scale"],
        market=by_asset(market),
        return_weights=return_weights,
        settings=settings,
        provenance=Provenance(found.last_outcome.device, hashes, dict(library_versions())),
        history=series.drop_vars(["return", "return_scale"]),
        suspects=suspects,
    )


def _gather(panel: Panel, jobs: Sequence[BacktestJob], solve: Solve) -> _Gathered:
    sample = panel.sample
    settings = joint_settings(jobs)
    starts = [job.scaled.first_row + job.problem.span for job in jobs]
    stop = max(job.scaled.first_row + len(job.scaled.labels) for job in jobs)
    # A period in which no asset has a return has no label, and is left out.
    periods = sample.returns.index[min(starts) : stop]
    dated = periods.isin(sample.labels.index)
    shape = (sample.returns.shape[1], int(dated.sum()))
    forecasts = np.full((shape[0], len(settings.sizes), len(settings.ridge), shape[1]), np.nan)
    series: Arrays = {}
    moments: list[list[np.ndarray]] = [[] for _ in range(shape[0])]
    for job, start in zip(jobs, starts, strict=True):
        outcome = solve(job.problem, settings.draws)
        tables = _series(job)
        if job.settings.gamma != settings.gamma:
            tables["gamma"] = np.full(job.problem.scored.shape, job.settings.gamma).T
        series = series or {name: np.full(shape, np.nan) for name in tables}
        for column, asset in enumerate(panel.places(job)):
            scored = job.problem.scored[column]
            if not scored.any():
                continue
            own = selection(scored)
            on_calendar = np.pad(scored, (start - min(starts), len(dated)))[: len(dated)]
            times = selection(on_calendar[dated])
            forecasts[asset][..., times] = outcome.forecasts[column][..., own]
            moments[asset].append(outcome.moments[column])
            for name, table in tables.items():
                series[name][asset, times] = table[own, column]
    time = pd.Index(sample.labels.loc[periods[dated]], name="time")
    return _Gathered(time, forecasts, series, moments, outcome)


def _series(job: BacktestJob) -> Arrays:
    """The returns, their scales and the two mean forecasts, each of shape (windows, assets).

    The means end where the model's training rows end.
    """
    problem = job.problem
    scaled = job.scaled
    last_rows = slice(problem.window - 1, -1 - problem.gap)
    to_date = np.full(scaled.targets.shape, np.nan)
    for stretch in column_stretches(scaled.targets):
        values = scaled.targets[stretch]
        to_date[stretch] = values.cumsum() / np.arange(1, len(values) + 1)
    recent = pd.DataFrame(scaled.targets).rolling(problem.window).mean().to_numpy()
    return {
        "return": scaled.targets[problem.span :],
        "return_scale": scaled.return_scale[problem.span :],
        "period_return": scaled.period_returns[problem.span :],
        "volatility": scaled.volatility[problem.span :],
        "historical_mean": to_date[last_rows],
        "trailing_mean": recent[last_rows],
    }


def _score(found: _Gathered, asset: int, settings: Settings) -> tuple[Arrays, Arrays, Arrays]:
    """One asset's statistics: of each draw, of the averaged forecast, and of holding it."""
    times = selection(~np.isnan(found.series["return"][asset]))
    own = {name: values[asset, times] for name, values in found.series.items()}
    forecasts = found.forecasts[asset][..., times]
    outcomes = own["return"]
    horizon = settings.horizon
    per_year = settings.periods_per_year / horizon
    metrics = from_moments(pooled(found.moments[asset]), outcomes, per_year)
    averaged = forecast_statistics(forecasts, outcomes, per_year)
    if horizon > 1:
        # Only one in `horizon` of the overlapping returns is a new observation.
        for statistics in (metrics, averaged):
            statistics["alpha_t"] /= np.sqrt(horizon)
        averaged["alpha_t_hac"] = _staggered_alpha_t(forecasts, own, horizon)
    averaged["beta_norm_sq"] = metrics["beta_norm_sq"].mean(-1)
    ensemble = {name: averaged[name] for name in (*metrics, "alpha_t_hac")}
    return metrics, ensemble, holding_statistics(outcomes, per_year)


def _staggered_alpha_t(forecasts: np.ndarray, series: Arrays, horizon: int) -> np.ndarray:
    """t(alpha) of the gains regrouped by period, as in Hodrick (1992), so that none overlap."""
    unit = 1 / series["return_scale"]
    returns = series["period_return"]
    model, held = (trailing_mean(stake, horizon) * returns for stake in (forecasts * unit, unit))
    return hac_alpha_t(model, held)


def _stacked(by_asset: dict[int, Arrays], count: int) -> Arrays:
    """(assets, ...) arrays, with NaN for the assets that have no statistics."""
    blank = {name: values * np.nan for name, values in next(iter(by_asset.values())).items()}
    return {name: np.stack([by_asset.get(a, blank)[name] for a in range(count)]) for name in blank}
