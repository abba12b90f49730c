"""Runs draws on a Dask cluster. Inputs travel once, and workers send back sums."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ridgeless.engine import cost
from ridgeless.engine.arrays import Array, round_up, split, to_numpy
from ridgeless.engine.backend import WINDOW_MULTIPLE, Backend, Fits, dual_systems
from ridgeless.engine.cpu.backend import CpuBackend
from ridgeless.engine.local import Steps, run_here
from ridgeless.engine.problem import Problem, RandomFeatures
from ridgeless.engine.sweep import finish, sweep, window_targets
from ridgeless.engine.tally import Tally, reduce_fits
from ridgeless.errors import RidgelessError
from ridgeless.machine.backlog import Task
from ridgeless.machine.cluster import compare_versions, worker_threads
from ridgeless.machine.tasks import task_map

if TYPE_CHECKING:
    from distributed import Client

_TASK_SECONDS = 2.0
# Tasks lengthen with the cluster, so that results reach the client no faster than this.
_SECONDS_PER_RESULT = 0.15
_LARGEST_RESULT = 1 << 28


def worker_device(client: "Client", device: str, cpu_seconds: float) -> str:
    """Resolve the device on the workers; "auto" takes GPUs only if every worker would."""
    threads = worker_threads(client)
    compare_versions(client)
    if device != "cuda":
        cost.choose_device(device, 0.0)
    chosen = set(client.run(_device_or_error, device, cpu_seconds / threads).values())
    errors = chosen - {"cpu", "cuda"}
    if errors:
        raise RidgelessError(f"On a worker, {min(errors)}")
    return "cuda" if device == "cuda" or chosen == {"cuda"} else "cpu"


def run_on_cluster(
    client: "Client", problem: Problem, draws: Sequence[int], tally: Tally, device: str
) -> Steps:
    """Add the draws to `tally`, yielding after each result."""
    block = _features_per_task(problem, device)
    if block is None:
        tasks = ((_whole_draws, batch) for batch in _batches(client, problem, draws, device))
        with task_map(problem, device=device, client=client) as results_of:
            for result in results_of(tasks):
                tally.merge(result)
                yield
        return

    # One draw is too long for a task. Small sizes run as usual; large ones add up Gram matrices.
    head = sum(size <= block for size in problem.sizes)
    edges = sorted({*range(0, problem.sizes[-1], block), *problem.sizes[head:]})
    blocks = [range(start, stop) for start, stop in pairwise(edges)]

    def parts() -> Iterator[Task]:
        for draw in draws:
            if head:
                yield (_small_sizes, draw, head)
            yield from ((_gram_share, draw, features) for features in blocks)

    with task_map(problem, device=device, client=client) as results_of:
        results = results_of(parts())
        for draw in draws:
            fits = CpuBackend(problem, draw).new_fits()
            grams = 0.0
            if head:
                fits.forecasts[:, :, :head], fits.norms[:, :, :head] = next(results)
            for features in blocks:
                grams = grams + next(results)
                if features.stop in problem.sizes[head:]:
                    _solve_size(CpuBackend(problem, draw), grams, features.stop, fits)
            tally.add(*reduce_fits(problem, [draw], fits))
            yield


def _features_per_task(problem: Problem, device: str) -> int | None:
    """The features in each task of a split draw, or None if draws stay whole.

    The cluster's size plays no part, so that results do not depend on it.
    """
    result_bytes = 8 * problem.windows * (problem.window + 1) ** 2
    splittable = isinstance(problem.model, RandomFeatures) and not problem.expanding
    if not splittable or result_bytes > _LARGEST_RESULT:
        return None
    largest = problem.sizes[-1]
    seconds = cost.problem_seconds(replace(problem, sizes=(largest,)), device)
    block = round_up(max(int(largest * _TASK_SECONDS / seconds), 100 * problem.window), 1024)
    return block if largest > 2 * block else None


def _batches(
    client: "Client", problem: Problem, draws: Sequence[int], device: str
) -> Iterator[Sequence[int]]:
    per_draw = cost.problem_seconds(problem, device)
    done = 0
    while done < len(draws):
        slots = worker_threads(client)
        seconds = max(_TASK_SECONDS, _SECONDS_PER_RESULT * slots)
        # Batches shrink toward the end, so that the workers finish together.
        count = max(min(int(seconds / per_draw), (len(draws) - done) // (2 * slots)), 1)
        yield draws[done : done + count]
        done += count


def _solve_size(backend: CpuBackend, grams: Array, size: int, fits: Fits) -> None:
    problem = backend.problem
    number = problem.sizes.index(size)
    alone = CpuBackend(replace(problem, sizes=(size,)), backend.draws[0])
    solved, windows = alone.new_fits(), range(problem.windows)
    targets = window_targets(alone, windows)
    alone.solve(dual_systems(problem, grams[:, None], targets), windows, 0, solved)
    finish(alone, windows, targets, solved)
    fits.forecasts[:, :, number] = solved.forecasts[:, :, 0]
    fits.norms[:, :, number] = solved.norms[:, :, 0]


def _device_or_error(device: str, cpu_seconds: float) -> str:
    try:
        return cost.choose_device(device, cpu_seconds)
    except RidgelessError as error:
        return str(error)


def _whole_draws(problem: Problem, device: str, draws: Sequence[int]) -> Tally:
    tally = Tally()
    for _ in run_here(problem, draws, tally, 1, device):
        pass
    return tally


def _small_sizes(problem: Problem, device: str, draw: int, head: int) -> list[np.ndarray]:
    # These are a small share of a huge draw, so the worker's CPU will do.
    backend = CpuBackend(replace(problem, sizes=problem.sizes[:head]), draw)
    fits = backend.new_fits()
    sweep(backend, range(problem.windows), fits)
    return [fits.forecasts, fits.norms]


def _gram_share(problem: Problem, device: str, draw: int, features: range) -> np.ndarray:
    backend = _backend(problem, device, draw)
    stretches = split(range(problem.windows), backend.longest_stretch, WINDOW_MULTIPLE)
    return np.concatenate([to_numpy(backend.grams(windows, features)) for windows in stretches])


def _backend(problem: Problem, device: str, draw: int) -> Backend:
    if device == "cpu":
        return CpuBackend(problem, draw)
    from ridgeless.engine.gpu.backend import GpuBackend

    return GpuBackend(problem, [draw])
