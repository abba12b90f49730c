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
        device = resolve_device(device, cost.problem_seconds(problem) * draws, threads, client)
        if device == "cuda":  # Float32 has never run on a card.
            problem = replace(problem, precision="float64")

    def start(missing: list[int], tally: Tally) -> Steps:
        nonlocal device
        seconds = cost.problem_seconds(problem) * len(missing)
        device = resolve_device(device, seconds, threads, client)
        if client is None:
            return run_here(problem, missing, tally, threads, device)
        from ridgeless.engine.cluster import run_on_cluster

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


def resolve_device(device: str, cpu_seconds: float, threads: int, client: "Client | None") -> str:
    """The device for a job of so many seconds on one core: here, or on a cluster's workers."""
    if client is None:
        return cost.choose_device(device, cpu_seconds / threads)
    from ridgeless.engine.cluster import worker_device

    return worker_device(client, device, cpu_seconds)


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
