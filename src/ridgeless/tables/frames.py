"""Tables in memory, from pandas, polars or Arrow, as pandas objects."""

from typing import Any

import pandas as pd

from ridgeless.tables.columns import as_list
from ridgeless.tables.dates import could_be_date
from ridgeless.tables.sheets import Body, Row, Sheet, check_rows, top_rows


def is_table(source: object) -> bool:
    """Whether this is a table or a column of pandas, polars, Arrow or a library like them."""
    return isinstance(source, pd.DataFrame | pd.Series) or _wrapped(source) is not None


def to_pandas(source: object) -> pd.DataFrame | pd.Series:
    """Another library's table or column as pandas' own. Anything else is returned as it is."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return source
    table = _wrapped(source)
    if table is None:
        return source
    if hasattr(table, "collect"):
        table = table.collect()
    return table.to_pandas()


def frame_sheet(frame: pd.DataFrame, loads_all: bool) -> Sheet:
    """A data frame as it would stand in a spreadsheet, with its index on the left."""
    check_rows(len(frame))
    names = [tuple(map(str, n)) if isinstance(n, tuple) else (str(n),) for n in frame.columns]
    cells = [column for _, column in frame.reset_index(drop=True).items()]
    for at in reversed(range(frame.index.nlevels)):
        level = frame.index.get_level_values(at)
        if not _is_row_numbers(frame.index, loads_all) and level.name not in frame.columns:
            names.insert(0, (f"level_{at}" if level.name is None else str(level.name),))
            cells.insert(0, pd.Series(level))
    top: list[Row] = [[" ".join(name).strip() for name in names]]
    if loads_all:  # The dates must be found, and pandas may have taken a title for the header.
        top += zip(*(as_list(column.iloc[: top_rows(len(cells))]) for column in cells), strict=True)
    numeric = {at for at, column in enumerate(cells) if column.dtype.kind in "biuf"}

    def body(number: int, header: Row) -> Body:
        under = cells if number == 1 else [column.iloc[number - 1 :] for column in cells]
        return Body(len(frame) + 1 - number, under.__getitem__, numeric)

    levels = {at: name for at, name in enumerate(names) if len(name) > 1}
    return Sheet(top, body, is_typed=True, levels=levels)


def _is_row_numbers(index: pd.Index, may_be_dates: bool) -> bool:
    if index.nlevels > 1 or index.name is not None or index.dtype.kind not in "iu":
        return False
    first = index[:20].tolist()
    is_dated = may_be_dates and not isinstance(index, pd.RangeIndex)
    return not (is_dated and all(map(could_be_date, first)))


def _wrapped(source: object) -> Any:
    if type(source).__module__.partition(".")[0] in ("builtins", "numpy", "pathlib"):
        return None  # Paths and arrays do not pay for the import.
    import narwhals

    table = narwhals.from_native(source, pass_through=True, allow_series=True)
    is_wrapped = isinstance(table, narwhals.DataFrame | narwhals.LazyFrame | narwhals.Series)
    return table if is_wrapped else None
