"""Cross-validation for dated rows whose targets lie in the future."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from ridgeless.errors import InputError
from ridgeless.options.checks import switch, whole_number


class PurgedSplit(BaseCrossValidator):
    """Folds of whole dates, in which no training target overlaps a target of the test.

    Pass it as `cv=` to scikit-learn. The dates are `groups`, or else the dates in the index of
    `X`; without either, each row is a period. In a model that ridgeless walks forward, it is
    told the dates, the horizon and the execution lag.

    Parameters
    ----------
    n_splits : int
        The number of folds.
    horizon : int
        A row's target is the sum of this many returns.
    execution_lag : int
        The periods that pass before the first of those returns.
    walk_forward : bool
        Train only on dates before the test's. If False, train on those after it too.
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        horizon: int = 1,
        execution_lag: int = 0,
        walk_forward: bool = True,
    ) -> None:
        self.walk_forward = switch("walk_forward", walk_forward)
        self.n_splits = whole_number("n_splits", n_splits, 1 if walk_forward else 2)
        self.horizon = whole_number("horizon", horizon, 1)
        self.execution_lag = whole_number("execution_lag", execution_lag, 0)
        self._periods: np.ndarray | None = None
        self._least_delay = 0

    def bind(self, periods: np.ndarray, delay: int) -> None:
        """Tell it each row's period, and how many periods pass until a target is known."""
        self._periods = periods
        self._least_delay = delay

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions of each fold's training rows and test rows."""
        periods = self._periods_of(X, groups)
        delay = max(self.horizon + self.execution_lag, self._least_delay)
        dates = np.unique(periods)
        for block in self._test_blocks(dates, delay):
            is_train = periods + delay <= block[0]
            if not self.walk_forward:
                is_train |= periods >= block[-1] + delay
            if not is_train.any():
                raise self._too_few(dates, delay)
            is_test = (periods >= block[0]) & (periods <= block[-1])
            yield np.flatnonzero(is_train), np.flatnonzero(is_test)

    def _test_blocks(self, dates: np.ndarray, delay: int) -> list[np.ndarray]:
        size = len(dates) // (self.n_splits + self.walk_forward)
        if self.walk_forward and len(dates) - self.n_splits * size <= delay:
            # The tests shrink, so that the first fold has rows to train on.
            size = (len(dates) - delay) // (self.n_splits + 1)
        if size < 1:
            raise self._too_few(dates, delay)
        tested = dates[-self.n_splits * size :] if self.walk_forward else dates
        return np.array_split(tested, self.n_splits)

    def _periods_of(self, X: Any, groups: Any) -> np.ndarray:
        """Each row's period, as a whole number."""
        rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if self._periods is not None and len(self._periods) == rows:
            return self._periods
        dates = _dates_in_index(X) if groups is None else pd.Index(groups)
        if dates is None:
            return np.arange(rows)
        if len(dates) != rows or dates.hasnans:
            raise InputError(f"groups must give a date for each of the {rows:,} rows.")
        return np.asarray(pd.factorize(dates, sort=True)[0])

    def _too_few(self, dates: np.ndarray, delay: int) -> InputError:
        return InputError(
            f"{len(dates)} dates are too few for {self.n_splits} folds, when a target takes "
            f"{delay} of them to be known. Use fewer folds or more dates."
        )


def _dates_in_index(X: Any) -> pd.Index | None:
    if not isinstance(X, pd.DataFrame | pd.Series):
        return None
    levels = (X.index.get_level_values(level) for level in range(X.index.nlevels))
    dated = (each for each in levels if isinstance(each, pd.DatetimeIndex | pd.PeriodIndex))
    return next(dated, None)
