"""From the engine's arrays to a labelled `Study`."""

import hashlib
import platform
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless import __version__
from ridgeless.data.periods import Sample
from ridgeless.engine.problem import Problem
from ridgeless.engine.run import Outcome
from ridgeless.evaluation.statistics import forecast_statistics, from_moments
from ridgeless.studies.result import Provenance, Study
from ridgeless.studies.scaling import Scaled
from ridgeless.studies.settings import Settings

_MARKET_STATISTICS = ("sharpe", "expected_return", "volatility", "max_loss", "skew")


def label(
    problem: Problem,
    outcome: Outcome,
    sample: Sample,
    scaled: Scaled,
    settings: Settings,
    assets: pd.Index | None,
) -> Study:
    """Compute the statistics and name every axis. `assets` is None for a Series of returns."""
    window, per_year = settings.window, settings.periods_per_year
    realised = np.ascontiguousarray(scaled.targets[window:].T)
    forecasts, weights = np.split(outcome.forecasts, [len(realised)])
    coordinates = xr.Coordinates(
        {
            "time": scaled.labels[window:],
            "size": list(settings.sizes),
            "ridge": list(settings.ridge),
            "draw": np.arange(settings.draws),
            "lag": np.arange(1, window + 1),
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
    for sums, forecast, outcomes in zip(outcome.moments, forecasts, realised, strict=True):
        metrics.append(from_moments(sums, outcomes, per_year))
        averaged = forecast_statistics(forecast, outcomes, per_year)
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
        return_scale=series("return_scale", scaled.return_scale[window:].T),
        market=by_asset(market),
        return_weights=return_weights,
        settings=settings,
        provenance=Provenance(outcome.device, hashes, dict(_versions())),
    )


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.index.asi8.tobytes() + table.to_numpy().tobytes()).hexdigest()


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numba", "numpy", "pandas", "scipy", "xarray")}
    return {"ridgeless": __version__, "python": platform.python_version(), **libraries}
