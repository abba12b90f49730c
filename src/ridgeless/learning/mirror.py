"""Whether an image and its mirror image may be treated alike, judged on training images."""

from typing import Any

import numpy as np

from ridgeless.estimators.convolution import RandomConvolutionFeatures
from ridgeless.learning.examples import Part
from ridgeless.learning.flat import FlatRidge

_SAMPLE, _FILTERS, _CELLS = 600, 8, 5
# On clothing, where mirroring suits, the errors grow by about 1.03 and 1.4 times. On handwritten
# digits the first is 1.3, and two classes that mirror each other raise the second past 4.
_MOST_GROWTH, _MOST_GROWTH_IN_A_CLASS = 1.15, 2.0


def mirroring_suits(train: Part, seed: int, threads: int | None) -> bool:
    """Whether a small flat ridge loses little, in every class, by not telling left from right."""
    sample = train[np.random.default_rng(seed).permutation(len(train))[:_SAMPLE]]
    options: dict[str, Any] = {"n_cells": _CELLS, "threads": threads, "random_state": seed}
    errors = []
    for mirror in (True, False):
        bank = RandomConvolutionFeatures(_FILTERS, mirror=mirror, **options)
        features = Part(bank.fit_transform(sample.inputs), sample.targets)
        errors.append(FlatRidge(features, has_classes=True).left_out_errors)
    mirrored, plain = errors
    is_harmless = mirrored.sum() <= _MOST_GROWTH * plain.sum()
    return bool(is_harmless and (mirrored <= _MOST_GROWTH_IN_A_CLASS * plain).all())
