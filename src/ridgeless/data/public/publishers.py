"""Series from Kenneth French's library and from FRED, by cached download."""

import re

import pandas as pd

from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import find_frequency, to_periods
from ridgeless.data.public.download import fetch
from ridgeless.data.public.sources import Publication
from ridgeless.errors import FileError, OptionError
from ridgeless.tables.dated import read_table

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
        Download again, even if the cache has a copy under 12 hours old.
    url : str, optional
        Another address, with ``{}`` for the file's name. Default: ``RIDGELESS_FRENCH_URL`` in the
        environment, or else the library's own.

    Returns
    -------
    pandas.DataFrame
        Decimal returns on a `PeriodIndex`, NaN where a value is missing.
    """

    def parse(content: bytes) -> pd.DataFrame:
        percent = table_values(content, member)
        periods = to_periods(percent.index, find_frequency(percent.index, "returns"), "returns")
        return percent.set_axis(periods) / 100

    source = french_file(name)
    file = source.file
    by_hand = (
        f"You can get {file} by hand from Kenneth French's Data Library and pass its "
        "path to ridgeless.read."
    )
    return fetch(
        source.address(url), parse, name=file, by_hand=by_hand, refresh=refresh, grows=True
    )


def fred(series: str, *, refresh: bool = False, url: str | None = None) -> pd.Series:
    """A series from FRED, as last revised: not what was known at the time.

    Parameters
    ----------
    series : str
        FRED's identifier, such as ``DGS10``.
    refresh : bool, default False
        Download again, even if the cache has a copy under 12 hours old.
    url : str, optional
        Another address, with ``{}`` for the identifier. Default: ``RIDGELESS_FRED_URL`` in the
        environment, or else FRED's own.

    Returns
    -------
    pandas.Series
        In the publisher's units, on a `DatetimeIndex`, without the dates that have no value.
    """

    def parse(content: bytes) -> pd.Series:
        values = table_values(content).rename(columns=str.upper)
        if name not in values:
            raise FileError(f"It has no column {name}, only {', '.join(values)}.")
        return values[name].dropna()

    name = _safe_name(series).upper()
    address = fred_file(name).address(url)
    by_hand = (
        f"You can get the file by hand from https://fred.stlouisfed.org/series/{name} "
        "and pass its path to ridgeless.read."
    )
    return fetch(address, parse, name=name, by_hand=by_hand, refresh=refresh, grows=True)


def french_file(name: str) -> Publication:
    """The publication of a file in French's library."""
    file = _safe_name(name) if name.endswith(".zip") else f"{_safe_name(name)}_CSV.zip"
    return Publication(file, "Kenneth French's library", FRENCH_URL, "RIDGELESS_FRENCH_URL", file)


def fred_file(name: str) -> Publication:
    """The publication of a FRED series."""
    page = f"https://fred.stlouisfed.org/series/{name}"
    return Publication(f"{name}.csv", page, FRED_URL, "RIDGELESS_FRED_URL", name)


def _safe_name(name: str) -> str:
    """The name, if it is safe in an address and as the name of a cached file."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        raise OptionError(
            f"{name!r} is not the name of a data set. Pass one name, such as 'DGS10' for FRED or "
            "'F-F_Research_Data_Factors' for French's library."
        )
    return name


def table_values(content: bytes, member: str | None = None) -> pd.DataFrame:
    """A publisher's table, in which no cell may be unreadable."""
    table = read_table(content, ReadOptions(sheet=member))
    if table.faults:
        raise FileError(next(iter(table.faults.values())))
    return table.values
