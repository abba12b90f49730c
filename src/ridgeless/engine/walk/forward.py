"""Refits a model through time, each time on the targets that were known by then."""

from collections.abc import Callable, Generator, Iterator, Sequence
from copy import deepcopy
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags

from ridgeless.engine.checkpoint import digest_of
from ridgeless.engine.run import tally_draws
from ridgeless.engine.tally import Tally
from ridgeless.engine.walk.identity import describe
from ridgeless.engine.walk.names import model_name
from ridgeless.engine.walk.rivals import regressor_for
from ridgeless.engine.walk.splitting import PurgedSplit
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Machine
from ridgeless.machine.tasks import task_map
from ridgeless.machine.threads import one_blas_thread, thread_pools

# Raise it when a change here alters the forecasts, so that old checkpoints are passed over.
_METHOD_VERSION = 1


@dataclass(frozen=True, eq=False)
class DatedRows:
    """Rows in time order, of one asset or of many.

    Attributes
    ----------
    inputs : ndarray of shape (rows, predictors)
        What was known at the end of the row's period; NaN where missing.
    target : ndarray of shape (rows,)
        What the row forecasts. A row with NaN is forecast, but never trained on.
    period : ndarray of shape (rows,)
        Each row's place in `dates`, never falling.
    dates : sequence
        An unbroken calendar, for messages.
    names : sequence of str
        The predictors' names, for a pipeline that picks columns by name.
    """

    inputs: np.ndarray
    target: np.ndarray
    period: np.ndarray
    dates: Sequence[object] | pd.Index
    names: Sequence[str]

    def between(self, start: int, stop: int) -> slice:
        """The rows of the periods from `start` up to, but not including, `stop`."""
        return slice(*map(int, np.searchsorted(self.period, [start, stop])))


@dataclass(frozen=True)
class Schedule:
    """When a model is refitted, and on what. Later data change nothing in it.

    Attributes
    ----------
    first : int
        The period of the first fit.
    refit : int
        The periods that each fit serves.
    delay : int
        The target of period t is known at the end of t + delay: the horizon plus the lag.
    window : int or None
        How many periods of known targets a fit trains on. None means all.
    """

    first: int
    refit: int
    delay: int
    window: int | None = None

    def refits(self, rows: DatedRows) -> list[int]:
        """The periods of the fits that have rows to forecast."""
        served = np.unique(rows.period[rows.period >= self.first])
        starts = served - (served - self.first) % self.refit
        return [int(start) for start in np.unique(starts)]

    def training(self, rows: DatedRows, period: int) -> np.ndarray:
        """The positions of the rows that a fit at the end of `period` trains on."""
        stop = period - self.delay + 1
        span = rows.between(0 if self.window is None else stop - self.window, stop)
        return span.start + np.flatnonzero(np.isfinite(rows.target[span]))


@dataclass(frozen=True, eq=False)
class _Job:
    model: Any
    parts: list[Any]  # Its splitters and column pickers.
    name: str
    rows: DatedRows
    schedule: Schedule
    scale: bool
    keep_missing: bool


def walk_forward(
    model: object,
    rows: DatedRows,
    schedule: Schedule,
    machine: Machine | None = None,
    *,
    seed: int = 0,
    scale: bool = True,
    keep_missing: bool = False,
    count: Callable[[int], object] = lambda finished: None,
) -> np.ndarray:
    """Each row's forecast by a regressor or a named rival, and NaN before the first fit.

    A missing input takes its mean in the training rows, or with `keep_missing` stays NaN. With
    `scale`, inputs are standardised on those rows too. `seed` goes to any part of the model that
    has none, and `count` is called with the number of newly finished fits.
    """
    machine = machine or Machine()
    template = _template(regressor_for(model), seed)
    parts = [each for each in _parts(template) if isinstance(each, PurgedSplit | ColumnTransformer)]
    job = _Job(template, parts, model_name(model), rows, schedule, scale, keep_missing)
    refits = schedule.refits(rows)
    spans = [rows.between(period, period + schedule.refit) for period in refits]
    longest = max((span.stop - span.start for span in spans), default=0)

    def start(missing: list[int], tally: Tally) -> Generator[None, None, None]:
        # A checkpoint holds arrays of one shape, and a sum that only random features need.
        tally.high = tally.low = np.zeros(1)
        tasks = ((_forecast, refits[number]) for number in missing)
        threads = min(machine.threads or available_cores(), max(len(missing), 1))
        with one_blas_thread(), task_map(job, threads=threads, client=machine.client) as run:
            for number, made in zip(missing, run(tasks), strict=True):
                tally.moments[number] = np.resize(made, longest)
                yield

    def identify() -> str:
        arrays = (rows.inputs, rows.target, rows.period)
        settings = (_METHOD_VERSION, astuple(schedule), scale, tuple(rows.names))
        kind = "walk with gaps" if keep_missing else "walk"
        return digest_of(kind, *settings, describe(job.model), *arrays)

    tally = tally_draws(start, len(refits), machine.checkpoint, identify, count)
    forecasts = np.full(len(rows.period), np.nan)
    for number, span in enumerate(spans):
        forecasts[span] = tally.moments[number][: span.stop - span.start]
    return forecasts


