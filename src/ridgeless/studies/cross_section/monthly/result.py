"""The next period's weights, and the trades that lead to them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.files import write_file
from ridgeless.folders import output_folder
from ridgeless.options.settings import settings_file
from ridgeless.report.frame import Page, page_html
from ridgeless.report.screens import json_text
from ridgeless.report.tables import Table, to_csv
from ridgeless.studies.cross_section.monthly import options, report
from ridgeless.studies.cross_section.monthly.log import (
    by_period,
    entries,
    read_log,
    set_aside_other_log,
    strategy_key,
    updated,
)
from ridgeless.studies.cross_section.monthly.state import State
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.result import PathLike, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TradeList(Result):
    """The weights of a cross section for the next period, and the trades that lead to them.

    Attributes
    ----------
    as_of, period : pandas.Period
        The period of the latest characteristics, and the one in which the weights are held.
    trades : pandas.DataFrame
        A row for each `asset` that is scored or held, best first. The `weight`, the weight `held`
        and the `trade` between them are shares of capital. With `capital`, the trade's `amount`
        and the `target_amount` follow, and with prices its `shares` and the `target_shares`.
        Shares are rounded to the nearest, or down where a long-only list would exceed the capital.
        `action` is buy, sell, short, cover, "sell and short" or "cover and buy", or is empty.
        `note` marks the stocks that are halted, have no score, or are no longer or were never in
        the data. All but the halted are closed out, as they are in a backtest.
    cost : float
        The estimated cost of the trades, as a share of capital.
    capital : float or None
    has_real_holdings : bool
        Whether the trades start from holdings that were given, and not from the backtest's.
    revised : tuple of str
        The dates whose data have changed since the last run.
    reused : int
        The number of periods whose stored scores were kept.
    log : pandas.DataFrame
        The `score`, `weight` and later `outcome` of each stock in each list of the output folder.
        `strategy` is a code for the model, its inputs and the kind of portfolio. If a folder's log
        has another code, it is kept as ``log-CODE.csv``, and resumed when that strategy returns.
    odd_prices : tuple of str
        The stocks whose price in the holdings is far from that in the data, with both prices.
    suspects : tuple of str
        The characteristics that look like the future.
    notes : tuple of str
        How the holdings and the prices were read.
    """

    as_of: pd.Period
    period: pd.Period
    trades: pd.DataFrame
    cost: float
    capital: float | None
    has_real_holdings: bool
    revised: tuple[str, ...]
    reused: int
    log: pd.DataFrame
    odd_prices: tuple[str, ...]
    suspects: tuple[str, ...]
    notes: tuple[str, ...]
    recipe: Recipe
    _panel: StockPanel
    _state: State
    _holdings_files: tuple[str, ...]

    @property
    def has_evidence(self) -> bool:
        """False: a trade list makes no claim. The backtest's verdict does."""
        return False

    @property
    def weights(self) -> pd.Series:
        """The weight to hold in each stock."""
        return self.trades.set_index("asset")["weight"]

    @property
    def turnover(self) -> float:
        """Purchases and sales together, as a share of capital."""
        return float(self.trades["trade"].abs().sum())

    @property
    def is_past(self) -> bool:
        """Whether the period was over before today."""
        return bool(self.period.end_time < pd.Timestamp.now())

    @cached_property
    def record(self) -> pd.DataFrame:
        """Each logged list's `names` held, its `return` before costs and its rank `ic`."""
        return by_period(self.log)

    @property
    def cautions(self) -> tuple[str, ...]:
        """What to read before trading."""
        return tuple(map(str, report.warnings(self)))

    def summary(self) -> pd.DataFrame:
        """The names and the long, short and net totals of what is held, traded and aimed at."""
        table = self.trades[["held", "trade", "weight"]]
        long, short = table.clip(lower=0).sum(), table.clip(upper=0).sum()
        names = table.ne(0).assign(trade=self.trades["action"] != "").sum()
        totals = {"names": names, "long": long, "short": short, "net": long + short}
        return pd.DataFrame(totals)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the largest trades."""
        return report.plot_trades(self, ax)

    def report(self, path: PathLike) -> Path:
        """Write a self-contained HTML page, and return its path."""
        return write_file(path, page_html(self._page(), {}))

    def write(
        self, folder: PathLike, *, threads: int | None = None, settings: PathLike | None = None
    ) -> Path:
        """Write `trades.csv`, the page, the JSON and the state, and add to the folder's log.

        `settings` is the file that the run was read from. It and the holdings are never replaced.
        Nothing is drawn, so `threads` has no effect. Returns the path of the trades.
        """
        source = None if settings is None else settings_file(settings)
        inputs: list[PathLike] = [*self.recipe.inputs, *self._holdings_files]
        inputs += filter(None, [source])
        writes = options.ALWAYS_WRITTEN
        with output_folder(folder, "forecast", inputs=inputs, writes=writes) as path:
            key = strategy_key(self.recipe)
            new = entries(self.period, self.trades, key)
            logged = replace(self, log=updated(read_log(path, key), new, self._panel))
            set_aside_other_log(path, key)
            self.recipe.write(path / options.SETTINGS_FILE, source)
            write_file(path / options.LOG_FILE, to_csv(logged.log))
            write_file(path / options.JSON_FILE, json_text(logged.to_dict()) + "\n")
            logged.report(path / options.PAGE_FILE)
            self._state.write(path)
            return write_file(path / options.TRADES_FILE, to_csv(self.trades))

    def _findings(self) -> list[Finding]:
        return report.findings(self)

    def _page(self) -> Page:
        return report.page(self)

    def _main_tables(self) -> list[Table]:
        return report.tables(self)

    def _json(self) -> dict[str, object]:
        trades = self.trades
        return {
            "is_past": self.is_past,
            "warnings": self.cautions,
            "as_of": self.as_of,
            "period": self.period,
            "holdings": "given" if self.has_real_holdings else "backtest",
            "capital": self.capital,
            "turnover": self.turnover,
            "cost": self.cost,
            "totals": self.summary().to_dict("index"),
            **{name: report.marked(trades, note) for name, note in report.NOTES.items()},
            "revised": self.revised,
            "reused": self.reused,
            "record": self.record.reset_index(),
        }

    def _recipe(self) -> Recipe:
        return self.recipe

    def __repr__(self) -> str:
        return "\n".join([*self.cautions, f"<TradeList: {self._findings()[0].claim}>"])
