"""Runs draws on this machine."""

from collections.abc import Generator, Sequence

from ridgeless.engine.problem import Problem
from ridgeless.engine.tally import Tally

# A generator that adds draws to a tally and yields whenever the tally may be read.
Steps = Generator[None, None, None]


def run_here(
    problem: Problem, draws: Sequence[int], tally: Tally, threads: int, device: str
) -> Steps:
    """Add the draws to `tally`, on threads or on the GPU."""
    if device == "cuda":
        from ridgeless.engine.gpu.backend import run_on_gpu

        yield from run_on_gpu(problem, draws, tally)
    else:
        from ridgeless.engine.cpu.threads import run_on_threads

        yield from run_on_threads(problem, draws, tally, threads)
