"""Small labelled images, and the files that people keep them in."""

import gzip
import struct

import numpy as np
from PIL import Image


def stripes(count, seed=0, side=12, classes=3):
    """Noisy stripes, whose direction is the class and whose phase is random."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    rows, columns = np.mgrid[:side, :side]
    angles = (np.pi * labels / classes)[:, None, None]
    phases = rng.uniform(0, 2 * np.pi, (count, 1, 1))
    waves = np.sin(1.5 * (rows * np.cos(angles) + columns * np.sin(angles)) + phases)
    return (128 + 70 * waves + rng.normal(0, 25, waves.shape)).clip(0, 255).astype("u1"), labels


def idx_bytes(array):
    code = {"uint8": 8, "int32": 12, "float32": 13}[array.dtype.name]
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def write_idx(folder, name="{}-{}-idx{}-ubyte.gz", pack=gzip.compress, **splits):
    for split, (images, labels) in splits.items():
        for part, array in (("images", images), ("labels", labels.astype("u1"))):
            path = folder / name.format(split, part, array.ndim)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(idx_bytes(array)))
    return folder


def write_folders(folder, images, labels):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / str(label) / f"{number:04}.png")
    return folder
