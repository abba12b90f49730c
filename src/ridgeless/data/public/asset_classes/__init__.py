"""Monthly excess returns of six public asset classes, and of futures.

All are in dollars. The costs and the limits on leverage that `everywhere` uses are assumptions. The
environment variable that is named with a file replaces its address, and `{}` in it stands for the
name of the file or series.

Classes
-------
us_equities
    49 industries and six factors, whose signs were chosen with hindsight. The cost is 0.001 and the
    limit 2. The files are Kenneth French's `49_Industry_Portfolios_CSV.zip`,
    `F-F_Research_Data_5_Factors_2x3_CSV.zip`, `F-F_Momentum_Factor_CSV.zip` and
    `F-F_Research_Data_Factors_CSV.zip` (`RIDGELESS_FRENCH_URL`).
international_equities
    21 national markets, with unhedged currency risk. The cost is 0.001 and the limit 2. The files
    are French's `F-F_International_Countries.zip` and `F-F_Research_Data_Factors_CSV.zip`.
bonds
    Zero-coupon Treasuries of 2 to 30 years, priced off a fitted curve, with carry and five forward
    rates as predictors. The cost is 0.0002 and the limit 10. The file is `LW_monthly.xlsx` of Liu
    and Wu (2021), from sites.google.com/view/jingcynthiawu/yield-data (`RIDGELESS_LIU_WU_URL`).
interest_rates
    The same at 3 to 18 months. Nobody borrows at the bill's rate, which flatters them. The cost is
    0.00005 and the limit 50.
commodities
    Changes in 23 monthly average spot prices, without roll or storage. They are traded a month
    late, since such changes are autocorrelated. A commodity has a return only if its price moved in
    6 of the last 12 months. The cost is 0.001 and the limit 2. The file is the World Bank's
    `CMO-Historical-Data-Monthly.xlsx` (`RIDGELESS_PINK_SHEET_URL`).
currencies
    Nine against the dollar from 1999, with short rates standing in for forward prices. The cost is
    0.0003 and the limit 5. The files are the European Central Bank's `eurofxref-hist.zip`
    (`RIDGELESS_ECB_URL`), and the OECD's `IR3TIB01<area>M156N.csv` from FRED for US, AU, CA, CH,
    EZ, GB, JP, NO, NZ and SE (`RIDGELESS_FRED_URL`). In place of those, a folder may hold the BIS's
    policy rates as `bis_policy_rates_monthly_derived.csv`, in percent, with a column for each
    currency code and USD.
futures
    Your own file of daily returns, which are compounded to months. The adaptive model gets momentum
    over 1, 3, 6 and 12 months and carry, all divided by volatility, and volatility against its own
    past. The cost is 0.0005 and the limit 10.
"""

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
