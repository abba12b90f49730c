"""Runs a problem's draws wherever they are asked to run."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from ridgeless.engine import cost
from ridgeless.engine.problem import Problem
from ridgeless.engine.tally import Tally


@dataclass(frozen=True)
class Outcome:
    forecasts: np.ndarray  # (outputs, sizes, ridge, windows), averaged over draws
    moments: np.ndarray  # (targets, sizes, ridge, draws, moments)
    device: str


def run(
    problem: Problem,
    draws: int,
    *,
    threads: int | None = None,
    device: str = "auto",
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int], object] = lambda finished: None,
) -> Outcome:
    from threadpoolctl import threadpool_limits

    from ridgeless.engine.cpu.threads import run_on_threads

    threads = threads or cost.available_cores()
    cost.check_memory(problem, draws, threads)
    tally = Tally()
    seen = 0
    with (
        threadpool_limits(1),
        closing(run_on_threads(problem, range(draws), tally, threads)) as steps,
    ):
        for _ in steps:
            progress(len(tally.moments) - seen)
            seen = len(tally.moments)
    shape = (problem.outputs, len(problem.sizes), len(problem.ridge), problem.windows)
    forecasts = ((tally.high + tally.low) / draws).reshape(shape)
    return Outcome(forecasts, np.stack([tally.moments[d] for d in range(draws)], 3), "cpu")
