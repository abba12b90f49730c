"""What every asset class is, and the one way in which their files are read."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from ridgeless.data.checks.targets import check_target
from ridgeless.data.checks.units import check_unstated_unit
from ridgeless.data.periods import FREQUENCIES, last_days
from ridgeless.data.public.publishers import table_values
from ridgeless.data.sampling import Calendar, sample
from ridgeless.errors import FileError, InputError
from ridgeless.tables.headings import key


@dataclass(frozen=True, eq=False, repr=False)
class AssetClass:
    """Several assets on one monthly `PeriodIndex`. A row holds what was known at its month's end.

    Attributes
    ----------
    returns : pandas.DataFrame
        Decimal excess returns in dollars, NaN where an asset has none.
    description : str
        How the returns are built, and whom to credit.
    carry : pandas.DataFrame or None
        Each asset's excess return over the next month if prices or yields stay as they are.
    shared : pandas.DataFrame or None
        Predictors for every asset of the class.
    execution_lag : int
        The months that a backtest must skip between a signal and its return.
    sectors : mapping or None
        Each asset's sector, in a class that has several.
    """

    returns: pd.DataFrame
    description: str
    carry: pd.DataFrame | None = None
    shared: pd.DataFrame | None = None
    execution_lag: int = 0
    sectors: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        per_year = 12
        try:
            check_unstated_unit(self.returns, per_year)
            check_target(self.returns, per_year)
        except InputError as error:
            raise FileError(
                "The publishers' files give returns that cannot be right. Get them again, "
                f"unedited. As a file of your own they would be refused so: {error}"
            ) from None

    def __repr__(self) -> str:
        months = self.returns.dropna(how="all").index
        assets = self.returns.shape[1]
        return f"AssetClass: {assets} assets, {months[0]} to {months[-1]}\n  {self.description}"


def month_ends(
    content: bytes, columns: Mapping[str, str] | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Each finished month's last values. `columns` maps the names wanted to the file's headings."""
    values = table_values(content, sheet)
    if values.empty:
        raise FileError("It has no values.")
    if columns is not None:
        headings = {key(heading): heading for heading in values}
        if absent := [heading for heading in columns.values() if key(heading) not in headings]:
            raise FileError(f"It has no column {absent[0]!r}.")
        values = pd.DataFrame({name: values[headings[key(h)]] for name, h in columns.items()})
    months = pd.period_range(values.index[0], values.index[-1], freq="M", name="month")
    calendar = Calendar(months, last_days(months), FREQUENCIES["monthly"])
    return pd.DataFrame({name: sample(v.dropna(), calendar).values for name, v in values.items()})
