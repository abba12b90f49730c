"""The terms on which each row of a panel can be held and traded, from the columns named."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.errors import InputError, LimitError
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.scores import Period
from ridgeless.words import option

MOST_GROUPS = 500
_YES = ("1", "1.0", "true", "yes", "y", "t")
_NO = ("0", "0.0", "false", "no", "n", "f")
# A column of costs is in another unit if its typical value is above the first of these, or any
# value is above the second.
_USUAL_COST, _HIGHEST_COST = 0.05, 1.0
_USUAL_FEE, _HIGHEST_FEE = 0.2, 20.0


@dataclass(frozen=True, eq=False)
class Terms:
    """Arrays with a value for each row of a panel, as known at the end of that row's period."""

    panel: StockPanel
    first: int  # The place in the panel of the first tested period.
    may_hold: np.ndarray
    is_halted: np.ndarray
    groups: tuple[np.ndarray, ...]  # Whole numbers. The stocks without a label are one group.
    exposures: tuple[np.ndarray, ...]  # NaN where unknown.
    benchmark: np.ndarray  # Weights, which need not add up to 1.
    cost: np.ndarray  # A trade of x, as a share of capital, costs this times |x|,
    impact: np.ndarray  # and this times x².
    borrow: np.ndarray  # A short position of x costs this times |x| each period.

    @classmethod
    def of(cls, panel: StockPanel, first: int, options: PortfolioOptions) -> "Terms":
        """Read the columns that the options name."""
        rows = len(panel.stocks)
        may_hold = flags(panel, options.universe) if options.universe else np.ones(rows, bool)
        is_halted = flags(panel, options.halted) if options.halted else np.zeros(rows, bool)
        neutral = {name: panel.extra(name) for name in options.neutral}
        groups = [_codes(name, c) for name, c in neutral.items() if isinstance(c, pd.Categorical)]
        exposures = [column for column in neutral.values() if isinstance(column, np.ndarray)]
        benchmark = _benchmark(panel, options.benchmark, may_hold)
        for exposure in exposures:
            may_hold &= np.isfinite(exposure)

        impact = np.broadcast_to(0.0, rows)
        if options.traded_value and options.capital:
            traded_value = _amounts(panel, options.traded_value)
            is_halted |= traded_value == 0
            per_amount = options.impact / np.where(traded_value > 0, traded_value, np.nan)
            impact = options.capital * _filled(panel, options.traded_value, per_amount, first)
        fee = _rates(panel, options.borrow_fee, first, _USUAL_FEE, _HIGHEST_FEE)
        return cls(
            panel=panel,
            first=first,
            may_hold=may_hold,
            is_halted=is_halted,
            groups=tuple(groups),
            exposures=tuple(exposures),
            benchmark=benchmark,
            cost=_rates(panel, options.cost, first, _USUAL_COST, _HIGHEST_COST),
            impact=impact,
            borrow=fee / panel.periods_per_year,
        )

    @property
    def typical_cost(self) -> float:
        """The mean cost of a trade in the tested periods, before price impact."""
        costs = self.cost[self.panel.offsets[self.first] :]
        return float(costs.mean() if np.ptp(costs) else costs[0])

    def rows(self, period: Period) -> np.ndarray:
        """The panel's rows of a period's stocks."""
        own = self.panel.rows(self.first + period.time)
        if len(period.stocks) == own.stop - own.start:
            return np.arange(own.start, own.stop)
        return own.start + self.panel.stocks[own].searchsorted(period.stocks)

    def neutral_table(self, rows: np.ndarray) -> np.ndarray:
        """A line for each group and exposure, and a column for each of these rows.

        Each exposure is scaled to at most 1 in size, and is NaN where unknown.
        """
        lines = [np.empty((0, len(rows)))]
        for codes in self.groups:
            lines.append(codes[rows] == np.unique(codes[rows])[:, None])
        for exposure in self.exposures:
            values = np.where(np.isfinite(exposure[rows]), exposure[rows], np.nan)
            lines.append(values[None] / (np.fmax.reduce(np.abs(values), initial=0) or 1))
        return np.concatenate(lines)

    def benchmark_weights(self, rows: np.ndarray) -> np.ndarray:
        """The benchmark's weights in these rows of one period. Equal if it has none there."""
        weights = self.benchmark[rows]
        total = weights.sum()
        return weights / total if total else np.full(len(rows), 1 / max(len(rows), 1))


