"""Fits and applies a layer: blocks side by side, each a ridge path on features of its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace, to_numpy
from ridgeless.engine.deep.banks import bank_features
from ridgeless.engine.deep.block import Block
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.doubt import doubtful_margin, doubtful_rows
from ridgeless.engine.deep.ranked import ranked_maker
from ridgeless.engine.deep.state import (
    Bank,
    DenseBlock,
    Grids,
    Layer,
    LinearBlock,
    RankedBlock,
    Source,
)
from ridgeless.engine.problem import RandomFeatures

# Blocks with more columns than this for each row pass on leave-one-out outputs by default.
_NEAR_INTERPOLATION = 0.02
# A column whose deviation is below this share of its level is constant.
_CONSTANT = 1e-12
_NEGLIGIBLE = 1e-12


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


class _FittedBlock(NamedTuple):
    slopes: np.ndarray
    intercepts: np.ndarray
    outputs: Array


@dataclass(frozen=True)
class LayerFitter:
    """Fits a layer on the first `count` rows, for each of the rising `counts`."""

    targets: Array
    counts: Sequence[int]
    ridge: Sequence[float]
    leave_one_out: bool | str
    device: Device
    progress: Callable[[], object] = lambda: None

    def table(
        self, blocks: Sequence[DenseBlock], inputs: Array, grid_seed: int | None = None
    ) -> list[Fitted]:
        """With a `grid_seed`, a block of grids follows the others."""
        # These features are cheap to make again, and each thread holds its own.
        kept_bytes = self.device.kept_bytes // (4 * self.device.threads)

        def fit(block: DenseBlock | int) -> tuple[Source, list[_FittedBlock]]:
            if isinstance(block, int):
                return self._grids(inputs, block)
            return block, self._block(block, inputs, kept_bytes)

        # The grids take longest, so they start first.
        first = [] if grid_seed is None else [grid_seed]
        jobs: list[DenseBlock | int] = [*first, *blocks]
        done = []
        for result in self.device.map(fit, jobs):
            done.append(result)
            self.progress()
        sources, fitted = zip(*done[len(first) :], *done[: len(first)], strict=True)
        return self._assembled(sources, fitted, None)

    def banks(self, banks: Sequence[Bank], images: Images, focus: float | None) -> list[Fitted]:
        """With `focus`, later banks see only the rows of which the first is least sure.

        Those rows hold the share `focus` of its mistakes. Elsewhere its outputs stand in.
        """
        first = self._block(banks[0], images, self.device.kept_bytes)
        self.progress()
        fitted, fitter, doubt = [first], self, None
        if focus and len(banks) > 1:
            count, classes = self.counts[0], self.targets.shape[1]
            scores = to_numpy(first[0].outputs[:, :classes])
            doubt = doubtful_margin(scores[:count], to_numpy(self.targets[:count]), focus)
        if doubt is not None:
            rows = doubtful_rows(scores, doubt)
            counts, places = np.searchsorted(rows, self.counts).tolist(), self.device.place(rows)
            # The penalty on the sum of squares stays the same.
            ridge = [z * self.counts[0] / counts[0] for z in self.ridge]
            fitter = replace(self, targets=self.targets[places], counts=counts, ridge=ridge)
            images = Images(images.pixels, images.rows[rows])
        for bank in banks[1:]:
            fits = fitter._block(bank, images, self.device.kept_bytes)
            if doubt is not None:
                fits = [
                    fit._replace(outputs=_overlaid(gate.outputs, places, fit.outputs))
                    for fit, gate in zip(fits, first, strict=True)
                ]
            fitted.append(fits)
            self.progress()
        return self._assembled(banks, fitted, doubt)

    def _grids(self, inputs: Array, seed: int) -> tuple[Grids, list[_FittedBlock]]:
        from ridgeless.engine.deep.grids import fit_grids

        table, targets = to_numpy(inputs), to_numpy(self.targets)
        grids, fits = fit_grids(table, targets, self.counts, seed, self.device)
        return grids, [
            _FittedBlock(f.slopes, f.intercepts, self.device.place(f.outputs)) for f in fits
        ]

    def _block(
        self, source: Bank | DenseBlock, inputs: Array | Images, kept_bytes: int
    ) -> list[_FittedBlock]:
        make, width = feature_maker(source, inputs, self.device), source.width
        block = Block(make, width, self.targets, self.counts, self.ridge, self.device, kept_bytes)
        near = width > _NEAR_INTERPOLATION * self.counts[0]
        fits = list(block.fits())
        left_out = near if self.leave_one_out == "auto" else bool(self.leave_one_out)
        return [
            _FittedBlock(
                to_numpy(fit.slopes.reshape(width, -1)), to_numpy(fit.intercepts).ravel(), outputs
            )
            for fit, outputs in zip(fits, block.outputs(fits, left_out), strict=True)
        ]

    def _assembled(
        self,
        blocks: Sequence[Source],
        fitted: Sequence[list[_FittedBlock]],
        doubt: float | None,
    ) -> list[Fitted]:
        layers = []
        for count, *fits in zip(self.counts, *fitted, strict=True):
            slopes, intercepts, parts = zip(*fits, strict=True)
            outputs = namespace(self.targets).concat(parts, axis=1)
            means, scales = map(to_numpy, standardise(outputs, count))
            layer = Layer(tuple(blocks), slopes, intercepts, means, scales, doubt)
            layers.append(Fitted(layer, outputs))
        return layers


def apply_layer(layer: Layer, inputs: Array | Images, targets: int, device: Device) -> Array:
    def apply(number: int, inputs: Array | Images = inputs) -> Array:
        source = layer.blocks[number]
        if isinstance(source, Grids):
            from ridgeless.engine.deep.grids import grid_outputs

            totals = grid_outputs(source, layer.slopes[number], to_numpy(inputs), device)
            return device.place(totals + layer.intercepts[number])
        dtype = "float32" if isinstance(source, Bank) else "float64"
        make = feature_maker(source, inputs, device)
        slopes = device.place(layer.slopes[number], dtype)
        parts = [make(rows, dtype) @ slopes for rows in device.chunks(0, len(inputs))]
        return namespace(slopes).concat(parts) + device.place(layer.intercepts[number])

    numbers = range(len(layer.blocks))
    if not isinstance(inputs, Images):
        outputs = list(device.map(apply, numbers))
    elif layer.doubt is None:
        outputs = list(map(apply, numbers))
    else:
        outputs = [apply(0)] * len(numbers)
        if len(rows := doubtful_rows(to_numpy(outputs[0][:, :targets]), layer.doubt)):
            doubtful, places = Images(inputs.pixels, inputs.rows[rows]), device.place(rows)
            outputs[1:] = (_overlaid(outputs[0], places, apply(k, doubtful)) for k in numbers[1:])
    joined = namespace(outputs[0]).concat(outputs, axis=1)
    return (joined - device.place(layer.means)) * device.place(layer.scales)


def _overlaid(table: Array, places: Array, rows: Array) -> Array:
    table = namespace(table).asarray(table, copy=True)
    table[places] = rows
    return table


def feature_maker(
    source: Bank | DenseBlock, inputs: Array | Images, device: Device
) -> Callable[[slice, str], Array]:
    """A function of some rows and a precision, which makes the block's features for them."""
    if isinstance(source, Bank):
        assert isinstance(inputs, Images)
        return lambda rows, dtype: cast(
            bank_features(source, inputs.pixels, device, inputs.rows[rows]), dtype
        )
    assert not isinstance(inputs, Images)
    if isinstance(source, LinearBlock):
        return lambda rows, dtype: cast(inputs[rows], dtype) + 0.0
    if isinstance(source, RankedBlock):
        return ranked_maker(source, inputs, device)
    xp, size = namespace(inputs), inputs.shape[1]
    model = RandomFeatures(source.activation, (source.gamma,), source.seed)
    features = range(source.first, source.first + source.width)
    # The bias is the weight of one more input.
    weights = model.weights([source.draw], features, size + 1, device.place)[0]
    slopes, biases = weights[:, :size].T / math.sqrt(size), source.bias * weights[:, size]
    if source.emphasis is not None:
        slopes *= device.place(source.emphasis)[:, None]
    if source.power != 1:
        slopes = xp.sign(slopes) * (abs(slopes) / xp.amax(abs(slopes), 0)) ** source.power
        # Weights too small to matter would be subnormal in float32, and slow.
        slopes *= (abs(slopes) > _NEGLIGIBLE) * (source.gamma / xp.sqrt((slopes**2).sum(0)))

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
