"""The log of forecasts against outcomes: a row for each stock in each list that was made."""

import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.errors import FileError, warn
from ridgeless.files import read_bytes, write_file
from ridgeless.studies.cross_section.monthly.options import LOG_FILE
from ridgeless.studies.recipe import Recipe

_COLUMNS = {"period": object, "asset": object, "score": float, "weight": float, "outcome": float}
# These make a strategy another one. Caps, costs and capital may change from list to list.
_DEFINING = (
    *("target", "characteristics", "scores", "model", "method", "features", "window", "horizon"),
    *("execution_lag", "long_only", "universe", "neutral", "benchmark"),
)


def strategy_key(recipe: Recipe) -> str:
    """A short code that tells one strategy's log from another's."""
    values = json.dumps([recipe.values.get(name) for name in _DEFINING])
    return f"s{zlib.crc32(values.encode()):08x}"


def entries(period: pd.Period, trades: pd.DataFrame, strategy: str) -> pd.DataFrame:
    """One list's rows of the log, still without their outcomes."""
    rows = trades.reset_index().assign(period=str(period), outcome=np.nan)
    return rows[list(_COLUMNS)].astype(_COLUMNS).assign(strategy=strategy)


def read_log(folder: Path, strategy: str) -> pd.DataFrame | None:
    """This strategy's log in an output folder, if it has one."""
    for path in (folder / LOG_FILE, _aside(folder, strategy)):
        log = _read(path)
        if log is not None and _owner(log) in (None, strategy):
            return log.assign(strategy=strategy)
    return None


def set_aside_other_log(folder: Path, strategy: str) -> None:
    """Keep the folder's log under another name, if it is that of another strategy."""
    path = folder / LOG_FILE
    log = _read(path, rows=1)
    owner = None if log is None else _owner(log)
    if owner and owner != strategy:
        kept = _aside(folder, owner)
        write_file(kept, read_bytes(path))
        warn(
            "file",
            f"{folder} held the list of another strategy, whose log is now {kept.name}. Give each "
            "strategy a folder of its own.",
        )


def _aside(folder: Path, strategy: str) -> Path:
    return folder / f"log-{strategy}.csv"


def _owner(log: pd.DataFrame) -> str | None:
    return str(log["strategy"].iloc[0]) if "strategy" in log and len(log) else None


def _read(path: Path, rows: int | None = None) -> pd.DataFrame | None:
    if not path.exists():
        return None
    blanks = {name: [""] for name, kind in _COLUMNS.items() if kind is float}
    try:
        log = pd.read_csv(path, nrows=rows, dtype=_COLUMNS, keep_default_na=False, na_values=blanks)
        log = log[[*_COLUMNS, *log.columns.intersection(["strategy"])]]
    except (ValueError, KeyError, OSError) as error:
        raise FileError(
            f"{path} is not a log of forecasts ({error}). Move it, or choose another folder."
        ) from error
    # Writing put an apostrophe before what a spreadsheet would take for a formula.
    return log.assign(asset=log["asset"].str.replace(r"^'(?= *[-=+@])", "", regex=True))


def updated(log: pd.DataFrame | None, new: pd.DataFrame, panel: StockPanel) -> pd.DataFrame:
    """The log with the new list, and with every return that the panel knows.

    A list replaces an earlier one for its period, unless a later period has been logged since.
    """
    if log is not None:
        is_same = log["period"] == new["period"].iloc[0]
        is_settled = is_same.any() and (log["period"] > new["period"].iloc[0]).any()
        new = log if is_settled else pd.concat([log[~is_same], new])
    log = new.sort_values("period", kind="stable", ignore_index=True)
    outcomes = log["outcome"].to_numpy(copy=True)
    stocks = pd.Index(panel.stock_names).get_indexer(log["asset"])
    places = {str(period): at for at, period in enumerate(panel.return_periods[: panel.realised])}
    for period, own in log.groupby("period").indices.items():
        if period in places:
            outcomes[own] = _returns(panel, places[period])[stocks[own]]
    return log.assign(outcome=outcomes)


def by_period(log: pd.DataFrame) -> pd.DataFrame:
    """Each list's `names` held, and once they are known its `return` before costs and rank `ic`."""
    rows = {}
    for period, own in log.groupby("period"):
        # The compiled rank correlation would take longer to load than this takes to run.
        ic = own[["score", "outcome"]].corr("spearman").iloc[0, 1]
        earned = (own["weight"] * own["outcome"]).sum(min_count=1)
        rows[period] = {"names": np.count_nonzero(own["weight"]), "return": earned, "ic": ic}
    return pd.DataFrame.from_dict(rows, "index").rename_axis("period")


def _returns(panel: StockPanel, period: int) -> np.ndarray:
    """Each stock's next return, with any move across a halt, and a last NaN for unknown stocks."""
    returns = np.full(len(panel.stock_names) + 1, np.nan)
    rows = panel.rows(period)
    returns[panel.stocks[rows]] = panel.next_returns[rows]
    is_due = panel.late.periods == period
    resumed = panel.stocks[panel.late.rows[is_due]]
    returns[resumed] = np.nan_to_num(returns[resumed])
    np.add.at(returns, resumed, panel.late.returns[is_due])
    return returns
