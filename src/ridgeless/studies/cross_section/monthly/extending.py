"""Scores for the new periods alone, from what an earlier fit left.

A pooled fit serves until its next refit, which needs only its own window. A discount factor keeps
its managed factors, which take most of its time to make. Other models are fitted in full.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ridgeless.engine.cross_section import grouped, sdf
from ridgeless.engine.cross_section.design import designs
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.pooled import refits
from ridgeless.engine.cross_section.run import Workers, local_workers, record
from ridgeless.engine.cross_section.universal import universal_blends
from ridgeless.studies.cross_section.methods import at_usual_exposure
from ridgeless.studies.cross_section.monthly.state import Checksums, State
from ridgeless.studies.cross_section.scores import FittedModel


def reusable(state: State, job: CrossSectionJob, checksums: Checksums) -> int:
    """How many of the job's tested periods can keep the state's scores. The last never does."""
    rows, complete = state.checksums.unchanged(checksums)
    names = state.records.dtype.names or ()
    if "coefficients" in names:
        made = _last_refit(state, job)
        if min(complete, job.periods - 1) < made:
            return 0
        lacks_moments = made < refits(job)[-1].start and not state.records["pair_moments"].size
        if lacks_moments and next(designs(job, 0)).leaves_out_pairs:
            return 0
    elif "factors" not in names:
        return 0
    return max(min(rows, job.periods - 1) - job.first, 0)


def extended(state: State, job: CrossSectionJob, kept: int, threads: int) -> FittedModel:
    """The model, with the state's scores for its first `kept` tested periods."""
    since = job.first + kept
    is_sdf = "factors" in (state.records.dtype.names or ())
    extend = _discount_factor if is_sdf else partial(_pooled, made=_last_refit(state, job))
    with local_workers(job, threads) as workers:
        draws = [extend(job, workers, draw, own, since) for draw, own in enumerate(state.records)]
    records, scores = zip(*draws, strict=True)
    earlier = state.scores[: job.counts[job.first : since].sum()]
    return FittedModel(job, np.stack(records), np.append(earlier, np.mean(scores, 0)))


def _pooled(
    job: CrossSectionJob, workers: Workers, draw: int, earlier: np.ndarray, since: int, made: int
) -> tuple[np.ndarray, np.ndarray]:
    """Forecasts from the fit that was made in the period `made`, and from any that are due."""
    fit = grouped.LatestFit(*(earlier[name] for name in grouped.LatestFit._fields))
    due = next(served.stop for served in refits(job) if served.start == made)
    scores = np.empty(0)
    if since < due:
        scores = grouped.later_forecasts(job, workers, draw, fit, range(since, due))
    if due < job.periods:
        moments = dict(zip(job.training(made), fit.pair_moments, strict=False))
        forecasts, fit = grouped.grouped_forecasts(job, workers, draw, due, moments)
        scores = np.append(scores, forecasts[0, 0, job.counts[job.first : due].sum() :])
    return record(chosen=np.zeros(len(job.tested), int), **fit._asdict()), scores


def _last_refit(state: State, job: CrossSectionJob) -> int:
    return refits(job, until=len(state.checksums.periods))[-1].start


def _discount_factor(
    job: CrossSectionJob, workers: Workers, draw: int, earlier: np.ndarray, since: int
) -> tuple[np.ndarray, np.ndarray]:
    # The last kept score rests on every factor that was complete before it.
    known = earlier["factors"][: max(since - 1 - job.gap, 0)]
    factors = sdf.managed_factors(job, workers, draw, known)
    blends = universal_blends(job, workers, draw, factors, since)
    later = replace(job, first=since)
    weights = sdf.stock_weights(later, workers, draw, blends.coefficients.T)
    weights, exposure = at_usual_exposure(later, weights)
    kept = slice(since - job.first)
    recorded = record(
        chosen=np.append(earlier["chosen"][kept], blends.chosen),
        exposure=np.append(earlier["exposure"][kept], exposure),
        factors=factors,
    )
    return recorded, weights
