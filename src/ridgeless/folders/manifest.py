"""The record, kept in an output folder, of the files that runs wrote there."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ridgeless.errors import InputError
from ridgeless.files import write_file

MANIFEST_FILE = ".ridgeless.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Entry:
    """A file that a run wrote.

    `writer` is the kind of run, or None if the file was found in a folder without a manifest.
    `sha256` has two digests while the file is being replaced, so that an interruption leaves
    neither the old content nor the new one looking like an edit.
    """

    writer: str | None
    sha256: list[str]


Manifest = dict[str, Entry]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Manifest | None:
    """The entries by path within the folder, or None if the manifest is absent or damaged."""
    try:
        stored = json.loads((folder / MANIFEST_FILE).read_bytes())
        if stored["format_version"] <= FORMAT_VERSION:
            return {name: Entry(**entry) for name, entry in stored["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None
    raise InputError(f"A newer ridgeless wrote {folder}. Upgrade, or choose another folder.")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace the folder's manifest."""
    files = {name: asdict(manifest[name]) for name in sorted(manifest)}
    document = {"format_version": FORMAT_VERSION, "files": files}
    write_file(folder / MANIFEST_FILE, json.dumps(document, indent=1) + "\n")
