"""What to check and to say before a forecast from the last row, whichever model makes it."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from ridgeless.data.checks.smoothing import serial_dependence
from ridgeless.errors import InputError
from ridgeless.studies.backtest.assets import Panel
from ridgeless.words import listing


def smoothing(returns: pd.DataFrame, lag: int) -> str:
    """What to say of smoothing or bounce that outlasts the execution lag, if there is any."""
    echo = serial_dependence(returns)
    subject = "The returns"
    if echo.periods <= lag:
        own = {name: serial_dependence(returns[[name]]) for name in returns}
        names = [name for name, found in own.items() if found.is_strong and found.periods > lag]
        if not names:
            return ""
        echo = max((own[name] for name in names), key=lambda found: found.periods)
        subject = f"The returns of {listing(map(str, names))}"
    return (
        f"{echo.describe(subject)} The forecast may only echo moves that are already over, which "
        f"cannot be traded. For one that skips them, pass execution_lag={echo.periods} "
        f"(--execution-lag {echo.periods})."
    )


def why_missing(panel: Panel, place: int) -> str:
    """What an asset lacks in the last row. Empty if it lacks nothing."""
    returns = panel.sample.returns.iloc[:, place]
    if np.isnan(returns.iloc[-1]):
        return f"It has no return in {returns.index[-1]}."
    if panel.own_columns:
        own = panel.sample.predictors.iloc[-1, panel.own_columns[place]]
        lacking = [repr(name) for _, name in own.index[own.isna()]]
        if lacking:
            return f"It lacks {listing(lacking)} in {returns.index[-1]}."
    return ""


def check_last_row(panel: Panel) -> None:
    """Refuse a last row that lacks what every asset needs. One of many assets may have stopped."""
    returns = panel.sample.returns.iloc[-1]
    lacking = list(returns.index) if returns.isna().all() else []
    if not panel.own_columns:
        predictors = panel.sample.predictors.iloc[-1]
        lacking += list(predictors.index[predictors.isna()])
    if lacking:
        raise incomplete_row(panel.sample.returns.index[-1], dict.fromkeys(lacking))


def incomplete_row(period: pd.Period, columns: Iterable[Hashable], advice: str = "") -> InputError:
    """The error for an incomplete last row. A forecast from the row before would be out of date."""
    return InputError(
        f"The last row, {period}, is incomplete: it lacks {listing(map(repr, columns), 8)}. "
        "Supply the values, lag a predictor that is published late, or end the data a period "
        f"earlier.{advice}"
    )
