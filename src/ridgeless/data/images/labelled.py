"""What every image reader returns, and the limits that they share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ridgeless.errors import InputError, LimitError

MOST_IMAGES = 500_000
MOST_VALUES = 2**29

# What people call the parts of a data set, in the names of files, folders and arrays.
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "t10k"), "test"),
}


@dataclass(frozen=True, eq=False)
class Split:
    """Images and their classes.

    Attributes
    ----------
    images : array (count, height, width) or (count, height, width, 3)
        uint8, or float32 in the file's own units.
    labels : array (count,)
        Whole numbers or text.
    files : array (count,) or None
        Each image's path inside its folder, if it has one.
    """

    images: np.ndarray
    labels: np.ndarray
    files: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Images:
    """Labelled images.

    Attributes
    ----------
    train : Split
    test : Split or None
        None if the source has no test split.
    source : str
    notes : tuple of str
        What was inferred or skipped.
    """

    train: Split
    test: Split | None
    source: str
    notes: tuple[str, ...] = ()


def check_size(shapes: Sequence[Sequence[int]]) -> None:
    """Refuse stacks of images of these shapes, before they are read, if they pass a limit."""
    count, values = sum(shape[0] for shape in shapes if shape), sum(map(math.prod, shapes))
    if count > MOST_IMAGES or values > MOST_VALUES:
        raise LimitError(
            f"It has {count:,} images with {values:,} pixel values, and the limits are "
            f"{MOST_IMAGES:,} and {MOST_VALUES:,}. Use fewer or smaller images."
        )


def from_splits(splits: Mapping[str, Split], source: str, notes: Sequence[str] = ()) -> Images:
    """A validation split joins the training images, or stands in for a missing test split."""
    if "train" not in splits:
        raise InputError(f"It has {' and '.join(splits)} images, but none to train on. Add them.")
    train, test, validation = splits["train"], splits.get("test"), splits.get("validation")
    for name, split in splits.items():
        if split.images.shape[1:] != train.images.shape[1:]:
            raise InputError(
                f"Its training images have shape {train.images.shape[1:]} and its {name} images "
                f"{split.images.shape[1:]}. Give them one shape."
            )
        if (split.labels.dtype.kind == "U") != (train.labels.dtype.kind == "U"):
            raise InputError(
                f"Of its training and {name} labels, some are text and some numbers. Use one kind."
            )
    if validation and test:
        both = (train, validation)
        files = [split.files for split in both if split.files is not None]
        train = Split(
            np.concatenate([split.images for split in both]),
            np.concatenate([split.labels for split in both]),
            np.concatenate(files) if files else None,
        )
        notes = [*notes, "The validation images join the training images."]
    elif validation:
        test, notes = validation, [*notes, "The validation images serve as the test set."]
    return Images(train, test, source, tuple(notes))


def from_arrays(images: np.ndarray, labels: np.ndarray, name: str) -> Split:
    """A split from arrays in any usual layout. `name` says which split, for messages."""
    images, labels = _pixels(_channels_last(images, name), name), _classes(labels, name)
    if len(images) != len(labels):
        raise InputError(
            f"It has {len(images):,} {name} images and {len(labels):,} labels for them. Give each "
            "image one label."
        )
    return Split(images, labels)


def _channels_last(images: np.ndarray, name: str) -> np.ndarray:
    shape = images.shape
    if images.ndim == 2 and (side := math.isqrt(shape[1])) ** 2 == shape[1]:
        images = images.reshape(len(images), side, side)
    elif images.ndim == 4 and shape[3] not in (1, 3) and shape[1] in (1, 3):
        images = np.moveaxis(images, 1, 3)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    if not images.size or images.ndim < 3 or images.shape[3:] not in ((), (3,)):
        raise InputError(
            f"Its {name} images have shape {shape}. Save them as (images, height, width), or with "
            "three colours as (images, height, width, 3)."
        )
    return images


def _pixels(images: np.ndarray, name: str) -> np.ndarray:
    if images.dtype.kind not in "biuf":
        raise InputError(f"Its {name} images hold {images.dtype}. Save the pixels as numbers.")
    if images.dtype != np.uint8:
        with np.errstate(over="ignore"):
            images = images.astype(np.float32, copy=False)
        finite = np.isfinite(images).reshape(len(images), -1).all(axis=1)
        if not finite.all():
            raise InputError(
                f"Its {name} image {finite.argmin()} (counting from 0) has a missing or infinite "
                "pixel. Fill it in, or remove the image."
            )
    return np.ascontiguousarray(images)


def _classes(labels: np.ndarray, name: str) -> np.ndarray:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim == 1 and labels.dtype.kind in "SU":
        return np.char.decode(labels, errors="replace") if labels.dtype.kind == "S" else labels
    if labels.dtype.kind in "biuf" and np.isfinite(labels).all():
        if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            return labels.argmax(axis=1)
        if labels.ndim == 1 and (labels % 1 == 0).all():
            return labels.astype(np.int64)
    raise InputError(
        f"Its {name} labels ({labels.dtype}, shape {labels.shape}) are not classes. Give each "
        "image one whole number, one name or one row of a one-hot matrix."
    )
