"""Reading a user's file, and writes that either finish or leave the old file as it was."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ridgeless.errors import FileError, InputError, RidgelessError

REPORT_FILE = "report.html"
_STAGED_SUBFOLDERS = ("figures", "tables", "studies")

_being_written: set[Path] = set()
_stages: set[Path] = set()
# An output folder, and the scratch folder that receives its files for now.
_staged: ContextVar[tuple[Path, Path] | None] = ContextVar("staged", default=None)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"Could not write {target}: it is a folder. Give the name of a file.")
    destination = _destination(target)
    scratch = destination.with_name(_scratch_name(target.stem, target.suffix))
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        _being_written.add(scratch)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(destination)
        finally:
            scratch.unlink(missing_ok=True)
            _being_written.discard(scratch)
    except OSError as error:
        raise RidgelessError(
            f"Could not write {target}: {error.strerror or error}. Any earlier file there is "
            "intact. Free some disk space or choose another folder."
        ) from error


def read_bytes(path: str | os.PathLike[str], most: int = -1) -> bytes:
    """The content of a file that the user named, or its first `most` bytes."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise FileError(f"Could not open {path}: {error.strerror}. Check the path.") from error


def write_file(path: str | os.PathLike[str], content: str | bytes | memoryview) -> Path:
    """Write the whole of a file through `atomic_path`, text as UTF-8, and return its path."""
    # A file name that is not valid UTF-8 reaches the text as lone surrogates.
    data = content.encode(errors="replace") if isinstance(content, str) else content
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)
    return Path(path).expanduser()


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Divert writes to a folder, and to its figures, tables and studies, to a scratch folder.

    That is removed if the block fails. Otherwise the caller moves its files and removes it.
    """
    stage = folder.absolute() / _scratch_name("ridgeless", ".folder")
    token = _staged.set((folder.resolve(), stage))
    _stages.add(stage)
    try:
        yield stage
    except BaseException:
        shutil.rmtree(stage, ignore_errors=True)
        raise
    finally:
        _stages.discard(stage)
        _staged.reset(token)


def is_staged(folder: Path) -> bool:
    """Whether writes to this folder are being diverted."""
    staged = _staged.get()
    return staged is not None and staged[0] == folder.resolve()


def discard_partial_files() -> None:
    """Remove the scratch files of writes in progress, before the process ends abruptly."""
    for scratch in list(_being_written):
        scratch.unlink(missing_ok=True)
    for stage in list(_stages):
        shutil.rmtree(stage, ignore_errors=True)


def _scratch_name(stem: str, suffix: str) -> str:
    return f".{stem}.{uuid.uuid4().hex[:8]}.partial{suffix}"


def _destination(target: Path) -> Path:
    staged = _staged.get()
    if staged is None:
        return target
    folder, stage = staged
    if target.parent.name in _STAGED_SUBFOLDERS and target.parent.parent.resolve() == folder:
        return stage / target.parent.name / target.name
    if target.parent.resolve() == folder:
        return stage / target.name
    return target
