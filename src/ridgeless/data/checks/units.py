"""Whether numbers can be decimal returns."""

import numpy as np
import pandas as pd

from ridgeless.data.checks import targets
from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.periods import Sample
from ridgeless.errors import InputError

LARGEST_UNSTATED_MOVE = targets.LARGEST_UNSTATED_MOVE
LARGEST_TYPICAL_MOVE = 1.2
SMALLEST_TYPICAL_MOVE = 0.003
# All the capital, and a period's interest on it.
_WORST_RETURN = -1.02
_FEWEST_ROWS = 24
_LEAST_JUMP, _JUMP_RATIO = 0.3, 6


def typical_move(returns: pd.Series, per_year: int) -> float:
    return float(_moves(returns).median() * per_year**0.5)


def are_too_large(returns: pd.Series, per_year: int, limit: float) -> bool:
    return bool(typical_move(returns, per_year) > limit or (_moves(returns) > 1).mean() > 0.1)


def are_levels(returns: pd.Series) -> bool:
    """Always positive and slow to move, as prices and gross returns are."""
    moves = _moves(returns)
    is_positive = len(moves) > _FEWEST_ROWS and returns.min() > 0
    return bool(is_positive and returns.diff().abs().median() < 0.1 * moves.median())


def can_be_decimals(returns: pd.Series) -> bool:
    """False if no asset, however wild, could have these returns."""
    returns = returns.dropna()
    is_price = are_levels(returns) and returns.median() > 0.5
    return not (is_price or (returns < _WORST_RETURN).mean() > 0.01)


def check_rows(
    returns: pd.Series, advice: str, *, jumps: bool, worst: float = _WORST_RETURN
) -> None:
    """Refuse the first return below `worst` or, with `jumps`, out of scale with those before.

    Among many assets some do jump, so `jumps` is for one alone.
    """
    returns = returns.dropna()
    is_wrong = returns < worst
    if jumps:
        size = returns.abs()
        record = size[size > 0].expanding(_FEWEST_ROWS).max().shift(1).reindex(size.index)
        # Gains compound without limit, so they count by their logarithm.
        move = size.where(returns < 0, np.log1p(size))
        is_wrong |= move > np.maximum(_JUMP_RATIO * record, _LEAST_JUMP)
    if is_wrong.any():
        period, value = returns.index[is_wrong.argmax()], returns.iloc[is_wrong.argmax()]
        reason = (
            "a loss of more than everything"
            if value < worst
            else f"{abs(value) / record[period]:,.0f} times the largest earlier move"
        )
        raise InputError(
            f"{returns.name!r} has a return of {value:+,.0%} in {place(period)}, {reason}. Look "
            "there for a change of unit or a code for a missing value, and correct it. "
            f"{advice}".strip()
        )


def require_decimals(sample: Sample) -> None:
    """The check of `ridgeless.read`, for returns that did not come through it."""
    insist = "If they are true decimal returns, pass check_units=False."
    targets.check_target(sample.returns, sample.periods_per_year, check_units=False)
    for name, returns in sample.returns.items():
        if are_too_large(returns, sample.periods_per_year, LARGEST_UNSTATED_MOVE):
            raise InputError(
                f"The values of {name!r} ({examples(returns)}) are too large for "
                f"{sample.frequency} returns in decimals. Divide percentages by 100, subtract 1 "
                f"from gross returns, or take pct_change() of prices. {insist}"
            )
        check_rows(returns, insist, jumps=sample.returns.shape[1] == 1)
    targets.check_unstated_unit(sample.returns, sample.periods_per_year)
    check_jumps(sample.returns)


def place(label: object) -> str:
    """A period, or a period and a stock, as messages name it."""
    return " for ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def examples(values: pd.Series) -> str:
    return ", ".join([*(f"{value:g}" for value in values.dropna().iloc[:3]), "..."])


def _moves(returns: pd.Series) -> pd.Series:
    return returns[returns != 0].abs().dropna()
