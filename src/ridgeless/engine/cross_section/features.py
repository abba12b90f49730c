"""A period's features in blocks (features, stocks), as NumPy arrays or PyTorch tensors.

Nothing on a GPU's path waits for the card: the panel is copied once, and results stay there.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace, round_up, split, to_numpy
from ridgeless.engine.cross_section.fourier import UNITS_TOGETHER, fill_fourier, new_block, tiled
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.ranks import centred_ranks
from ridgeless.engine.problem import RandomFeatures
from ridgeless.engine.structured import StructuredFeatures

# A CPU's block stays in cache. A GPU's is large enough to hide the cost of starting its steps.
_BLOCK_VALUES = {"cpu": 1 << 18, "cuda": 1 << 26}
_FEWEST_FEATURES = 32
_RANDOM_BLOCK = 512
_FEATURES_TOGETHER = 2 * UNITS_TOGETHER

_resident: WeakKeyDictionary[CrossSectionJob, "PanelArrays"] = WeakKeyDictionary()


class PanelArrays(NamedTuple):
    characteristics: Array
    targets: Array
    twins: Array


def place(array: np.ndarray, device: str) -> Array:
    if device == "cpu":
        return array
    import torch

    from ridgeless.engine.gpu.backend import DEVICE

    return torch.tensor(np.ascontiguousarray(array), device=DEVICE)


def panel_arrays(job: CrossSectionJob, device: str) -> PanelArrays:
    """The panel's arrays on the device, where they stay for as long as the job lives."""
    arrays = PanelArrays(job.panel.characteristics, job.targets, job.twins)
    if device == "cpu":
        return arrays
    if job not in _resident:
        _resident[job] = PanelArrays(*(place(array, device) for array in arrays))
    return _resident[job]


def feature_blocks(
    job: CrossSectionJob, device: str, draw: int, period: int, features: range
) -> Iterator[tuple[slice, Array]]:
    """A period's features in blocks, each with its place within `features`.

    `features` must start on a sine. Each block is overwritten by the next.
    Blocks are ranked if the job says so. Demeaning is linear, and is left to the caller.
    """
    inputs, _, twins = (array[job.panel.rows(period)] for array in panel_arrays(job, device))
    if job.model is None:
        yield slice(None), cast(inputs[:, features.start : features.stop].T, job.precision)
        return
    if isinstance(job.model, StructuredFeatures):
        xp, ranks = namespace(inputs), cast(inputs, job.precision).T
        # The fixed features are made together, so they are not cut into blocks.
        fixed = range(len(features))[: max(job.model.fixed - features.start, 0)]
        for part in filter(None, [fixed, *split(range(len(fixed), len(features)), _RANDOM_BLOCK)]):
            block = xp.empty((len(part), len(inputs)), dtype=ranks.dtype, device=ranks.device)
            job.model.fill(block, ranks, draw, features[part.start : part.stop])
            if job.rerank == "rank":
                block[:] = block[:, twins]
                block = centred_ranks(block)
            yield slice(part.start, part.stop), block
        return
    weights = _weights(job.model, draw, features, inputs.shape[1], job.precision, device)
    longest = max(_BLOCK_VALUES[device] // len(inputs), _FEWEST_FEATURES)
    parts = split(range(len(features)), longest, _FEATURES_TOGETHER)
    step = round_up(len(parts[0]), _FEATURES_TOGETHER)
    fill = _cpu_filler(inputs, step, job) if device == "cpu" else _gpu_filler(inputs, step, job)
    for part in parts:
        units = slice(part.start // 2, (part.start + step) // 2)
        block = fill(weights[units])[: len(part), : len(inputs)]
        if job.rerank == "rank":
            block = centred_ranks(block if device == "cpu" else block[:, twins])
        yield slice(part.start, part.stop), block


def combine(
    job: CrossSectionJob,
    device: str,
    draw: int,
    periods: range,
    features: range,
    coefficients: np.ndarray,
) -> np.ndarray:
    """Features times coefficients (periods or 1, outputs, features): (outputs, the rows)."""
    placed = cast(place(coefficients, device), job.precision)
    results = []
    xp = namespace(placed)
    for number, period in enumerate(periods):
        own = placed[number % len(placed)]
        shape = (len(own), int(job.counts[period]))
        total = xp.zeros(shape, dtype=xp.float64, device=placed.device)
        for part, block in feature_blocks(job, device, draw, period, features):
            total += own[:, part] @ block
        total = total[:, panel_arrays(job, device).twins[job.panel.rows(period)]]
        if job.centred:
            total = total - total[:, :1]  # exactly 0 if all are equal
            total -= total.mean(1)[:, None]
        results.append(total)
    return to_numpy(xp.concat(results, axis=1))


@lru_cache(maxsize=4)
def _weights(
    model: RandomFeatures, draw: int, features: range, predictors: int, precision: str, device: str
) -> Array:
    padded = range(features.start, features.start + round_up(len(features), _FEATURES_TOGETHER))
    weights = model.weights([draw], padded, predictors, partial(place, device=device))
    return cast(weights[0], precision)


def _cpu_filler(
    inputs: np.ndarray, features: int, job: CrossSectionJob
) -> Callable[[Array], Array]:
    tiles = tiled(inputs, job.precision)
    block = new_block(tiles, features)

    def fill(weights: np.ndarray) -> np.ndarray:
        fill_fourier(block, tiles, weights)
        return block

    return fill


def _gpu_filler(inputs: Array, features: int, job: CrossSectionJob) -> Callable[[Array], Array]:
    torch, columns = namespace(inputs), cast(inputs, job.precision).T
    pairs = columns.new_empty((features // 2, 2, len(inputs)))

    def fill(weights: Array) -> Array:
        angles = weights @ columns
        torch.sin(angles, out=pairs[: len(weights), 0])
        torch.cos(angles, out=pairs[: len(weights), 1])
        return pairs.view(features, -1)

    return fill
