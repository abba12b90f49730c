"""Random convolutional features of images, on NumPy arrays or PyTorch tensors.

1. Each square patch is whitened, then divided by its length, softened so that noise stays small.
2. It meets random unit filters, orthogonal in groups. A response r gives max(r - t, 0) and
   max(-r - t, 0).
3. These are averaged over overlapping cells, and the square root is taken.
4. With `mirror`, the features of the mirrored image are added.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ridgeless.engine.arrays import Array, namespace
from ridgeless.engine.deep.device import Device, cast
from ridgeless.engine.deep.state import Bank
from ridgeless.engine.weights import draw_keys, normal_weights

# Added to a whitened patch's squared length, whose mean is one.
SOFTENING = 0.2
# t, as a multiple of the root mean square response to a patch of length one.
THRESHOLD = 0.75
# Added to the patches' eigenvalues, as a share of their mean.
_WHITENING_FLOOR = 1e-4
_SAMPLED_IMAGES, _SAMPLED_PATCH_VALUES = 240, 1 << 20
_CPU_IMAGES, _CPU_PIXELS = 96, 1 << 21
_GPU_RESPONSES = 1 << 27


def fit_bank(
    images: np.ndarray,
    rows: np.ndarray,
    *,
    patch: int,
    filters: int,
    cells: int,
    mirror: bool,
    longest_side: int,
    seed: int,
) -> Bank:
    """Learn the scale and whitening of `images[rows]`, each (height, width, channels)."""
    rows = np.random.default_rng(seed).permutation(rows)[:_SAMPLED_IMAGES]
    _, height, width, channels = images.shape
    shrink = max(height, width, longest_side) / longest_side
    reduced = (max(round(height / shrink), 1), max(round(width / shrink), 1))
    darkest = min(float(images[row].min()) for row in rows)
    contrast = max(float(images[row].max()) for row in rows) - darkest or 1.0
    grid = (min(cells, reduced[0]), min(cells, reduced[1]))
    shape, size = (height, width, channels), patch**2 * channels
    bank = Bank(shape, reduced, grid, patch, filters, mirror, seed, darkest, contrast, np.eye(1), 1)

    device, moments, count = Device(), np.zeros((size, size)), 0
    step = max(len(rows) * math.prod(reduced) * size // _SAMPLED_PATCH_VALUES, 1)
    for turn, row in enumerate(rows):
        patches = _patches(_padded(bank, images[row, None], device), patch).reshape(-1, size)
        patches = patches[turn % step :: step].astype(float)
        # Each patch counts about alike, or the strongest edges would set the whitening.
        patches /= np.sqrt((patches**2).mean(axis=1, keepdims=True) + 0.05)
        moments += patches.T @ patches
    values, vectors = np.linalg.eigh(moments)
    floor = _WHITENING_FLOOR * values.mean() or 1.0
    whitening = vectors / np.sqrt(values + floor) @ vectors.T
    total = 0.0
    for turn, row in enumerate(rows):
        patches = _patches(_padded(bank, images[row, None], device), patch).reshape(-1, size)
        total += ((patches[turn % step :: step] @ whitening) ** 2).sum()
        count += len(patches[turn % step :: step])
    bank = replace(bank, whitening=whitening / math.sqrt(total / count or 1.0))
    sample = bank_features(bank, images, device, rows).astype(float)
    deviation = math.sqrt(sample.var(axis=0).mean())
    return replace(bank, gain=1 / deviation if deviation > 1e-6 else 1.0)


def bank_features(bank: Bank, images: np.ndarray, device: Device, rows: np.ndarray) -> Array:
    """Float32 features of `images[rows]`, ordered by cell row, cell column, sign and filter."""
    filters, pixels = _filters(bank.seed, bank.filters, len(bank.whitening)), math.prod(bank.shape)
    poolings = [
        pooling_weights(side + 1 - bank.patch % 2, cells)
        for side, cells in zip(bank.reduced, bank.cells, strict=True)
    ]
    threshold = THRESHOLD / math.sqrt(len(bank.whitening))
    if device.torch_device is None:
        from ridgeless.engine.deep.convolution_kernel import TILE, Convolver

        features = np.empty((len(rows), bank.width), np.float32)
        convolver = Convolver(bank, filters, *poolings, SOFTENING, threshold)

        def fill(part: slice) -> None:
            convolver.fill(features[part], _padded(bank, images[rows[part]], device))

        longest = min(_CPU_IMAGES, max(_CPU_PIXELS // pixels, 1))
        parts = device.chunks(0, len(rows), longest, TILE if longest >= TILE else 1)
        list(device.map(fill, list(parts)))
        return features

    white, filters, down, across = (
        device.place(matrix, "float32") for matrix in (bank.whitening, filters, *poolings)
    )
    xp = namespace(white)

    def pooled(padded: Array) -> Array:
        patches = _patches(padded, bank.patch) @ white
        patches /= xp.sqrt((patches**2).sum(-1)[..., None] + SOFTENING)
        responses = patches @ xp.concat([filters, -filters]).T
        return xp.sqrt(_pool((responses - threshold).clip(min=0), down, across))

    results = []
    per_image = max(math.prod(bank.reduced) * max(2 * bank.filters, len(white)), pixels)
    for part in device.chunks(0, len(rows), max(_GPU_RESPONSES // per_image, 1)):
        padded = _padded(bank, images[rows[part]], device)
        maps = pooled(padded) + pooled(xp.flip(padded, (2,))) if bank.mirror else pooled(padded)
        results.append(bank.gain * maps.reshape(len(maps), -1))
    return xp.concat(results)


@lru_cache(64)
def pooling_weights(length: int, cells: int) -> np.ndarray:
    """(cells, length): triangles of sum one, each reaching the centres of its neighbours."""
    places = (np.arange(length) + 0.5) * cells / length - 0.5
    weights = np.maximum(1 - np.abs(places - np.arange(cells)[:, None]), 0)
    return weights / weights.sum(axis=1, keepdims=True)


@lru_cache(64)
def _filters(seed: int, count: int, size: int) -> np.ndarray:
    """(count, size): a seed's normal weights, made orthonormal `size` rows at a time."""
    normals, groups = normal_weights(draw_keys(seed, [0], size), 0, count)[0], []
    for first in range(0, count, size):
        basis, triangle = np.linalg.qr(normals[first : first + size].T)
        groups.append((basis * np.sign(triangle.diagonal())).T)
    return np.concatenate(groups)


