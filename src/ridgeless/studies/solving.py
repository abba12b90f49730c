"""Runs a study's problems where its `Machine` options say, under one progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ridgeless.engine.problem import Problem
from ridgeless.engine.run import Outcome, resolve_device, run
from ridgeless.machine.options import Machine, OneMachine
from ridgeless.machine.progress import progress_bar
from ridgeless.machine.threads import one_blas_thread

# Solves a problem for a number of draws.
Solve = Callable[[Problem, int], Outcome]


def check_machine(machine: Machine) -> None:
    """Refuse a GPU or a cluster that a backtest would refuse, for a fit that needs neither."""
    resolve_device(machine.device, 0, 1, machine.client)


@contextmanager
def counting(machine: OneMachine, total_draws: int) -> Iterator[Callable[[int], object]]:
    """Hold BLAS to one thread, and yield the function that counts finished draws."""
    with one_blas_thread():
        if callable(machine.progress):
            yield machine.progress
        elif machine.progress:
            with progress_bar(total_draws, show=True) as bar:
                yield bar.update
        else:
            yield lambda finished: None


@contextmanager
def solver(machine: Machine, total_draws: int) -> Iterator[Solve]:
    """Yield a function that solves a problem. All its calls share one progress bar."""
    with counting(machine, total_draws) as count:
        yield lambda problem, draws: run(
            problem,
            draws,
            threads=machine.threads,
            device=machine.device,
            client=machine.client,
            checkpoint=machine.checkpoint,
            progress=count,
        )
