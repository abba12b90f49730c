"""Runs draws on a pool of threads, cutting each into stretches of time so that all stay busy."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ridgeless.engine.arrays import split
from ridgeless.engine.backend import Fits
from ridgeless.engine.cpu.backend import CpuBackend, longest_stretch, stretch_multiple
from ridgeless.engine.cpu.many import ManyTargets
from ridgeless.engine.cpu.norms import NO_NORM_SUMS
from ridgeless.engine.problem import Problem
from ridgeless.engine.sweep import sweep
from ridgeless.engine.tally import Tally, reduce_fits
from ridgeless.machine.threads import Threads


@dataclass
class _Draw:
    backend: CpuBackend
    fits: Fits
    pieces_left: int
    lock: threading.Lock = field(default_factory=threading.Lock)


def run_on_threads(
    problem: Problem, draws: Sequence[int], tally: Tally, threads: int
) -> Iterator[None]:
    """Add the draws to `tally`, yielding now and then. No thread changes it during a yield."""
    pool = Threads(threads)
    tally_lock = threading.Lock()
    used: list[Fits] = []  # Fresh memory would have to be paged in for every draw.
    many = ManyTargets(problem) if ManyTargets.serves(problem) else None
    solved, multiple = (many.solved, many.block) if many else (problem, stretch_multiple(problem))

    def work(task: tuple[_Draw, range]) -> None:
        draw, windows = task
        sweep(draw.backend, windows, draw.fits)
        with draw.lock:
            draw.pieces_left -= 1
            if draw.pieces_left:
                return
        if many:
            reduced = many.reduce(draw.backend, draw.fits)
        else:
            reduced = reduce_fits(problem, draw.backend.draws, draw.fits)
        with tally_lock:
            tally.add(*reduced)
        used.append(draw.fits)

    def tasks() -> Iterator[tuple[_Draw, range]]:
        whole_rounds = len(draws) // threads * threads
        for position, number in enumerate(draws):
            # The draws that do not fill a round of threads are shared among all of them.
            shares = 1 if position < whole_rounds else threads
            longest = longest_stretch(solved)
            count = -(-problem.windows // (longest * shares)) * shares
            pieces = split(range(problem.windows), -(-problem.windows // count), multiple)
            pieces = [range(problem.windows)] if problem.expanding else pieces
            norm_sums = many.new_sums() if many else NO_NORM_SUMS
            backend = CpuBackend(solved, number, pool.check, norm_sums)
            draw = _Draw(backend, used.pop() if used else backend.new_fits(), len(pieces))
            yield from ((draw, piece) for piece in pieces)

    with pool:
        for _ in pool.map_unordered(work, tasks()):
            with tally_lock:
                yield
