"""The demo's two tables: the real market, and the same with a signal added to its returns."""

from typing import TypeVar

import numpy as np
import pandas as pd

from ridgeless.data.public.dataset import Dataset
from ridgeless.studies.demo.options import TARGET

# A driver that moves slowly: these returns are autocorrelated enough that a verdict may wait a
# month before it counts a forecast, and a quick signal would then be found only by luck.
DRIVER = "tms"
# The effect is a tent, which no straight line fits. It is PEAK at the driver's CENTRE, which is
# about its mean, and falls to -PEAK at a distance of REACH.
PEAK = 0.02
CENTRE = 0.025
REACH = 0.02

Values = TypeVar("Values", np.ndarray, pd.Series)


def planted_effect(driver: Values) -> Values:
    """What is added to the return that follows each value of the driver."""
    return PEAK * (1 - 2 * abs(driver - CENTRE).clip(0, REACH) / REACH)


def real_table(data: Dataset) -> pd.DataFrame:
    """The predictors and the market's return, which is also one of them, as a file holds them."""
    # The sources have four decimals. More would be the noise of binary fractions.
    return data.predictors.rename(columns={"mkt": TARGET}).round(4)


def planted_table(real: pd.DataFrame) -> pd.DataFrame:
    """The same table with the signal in its returns."""
    signal = planted_effect(real[DRIVER]).shift(fill_value=0)
    return real.assign(**{TARGET: (real[TARGET] + signal).round(4)})


def planted_share(real: pd.DataFrame) -> float:
    """The share of the planted returns' variance that the signal makes up."""
    returns = planted_table(real)[TARGET]
    return float((returns - real[TARGET]).var() / returns.var())
