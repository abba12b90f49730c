"""The portfolio step, against cvxpy and against cases worked by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest

from ridgeless.engine.portfolio.conic import solve_conic
from ridgeless.engine.portfolio.projection import project
from ridgeless.engine.portfolio.solve import solve
from ridgeless.engine.portfolio.step import Step


def random_step(seed, count=60):
    rng = np.random.default_rng(seed)
    size = 2.5 / count
    is_long_only = seed % 3 == 0
    held = rng.normal(0, size, count) * (rng.random(count) < 0.8)
    groups = rng.integers(4, size=count) == np.arange(4)[:, None]
    exposures = np.vstack([groups, rng.uniform(-1, 1, count)])
    if is_long_only:
        held = np.abs(held) / np.abs(held).sum()
    cap = np.full(count, size * rng.choice([1.2, 2, 40]))
    lower = np.zeros(count) if is_long_only else -cap
    upper = cap.copy()
    lower[:2] = upper[:2] = held[:2]
    return Step(
        target=rng.normal(0, size, count),
        held=held,
        cost=rng.uniform(0, size / 2, count) * rng.integers(2),
        impact=rng.uniform(0, 2, count) * rng.integers(2),
        borrow=rng.uniform(0, size / 4, count) * rng.integers(2),
        lower=lower,
        upper=upper,
        exposures=exposures,
        required=exposures.mean(1) * is_long_only,
        turnover=rng.choice([0.9, 1.3, math.inf]),
        gross=rng.choice([1.4, math.inf]),
    )


def by_cvxpy(step):
    import cvxpy as cp

    w = cp.Variable(len(step.target))
    trades = w - step.held
    loss = cp.sum_squares(w - step.target) / 2 + step.cost @ cp.abs(trades)
    loss += step.impact @ cp.square(trades) + step.borrow @ cp.neg(w)
    limits = [w >= step.lower, w <= step.upper, step.exposures @ w == step.required]
    limits += [cp.norm1(trades) <= min(step.turnover, 99), cp.norm1(w) <= min(step.gross, 99)]
    problem = cp.Problem(cp.Minimize(1e4 * loss), limits)
    problem.solve(solver="CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    return w.value


@pytest.mark.parametrize("seed", range(24))
def test_both_solvers_agree_with_cvxpy(seed):
    step = random_step(seed)
    expected = by_cvxpy(step)
    for solver in (project, solve_conic):
        found = solver(step)
        assert (found is None) == (expected is None)
        if expected is not None:
            np.testing.assert_allclose(found, expected, atol=1e-6)


def capped(cap):
    zeros = np.zeros(3)
    return Step(
        target=np.array([0.6, 0.3, 0.1]),
        held=zeros,
        cost=zeros,
        impact=zeros,
        borrow=zeros,
        lower=zeros,
        upper=zeros + cap,
        exposures=np.ones((1, 3)),
        required=np.ones(1),
    )


def test_capped_weights_still_sum_to_one():
    np.testing.assert_allclose(solve(capped(0.4)), [0.4, 0.4, 0.2], atol=1e-9)
    np.testing.assert_allclose(solve(capped(1 / 3)), [1 / 3] * 3, atol=1e-9)


def test_limits_that_conflict_have_no_answer():
    assert solve(capped(0.3)) is None
    assert solve(replace(capped(0.4), turnover=0.5)) is None
