"""Runs draws on a Dask cluster. Inputs travel once, and workers send back sums."""

import pickle
import pkgutil
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from ridgeless.engine import cost
from ridgeless.engine.arrays import round_up, split, to_numpy
from ridgeless.engine.backend import WINDOW_MULTIPLE, Backend, Fits, dual_systems
from ridgeless.engine.cpu.backend import CpuBackend, new_fits
from ridgeless.engine.local import Steps, one_blas_thread, run_here
from ridgeless.engine.problem import Problem, RandomFeatures
from ridgeless.engine.sweep import finish, sweep, window_targets
from ridgeless.engine.tally import Tally, reduce_fits
from ridgeless.errors import RidgelessError, RidgelessWarning

_TASK_SECONDS = 2.0
# Tasks lengthen with the cluster, so that results reach the client no faster than this.
_SECONDS_PER_RESULT = 0.15
_LARGEST_RESULT = 1 << 28
_CONNECT_SECONDS = 10
# Larger inputs go straight to the workers, since Dask warns of a graph above 10 MB.
_LARGEST_IN_GRAPH = 1 << 22
_MOST_RESENDS = 3
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba")
_NO_DASK = 'Clusters need Dask. Run pip install ".[cluster]" in a clone of ridgeless.'

# A worker's threads take turns on its GPU, since each sizes its batch to the free memory.
_gpu_turn = threading.Lock()

Task = tuple[Callable[..., Any], *tuple[Any, ...]]


