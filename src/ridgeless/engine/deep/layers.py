"""Fits and applies a layer: blocks side by side, each a ridge path on features of its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import Array, namespace, to_numpy
from ridgeless.engine.deep.block import Block
from ridgeless.engine.deep.convolution import bank_features
from ridgeless.engine.deep.device import Device, cast
from ridgeless.engine.deep.state import Bank, Layer, RandomBlock
from ridgeless.engine.problem import RandomFeatures

# Blocks with more columns than this for each row pass on leave-one-out outputs by default.
_NEAR_INTERPOLATION = 0.02
# A column whose deviation is below this share of its level is constant.
_CONSTANT = 1e-12


@dataclass(frozen=True)
class Images:
    """`pixels[rows]`, without the copy."""

    pixels: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)


class Fitted(NamedTuple):
    layer: Layer
    outputs: Array  # (rows, blocks * penalties * targets), standardised on the training rows


def fit_layer(
    blocks: Sequence[Bank | RandomBlock],
    inputs: Array | Images,
    targets: Array,
    counts: Sequence[int],
    ridge: Sequence[float],
    leave_one_out: bool | str,
    device: Device,
    progress: Callable[[], object] = lambda: None,
) -> list[Fitted]:
    """The layer fitted on the first `count` rows, for each of the rising `counts`."""
    # A bank is large, and spreads over the threads by itself.
    is_bank = isinstance(blocks[0], Bank)
    kept_bytes = device.kept_bytes // (1 if is_bank else 4 * device.threads)

    def fit(source: Bank | RandomBlock) -> list[tuple[np.ndarray, np.ndarray, Array]]:
        make = feature_maker(source, inputs, device)
        block = Block(make, source.width, targets, counts, ridge, device, kept_bytes)
        near = source.width > _NEAR_INTERPOLATION * counts[0]
        fits, results = list(block.fits()), []
        every_output = block.outputs(fits, near if leave_one_out == "auto" else bool(leave_one_out))
        for fit, outputs in zip(fits, every_output, strict=True):
            means, scales = standardise(outputs, fit.count)
            slopes = fit.slopes.reshape(source.width, -1) * scales
            intercepts = (fit.intercepts.reshape(-1) - means) * scales
            results.append((to_numpy(slopes), to_numpy(intercepts), outputs))
        return results

    by_block = []
    for results in map(fit, blocks) if is_bank else device.map(fit, blocks):
        by_block.append(results)
        progress()
    fitted = []
    for by_count in zip(*by_block, strict=True):
        slopes, intercepts, outputs = zip(*by_count, strict=True)
        layer = Layer(tuple(blocks), slopes, intercepts)
        fitted.append(Fitted(layer, namespace(targets).concat(outputs, axis=1)))
    return fitted


def apply_layer(layer: Layer, inputs: Array | Images, device: Device) -> Array:
    def apply(number: int) -> Array:
        source = layer.blocks[number]
        dtype = "float32" if isinstance(source, Bank) else "float64"
        make, slopes = feature_maker(source, inputs, device), layer.slopes[number]
        placed = device.place(slopes, dtype)
        parts = [make(rows, dtype) @ placed for rows in device.chunks(0, len(inputs))]
        return namespace(placed).concat(parts) + device.place(layer.intercepts[number])

    device, outer = replace(device, threads=1), device
    outputs = list(outer.map(apply, range(len(layer.blocks))))
    return namespace(outputs[0]).concat(outputs, axis=1)


def feature_maker(
    source: Bank | RandomBlock, inputs: Array | Images, device: Device
) -> Callable[[slice, str], Array]:
    """A function of some rows and a precision, which makes the block's features for them."""
    if isinstance(source, Bank):
        return lambda rows, dtype: cast(
            bank_features(source, inputs.pixels, device, inputs.rows[rows]), dtype
        )
    assert not isinstance(inputs, Images)
    xp, size = namespace(inputs), inputs.shape[1]
    model = RandomFeatures(source.activation, (source.gamma,), source.seed)
    features = range(source.first, source.first + source.width)
    # The bias is the weight of one more input.
    weights = model.weights([source.draw], features, size + 1, device.place)[0]
    slopes, biases = weights[:, :size].T / math.sqrt(size), source.bias * weights[:, size]

    def make(rows: slice, dtype: str) -> Array:
        angles = cast(inputs[rows], dtype) @ cast(slopes, dtype)
        angles += cast(biases, dtype)
        if source.activation == "relu":
            return xp.clip(angles, 0, None, out=angles)
        if source.activation == "tanh":
            return xp.tanh(angles, out=angles)
        pairs = xp.stack([xp.sin(angles), xp.cos(angles)], 2).reshape(len(angles), -1)
        return pairs[:, source.first % 2 :][:, : source.width]

    return make


def standardise(table: Array, count: int) -> tuple[Array, Array]:
    """Standardise in place by the first `count` rows; return the means and the multipliers."""
    xp, means = namespace(table), table[:count].mean(0)
    table -= means
    deviations = xp.sqrt(xp.einsum("ij,ij->j", table[:count], table[:count]) / count)
    scales = 1 / xp.where(deviations > _CONSTANT * abs(means), deviations, np.inf)
    table *= scales
    return means, scales
