"""The discount factor under universal shrinkage: a blend of ridge portfolios at each date.

For stocks, the blend takes in each penalty of several models: the linear features, their products,
all the fixed features, and all the features. Ready-made factors are one model, as published.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import split
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers
from ridgeless.engine.cross_section.shrinkage import RidgePortfolios, best_alone, blend
from ridgeless.engine.cross_section.whitening import Whitening, whitening
from ridgeless.engine.structured import StructuredFeatures

# A fit on n periods costs n cubed, so it serves (n / this) squared of them, and at most a tenth.
_REFIT_SCALE = 120
_FITS_PER_TASK = 8


class Blends(NamedTuple):
    """The portfolios of consecutive periods. Each array's last axis is the period."""

    returns: np.ndarray  # (sizes, ridge, periods), of the fixed models
    priced: np.ndarray  # The return of the largest size's blend, as an SDF.
    chosen: np.ndarray  # The penalty that carries most of the blend's risk.
    coefficients: np.ndarray  # (features, periods)


def universal_blends(
    job: CrossSectionJob, workers: Workers, draw: int, factors: np.ndarray, since: int
) -> Blends:
    """The portfolios from the period `since` on, given the managed factors (periods, features)."""
    parts: list[Blends] = []
    for era in (era for era in _eras(job) if era.stop > since):
        whitened = whitening(job, workers, draw, era.start)
        past = range(job.training(era.start).start, era.stop)
        [white] = workers.map_here([(_whiten, whitened, factors[past.start : past.stop])])
        fits = [served for served in _refits(job, era) if served.stop > since]
        batches = (fits[b.start : b.stop] for b in split(range(len(fits)), _FITS_PER_TASK))
        parts += workers.map_here((_blends, whitened, white, past.start, b) for b in batches)
    return Blends(*(array[..., since - job.periods :] for array in _joined(parts)))


def _eras(job: CrossSectionJob) -> Iterator[range]:
    """The periods that share a whitening: it is renewed once the window has doubled or passed."""
    start = job.first
    while start < job.periods:
        stop = start + len(job.training(start))
        yield range(start, min(stop, job.periods))
        start = stop


def _refits(job: CrossSectionJob, era: range) -> Iterator[range]:
    """The periods that each fit serves."""
    start = era.start
    while start < era.stop:
        count = len(job.training(start))
        stop = start + max(min(count**2 // _REFIT_SCALE**2, count // 10), 1)
        yield range(start, min(stop, era.stop))
        start = stop


def _joined(parts: list[Blends]) -> Blends:
    return Blends(*(np.concatenate(arrays, -1) for arrays in zip(*parts, strict=True)))


def _whiten(job: CrossSectionJob, device: str, whitened: Whitening, raw: np.ndarray) -> np.ndarray:
    return whitened.factors(raw)


def _blends(
    job: CrossSectionJob,
    device: str,
    whitened: Whitening,
    white: np.ndarray,
    start: int,
    fits: list[range],
) -> Blends:
    """The portfolios of these fits, from the whitened factors of the periods from `start` on."""
    parts = []
    for served in fits:
        training = job.training(served.start)
        past = white[training.start - start : training.stop - start]
        now = white[served.start - start : served.stop - start]
        scales = np.ones(len(now))
        if job.given is None:
            # Each factor becomes a correlation, so that wild periods count no more than calm ones.
            spreads = job.dispersions[training.start : training.stop]
            divisors = spreads * np.sqrt(job.counts[training.start : training.stop])
            past = past / np.where(divisors > 0, divisors, np.inf)[:, None]
            scales /= (np.median(spreads) or spreads.mean() or 1) * np.sqrt(
                job.counts[served.start : served.stop]
            )
        parts.append(_fit(job, past, now, scales))
    found = _joined(parts)
    coefficients = whitened.coefficients(found.coefficients.T).T
    return found._replace(coefficients=coefficients.astype(job.precision))


def _fit(job: CrossSectionJob, past: np.ndarray, now: np.ndarray, scales: np.ndarray) -> Blends:
    """One window's portfolios, held on the factors `now` at these scales."""
    fixed = job.width - job.sizes[-1]
    returns = np.zeros((len(job.sizes), len(job.ridge), len(now)))
    for by_ridge, size in zip(returns[:-1], job.sizes, strict=False):
        own = slice(fixed + size)
        smaller = RidgePortfolios(past[:, own], job.penalties(size))
        by_ridge[:] = smaller.weights() @ now[:, own].T

    models = _models(job)
    fits = [RidgePortfolios(past[:, own], job.penalties(job.sizes[-1])) for own in models]
    left_out = np.stack([fit.left_out_returns(job.horizon) for fit in fits], 1)
    if job.shrinkage == "single":
        shares = best_alone(left_out)
    else:
        shares = blend(left_out, is_cautious=job.given is None)
    weights = np.zeros(job.width)
    for own, fit, share in zip(models, fits, shares, strict=True):
        weights[own] += share @ fit.weights()
    returns[-1] = fits[-1].weights() @ now.T
    priced = now @ weights * scales
    if job.given is not None:
        weights *= fits[0].variance_scale(shares[0])
    chosen = (shares * np.linalg.norm(left_out, axis=0)).sum(0).argmax()
    return Blends(returns * scales, priced, np.full(len(now), chosen), np.outer(weights, scales))


def _models(job: CrossSectionJob) -> list[slice]:
    """The features of each model in the blend. The last has them all."""
    if not isinstance(job.model, StructuredFeatures):
        return [slice(None)]
    fixed, products = job.model.fixed, job.model.pairs.shape[1]
    pairwise = [slice(fixed - products, fixed)] if products else []
    return [slice(job.model.characteristics), *pairwise, slice(fixed), slice(None)]
