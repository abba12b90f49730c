"""Checks that returns are in the unit that was stated, or else in decimals."""

import numpy as np
import pandas as pd

from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.checks.overlap import overlapping
from ridgeless.data.checks.targets import (
    FEWEST_ROWS,
    are_levels,
    check_levels,
    check_target,
    describe_columns,
    first_values,
    flagged_names,
)
from ridgeless.data.periods import Sample
from ridgeless.errors import InputError, warn
from ridgeless.words import option

# Limits on the median absolute return, times the root of the periods in a year. Bitcoin's is about
# 0.5, and that of short bonds written in percent is about 1.
LARGEST_UNSTATED_MOVE = 0.6
_LARGEST_STATED_MOVE = 1.2
_SMALLEST_STATED_MOVE = 0.003
# All the capital, and a period's interest on it.
_WORST_RETURN = -1.02
# Leverage can lose more than everything, but not as much as CRSP's codes, from -44 down.
_WORST_STATED_RETURN = -10
_LEAST_JUMP = 0.3
_JUMP_RATIO = 6
_STATE_THE_UNIT = (
    f"If they are in percent, pass {option('percent')} or divide them by 100. For true decimals, "
    "pass percent=False (--no-percent), or check_units=False where a function takes returns."
)
_STATE_THE_COLUMN_UNIT = (
    f"If the whole column is in percent, pass {option('percent')}. For true decimals, pass "
    "percent=False (--no-percent)."
)


def check_unit(returns: pd.DataFrame, per_year: int, percent: bool | None, is_alone: bool) -> None:
    """Refuse returns from a file that do not fit the option `percent`.

    They have been turned into decimals already. `is_alone` says that there is only one asset.
    """
    if percent is None:
        _check_unstated_or_prices(returns, per_year)
    for _, column in returns.items():
        if percent is None:
            check_rows(column, _STATE_THE_COLUMN_UNIT, jumps=is_alone)
        elif percent:
            _check_percent(column, per_year)
        else:
            check_rows(column, "", jumps=False, worst=_WORST_STATED_RETURN)


def require_decimals(sample: Sample) -> None:
    """Refuse returns passed from Python that are not decimals, as `ridgeless.read` would."""
    advice = "If they are true decimal returns, pass check_units=False."
    check_target(sample.returns, sample.periods_per_year, check_units=False)
    for name, returns in sample.returns.items():
        is_large = are_too_large(returns, sample.periods_per_year, LARGEST_UNSTATED_MOVE)
        if is_large and not _are_wild_decimals(returns, sample.periods_per_year):
            raise InputError(
                f"The values of {name!r} ({first_values(returns)}) are too large for "
                f"{sample.frequency} returns in decimals. Divide percentages by 100, subtract 1 "
                f"from gross returns, or take pct_change() of prices. {advice}"
            )
        check_rows(returns, advice, jumps=sample.returns.shape[1] == 1)
    check_unstated_unit(sample.returns, sample.periods_per_year)
    check_jumps(sample.returns)


def check_unstated_unit(returns: pd.DataFrame, per_year: int) -> None:
    """Ask for the unit of returns that are too large for decimals, or could be either."""
    has_value = ~np.isnan(returns.to_numpy(float)).all(axis=0)
    returns = returns if has_value.all() else returns.loc[:, has_value]
    columns = [column[~np.isnan(column)] for column in returns.to_numpy(float).T]
    typical = np.array([_typical_move(column, per_year) for column in columns])
    is_large = pd.Series(typical > LARGEST_UNSTATED_MOVE, returns.columns)
    for at in np.flatnonzero(is_large):
        is_large.iloc[at] = not _are_wild_decimals(returns.iloc[:, at], per_year)
    if names := flagged_names(is_large):
        check_levels(returns)
        raise InputError(
            f"{describe_columns(returns, names)} are too large for returns in decimals. "
            f"{_STATE_THE_UNIT}"
        )
    is_doubtful = [
        _could_be_percent(column, move, per_year)
        for column, move in zip(columns, typical, strict=True)
    ]
    if names := flagged_names(pd.Series(is_doubtful, returns.columns, bool)):
        check_levels(returns)
        if overlapping(returns):
            return  # It explains their size, and `check_target` names it.
        volatility = returns[names].std().median() * per_year**0.5
        raise InputError(
            f"{describe_columns(returns, names)} could be in percent or in decimals: their "
            f"volatility would be {volatility / 100:.2%} or {volatility:.0%} a year. "
            f"{_STATE_THE_UNIT}"
        )


