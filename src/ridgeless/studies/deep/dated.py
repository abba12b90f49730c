"""The checks of a table in time order. They judge by its training rows, except for jumps."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ridgeless.data.checks.headings import holds_future
from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.checks.leaks import averages_of_future, copies_of_target, future_predictors
from ridgeless.data.checks.overlap import overlapping
from ridgeless.data.checks.smoothing import Echo, serial_dependence
from ridgeless.data.checks.targets import check_target
from ridgeless.errors import InputError, Note
from ridgeless.studies.deep.timeline import Timeline
from ridgeless.tables.headings import key
from ridgeless.words import listing

# A table's target may be any quantity, and values cannot tell a price from a count of sales.
_PRICE = re.compile(r"(adj(usted)?)?(close|price)|(mth|dly)?prc|pxlast|settle|nav")
_RETURN = re.compile(r"(excess|exc|log|fwd|forward|next|mth|dly)?ret(urns?|x|exc|fwd|lead|next)?.*")
_LARGEST_TYPICAL_RETURN = 0.15
# Smoothed returns are persistent too. This share of the variance is an autocorrelation of 0.85.
_LEVEL_ERROR_AMONG_RETURNS = 0.3
_IF_RETURNS_JUMP = "If the data are right, give the returns in basis points, which are not checked."
_IF_JUMPS_ARE_REAL = (
    "If the data are right, give a column of returns as --target, or rename this one so that it "
    "is not taken for a traded price."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class DatedTarget:
    """The target of a table in time order.

    `last` holds each row's previous value, and `times` the distinct dates or row numbers.
    """

    name: str
    values: np.ndarray
    last: np.ndarray
    has_classes: bool
    timeline: Timeline
    times: pd.Index
    is_training: np.ndarray

    @cached_property
    def is_level(self) -> bool:
        """Whether the last value forecasts the training rows better than any constant does."""
        rows = self.is_training & pd.notna(self.last)
        if not self.timeline.can_follow or not rows.any():
            return False
        values, last = self.values[rows], self.last[rows]
        if self.has_classes:
            return bool((values == last).sum() > pd.Series(values).value_counts().max())
        share = _LEVEL_ERROR_AMONG_RETURNS if self._is_return else 1
        return bool(np.mean((values - last) ** 2) < share * values.var())

    def check(self) -> None:
        """Refuse returns that overlap, and prices that jump as no traded price does."""
        if self.has_classes or not self.timeline.can_follow:
            return
        if self.is_price:
            returns = self.values / np.where(self.last > 0, self.last, np.nan) - 1
            check_jumps(self.timeline.table(returns, self._labels, self.name), _IF_JUMPS_ARE_REAL)
        # A level is a fair target here, so only overlap is left to the other commands' check.
        elif self._is_centred and overlapping(self._training(self.values)):
            check_target(self._training(self.values), self._per_year, check_units=False)
        elif self._is_decimal_return and not self.is_level:
            check_jumps(self.timeline.table(self.values, self._labels, self.name), _IF_RETURNS_JUMP)

    def echo(self) -> Echo:
        """Any smoothing or bounce in the target, or in a level's changes."""
        if self.has_classes or not self.timeline.can_follow:
            return Echo()
        echo = serial_dependence(self._training(self._moves))
        # The changes of any noisy measurement reverse, and only a price's cannot be acted on.
        if self.is_level and echo.autocorrelation < 0 and not self.is_price:
            return Echo()
        return echo

    def without_future(
        self, inputs: pd.DataFrame, named: Collection[str], notes: list[str]
    ) -> pd.DataFrame:
        """The inputs, less those that hold the future. The user has vouched for the `named`."""
        others = inputs.drop(columns=self.name, errors="ignore")
        by_name = [name for name in others if holds_future(name) and name not in named]
        by_value = self._leaks(others.drop(columns=by_name).select_dtypes("number"))
        chosen = [name for name in by_value if name in named]
        if chosen and (self._is_return or self.is_price):
            raise InputError(
                f"These columns contain the {self.name!r} that they are to predict: "
                f"{listing(chosen)}. Leave them out of --predictors."
            )
        left_out = by_name + [name for name in by_value if name not in named]
        if left_out:
            text = f"Columns that hold the future are not used: {listing(left_out)}."
            notes.append(Note(text, "leak"))
        return inputs.drop(columns=left_out)

    def _leaks(self, numbers: pd.DataFrame) -> list[str]:
        if self.has_classes or not self.timeline.can_follow or numbers.empty:
            return []
        numbers = numbers[self.is_training]
        moves = pd.Series(self._moves[self.is_training], numbers.index, name=self.name)
        if self.is_level:
            # Whatever trends resembles a level. A copy of it also makes the same changes.
            changes = numbers.groupby(self.timeline.subjects[self.is_training]).diff()
            found = copies_of_target(changes, moves) + copies_of_target(numbers, moves)
        else:
            found = copies_of_target(numbers, moves, together=self._is_return)
        if (self._is_return or self.is_price) and not self.timeline.subjects.any():
            returns = moves.shift(1).to_frame()
            found += future_predictors(returns, numbers) + averages_of_future(returns, numbers)
        return list(dict.fromkeys(found))

    def _training(self, values: np.ndarray) -> pd.DataFrame:
        rows = self.is_training
        return self.timeline[rows].table(values[rows], self._labels, self.name)

    @property
    def _moves(self) -> np.ndarray:
        return self.values - self.last if self.is_level else self.values

    @property
    def _labels(self) -> pd.Index:
        if isinstance(self.times, pd.DatetimeIndex):
            return self.times.to_period("D")
        return "row " + self.times.astype(str)

    @property
    def _per_year(self) -> int:
        """The number of dates in a year. Rows without dates count as months."""
        if not isinstance(self.times, pd.DatetimeIndex):
            return 12
        return max(round(365.25 * len(self.times) / (self.times[-1] - self.times[0]).days), 1)

    @property
    def is_price(self) -> bool:
        """Whether it is a level that is named as a traded price."""
        is_named = _PRICE.fullmatch(key(self.name)) is not None
        return self.is_level and is_named and self.values.min() >= 0

    @property
    def _is_centred(self) -> bool:
        values = self.values[self.is_training]
        return bool(values.min() < 0 < values.max() and abs(values.mean()) < 2 * values.std())

    @property
    def _is_decimal_return(self) -> bool:
        typical = np.median(np.abs(self.values[self.is_training]))
        return self._is_centred and bool(typical < _LARGEST_TYPICAL_RETURN)

    @property
    def _is_return(self) -> bool:
        is_named = _RETURN.fullmatch(key(self.name)) is not None
        return self._is_decimal_return or (self._is_centred and is_named)
