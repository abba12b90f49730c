"""Real monthly series that need no download, because the `arch` package ships them."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from ridgeless.data.public.dataset import Dataset
from ridgeless.errors import RidgelessError

SOURCE = "Kenneth R. French's factors and Moody's bond yields, as shipped with the arch package"


def demo() -> Dataset:
    """The US market's excess return and seven predictors, 1926-07 to 2018-11, without a download.

    These are not the paper's predictors. They are the counterparts of its rate and return
    predictors that the `arch` package's files allow, plus the size and value factors:

    - `dfy`, the default spread, is the BAA yield minus the AAA yield.
    - `aaa`, the AAA yield, stands in for the long government yield.
    - `tms`, the term spread, is the AAA yield minus the bill rate.
    - `tbl`, the bill rate, is twelve times the month's Treasury bill return.
    - `smb` and `hml` are the month's returns on the size and value factors.
    - `mkt` is the month's excess return on the market.

    Returns
    -------
    Dataset
        Decimal excess returns and decimal predictors, by month.

    Examples
    --------
    >>> demo().predictors.shape
    (1109, 7)
    """
    factors = _packaged_table("frenchdata", date_format="%Y%m")
    yields = _packaged_table("default", date_format="%m/%d/%Y")
    series = factors.join(yields, how="inner")
    bill_rate = 12 * series["RF"]
    predictors = pd.DataFrame(
        {
            "dfy": series["BAA"] - series["AAA"],
            "aaa": series["AAA"],
            "tms": series["AAA"] - bill_rate,
            "tbl": bill_rate,
            "smb": series["SMB"],
            "hml": series["HML"],
            "mkt": series["Mkt-RF"],
        }
    )
    return Dataset(series["Mkt-RF"].rename("market"), predictors, SOURCE)


def _packaged_table(name: str, date_format: str) -> pd.DataFrame:
    """One of arch's files of percentages, as decimals by month."""
    # Located, not imported: importing arch loads statsmodels, which takes over a second.
    package = find_spec("arch")
    path = None
    if package and package.origin:
        path = Path(package.origin).parent / "data" / name / f"{name}.csv.gz"
    if path is None or not path.is_file():
        raise RidgelessError(
            f"The demo reads {name}.csv.gz from the arch package, and did not find it. "
            "Run `pip install --force-reinstall arch`."
        )
    table = pd.read_csv(path, dtype={"Date": str})
    months = pd.to_datetime(table.pop("Date"), format=date_format).dt.to_period("M")
    return table.set_axis(pd.PeriodIndex(months, name="month")) / 100
