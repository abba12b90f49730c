"""The one way into a time-series study: align the data, check them, plan the jobs, find leaks."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ridgeless.data.checks.leaks import future_predictors, warn_of_leaks
from ridgeless.data.checks.targets import check_target
from ridgeless.data.checks.units import LARGEST_UNSTATED_MOVE, are_too_large, require_decimals
from ridgeless.data.frames import dated
from ridgeless.data.periods import Sample
from ridgeless.errors import RidgelessWarning
from ridgeless.options.checks import switch
from ridgeless.studies.backtest.assets import Panel, align_panel, only_asset
from ridgeless.studies.backtest.job import Job, ModelOptions


@dataclass(frozen=True, eq=False)
class Prepared:
    """Checked data, the jobs that serve them, and the predictors that look like the future."""

    panel: Panel
    jobs: list[Job]
    suspects: tuple[str, ...]


def prepare(
    returns: Any,
    predictors: Any,
    model: ModelOptions,
    *,
    check_units: bool,
    units: Literal["decimal", "any"] = "decimal",
    one_asset_for: str | None = None,
    extend: Callable[[Panel], Panel] | None = None,
) -> Prepared:
    """Everything that comes before the first fit.

    Parameters
    ----------
    check_units : bool
        False waives the question of units and of jumps in them, and no other check.
    units : {"decimal", "any"}
        "any" is for a study that trades nothing, and so can take returns on any scale.
    one_asset_for : str, optional
        The name of a function that takes only one asset.
    extend : function, optional
        Adds the periods still to come to the jobs' data. No check sees them.
    """
    returns, predictors = dated(returns), dated(predictors)
    if one_asset_for is not None:
        returns, predictors = only_asset(returns, predictors, one_asset_for)
    panel = align_panel(returns, predictors)
    _check_returns(panel.sample, switch("check_units", check_units), units)
    jobs = (panel if extend is None else extend(panel)).plan(model)
    return Prepared(panel, jobs, _find_leaks(jobs, len(panel.sample.returns)))


def _check_returns(sample: Sample, check_units: bool, units: str) -> None:
    returns, per_year = sample.returns, sample.periods_per_year
    if check_units and units == "decimal":
        require_decimals(sample)
        return
    # A jump can be told from a return only among decimals.
    has_other_scale = any(
        are_too_large(column, per_year, LARGEST_UNSTATED_MOVE) for _, column in returns.items()
    )
    check_target(returns, per_year, check_units=check_units and not has_other_scale)


def _find_leaks(jobs: list[Job], rows: int) -> tuple[str, ...]:
    """Warn of the predictors that look like the future in any job's first `rows`."""
    suspects: list[str] = []
    for job in jobs:
        returns, predictors = job.sample.returns[:rows], job.sample.predictors[:rows]
        known = replace(job.sample, returns=returns, predictors=predictors)
        found = warn_of_leaks(known, job.settings.horizon, job.settings.execution_lag, depth=5)
        suspects += found
        for name in map(str, future_predictors(returns, predictors)):
            if name not in found:
                suspects.append(name)
                _warn(
                    f"Predictor {name!r} looks like the future: its values contain a later "
                    "return. Check the dates, lag the predictor or leave it out."
                )
    return tuple(dict.fromkeys(suspects))


def _warn(message: str) -> None:
    warnings.warn(message, RidgelessWarning, stacklevel=5)
