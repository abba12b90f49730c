"""Prices spliced from several futures contracts, whose gaps would be traded as returns."""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.checks.panels import MANY_ASSETS
from ridgeless.errors import InputError
from ridgeless.tables.dated import Table
from ridgeless.words import option

_CONTRACT = re.compile(r"[A-Z0-9]{0,3}[A-Z][ _-]?\d{1,6}")  # CLZ24, ESH4, XX199001.
_MOST_ASSETS = 40
_ROWS_EXAMINED = 60
_FEWEST_ROLLS = 3


class _Gap(NamedTuple):
    """How one asset's price moves where one column of labels changes."""

    asset: str
    label: str
    first: object  # The period of the first change.
    z: float  # By how many standard errors those moves stand out.
    is_contract: bool  # By the column's name or spelling.


def possible_labels(table: Table) -> pd.DataFrame:
    """The columns that could name a contract: text, and whole numbers such as 200003."""
    is_whole = (table.values.iloc[:_ROWS_EXAMINED] % 1 == 0).all()
    names = is_whole.index[is_whole].difference([*table.calendar, *table.labels.columns])
    return table.values[names].assign(**{n: text.to_numpy() for n, text in table.labels.items()})


def check_rolls(returns: pd.DataFrame, labels_of: Callable[[int], pd.DataFrame]) -> None:
    """Refuse prices that jump where a label changes.

    `labels_of` gives the possible labels of the asset in that column, by period.
    """
    count = returns.shape[1]
    examined = range(0, count, math.ceil(count / _MOST_ASSETS))
    gaps = [gap for at in examined for gap in _gaps(returns.iloc[:, at].dropna(), labels_of(at))]
    # The more assets there are, the further the oddest stands out by chance.
    margin = 0.3 * math.log(len(examined))
    contracts = [gap for gap in gaps if gap.is_contract]
    spliced = [gap for gap in contracts if gap.z > 3 + margin]
    if count < MANY_ASSETS:  # Stocks do jump where a rating or a report's date changes.
        spliced += [gap for gap in gaps if gap.z > 4.5 + margin]
    slight = [gap for gap in contracts if gap.z > 2]
    if len(slight) >= max(5, len(contracts) / 3):
        spliced += slight
    if spliced:
        gap = spliced[0]
        raise InputError(
            f"{gap.asset!r} jumps where {gap.label!r} changes, first in {gap.first}, as futures "
            "prices do at a roll. Nobody earns the gap between two contracts. Give each period's "
            f"return within one contract as the {option('target')}. If the prices are adjusted by "
            f"ratio already, delete {gap.label!r}."
        )


def _gaps(returns: pd.Series, labels: pd.DataFrame) -> Iterator[_Gap]:
    for name, column in labels.items():
        known = column.dropna()
        # Contracts are numbered in their order, unlike volumes or the days to an expiry.
        if known.dtype.kind == "f" and not known.is_monotonic_increasing:
            continue
        known = known.astype(str)
        changes = (known != known.shift(1)).iloc[1:]
        is_roll = changes.reindex(returns.index, fill_value=False).to_numpy(bool)
        # A contract never comes back, unlike a weekday or a flag.
        if is_roll.sum() < _FEWEST_ROLLS or known.nunique() < changes.sum() / 3:
            continue
        is_named = headings.says_contract(str(name))
        is_contract = is_named or bool(known.str.fullmatch(_CONTRACT.pattern).all())
        if (~is_roll).sum() < 12:  # No period within one contract is left to compare with.
            z = math.inf if is_contract else 0.0
        elif is_contract:
            z = max(_rank_sum_z(returns.abs(), is_roll), abs(_rank_sum_z(returns, is_roll)))
        else:
            z = _rank_sum_z(returns.abs(), is_roll)
        yield _Gap(str(returns.name), str(name), returns.index[is_roll.argmax()], z, is_contract)


def _rank_sum_z(values: pd.Series, is_chosen: np.ndarray) -> float:
    """By how many standard errors the chosen values rank above the others (Mann and Whitney)."""
    count = len(values)
    chosen = int(is_chosen.sum())
    surplus = values.rank()[is_chosen].sum() - chosen * (count + 1) / 2
    return float(surplus / np.sqrt(chosen * (count - chosen) * (count + 1) / 12))