class _Submitted(NamedTuple):
    task: Task
    copy: int  # Which sending of the shared value it uses, from 1.
    future: Any


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise RidgelessError(_NO_DASK) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RidgelessError(
            f"No Dask scheduler answered at {address} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with closing(client):
        yield client


def worker_device(client: Any, device: str, cpu_seconds: float) -> str:
    """Resolve the device on the workers; "auto" takes GPUs only if every worker would."""
    threads = worker_threads(client)
    compare_versions(client)
    if device != "cuda":
        cost.choose_device(device, 0.0)
    chosen = set(client.run(_device_or_error, device, cpu_seconds / threads).values())
    for problem in chosen - {"cpu", "cuda"}:
        raise RidgelessError(f"On a worker, {problem}")
    return "cuda" if device == "cuda" or chosen == {"cuda"} else "cpu"


def compare_versions(client: Any) -> None:
    """Refuse workers with another ridgeless, and warn of other numerical libraries."""
    for package in ("ridgeless", *_NUMERICAL_LIBRARIES):
        # A function of the standard library, so that a worker without ridgeless can answer.
        name = f"{package}:__version__"
        here = pkgutil.resolve_name(name)
        for worker, there in client.run(pkgutil.resolve_name, name, on_error="return").items():
            if there == here:
                continue
            if not isinstance(there, str):
                raise _other_version(f"The worker {worker} has no {package}", here)
            found = f"The worker {worker} has {package} {there}"
            if package == "ridgeless":
                raise _other_version(found, here)
            message = f"{found} and this machine has {here}, so their numbers may differ."
            warnings.warn(message, RidgelessWarning, stacklevel=2)
            break


def _own_version() -> str:
    return pkgutil.resolve_name("ridgeless:__version__")


def _other_version(found: str, wanted: str) -> RidgelessError:
    return RidgelessError(f"{found}. Install version {wanted} on every worker, as on the client.")


def run_on_cluster(
    client: Any, problem: Problem, draws: Sequence[int], tally: Tally, device: str
) -> Steps:
    """Add the draws to `tally`, yielding after each result."""
    block = _features_per_task(problem, device)
    if block is None:
        tasks = ((_whole_draws, batch) for batch in _batches(client, problem, draws, device))
        with sharing(client, problem, device) as results_of:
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
            yield from [(_small_sizes, draw, head)] if head else []
            yield from ((_gram_share, draw, features) for features in blocks)

    with sharing(client, problem, device) as results_of:
        results = results_of(parts())
        for draw in draws:
            fits, grams = new_fits(problem), 0.0
            if head:
                fits.forecasts[:, :, :head], fits.norms[:, :, :head] = next(results)
            for features in blocks:
                grams = grams + next(results)
                if features.stop in problem.sizes[head:]:
                    _solve_size(CpuBackend(problem, draw), grams, features.stop, fits)
            tally.add(*reduce_fits(problem, [draw], fits))
            yield


def worker_threads(client: Any) -> int:
    """How many tasks can run at once; one while no worker has joined."""
    if not hasattr(client, "nthreads"):
        found = f"client must be a dask.distributed.Client; got a {type(client).__name__}."
        raise RidgelessError(found if find_spec("distributed") else f"{found} {_NO_DASK}")
    return max(sum(client.nthreads().values()), 1)


def _features_per_task(problem: Problem, device: str) -> int | None:
    """None where draws stay whole. The cluster's size plays no part, so results ignore it."""
    result_bytes = 8 * problem.windows * (problem.window + 1) ** 2
    splittable = isinstance(problem.model, RandomFeatures) and not problem.expanding
    if not splittable or result_bytes > _LARGEST_RESULT:
        return None
    largest = problem.sizes[-1]
    seconds = cost.problem_seconds(replace(problem, sizes=(largest,)), device)
    block = round_up(max(int(largest * _TASK_SECONDS / seconds), 100 * problem.window), 1024)
    return block if largest > 2 * block else None


def _batches(
    client: Any, problem: Problem, draws: Sequence[int], device: str
) -> Iterator[Sequence[int]]:
    per_draw, done = cost.problem_seconds(problem, device), 0
    while done < len(draws):
        slots = worker_threads(client)
        seconds = max(_TASK_SECONDS, _SECONDS_PER_RESULT * slots)
        # Batches shrink toward the end, so that the workers finish together.
        count = max(min(int(seconds / per_draw), (len(draws) - done) // (2 * slots)), 1)
        yield draws[done : done + count]
        done += count


@contextmanager
def sharing(
    client: Any, value: Any, device: str
) -> Iterator[Callable[[Iterable[Task]], Iterator[Any]]]:
    """Send a value once, and yield a function from tasks to their results, in order.

    A task `(function, *arguments)` runs as `function(value, device, *arguments)`. The backlog is
    bounded. Dask reruns the tasks of a worker that dies.
    """
    from distributed import KilledWorker
    from distributed.protocol.pickle import dumps

    content = dumps(value)
    copies = [_send(client, content)]
    backlogs: list[deque[_Submitted]] = []

    def submit(task: Task) -> _Submitted:
        function, *arguments = task
        call = (_on_worker, _own_version(), function, copies[-1], device, *arguments)
        return _Submitted(task, len(copies), client.submit(*call, pure=False))

    def results_of(tasks: Iterable[Task]) -> Iterator[Any]:
        waiting, running = iter(tasks), deque[_Submitted]()
        backlogs.append(running)
        resends = 0
        while True:
            room = max(3 * worker_threads(client) - len(running), 0)
            running.extend(map(submit, islice(waiting, room)))
            if not running:
                return
            try:
                result = running[0].future.result()
            except CancelledError:
                # Dask cancels what depends on scattered data when its last holder dies.
                resends += 1
                if len(content) <= _LARGEST_IN_GRAPH or resends > _MOST_RESENDS:
                    raise
                if running[0].copy == len(copies):
                    copies.append(_send(client, content))
                again = [submit(each.task) for each in running]
                running.clear()
                running.extend(again)
                continue
            running.popleft()
            resends = 0
            yield result

    try:
        yield results_of
    except KilledWorker as error:
        raise RidgelessError(
            "Several workers died on the same task, most likely for lack of memory. Give each "
            "worker more, or fewer threads."
        ) from error
    finally:
        client.cancel([*copies, *(each.future for each in chain(*backlogs))])


def _send(client: Any, content: bytes) -> Any:
    """The future of a pickled value on the cluster."""
    if len(content) <= _LARGEST_IN_GRAPH:
        # Unlike scattered data, a task's result can be made again after its worker is lost.
        return client.submit(pickle.loads, content, pure=False)
    client.wait_for_workers(1)
    return client.submit(pickle.loads, client.scatter(content, hash=False), pure=False)


def _solve_size(backend: CpuBackend, grams: Any, size: int, fits: Fits) -> None:
    problem = backend.problem
    number = problem.sizes.index(size)
    alone = CpuBackend(replace(problem, sizes=(size,)), backend.draws[0])
    solved, windows = new_fits(alone.problem), range(problem.windows)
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


def _on_worker(
    version: str, function: Callable[..., Any], shared: Any, device: str, *arguments: Any
) -> Any:
    if version != _own_version():  # It joined after the versions were compared.
        raise _other_version(f"A worker has ridgeless {_own_version()}", version)
    with one_blas_thread(), _gpu_turn if device == "cuda" else nullcontext():
        return function(shared, device, *arguments)


def _whole_draws(problem: Problem, device: str, draws: Sequence[int]) -> Tally:
    tally = Tally()
    deque(run_here(problem, draws, tally, 1, device), maxlen=0)
    return tally


def _small_sizes(problem: Problem, device: str, draw: int, head: int) -> list[np.ndarray]:
    # These are a small share of a huge draw, so the worker's CPU will do.
    problem = replace(problem, sizes=problem.sizes[:head])
    fits = new_fits(problem)
    sweep(CpuBackend(problem, draw), range(problem.windows), fits)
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
