"""One run at a time in a folder."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ridgeless.errors import RidgelessError

LOCK_FILE = ".ridgeless.lock"
_SCRATCH = f".*.{'[0-9a-f]' * 8}.partial.*"


@contextmanager
def exclusive(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Create a folder and hold it. The system frees the lock if the process is killed.

    On a file system without locks the run goes ahead unguarded: each write is still atomic.
    """
    path = Path(folder).expanduser()
    lock = FileLock(path / LOCK_FILE, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        is_held = _acquire(lock)
        is_taken = not is_held and _has_locks(path)
    except OSError as error:
        raise RidgelessError(
            f"Could not write in {path}: {error.strerror}. Choose another folder."
        ) from error
    if is_taken:
        raise RidgelessError(
            f"Another run is using {path}. Wait for it to end, or choose another folder."
        )
    try:
        if is_held:  # Otherwise the scratch files may be those of a run in progress.
            _remove_scratch(path)
        yield path
    finally:
        lock.release()


def _acquire(lock: FileLock) -> bool:
    try:
        lock.acquire()
    except (OSError, NotImplementedError):
        return False
    return True


def _has_locks(folder: Path) -> bool:
    """Whether a file that nobody else knows can be locked. A refused lock looks like a held one."""
    probe = folder / f".lock.{uuid.uuid4().hex[:8]}.partial.probe"
    probe.touch()
    lock = FileLock(probe, blocking=False)
    try:
        return _acquire(lock)
    finally:
        lock.release()
        probe.unlink(missing_ok=True)


def _remove_scratch(folder: Path) -> None:
    for leftover in folder.glob(_SCRATCH):
        if leftover.is_dir():
            shutil.rmtree(leftover, ignore_errors=True)
        else:
            leftover.unlink(missing_ok=True)
