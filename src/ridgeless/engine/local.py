"""Runs draws on this machine."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from ridgeless.engine.problem import Problem
from ridgeless.engine.tally import Tally

# A generator that adds draws to a tally and yields whenever the tally may be read.
Steps = Generator[None, None, None]

_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


def run_here(
    problem: Problem, draws: Sequence[int], tally: Tally, threads: int, device: str
) -> Steps:
    if device == "cuda":
        from ridgeless.engine.gpu.backend import run_on_gpu

        yield from run_on_gpu(problem, draws, tally)
    else:
        from ridgeless.engine.cpu.threads import run_on_threads

        yield from run_on_threads(problem, draws, tally, threads)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from multiplying our threads. The last of several callers restores the limit."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
