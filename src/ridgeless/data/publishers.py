"""Series from Kenneth French's library and from FRED, by cached download."""

import os
import re

import pandas as pd

from ridgeless.data.download import fetch
from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import find_frequency, to_periods
from ridgeless.data.tables import read_table
from ridgeless.errors import InputError

FRENCH_URL = "https://mba.tuck.dartmouth.edu/pages/faculty/ken.french/ftp/{}"
FRED_URL = "https://fred.stlouisfed.org/graph/fredgraph.csv?id={}"


def french(
    name: str, *, member: str | None = None, refresh: bool = False, url: str | None = None
) -> pd.DataFrame:
    """The first table of a file of returns in Kenneth R. French's Data Library.

    Parameters
    ----------
    name : str
        Such as ``F-F_Research_Data_Factors``. ``_CSV.zip`` is added unless it ends in ``.zip``.
    member : str, optional
        The file to read from an archive of several, such as ``Japan``.
    refresh : bool, default False
        Download again, even if the cache has a copy.
    url : str, optional
        Another address, with ``{}`` for the file's name. Default: ``RIDGELESS_FRENCH_URL`` in the
        environment, or else the library's own.

    Returns
    -------
    pandas.DataFrame
        Decimal returns on a `PeriodIndex`, NaN where a value is missing.
    """

    def parse(content: bytes) -> pd.DataFrame:
        percent = _values(content, member)
        periods = to_periods(percent.index, find_frequency(percent.index, "returns"), "returns")
        return percent.set_axis(periods) / 100

    file = _checked(name) if name.endswith(".zip") else f"{_checked(name)}_CSV.zip"
    address = url or os.environ.get("RIDGELESS_FRENCH_URL") or FRENCH_URL
    by_hand = (
        f"Check the name, or get {file} by hand from Kenneth French's Data Library and pass its "
        "path to ridgeless.read."
    )
    return fetch(address.replace("{}", file), parse, name=file, by_hand=by_hand, refresh=refresh)


def fred(series: str, *, refresh: bool = False, url: str | None = None) -> pd.Series:
    """A series from FRED, as last revised: not what was known at the time.

    Parameters
    ----------
    series : str
        FRED's identifier, such as ``DGS10``.
    refresh : bool, default False
        Download again, even if the cache has a copy.
    url : str, optional
        Another address, with ``{}`` for the identifier. Default: ``RIDGELESS_FRED_URL`` in the
        environment, or else FRED's own.

    Returns
    -------
    pandas.Series
        In the publisher's units, on a `DatetimeIndex`, without the dates that have no value.
    """

    def parse(content: bytes) -> pd.Series:
        values = _values(content).rename(columns=str.upper)
        if name not in values:
            raise InputError(f"It has no column {name}, only {', '.join(values)}.")
        return values[name].dropna()

    name = _checked(series).upper()
    address = url or os.environ.get("RIDGELESS_FRED_URL") or FRED_URL
    by_hand = (
        f"Check the name, or get the file by hand from https://fred.stlouisfed.org/series/{name} "
        "and pass its path to ridgeless.read."
    )
    return fetch(address.replace("{}", name), parse, name=name, by_hand=by_hand, refresh=refresh)


def _checked(name: str) -> str:
    """The name goes into an address and into the name of the cached file."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(
            f"{name!r} is not the name of a data set. Pass one name, such as 'DGS10' for FRED or "
            "'F-F_Research_Data_Factors' for French's library."
        )
    return name


def _values(content: bytes, member: str | None = None) -> pd.DataFrame:
    table = read_table(content, ReadOptions(sheet=member))
    for fault in table.faults.values():
        raise InputError(fault)
    return table.values
