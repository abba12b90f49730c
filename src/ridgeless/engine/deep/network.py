"""Stacks layers, judges each depth on held-out rows, and predicts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ridgeless.engine.arrays import Array, to_numpy
from ridgeless.engine.deep.block import Block, Fit
from ridgeless.engine.deep.calibration import calibrate
from ridgeless.engine.deep.choice import chosen_stage, steady_mean
from ridgeless.engine.deep.device import Device
from ridgeless.engine.deep.holdout import Split
from ridgeless.engine.deep.layers import Fitted, Images, LayerFitter, apply_layer, standardise
from ridgeless.engine.deep.ranked import ranked_blocks
from ridgeless.engine.deep.relevance import emphasis
from ridgeless.engine.deep.state import (
    Bank,
    DenseBlock,
    Layer,
    LinearBlock,
    Network,
    RandomBlock,
    Stage,
)

OUTPUT_RIDGE = tuple(10 ** (power / 2) for power in range(-10, 7))
_EVERY_WIDTH_UP_TO = 8
_PREDICTED_ROWS = 16_384
_ROWS_FOR_EMPHASIS = 5000
STRUCTURED_BLOCKS = 4


@dataclass(frozen=True)
class Plan:
    """What to fit. With `banks`, they are the first of the `layers`."""

    layers: int
    first: tuple[int, int]  # a first random layer's blocks, and their size
    later: tuple[int, int]
    ridge: tuple[float, ...]
    activation: str
    bias: float
    powers: tuple[float, ...]
    seed: int
    leave_one_out: bool | str
    refit: bool
    banks: tuple[Bank, ...] = ()
    bank_ridge: tuple[float, ...] = ()
    focus: float | None = None
    structured: bool = False  # whether a table's first layer also has ranked blocks and grids

    @property
    def steps(self) -> int:
        """How often `fit_network` reports progress."""
        fits = 2 if self.refit else 1
        if self.structured:
            first = self.first[0] + STRUCTURED_BLOCKS
        else:
            first = len(self.banks) or self.first[0] * fits
        return first + (self.layers - 1) * self.later[0] * fits

    def random_blocks(self, depth: int, emphasis: np.ndarray | None) -> list[RandomBlock]:
        count, size = self.first if depth == 1 else self.later
        blocks = []
        for k, power in zip(range(count), cycle(self.powers if depth == 1 else [1.0])):
            gamma = 1 - 0.75 * k / count
            block = RandomBlock(self.activation, gamma, self.bias, self.seed, depth, k * size, size)
            blocks.append(block if power == 1 else replace(block, power=power, emphasis=emphasis))
        return blocks


def fit_network(
    plan: Plan,
    inputs: np.ndarray,
    targets: np.ndarray,
    classes: bool,
    split: Split,
    device: Device,
    progress: Callable[[], object] = lambda: None,
) -> Network:
    """Fit `targets` (rows, targets), which are one-hot if they are `classes`.

    A trial network sees the training rows alone and is judged on the held-out ones. With
    `plan.refit`, the same network with the trial's choices is then fitted on all rows.
    """
    targets = np.array(targets[split.order], float)
    centres, spreads = np.zeros(targets.shape[1]), np.ones(targets.shape[1])
    if not classes:
        centres, scales = standardise(targets, len(targets))
        spreads = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
    fitter = _Fitter(plan, device.place(targets), classes, split, device, progress)
    counts = [split.training, len(targets)] if plan.refit else [split.training]
    firsts: Sequence[Fitted | None] = [None] * len(counts)
    if plan.banks:  # Both fits share the banks' features and most of their Gram matrices.
        images = Images(inputs, split.order)
        focus = plan.focus if classes else None
        firsts = fitter.layer(counts, plan.bank_ridge).banks(plan.banks, images, focus)
    table: _Table | None = None
    if plan.structured:  # Both fits share the features here too, and so their scales.
        sample = slice(0, split.training, split.training // _ROWS_FOR_EMPHASIS + 1)
        table = fitter.table(inputs, split.training, sample)
        ranked = ranked_blocks(to_numpy(table.values)[: split.training], table.emphasis, plan.seed)
        random = plan.random_blocks(1, table.emphasis)
        blocks: list[DenseBlock] = [LinearBlock(inputs.shape[1]), *ranked, *random]
        firsts = fitter.layer(counts, plan.ridge).table(blocks, table.values, plan.seed)
    network = None
    for count, first in zip(counts, firsts, strict=True):
        if first is None:
            table = fitter.table(inputs, count, slice(count))
        network = fitter.network(table, first, count, network)
    assert network is not None
    stages = tuple(
        replace(
            stage, slopes=stage.slopes * spreads, intercepts=stage.intercepts * spreads + centres
        )
        for stage in network.stages
    )
    return replace(network, stages=stages)


def stage_scores(
    network: Network, stages: Sequence[Stage], inputs: np.ndarray, device: Device
) -> list[np.ndarray]:
    """The outputs (rows, targets) of `stages`, in rising depth, from one pass."""
    scores = [np.empty((len(inputs), len(stage.intercepts))) for stage in stages]
    for rows in device.chunks(0, len(inputs), _PREDICTED_ROWS):
        if network.means is None:
            outputs: Array = Images(inputs, np.arange(rows.start, rows.stop))
        else:
            outputs = device.place((inputs[rows] - network.means) * network.scales)
        depth = 0
        for stage, score in zip(stages, scores, strict=True):
            for layer in network.layers[depth : stage.depth]:
                outputs = apply_layer(layer, outputs, score.shape[1], device)
            depth = stage.depth
            slopes = device.place(stage.slopes)
            score[rows] = to_numpy(outputs[:, : len(slopes)] @ slopes) + stage.intercepts
    return scores


class _Table(NamedTuple):
    values: Array  # (inputs - means) * scales, in the order of the split
    means: np.ndarray
    scales: np.ndarray
    emphasis: np.ndarray


@dataclass(frozen=True)
class _Fitter:
    plan: Plan
    targets: Array
    classes: bool
    split: Split
    device: Device
    progress: Callable[[], object]

    def layer(self, counts: Sequence[int], ridge: Sequence[float]) -> LayerFitter:
        left_out = self.plan.leave_one_out
        return LayerFitter(self.targets, counts, ridge, left_out, self.device, self.progress)

    def table(self, inputs: np.ndarray, scaled_on: int, judged: slice) -> _Table:
        values = np.asarray(inputs[self.split.order], float)
        means, scales = standardise(values, scaled_on)
        if self.plan.structured and self.plan.refit:  # The refit keeps a column that varies late.
            late = np.flatnonzero(scales == 0)
            columns = np.asarray(inputs[np.ix_(self.split.order, late)], float)
            means[late], scales[late] = standardise(columns, len(columns))
            values[:, late] = columns
        leaning = emphasis(values[judged], to_numpy(self.targets[judged]))
        return _Table(self.device.place(values), means, scales, leaning)

    def network(
        self, table: _Table | None, first: Fitted | None, count: int, trial: Network | None
    ) -> Network:
        """Fit on `count` rows, with the penalties of the `trial` if there has been one."""
        outputs, means, scales, leaning = table or (None,) * 4
        layers: list[Layer] = []
        stages: list[Stage] = []
        squares: list[np.ndarray] = []
        for depth in range(0 if table else 1, self.plan.layers + 1):
            if depth == 1 and first:
                layers, outputs = [first.layer], first.outputs
            elif depth:
                blocks = self.plan.random_blocks(depth, leaning)
                [(layer, outputs)] = self.layer([count], self.plan.ridge).table(blocks, outputs)
                layers.append(layer)
            for used, columns in self._widths(layers, outputs):
                if trial:
                    stages.append(self._refitted(trial.stages[len(stages)], columns, count))
                else:
                    stage, by_row = self._judged(depth, used, columns)
                    stages.append(stage)
                    squares.append(by_row)
        chosen = trial.chosen if trial else chosen_stage(stages, squares)
        return Network(means, scales, tuple(layers), tuple(stages), chosen, self.plan.seed)

    def _widths(self, layers: Sequence[Layer], outputs: Array) -> Iterator[tuple[int, Array]]:
        """The stages at a depth: how many first-layer blocks each draws on, and its columns."""
        blocks = len(layers[0].blocks) if layers else 0
        if len(layers) == 1:
            ends = np.cumsum([len(intercepts) for intercepts in layers[0].intercepts])
            for used in range(1, blocks):
                if blocks <= _EVERY_WIDTH_UP_TO or used.bit_count() == 1:
                    yield used, outputs[:, : ends[used - 1]]
        yield blocks, outputs

    def _output_ridge(self, columns: Array, count: int, ridge: Sequence[float]) -> Fit:
        def make(rows: slice, dtype: str) -> Array:
            return columns[rows] + 0.0

        block = Block(make, columns.shape[1], self.targets, [count], ridge, self.device, exact=True)
        return next(block.fits())

    def _judged(self, depth: int, blocks: int, columns: Array) -> tuple[Stage, np.ndarray]:
        """The stage at its best penalty, and each held-out row's squared error."""
        fit = self._output_ridge(columns, self.split.training, OUTPUT_RIDGE)
        held, truth = columns[-self.split.held :], self.targets[-self.split.held :]
        errors = [
            to_numpy(((held @ fit.slopes[:, k] + fit.intercepts[k] - truth) ** 2).mean(1))
            for k in range(len(OUTPUT_RIDGE))
        ]
        best = int(np.argmin([e.mean() if self.plan.banks else steady_mean(e) for e in errors]))
        slopes, intercepts = fit.slopes[:, best], fit.intercepts[best]
        scores, truth = to_numpy(held @ slopes + intercepts), to_numpy(truth)
        if self.classes:
            calibration, loss = calibrate(scores, truth)
            score = np.mean(scores.argmax(axis=1) == truth.argmax(axis=1))
        else:
            calibration = None
            loss = float(errors[best].mean())
            variance = truth.var(axis=0).mean()
            score = 1 - loss / variance if variance else np.nan
        record = (depth, blocks, OUTPUT_RIDGE[best], loss, float(score), calibration)
        return Stage(*record, to_numpy(slopes).copy(), to_numpy(intercepts).copy()), errors[best]

    def _refitted(self, stage: Stage, columns: Array, count: int) -> Stage:
        fit = self._output_ridge(columns, count, [stage.ridge])
        slopes, intercepts = to_numpy(fit.slopes[:, 0]), to_numpy(fit.intercepts[0])
        return replace(stage, slopes=slopes, intercepts=intercepts)
