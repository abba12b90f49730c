"""The structured pooled regression: ridge of ranked returns, with a penalty for each group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import cast, namespace, to_numpy
from ridgeless.engine.cross_section.design import (
    Design,
    designs,
    period_inputs,
    period_targets,
    revisions,
)
from ridgeless.engine.cross_section.features import place
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.pairs import quadratic_form
from ridgeless.engine.cross_section.penalties import folds, group_penalties, period_weights
from ridgeless.engine.cross_section.pooled import ROWS_PER_PRODUCT, blocks, refits
from ridgeless.engine.cross_section.run import Workers
from ridgeless.engine.factorise import solve_once

# Added to every penalty, so that a ridge of 0 still has one solution.
_LEAST_PENALTY = 1e-8
# The slope of returns on forecasts stays within these multiples of their slope on their own ranks.
_SLOPES = (0.1, 1.5)
_MOST_KEPT_MOMENTS = 1 << 23

# A period's mean products (2, columns + 1) of its two targets with the columns and the ranked
# target, by the period from which each version is known.
Moments = dict[int, np.ndarray]


@dataclass(frozen=True, eq=False)
class Fit:
    """One window's models: an output for each size and ridge value."""

    design: Design
    coefficients: np.ndarray  # (outputs, columns), which forecast ranks
    slopes: np.ndarray  # (outputs,), which turn ranks into returns
    covariance: np.ndarray  # of the characteristics
    forms: np.ndarray | None = None  # (outputs, characteristics, characteristics)


class LatestFit(NamedTuple):
    """The last fit of the largest size and ridge value, which serves until the next refit."""

    coefficients: np.ndarray  # Those of each block in turn.
    slopes: np.ndarray  # (blocks,)
    forms: np.ndarray  # (1, characteristics, characteristics), and zero if pairs are columns.
    # Those of `_pair_forms` for each period of its window, unless they are not needed or too many.
    pair_moments: np.ndarray


def grouped_forecasts(
    job: CrossSectionJob,
    workers: Workers,
    draw: int,
    since: int = 0,
    pair_moments: dict[int, np.ndarray] | None = None,
) -> tuple[np.ndarray, LatestFit]:
    """The forecasts (sizes, ridge, tested rows), and the last fit.

    A size beyond one block is the mean of its blocks' models, each weighted by its number of
    random features. The pairs are chosen with the first block, and serve the later ones too.

    The fits before the period `since` are left out, given the `pair_moments` that they left.
    """
    tested = job.rows(job.tested)
    forecasts = np.zeros((len(job.sizes), len(job.ridge), tested.stop - tested.start))
    sizes = np.array(job.sizes)
    forms: dict[range, np.ndarray] = {}
    pair_moments = dict(pair_moments or {})
    wanted = [served for served in refits(job) if served.start >= since]
    coefficients, slopes = [], []
    for design in designs(job, draw):
        used = (sizes - design.random.start).clip(0, len(design.random))
        shares = used / sizes if design.random else np.ones(1)
        counts = np.unique(used[shares > 0])
        windows = _windows(job, workers, design, wanted)
        tasks = ((_solve, design, counts, *window) for window in windows)
        for served, fit in zip(wanted, workers.map(tasks), strict=True):
            if served in forms:
                fit = replace(fit, forms=np.tile(forms[served], (len(counts), 1, 1)))
            elif design.leaves_out_pairs:
                found = _pair_forms(job, workers, fit, job.training(served.start), pair_moments)
                forms[served] = found[-len(job.ridge) :]
                fit = replace(fit, forms=found)
            stretches = job.stretches(served, workers.rows_per_task)
            results = workers.map((_forecasts, fit, periods) for periods in stretches)
            for periods, result in zip(stretches, results, strict=True):
                rows = job.rows(periods)
                by_size = result.reshape(len(counts), len(job.ridge), -1)[counts.searchsorted(used)]
                own = slice(rows.start - tested.start, rows.stop - tested.start)
                forecasts[..., own] += shares[:, None, None] * by_size
        coefficients.append(fit.coefficients[-1].copy())
        slopes.append(fit.slopes[-1])
    form = np.zeros((1, *fit.covariance.shape)) if fit.forms is None else fit.forms[-1:]
    moments = np.array([each[-1:] for each in pair_moments.values()])
    moments = moments if moments.size <= _MOST_KEPT_MOMENTS else np.empty(0)
    return forecasts, LatestFit(np.concatenate(coefficients), np.array(slopes), form, moments)


