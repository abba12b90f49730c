"""One asset's positions through time, traded at a pace that is learnt from the past alone.

A position that will be held for H periods should aim at the average of the coming targets, and
each of those periods need only repay 1/H of a trade's cost (Gârleanu and Pedersen, 2013). Rules
with several H are followed on paper. Each period blends them by how little they have lost so far,
to costs and to straying from the target.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from ridgeless.engine.cpu.compiling import helper, kernel
from ridgeless.engine.portfolio import step

_LONGEST_HOLDING_YEARS = 3
# A rule counts 1/e as much if it has lost this share more than the best.
_TOLERANCE = 0.02
_MEMORY_YEARS = 10
# What lasts is forecast from the target's distance to its averages over so many periods.
_SPANS = (2.0, 8.0, 32.0, 128.0, np.inf)
# That regression starts from this many periods' worth of belief that the whole target lasts.
_PRIOR_PERIODS = 10.0

register_jitable(step._shrunk)
_best_weight = helper(step.best_weights)


class Course(NamedTuple):
    """What is known before each period, as arrays (time,), and the limits on a position."""

    conviction: np.ndarray  # The target, where 1 is a position of typical risk,
    unit: np.ndarray  # which is this share of capital,
    reward: np.ndarray  # and is worth holding if the asset is expected to return this.
    cost: np.ndarray  # A trade of x, as a share of capital, costs this times |x|,
    impact: np.ndarray  # and this times x².
    borrow: np.ndarray  # A short position of x costs this times |x|.
    last_return: np.ndarray  # It has made the previous position drift.
    lowest: float
    highest: float


class _Rules(NamedTuple):
    """The rules on paper, one for each holding period. Old losses fade by `memory` a period."""

    holdings: np.ndarray
    positions: np.ndarray
    losses: np.ndarray
    memory: float


class _Fit(NamedTuple):
    """The running state of `lasting_targets`."""

    averages: np.ndarray  # (spans,)
    inputs: np.ndarray  # (spans,)
    solved: np.ndarray  # (spans,): `inverse` times `inputs`
    inverse: np.ndarray  # (spans, spans): of the earlier inputs' products with each other
    traces: np.ndarray  # (holdings, spans): discounted sums of the earlier inputs
    products: np.ndarray  # (holdings, spans): of the inputs with the changes that followed


def paced_positions(course: Course, periods_per_year: int) -> np.ndarray:
    """The share of capital to hold during each period, starting from cash."""
    holdings = 2.0 ** np.arange(int(np.log2(_LONGEST_HOLDING_YEARS * periods_per_year)) + 1)
    aims = lasting_targets(course.conviction, holdings)
    memory = 1 - 1 / (_MEMORY_YEARS * periods_per_year)
    rules = _Rules(holdings, np.zeros(len(holdings)), np.zeros(len(holdings)), memory)
    positions = np.zeros(len(aims))
    _cached_follow(course, aims, rules, positions)
    return positions


def lasting_targets(targets: np.ndarray, holdings: np.ndarray) -> np.ndarray:
    """Forecasts (time, holdings) of the average target over each holding period.

    Each later target counts `1 - 1 / holding` times less. The forecast is a recursive least
    squares fit on earlier periods. Pairing each change of the target with a discounted sum of past
    inputs is the same as pairing each input with the changes to come, and needs no waiting.
    """
    width = len(_SPANS)
    lasting = np.empty((len(targets), len(holdings)))
    averages, inputs, solved = np.zeros((3, width))
    traces, products = np.zeros((2, len(holdings), width))
    fit = _Fit(averages, inputs, solved, np.eye(width) / _PRIOR_PERIODS, traces, products)
    _regress(targets, holdings, fit, lasting)
    return lasting


@kernel
def _regress(targets: np.ndarray, holdings: np.ndarray, fit: _Fit, lasting: np.ndarray) -> None:
    averages, inputs, solved, inverse, traces, products = fit
    width = len(_SPANS)
    for time in range(len(targets)):
        target = targets[time]
        change = target - targets[max(time - 1, 0)]
        for i in range(width):
            for rule in range(len(holdings)):
                traces[rule, i] = (traces[rule, i] + inputs[i]) * (1 - 1 / holdings[rule])
                products[rule, i] += traces[rule, i] * change
            inputs[i] = target - averages[i] if time else 0.0
            averages[i] += (target - averages[i]) / min(_SPANS[i], time + 1.0)
        leverage = 1.0
        for i in range(width):
            solved[i] = 0.0
            for j in range(width):
                solved[i] += inverse[i, j] * inputs[j]
            leverage += solved[i] * inputs[i]
        for rule in range(len(holdings)):
            lasting[time, rule] = target
            for i in range(width):
                lasting[time, rule] += solved[i] * products[rule, i] / leverage
        for i in range(width):
            for j in range(width):
                inverse[i, j] -= solved[i] * solved[j] / leverage


@helper
def _drifted(weight: float, last_return: float) -> float:
    grown = 1 + weight * last_return
    return weight * (1 + last_return) / grown if grown > 0 else 0.0


@helper
def _follow(course: Course, aims: np.ndarray, rules: _Rules, positions: np.ndarray) -> None:
    holdings, on_paper, losses, memory = rules
    lowest, highest = course.lowest, course.highest
    position = next_least = 0.0
    for time in range(len(aims)):
        unit = course.unit[time]
        if not unit > 0:  # The asset's risk is unknown, so nothing is held.
            position = 0.0
            on_paper[:] = 0.0
            continue
        weight_per_return = unit / course.reward[time]
        cost = weight_per_return * course.cost[time]
        impact = weight_per_return * course.impact[time]
        borrow = weight_per_return * course.borrow[time]
        last_return = course.last_return[time]
        target = unit * course.conviction[time]
        unavoidable = (min(max(target, lowest), highest) - target) ** 2

        least, next_least = next_least, np.inf
        total = aim = log_holding = 0.0
        for rule in range(len(holdings)):
            own_aim = unit * aims[time, rule]
            count = np.exp((least - losses[rule]) / (_TOLERANCE * abs(least) + 1e-12))
            total += count
            aim += count * own_aim
            log_holding += count * np.log(holdings[rule])

            share = 1 / holdings[rule]
            held = _drifted(on_paper[rule], last_return)
            weight = _best_weight(own_aim, held, share * cost, share * impact, borrow, 0.0)
            weight = min(max(weight, lowest), highest)
            traded = abs(weight - held)
            loss = ((weight - target) ** 2 - unavoidable) / 2
            loss += cost * traded + impact * traded**2 + borrow * max(-weight, 0.0)
            losses[rule] = memory * losses[rule] + loss / unit**2
            next_least = min(next_least, losses[rule])
            on_paper[rule] = weight

        share = np.exp(-log_holding / total)
        held = _drifted(position, last_return)
        position = _best_weight(aim / total, held, share * cost, share * impact, borrow, 0.0)
        is_free = cost + impact + borrow == 0
        position = min(max(target if is_free else position, lowest), highest)
        positions[time] = position


def _cached_with(source: int) -> Callable[..., None]:
    @kernel
    def follow(course: Course, aims: np.ndarray, rules: _Rules, positions: np.ndarray) -> None:
        _ = source  # This joins the cache's key, so that an edit of `step` renews it.
        _follow(course, aims, rules, positions)

    return follow


_cached_follow = _cached_with(zlib.crc32(Path(step.__file__).read_bytes()))
