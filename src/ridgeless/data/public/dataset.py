"""What every built-in data set returns."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Returns and predictors on the same periods, ready for `ridgeless.backtest`.

    A row holds the return earned during its period and the predictors known at that period's
    end. Nothing is shifted for forecasting: the backtest does that.

    Attributes
    ----------
    returns : pandas.Series
        Decimal excess returns on a monthly `PeriodIndex` without gaps.
    predictors : pandas.DataFrame
        One column per predictor, on the same index.
    source : str
        Whom to credit for the data.
    """

    returns: pd.Series
    predictors: pd.DataFrame
    source: str

    def __repr__(self) -> str:
        months = self.returns.index
        return (
            f"Dataset: {len(months):,} months, {months[0]} to {months[-1]}\n"
            f"  predictors: {', '.join(self.predictors.columns)}\n"
            f"  source: {self.source}"
        )
