"""One draw of each method: the whole grid's results, and the largest model's scores.

A draw chooses the largest model's penalty at each date from its own results before that date.
"""

import numpy as np

from ridgeless.engine.cross_section import sdf
from ridgeless.engine.cross_section.features import combine
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.pooled import pooled_fits
from ridgeless.engine.cross_section.run import Workers, record
from ridgeless.engine.weights import draw_keys, normal_weights
from ridgeless.stats.selection import best_so_far
from ridgeless.stats.stocks import GROSS_EXPOSURE, rank_correlations, spread_weights
from ridgeless.studies.cross_section.scores import late_returns

# Until this many results are known, the penalty is the middle one of the grid.
LEAST_RESULTS = 12
# A task's forecasts are held for every size and penalty at once.
_MOST_FORECAST_ROWS = 1 << 17


def choose_ridge(results: np.ndarray) -> np.ndarray:
    """The row of (ridge, periods) with the best ratio of mean to deviation before each period."""
    return best_so_far(results, 1, LEAST_RESULTS, len(results) // 2)


def best_pricing_returns(returns: np.ndarray) -> np.ndarray:
    """The returns (draws, periods) under the penalty that had priced best before each period.

    The Sharpe ratio ignores scale, and often prefers an SDF shrunk to the constant 1, which prices
    nothing. The mean square of the SDF is the fit's own loss, and needs no test assets.
    """
    losses = ((1 - returns) ** 2).cumsum(-1)
    chosen = np.roll(losses.argmin(1), 1, -1)
    chosen[:, :LEAST_RESULTS] = returns.shape[1] // 2
    return np.take_along_axis(returns, chosen[:, None], 1)[:, 0]


def fit_sdf(job: CrossSectionJob, workers: Workers, draw: int) -> tuple[np.ndarray, np.ndarray]:
    """One draw of the stochastic discount factor: its record and its scores.

    The scores are weights at one gross exposure, so that draws and penalties count alike.
    """
    if job.given is None:
        factors = sdf.managed_factors(job, workers, draw)
    else:
        keys = draw_keys(job.seed, [draw], job.given.shape[1])
        order = normal_weights(keys, 0, 1)[0, 0].argsort()
        factors = job.given[:, order]
    returns = sdf.sdf_returns(job, workers, factors)
    chosen = choose_ridge(returns[-1])
    counts = job.counts[job.first :]
    coefficients = sdf.factor_weights(job, workers, factors, job.penalties(job.sizes[-1])[chosen])
    if job.given is None:
        weights = sdf.stock_weights(job, workers, draw, coefficients)
    else:
        columns = order.argsort()[job.panel.stocks[job.rows(job.tested)]]
        weights = coefficients[np.arange(len(counts)).repeat(counts), columns]
    exposure = np.add.reduceat(np.abs(weights), counts.cumsum() - counts)
    weights *= (GROSS_EXPOSURE / np.where(exposure > 0, exposure, np.inf)).repeat(counts)
    return record(returns=returns, chosen=chosen, exposure=exposure), weights


def fit_pooled(job: CrossSectionJob, workers: Workers, draw: int) -> tuple[np.ndarray, np.ndarray]:
    """One draw of the pooled regression: its record and its scores.

    The scores are forecasts. The penalty is chosen by the rank correlation.
    """
    tasks = (
        (_test_forecasts, draw, periods, coefficients)
        for served, coefficients in pooled_fits(job, workers, draw)
        for periods in job.stretches(served, min(workers.rows_per_task, _MOST_FORECAST_ROWS))
    )
    results, largest, late = zip(*workers.map(tasks), strict=True)
    ic, returns, errors = np.concatenate(results, -1)
    for moves in late:
        returns[..., : moves.shape[-1]] += moves
    # A period without a correlation has no portfolio, and so adds nothing to the record.
    chosen = choose_ridge(np.nan_to_num(ic[-1]))
    by_row = chosen.repeat(job.counts[job.first :])
    forecasts = np.take_along_axis(np.concatenate(largest, 1), by_row[None], 0)[0]
    return record(returns=returns, chosen=chosen, ic=ic, errors=errors), forecasts


def _test_forecasts(
    job: CrossSectionJob, device: str, draw: int, periods: range, coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The test of one fit's forecasts in these periods.

    It gives the rank correlations, decile spreads and squared errors (3, sizes, ridge, periods),
    the largest model's forecasts (ridge, rows), and the spreads' moves across halts (sizes, ridge,
    tested periods with returns).
    """
    forecasts = combine(job, device, draw, periods, range(job.sizes[-1]), coefficients[None])
    results = np.zeros((3, len(coefficients), len(periods)))
    moves = np.zeros((len(coefficients), job.panel.realised - job.first))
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


# Each method's fit of one draw, by the name that the `method` option takes.
METHODS = {"sdf": fit_sdf, "pooled": fit_pooled}
