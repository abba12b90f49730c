"""Tables in memory, from pandas, polars or Arrow, as pandas objects."""

from typing import Any

import pandas as pd


def is_table(source: object) -> bool:
    """Whether this is a table or a column of pandas, polars, Arrow or a library like them."""
    return isinstance(source, pd.DataFrame | pd.Series) or _wrapped(source) is not None


def to_pandas(source: Any) -> Any:
    """Another library's table or column as pandas' own. Anything else is returned as it is."""
    if isinstance(source, pd.DataFrame | pd.Series) or (table := _wrapped(source)) is None:
        return source
    if hasattr(table, "collect"):
        table = table.collect()
    return table.to_pandas()


def _wrapped(source: Any) -> Any:
    if type(source).__module__.partition(".")[0] in ("builtins", "numpy", "pathlib"):
        return None  # Paths and arrays do not pay for the import.
    import narwhals

    table = narwhals.from_native(source, pass_through=True, allow_series=True)
    is_wrapped = isinstance(table, narwhals.DataFrame | narwhals.LazyFrame | narwhals.Series)
    return table if is_wrapped else None
