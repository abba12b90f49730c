"""A step solved by Clarabel, which also tells when the limits cannot all be met."""

import math

import clarabel
import numpy as np
from scipy import sparse

from ridgeless.engine.portfolio.step import Step

_TOLERANCE = 1e-7


def solve_conic(step: Step) -> np.ndarray | None:
    """The best weights, or None if no weights meet the limits."""
    count = len(step.target)
    # The variables are the weights, the sizes of the trades and the sizes of the weights. They
    # are multiplied by the number of stocks, because the solver's tolerances suit numbers near 1.
    zeros = np.zeros(count)
    quadratic = sparse.diags(np.concatenate([1 + 2 * step.impact, zeros, zeros]), format="csc")
    slope = -step.target - 2 * step.impact * step.held - step.borrow / 2
    linear = np.concatenate([slope, step.cost, step.borrow / 2]) * count

    each = sparse.identity(count)
    total = sparse.csr_array(np.ones((1, count)))
    rows = [
        ([sparse.csr_array(step.exposures), None, None], step.required),
        ([each, None, None], step.upper),
        ([-each, None, None], -step.lower),
        ([each, -each, None], step.held),
        ([-each, -each, None], -step.held),
        ([each, None, -each], zeros),
        ([-each, None, -each], zeros),
    ]
    if math.isfinite(step.turnover):
        rows.append(([None, total, None], np.array([step.turnover])))
    if math.isfinite(step.gross):
        rows.append(([None, None, total], np.array([step.gross])))
    matrix = sparse.csc_matrix(sparse.bmat([blocks for blocks, _ in rows]))
    bounds = np.concatenate([bound for _, bound in rows]) * count
    equalities = len(step.required)
    cones = [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(bounds) - equalities)]

    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    solution = clarabel.DefaultSolver(quadratic, linear, matrix, bounds, cones, settings).solve()
    # Its status is not read: a solve that stalls near the answer still has weights worth holding.
    weights = np.array(solution.x[:count]) / count
    # An interior-point method stops just short of a kink, which would leave dust to trade.
    for kink in (zeros, step.held):
        weights = np.where(np.abs(weights - kink) < 0.1 * _TOLERANCE / count, kink, weights)
    weights = weights.clip(step.lower, step.upper)
    return weights if _is_within_limits(step, weights) else None


def _is_within_limits(step: Step, weights: np.ndarray) -> bool:
    return bool(
        np.abs(step.exposures @ weights - step.required).max(initial=0) <= _TOLERANCE
        and np.abs(weights - step.held).sum() <= step.turnover + _TOLERANCE
        and np.abs(weights).sum() <= step.gross + _TOLERANCE
    )
