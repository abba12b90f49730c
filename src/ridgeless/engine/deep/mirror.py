"""Whether an image and its mirror image may be treated alike, judged on training images."""

from dataclasses import replace

import numpy as np

from ridgeless.engine.deep.banks import bank_features, fit_bank
from ridgeless.engine.deep.convolution import Round
from ridgeless.engine.deep.device import Device
from ridgeless.engine.single import Design, RidgePath

_SAMPLE, _ROUND, _RIDGE = 1000, Round(patch=3, filters=8, cells=5), (0.01, 0.1, 1.0)
# On clothing, where mirroring suits, the errors grow by about 1.03 and 1.4 times. On handwritten
# digits the first is 1.3, and two classes that mirror each other raise the second past 4.
_MOST_GROWTH, _MOST_GROWTH_IN_A_TARGET = 1.15, 2.0


def mirroring_suits(images: np.ndarray, targets: np.ndarray, rows: np.ndarray, seed: int) -> bool:
    """Whether a small flat ridge loses little, on every target, by not telling left from right."""
    rows = np.random.default_rng(seed).permutation(rows)[:_SAMPLE]
    bank = fit_bank(images, rows, [_ROUND], mirror=False, longest_side=32, seed=seed)
    errors = []
    for version in (bank, replace(bank, mirror=True, gain=bank.gain / 2)):
        features = Design.of(bank_features(version, images, Device(), rows))
        path = RidgePath(features, targets[rows].astype(float), _RIDGE[0], intercept=True)
        squares = np.sum([(e**2).sum(axis=0) for e in path.left_out_errors(_RIDGE)], axis=0)
        errors.append(squares[squares.sum(axis=1).argmin()])
    plain, mirrored = errors
    is_harmless = mirrored.sum() <= _MOST_GROWTH * plain.sum()
    return bool(is_harmless and (mirrored <= _MOST_GROWTH_IN_A_TARGET * plain).all())
