"""The accounts of a portfolio of stocks: what it holds, trades, pays and earns in each period.

Everything is a share of that period's capital. Weights drift with returns before costs.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.scores import Period

# A stock that has been halted for longer is taken to have left the panel.
LONGEST_FREEZE_YEARS = 1


@dataclass(frozen=True, eq=False)
class Opening:
    """The holdings before a period's trades: in its own stocks, and then in any halted others."""

    stocks: np.ndarray
    listed: int  # How many of them are the period's own.
    rows: np.ndarray  # Each stock's latest row in the panel.
    held: np.ndarray
    benchmark: np.ndarray  # Its weights, which are zero unless the portfolio is long only.
    is_frozen: np.ndarray  # It cannot be traded.
    departed: np.ndarray  # The holdings in stocks that have left the panel, which are sold.
    departed_rows: np.ndarray

    @property
    def is_cash(self) -> bool:
        """Whether nothing is held."""
        return not self.held.any() and not self.departed.any()

    def trades(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The trades that lead to these weights, with those of the departed, and their rows."""
        trades = np.append(weights - self.held, -self.departed)
        return trades, np.append(self.rows, self.departed_rows)


class Accounts:
    """A portfolio's holdings and record. Call `open` and then `close` for each period in turn."""

    def __init__(self, terms: Terms, has_benchmark: bool) -> None:
        self.terms = terms
        self.has_benchmark = has_benchmark
        stock_count = len(terms.panel.stock_names)
        self.held = np.zeros(stock_count)
        self.record: dict[str, list[float]] = defaultdict(list)
        self._was_in_benchmark = np.zeros(stock_count, bool)
        self._latest_rows = np.zeros(stock_count, int)
        self._latest_times = np.zeros(stock_count, int)
        # By the time at which each is revealed: a halted stock, its two weights, and its move.
        self._moves: dict[int, list[tuple[int, np.ndarray, float]]] = defaultdict(list)
        self._halted_growth = np.ones(stock_count)

    def take_over(self, period: Period, holdings: np.ndarray) -> Opening:
        """Open a period with real holdings: by stock, and then in any that the panel lacks."""
        self.held, unknown = np.split(holdings, [len(self.held)])
        opening = self.open(period, longest_freeze=math.inf)
        # Those are sold at the costs of the period's dearest stock.
        rows = self.terms.rows(period)
        dearest = rows[self.terms.cost[rows].argmax()]
        return replace(
            opening,
            departed=np.append(opening.departed, unknown),
            departed_rows=np.append(opening.departed_rows, np.full(len(unknown), dearest)),
        )

    def open(self, period: Period, longest_freeze: float = LONGEST_FREEZE_YEARS) -> Opening:
        """What is held as the period's trading starts."""
        terms = self.terms
        panel = terms.panel
        self._latest_rows[period.stocks] = terms.rows(period)
        self._latest_times[period.stocks] = period.time
        self._halted_growth[period.stocks] = 1
        # A halted stock stays in the benchmark, whether or not it is held.
        matters = (self.held != 0) | self._was_in_benchmark
        absent = np.flatnonzero(matters & (self._latest_times < period.time))
        waited = period.time - self._latest_times[absent]
        is_halted = np.isin(absent, panel.halted_in(terms.first + period.time))
        is_halted &= waited <= longest_freeze * panel.periods_per_year
        stocks = np.append(period.stocks, absent[is_halted])
        rows = self._latest_rows[stocks]
        is_frozen = terms.is_halted[rows]
        is_frozen[len(period.stocks) :] = True
        departed = absent[~is_halted & (self.held[absent] != 0)]
        benchmark = terms.benchmark_weights(rows) * self.has_benchmark
        self._was_in_benchmark[:] = False
        self._was_in_benchmark[stocks] = benchmark > 0
        return Opening(
            stocks=stocks,
            listed=len(period.stocks),
            rows=rows,
            held=self.held[stocks],
            benchmark=benchmark,
            is_frozen=is_frozen,
            departed=self.held[departed],
            departed_rows=self._latest_rows[departed],
        )

    def close(self, period: Period, opening: Opening, weights: np.ndarray) -> None:
        """Trade to these weights, earn the period's returns, and let the weights drift."""
        terms = self.terms
        trades, rows = opening.trades(weights)
        impact = trades**2 @ terms.impact[rows]
        borrowing = np.maximum(-weights, 0) @ terms.borrow[opening.rows]
        costs = np.abs(trades) @ terms.cost[rows] + impact + borrowing

        halted_returns, other_gains = self._revealed(period.time, opening.stocks[opening.listed :])
        returns = np.append(period.returns, halted_returns)
        both = np.stack([weights, opening.benchmark])
        gross, benchmark_return = both @ returns + other_gains
        if period.late is not None:
            late = period.late.tocoo()
            for place, time, move in zip(late.row, late.col, late.data, strict=True):
                self._moves[int(time)].append((period.stocks[place], both[:, place], move))
        self.held = np.zeros(len(self.held))
        if gross > -1:
            self.held[opening.stocks] = weights * (1 + returns) / (1 + gross)

        outcome = {
            "gross": gross,
            "net": gross - costs,
            "traded": np.abs(trades).sum(),
            "exposure": np.abs(weights).sum(),
            "names": np.count_nonzero(weights),
            "impact": impact,
            "borrowing": borrowing,
        }
        if self.has_benchmark:
            outcome |= {"benchmark": benchmark_return, "active_share": 1 - both.min(0).sum()}
        for name, value in outcome.items():
            self.record[name].append(float(value))

    def _revealed(self, time: int, halted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The halted stocks' returns, and the portfolio's and benchmark's gains on other stocks.

        A stock without a row was counted as sold, and still earns its move across the gap.
        """
        returns = np.zeros(len(halted))
        gains = np.zeros(2)
        due = [each for each in self._moves if each <= time]
        for stock, weight, move in (entry for each in due for entry in self._moves.pop(each)):
            if stock in halted:
                # A move is for each unit held when the halt began.
                returns[halted == stock] += move / (self._halted_growth[stock] or 1)
                self._halted_growth[stock] += move
            else:
                gains += weight * move
        return returns, gains
