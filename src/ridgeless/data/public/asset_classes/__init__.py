"""Monthly excess returns of six asset classes, from public files. See docs/everywhere.md."""

import os

from ridgeless.data.public.asset_classes.commodities import commodities
from ridgeless.data.public.asset_classes.common import AssetClass
from ridgeless.data.public.asset_classes.currencies import currencies
from ridgeless.data.public.asset_classes.equities import international_equities, us_equities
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
    """The name, if it is one of the six."""
    if name not in BUILDERS:
        raise OptionError(f"There is no asset class {name!r}. Choose from: {', '.join(BUILDERS)}.")
    return name


def asset_class(name: str, folder: str | os.PathLike[str] | None = None) -> AssetClass:
    """One of the classes that `ridgeless.everywhere` runs.

    Parameters
    ----------
    name : str
        ``us_equities``, ``international_equities``, ``bonds``, ``commodities``, ``currencies``
        or ``interest_rates``.
    folder : str or path, optional
        Holds the publishers' files under their own names, at any depth. Default: download them.

    Returns
    -------
    AssetClass

    Raises
    ------
    RidgelessError
        If a file is absent, unreachable or not what was expected.
    """
    return BUILDERS[check_class(name)](Sources(folder))
