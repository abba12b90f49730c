"""Runs a problem's draws wherever they are asked to run, resuming from a checkpoint."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ridgeless.engine import cost
from ridgeless.engine.local import Steps, run_here
from ridgeless.engine.problem import Problem
from ridgeless.engine.tally import Tally, mean_forecasts
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True)
class Outcome:
    forecasts: np.ndarray  # (targets then any weights, sizes, ridge, windows), averaged over draws
    moments: np.ndarray  # (targets, sizes, ridge, draws, moments)
    device: str


def run(
    problem: Problem,
    draws: int,
    *,
    threads: int | None = None,
    device: str = "auto",
    client: "Client | None" = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: Callable[[int], object] = lambda finished: None,
) -> Outcome:
    """Run a problem's draws and average them. Call it inside `one_blas_thread`.

    `progress` is given counts of newly finished draws.
    """
    threads = threads or available_cores()
    cost.check_memory(problem, draws, 1 if client else threads)
    if device == "auto" and problem.precision == "float32":
        problem, device = _proven_path(problem, draws, threads, client)

    def start(missing: list[int], tally: Tally) -> Steps:
        nonlocal device
        seconds = cost.problem_seconds(problem) * len(missing)
        if client is None:
            device = cost.choose_device(device, seconds / threads)
            return run_here(problem, missing, tally, threads, device)
        from ridgeless.engine.cluster import run_on_cluster, worker_device

        device = worker_device(client, device, seconds)
        return run_on_cluster(client, problem, missing, tally, device)

    def identify() -> str:
        from ridgeless.engine.checkpoint import fingerprint

        return fingerprint(problem)

    tally = tally_draws(start, draws, checkpoint, identify, progress)
    forecasts, weights = mean_forecasts(problem, tally)
    if problem.return_weights:
        forecasts = np.concatenate([forecasts, weights])
    moments = np.stack([tally.moments[draw] for draw in range(draws)], 3)
    return Outcome(forecasts, moments, device)


def _proven_path(
    problem: Problem, draws: int, threads: int, client: "Client | None"
) -> tuple[Problem, str]:
    """The device, and float64 if that is a GPU, where float32 has never run on a card."""
    seconds = cost.problem_seconds(problem) * draws
    if client is None:
        device = cost.choose_device("auto", seconds / threads)
    else:
        from ridgeless.engine.cluster import worker_device

        device = worker_device(client, "auto", seconds)
    return (replace(problem, precision="float64") if device == "cuda" else problem), device


def tally_draws(
    start: Callable[[list[int], Tally], Steps],
    draws: int,
    checkpoint: str | os.PathLike[str] | None,
    identify: Callable[[], str],
    progress: Callable[[int], object],
) -> Tally:
    """Restore the job that `identify` names, then `start` the missing draws and save them."""
    with ExitStack() as stack:
        store, tally = None, Tally()
        if checkpoint is not None:
            from ridgeless.engine.checkpoint import Checkpoint
            from ridgeless.folders import exclusive

            store = Checkpoint(stack.enter_context(exclusive(checkpoint)), identify(), draws)
            tally = store.restore()
        steps = start([draw for draw in range(draws) if draw not in tally.moments], tally)
        counted = len(tally.moments)
        progress(counted)
        try:
            with closing(steps):
                for _ in steps:
                    progress(len(tally.moments) - counted)
                    counted = len(tally.moments)
                    if store:
                        store.save_if_due(tally)
        except (KeyboardInterrupt, InputError):
            if store:
                store.save(tally)
            raise
        progress(draws - counted)
        if store:
            store.save(tally)
    return tally
