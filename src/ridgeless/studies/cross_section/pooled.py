"""One draw of the pooled regression: the whole grid's results, and the largest model's scores."""

from collections.abc import Iterable

import numpy as np

from ridgeless.engine.cross_section.features import combine
from ridgeless.engine.cross_section.grouped import grouped_forecasts
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.pooled import pooled_fits
from ridgeless.engine.cross_section.run import Workers, record
from ridgeless.engine.structured import StructuredFeatures
from ridgeless.stats.stocks import rank_correlations, spread_weights
from ridgeless.studies.cross_section.methods import choose_ridge
from ridgeless.studies.cross_section.scores import late_returns

# A task's forecasts are held for every size and penalty at once.
_MOST_FORECAST_ROWS = 1 << 17

# The rank correlations, decile spreads and squared errors (3, sizes, ridge, periods), the largest
# model's forecasts (ridge, rows), and the spreads' moves across halts (sizes, ridge, tested periods
# with returns).
_Test = tuple[np.ndarray, np.ndarray, np.ndarray]


def fit_pooled(job: CrossSectionJob, workers: Workers, draw: int) -> tuple[np.ndarray, np.ndarray]:
    """One draw of the pooled regression: its record and its scores.

    The scores are forecasts. The ridge value is chosen by the rank correlation.
    """
    lasting = {}
    if isinstance(job.model, StructuredFeatures):
        by_model, latest = grouped_forecasts(job, workers, draw)
        tests = _structured_tests(job, workers, by_model)
        # Among several ridge values, a later period's choice needs all their records.
        if len(job.ridge) == 1:
            lasting = latest._asdict()
    else:
        tests = _fourier_tests(job, workers, draw)
    results, largest, late = zip(*tests, strict=True)
    ic, returns, errors = np.concatenate(results, -1)
    for moves in late:
        returns[..., : moves.shape[-1]] += moves
    # A period without a correlation has no portfolio, and so adds nothing to the record.
    chosen = choose_ridge(np.nan_to_num(ic[-1]), job.gap)
    by_row = chosen.repeat(job.counts[job.first :])
    forecasts = np.take_along_axis(np.concatenate(largest, 1), by_row[None], 0)[0]
    return record(returns=returns, chosen=chosen, ic=ic, errors=errors, **lasting), forecasts


def _structured_tests(
    job: CrossSectionJob, workers: Workers, forecasts: np.ndarray
) -> Iterable[_Test]:
    stretches = job.stretches(job.tested, _MOST_FORECAST_ROWS)
    edges = [job.rows(periods).start - job.rows(job.tested).start for periods in stretches[1:]]
    parts = np.split(forecasts.reshape(-1, forecasts.shape[-1]), edges, 1)
    tasks = ((_test, *task) for task in zip(stretches, parts, strict=True))
    return workers.map_here(tasks)


def _fourier_tests(job: CrossSectionJob, workers: Workers, draw: int) -> Iterable[_Test]:
    return workers.map(
        (_forecast_and_test, draw, periods, coefficients)
        for served, coefficients in pooled_fits(job, workers, draw)
        for periods in job.stretches(served, min(workers.rows_per_task, _MOST_FORECAST_ROWS))
    )


def _forecast_and_test(
    job: CrossSectionJob, device: str, draw: int, periods: range, coefficients: np.ndarray
) -> _Test:
    forecasts = combine(job, device, draw, periods, range(job.sizes[-1]), coefficients[None])
    return _test(job, device, periods, forecasts)


def _test(job: CrossSectionJob, device: str, periods: range, forecasts: np.ndarray) -> _Test:
    """The test of these periods' forecasts (sizes * ridge, rows)."""
    results = np.zeros((3, len(forecasts), len(periods)))
    moves = np.zeros((len(forecasts), job.panel.realised - job.first))
    edges = job.counts[periods.start : periods.stop - 1].cumsum()
    for number, scores in enumerate(np.split(forecasts, edges, 1)):
        if periods[number] < job.panel.realised:
            returns = job.panel.next_returns[job.panel.rows(periods[number])]
            results[0, :, number] = rank_correlations(scores, returns)
            weights = spread_weights(scores)
            results[1, :, number] = weights @ returns
            late = late_returns(job, periods[number])
            if late is not None:
                moves += weights @ late
            results[2, :, number] = (returns - scores).var(1) * len(returns)
    by_size = results.reshape(3, len(job.sizes), len(job.ridge), -1)
    return by_size, forecasts[-len(job.ridge) :].copy(), moves.reshape(*by_size.shape[1:3], -1)
