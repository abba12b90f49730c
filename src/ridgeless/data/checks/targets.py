"""Checks that a target is one period's return, and not a level or an overlapping return."""

import math

import numpy as np
import pandas as pd

from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.checks.overlap import overlapping, persistence
from ridgeless.data.checks.panels import MANY_ASSETS
from ridgeless.errors import InputError
from ridgeless.words import option

FEWEST_ROWS = 24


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
            f"{describe_columns(returns, too_long)} overlap: each spans about {span} periods "
            f"({span / per_year:.2g} years), or is an average of so many, and shares all but one "
            "with the row before. A model would learn from returns not yet earned. Give one "
            f"period's return as the {option('target')}, and add them up with "
            f"{option('horizon')}. A cross section also takes returns that start after their row, "
            f"with {option('lead')} and a horizon of {span}."
        )
    if not spans:
        check_levels(returns)
    if check_units:
        check_jumps(returns)


def check_span(span: int, horizon: int) -> None:
    """Refuse a target of several periods, unless the horizon declares as many."""
    if span not in (1, horizon):
        raise InputError(
            f"The values of the target overlap: each spans about {span} periods, and shares all "
            "but one with the row before. A model would learn from returns not yet earned. Set "
            f"{option('horizon')} to {span}, or give one period's return as the {option('target')}."
        )


def check_levels(returns: pd.DataFrame) -> None:
    """Refuse values that barely change from one period to the next, as no return does."""
    if returns.shape[1] >= MANY_ASSETS:
        step = math.ceil(returns.shape[1] / (2 * MANY_ASSETS))
        returns = returns.iloc[:, ::step]
    is_level = [_move_slowly(column[~np.isnan(column)]) for column in returns.to_numpy(float).T]
    if names := flagged_names(pd.Series(is_level, returns.columns, bool)):
        raise InputError(
            f"{describe_columns(returns, names)} move slowly, as prices, yields and gross "
            f"returns do, and are not returns. For prices, pass {option('prices')} or their "
            "pct_change(); from gross returns, subtract 1. A yield or a rate cannot be traded: "
            f"give the bond's returns as the {option('target')}, and the yield as a predictor."
        )


def are_levels(values: np.ndarray | pd.Series) -> bool:
    """Whether values without gaps are positive and move slowly, as prices and gross returns do."""
    is_positive = len(values) > FEWEST_ROWS and values.min() > 0
    return bool(is_positive and np.median(np.abs(np.diff(values))) < 0.1 * np.median(values))


def _move_slowly(values: np.ndarray) -> bool:
    if len(values) <= FEWEST_ROWS or values.min() == values.max():
        return False
    # Yields can be negative. Stale prices give runs of zeros, which are no sign of a level.
    return are_levels(values) or persistence(values[values != 0, None])[0] > 0.95


def flagged_names(is_flagged: pd.Series) -> list[str]:
    """The names of the flagged columns. Among many assets, only a majority counts."""
    if len(is_flagged) >= MANY_ASSETS and is_flagged.mean() <= 0.5:
        return []
    return list(is_flagged.index[is_flagged])


def describe_columns(returns: pd.DataFrame, names: list[str]) -> str:
    """The subject of a sentence about these columns, with the first one's first values."""
    column = returns.iloc[:, list(map(str, returns.columns)).index(str(names[0]))]
    others = " and of other assets" if len(names) > 1 else ""
    return f"The values of {str(names[0])!r} ({first_values(column)}){others}"


def first_values(values: pd.Series) -> str:
    """A column's first three values, for a message."""
    return ", ".join([*(f"{value:g}" for value in values.dropna().iloc[:3]), "..."])
