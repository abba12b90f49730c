"""Writes that either finish or leave the old file as it was."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ridgeless.errors import InputError, RidgelessError

_being_written: set[Path] = set()


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"Could not write {target}: it is a folder. Give the name of a file.")
    scratch = target.with_name(f".{target.stem}.{uuid.uuid4().hex[:8]}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _being_written.add(scratch)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
            _being_written.discard(scratch)
    except OSError as error:
        raise RidgelessError(
            f"Could not write {target}: {error.strerror or error}. Any earlier file there is "
            "intact. Free some disk space or choose another folder."
        ) from error


def write_file(path: str | os.PathLike[str], content: str | bytes | memoryview) -> Path:
    """Write the whole of a file through `atomic_path`, text as UTF-8, and return its path."""
    # A file name that is not valid UTF-8 reaches the text as lone surrogates.
    data = content.encode(errors="replace") if isinstance(content, str) else content
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)
    return Path(path).expanduser()


def discard_partial_files() -> None:
    """Remove the scratch files of writes in progress, before the process ends abruptly."""
    for scratch in list(_being_written):
        scratch.unlink(missing_ok=True)
