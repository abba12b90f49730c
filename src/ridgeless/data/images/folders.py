"""A folder of image files for each class."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from ridgeless.data.images.labelled import (
    MOST_IMAGES,
    SPLITS,
    Images,
    Split,
    check_size,
    from_splits,
)
from ridgeless.errors import FileError, InputError, LimitError, Note
from ridgeless.machine.cores import available_cores
from ridgeless.machine.progress import progress_bar
from ridgeless.machine.threads import Threads

DEFAULT_SIDE = 48
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")
_SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
_IMAGES_THAT_SHOW_SIZE = 50
# Black and white drawings on a transparent ground both stay visible against it.
_BACKDROP = (128, 128, 128, 255)
_LUMA = (0.299, 0.587, 0.114)


def visible_files(folder: Path) -> Iterator[Path]:
    """Every file below a folder, in a fixed order, without those that systems hide."""

    def refuse(error: OSError) -> None:
        raise FileError(f"Could not open {error.filename}: {error.strerror}. Check the folder.")

    ancestors: dict[str, frozenset[str]] = {}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        above = ancestors.get(os.path.dirname(parent), frozenset())  # noqa: PTH120 (text keys)
        real = os.path.realpath(parent)
        if real in above:  # A link leads back up.
            folders.clear()
            continue
        ancestors[parent] = above | {real}
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def read_folders(
    folder: Path, files: list[Path], side: int | None, threads: int | None, progress: bool
) -> Images:
    """Decode the images among `files`, which lie below `folder`, to one size.

    That size is the training images' median, with its longer side set to `side`, or by default
    cut to `DEFAULT_SIDE`. They are grey unless a training image has colour.
    """
    found = _by_split(folder, [file for file in files if file.suffix.lower() in _SUFFIXES])
    paths = [path for classes in found.values() for path in classes]
    if len(paths) > MOST_IMAGES:
        raise LimitError(f"It has {len(paths):,} images, and the limit is {MOST_IMAGES:,}.")
    training = list(found.get("train") or paths)
    sample = training[:: -(-len(training) // _IMAGES_THAT_SHOW_SIZE)]
    with Threads(threads or available_cores()) as pool:
        shapes = list(pool.map(lambda path: _decode(path, None).shape, sample))
        height, width = _common_size(shapes, side)
        check_size([(len(paths), height, width, 3 if max(map(len, shapes)) == 3 else 1)])
        decoding = pool.map(partial(_decode, size=(width, height)), paths)
        pixels = {}
        with progress_bar(len(paths), progress) as bar:
            bar.set_description_str("reading images")
            for path, image in zip(paths, decoding, strict=True):
                pixels[path] = image
                bar.update()
    has_colour = any(pixels[path].ndim == 3 for path in training)
    check_size([(len(paths), height, width, 3 if has_colour else 1)])
    splits = {
        split: Split(
            np.stack([_with_channels(pixels[path], has_colour) for path in classes]),
            np.array(list(classes.values())),
            np.array([path.relative_to(folder).as_posix() for path in classes]),
        )
        for split, classes in found.items()
    }
    notes: list[str] = []
    if {shape[:2] for shape in shapes} != {(height, width)}:
        resized = f"Images are resized to {width} wide and {height} high; see --image-size."
        notes.append(Note(resized, "file"))
    strays = Counter(file.suffix.lower() or "no suffix" for file in files if file not in pixels)
    if strays:
        kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in strays.most_common(5))
        skipped = f"Files that are not images in a class's folder are skipped: {kinds}."
        notes.append(Note(skipped, "left_out"))
    return from_splits(splits, str(folder), notes)


def _by_split(folder: Path, files: list[Path]) -> dict[str, dict[Path, str]]:
    """The class of each file, by split."""
    places = {file: file.parts[len(folder.parts) : -1] for file in files}
    places = {file: place for file, place in places.items() if place}
    # An archive often unpacks into a single folder of its own.
    while len(tops := {place[0] for place in places.values()}) == 1:
        places = {file: place[1:] for file, place in places.items() if place[1:]}
    if not places:
        raise InputError(
            "It has no IDX files, no npz file, and no two folders of images. Put each class's "
            "images (PNG, JPEG, BMP, GIF, TIFF, WebP, AVIF or PNM) in a folder named after it."
        )
    splits = {top: _split_named(top) for top in tops}
    if "train" not in splits.values():
        return {"train": {file: place[0] for file, place in places.items()}}
    found: dict[str, dict[Path, str]] = {}
    for file, (top, *below) in places.items():
        split = splits[top]
        if split and below:
            found.setdefault(split, {})[file] = below[0]
    if "train" not in found:  # Then "train" is a class, beside "bus" and "car".
        if "test" in splits.values() or "validation" in splits.values():
            raise InputError(
                "Its training folder holds images but no folders. Put each class's images in a "
                "folder named after it, as train/cat and test/cat."
            )
        return {"train": {file: place[0] for file, place in places.items()}}
    # Windows and macOS take train/Cat and test/cat for one spelling.
    names = set(found["train"].values())
    spelt = {name.casefold(): name for name in sorted(names)}
    return {
        split: {f: c if c in names else spelt.get(c.casefold(), c) for f, c in classes.items()}
        for split, classes in found.items()
    }


def _split_named(name: str) -> str | None:
    """The split in a name such as ``Train``, ``training_set`` or ``seg_test``."""
    words = name.lower().replace("-", " ").replace("_", " ").split()
    return next((SPLITS[word] for word in words if word in SPLITS), None)


def _common_size(shapes: list[tuple[int, ...]], side: int | None) -> tuple[int, int]:
    median = np.median([shape[:2] for shape in shapes], axis=0)
    longer = side or min(median.max(), DEFAULT_SIDE)
    height, width = (max(1, round(length * longer / median.max())) for length in median)
    return height, width


def _decode(path: Path, size: tuple[int, int] | None) -> np.ndarray:
    """Upright pixels from 0 to 255, with a third axis only if there is colour."""
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if size:
                file.draft(None, (2 * max(size),) * 2)  # A JPEG decodes much faster when small.
            image = ImageOps.exif_transpose(file)
        is_deep = image.mode.startswith("I")
        if is_deep or image.mode == "F":  # Converting these to 8 bits would clip them.
            image = image.convert("F")
        elif image.has_transparency_data:
            backdrop = Image.new("RGBA", image.size, _BACKDROP)
            image = Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
        elif image.mode != "L":
            image = image.convert("RGB")
        pixels = np.asarray(image.resize(size, Image.Resampling.BILINEAR) if size else image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise FileError(
            f"{path} does not open as an image ({error}). Replace or remove it."
        ) from error
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        return pixels[..., 0]
    return pixels / np.float32(257) if is_deep else pixels


def _with_channels(pixels: np.ndarray, has_colour: bool) -> np.ndarray:
    if has_colour == (pixels.ndim == 3):
        return pixels
    return np.dstack([pixels] * 3) if has_colour else np.rint(pixels @ _LUMA).astype(np.uint8)
