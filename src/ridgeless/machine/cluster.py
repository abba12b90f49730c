"""Work on a Dask cluster. What the tasks share is sent once, and lost work is run again."""

import pickle
import pkgutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ridgeless.errors import RidgelessError, warn
from ridgeless.machine.backlog import Task, TaskMap, in_order
from ridgeless.machine.threads import one_blas_thread

if TYPE_CHECKING:
    from distributed import Client, Future

_BACKLOG_PER_THREAD = 3
_CONNECT_SECONDS = 10
# Larger inputs go straight to the workers, since Dask warns of a graph above 10 MB.
_LARGEST_IN_GRAPH = 1 << 22
_MOST_RESENDS = 3
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba")
_NO_DASK = 'Clusters need Dask. Run pip install ".[cluster]" in a clone of ridgeless.'

# A worker's threads take turns on its GPU, since each sizes its batch to the free memory.
_gpu_turn = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator["Client"]:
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


def worker_threads(client: "Client") -> int:
    """How many tasks can run at once; one while no worker has joined."""
    if not hasattr(client, "nthreads"):
        found = f"client must be a dask.distributed.Client; got a {type(client).__name__}."
        raise RidgelessError(found if find_spec("distributed") else f"{found} {_NO_DASK}")
    return max(sum(client.nthreads().values()), 1)


def compare_versions(client: "Client") -> None:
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
            warn("machine", f"{found} and this machine has {here}, so their numbers may differ.")
            break


def _own_version() -> str:
    return pkgutil.resolve_name("ridgeless:__version__")


def _other_version(found: str, wanted: str) -> RidgelessError:
    return RidgelessError(f"{found}. Install version {wanted} on every worker, as on the client.")


@contextmanager
def cluster_map(client: "Client", shared: object, device: str) -> Iterator[TaskMap]:
    """`task_map` on a cluster. Dask reruns the tasks of a worker that dies."""
    from distributed import KilledWorker

    def backlog() -> int:
        return _BACKLOG_PER_THREAD * worker_threads(client)

    sender = _Sender(client, shared, device)
    try:
        yield lambda tasks: in_order(sender.submit, tasks, backlog)
    except KilledWorker as error:
        raise RidgelessError(
            "Several workers died on the same task, most likely for lack of memory. Give each "
            "worker more, or fewer threads."
        ) from error
    finally:
        sender.cancel()


class _Sender:
    """Sends the shared value and the tasks that use it, and sends them again if it is lost."""

    def __init__(self, client: "Client", shared: object, device: str) -> None:
        from distributed.protocol.pickle import dumps

        self._client = client
        self._device = device
        self._content = dumps(shared)
        self._copies = [_send(client, self._content)]
        self._futures: dict[_RemoteTask, Future[object]] = {}

    def submit(self, task: Task) -> "_RemoteTask":
        remote = _RemoteTask(self, task)
        self._start(remote)
        return remote

    def result(self, remote: "_RemoteTask") -> object:
        resends = 0
        while True:
            try:
                result = self._futures[remote].result()
            except CancelledError:
                # Dask cancels what depends on scattered data when its last holder dies.
                resends += 1
                if len(self._content) <= _LARGEST_IN_GRAPH or resends > _MOST_RESENDS:
                    raise
                self._copies.append(_send(self._client, self._content))
                for unfinished in list(self._futures):
                    self._start(unfinished)
            else:
                del self._futures[remote]
                return result

    def cancel(self) -> None:
        self._client.cancel([*self._copies, *self._futures.values()])

    def _start(self, remote: "_RemoteTask") -> None:
        function, *arguments = remote.task
        call = (_own_version(), function, self._copies[-1], self._device, *arguments)
        self._futures[remote] = self._client.submit(_on_worker, *call, pure=False)


class _RemoteTask:
    """A task on the cluster, whose future is replaced if it has to be sent again."""

    def __init__(self, sender: _Sender, task: Task) -> None:
        self._sender = sender
        self.task = task

    def result(self) -> object:
        return self._sender.result(self)


def _send(client: "Client", content: bytes) -> "Future[object]":
    """The future of a pickled value on the cluster."""
    if len(content) <= _LARGEST_IN_GRAPH:
        # Unlike scattered data, a task's result can be made again after its worker is lost.
        return client.submit(pickle.loads, content, pure=False)
    client.wait_for_workers(1)
    return client.submit(pickle.loads, client.scatter(content, hash=False), pure=False)


def _on_worker(
    version: str, function: Callable[..., object], shared: object, device: str, *arguments: object
) -> object:
    if version != _own_version():  # It joined after the versions were compared.
        raise _other_version(f"A worker has ridgeless {_own_version()}", version)
    with one_blas_thread(), _gpu_turn if device == "cuda" else nullcontext():
        return function(shared, device, *arguments)