def _padded(bank: Bank, images: np.ndarray, device: Device) -> Array:
    """Scaled, shrunk, and framed by half a patch of the darkest value."""
    placed = device.place(images, None if images.dtype == np.uint8 else "float64")
    exact = cast(placed, "float32") if images.dtype == np.uint8 else placed
    pixels = cast((exact - bank.darkest) / bank.contrast, "float32")
    if bank.reduced != bank.shape[:2]:
        weights = map(pooling_weights, bank.shape, bank.reduced)
        pixels = _pool(pixels, *(device.place(matrix, "float32") for matrix in weights))
    xp, (height, width), edge = namespace(pixels), bank.reduced, bank.patch // 2
    shape = (len(pixels), height + 2 * edge, width + 2 * edge, bank.shape[2])
    padded = xp.zeros(shape, dtype=pixels.dtype, device=pixels.device)
    padded[:, edge : edge + height, edge : edge + width] = pixels
    return padded


def _patches(padded: Array, patch: int) -> Array:
    """(images, rows, columns, values), with values ordered by row, column and channel."""
    height, width = padded.shape[1] - patch + 1, padded.shape[2] - patch + 1
    shifts = [padded[:, i : i + height, j : j + width] for i in range(patch) for j in range(patch)]
    return namespace(padded).concat(shifts, axis=3)


def _pool(maps: Array, down: Array, across: Array) -> Array:
    count, height, width, channels = maps.shape
    rows = down @ maps.reshape(count, height, width * channels)
    return across @ rows.reshape(count, len(down), width, channels)
