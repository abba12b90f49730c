"""The user's own assets or factors, against which a cross section is measured."""

import os

import pandas as pd

from ridgeless.data.checks.headings import is_rate
from ridgeless.data.checks.targets import are_levels
from ridgeless.data.columns import load_columns
from ridgeless.data.options import ReadOptions
from ridgeless.errors import InputError
from ridgeless.tables.frames import to_pandas
from ridgeless.words import option


def read_test_assets(
    source: object, periods: pd.PeriodIndex, keyword: str = "test_assets", noun: str = "test asset"
) -> pd.DataFrame:
    """The returns of a file's first table in these periods. They may be in any unit."""
    flag = option(keyword)
    source = to_pandas(source)
    if not isinstance(source, str | os.PathLike | pd.DataFrame | pd.Series):
        raise InputError(f"{flag} must be a DataFrame or a path; got a {type(source).__name__}.")
    columns = [c for c in load_columns([source], ReadOptions())[0] if c.is_data]
    columns = [c for c in columns if c.table is columns[0].table and not is_rate(c.heading)]
    if not columns:
        raise InputError(f"There is no column of returns in {flag}. Give one for each.")
    table = {}
    for column in columns:
        name = column.heading
        values = column.values()
        values = values.set_axis(values.index.to_period(periods.freq))
        repeated = values.index[values.index.duplicated()]
        if len(repeated):
            raise InputError(
                f"The {noun} {name!r} has several returns for {repeated[0]}. Give {flag} a "
                "column for each and a row for each of the panel's periods."
            )
        missing = periods.difference(values.index)
        if len(missing):
            raise InputError(
                f"The {noun} {name!r} has no return for {missing[0]}. Each needs one in "
                f"every period from {periods[0]} to {periods[-1]}: drop it, or pass "
                f"{option('end')}."
            )
        if are_levels(values):
            raise InputError(f"The {noun} {name!r} looks like prices. Give its returns.")
        table[name] = values.reindex(periods)
    return pd.DataFrame(table)
