"""Moves that are a split, a change of unit or a wrong cell, and not a return.

Size alone does not show them, since real stocks crash and rise tenfold. A wrong cell is undone in
the next period. A split matches a round ratio, and the periods around it are as calm as any.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ridgeless.errors import InputError
from ridgeless.words import listing

AS_RETURNS = (
    "If the data are right, pass percent=False (--no-percent) with prices or decimal returns, or "
    "check_units=False where a function takes returns."
)
_SPLITS = np.log([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100, 1000])
_SMALLEST_MOVE = 0.35  # In logarithms, as all sizes here are.
_NEIGHBOURS = 30
_FEWEST_NEIGHBOURS = 10
_FEW_ASSETS = 10
_FEW_MOVES = 6


class Move(NamedTuple):
    """One asset's move in one period."""

    row: int
    column: int
    size: float


class Jump(NamedTuple):
    """A move far larger than those around it."""

    row: int
    column: int
    size: float
    noise: float  # The standard deviation of the moves around it.
    following: float  # The next move.
    moves_after: int
    is_isolated: bool  # Prices moved before it, and calmly on either side. Crashes cluster.
    unrest: float  # The next few moves' size against the earlier ones'. A split leaves it near 1.
    is_recent: bool  # The table ends too soon to show how the asset trades on.

    @property
    def ratio(self) -> float:
        """The nearest ratio that shares are split in."""
        return round(math.exp(_SPLITS[np.abs(_SPLITS - abs(self.size)).argmin()]), 1)

    def is_round(self, deviations: float = 2.5) -> bool:
        """Whether its size matches a split ratio, to within so many standard deviations."""
        return abs(abs(self.size) - math.log(self.ratio)) < deviations * self.noise

    def could_be_split(self) -> bool:
        """Whether it is round enough, and far enough from the noise, to be a split."""
        deviations = abs(self.size) / self.noise
        if abs(self.size) > math.log(20):
            return deviations > 14
        if not self.is_round():
            return False
        # Nobody merges three shares into two, and a bid pins the price where a split does not.
        if self.size > 0 and (self.ratio < 2 or self.unrest < 0.25):
            return False
        if self.size < 0 and self.ratio < 5 and self.unrest > 3:
            return False
        if not self.is_isolated:
            return deviations > 25
        # Reverse splits are rare, and for a wild asset every ratio looks round.
        is_doubtful = self.size > 0 or self.noise > 0.07
        return deviations > (13 if is_doubtful else 10)

    def could_be_new_unit(self) -> bool:
        """Whether it is a factor of 100 or 1,000, and not the last fall of a failed stock."""
        trades_on = self.moves_after >= (1 if self.is_recent and self.is_isolated else _FEW_MOVES)
        is_round = self.ratio >= 100 and self.is_round(3)
        return is_round and self.could_be_split() and (trades_on or self.size > 0)

    def is_undone(self) -> bool:
        """Whether the next move reverses it."""
        return abs(self.size + self.following) < min(5 * self.noise, abs(self.size) / 4)


def check_jumps(returns: pd.DataFrame, advice: str = AS_RETURNS) -> None:
    """Refuse spikes that the next period undoes, changes of unit and unadjusted splits."""
    values = returns.to_numpy(float)
    moves = np.log1p(np.where(values > -1, values, np.nan))
    jumps = _find_jumps(moves)
    is_few = returns.shape[1] <= _FEW_ASSETS
    smallest_spike = math.log(1.9 if is_few else 8)
    if spikes := [j for j in jumps if abs(j.size) > smallest_spike and j.is_undone()]:
        raise InputError(
            f"A jump is undone in the very next period, as a wrong price is: "
            f"{_describe_jumps(returns, spikes)}. Correct or empty each such price. {advice}"
        )
    changes: Sequence[Jump | Move] = [jump for jump in jumps if jump.could_be_new_unit()]
    if is_few:
        changes = changes or _splits_among_few(jumps, moves)
    else:
        changes = changes or _splits_among_many(jumps) or _exact_splits(jumps) or _halvings(moves)
    if changes:
        raise InputError(
            "A price changes by a round factor, as at a split or a change of unit: "
            f"{_describe_jumps(returns, changes)}. Use adjusted prices, all in one unit. {advice}"
        )


