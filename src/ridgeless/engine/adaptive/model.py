"""The expanding backtest of the adaptive model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from ridgeless.engine.adaptive.candidates import Kind
from ridgeless.engine.adaptive.cells import pooled
from ridgeless.engine.adaptive.drift import (
    NO_EVIDENCE,
    drifting_mean,
    fading,
    gains_by_period,
    mix,
    slope_paths,
    weigh,
)
from ridgeless.engine.adaptive.inputs import History, build_history, inputs_at
from ridgeless.engine.adaptive.limits import refit_threads, require_room
from ridgeless.engine.adaptive.posterior import Posterior, refit
from ridgeless.engine.adaptive.rows import PRIOR_ROWS, Observations, Rows, build_rows, by_period
from ridgeless.engine.adaptive.sample import Array, Indices, Sample, shift
from ridgeless.engine.adaptive.significance import Predictions
from ridgeless.errors import InputError
from ridgeless.machine.threads import Threads, one_blas_thread

# No predictors, drifting slopes, and constant coefficients.
PRIOR = np.array([0.23, 0.17, 0.6])
ASSETS_DIFFER = 0.2
# How much the sample ages between refits: within a year while it is young, and later.
SERIES_GROWTH = (0.4, 0.1)
# Assets keep joining a shared model, so its rows grow faster than its age.
SHARED_GROWTH = (0.2, 0.04)


@dataclass(frozen=True)
class Fit(Predictions):
    """The adaptive model's forecasts, and what explains the last of them.

    `weights` is (period, Kind), and `asset_weight` the probability that assets have slopes of their
    own. In the last period the model is `posterior_weight` times the posterior's function plus
    `slopes` (asset, predictor) times the predictors' real-time scores.
    """

    weights: Array
    asset_weight: Array
    posterior: Posterior | None
    posterior_weight: float
    slopes: Array
    history: History


def schedule(sample: Sample, first: int) -> Iterator[tuple[int, int]]:
    """The periods that each refit serves. Refits thin out, so their total cost is linear."""
    start = first + sample.delay + int(np.clip(sample.periods(1), 12, 120))
    year = int(np.clip(sample.periods(1), 2, 60))
    early_growth, growth = SHARED_GROWTH if sample.shared else SERIES_GROWTH
    while start < len(sample.returns):
        age = start - first
        stop = start + max(min(year, int(early_growth * age)), int(growth * age))
        yield start, stop
        start = stop


def constant_path(
    sample: Sample, rows: Rows, history: History, cells: Observations, pool: Threads
) -> tuple[Array, Array, Array, Posterior | None]:
    """The refits' forecasts by cell, their log evidence and kinds by period, and the last refit."""

    def serve(span: tuple[int, int]) -> tuple[Indices, Posterior | None, Array]:
        served = np.arange(*map(cells.before, span))
        posterior = refit(sample, rows, history, span[0]) if len(served) else None
        if posterior is None:
            return served, None, np.zeros(len(served))
        inputs = inputs_at(sample, history, posterior.scaling, served)
        return served, posterior, posterior.predict(inputs)

    forecasts = np.zeros(len(cells.period))
    evidence = np.full(len(sample.returns), NO_EVIDENCE)
    kinds = np.zeros((len(evidence), len(Kind)))
    posterior = None
    spans = list(schedule(sample, int(rows.period[0])))
    for (start, stop), (served, posterior, made) in zip(spans, pool.map(serve, spans), strict=True):
        if posterior is None:
            continue
        forecasts[served] = made
        gains = gains_by_period(sample, cells, forecasts, cells.residual)[start:stop]
        evidence[start:stop] = posterior.evidence + gains.cumsum() - gains[0]
        kinds[start:stop] = posterior.kinds
    return forecasts, evidence, kinds, posterior


def calibrated_deviation(sample: Sample, errors: Array, risk: Array) -> Array:
    """Risk, corrected by the size of the errors known so far in its units.

    An error counts by the number of those before it, since early ones come from a model that had
    yet to learn.
    """
    squares = shift(np.minimum((errors / risk) ** 2, 25), sample.delay)
    known = np.isfinite(squares).sum(axis=1)
    age = known.cumsum() + PRIOR_ROWS
    total = np.cumsum(age * np.nansum(squares, axis=1)) + PRIOR_ROWS**2
    return risk * np.sqrt(total / (np.cumsum(age * known) + PRIOR_ROWS**2))[:, None]


@one_blas_thread()
def fit(sample: Sample, threads: int | None = None) -> Fit:
    """Forecast every period from what was known in it. The number of threads changes no bit."""
    require_room(sample)
    rows = build_rows(sample)
    if not len(rows.period):
        raise InputError("The returns are too few, or too nearly constant, to estimate volatility.")
    history = build_history(sample, rows)
    cell = history.cells.of_row
    cells = pooled(rows, history.cells)
    paths = slope_paths(sample, cells, history.scores, cells.residual, by_asset=False)
    drifts = mix(sample, cells, cells.residual, paths)
    with Threads(refit_threads(sample, len(cells.period), threads)) as pool:
        constant, evidence, kinds, posterior = constant_path(sample, rows, history, cells, pool)
    multiple, added = fading(sample, cells, constant)
    constant *= multiple
    evidence += added

    # The mean may drift with or without the predictors, so it is fitted to what each model leaves.
    momentum, mean_drifts, mean_evidence = drifting_mean(sample, rows, rows.residual)
    forecasts = [momentum]
    scores = [mean_evidence]
    for by_cell, own_evidence in ((drifts.forecasts, drifts.evidence), (constant, evidence)):
        path = by_cell[cell]
        mean, _, added = drifting_mean(sample, rows, rows.residual - rows.loading * path)
        forecasts.append(path + mean)
        scores.append(own_evidence + added)
    parts = np.column_stack(forecasts)
    log_weights = np.log(PRIOR) + np.column_stack(scores)
    shares = softmax(log_weights, axis=1)
    signal = np.vecdot(shares[rows.period], parts)
    committed = np.vecdot(softmax(log_weights[:, 1:], axis=1)[rows.period], parts[:, 1:])
    weights = shares[:, 2:] * kinds
    weights[:, Kind.MEAN] = shares[:, 0] * (1 - mean_drifts)
    weights[:, Kind.DRIFTING_MEAN] = shares[:, 0] * mean_drifts
    weights[:, Kind.DRIFTING_SLOPES] = shares[:, 1]
    slopes = shares[-1, 1] * drifts.slopes

    asset_weight = np.zeros(len(evidence))
    if sample.shared:
        left = rows.residual - rows.loading * signal
        paths = slope_paths(sample, rows, history.scores.take(cell, axis=1), left, by_asset=True)
        own = mix(sample, rows, left, paths)
        asset_weight, _ = weigh(ASSETS_DIFFER, own.evidence)
        signal += asset_weight[rows.period] * own.forecasts
        committed += asset_weight[rows.period] * own.forecasts
        slopes += asset_weight[-1] * own.slopes

    table = partial(by_period, sample, rows)
    unit = rows.risk * rows.loading
    expected = table(rows.baseline + unit * signal)
    return Fit(
        expected_return=expected,
        baseline=table(rows.baseline),
        without_predictors=table(rows.baseline + unit * momentum),
        with_predictors=table(rows.baseline + unit * committed),
        deviation=calibrated_deviation(sample, table(rows.target) - expected, table(rows.risk)),
        weights=weights,
        asset_weight=asset_weight,
        posterior=posterior,
        posterior_weight=float(shares[-1, 2] * multiple[cell[-1]]),
        slopes=slopes,
        sample=sample,
        rows=rows,
        history=history,
    )
