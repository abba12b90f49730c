"""Monthly excess returns of six public asset classes, and of futures. See docs/everywhere.md."""

import os

from ridgeless.data.public.asset_classes.commodities import commodities
from ridgeless.data.public.asset_classes.common import AssetClass
from ridgeless.data.public.asset_classes.currencies import currencies
from ridgeless.data.public.asset_classes.equities import international_equities, us_equities
from ridgeless.data.public.asset_classes.futures import FUTURES, FUTURES_FILE, futures
from ridgeless.data.public.asset_classes.treasuries import bonds, interest_rates
from ridgeless.data.public.sources import Sources
from ridgeless.errors import OptionError

BUILDERS = {
    build.__name__: build
    for build in (
        us_equities,
        international_equities,
        bonds,
        commodities,
        currencies,
        interest_rates,
    )
}


def check_class(name: str) -> str:
    """The name, if it is that of a class."""
    names = [*BUILDERS, FUTURES]
    if name not in names:
        raise OptionError(f"There is no asset class {name!r}. Choose from: {', '.join(names)}.")
    return name


def build_class(
    name: str, sources: Sources, futures_file: str | os.PathLike[str] | None = None
) -> AssetClass:
    """A class from its files. The futures' file is by default looked for among the others."""
    if check_class(name) == FUTURES:
        return futures(futures_file or sources.find(FUTURES_FILE))
    return BUILDERS[name](sources)


def asset_class(name: str, folder: str | os.PathLike[str] | None = None) -> AssetClass:
    """One of the classes that `ridgeless.everywhere` runs.

    Parameters
    ----------
    name : str
        ``us_equities``, ``international_equities``, ``bonds``, ``commodities``, ``currencies``,
        ``interest_rates`` or ``futures``.
    folder : str or path, optional
        Holds the publishers' files under their own names, at any depth. Default: download them.
        Futures are never downloaded; their file is ``futures_daily.parquet``.

    Returns
    -------
    AssetClass

    Raises
    ------
    RidgelessError
        If a file is absent, unreachable or not what was expected.
    """
    return build_class(name, Sources(folder))
