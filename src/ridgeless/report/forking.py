"""Draws on several cores. Matplotlib holds the interpreter's lock, so threads would not help."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from ridgeless.files import discard_partial_files

Tasks = Mapping[Any, Callable[[], Any]]

_inherited: dict[Any, Callable[[], Any]] = {}


@contextmanager
def started(tasks: Tasks, workers: int) -> Iterator[Tasks]:
    """Begin the tasks, and yield for each a function that returns its result.

    Only a fork can be handed a closure, and starts faster than a chart is drawn. Where forking is
    unsafe or pointless, each task runs here when its result is first asked for.
    """
    workers, here = min(workers, len(tasks)), {key: cache(task) for key, task in tasks.items()}
    if sys.platform != "linux" or workers < 2 or multiprocessing.current_process().daemon:
        yield here
        return
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _adopt, (tasks,))
    except (OSError, NotImplementedError):  # Some containers have no shared semaphores.
        yield here
        return
    try:
        # Workers inherit the mask, so Ctrl-C reaches this process alone.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with warnings.catch_warnings():
                # Python 3.12 and later warn of any other thread. Ours only wait, for Ctrl-C or for
                # work, and hold no lock that drawing or saving needs.
                warnings.filterwarnings("ignore", ".* use of fork", DeprecationWarning)
                futures = {key: pool.submit(_run, key) for key in tasks}
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield {key: future.result for key, future in futures.items()}
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(tasks: Tasks) -> None:
    # A sweep would copy the parent's memory as it went, and the worker ends with the report.
    gc.disable()
    _inherited.update(tasks)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """An orphan would wait for ever, and keep the output folder locked."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    discard_partial_files()
    os._exit(1)


def _run(key: Any) -> Any:
    return _inherited[key]()
