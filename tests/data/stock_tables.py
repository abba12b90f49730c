"""Small long panels, and what reading them should give, worked out row by row."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ridgeless.data.stocks.reading import read_panel

KEYS = {"date": "date", "id": "ticker", "target": "ret", "min_stocks": 3}
ARRAYS = ("offsets", "stocks", "stock_names", "characteristics", "next_returns", "market_values")


def long_table(months=30, stocks=12, seed=0, ragged=True):
    """With gaps, ties and missing values, and identifiers that look like other things."""
    rng = np.random.default_rng(seed)
    names = ["NA", "007", "7", *(f"S{number}" for number in range(stocks - 3))]
    dates = pd.date_range("2001-01-31", periods=months, freq="ME")
    table = pd.MultiIndex.from_product([dates, names], names=["date", "ticker"]).to_frame(False)
    count = len(table)
    table["ret"] = rng.normal(0.01, 0.08, count).round(5)
    table["value"] = rng.normal(size=count).round(4)
    table["score"] = rng.integers(0, 4, count).astype(float)
    table["me"] = rng.lognormal(7, 1, count).round(2)
    if ragged:
        for name in ("ret", "value", "score", "me"):
            table.loc[rng.random(count) < 0.06, name] = np.nan
        table = table[rng.random(count) > 0.08].reset_index(drop=True)
    return table


def read(source, **options):
    return read_panel(source, **KEYS | options)


def as_frame(panel):
    """The panel by period, as text, and stock."""
    periods = panel.periods.astype(str).repeat(np.diff(panel.offsets))
    index = pd.MultiIndex.from_arrays([periods, panel.stock_names[panel.stocks]])
    frame = pd.DataFrame(panel.characteristics, index, panel.characteristic_names)
    return frame.assign(next=panel.next_returns, size=panel.market_values)


def are_halted(table):
    """The rows without a return, of stocks that have had one."""
    return table["ret"].isna() & table.groupby("ticker")["ret"].ffill().notna()


def by_hand(table, names):
    """`as_frame` of the right answer, as a dict of rows."""
    months = table["date"].dt.to_period("M")
    earned = dict(zip(zip(months, table["ticker"], strict=True), table["ret"], strict=True))
    expected = {}
    for month, rows in table[~are_halted(table)].dropna(subset=names, how="all").groupby(months):
        ranks = rankdata(rows[names], axis=0, nan_policy="omit")
        ranks = np.nan_to_num((ranks - 0.5) / rows[names].count().to_numpy() - 0.5)
        for ticker, own in zip(rows["ticker"], ranks, strict=True):
            later = np.nan_to_num(earned.get((month + 1, ticker), 0))
            expected[str(month), ticker] = [*own, np.nan if month == months.max() else later]
    return expected


def assert_same(panel, other):
    assert panel.periods.equals(other.periods)
    assert panel.characteristic_names == other.characteristic_names
    for name in ARRAYS:
        np.testing.assert_array_equal(getattr(panel, name), getattr(other, name), err_msg=name)
