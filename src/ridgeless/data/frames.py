"""Conversion of a table that was passed from Python to floats indexed by date."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.errors import InputError
from ridgeless.tables.frames import to_pandas
from ridgeless.words import listing

_DATE_TYPES = pd.DatetimeIndex | pd.PeriodIndex
_LEAST_REPEATED_DATES = 0.3


def dated(table: object) -> pd.DataFrame | pd.Series:
    """A table of any library with its one column of dates as the index.

    One column beside the dates gives a Series, and a long table a column for each asset. Anything
    else is returned as it is.
    """
    frame = _with_date_index(table)
    long = _by_date_and_asset(frame)
    if long is None:
        return frame
    if long.shape[1] != 1:
        raise InputError(
            f"The long table has {long.shape[1]} columns of values ({listing(map(str, long))}). "
            "Keep one beside the dates and assets, or name the target in ridgeless.read."
        )
    return long.iloc[:, 0].unstack().rename_axis(columns=None)


def dated_predictors(table: object) -> pd.DataFrame | pd.Series | dict[str, pd.DataFrame]:
    """Like `dated`, but a long table gives each asset's own predictors."""
    frame = _with_date_index(table)
    long = _by_date_and_asset(frame)
    if long is None:
        return frame
    by_date = long.groupby(level=0)
    if (by_date.nunique() <= 1).all(axis=None):
        return by_date.first()
    return {asset: own.droplevel(1) for asset, own in long.groupby(level=1)}


def _with_date_index(table: object) -> pd.DataFrame | pd.Series:
    frame = to_pandas(table)
    if isinstance(frame, pd.DataFrame | pd.Series) and frame.index.nlevels == 2:
        levels = [level or f"level_{at}" for at, level in enumerate(frame.index.names)]
        frame = frame.rename_axis(levels).reset_index()
    if not isinstance(frame, pd.DataFrame) or frame.index.dtype.kind not in "iu":
        return frame
    others = (pd.Index(column) for _, column in frame.items() if column.dtype.kind not in "biuf")
    dates = [index for index in map(_as_dates, others) if isinstance(index, _DATE_TYPES)]
    if len(dates) != 1:
        return frame
    return frame.drop(columns=dates[0].name).set_axis(dates[0]).squeeze(axis=1)


def _by_date_and_asset(frame: object) -> pd.DataFrame | None:
    """A long table's values, indexed by date and asset. Any other table gives None."""
    if not isinstance(frame, pd.DataFrame) or frame.index.is_unique:
        return None
    if frame.index.duplicated().mean() < _LEAST_REPEATED_DATES:
        return None
    for name, column in frame.items():
        is_label = column.dtype.kind != "f" or headings.is_label(str(name))
        if is_label and column.nunique() <= len(frame) / 2:
            index = pd.MultiIndex.from_arrays([frame.index, column.astype(str)])
            if index.is_unique:
                return frame.drop(columns=name).set_axis(index)
    return None


def numeric_table(source: object, what: str) -> pd.DataFrame:
    """A float64 table in date order, without its empty rows."""
    table = dated(source)
    if isinstance(table, pd.Series):
        table = table.to_frame(what if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"The {what} are a {type(table).__name__}. Pass a pandas Series or DataFrame indexed "
            "by date, since the dates give the frequency."
        )
    table = table.set_axis(_as_dates(table.index))
    if not isinstance(table.index, _DATE_TYPES):
        raise InputError(
            f"The {what} are indexed by {table.index.dtype}, not by date. Give them a "
            "DatetimeIndex or a PeriodIndex, for example with pandas.to_datetime, or one column "
            "of dates."
        )
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The {what} have two columns named {name!r}. Rename or drop one.")
    for name, dtype in table.dtypes.items():
        if dtype == np.dtype(object) and all(
            isinstance(v, Real | Decimal) for v in table[name].dropna()
        ):
            table[name] = table[name].map(float, na_action="ignore").astype("Float64")
        elif dtype.kind not in "biuf":
            raise InputError(
                f"Column {name!r} of the {what} holds {dtype} values, not real numbers. "
                "Convert it with pandas.to_numeric, or drop it."
            )
    values = table.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Column {table.columns[column]!r} of the {what} is infinite at {table.index[row]}. "
            "Correct that value; a ratio or logarithm of zero is the usual cause."
        )
    filled = ~np.isnan(values).all(axis=1)
    table = pd.DataFrame(values[filled], table.index[filled], table.columns)
    if table.index.hasnans:
        raise InputError(f"A row of the {what} has values but no date. Date it or drop it.")
    return table.sort_index(kind="stable")


def _as_dates(index: pd.Index) -> pd.Index:
    """Date objects and ISO strings as timestamps. Other spellings could be misread, and stay."""
    if isinstance(index, _DATE_TYPES) or index.empty:
        return index
    with suppress(ValueError):
        if all(isinstance(x, date) or re.match(r"\d{4}-\d\d($|-\d\d)", str(x)) for x in index):
            stamps = [pd.Timestamp(x) for x in index]
            if len({stamp.tz for stamp in stamps}) > 1:
                stamps = [stamp.tz_localize(None) for stamp in stamps]
            return pd.DatetimeIndex(stamps, name=index.name)
    return index
