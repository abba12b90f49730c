"""Solving a step: by projection where that settles, and otherwise by Clarabel."""

import numpy as np

from ridgeless.engine.portfolio.projection import project
from ridgeless.engine.portfolio.step import Step


def solve(step: Step) -> np.ndarray | None:
    """The best weights, or None if no weights meet the limits."""
    weights = project(step)
    if weights is not None:
        return weights
    from ridgeless.engine.portfolio.conic import solve_conic

    return solve_conic(step)
