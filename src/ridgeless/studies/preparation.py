"""The one way into a time-series study: align the data, check them, plan the jobs, find leaks."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from ridgeless.checks import switch
from ridgeless.data.checks.leaks import future_predictors, warn_of_leaks
from ridgeless.data.checks.targets import check_target
from ridgeless.data.checks.units import LARGEST_UNSTATED_MOVE, are_too_large, require_decimals
from ridgeless.data.periods import Sample
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.studies.job import Job, ModelOptions
from ridgeless.studies.panel import Panel, align_panel, only_asset
from ridgeless.tables.frames import to_pandas
from ridgeless.words import listing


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


def dated(table: Any) -> Any:
    """A polars or Arrow table as pandas', indexed by its first column that is not numbers.

    One other column makes a Series. A mapping's tables are converted, and the rest is left alone.
    """
    if isinstance(table, Mapping):
        return {asset: dated(own) for asset, own in table.items()}
    converted = to_pandas(table)
    if converted is table:
        return table
    frame = pd.DataFrame(converted)
    dates = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    if not dates or frame.shape[1] < 2:
        raise InputError(
            f"A {type(table).__name__} has no index, so it needs a column of dates beside its "
            f"values. This one has only {listing(map(repr, frame.columns))}."
        )
    return frame.set_index(dates[0]).squeeze("columns")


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
