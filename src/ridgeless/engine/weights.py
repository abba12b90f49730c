"""The random weights of a seed, which no release may change.

The generator is counter-based, so any block of rows can be made alone, on any device.

1. Predictor `j` of draw `d` takes as its key word `j` of NumPy's
   `SeedSequence(seed, spawn_key=(d,)).generate_state(predictors, uint64)`.
2. Its weight in row `i` comes from output `i + 1` of SplitMix64 (Steele, Lea and Flood 2014),
   started at that key.
3. With `b` the top 52 bits of that output, the weight is the normal quantile of
   `(b + 0.5) / 2**52`.

A smaller model is thus a prefix of a larger one, and appending a predictor leaves the others their
weights. A row gives a sine and a cosine, or one ReLU or tanh feature. A mixture of gammas takes
turns over the rows, and draw `d` starts `d` turns later.
"""

from collections.abc import Sequence

import numpy as np

from ridgeless.engine.arrays import Array, namespace


def _signed(word: int) -> int:
    # PyTorch has no unsigned arithmetic; signed products wrap to the same bits.
    return word - (1 << 64)


_STEP = _signed(0x9E3779B97F4A7C15)
_ROUNDS = ((30, _signed(0xBF58476D1CE4E5B9)), (27, _signed(0x94D049BB133111EB)))


def draw_keys(seed: int, draws: Sequence[int], predictors: int) -> np.ndarray:
    """One key per draw and predictor, shape (draws, predictors)."""
    sequences = (np.random.SeedSequence(seed, spawn_key=(draw,)) for draw in draws)
    return np.array([s.generate_state(predictors, np.uint64) for s in sequences]).view(np.int64)


def normal_weights(keys: Array, start: int, stop: int) -> Array:
    """Rows `start` to `stop` of each draw's N(0, I) weights: (draws, rows, predictors)."""
    xp = namespace(keys)
    counter = xp.arange(start + 1, stop + 1, dtype=xp.int64, device=keys.device)
    bits = keys[:, None, :] + (counter * _STEP)[:, None]
    for shift, multiplier in _ROUNDS:
        bits ^= _shift_right(bits, shift)
        bits *= multiplier
    bits ^= _shift_right(bits, 31)
    uniform = xp.asarray(_shift_right(bits, 12), dtype=xp.float64)
    uniform += 0.5
    uniform *= 2.0**-52
    if xp is np:
        from scipy.special import ndtri

        return ndtri(uniform, out=uniform)
    return xp.special.ndtri(uniform)


def _shift_right(bits: Array, shift: int) -> Array:
    shifted = bits >> shift
    shifted &= (1 << (64 - shift)) - 1
    return shifted
