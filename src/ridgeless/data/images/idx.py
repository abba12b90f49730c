"""IDX files, the format of MNIST and Fashion-MNIST."""

import gzip
import io
import math
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ridgeless.data.images.labelled import (
    MOST_VALUES,
    SPLITS,
    Images,
    check_size,
    from_arrays,
    from_splits,
)
from ridgeless.errors import FileError, InputError
from ridgeless.files import read_bytes

_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_NAME = re.compile(
    rf"(?P<set>(?!\.).*?)(?P<split>{'|'.join(SPLITS)})[-_.](?P<part>images|labels)"
    r"(?:[-_.]idx\d(?:[-_.][a-z]+)?)?(?:\.gz)?"
)


def is_idx(path: Path) -> bool:
    """Whether the file has a name such as ``train-images-idx3-ubyte.gz``."""
    return bool(_NAME.fullmatch(path.name.lower())) and path.is_file()


def parse_idx(content: bytes) -> np.ndarray:
    """The array in an IDX file, gzipped or not."""
    # Browsers unpack a download and keep its name, so the first bytes decide.
    packed = io.BytesIO(content)
    file = gzip.GzipFile(fileobj=packed) if content.startswith(b"\x1f\x8b") else packed
    try:
        zero, code, dimensions = struct.unpack(">HBB", file.read(4))
        if zero or code not in _TYPES or not dimensions:
            raise FileError("It does not begin as an IDX file does. Get a fresh copy.")
        shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
        check_size([shape])
        size = math.prod(shape) * np.dtype(_TYPES[code]).itemsize
        values = file.read(size + 1)
    except (OSError, EOFError, zlib.error, struct.error) as error:
        raise FileError(f"It is damaged or cut short ({error}). Get a fresh copy.") from error
    if len(values) != size:
        raise InputError(
            f"Its header promises {size:,} bytes of values, and it has "
            f"{'more' if len(values) > size else f'{len(values):,}'}. Get a fresh copy."
        )
    return np.frombuffer(values, _TYPES[code]).reshape(shape)


def read_idx(paths: Iterable[Path], source: str) -> Images:
    """The data set in these files. Of a packed and an unpacked copy, the second is read."""
    files: dict[tuple[str, str], Path] = {}
    sets: dict[tuple[Path, str], Path] = {}
    for path in sorted(paths, key=lambda path: path.suffix.lower() != ".gz"):
        match = _NAME.fullmatch(path.name.lower())
        assert match
        files[SPLITS[match["split"]], match["part"]] = path
        # Some archivers unpack each file into a folder of the same name.
        is_own_folder = _NAME.fullmatch(path.parent.name.lower())
        sets[path.parents[1 if is_own_folder else 0], match["set"]] = path
    if len(sets) > 1:
        first, second, *_ = sorted(sets.values())
        raise InputError(
            f"It holds more than one data set: {first} and {second}. Name a folder with only one."
        )
    splits = {}
    for split in sorted({split for split, _ in files}):
        for part, other in (("images", "labels"), ("labels", "images")):
            if (split, part) not in files:
                raise InputError(
                    f"It has {files[split, other].name} but no {part} for it. Add them."
                )
        images, labels = (_read(files[split, part]) for part in ("images", "labels"))
        splits[split] = from_arrays(images, labels, split)
    check_size([split.images.shape for split in splits.values()])
    return from_splits(splits, source)


def _read(path: Path) -> np.ndarray:
    try:
        return parse_idx(read_bytes(path, 2 * MOST_VALUES))
    except InputError as error:
        raise type(error)(f"The fault is in {path.name}. {error}") from None
