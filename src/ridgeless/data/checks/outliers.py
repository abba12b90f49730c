"""Single values of a predictor, such as 9999, that would swamp the scale of all later ones."""

import numpy as np
import pandas as pd

from ridgeless.errors import Note
from ridgeless.words import listing

_FEWEST_CHANGES = 12
# How far beyond all earlier values, in multiples of their range. The limit has to leave true
# extremes alone, such as the variance of stock returns in October 1987.
_WILD = 100
_WILD_CODE = 3
_CODES = [99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.99, 99999, 999999, 9999999, 99999999]


def wild_values(predictors: pd.DataFrame) -> pd.DataFrame:
    """Where a value is far out of scale with all the values before it.

    If the next value is as far out but differs, the level has shifted, and that one stands.
    """
    values = predictors.to_numpy(float)
    is_wild = np.zeros(values.shape, bool)
    for column in np.flatnonzero(_out_of_scale(values).any(axis=0)):
        own = values[:, column].copy()
        start = 0
        while (later := _out_of_scale(own[:, None])[start:, 0]).any():
            row = start + int(later.argmax())
            value = values[row, column]
            start = row + 1
            if is_wild[row - 1, column] and value != values[row - 1, column]:
                continue
            # A slower series repeats its value until the next one comes.
            run = np.logical_and.accumulate(values[row:, column] == value)
            is_wild[row:, column] |= run
            own[row:][run] = np.nan
    return pd.DataFrame(is_wild, predictors.index, predictors.columns)


def without_wild_values(predictors: pd.DataFrame) -> tuple[pd.DataFrame, list[Note]]:
    """The predictors with the last known value in place of each wild one, and a note if any is."""
    is_wild = wild_values(predictors)
    if not is_wild.any(axis=None):
        return predictors, []
    named = listing(
        f"{predictors.iat[row, column]:g} in {predictors.columns[column]!r} at "
        f"{predictors.index[row]}"
        for row, column in np.argwhere(is_wild.to_numpy())
    )
    note = Note(
        f"Far out of scale with all earlier values, and replaced by the last of them: {named}.",
        "missing",
    )
    return predictors.mask(is_wild, predictors.mask(is_wild).ffill()), [note]


def _out_of_scale(values: np.ndarray) -> np.ndarray:
    highest, lowest = np.fmax.accumulate(values)[:-1], np.fmin.accumulate(values)[:-1]
    # Only a new extreme can be out of scale, and those are few.
    places = np.nonzero((values[1:] > highest) | (values[1:] < lowest))
    value, high, low = values[1:][places], highest[places], lowest[places]
    limit = np.where(np.isin(np.abs(value), _CODES), _WILD_CODE, _WILD)
    is_far = np.maximum(value - high, low - value) > limit * (high - low)
    before, columns = (each[is_far] for each in places)
    earlier = values[: before.max(initial=0) + 1]
    changes = np.cumsum(np.abs(np.diff(earlier, axis=0, prepend=np.nan)) > 0, axis=0)
    is_out = np.zeros_like(values, bool)
    is_out[before + 1, columns] = changes[before, columns] >= _FEWEST_CHANGES
    return is_out
