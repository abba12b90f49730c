"""The options that the reader consults, and the span of dates that they ask for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd


class TableOptions(Protocol):
    """The part of `ridgeless.ReadOptions` that concerns one file."""

    @property
    def sheets(self) -> Sequence[str]: ...
    @property
    def encoding(self) -> str | None: ...
    @property
    def date_column(self) -> str | None: ...
    @property
    def date_option(self) -> str: ...
    @property
    def day_first(self) -> bool | None: ...
    @property
    def targets(self) -> Sequence[str]: ...
    @property
    def predictors(self) -> Sequence[str]: ...
    @property
    def exclude(self) -> Sequence[str]: ...
    @property
    def risk_free(self) -> str | None: ...
    @property
    def id(self) -> str | None: ...
    @property
    def start(self) -> str | None: ...
    @property
    def end(self) -> str | None: ...


@dataclass(frozen=True)
class Defaults:
    """`TableOptions` that ask for nothing."""

    sheets: Sequence[str] = ()
    encoding: str | None = None
    date_column: str | None = None
    date_option: str = "date_column"
    day_first: bool | None = None
    targets: Sequence[str] = ()
    predictors: Sequence[str] = ()
    exclude: Sequence[str] = ()
    risk_free: str | None = None
    id: str | None = None
    start: str | None = None
    end: str | None = None


def side_of_span(days: np.ndarray, options: TableOptions) -> np.ndarray:
    """-1 for each day before `start`, 1 for each day after `end`, and otherwise 0."""
    sides = np.zeros(len(days), np.int8)
    with suppress(ValueError):  # Whoever cuts the sample explains a bound that is no date.
        if options.start:
            sides[days < np.datetime64(pd.Period(options.start).start_time, "D")] = -1
        if options.end:
            sides[days > np.datetime64(pd.Period(options.end).end_time.date())] = 1
    return sides
