"""The random weights of a seed. Released seeds must keep their weights: change nothing here.

The generator is counter-based, so any block of rows can be made alone, on any device. Predictor
`j` of draw `d` has a 64-bit key from NumPy's `SeedSequence`; its weight in row `i` is the normal
quantile of output `i` of SplitMix64 (Steele, Lea and Flood 2014) started at that key.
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
