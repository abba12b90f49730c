"""Labelled images from IDX files, an npz archive, or a folder for each class."""

import os
from itertools import islice
from numbers import Integral
from pathlib import Path

from ridgeless.data.images.fashion import fashion_mnist
from ridgeless.data.images.idx import is_idx, read_idx
from ridgeless.data.images.labelled import MOST_IMAGES, Images, Split
from ridgeless.data.images.npz import read_npz
from ridgeless.errors import FileError, InputError, LimitError, OptionError, blaming
from ridgeless.words import option

__all__ = ["Images", "Split", "fashion_mnist", "read_images"]

# Room for a file of annotations beside each image.
_MOST_FILES = 2 * MOST_IMAGES


def read_images(
    path: str | os.PathLike[str],
    *,
    image_size: int | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Images:
    """Read labelled images.

    Parameters
    ----------
    path : str or path
        A folder of IDX files named as MNIST's are, an npz file, or a folder with a folder of
        images for each class, which may lie inside ``train`` and ``test``. An npz file holds
        ``x_train``, ``y_train``, ``x_test`` and ``y_test``, or just ``images`` and ``labels``.
    image_size : int, optional
        The longer side, in pixels, to which image files are resized. By default that of the
        median training image, and at most 48. Arrays keep their size.
    threads : int, optional
        For decoding image files. Default: every core.
    progress : bool
        Show a bar while they are decoded.

    Returns
    -------
    Images
    """
    if image_size is not None and (not isinstance(image_size, Integral) or image_size < 1):
        raise OptionError(f"{option('image_size')} must be 1 or more pixels; got {image_size!r}.")
    place = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises on unknown users)
    if not place.exists():
        raise FileError(f"There is no file or folder {path}. Check the path.")
    with blaming(path):
        return _read(place, image_size, threads, progress)


def _read(place: Path, side: int | None, threads: int | None, progress: bool) -> Images:
    from ridgeless.data.images.folders import read_folders, visible_files  # These need Pillow.

    if place.is_dir():
        files = list(islice(visible_files(place), _MOST_FILES + 1))
        if len(files) > _MOST_FILES:
            raise LimitError(f"It holds over {_MOST_FILES:,} files, the limit. Use fewer.")
    elif is_idx(place):
        files = [file for file in place.parent.iterdir() if is_idx(file)]
    elif place.suffix.lower() == ".npz":
        files = [place]
    else:
        raise InputError(
            f"If it is a table, name the column to predict with {option('target')}. For images, "
            "give an npz file or a folder, and unpack any archive first."
        )
    idx = [file for file in files if is_idx(file)]
    npz = [file for file in files if file.suffix.lower() == ".npz"]
    # An npz file beside folders may be something made from their images.
    if not idx and not (npz and all(file.parent == npz[0].parent for file in files)):
        return read_folders(place, files, side, threads, progress)
    if side is not None:
        raise OptionError(f"{option('image_size')} is for image files, not arrays. Leave it out.")
    if not idx and len(npz) > 1:
        raise InputError(f"It holds {len(npz)} npz files. Name one, such as {npz[0]}.")
    return read_idx(idx, str(place)) if idx else read_npz(npz[0])
