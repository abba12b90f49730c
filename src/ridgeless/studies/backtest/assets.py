"""Aligns one asset or many with their predictors, and divides them into the fewest jobs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ridgeless.data.alignment import align, check_unbroken
from ridgeless.data.frames import numeric_table
from ridgeless.data.periods import Sample
from ridgeless.data.stretches import column_stretches, stretches
from ridgeless.engine.bandwidth import ConstantPredictors
from ridgeless.errors import InputError, OptionError, warn
from ridgeless.studies.backtest.job import BacktestJob, plan_job
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.scaling import TooFewRows
from ridgeless.studies.backtest.settings import Settings
from ridgeless.words import listing

Returns: TypeAlias = pd.Series | pd.DataFrame
# One table for all assets, or a table for each.
Predictors: TypeAlias = pd.Series | pd.DataFrame | Mapping[Any, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Panel:
    """The returns and predictors on one calendar. `assets` is None for a Series of returns."""

    sample: Sample
    assets: pd.Index | None
    own_columns: tuple[slice, ...] = ()  # each asset's predictors, unless they are shared

    def plan(self, options: RollingOptions) -> list[BacktestJob]:
        """The jobs, whose assets and periods do not overlap. Stretches too short are left out."""
        jobs = []
        refusals = []
        for sample in self._samples(options.expanding):
            try:
                jobs.append(plan_job(sample, options))
            except (TooFewRows, ConstantPredictors) as refusal:
                refusals.append(refusal)
            except InputError as error:
                if not self.own_columns:
                    raise
                raise InputError(f"For {sample.returns.columns[0]!r}: {error}") from None
        if refusals and not jobs:
            raise refusals[0]
        if not jobs:
            raise TooFewRows(
                "No asset has a period with all of its predictors. Supply a longer sample."
            )
        if options.return_weights and len(jobs) > 1:
            raise OptionError(
                "return_weights needs predictors that all assets share. Leave it out, or pass one "
                "asset at a time."
            )
        if len({job.settings.sizes for job in jobs}) > 1:
            raise InputError(
                "The assets have different numbers of predictors, so their models differ in size. "
                "Give each the same number, or pass sizes."
            )
        self._warn_of_assets_left_out(jobs)
        return jobs

    def places(self, job: BacktestJob) -> list[int]:
        """The positions of a job's assets among all the assets."""
        names = list(self.sample.returns.columns)
        return [names.index(asset) for asset in job.sample.returns.columns]

    def select(self, places: Sequence[int]) -> "Panel":
        """The panel of the assets at these positions."""
        sample = replace(self.sample, returns=self.sample.returns.iloc[:, list(places)])
        assets = None if self.assets is None else self.assets[list(places)]
        if not self.own_columns:
            return Panel(sample, assets)
        kept = [np.r_[self.own_columns[place]] for place in places]
        edges = accumulate(map(len, kept), initial=0)
        sample = replace(sample, predictors=sample.predictors.iloc[:, np.concatenate(kept)])
        return Panel(sample, assets, tuple(slice(*pair) for pair in pairwise(edges)))

    def with_predictors(self) -> Iterator[Sample]:
        """The whole sample if the predictors are shared, or else each asset with its own."""
        whole = self.sample
        if not self.own_columns:
            yield whole
        for asset, columns in enumerate(self.own_columns):
            own = whole.predictors.iloc[:, columns].rename(columns=lambda label: label[1])
            yield replace(whole, returns=whole.returns.iloc[:, [asset]], predictors=own)

    def _samples(self, expanding: bool) -> Iterator[Sample]:
        for sample in self.by_predictors():
            if not expanding:
                yield sample
                continue
            # An expanding window starts with its asset, so only equal stretches share a solve.
            together: dict[tuple[int, int], list[int]] = {}
            for rows, column in column_stretches(sample.returns.to_numpy()):
                together.setdefault((rows.start, rows.stop), []).append(column)
            for (start, stop), columns in together.items():
                yield replace(
                    sample, returns=_blank_outside(sample.returns.iloc[:, columns], start, stop)
                )

    def by_predictors(self) -> Iterator[Sample]:
        """The whole sample if its predictors are shared, or else each asset's unbroken parts."""
        if not self.own_columns:
            yield self.sample
            return
        for sample in self.with_predictors():
            own = sample.predictors
            known = own.notna().to_numpy()
            for rows in stretches(known.all(axis=1)):
                # As for a Series, a column is scaled on all its past, back to its own last gap.
                starts = [stretches(column[: rows.stop])[-1].start for column in known.T]
                yield replace(sample, predictors=_blank_outside(own, starts, rows.stop))

    @property
    def predictor_names(self) -> list[Hashable]:
        """Each predictor's name once, however many assets have their own values of it."""
        labels = self.sample.predictors.columns
        return list(dict.fromkeys(name for _, name in labels) if self.own_columns else labels)

    def _warn_of_assets_left_out(self, jobs: list[BacktestJob]) -> None:
        served = {a for job in jobs for a in job.sample.returns.columns[job.problem.scored.any(1)]}
        left_out = [repr(asset) for asset in self.sample.returns if asset not in served]
        if left_out:
            warn(
                "left_out",
                f"There is no forecast for {listing(left_out)}: no unbroken stretch outlasts the "
                "warm-up and the window, with predictors that move. Supply more data, or shorten "
                "the window.",
            )


