"""One draw of each method: the whole grid's results, and the largest model's scores.

A draw chooses the largest model's penalty at each date from its own results before that date.
"""

import numpy as np

from ridgeless.engine.cross_section import sdf
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import Workers, record
from ridgeless.engine.cross_section.universal import universal_blends
from ridgeless.engine.weights import draw_keys, normal_weights
from ridgeless.stats.selection import best_so_far
from ridgeless.stats.stocks import GROSS_EXPOSURE

# Until this many results are known, the penalty is the middle one of the grid.
LEAST_RESULTS = 12
# A record keeps the managed factors for the next period's fit, unless they have more values.
_MOST_KEPT = 1 << 22


def choose_ridge(results: np.ndarray, gap: int) -> np.ndarray:
    """The row of (ridge, periods) with the best ratio of mean to deviation known at each period."""
    return best_so_far(results, 1 + gap, LEAST_RESULTS, len(results) // 2)


def best_pricing_returns(returns: np.ndarray, gap: int) -> np.ndarray:
    """The returns (draws, periods) under the penalty that had priced best before each period.

    The Sharpe ratio ignores scale, and often prefers an SDF shrunk to the constant 1, which prices
    nothing. The mean square of the SDF is the fit's own loss, and needs no test assets.
    """
    losses = ((1 - returns) ** 2).cumsum(-1)
    chosen = np.roll(losses.argmin(1), 1 + gap, -1)
    chosen[:, : LEAST_RESULTS + gap] = returns.shape[1] // 2
    return np.take_along_axis(returns, chosen[:, None], 1)[:, 0]


def fit_sdf(job: CrossSectionJob, workers: Workers, draw: int) -> tuple[np.ndarray, np.ndarray]:
    """One draw of the stochastic discount factor: its record and its scores.

    The scores are weights at one gross exposure, so that draws and penalties count alike. If the
    job keeps its leverage, only the first period's have that exposure.
    """
    if job.given is None:
        factors = sdf.managed_factors(job, workers, draw)
    else:
        keys = draw_keys(job.seed, [draw], job.given.shape[1])
        order = normal_weights(keys, 0, 1)[0, 0].argsort()
        factors = job.given[:, order]
    # A blend of managed factors already gives every period the same weight.
    is_raw = job.given is not None or job.shrinkage == "record"
    damping = job.damping if is_raw else np.ones(job.periods)
    factors *= damping[:, None]
    # What is earned is recorded at its true size.
    tested = damping[job.first :]
    if job.shrinkage == "record":
        returns = sdf.sdf_returns(job, workers, factors)
        chosen = choose_ridge(returns[-1], job.gap)
        penalties = job.penalties(job.sizes[-1])[chosen]
        coefficients = sdf.factor_weights(job, workers, factors, penalties)
        recorded = {"returns": returns / tested, "chosen": chosen}
    else:
        blends = universal_blends(job, workers, draw, factors, job.first)
        coefficients = blends.coefficients.T
        recorded = {
            "returns": blends.returns / tested,
            "chosen": blends.chosen,
            "priced": blends.priced / tested,
        }
        if job.given is None and factors.size <= _MOST_KEPT:
            recorded["factors"] = factors
    counts = job.counts[job.first :]
    if job.given is None:
        weights = sdf.stock_weights(job, workers, draw, coefficients)
    else:
        columns = order.argsort()[job.panel.stocks[job.rows(job.tested)]]
        weights = coefficients[np.arange(len(counts)).repeat(counts), columns]
    weights, exposure = at_usual_exposure(job, weights)
    return record(**recorded, exposure=exposure), weights


def at_usual_exposure(job: CrossSectionJob, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tested rows' weights, rescaled, and each period's gross exposure before that."""
    counts = job.counts[job.first :]
    exposure = np.add.reduceat(np.abs(weights), counts.cumsum() - counts)
    divisors = np.where(exposure > 0, exposure, np.inf)
    if job.keeps_leverage:
        divisors[:] = divisors[(exposure > 0).argmax()]
    return weights * (GROSS_EXPOSURE / divisors).repeat(counts), exposure
