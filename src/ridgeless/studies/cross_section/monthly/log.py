"""The log of forecasts against outcomes: a row for each stock in each list that was made."""

from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.errors import FileError
from ridgeless.studies.cross_section.monthly.options import LOG_FILE

_COLUMNS = {"period": object, "asset": object, "score": float, "weight": float, "outcome": float}


def entries(period: pd.Period, trades: pd.DataFrame) -> pd.DataFrame:
    """One list's rows of the log, still without their outcomes."""
    rows = trades.reset_index().assign(period=str(period), outcome=np.nan)
    return rows[list(_COLUMNS)].astype(_COLUMNS)


def read_log(folder: Path) -> pd.DataFrame | None:
    """The log in an output folder, if it has one."""
    path = folder / LOG_FILE
    if not path.exists():
        return None
    blanks = {name: [""] for name, kind in _COLUMNS.items() if kind is float}
    try:
        log = pd.read_csv(
            path, usecols=list(_COLUMNS), dtype=_COLUMNS, keep_default_na=False, na_values=blanks
        )
    except (ValueError, OSError) as error:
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