def _codes(name: str, column: pd.Categorical) -> np.ndarray:
    if len(column.categories) > MOST_GROUPS:
        raise LimitError(
            f"{name!r} has {len(column.categories):,} groups, and {option('neutral')} takes at "
            f"most {MOST_GROUPS}. Name a column of broader groups."
        )
    return column.codes


def flags(panel: StockPanel, name: str) -> np.ndarray:
    """A column of yes and no. An empty cell is no."""
    column = pd.Categorical(panel.extra(name))
    words = [str(label).strip().lower() for label in column.categories]
    others = [word for word in words if word not in (*_YES, *_NO)]
    if others:
        raise InputError(
            f"{name!r} holds {others[0]!r}. It must hold 1 and 0, true and false, or yes and no."
        )
    return np.array([word in _YES for word in words] + [False])[column.codes]


def _amounts(panel: StockPanel, name: str) -> np.ndarray:
    """A column of numbers that cannot be negative."""
    column = panel.extra(name)
    try:
        values = np.asarray(column, float)
    except ValueError:
        raise InputError(f"{name!r} holds text. Name a column of numbers.") from None
    if (values < 0).any():
        row = int(np.argmax(values < 0))
        raise InputError(
            f"{name!r} is {values[row]:g} {_place(panel, row)}. It cannot be negative."
        )
    return np.where(np.isfinite(values), values, np.nan)


def _rates(
    panel: StockPanel, rate: float | str, first: int, usual: float, highest: float
) -> np.ndarray:
    """A cost for each row, from one number or from a column."""
    if not isinstance(rate, str):
        return np.broadcast_to(rate, len(panel.stocks))
    values = _filled(panel, rate, _amounts(panel, rate), first)
    is_wrong = values > highest
    start = panel.rows(first)
    if np.median(values[start]) > usual:
        is_wrong[start] = values[start] > usual
    if is_wrong.any():
        row = int(is_wrong.argmax())
        raise InputError(
            f"{rate!r} is {values[row]:g} {_place(panel, row)}, which would be "
            f"{values[row]:.0%}. Write it as a decimal: 0.001 is 10 basis points."
        )
    return values


def _filled(panel: StockPanel, name: str, costs: np.ndarray, first: int) -> np.ndarray:
    """Costs with each gap filled by the stock's last one, or else by a high one of its period."""
    if not np.isnan(costs).any():
        return costs
    periods = panel.period_of_rows
    filled = pd.Series(costs).groupby(panel.stocks).ffill()
    high = filled.groupby(periods).quantile(0.9).ffill().to_numpy()
    if np.isnan(high[first]):
        raise InputError(
            f"{name!r} is empty up to {panel.periods[first]}, when trading starts. Fill it in, or "
            f"pass a later {option('start')}."
        )
    return np.where(filled.isna(), np.nan_to_num(high)[periods], filled)


def _benchmark(panel: StockPanel, name: str | None, in_universe: np.ndarray) -> np.ndarray:
    if name:
        return np.nan_to_num(_amounts(panel, name))
    if panel.market_values is None:
        return in_universe.astype(float)
    return np.nan_to_num(panel.market_values) * in_universe


def _place(panel: StockPanel, row: int) -> str:
    period = panel.periods[panel.offsets.searchsorted(row, side="right") - 1]
    return f"for {panel.stock_names[panel.stocks[row]]} in {period}"