def takes_missing(model: object) -> bool:
    """Whether a model says by scikit-learn's tags that it takes NaN. Named rivals do not."""
    return isinstance(model, BaseEstimator) and bool(get_tags(model).input_tags.allow_nan)


def _template(model: Any, seed: int) -> Any:
    """An unfitted copy that gives the same forecasts every time, on one core."""
    template = clone(model, safe=False)
    for part in _parts(template):
        own = part.get_params(deep=False) if hasattr(part, "get_params") else {}
        if own.get("random_state", 0) is None:
            part.set_params(random_state=seed)
        # The refits run side by side, which uses the cores better than a model's own threads.
        if "n_jobs" in own and type(part).__module__.startswith(("lightgbm", "xgboost")):
            part.set_params(n_jobs=1)
        if type(part).__module__.startswith("lightgbm") and not {"verbose", "verbosity"} & set(own):
            part.set_params(verbose=-1)
    return template


def _parts(model: Any) -> Iterator[Any]:
    """The model, and every estimator and other parameter inside it."""
    yield model
    if hasattr(model, "get_params"):
        yield from model.get_params(deep=True).values()


def _forecast(job: _Job, device: str, period: int) -> np.ndarray:
    """Fit at the end of `period`, and forecast the rows that this fit serves."""
    rows = job.rows
    train = job.schedule.training(rows, period)
    served = rows.between(period, period + job.schedule.refit)
    if len(train) < 2:
        return np.full(served.stop - served.start, np.nan)
    past, present = _filled(rows.inputs[train], rows.inputs[served], job.scale)
    if job.keep_missing:
        from sklearn.ensemble import HistGradientBoostingRegressor

        is_missing = ~np.isfinite(rows.inputs[train])
        is_empty = is_missing.all(axis=0)
        # Despite its tags, this model fails on a column that has no value at all.
        is_held = is_empty & any(
            isinstance(part, HistGradientBoostingRegressor) for part in _parts(job.model)
        )
        past[is_missing & ~is_held] = np.nan
        present[(~np.isfinite(rows.inputs[served]) | is_empty) & ~is_held] = np.nan

    # The template is an unfitted clone, and copying it is quicker than cloning it again.
    model, parts = deepcopy((job.model, job.parts))
    for part in parts:
        if isinstance(part, PurgedSplit):
            part.bind(rows.period[train], job.schedule.delay)
    # A table with names is much slower for scikit-learn to check than an array.
    if any(isinstance(part, ColumnTransformer) for part in parts):
        past, present = (pd.DataFrame(each, columns=list(rows.names)) for each in (past, present))

    try:
        # OpenMP's limit holds for one thread only.
        with thread_pools().limit(limits=1, user_api="openmp"):
            model.fit(past, rows.target[train])
            forecasts = np.asarray(model.predict(present), float).reshape(len(present))
    except Exception as error:  # A user's model may raise anything.
        raise InputError(
            f"The model {job.name} failed at {rows.dates[period]}, with {len(train):,} rows to "
            f"train on. {type(error).__name__}: {error}"
        ) from error
    if not np.isfinite(forecasts).all():
        date = rows.dates[rows.period[served][np.argmin(np.isfinite(forecasts))]]
        raise InputError(f"The model {job.name} failed at {date}: its forecast is not a number.")
    return forecasts


def _filled(past: np.ndarray, present: np.ndarray, scale: bool) -> tuple[Any, Any]:
    """Both tables without gaps, and standardised if asked, from `past` alone, which is altered."""
    present = present.copy()
    count = np.full(past.shape[1], len(past))
    centre = past.mean(axis=0, dtype=float)
    if not np.isfinite(centre).all():
        is_known = np.isfinite(past)
        count = np.maximum(is_known.sum(axis=0), 1)
        centre = np.sum(past, axis=0, where=is_known, dtype=float) / count
        np.copyto(past, centre, where=~is_known)
    # A predictor that has not varied yet says nothing, whatever its value now.
    is_flat = np.ptp(past, axis=0) <= 1e-12 * np.abs(centre)
    np.copyto(present, centre, where=~np.isfinite(present) | is_flat)
    if scale:
        past -= centre
        present -= centre
        spread = np.sqrt(np.einsum("rp,rp->p", past, past, dtype=float) / count)
        spread[is_flat] = np.inf
        past /= spread
        present /= spread
    return past, present