def align_panel(returns: Returns, predictors: Predictors, *, gaps: bool = False) -> Panel:
    """Align a Series, which may have no gap, or a DataFrame, whose columns may.

    Predictors that the assets share may start late or have gaps only with `gaps`.
    """
    if not isinstance(returns, pd.DataFrame):
        sample = align(returns, predictors, ragged=gaps)
        if gaps:
            check_unbroken(sample.returns, "returns")
        return Panel(sample, None)
    by_asset = _by_asset(numeric_table(returns, "returns").columns, predictors)
    if by_asset is None:
        sample = align(returns, predictors, ragged=True)
        if not gaps:
            check_unbroken(sample.predictors, "predictors")
        return Panel(sample, returns.columns)
    labels = [(asset, name) for asset, table in by_asset.items() for name in table]
    indexes = [table.index for table in by_asset.values()]
    kinds = {(type(index), getattr(index, "tz", None) is None) for index in indexes}
    if len(kinds) > 1 or any(index.has_duplicates for index in indexes):
        raise InputError(
            "The assets' predictors do not join on their dates. Date them all in one way, and "
            "repeat no date."
        )
    joined = pd.concat(by_asset.values(), axis=1, sort=True)
    joined = joined.set_axis(pd.Index(labels, tupleize_cols=False), axis=1)
    edges = accumulate((table.shape[1] for table in by_asset.values()), initial=0)
    own_columns = tuple(slice(*pair) for pair in pairwise(edges))
    return Panel(align(returns, joined, ragged=True), returns.columns, own_columns)


def only_asset(
    returns: Returns, predictors: Predictors, function: str
) -> tuple[Returns, Predictors]:
    """The returns and predictors of one asset, which may come as a panel of one column."""
    if not isinstance(returns, pd.DataFrame):
        return returns, predictors
    if returns.shape[1] != 1:
        raise InputError(
            f"{function} takes one asset, and the returns have {returns.shape[1]} columns. Pass "
            "one column at a time."
        )
    by_asset = _by_asset(returns.columns, predictors)
    return returns.iloc[:, 0], predictors if by_asset is None else by_asset[returns.columns[0]]


def joint_settings(jobs: Sequence[BacktestJob]) -> Settings:
    """What the jobs have in common, with every predictor that any of them uses."""
    names = dict.fromkeys(name for job in jobs for name in job.settings.predictors)
    gammas = {job.settings.gamma for job in jobs}
    gamma = gammas.pop() if len(gammas) == 1 else None
    return replace(jobs[0].settings, predictors=tuple(names), gamma=gamma)


def _by_asset(assets: pd.Index, predictors: Predictors) -> dict[Hashable, pd.DataFrame] | None:
    """Each asset's own predictors, or None if they are shared."""
    if isinstance(predictors, pd.DataFrame) and predictors.columns.nlevels == 2:
        # Unstacking a long table puts the assets in the second level.
        levels = [level for level in (0, 1) if predictors.columns.isin(assets, level=level).any()]
        if levels:
            table, level = predictors, levels[0]
            owners = table.columns.unique(level)
            predictors = {owner: table.xs(owner, axis=1, level=level) for owner in owners}
    if not isinstance(predictors, Mapping):
        return None
    absent = [repr(asset) for asset in assets if asset not in predictors]
    if absent:
        raise InputError(
            f"There are no predictors for {listing(absent)}. Give every asset its own, or pass "
            "one table for all to share."
        )
    return {a: numeric_table(predictors[a], f"predictors of {a!r}") for a in assets}


def _blank_outside(table: pd.DataFrame, start: int | list[int], stop: int) -> pd.DataFrame:
    """The table with NaN outside these rows. Each column may have its own `start`."""
    rows = np.arange(len(table))[:, None]
    values = np.where((rows >= np.asarray(start)) & (rows < stop), table.to_numpy(), np.nan)
    return pd.DataFrame(values, table.index, table.columns)
