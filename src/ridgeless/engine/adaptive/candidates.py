"""Which models with constant coefficients are considered, and their prior probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, partial

import numpy as np

from ridgeless.engine.adaptive import features
from ridgeless.engine.adaptive.inputs import CURVES, Inputs, Scaling
from ridgeless.engine.adaptive.sample import Array, Floats, Indices, Sample

SCREENED_INPUTS = 12
SCREENED_PAIRS = 10
MOST_FOR_QUADRATIC = 12
MOST_FOR_DENSE = 32
MOST_CLASS_SLOPES = 160
# Random frequencies for one monthly series, and for the larger samples of days or many assets.
FEW_WAVES, MANY_WAVES = 32, 64
ALL = -1


class Kind(IntEnum):
    """The kinds of model among which weight is reported."""

    MEAN = 0
    DRIFTING_MEAN = 1
    DRIFTING_SLOPES = 2
    ONE_LINE = 3
    ONE_CURVE = 4
    PAIR = 5
    LINEAR = 6
    ADDITIVE = 7
    COMPLEX = 8
    BY_CLASS = 9
    SUM = 10


@dataclass(frozen=True)
class Family:
    """Candidates of one form.

    Each has `width` features and a prior, and uses two inputs, one twice, or ALL.
    """

    kind: Kind
    build: Callable[[Inputs], Floats]
    width: int
    prior: Array
    members: Indices


def strength_prior(sample: Sample) -> tuple[Array, Array]:
    """A grid of ratios of signal to noise variance, and their log prior probabilities.

    It centres on 3% for one monthly series. Over shorter periods or many assets, less is expected
    and the prior is wider.
    """
    scale = 12 * sample.horizon / sample.periods_per_year
    if sample.shared:
        scale /= 6
    centre = np.log(0.03) + 0.7 * np.log(scale)
    width = 1 + abs(np.log(scale)) / 4
    logs = np.arange(min(centre, -2) - 2.5 * width, 0.5, 0.8)
    density = (1 + ((logs - centre) / width) ** 2 / 6) ** -3.5
    return np.exp(logs), np.log(density / density.sum())


def screen(inputs: Inputs, prior: Array, pull: Floats) -> tuple[Indices, Indices, Indices]:
    """The inputs most likely to have curves, and the pairs most likely to interact.

    Those that pass keep their share of the prior among all, so screening is paid for.
    """
    single = ((inputs.curves @ pull) ** 2).sum(axis=1)
    chosen = np.argsort(-(single + np.log(prior)), kind="stable")[:SCREENED_INPUTS]

    pulled = inputs.normal * pull
    product = (pulled @ inputs.normal.T) ** 2
    regime = (pulled @ np.sign(inputs.normal).T) ** 2
    surface = (pulled @ inputs.bent.T) ** 2
    best = np.maximum(np.maximum(product, regime), surface - 2)
    first, second = features.pairs(len(prior))
    score = np.maximum(best, best.T)[first, second] / 2 + np.log(prior[first] * prior[second])
    top = np.argpartition(-score, min(SCREENED_PAIRS, len(score)) - 1)[:SCREENED_PAIRS]
    return chosen, first[top], second[top]


@cache
def frequencies(waves: int, count: int) -> Array:
    """Random frequencies (wave, input), at bandwidths from smooth to wiggly."""
    draws = [np.random.default_rng(k).standard_normal(waves) for k in range(count)]
    return np.column_stack(draws) * np.geomspace(0.7, 2, waves)[:, None] / np.sqrt(count)


def single_families(prior: Array, chosen: Indices) -> list[Family]:
    every = np.arange(len(prior))
    forms = [
        (Kind.ONE_LINE, features.lines, 1, every, 0.10, 1),
        (Kind.ONE_LINE, features.rank_lines, 1, every, 0.05, 1),
        (Kind.ONE_CURVE, features.curves, CURVES, chosen, 0.11, 1),
        (Kind.ONE_CURVE, features.bends, 1, chosen, 0.03, 1),
        (Kind.ONE_CURVE, features.steps, 1, chosen, 0.05, len(features.STEPS)),
    ]
    families = []
    for kind, build, width, used, mass, variants in forms:
        members = used.repeat(2 * variants).reshape(-1, 2)
        shares = mass / variants * prior[members[:, 0]]
        families.append(Family(kind, partial(build, chosen=used), width, shares, members))
    return families


def pair_families(prior: Array, first: Indices, second: Indices) -> list[Family]:
    if not len(first):
        return []
    forms = [
        (features.products, 1, first, second, 0.09, 1),
        (features.regimes, 2, first, second, 0.05, len(features.SWITCHES)),
        (features.regimes, 2, second, first, 0.05, len(features.SWITCHES)),
        (features.corners, 1, first, second, 0.03, features.CORNERS),
        (features.surfaces, features.SURFACE_TERMS, first, second, 0.04, 1),
    ]
    pairs = np.column_stack([first, second])
    pair_prior = 2 * prior[first] * prior[second] / (1 - prior @ prior)
    families = []
    for form, width, one, other, mass, variants in forms:
        build = partial(form, first=one, second=other)
        shares = (mass / variants * pair_prior).repeat(variants)
        families.append(Family(Kind.PAIR, build, width, shares, pairs.repeat(variants, axis=0)))
    return families


def dense_family(kind: Kind, build: Callable[[Inputs], Floats], width: int, mass: float) -> Family:
    return Family(kind, build, width, np.array([mass]), np.array([[ALL, ALL]]))


def dense_families(sample: Sample, main: Indices) -> list[Family]:
    count = len(main)
    if count < 2:
        return []
    families = [dense_family(Kind.LINEAR, partial(features.all_lines, chosen=main), count, 0.18)]
    if count <= MOST_FOR_QUADRATIC:
        build = partial(features.quadratic, chosen=main)
        families.append(dense_family(Kind.COMPLEX, build, count * (count + 3) // 2, 0.07))
    if count <= MOST_FOR_DENSE:
        is_large = sample.shared or sample.periods_per_year > 12
        draws = frequencies(MANY_WAVES if is_large else FEW_WAVES, count)
        build = partial(features.random_features, chosen=main, frequencies=draws)
        families.append(dense_family(Kind.COMPLEX, build, 2 * len(draws), 0.07))
        build = partial(features.all_curves, chosen=main)
        families.append(dense_family(Kind.ADDITIVE, build, CURVES * count, 0.08))
    return families


def class_families(scaling: Scaling, chosen: Indices, labels: Indices) -> list[Family]:
    if len(labels) < 2:
        return []
    build = partial(features.class_lines, chosen=chosen, labels=labels)
    members = np.column_stack([chosen, chosen])
    families = [Family(Kind.BY_CLASS, build, len(labels), 0.1 * scaling.prior[chosen], members)]
    count = len(scaling.main)
    if 0 < len(labels) * count <= MOST_CLASS_SLOPES:
        build = partial(features.all_class_lines, chosen=scaling.main, labels=labels)
        families.append(dense_family(Kind.BY_CLASS, build, (len(labels) + 1) * count, 0.1))
    return families


def choose_families(sample: Sample, scaling: Scaling, inputs: Inputs, pull: Floats) -> list[Family]:
    """The candidates for one refit, given the past's weighted residuals in units of noise."""
    chosen, first, second = screen(inputs, scaling.prior, pull)
    return [
        *single_families(scaling.prior, chosen),
        *pair_families(scaling.prior, first, second),
        *dense_families(sample, scaling.main),
        *class_families(scaling, chosen, np.unique(inputs.classes)),
    ]