def check_rows(
    returns: pd.Series, advice: str, *, jumps: bool, worst: float = _WORST_RETURN
) -> None:
    """Refuse the first return below `worst` or, with `jumps`, out of scale with those before.

    Among many assets some do jump, so `jumps` is for one alone.
    """
    values = returns.to_numpy(float)
    is_wrong = values < worst
    if jumps:
        size = np.abs(values)
        moved = np.flatnonzero(size > 0)
        record = np.full(len(size), np.nan)
        record[moved[FEWEST_ROWS:]] = np.maximum.accumulate(size[moved])[FEWEST_ROWS - 1 : -1]
        # Gains compound without limit, so they count by their logarithm.
        move = np.where(values < 0, size, np.log1p(size))
        is_wrong |= move > np.maximum(_JUMP_RATIO * record, _LEAST_JUMP)
    if is_wrong.any():
        row = is_wrong.argmax()
        period = returns.index[row]
        value = values[row]
        reason = (
            "a loss of more than everything"
            if value < worst
            else f"{abs(value) / record[row]:,.0f} times the largest earlier move"
        )
        raise InputError(
            f"{returns.name!r} has a return of {value:+,.0%} in {place(period)}, {reason}. Look "
            "there for a change of unit or a code for a missing value, and correct it. "
            f"{advice}".strip()
        )


def are_too_large(returns: pd.Series, per_year: int, limit: float) -> bool:
    """Whether the typical move is above the limit, or over a tenth of the moves exceed 100%."""
    moves = _moves(returns)
    if not len(moves):
        return False
    return bool(_typical_move(moves, per_year) > limit or (moves > 1).mean() > 0.1)


def can_be_decimals(returns: pd.Series) -> bool:
    """False if no asset, however wild, could have these returns."""
    returns = returns.dropna()
    is_price = are_levels(returns) and returns.median() > 0.5
    return not (is_price or (returns < _WORST_RETURN).mean() > 0.01)


def place(label: object) -> str:
    """A period, or a period and a stock, as messages name it."""
    return " for ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _could_be_percent(returns: np.ndarray, typical: float, per_year: int) -> bool:
    """A calm asset in percent has the size of a wild one in decimals.

    But it gains too steadily for that, or is written with too few digits.
    """
    if len(returns) < FEWEST_ROWS:
        return False
    mean = returns.mean()
    if mean * per_year > 1.5 and mean * np.sqrt(len(returns)) > 3.5 * returns.std(ddof=1):
        return True
    return any(
        typical > least and np.abs(returns - returns.round(decimals)).max() <= 1e-9
        for decimals, least in ((2, 0.3), (3, 0.45))
    )


def _are_wild_decimals(returns: pd.Series, per_year: int) -> bool:
    """Whether large returns are skewed as compounding skews them, which small ones are not."""
    returns = returns.dropna()
    is_both_ways = returns.min() > -1 and (returns < 0).mean() > 0.3
    if per_year > 12 or not is_both_ways or are_too_large(returns, per_year, 1.0):
        return False
    logs = np.log1p(returns)
    # The log of the likelihood ratio of a log-normal distribution to a normal one.
    return bool(len(returns) * np.log(returns.std() / logs.std()) - logs.sum() > 2)


def _moves(returns: pd.Series | np.ndarray) -> np.ndarray:
    """The sizes of the returns that are neither zero nor missing."""
    sizes = np.abs(np.asarray(returns, float))
    return sizes[sizes > 0]


def _typical_move(returns: pd.Series | np.ndarray, per_year: int) -> float:
    """The annualised median size of the returns that are not zero."""
    moves = _moves(returns)
    return float(np.median(moves)) * per_year**0.5 if len(moves) else np.nan


def _check_unstated_or_prices(returns: pd.DataFrame, per_year: int) -> None:
    """A column too short to be judged a level may still be prices, if it is all above 1."""
    try:
        check_unstated_unit(returns, per_year)
    except InputError as error:
        if returns.min().min() > 1 and len(returns) <= FEWEST_ROWS + 1:
            raise InputError(f"{error} If they are prices, pass {option('prices')}.") from None
        raise


def _check_percent(returns: pd.Series, per_year: int) -> None:
    examples = first_values(100 * returns)
    if are_too_large(returns, per_year, _LARGEST_STATED_MOVE):
        raise InputError(
            f"The values of {returns.name!r} ({examples}) are too large for returns in percent. "
            f"Pass {option('prices')} if they are prices."
        )
    check_rows(returns, "", jumps=False)
    if _typical_move(returns, per_year) < _SMALLEST_STATED_MOVE:
        warn(
            "units",
            f"{returns.name!r} ({examples}) looks like decimals. If it is, leave out "
            f"{option('percent')}.",
        )
