"""Work on this machine's threads, which stops promptly after an error or Ctrl-C."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Self, TypeVar

from ridgeless.machine.backlog import in_order

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one slow item seldom leaves the other threads idle.
_BACKLOG_PER_THREAD = 4

_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


class Threads:
    """A pool of threads, for use in a `with` block.

    Leaving the block drops the work not yet begun and waits for the rest. If an error or Ctrl-C
    ends the block, it first sets `stopped`, so long work should call `check` now and then.
    """

    def __init__(self, count: int, stopped: threading.Event | None = None) -> None:
        self.count = count
        self._stopped = stopped or threading.Event()
        self._pool = ThreadPoolExecutor(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is not None:
            self._stopped.set()
        self._pool.shutdown(cancel_futures=True)

    def check(self) -> None:
        """Unwind the calling thread if the work has been stopped."""
        if self._stopped.is_set():
            raise CancelledError

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], backlog: int | None = None
    ) -> Iterator[Result]:
        """The results in order, at most `backlog` ahead. With one thread, the caller's does it."""
        if self.count == 1:
            return map(function, items)
        most = backlog or _BACKLOG_PER_THREAD * self.count
        return in_order(lambda item: self._pool.submit(function, item), items, lambda: most)

    def map_unordered(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """The results as they finish. Every thread stays busy with only one item waiting."""
        waiting = iter(items)
        running: set[Future[Result]] = set()
        while True:
            fresh = islice(waiting, self.count + 1 - len(running))
            running |= {self._pool.submit(function, item) for item in fresh}
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                yield future.result()


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`Threads.map` on a pool of its own."""
    with Threads(threads) as pool:
        yield from pool.map(function, items)


def thread_pools() -> "ThreadpoolController":
    """The libraries that have threads of their own."""
    return _find_thread_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _find_thread_pools(modules: int) -> "ThreadpoolController":
    """A search takes milliseconds, so it is repeated only once more modules have been imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from multiplying our threads. The last of several callers restores the limit."""
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(thread_pools().limit(limits=1, user_api="blas"))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()
