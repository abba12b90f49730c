"""An adaptive study's settings, and its forecasts on the calendar."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.periods import sum_ahead

FORECAST_COLUMNS = ("expected_return", "baseline", "deviation")


@dataclass(frozen=True)
class AdaptiveSettings:
    """What was forecast, and from what.

    `shared` says whether the returns were a DataFrame, and `classes` gives each asset's class.
    """

    horizon: int
    execution_lag: int
    frequency: str
    periods_per_year: int
    predictors: tuple[str, ...]
    shared: bool
    classes: tuple[str, ...] | None


@dataclass(frozen=True, eq=False)
class Paths:
    """Tables of periods by assets, on an unbroken calendar that ends with the last return.

    The forecasts are dated when they are made, so their last row is the live forecast. `returns`
    are those of single periods, and `labels` maps a period to the date that the user gave it.
    """

    expected_return: pd.DataFrame
    baseline: pd.DataFrame
    deviation: pd.DataFrame
    returns: pd.DataFrame
    labels: pd.Series

    def by_period_forecast(self, settings: AdaptiveSettings) -> pd.DataFrame:
        """The forecasts beside their `outcome` and the `historical_mean` known with them.

        There is a row for each period and asset that has both a forecast and a return.
        """
        made = {name: getattr(self, name) for name in FORECAST_COLUMNS}
        made["historical_mean"] = settings.horizon * self.returns.expanding().mean()
        tables = {name: table.shift(1 + settings.execution_lag) for name, table in made.items()}
        tables["outcome"] = sum_ahead(self.returns, settings.horizon)
        rows, assets = np.nonzero((tables["expected_return"] + self.returns).notna().to_numpy())
        index = pd.Index(self.labels.loc[self.returns.index[rows]], name="period")
        if settings.shared:
            names = self.returns.columns.to_flat_index()[assets]
            index = pd.MultiIndex.from_arrays([index, names], names=["period", "asset"])
        columns = {name: table.to_numpy()[rows, assets] for name, table in tables.items()}
        return pd.DataFrame(columns, index)
