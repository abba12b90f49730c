"""Images and labels in NumPy's npz archives. Nothing is unpickled."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from tokenize import TokenError

from numpy.lib import format as npy

from ridgeless.data.images.labelled import SPLITS, Images, check_size, from_arrays, from_splits
from ridgeless.errors import FileError, InputError

_PARTS = {
    **dict.fromkeys(("x", "images", "image", "imgs", "img", "data", "inputs", "arr0"), "images"),
    **dict.fromkeys(("y", "labels", "label", "targets", "target", "arr1"), "labels"),
}
_ROLES = {part: ("train", role) for part, role in _PARTS.items()} | {
    spelling: (split, role)
    for word, split in SPLITS.items()
    for part, role in _PARTS.items()
    for spelling in (word + part, part + word)
}
_ADVICE = "Save it with numpy.savez(file, x_train=..., y_train=..., x_test=..., y_test=...)."
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error)


def read_npz(path: Path) -> Images:
    """The data set in an archive whose arrays have usual names, such as ``x_train``."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive.namelist())
            shapes = {role: _shape(archive, member) for role, member in members.items()}
            for part in ("images", "labels"):
                check_size([shape for role, shape in shapes.items() if role[1] == part])
            arrays = {
                role: npy.read_array(archive.open(member), allow_pickle=False)
                for role, member in members.items()
            }
            unused = [_name(m) for m in archive.namelist() if m not in members.values()]
    except InputError:
        raise
    except _DAMAGE as error:
        raise FileError(f"It does not open as an npz file ({error}). Get a fresh copy.") from error
    splits = {
        split: from_arrays(images, arrays[split, "labels"], split)
        for (split, part), images in arrays.items()
        if part == "images"
    }
    notes = [f"These arrays are not used: {', '.join(unused[:10])}."] if unused else []
    return from_splits(splits, str(path), notes)


def _members(names: Iterable[str]) -> dict[tuple[str, str], str]:
    """The member that holds the images, and the labels, of each split."""
    members: dict[tuple[str, str], str] = {}
    listed = ", ".join(map(_name, list(names)[:20])) or "none"
    for member in names:
        spelling = re.sub(r"[\W_]", "", _name(member).lower())
        role = _ROLES.get(spelling)
        if role in members or spelling == "arr2":  # Of four unnamed arrays, the order is a guess.
            raise InputError(f"Its arrays ({listed}) could be paired in several ways. {_ADVICE}")
        if role:
            members[role] = member
    for split in sorted({"train"} | {split for split, _ in members}):
        for part in ("images", "labels"):
            if (split, part) not in members:
                raise InputError(f"None of its arrays ({listed}) holds {split} {part}. {_ADVICE}")
    return members


def _shape(archive: zipfile.ZipFile, member: str) -> tuple[int, ...]:
    with archive.open(member) as file:
        is_first_version = npy.read_magic(file) == (1, 0)
        read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read(file)
    if dtype.hasobject:
        raise InputError(
            f"Its array {_name(member)!r} holds Python objects, and loading those can run code. "
            "Save numbers or text instead, for example with .astype(str)."
        )
    return shape


def _name(member: str) -> str:
    return member.removesuffix(".npy")
