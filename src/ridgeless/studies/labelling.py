"""From the engine's arrays to a labelled `Study`."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless import __version__
from ridgeless.engine.run import Outcome
from ridgeless.evaluation.statistics import forecast_statistics, from_moments, hac_alpha_t
from ridgeless.evaluation.trailing import trailing_mean
from ridgeless.studies.job import Job
from ridgeless.studies.result import Provenance, Study

_MARKET_STATISTICS = ("sharpe", "expected_return", "volatility", "max_loss", "skew")


def label(
    job: Job, outcome: Outcome, assets: pd.Index | None = None, suspects: tuple[str, ...] = ()
) -> Study:
    """Compute the statistics and name every axis. `assets` is None for a Series of returns."""
    problem, sample, scaled, settings = job.problem, job.sample, job.scaled, job.settings
    first, horizon = problem.span, settings.horizon
    per_year = settings.periods_per_year / horizon
    realised = np.ascontiguousarray(scaled.targets[first:].T)
    forecasts, weights = np.split(outcome.forecasts, [len(realised)])
    coordinates = xr.Coordinates(
        {
            "time": scaled.labels[first:],
            "size": list(settings.sizes),
            "ridge": list(settings.ridge),
            "draw": np.arange(settings.draws),
            "lag": np.arange(1, settings.window + 1) + settings.gap,
            **({} if assets is None else {"asset": ("asset", np.asarray(assets.to_flat_index()))}),
        }
    )

    def on_axes(variables: dict[str, xr.Variable]) -> xr.Dataset:
        dimensions = next(iter(variables.values())).dims
        return xr.Dataset(variables, coordinates.to_dataset()[list(dimensions)].coords)

    def by_asset(parts: list[dict[str, np.ndarray]], *dimensions: str) -> xr.Dataset:
        if assets is None:
            return on_axes({name: xr.Variable(dimensions, part) for name, part in parts[0].items()})
        stacked = {name: np.stack([part[name] for part in parts], -1) for name in parts[0]}
        return on_axes({k: xr.Variable((*dimensions, "asset"), v) for k, v in stacked.items()})

    def series(name: str, values: np.ndarray, *dimensions: str) -> xr.DataArray:
        parts = [{name: np.moveaxis(part, -1, 0)} for part in values]
        return by_asset(parts, "time", *dimensions)[name]

    metrics, ensemble, market = [], [], []
    for asset, (forecast, outcomes) in enumerate(zip(forecasts, realised, strict=True)):
        metrics.append(from_moments(outcome.moments[asset], outcomes, per_year))
        averaged = forecast_statistics(forecast, outcomes, per_year)
        if horizon > 1:
            # Only one in `horizon` of the overlapping returns is a new observation.
            for statistics in (metrics[-1], averaged):
                statistics["alpha_t"] /= np.sqrt(horizon)
            averaged["alpha_t_hac"] = _staggered_alpha_t(job, forecast, asset)
        averaged["beta_norm_sq"] = metrics[-1]["beta_norm_sq"].mean(-1)
        ensemble.append({name: averaged[name] for name in (*metrics[-1], "alpha_t_hac")})
        held = forecast_statistics(np.ones_like(outcomes), outcomes, per_year)
        market.append({name: held[name] for name in _MARKET_STATISTICS})

    return_weights = None
    if problem.return_weights:
        by_lag = xr.Variable(("time", "size", "ridge", "lag"), weights[::-1].transpose(3, 1, 2, 0))
        return_weights = on_axes({"return_weight": by_lag})["return_weight"]
    hashes = {"returns": _digest(sample.returns), "predictors": _digest(sample.predictors)}
    if (own_weights := getattr(problem.model, "own_weights", None)) is not None:
        hashes["weights"] = hashlib.sha256(own_weights).hexdigest()
    return Study(
        metrics=by_asset(metrics, "size", "ridge", "draw"),
        ensemble=by_asset(ensemble, "size", "ridge"),
        forecasts=series("forecast", forecasts, "size", "ridge"),
        returns=series("return", realised),
        return_scale=series("return_scale", scaled.return_scale[first:].T),
        market=by_asset(market),
        return_weights=return_weights,
        settings=settings,
        provenance=Provenance(outcome.device, hashes, dict(_versions())),
        history=xr.Dataset({name: series(name, rows.T) for name, rows in _history(job).items()}),
        suspects=suspects,
    )


def _staggered_alpha_t(job: Job, forecasts: np.ndarray, asset: int) -> np.ndarray:
    """Regroup the gains by period, as Hodrick (1992) does, so that they no longer overlap."""
    rows, horizon = np.s_[job.problem.span :, asset], job.settings.horizon
    unit, returns = 1 / job.scaled.return_scale[rows], job.scaled.period_returns[rows]
    model, held = (trailing_mean(stake, horizon) * returns for stake in (forecasts * unit, unit))
    return hac_alpha_t(model, held)


def _history(job: Job) -> dict[str, np.ndarray]:
    """(time, assets) arrays. The means end where the model's training rows end."""
    problem, scaled, targets = job.problem, job.scaled, pd.DataFrame(job.scaled.targets)
    last_rows = slice(problem.window - 1, -1 - problem.gap)
    return {
        "period_return": scaled.period_returns[problem.span :],
        "volatility": scaled.volatility[problem.span :],
        "historical_mean": targets.expanding().mean().to_numpy()[last_rows],
        "trailing_mean": targets.rolling(problem.window).mean().to_numpy()[last_rows],
    }


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.index.asi8.tobytes() + table.to_numpy().tobytes()).hexdigest()


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numba", "numpy", "pandas", "scipy", "xarray")}
    return {"ridgeless": __version__, "python": platform.python_version(), **libraries}
