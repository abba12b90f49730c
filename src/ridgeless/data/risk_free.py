"""The risk-free return of each of a target's periods."""

import re

import pandas as pd

from ridgeless.data.columns import Column
from ridgeless.data.sampling import Calendar, sample
from ridgeless.errors import InputError, Note
from ridgeless.words import option

NO_RATE_NOTE = Note(
    "No risk-free rate is subtracted: the returns are taken as excess returns.", "units"
)


def risk_free_returns(
    column: Column, target: str, calendar: Calendar, unit: str
) -> tuple[pd.Series, Note]:
    """The risk-free return of each period."""
    refuse_excess(target)
    frequency = calendar.frequency
    is_annual = unit.startswith("annual")
    sampled = sample(column.values(), calendar, fill=is_annual)
    divide = unit.endswith("percent") and not column.has_percent_signs
    rate = sampled.values / 100 if divide else sampled.values
    if is_annual:
        # A yield quoted at one period's end is earned during the next. The first has only its own.
        is_first = rate.notna().cumsum() == 1
        rate = rate.shift(1).fillna(rate.where(is_first)) / frequency.per_year
    elif sampled.frequency.name != frequency.name:
        raise InputError(
            f"{column.name!r} is {sampled.frequency.name} and the target is {frequency.name}, so "
            f"it is not a return per period. Use a rate per year, with {option('risk_free_unit')} "
            "'annual-percent' or 'annual-decimal'."
        )
    yearly = rate.mean() * frequency.per_year
    if yearly > (1 if is_annual else 0.2):
        raise InputError(
            f"Read as {unit!r}, {column.name!r} averages {yearly:.0%} a year. Check "
            f"{option('risk_free_unit')}: a rate per year is 'annual-percent' or 'annual-decimal'."
        )
    return rate, Note(
        f"{column.name!r} is subtracted, read as {unit}: {yearly:.2%} a year on average.", "units"
    )


def refuse_excess(target: str) -> None:
    """Stop if the target's name says that the rate has been subtracted already."""
    if re.search(r"[-_ ]rf$|excess|^ret_exc(_|$)", target, re.IGNORECASE):
        raise InputError(
            f"By its name, {target!r} is already an excess return. Leave out "
            f"{option('risk_free')}, or rename the column."
        )
