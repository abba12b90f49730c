"""Whether a target is one period's return, in decimals."""

import numpy as np
import pandas as pd

from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.checks.overlap import overlapping, persistence
from ridgeless.data.checks.panels import MANY_ASSETS
from ridgeless.errors import InputError
from ridgeless.words import option

# Median absolute return, times the root of the periods in a year. Bitcoin's is about 0.5, and
# that of short bonds written in percent is about 1.
LARGEST_UNSTATED_MOVE = 0.6
_FEWEST_ROWS = 24
_STATE_THE_UNIT = (
    f"If they are in percent, pass {option('percent')} or divide them by 100. For true decimals, "
    "pass percent=False (--no-percent), or check_units=False where a function takes returns."
)


def check_target(
    returns: pd.DataFrame, per_year: int, *, check_units: bool = True, horizon: int = 1
) -> None:
    """Refuse overlapping returns and levels and, with `check_units`, splits and wrong cells.

    `horizon` is the number of periods that each value is declared to span.
    """
    spans = overlapping(returns)
    if too_long := [name for name, span in spans.items() if span > horizon]:
        span = spans[too_long[0]]
        raise InputError(
            f"{_subject(returns, too_long)} overlap: each spans about {span} periods "
            f"({span / per_year:.2g} years), or is an average of so many, and shares all but one "
            "with the row before. A model would learn from returns not yet earned. Give one "
            f"period's return as the {option('target')}; a backtest adds them up with "
            f"{option('horizon')}."
        )
    if not spans:
        _check_levels(returns)
    if check_units:
        check_jumps(returns)


def check_unstated_unit(returns: pd.DataFrame, per_year: int) -> None:
    """Ask for the unit of returns that are too large for decimals, or could be either."""
    returns = returns.loc[:, returns.count() > 0]
    sizes = returns.abs().where(returns != 0)
    typical = sizes.median() * per_year**0.5
    if names := _at_fault(typical > LARGEST_UNSTATED_MOVE):
        _check_levels(returns)
        raise InputError(
            f"{_subject(returns, names)} are too large for returns in decimals. {_STATE_THE_UNIT}"
        )
    # A calm asset in percent has the size of a wild one in decimals. But it gains too steadily
    # for that, or is written with too few digits.
    count, mean = returns.count(), returns.mean()
    gains_too_much = (mean * per_year > 1.5) & (mean * np.sqrt(count) > 3.5 * returns.std())
    is_coarse = ~((returns - returns.round(3)).abs() > 1e-9).any() & (typical > 0.3)
    if names := _at_fault((count >= _FEWEST_ROWS) & (gains_too_much | is_coarse)):
        _check_levels(returns)
        if overlapping(returns):
            return  # It explains their size, and `check_target` names it.
        volatility = returns[names].std().median() * per_year**0.5
        raise InputError(
            f"{_subject(returns, names)} could be in percent or in decimals: their volatility "
            f"would be {volatility / 100:.2%} or {volatility:.0%} a year. {_STATE_THE_UNIT}"
        )


def _check_levels(returns: pd.DataFrame) -> None:
    """Refuse values that barely change from one period to the next, as no return does."""
    if returns.shape[1] >= MANY_ASSETS:
        returns = returns.iloc[:, :: -(-returns.shape[1] // (2 * MANY_ASSETS))]
    is_level = [_is_level(returns.iloc[:, at].dropna()) for at in range(returns.shape[1])]
    if names := _at_fault(pd.Series(is_level, returns.columns, bool)):
        raise InputError(
            f"{_subject(returns, names)} move slowly, as prices, yields and gross returns do, and "
            f"are not returns. For prices, pass {option('prices')} or their pct_change(); from "
            "gross returns, subtract 1. A yield or a rate cannot be traded: give the bond's "
            f"returns as the {option('target')}, and the yield as a predictor."
        )


def _is_level(values: pd.Series) -> bool:
    if len(values) <= _FEWEST_ROWS or values.min() == values.max():
        return False
    if values.min() > 0 and values.diff().abs().median() < 0.1 * values.median():
        return True
    # Yields can be negative. Stale prices give runs of zeros, which are no sign of a level.
    return persistence(values[values != 0].to_frame())[0] > 0.95


def _at_fault(is_odd: pd.Series) -> list[str]:
    """The odd columns. Among many assets, they count only if they are the majority."""
    if len(is_odd) >= MANY_ASSETS and is_odd.mean() <= 0.5:
        return []
    return list(is_odd.index[is_odd])


def _subject(returns: pd.DataFrame, names: list[str]) -> str:
    column = returns.iloc[:, list(map(str, returns.columns)).index(str(names[0]))]
    shown = ", ".join(f"{value:g}" for value in column.dropna().iloc[:3])
    others = " and of other assets" if len(names) > 1 else ""
    return f"The values of {str(names[0])!r} ({shown}, ...){others}"
