"""Which rows train, and which are held out to choose the depth and the penalty."""

from typing import NamedTuple

import numpy as np

FEWEST_ROWS = 3
_STRETCHES = 10
# The default share of rows left out beside the held-out ones, all gaps together.
_GAP_SHARE = 0.05
# The last rows cannot stand for the rest if a class has these multiples of its share of them.
_TOO_FEW, _TOO_MANY = 0.25, 2.5


class Split(NamedTuple):
    """Rows by role: `order` lists the `training` ones, then the gap, then the `held` ones."""

    order: np.ndarray
    training: int
    held: int


def split_rows(
    targets: np.ndarray, classes: bool, rule: str, fraction: float, gap: int | None, seed: int
) -> Split:
    """Hold out the last rows, or random ones. `targets` holds class numbers or a row of values.

    "auto" is "last", unless those rows have far more or less than their share of a class, or a
    constant target. Then the end of each class, or of each of ten stretches, is held out. No row
    within `gap` of a held row trains.
    """
    count = len(targets)
    wanted = min(max(round(fraction * count), 1), count - 2)
    held = np.arange(count) >= count - wanted
    if rule == "random":
        shuffled = np.random.default_rng(seed).permutation(count)
        gap = 0
        ends = np.zeros(count, bool)
        ends[shuffled] = _ends(targets[shuffled], fraction) if classes else held
        held = ends if _usable(ends) else held
    elif rule == "auto" and _end_cannot_judge(targets, classes, wanted):
        ends = _ends(targets if classes else np.arange(count) * _STRETCHES // count, fraction)
        held = ends if _usable(ends) else held
    if gap is None:
        gap = min(int(_GAP_SHARE * count), count - held.sum() - 2) // np.diff(held).sum()
    before = np.concatenate([[0], held.cumsum()])
    places = np.arange(count)
    near = before[np.minimum(places + gap + 1, count)] > before[np.maximum(places - gap, 0)]
    order = np.argsort(near.astype(int) + held, kind="stable")
    return Split(order, int((~near).sum()), int(held.sum()))


def _usable(held: np.ndarray) -> bool:
    return 1 <= held.sum() <= len(held) - 2


def _end_cannot_judge(targets: np.ndarray, classes: bool, last: int) -> bool:
    if not classes:
        return last > 1 and bool((targets[-last:] == targets[-1]).all())
    sizes = np.bincount(targets)
    found, share = np.bincount(targets[-last:], minlength=len(sizes)), sizes * last / len(targets)
    is_lopsided = ((found > _TOO_MANY * share + 2) | (found < _TOO_FEW * share - 1)).any()
    return bool(is_lopsided or np.count_nonzero(np.diff(targets)) < np.count_nonzero(sizes))


def _ends(groups: np.ndarray, fraction: float) -> np.ndarray:
    """The last `fraction` of each group. A group's first row is never taken."""
    ends = np.zeros(len(groups), bool)
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        ends[members[max(len(members) - round(fraction * len(members)), 1) :]] = True
    return ends
