"""What a cross-sectional study runs on: stocks period by period, or ready-made factors."""

from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from ridgeless.data.stocks.options import PanelOptions
from ridgeless.errors import InputError
from ridgeless.tables.headings import key

# A value for each row: labels, or float64 numbers as the table has them.
ExtraColumn: TypeAlias = "np.ndarray | pd.Categorical"


@dataclass(frozen=True)
class PanelOrigin:
    """Where a panel came from, and how to read it in the same way again."""

    files: tuple[str, ...] = ()  # Empty for a table in memory.
    options: PanelOptions = field(default_factory=PanelOptions)  # These name the characteristics.


@dataclass(frozen=True, eq=False)
class LateReturns:
    """What positions earn when a halted stock trades again, a period or more after they were due.

    Attributes
    ----------
    rows : numpy.ndarray
        The panel's row whose position was caught in the halt, rising. A row may recur.
    periods : numpy.ndarray
        The place in the panel's `periods` of the period with whose next returns it became known.
        It is later than the row's own, and is never an open period.
    returns : numpy.ndarray
        Decimal excess returns, for each unit held when the position was taken.
    """

    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    periods: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    returns: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Coverage:
    """How complete the table was, which ranks and left-out rows no longer show.

    Attributes
    ----------
    stocks : pandas.DataFrame
        For each period of the table, skipped ones too, how many stocks have what a column names.
    known : dict
        By characteristic, how many stocks have a value in each of the panel's periods.
    undescribed : tuple of str
        The stocks that the last period leaves out for lack of characteristics.
    """

    stocks: pd.DataFrame = field(default_factory=pd.DataFrame)
    known: dict[str, np.ndarray] = field(default_factory=dict)
    undescribed: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StockPanel:
    """A row for each stock in each formation period, ordered by period and then by name.

    A row holds what was known at its period's end, beside the return of the period after.

    Attributes
    ----------
    periods : pandas.PeriodIndex
        The formation periods, rising. Skipped periods leave gaps.
    return_periods : pandas.PeriodIndex
        The period after each, in which its `next_returns` are earned.
    frequency : str
    periods_per_year : int
    offsets : numpy.ndarray
        int64, (periods + 1,). Period ``t`` has the rows ``offsets[t]:offsets[t + 1]``.
    stocks : numpy.ndarray
        int32, (rows,). Each row's place in `stock_names`, rising within a period.
    stock_names : numpy.ndarray
        The identifiers as text, sorted.
    characteristics : numpy.ndarray
        float32, (rows, characteristics), in C order. Ranks within the period, between -0.5 and
        0.5, and 0 where the value is missing.
    characteristic_names : tuple of str
    next_returns : numpy.ndarray
        float64, (rows,). Decimal excess returns. NaN in an open last period, and nowhere else.
    late : LateReturns
        The moves across trading halts, which `next_returns` leaves out.
    halts : numpy.ndarray
        int64, (2, halts). The period, rising, and the stock of each row of the table that is not
        in the panel because its stock could not be traded.
    market_values : numpy.ndarray or None
        float64, (rows,). At the end of the formation period: positive, or NaN where unknown.
    prices : pandas.Series or None
        The latest price of each stock that has one, by name.
    extras : dict
        Columns that need not be characteristics, by their heading in the table, each (rows,) and
        as known at the end of the formation period. Text and codes are a `pandas.Categorical`.
    groups : str or None
        The one of `extras` by which results are broken down.
    scores : numpy.ndarray or None
        float64, (rows,). Made elsewhere, and known at the end of the formation period, or NaN.
    suspects : dict
        The characteristics that look like the future, and their rank correlations with it.
    is_open : bool
        Whether the last period's next returns are still to come. It then only gives the weights
        to hold now.
    pending : int
        How many more of the last periods lack their returns, which reach further ahead.
    span : int
        The number of periods that each of `next_returns` covers. Above 1, they overlap.
    counts : dict
        What was filled in or left out, by name: see `ridgeless.cross_section`.
    coverage : Coverage
    notes : tuple of str
        Sentences on how the data were read.
    origin : PanelOrigin
    """

    periods: pd.PeriodIndex
    return_periods: pd.PeriodIndex
    frequency: str
    periods_per_year: int
    offsets: np.ndarray
    stocks: np.ndarray
    stock_names: np.ndarray
    characteristics: np.ndarray
    characteristic_names: tuple[str, ...]
    next_returns: np.ndarray
    late: LateReturns = field(default_factory=LateReturns)
    halts: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.int64))
    market_values: np.ndarray | None = None
    prices: pd.Series | None = None
    extras: dict[str, ExtraColumn] = field(default_factory=dict)
    groups: str | None = None
    scores: np.ndarray | None = None
    suspects: dict[str, float] = field(default_factory=dict)
    is_open: bool = True
    pending: int = 0
    span: int = 1
    counts: dict[str, int] = field(default_factory=dict)
    coverage: Coverage = field(default_factory=Coverage)
    notes: tuple[str, ...] = ()
    origin: PanelOrigin = field(default_factory=PanelOrigin)

    @property
    def realised(self) -> int:
        """How many periods, from the first, have their next returns."""
        return len(self.periods) - self.is_open - self.pending

    def rows(self, period: int) -> slice:
        """The rows of the period at this place in `periods`. Negative places count from the end."""
        period = range(len(self.periods))[period]
        return slice(int(self.offsets[period]), int(self.offsets[period + 1]))

    @property
    def period_of_rows(self) -> np.ndarray:
        """Each row's place in `periods`."""
        return np.arange(len(self.periods)).repeat(np.diff(self.offsets))

    def extra(self, name: str) -> ExtraColumn:
        """One of `extras`, however its heading is spelt."""
        if name in self.extras:
            return self.extras[name]
        for heading, column in self.extras.items():
            if key(heading) == key(name):
                return column
        raise InputError(f"The panel was read without the column {name!r}. Pass the table itself.")

    def only(self, is_kept: np.ndarray) -> "StockPanel":
        """The panel of these rows. A period without any is skipped."""
        if is_kept.all():
            return self
        rows = np.flatnonzero(is_kept)
        counts = np.bincount(self.period_of_rows[rows], minlength=len(self.periods))
        periods = np.flatnonzero(counts)
        realised = periods[periods < self.realised]
        # A move across a halt that ends in a skipped period waits for the next one.
        due = realised.searchsorted(self.late.periods)
        is_booked = is_kept[self.late.rows] & (due < len(realised))
        late = (rows.searchsorted(self.late.rows), due, self.late.returns)
        halts = self.halts[:, counts[self.halts[0]] > 0]
        return replace(
            self,
            periods=self.periods[periods],
            return_periods=self.return_periods[periods],
            offsets=np.append(0, counts[periods].cumsum()),
            stocks=self.stocks[rows],
            characteristics=self.characteristics[rows],
            next_returns=self.next_returns[rows],
            late=LateReturns(*(values[is_booked] for values in late)),
            halts=np.array([periods.searchsorted(halts[0]), halts[1]]),
            market_values=None if self.market_values is None else self.market_values[rows],
            extras={name: column[rows] for name, column in self.extras.items()},
            scores=None if self.scores is None else self.scores[rows],
            is_open=len(realised) < len(periods),
        )

    def halted_in(self, period: int) -> np.ndarray:
        """The stocks that are halted at the end of the period at this place in `periods`."""
        return self.halts[1, slice(*self.halts[0].searchsorted([period, period + 1]))]

    def __repr__(self) -> str:
        return "\n".join(self.notes)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FactorReturns:
    """Ready-made factors, which take the place of those made from characteristics.

    Attributes
    ----------
    returns : pandas.DataFrame
        Decimal excess returns, a column for each factor, on the `PeriodIndex` of the periods in
        which they were earned. NaN where a factor has no return; every row has some.
    next_period : pandas.Period
        The period after the last.
    frequency, periods_per_year, counts, notes, origin
        As in `StockPanel`.
    """

    returns: pd.DataFrame
    next_period: pd.Period
    frequency: str
    periods_per_year: int
    counts: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    origin: PanelOrigin = field(default_factory=PanelOrigin)

    def __repr__(self) -> str:
        return "\n".join(self.notes)
