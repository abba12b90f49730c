"""Features with a structure: lines, curves and products of characteristics, then random ones.

They form one endless sequence, of which any stretch can be made alone, as NumPy arrays or PyTorch
tensors. Each has a variance of the order of 1.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace
from ridgeless.engine.weights import draw_keys, normal_weights

GROUPS = ("linear", "additive", "pairwise", "sparse", "dense")
# Ranks between -0.5 and 0.5, times this, have a variance of 1.
UNIT_VARIANCE = math.sqrt(12)

# The curves are Legendre polynomials of these degrees. Higher ones are scaled down.
_DEGREES = (2, 3, 4)
# With more pairs than this, their products are left out of the sequence.
_MOST_PRODUCTS = 200
_SPARSE_INPUTS = 3
_SPARSE_SCALE = 0.7
_DENSE_EVERY = 2


@dataclass(frozen=True)
class StructuredFeatures:
    """The features of this many characteristics, in the order of `GROUPS`.

    The first `fixed` are the same in every draw. Sparse and dense ones then take turns.
    """

    characteristics: int
    seed: int

    @cached_property
    def pairs(self) -> np.ndarray:
        """The characteristics (2, products) that the pairwise features multiply."""
        pairs = np.array(np.triu_indices(self.characteristics, 1))
        return pairs if pairs.shape[1] <= _MOST_PRODUCTS else pairs[:, :0]

    @property
    def fixed(self) -> int:
        """The number of features before the first random one."""
        return self.characteristics * (1 + len(_DEGREES)) + self.pairs.shape[1]

    def groups(self, features: range) -> np.ndarray:
        """Each feature's place in `GROUPS`."""
        places = np.arange(features.start, features.stop)
        edges = [self.characteristics, self.fixed - self.pairs.shape[1], self.fixed]
        is_dense = (places >= self.fixed) & _is_dense(places - self.fixed)
        return np.searchsorted(edges, places, side="right") + is_dense

    def fill(self, block: Array, ranks: Array, draw: int, features: range) -> None:
        """Write the features of `ranks` (characteristics, stocks) to `block` (features, stocks)."""
        xp = namespace(block)
        inputs = ranks * UNIT_VARIANCE
        fixed = range(features.start, min(features.stop, self.fixed))
        if fixed:
            first, second = self.pairs.tolist()
            parts = [inputs, *_curves(2 * ranks), inputs[first] * inputs[second]]
            block[: len(fixed)] = xp.concat(parts)[fixed.start : fixed.stop]
        random = range(max(features.start - self.fixed, 0), features.stop - self.fixed)
        if random:
            weights = xp.asarray(_weights(self, draw, random), device=block.device)
            weights = cast(weights, block.dtype)
            angles = weights[:, :-1] @ inputs
            angles += weights[:, -1:]
            xp.cos(angles, out=block[len(fixed) :])


def _curves(x: Array) -> list[Array]:
    """The curves of values between -1 and 1, by Bonnet's recurrence."""
    before: Array = 1.0
    latest = x
    curves = []
    for n in _DEGREES:
        before, latest = latest, x * latest * ((2 * n - 1) / n) - before * ((n - 1) / n)
        curves.append(latest * (2 * math.sqrt(2 * n + 1) / n))
    return curves


def _is_dense(places: np.ndarray) -> np.ndarray:
    return places % _DENSE_EVERY == _DENSE_EVERY - 1


@lru_cache(maxsize=256)
def _weights(model: StructuredFeatures, draw: int, random: range) -> np.ndarray:
    """The weights of these random features, with each one's phase in the last column."""
    count = model.characteristics
    keys = draw_keys(model.seed, [draw], 2 * count + 2)
    normals = normal_weights(keys, random.start, random.stop)[0]
    is_used = normals[:, count : 2 * count].argsort(1).argsort(1) < _SPARSE_INPUTS
    is_dense = _is_dense(np.arange(random.start, random.stop))[:, None]
    scales = np.where(is_dense, count**-0.5, is_used * _SPARSE_SCALE)
    phases = np.arctan2(normals[:, -2], normals[:, -1])
    return np.column_stack([normals[:, :count] * scales, phases]).astype(np.float32)
