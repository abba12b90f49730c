"""A run's files enter its output folder together, and only where nothing of the user's is lost."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ridgeless.errors import FileError, RidgelessError, warn
from ridgeless.files import REPORT_FILE, atomic_path, is_staged, staging
from ridgeless.folders.locks import exclusive
from ridgeless.folders.manifest import Entry, Manifest, file_digest, read_manifest, write_manifest
from ridgeless.folders.unrecorded import recognise_outputs

_MOST_NAMED = 5


@contextmanager
def output_folder(
    folder: str | os.PathLike[str],
    writer: str = "report",
    *,
    inputs: Iterable[str | os.PathLike[str]] = (),
    writes: Iterable[str] = (),
) -> Iterator[Path]:
    """Hold a folder for one run, and put the run's files in it when the block succeeds.

    Within the block, what `files.write_file` and `files.atomic_path` write to the folder, or to its
    ``figures``, ``tables`` and ``studies``, is held back. Checkpoints are written at once. A block
    inside another on the same folder is part of the outer one.

    Parameters
    ----------
    folder : str or path
    writer : str
        The kind of run, such as ``backtest``.
    inputs : iterable of paths
        The files that the run reads.
    writes : iterable of str
        Paths within the folder that the run is sure to write. These, and what the same kind of run
        wrote before, are checked on entry, so that a refusal need not wait for the work.

    Raises
    ------
    InputError
        If the run would replace an input, a file that no run wrote, or one that was edited since.
        Nothing has then been replaced.
    """
    path = Path(folder).expanduser()
    if is_staged(path):
        yield path
        return
    sources = [Path(os.path.expanduser(file)) for file in inputs]  # noqa: PTH111 (never raises)
    with _explaining(path):
        manifest = _manifest(path)
        earlier = [name for name, entry in manifest.items() if entry.writer == writer]
        # Settings and other files at the top have names that vary with what was asked for.
        expected = {*writes, *(name for name in earlier if "/" in name)}
        _refuse_losses(path, expected, manifest, sources)
    with exclusive(path):
        if read_manifest(path) is None:
            write_manifest(path, manifest)
        with staging(path) as staged:
            yield path
        with _explaining(path):
            try:
                _commit(path, staged, writer, sources)
            finally:
                shutil.rmtree(staged, ignore_errors=True)


def writers(folder: Path) -> set[str | None]:
    """The kinds of run whose files are in a folder. None stands for one that kept no record."""
    return {entry.writer for entry in (read_manifest(folder) or {}).values()}


def _manifest(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    if manifest is not None:
        return manifest
    return {
        path.relative_to(folder).as_posix(): Entry(None, [file_digest(path)])
        for path in recognise_outputs(folder)
    }


def _commit(folder: Path, staged: Path, writer: str, inputs: list[Path]) -> None:
    files = [path for path in staged.rglob("*") if path.is_file()]
    new = {path.relative_to(staged).as_posix(): file_digest(path) for path in files}
    manifest = _manifest(folder)
    _refuse_losses(folder, new, manifest, inputs)
    _set_aside_unproven(folder, new, manifest)
    for name, digest in new.items():
        before = manifest[name].sha256 if name in manifest else []
        manifest[name] = Entry(writer, [*before, digest])
    write_manifest(folder, manifest)
    # The report comes last, so that it never describes files that are not there yet.
    for name in sorted(new, key=lambda name: name == REPORT_FILE):
        with atomic_path(folder / name) as scratch:
            shutil.move(staged / name, scratch)
        manifest[name] = Entry(writer, [new[name]])
    write_manifest(folder, manifest)


def _refuse_losses(
    folder: Path, names: Iterable[str], manifest: Manifest, inputs: list[Path]
) -> None:
    losses = []
    for name in sorted(names):
        if reason := _why_kept(folder / name, manifest.get(name), inputs):
            losses.append(f"{folder / name} ({reason})")
    if not losses:
        return
    named = ", ".join(losses[:_MOST_NAMED])
    if len(losses) > _MOST_NAMED:
        named += f" and {len(losses) - _MOST_NAMED} more"
    raise FileError(
        f"This run would replace {named}. Nothing was replaced. Choose another folder with --out, "
        "or move those files."
    )


def _why_kept(path: Path, entry: Entry | None, inputs: list[Path]) -> str | None:
    """Why the file may not be replaced, or None if it may."""
    if os.path.lexists(path.parent) and not path.parent.is_dir():
        return f"{path.parent} is not a folder"
    if not os.path.lexists(path):
        return None
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        return "an input of this run"
    if entry is None or path.is_symlink() or not path.is_file():
        return "not as an earlier run wrote it"
    if file_digest(path) not in entry.sha256:
        return "edited since a run wrote it"
    return None


def _set_aside_unproven(folder: Path, new: dict[str, str], manifest: Manifest) -> None:
    """Keep the files that are about to change, where no run recorded their digests."""
    unproven = [
        name
        for name, entry in manifest.items()
        if entry.writer is None
        and name in new
        and new[name] not in entry.sha256
        and (folder / name).exists()
    ]
    if not unproven:
        return
    aside = folder / time.strftime("replaced-%Y%m%d-%H%M%S")
    for name in unproven:
        with atomic_path(aside / name) as scratch:
            shutil.copy2(folder / name, scratch)
    warn(
        "file",
        f"{folder} had no record of which files were edited, so those that this run replaced are "
        f"kept in {aside}. Delete that folder if you do not need them.",
    )


@contextmanager
def _explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RidgelessError(
            f"Could not write in {folder}: {error.strerror}. Choose another folder."
        ) from error
