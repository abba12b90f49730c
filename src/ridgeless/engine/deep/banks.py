"""Images to features: scale and shrink them, then apply a bank's convolutions in turn."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace, split
from ridgeless.engine.deep.convolution import (
    Round,
    convolver,
    fit_convolution,
    matrices,
    pool,
    pooling_weights,
)
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.state import Bank, Convolution

_SAMPLED_IMAGES = 240
_CPU_TILES = 16
_GPU_VALUES = 1 << 27


def fit_bank(
    images: np.ndarray,
    rows: np.ndarray,
    rounds: Sequence[Round],
    *,
    mirror: bool,
    longest_side: int,
    seed: int,
) -> Bank:
    """Learn from a sample of `images[rows]`, each (height, width, channels)."""
    rows, device = np.random.default_rng(seed).permutation(rows)[:_SAMPLED_IMAGES], Device()
    _, height, width, channels = images.shape
    shrink = max(height, width, longest_side) / longest_side
    reduced = (max(round(height / shrink), 1), max(round(width / shrink), 1))
    darkest = min(float(images[row].min()) for row in rows)
    contrast = max(float(images[row].max()) for row in rows) - darkest or 1.0
    bank = Bank((height, width, channels), reduced, darkest, contrast, (), False, 1.0)
    for number, shape in enumerate(rounds):
        if number:
            maps = bank_features(bank, images, device, rows)
            maps = maps.reshape(len(rows), *bank.convolutions[-1].cells, -1)
        else:
            maps = np.concatenate([_scaled(bank, images[row, None], device) for row in rows])
        convolution = fit_convolution(maps, shape, seed + number, on_pixels=not number)
        bank = replace(bank, convolutions=(*bank.convolutions, convolution))
    bank = replace(bank, mirror=mirror)
    deviation = math.sqrt(bank_features(bank, images, device, rows).var(0, float).mean())
    return replace(bank, gain=1 / deviation if deviation > 1e-6 else 1.0)


def bank_features(bank: Bank, images: np.ndarray, device: Device, rows: np.ndarray) -> Array:
    """Float32 features of `images[rows]`, ordered by cell row, cell column, sign and filter."""
    if device.torch_device is None:
        return _in_tiles(bank, images, device, rows)
    steps, parts = [convolver(*step, device) for step in _steps(bank)], []
    per_image = [math.prod(s) * max(2 * c.filters, len(c.whitening)) for c, s in _steps(bank)]
    for part in device.chunks(0, len(rows), _GPU_VALUES // max([*per_image, images[0].size]) + 1):
        maps = _through(steps, _scaled(bank, images[rows[part]], device), bank, across=2)
        parts.append(maps.reshape(len(maps), -1))
    return namespace(parts[0]).concat(parts)


def _in_tiles(bank: Bank, images: np.ndarray, device: Device, rows: np.ndarray) -> np.ndarray:
    from ridgeless.engine.deep.convolution_kernel import TILE, Convolver

    features = np.empty((len(rows), bank.width), np.float32)

    def fill(part: range) -> None:
        steps = [Convolver(step[0], *matrices(*step)) for step in _steps(bank)]
        tile = np.zeros((*bank.reduced, bank.shape[2], TILE), np.float32)
        for some in device.chunks(part.start, part.stop, TILE, multiple=TILE):
            count = some.stop - some.start
            tile[..., :count] = np.moveaxis(_scaled(bank, images[rows[some]], device), 0, 3)
            features[some] = _through(steps, tile, bank, across=1).reshape(-1, TILE)[:, :count].T

    list(device.map(fill, split(range(len(rows)), _CPU_TILES * TILE, multiple=TILE)))
    return features


def _steps(bank: Bank) -> list[tuple[Convolution, tuple[int, int]]]:
    """Each convolution, with the sides of the maps that it meets."""
    sides = [bank.reduced, *(convolution.cells for convolution in bank.convolutions[:-1])]
    return list(zip(bank.convolutions, sides, strict=False))


def _through(
    steps: Sequence[Callable[[Array], Array]], pixels: Array, bank: Bank, across: int
) -> Array:
    """The last maps, added to those of the mirror image if the bank asks for that."""
    views = [pixels, namespace(pixels).flip(pixels, (across,))] if bank.mirror else [pixels]
    for step in steps:
        views = [step(view) for view in views]
    return bank.gain * sum(views[1:], views[0])


def _scaled(bank: Bank, images: np.ndarray, device: Device) -> Array:
    if images.dtype == np.uint8:
        exact = cast(device.place(images), "float32")
    else:
        exact = device.place(images, "float64")
    pixels = cast((exact - bank.darkest) / bank.contrast, "float32")
    if bank.reduced == bank.shape[:2]:
        return pixels
    weights = map(pooling_weights, bank.shape, bank.reduced)
    return pool(pixels, *(device.place(matrix, "float32") for matrix in weights))
