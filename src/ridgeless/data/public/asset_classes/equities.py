"""US industries and factors, and national stock markets, from Kenneth French's library."""

import io
import zipfile
from functools import partial
from pathlib import PurePosixPath

import pandas as pd

from ridgeless.data.public.asset_classes.common import AssetClass, month_ends
from ridgeless.data.public.publishers import french_file
from ridgeless.data.public.sources import Sources
from ridgeless.errors import FileError

_THREE_FACTORS = "F-F_Research_Data_Factors"
_COLUMNS = {
    _THREE_FACTORS: ("Mkt-RF", "SMB", "HML", "RF"),
    "F-F_Research_Data_5_Factors_2x3": ("RMW", "CMA"),
    "F-F_Momentum_Factor": ("Mom",),
}
_FACTOR_READERS = {
    name: partial(month_ends, columns={column: column for column in columns})
    for name, columns in _COLUMNS.items()
}
# The archive's names stop at eight letters.
_COUNTRIES = {
    "Austrlia": "Australia",
    "HongKong": "Hong Kong",
    "Nethrlnd": "Netherlands",
    "NewZland": "New Zealand",
    "Singapor": "Singapore",
    "Swtzrlnd": "Switzerland",
}


def us_equities(sources: Sources) -> AssetClass:
    """49 US industries and six factors."""
    industries = _excess(sources, _returns(sources, "49_Industry_Portfolios"))
    factors = pd.concat([_returns(sources, name) for name in _COLUMNS], axis=1, sort=True)
    return AssetClass(
        pd.concat([industries, factors.drop(columns="RF")], axis=1).sort_index(),
        "Value-weighted industry portfolios less the one-month bill, and six factors, whose signs "
        "were chosen with hindsight. Source: Kenneth R. French.",
    )


def international_equities(sources: Sources) -> AssetClass:
    """National stock markets in dollars."""
    countries = sources.read(french_file("F-F_International_Countries.zip"), _countries)
    return AssetClass(
        _excess(sources, countries / 100),
        "Value-weighted national markets in dollars, with dividends and without a currency hedge, "
        "less the US one-month bill. Source: Kenneth R. French.",
    )


def _returns(sources: Sources, name: str) -> pd.DataFrame:
    return sources.read(french_file(name), _FACTOR_READERS.get(name, month_ends)) / 100


def _excess(sources: Sources, returns: pd.DataFrame) -> pd.DataFrame:
    bill = _returns(sources, _THREE_FACTORS)["RF"]
    return returns.sub(bill.reindex(returns.index), axis=0)


def _countries(content: bytes) -> pd.DataFrame:
    try:
        members = [PurePosixPath(name) for name in zipfile.ZipFile(io.BytesIO(content)).namelist()]
    except zipfile.BadZipFile:
        members = []
    stems = [m.stem for m in members if m.suffix.lower() == ".dat" and m.stem[0] != "."]
    if not stems:
        raise FileError("It is not a zip archive with a .Dat file for each country.")
    tables = [month_ends(content, {_COUNTRIES.get(stem, stem): "Mkt"}, stem) for stem in stems]
    return pd.concat(tables, axis=1).sort_index().sort_index(axis=1)