def later_forecasts(
    job: CrossSectionJob, workers: Workers, draw: int, latest: LatestFit, periods: range
) -> np.ndarray:
    """The forecasts (rows) of further periods that the last fit serves."""
    forecasts = np.zeros(job.counts[periods].sum())
    start = 0
    for block, design in enumerate(designs(job, draw)):
        coefficients = latest.coefficients[None, start : start + design.width]
        start += design.width
        forms = latest.forms if design.leaves_out_pairs else None
        fit = Fit(design, coefficients, latest.slopes[[block]], np.empty(0), forms)
        stretches = job.stretches(periods, workers.rows_per_task)
        results = workers.map((_forecasts, fit, each) for each in stretches)
        forecasts += len(design.random) / job.sizes[-1] * np.concatenate(list(results), 1)[0]
    return forecasts


def working_values(job: CrossSectionJob, threads: int) -> int:
    """About how many float64 values a draw holds. It does not grow with the largest size."""
    design = next(designs(job, 0))
    outputs = len(job.sizes) * len(job.ridge)
    window = min(job.window, job.periods)
    values = design.width**2 * (2 * window // job.refit + 4 + 7 * threads)
    values += threads * design.width * (int(job.counts.max()) + ROWS_PER_PRODUCT)
    values += (
        (outputs + 6) * window + len(job.ridge) * len(refits(job))
    ) * design.model.characteristics**2
    return values + outputs * len(job.panel.stocks)


def _pair_forms(
    job: CrossSectionJob, workers: Workers, fit: Fit, training: range, kept: dict[int, np.ndarray]
) -> np.ndarray:
    """Each output's quadratic form of the pairs that stand out in the training residuals.

    A period's residuals are those of the first fit that trained on it. Their moments stay in
    `kept` until the window has passed, which saves making its features at every refit.
    """
    for period in kept.keys() - training:
        del kept[period]
    stretches = job.stretches(training[len(kept) :], workers.rows_per_task)
    parts = workers.map((_pair_moments, fit, each, training[-1]) for each in stretches)
    for periods, part in zip(stretches, parts, strict=True):
        kept.update(zip(periods, part, strict=True))
    moments = np.stack(list(kept.values()), 1)
    return np.stack(list(workers.map_here((_form, fit.covariance, each) for each in moments)))


def _windows(
    job: CrossSectionJob, workers: Workers, design: Design, wanted: list[range]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each window's mean Gram matrix and its periods' moments, both weighted by age.

    The Gram matrix of a block of periods is made once, and kept until the window has passed it.
    """
    # Cutting where later windows will start too keeps earlier fits the same as periods are added.
    cut = blocks(job, until=job.periods + job.window + job.gap)
    cut = [block for block in cut if block.start >= job.training(wanted[0].start).start]
    pieces = {block: job.stretches(block, workers.rows_per_task) for block in cut}
    products = workers.map((_products, design, piece) for each in pieces.values() for piece in each)
    windows = {job.training(served.start) for served in wanted}
    grams: dict[range, np.ndarray] = {}
    by_period: dict[int, Moments] = {}
    for block, own in pieces.items():
        window = job.training(block.stop + job.gap)
        grams = {earlier: gram for earlier, gram in grams.items() if earlier.start >= window.start}
        by_period = {period: by_period[period] for period in by_period if period in window}
        grams[block] = np.zeros((design.width, design.width))
        for piece in own:
            gram, moments = next(products)
            grams[block] += gram
            by_period.update(zip(piece, moments, strict=True))
        if window in windows:
            known = [_latest(by_period[period], window.stop) for period in window]
            yield _weighted(job, design, grams, np.stack(known))


def _latest(versions: Moments, stop: int) -> np.ndarray:
    """A period's moments as they were known before period `stop`."""
    return versions[max(since for since in versions if since < stop)]


def _weighted(
    job: CrossSectionJob, design: Design, grams: dict[range, np.ndarray], moments: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean Gram matrix and the moments, under weights that are equal within each block."""
    lengths = np.array([len(block) for block in grams])
    count, own = len(moments), design.linear
    ages = (count - lengths.cumsum() + lengths / 2).repeat(lengths)
    linear = np.asarray(sum(gram[own, own] for gram in grams.values())) / count
    weights = period_weights(linear, moments[:, 0, own], ages, job.gap + (job.refit + 1) // 2)
    total = np.zeros((design.width, design.width))
    for gram, weight in zip(grams.values(), weights[lengths.cumsum() - 1], strict=True):
        total += gram * (weight / count)
    return total, moments * weights[:, None, None]


def _products(
    job: CrossSectionJob, device: str, design: Design, periods: range
) -> tuple[np.ndarray, list[Moments]]:
    """The sum of these periods' mean Gram matrices, and each period's moments."""
    total = 0
    by_period = []
    for batch in job.stretches(periods, ROWS_PER_PRODUCT):
        rows = job.rows(batch)
        like = period_inputs(job, device, batch.start)[0]
        shape = (design.width, rows.stop - rows.start)
        table = namespace(like).empty(shape, dtype=like.dtype, device=like.device)
        for period in batch:
            first, count = int(job.panel.offsets[period]) - rows.start, int(job.counts[period])
            own = design.columns(*period_inputs(job, device, period), table[:, first:][:, :count])
            own -= own.mean(1)[:, None]
            own *= count**-0.5
            versions = {}
            for known in revisions(job, period):
                targets = period_targets(job, period, known) * count**-0.5
                placed = cast(place(targets, device), own.dtype)
                products = [to_numpy(own @ target) for target in placed]
                versions[known] = np.column_stack([np.stack(products), targets @ targets[0]])
            by_period.append(versions)
        total = total + cast(table @ table.T, "float64")
    return to_numpy(total), by_period


def _solve(
    job: CrossSectionJob,
    device: str,
    design: Design,
    counts: np.ndarray,
    gram: np.ndarray,
    moments: np.ndarray,
) -> Fit:
    """The exact ridge solutions under the penalties that this window chooses for each size."""
    groups = design.groups()
    means = moments.mean(0)
    by_fold = folds(moments[:, 0], job.gap)
    by_size = np.zeros((len(counts), len(job.ridge), design.width))
    for by_ridge, count in zip(by_size, counts, strict=True):
        own = slice(design.fixed + count)
        penalties = group_penalties(gram[own, own], by_fold[:, own], groups[own])
        used = np.flatnonzero(np.isfinite(penalties))
        for found, ridge in zip(by_ridge, job.ridge, strict=True):
            matrix = gram[np.ix_(used, used)] + np.diag(ridge * penalties[used])
            found[used] = solve_once(matrix, means[0, used], _LEAST_PENALTY)
    coefficients = by_size.reshape(-1, design.width)
    # Overfitting raises a forecast's covariance with the returns as it does with their ranks.
    with_ranks, with_returns = means[:, :-1] @ coefficients.T
    usual = means[1, -1] / (means[0, -1] or np.inf)
    slopes = with_returns / np.where(with_ranks > 0, with_ranks, np.inf)
    slopes = slopes.clip(_SLOPES[0] * usual, _SLOPES[1] * usual)
    return Fit(design, coefficients, slopes, gram[design.linear, design.linear].copy())


def _pair_moments(
    job: CrossSectionJob, device: str, fit: Fit, periods: range, known: int
) -> np.ndarray:
    """The mean of e xx' for each output's residuals e: (periods, outputs, x, x)."""
    coefficients = cast(place(fit.coefficients, device), job.precision)
    found = np.empty((len(periods), len(coefficients), *fit.covariance.shape), job.precision)
    for number, period in enumerate(periods):
        table = fit.design.columns(*period_inputs(job, device, period))
        target = cast(place(period_targets(job, period, known)[0], device), job.precision)
        inputs = table[fit.design.linear]
        for output, own in enumerate(coefficients):
            residuals = target - own @ table
            residuals -= residuals.mean()
            found[number, output] = to_numpy((inputs * residuals) @ inputs.T) / len(target)
    return found


def _form(
    job: CrossSectionJob, device: str, covariance: np.ndarray, moments: np.ndarray
) -> np.ndarray:
    return quadratic_form(covariance, folds(moments, job.gap))


def _forecasts(job: CrossSectionJob, device: str, fit: Fit, periods: range) -> np.ndarray:
    """The forecasts of returns (outputs, rows), with a mean of zero in each period."""
    coefficients = cast(place(fit.coefficients, device), job.precision)
    forms = None if fit.forms is None else cast(place(fit.forms, device), job.precision)
    start = fit.design.linear.start
    found = []
    for period in periods:
        table = fit.design.columns(*period_inputs(job, device, period))
        inputs = table[fit.design.linear]
        twins = job.twins[job.panel.rows(period)]
        forecasts = np.empty((len(coefficients), len(twins)))
        for output, own in enumerate(coefficients):
            current = own[start:] @ table[start:]
            if forms is not None:
                current += (forms[output] @ inputs * inputs).sum(0)
            # Twins' averages may differ. Unlike a matrix product, a sum rounds equal ones alike.
            averaged = (own[:start, None] * table[:start]).sum(0)
            forecasts[output] = to_numpy(current)[twins] + to_numpy(averaged)
        forecasts = forecasts - forecasts[:, :1]  # exactly 0 if all are equal
        found.append(forecasts - forecasts.mean(1, keepdims=True))
    return np.concatenate(found, 1) * fit.slopes[:, None]
