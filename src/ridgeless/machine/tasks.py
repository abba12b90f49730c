"""One map from tasks to their results, whether they run on threads, a GPU or a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ridgeless.machine.backlog import Task, TaskMap
from ridgeless.machine.cluster import cluster_map
from ridgeless.machine.threads import Threads

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def task_map(
    shared: object, *, threads: int = 1, device: str = "cpu", client: "Client | None" = None
) -> Iterator[TaskMap]:
    """A function from tasks to their results, in order, for use within a `with` block.

    A task `(function, *arguments)` runs as `function(shared, device, *arguments)`: on the workers
    of a `client`, to which `shared` is sent once; else in turn if `device` is "cuda"; else on
    `threads` threads. Tasks are taken from their iterable only a few ahead of the results, and
    leaving the block cancels those not yet begun. Ctrl-C waits for the running ones, so keep each
    short. On threads, hold `one_blas_thread` around tasks that multiply matrices.
    """
    if client is not None:
        with cluster_map(client, shared, device) as on_cluster:
            yield on_cluster
        return

    def run(task: Task) -> object:
        function, *arguments = task
        return function(shared, device, *arguments)

    with Threads(threads if device == "cpu" else 1) as pool:
        # Results can be large, so only one task waits beyond those that are running.
        yield lambda tasks: pool.map(run, tasks, backlog=pool.count + 1)
