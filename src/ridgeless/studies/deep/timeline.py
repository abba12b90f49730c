"""Where a table's rows stand in time, and which of them follow one subject."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.checks.panels import wide_sample

_FEWEST_ROWS_OF_A_SUBJECT = 3


@dataclass(frozen=True, eq=False)
class Timeline:
    """For rows in time order, the number of each one's date and of its subject, such as a stock.

    A time series has one subject. Where rows cannot be followed, as in a list of sales, each is a
    subject of its own.
    """

    steps: np.ndarray
    subjects: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Timeline":
        return Timeline(self.steps[rows], self.subjects[rows])

    @property
    def can_follow(self) -> bool:
        """Whether subjects have several rows each."""
        count = len(pd.unique(self.subjects))
        return count > 0 and len(self.subjects) >= _FEWEST_ROWS_OF_A_SUBJECT * count

    def earlier(self, values: np.ndarray, rows: int = 1) -> np.ndarray:
        """For each row, its subject's last known value from at least this many rows before."""
        known = pd.Series(values).groupby(self.subjects).ffill()
        return known.groupby(self.subjects).shift(rows).to_numpy()

    def table(self, values: np.ndarray, labels: pd.Index, name: str) -> pd.DataFrame:
        """The values as (dates, subjects), for the checks. `labels` names every step."""
        subjects, found = pd.factorize(self.subjects, sort=True)
        names = np.array([name] if len(found) == 1 else found, object)
        labels = labels[: self.steps[-1] + 1]
        return wide_sample(values.astype(float), self.steps, subjects, labels, names)


def find_timeline(times: pd.Series, columns: Iterable[pd.Series]) -> Timeline:
    """The rows' timeline. The column with fewest values that is unique by date names subjects."""
    steps = pd.factorize(times)[0]
    if times.is_unique:
        return Timeline(steps, np.zeros(len(steps), int))
    subjects = np.arange(len(steps))
    fewest = len(steps) // _FEWEST_ROWS_OF_A_SUBJECT + 1
    for column in columns:
        if column.hasnans or (column.dtype != object and (column % 1 != 0).any()):
            continue
        codes, values = pd.factorize(column)
        if len(values) < fewest and pd.Index(steps * len(values) + codes).is_unique:
            subjects, fewest = column.to_numpy(), len(values)
    return Timeline(steps, subjects)
