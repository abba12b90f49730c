"""Scores made elsewhere, joined to a panel's rows on their dates and stocks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.errors import InputError
from ridgeless.tables.frames import is_table, to_pandas
from ridgeless.tables.headings import key
from ridgeless.tables.records import Records, read_records
from ridgeless.words import listing, option

_KEYS_NEEDED = (
    "Scores are joined on the date and the stock, never by position. Pass the name of a column of "
    "the panel, a Series indexed by (date, stock), or a table with those two keys and the scores."
)


def with_scores(panel: StockPanel, scores: object, options: PanelOptions) -> StockPanel:
    """The panel with a score for each row: from one of its extra columns, or from a table."""
    notes: list[str]
    if isinstance(scores, str):
        values, notes = _from_column(panel, scores), []
    else:
        values, notes = _from_table(panel, scores, options)
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax())
        period = panel.periods[panel.offsets.searchsorted(row, side="right") - 1]
        raise InputError(
            f"The score of {panel.stock_names[panel.stocks[row]]} in {period} is infinite. Give a "
            "number, or leave it empty."
        )
    named = replace(panel.origin.options, scores=scores if isinstance(scores, str) else None)
    origin = replace(panel.origin, options=named)
    return replace(panel, scores=values, origin=origin, notes=(*panel.notes, *notes))


def _from_column(panel: StockPanel, name: str) -> np.ndarray:
    try:
        return np.asarray(panel.extra(name), float)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name!r} holds text. Name a column of numbers as the scores.") from None


def _from_table(
    panel: StockPanel, scores: object, options: PanelOptions
) -> tuple[np.ndarray, list[str]]:
    """The scores in the panel's order, and a note on those that match no row."""
    given = _keyed(_as_long(scores, panel), options)
    repeated = given[given.duplicated(["day", "stock"])]
    if len(repeated):
        day, stock, _ = repeated.iloc[0]
        raise InputError(f"{stock} has several scores on {day:%Y-%m-%d}. Keep one.")
    periods = pd.DatetimeIndex(given["day"]).to_period(panel.periods.freq)
    given["period"] = panel.periods.get_indexer(periods)
    given["place"] = pd.Index(panel.stock_names).get_indexer(given["stock"])
    found = given[(given["period"] >= 0) & (given["place"] >= 0)]
    # Of a stock's scores within one period, the latest is the one known at its end.
    found = found.sort_values("day", kind="stable").drop_duplicates(
        ["period", "place"], keep="last"
    )

    count = len(panel.stock_names)
    by_key = found["score"].set_axis(found["period"] * count + found["place"])
    values = by_key.reindex(panel.period_of_rows * count + panel.stocks).to_numpy(float)
    used = int(np.count_nonzero(~np.isnan(values)))
    if not used:
        raise InputError(
            f"No score matches a row of the panel, which runs from {panel.periods[0]} to "
            f"{panel.periods[-1]} and has {listing(panel.stock_names[:3])}. The scores run from "
            f"{periods.min()} to {periods.max()} and have {listing(given['stock'].unique()[:3])}. "
            "Write the dates and the stocks alike in both."
        )
    note = f"Of {len(given):,} scores, {used:,} match a period and a stock of the panel."
    return values, [note]


def _as_long(scores: object, panel: StockPanel) -> pd.DataFrame:
    """The scores with their keys in columns. A table with a column for each stock is stacked."""
    if not is_table(scores):
        raise InputError(f"{option('scores')} is a {type(scores).__name__}. {_KEYS_NEEDED}")
    table = to_pandas(scores)
    is_flat = isinstance(table, pd.DataFrame) and table.index.nlevels == 1
    if is_flat and table.columns.astype(str).isin(panel.stock_names).sum() > 1:
        if isinstance(table.index, pd.RangeIndex):
            raise InputError(f"The scores have no dates in their index. {_KEYS_NEEDED}")
        table = table.rename_axis(index="date", columns="id").stack()
    if isinstance(table, pd.Series):
        table = table.to_frame("score" if "score" not in table.index.names else "value")
    has_keys = table.index.nlevels > 1 or (table.shape[1] == 2 and table.index.dtype.kind != "i")
    table = table.reset_index(drop=not has_keys)
    if table.shape[1] < 3:
        raise InputError(f"The scores lack their dates or their stocks. {_KEYS_NEEDED}")
    return table


def _keyed(table: pd.DataFrame, options: PanelOptions) -> pd.DataFrame:
    """The `day`, the `stock` and the `score` of each row that has all three."""
    records = read_records(table, replace(options.read_options(), date_column=None, sheet=None))
    date = _heading(records, options.date) or records.date_heading()
    if date is None:
        raise InputError(f"The scores have no column of dates. {_KEYS_NEEDED}")
    records, days = records.dated(date)
    others = [name for name in records.names if name not in (date, *records.date_parts(date))]
    texts = list(filter(records.is_text, others))
    stock = _heading(records, options.id) or (texts or others)[0]
    others.remove(stock)
    if len(others) != 1:
        raise InputError(
            f"Beside its keys, the table of scores has {listing(others)}. Keep only one column."
        )
    codes, labels = records.labels(stock)
    stocks = pd.Categorical.from_codes(codes, pd.Index(labels))
    columns = {"day": days, "stock": stocks, "score": records.numbers(others[0])}
    return pd.DataFrame(columns).dropna()


def _heading(records: Records, name: str | None) -> str | None:
    """The heading that the panel's own option names, if the scores have it too."""
    return next((each for each in records.names if name and key(each) == key(name)), None)
