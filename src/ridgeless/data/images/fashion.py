"""Fashion-MNIST, from Debian's package or by cached download."""

import hashlib
import os
from functools import partial
from pathlib import Path

import numpy as np

from ridgeless.data.images.idx import parse_idx
from ridgeless.data.images.labelled import Images, Split
from ridgeless.data.public.download import fetch
from ridgeless.errors import FileError, InputError
from ridgeless.files import read_bytes

PACKAGE_FOLDER = Path("/usr/share/datasets/fashion-mnist")
URL = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/{}"
URL_VARIABLE = "RIDGELESS_FASHION_MNIST_URL"
# Of the values, not the files: Debian packs them anew.
SHA256 = {
    "train-images-idx3-ubyte.gz": (
        "2e487a6c89124f78f2d7521542223cafe96f7123c3ca13d447772ac6ecbb3012"
    ),
    "train-labels-idx1-ubyte.gz": (
        "657fbd221bfc9f4198cc14b5619cc33ec57c58dd0e47af4d99d6650759e869a7"
    ),
    "t10k-images-idx3-ubyte.gz": (
        "c867c93ff95360594e8ec3287995350b824dd110b11595c0e13d5423f621867a"
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "3d0e6c6ea990b53b6f8f500a41cac93881d981b315f84578b7d915342ade01e9"
    ),
}
CLASSES = (
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
)
_BY_HAND = (
    "Install Debian's dataset-fashion-mnist, or get the four files from "
    "github.com/zalandoresearch/fashion-mnist and pass their folder as --data. If they have "
    f"moved, set {URL_VARIABLE} to their address, with {{}} for a file's name."
)


def fashion_mnist() -> Images:
    """Zalando's 60,000 training and 10,000 test images of clothing, grey and 28 by 28.

    They come from Debian's ``dataset-fashion-mnist`` if it is installed, and else from a download
    of 31 MB, which is cached. Either is checked against known checksums.
    ``RIDGELESS_FASHION_MNIST_URL`` names a mirror, with ``{}`` for the file's name.

    Returns
    -------
    Images
        Labelled with the names of the ten classes.

    References
    ----------
    Xiao, Rasul and Vollgraf (2017), "Fashion-MNIST: a Novel Image Dataset for Benchmarking Machine
    Learning Algorithms". MIT licence.
    """
    train_images, train_labels, test_images, test_labels = map(_array, SHA256)
    names = np.array(CLASSES)
    train, test = Split(train_images, names[train_labels]), Split(test_images, names[test_labels])
    return Images(train, test, "Fashion-MNIST")


def _array(file: str) -> np.ndarray:
    parse = partial(_checked, expected=SHA256[file])
    if (installed := PACKAGE_FOLDER / file).is_file():
        try:
            return parse(read_bytes(installed))
        except InputError as error:
            raise FileError(f"Could not use {installed}. {error} Reinstall the package.") from None
    url = (os.environ.get(URL_VARIABLE) or URL).replace("{}", file)
    return fetch(url, parse, name=file, by_hand=_BY_HAND)


def _checked(content: bytes, expected: str) -> np.ndarray:
    values = parse_idx(content)
    if hashlib.sha256(values.data).hexdigest() != expected:
        raise FileError("Its values do not match Fashion-MNIST's checksum.")
    return values
