"""Whether returns fit the unit that the reading options state, or leave unstated."""

import warnings

import pandas as pd

from ridgeless.data.checks import units
from ridgeless.data.checks.targets import check_unstated_unit
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.words import option

# Leverage can lose more than everything, but not as much as CRSP's codes, from -44 down.
_WORST_STATED_RETURN = -10
_FEWEST_ROWS = 25
_STATE_THE_UNIT = (
    f"If the whole column is in percent, pass {option('percent')}. For true decimals, pass "
    "percent=False (--no-percent)."
)


def check_unit(returns: pd.DataFrame, per_year: int, percent: bool | None, is_alone: bool) -> None:
    """Refuse decimal `returns` that cannot have been in percent, in decimals, or either (None)."""
    if percent is None:
        _check_unstated(returns, per_year)
    for _, column in returns.items():
        if percent is None:
            units.check_rows(column, _STATE_THE_UNIT, jumps=is_alone)
        elif percent:
            _check_percent(column, per_year)
        else:
            units.check_rows(column, "", jumps=False, worst=_WORST_STATED_RETURN)


def _check_unstated(returns: pd.DataFrame, per_year: int) -> None:
    """A column too short to be judged a level may still be prices, if it is all above 1."""
    try:
        check_unstated_unit(returns, per_year)
    except InputError as error:
        if returns.min().min() > 1 and len(returns) <= _FEWEST_ROWS:
            raise InputError(f"{error} If they are prices, pass {option('prices')}.") from None
        raise


def _check_percent(returns: pd.Series, per_year: int) -> None:
    examples = units.examples(100 * returns)
    if units.are_too_large(returns, per_year, units.LARGEST_TYPICAL_MOVE):
        raise InputError(
            f"The values of {returns.name!r} ({examples}) are too large for returns in percent. "
            f"Pass {option('prices')} if they are prices."
        )
    units.check_rows(returns, "", jumps=False)
    if units.typical_move(returns, per_year) < units.SMALLEST_TYPICAL_MOVE:
        warnings.warn(
            f"{returns.name!r} ({examples}) looks like decimals. If it is, leave out "
            f"{option('percent')}.",
            RidgelessWarning,
            stacklevel=2,
        )
