"""Examples to train on and to test on, whether images or a table's rows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ridgeless.data.checks.smoothing import Echo
from ridgeless.data.images import Images
from ridgeless.errors import InputError, LimitError, Note, OptionError
from ridgeless.estimators.table_encoder import TableEncoder
from ridgeless.studies.deep.options import TEST_FRACTION
from ridgeless.studies.deep.timeline import Timeline
from ridgeless.words import listing, option

MOST_CLASSES = 200
FEWEST_TRAINING_EXAMPLES = 10


@dataclass(frozen=True, eq=False)
class Part:
    """Inputs, as the estimators take them, and their targets.

    The test rows of a level have the `last` value before each target, which is its naive forecast.
    """

    inputs: np.ndarray
    targets: np.ndarray
    last: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: np.ndarray | slice) -> "Part":
        last = None if self.last is None else self.last[rows]
        return Part(self.inputs[rows], self.targets[rows], last)


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples:
    """A training set and a test set.

    `test_names` tells the test examples apart, and `split` says how they were set aside.

    A table has the `encoder` that made its inputs. If its rows are in time order, it has a
    `test_timeline`, and its target may have an `echo`. If it `is_lagged`, each target has the
    inputs of the row before. If it `fits_changes`, the training targets are a level's changes.
    Lagged rows then hold its last value, in the `level_column`.
    """

    train: Part
    test: Part
    test_names: pd.DataFrame
    has_classes: bool
    source: str
    split: str
    notes: tuple[str, ...]
    encoder: TableEncoder | None = None
    test_timeline: Timeline | None = None
    echo: Echo = field(default_factory=Echo)
    is_lagged: bool = False
    fits_changes: bool = False
    level_column: str | None = None

    def forecasts(self, outputs: np.ndarray, test: Part) -> np.ndarray:
        """A fitted model's outputs for these test rows, as forecasts of their targets."""
        if self.fits_changes and test.last is not None:
            return np.asarray(test.last + outputs)
        return outputs

    @property
    def is_ordered(self) -> bool:
        return self.test_timeline is not None

    @property
    def constant(self) -> str:
        """The best forecast that never changes, in words."""
        if self.fits_changes:
            return "the last value plus the mean change"
        return "the commonest class" if self.has_classes else "the training mean"

    @property
    def naive(self) -> str:
        """The forecast to beat, in words."""
        return self.constant if self.test.last is None else "the last value"

    @property
    def are_images(self) -> bool:
        return self.encoder is None

    @property
    def unit(self) -> str:
        return "image" if self.are_images else "row"

    @property
    def task(self) -> str:
        return "classification" if self.has_classes else "regression"

    def describe_split(self) -> str:
        """The sizes of the two sets, and how they were made."""
        counts = f"{len(self.train):,} {self.unit}s to train on, {len(self.test):,} to test"
        return f"{counts}. Test set: {self.split}."


def image_examples(images: Images, test_fraction: float | None, seed: int) -> Examples:
    """Use the source's test split, or hold one out."""
    train = Part(images.train.images, images.train.labels)
    if images.test is None:
        is_test = held_out(train.targets, True, test_fraction, seed)
        train, test = train[~is_test], train[is_test]
        places = np.flatnonzero(is_test)
        files = images.train.files
        split = f"a random {is_test.mean():.0%} of each class"
    elif test_fraction is not None:
        raise OptionError(
            f"{images.source} has its own test images. Leave out {option('test_fraction')}."
        )
    else:
        test = Part(images.test.images, images.test.labels)
        places = np.arange(len(test))
        files = images.test.files
        split = "the data set's own"
    return Examples(
        train=train,
        test=test,
        test_names=pd.DataFrame({"image": places} if files is None else {"file": files[places]}),
        has_classes=True,
        source=images.source,
        split=split,
        notes=(*images.notes, *check_targets(train.targets, test.targets, has_classes=True)),
    )


def checked_fraction(fraction: float | None) -> float:
    """The share of the examples to test on."""
    if fraction is not None and not 0 < fraction < 1:
        raise OptionError(
            f"{option('test_fraction')} must lie between 0 and 1, as 0.2 does; got {fraction}."
        )
    return fraction or TEST_FRACTION


def held_out(targets: np.ndarray, by_class: bool, fraction: float | None, seed: int) -> np.ndarray:
    """A mask of a random share of the examples, or of each class. One of each stays to train on."""
    fraction = checked_fraction(fraction)
    groups = pd.factorize(targets)[0] if by_class else np.zeros(len(targets), int)
    draws = pd.Series(np.random.default_rng(seed).random(len(targets)))
    ranks = draws.groupby(groups).rank()
    sizes = np.bincount(groups)[groups]
    return ranks.to_numpy() <= np.minimum(np.rint(fraction * sizes), sizes - 1)


def check_targets(train: np.ndarray, test: np.ndarray, has_classes: bool) -> list[str]:
    """Refuse targets that cannot be learnt or scored, and note any class that only tests."""
    values = pd.unique(train)
    if has_classes and len(values) > MOST_CLASSES:
        raise LimitError(
            f"There are {len(values):,} classes ({listing(map(str, values), 3)}), and the limit is "
            f"{MOST_CLASSES}. Check the labels, or merge rare classes."
        )
    if len(train) < FEWEST_TRAINING_EXAMPLES or not len(test):
        raise InputError(
            f"There are {len(train)} examples to train on and {len(test)} to test on, and it takes "
            f"at least {FEWEST_TRAINING_EXAMPLES} and 1. Supply more, or change "
            f"{option('test_fraction')}."
        )
    if len(values) == 1:
        raise InputError(
            f"Every training example has the target {values[0]}, so there is nothing to learn. "
            "Supply examples that differ in it."
        )
    if not has_classes:
        return []
    unseen = np.setdiff1d(pd.unique(test), values)
    if not len(unseen):
        return []
    names = listing(map(str, unseen), 5)
    if np.isin(test, unseen).all():
        raise InputError(
            f"The test classes ({names}) are none of the training classes "
            f"({listing(map(str, values), 5)}). Label both alike, or remove the test split."
        )
    text = f"These classes have no training examples, so all of theirs count as wrong: {names}."
    return [Note(text, "sample")]
