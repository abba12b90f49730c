"""The one way into a timing study: align the data, check them, plan the jobs and find leaks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd

from ridgeless.data.checks.leaks import future_predictors, warn_of_leaks
from ridgeless.data.checks.targets import check_target
from ridgeless.data.checks.units import LARGEST_UNSTATED_MOVE, are_too_large, require_decimals
from ridgeless.data.frames import dated, dated_predictors
from ridgeless.data.periods import Sample
from ridgeless.data.reading import Reading
from ridgeless.engine.checkpoint import digest_of
from ridgeless.errors import InputError, OptionError, warn
from ridgeless.options.models import Horizon
from ridgeless.studies.backtest.assets import (
    Panel,
    Predictors,
    Returns,
    align_panel,
    joint_settings,
    only_asset,
)
from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.backtest.origin import Origin
from ridgeless.studies.solving import Solve

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study

# The adaptive model's limits. It keeps about 50 bytes for each period, asset and predictor.
MOST_PREDICTORS = 1000
MOST_VALUES = 100_000_000
# The suspects that each search for leaks found, by a digest of its data.
_searches: ContextVar[dict[str, list[str]]] = ContextVar("searches")


@dataclass(frozen=True, eq=False)
class Checked:
    """Aligned and checked data, and the predictors that look like the future."""

    panel: Panel
    suspects: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True, eq=False)
class Prepared:
    """Checked data, the jobs that forecast them, and the predictors that look like the future."""

    panel: Panel
    jobs: list[BacktestJob]
    suspects: tuple[str, ...]
    origin: Origin

    @property
    def draws(self) -> int:
        """The number of draws in all the jobs."""
        return sum(job.settings.draws for job in self.jobs)

    def study(self, solve: Solve, jobs: Sequence[BacktestJob] | None = None) -> Study:
        """Solve and score the jobs, or variants of them on the same data."""
        # A forecast needs no study, and xarray is slow to import.
        from ridgeless.studies.backtest.scoring import solve_and_score

        study = solve_and_score(self.panel, jobs or self.jobs, solve, self.suspects)
        origin = self.origin
        if study.settings.gamma != joint_settings(self.jobs).gamma:
            # The bandwidth that was asked for would not repeat this variant.
            origin = replace(origin, gamma=None)
        return replace(study, origin=origin, panel=self.panel)


def prepare(
    data: TimingData,
    model: RollingOptions,
    *,
    units: Literal["decimal", "any"] = "decimal",
    one_asset_for: str | None = None,
    extend: Callable[[Panel], Panel] | None = None,
) -> Prepared:
    """Do everything that comes before the first fit.

    Parameters
    ----------
    units : {"decimal", "any"}
        "any" is for a study that trades nothing, and so can take returns on any scale.
    one_asset_for : str, optional
        The name of a function that takes only one asset.
    extend : function, optional
        Adds the periods still to come to the jobs' data. No check sees them.
    """
    panel = _checked_panel(data, units, one_asset_for, gaps=False)
    jobs = (panel if extend is None else extend(panel)).plan(model)
    suspects = _find_leaks([job.sample for job in jobs], len(panel.sample.returns), model)
    return Prepared(panel, jobs, suspects, Origin.of(_reading(data), model))


def check_data(
    data: TimingData,
    timing: Horizon,
    *,
    units: Literal["decimal", "any"] = "decimal",
    one_asset_for: str | None = None,
) -> Checked:
    """Align and check the data as `prepare` does, for a model whose predictors may have gaps."""
    panel = _checked_panel(data, units, one_asset_for, gaps=True)
    _check_size(panel)
    suspects = _find_leaks(_by_coverage(panel), len(panel.sample.returns), timing)
    return Checked(panel, suspects, Origin.of(_reading(data), timing))


def _checked_panel(data: TimingData, units: str, one_asset_for: str | None, gaps: bool) -> Panel:
    returns, predictors = dated_tables(data)
    if one_asset_for is not None:
        returns, predictors = only_asset(returns, predictors, one_asset_for)
    panel = align_panel(returns, predictors, gaps=gaps)
    # Reading the files has settled the unit already.
    _check_returns(panel.sample, data.check_units and _reading(data) is None, units)
    return panel


def _check_size(panel: Panel) -> None:
    predictors = len(panel.predictor_names)
    if predictors > MOST_PREDICTORS:
        raise InputError(
            f"There are {predictors:,} predictors, and the adaptive model takes at most "
            f'{MOST_PREDICTORS:,}. Leave some out, or choose model="rolling" (--model rolling).'
        )
    values = panel.sample.returns.size * predictors
    if values > MOST_VALUES:
        raise InputError(
            f"The periods times the assets times the predictors come to {values:,}, and the "
            f"adaptive model takes at most {MOST_VALUES:,}. Use fewer of them, or a lower "
            "frequency."
        )


def _reading(data: TimingData) -> Reading | None:
    return data.returns if isinstance(data.returns, Reading) else None


def dated_returns(data: TimingData) -> Returns:
    """The returns alone, for a study that needs no predictors."""
    return data.returns.returns if isinstance(data.returns, Reading) else dated(data.returns)


def dated_tables(data: TimingData) -> tuple[Returns, Predictors]:
    """The returns and the predictors as pandas objects, indexed by their dates."""
    if isinstance(data.returns, Reading):
        if data.predictors is not None:
            raise OptionError("What ridgeless.read gives has its predictors. Leave out the others.")
        return data.returns.returns, data.returns.predictors
    if data.predictors is None:
        raise OptionError(
            "There are no predictors. Pass them after the returns, or pass what ridgeless.read "
            "gives in place of both."
        )
    returns = dated(data.returns)
    if isinstance(returns, pd.DataFrame):
        # A long table's labels name either the assets or the predictors.
        own = dated_predictors(data.predictors)
        if not isinstance(own, dict) or returns.columns.isin(list(own)).any():
            return returns, own
    return returns, dated(data.predictors)


def _check_returns(sample: Sample, check_units: bool, units: str) -> None:
    if check_units and units == "decimal":
        require_decimals(sample)
        return
    # A jump in units can be told from a return only among decimals.
    has_other_scale = any(
        are_too_large(column, sample.periods_per_year, LARGEST_UNSTATED_MOVE)
        for _, column in sample.returns.items()
    )
    check_jumps = check_units and not has_other_scale
    check_target(sample.returns, sample.periods_per_year, check_units=check_jumps)


def _by_coverage(panel: Panel) -> Iterator[Sample]:
    """Groups of predictors with equal gaps, so that one's gaps hide no other's leak."""
    for sample in panel.with_predictors():
        known = sample.predictors[sample.returns.notna().any(axis=1)].notna().to_numpy()
        groups: dict[bytes, list[int]] = {}
        for place, column in enumerate(known.T):
            groups.setdefault(column.tobytes(), []).append(place)
        for places in groups.values():
            yield replace(sample, predictors=sample.predictors.iloc[:, places])


@contextmanager
def one_search_for_leaks() -> Iterator[None]:
    """Within this, the same data are searched, and warned of, only once.

    For many assets the search takes ten times as long as a linear model's whole backtest.
    """
    token = _searches.set({})
    try:
        yield
    finally:
        _searches.reset(token)


def _find_leaks(samples: Iterable[Sample], rows: int, timing: Horizon) -> tuple[str, ...]:
    """Warn of the predictors that look like the future in any sample's first `rows`."""
    searches = _searches.get({})
    suspects: list[str] = []
    for sample in samples:
        known = replace(sample, returns=sample.returns[:rows], predictors=sample.predictors[:rows])
        values = (known.returns.to_numpy(), known.predictors.to_numpy())
        key = digest_of(timing.horizon, timing.execution_lag, list(known.predictors), *values)
        if key not in searches:
            searches[key] = _leaks_in(known, timing)
        suspects += searches[key]
    return tuple(dict.fromkeys(suspects))


def _leaks_in(sample: Sample, timing: Horizon) -> list[str]:
    suspects = list(warn_of_leaks(sample, timing.horizon, timing.execution_lag))
    for name in future_predictors(sample.returns, sample.predictors):
        if name not in suspects:
            suspects.append(name)
            warn(
                "leak",
                f"Predictor {name!r} looks like the future: its values contain a later "
                "return. Check the dates, lag the predictor or leave it out.",
            )
    return suspects