def _find_jumps(moves: np.ndarray) -> list[Jump]:
    """The large moves that are at least seven standard deviations of their neighbours."""
    rows, columns = np.nonzero(np.abs(moves) > _SMALLEST_MOVE)
    offsets = np.r_[-_NEIGHBOURS:0, 1 : _NEIGHBOURS + 1]
    padded = np.pad(moves, ((_NEIGHBOURS, _NEIGHBOURS), (0, 0)), constant_values=np.nan)
    around = padded[rows[:, None] + _NEIGHBOURS + offsets, columns[:, None]]
    sizes = moves[rows, columns]
    # Stale prices say nothing of the noise, and neither do the two largest, which may be faults.
    ordered = np.sort(np.where(around == 0, np.nan, np.abs(around)), axis=1)
    counts = (~np.isnan(ordered)).sum(axis=1) - 2
    is_kept = np.arange(len(offsets)) < counts[:, None]
    noise = 1.35 * np.where(is_kept, ordered, 0).sum(axis=1) / np.maximum(counts, 1)
    after = around[:, _NEIGHBOURS:]
    moves_after = (np.abs(after) > 0).sum(axis=1)
    adjacent = np.nan_to_num(np.abs(around[:, _NEIGHBOURS - 1 : _NEIGHBOURS + 1])).max(axis=1)
    is_stale = (around[:, :_NEIGHBOURS] == 0).mean(axis=1) > 0.4
    is_isolated = (adjacent < 3.3 * noise) & ~is_stale
    is_jump = (counts >= _FEWEST_NEIGHBOURS) & (np.abs(sizes) > 7 * noise)
    soon = np.abs(after[:, :_FEW_MOVES]).mean(axis=1)  # NaN if the asset ends first.
    earlier = np.abs(around[:, :_NEIGHBOURS])
    usual = np.nansum(earlier, axis=1) / np.maximum((earlier > 0).sum(axis=1), 1)
    unrest = soon / np.where(usual > 0, usual, np.nan)
    is_recent = rows >= len(moves) - _FEW_MOVES
    fields = (rows, columns, sizes, noise, after[:, 0], moves_after, is_isolated, unrest, is_recent)
    return [Jump(*jump) for jump in zip(*(field[is_jump] for field in fields), strict=True)]


def _splits_among_few(jumps: list[Jump], moves: np.ndarray) -> list[Jump]:
    """The round jumps that are far larger than every other move of their asset."""
    candidates = [jump for jump in jumps if jump.could_be_split()]
    others = np.nan_to_num(np.abs(moves))
    for jump in candidates:
        others[jump.row, jump.column] = 0
    largest = others.max(axis=0, initial=0)
    margin = 2 if moves.shape[1] == 1 else 3
    splits = []
    for jump in candidates:
        # Markets have lost a third in a month, so 3 for 2 has to stand out much further.
        needed = max(4 * largest[jump.column], 20 * jump.noise) if jump.ratio < 2 else 0
        if abs(jump.size) > max(needed, margin * largest[jump.column]):
            splits.append(jump)
    return splits


def _splits_among_many(jumps: list[Jump]) -> list[Jump]:
    """Round jumps, if far more of the jumps are round than chance would make them."""
    usual = [j for j in jumps if math.log(1.7) < abs(j.size) < math.log(4.5) and j.moves_after >= 6]
    usual = [jump for jump in usual if jump.following != 0]  # A halt follows news, not a split.
    splits = [jump for jump in usual if jump.is_round(2)]
    if len(splits) < 3:
        return []
    # The ratios 2, 3 and 4 lie about 0.35 apart.
    chance = float(np.mean([min(4 * jump.noise / 0.35, 0.99) for jump in usual]))
    share = len(splits) / len(usual)
    divergence = share * math.log(share / chance)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - chance))
    # Chernoff's bound on the binomial tail.
    return splits if share > max(chance, 0.5) and len(usual) * divergence > math.log(200) else []


def _exact_splits(jumps: list[Jump]) -> list[Jump]:
    """Falls by two thirds or more in calm assets, if every large fall matches a ratio closely."""
    falls = [j for j in jumps if j.size < -0.5 and j.moves_after >= _FEW_MOVES and j.is_isolated]
    if not all(jump.is_round() for jump in falls):
        return []
    # In a wilder asset every ratio looks round, and any stock can halve.
    return [j for j in falls if j.ratio >= 3 and j.noise < 0.025 and 0.4 < j.unrest < 2]


def _halvings(moves: np.ndarray) -> list[Move]:
    """Falls by half, if they are far more common than somewhat smaller falls.

    Real falls get rarer as they get larger, so this shows splits even among volatile stocks.
    """
    trades_on = np.abs(moves[1:]) > 0

    def near(size: float) -> np.ndarray:
        return (np.abs(moves[:-1] - size) < 0.1) & trades_on

    is_half = near(-math.log(2))
    # Periods are counted, since a crash hits many stocks at once. A penny stock doubles as often
    # as it halves.
    halves, smaller, doubles = (
        int(found.any(axis=1).sum()) for found in (is_half, near(-0.49), near(math.log(2)))
    )
    others = max(smaller, doubles)
    if halves - others <= 3 * math.sqrt(halves + others):
        return []
    return [Move(row, column, moves[row, column]) for row, column in np.argwhere(is_half)]


def _describe_jumps(returns: pd.DataFrame, jumps: Sequence[Jump | Move]) -> str:
    return listing(
        f"{str(returns.columns[jump.column])!r} in {returns.index[jump.row]} "
        f"({math.expm1(jump.size):+,.0%})"
        for jump in jumps
    )
