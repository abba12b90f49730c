"""One period's weights under the limits, or the name of the limit that cannot be met."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgeless.engine.portfolio.solve import solve
from ridgeless.engine.portfolio.step import Step
from ridgeless.errors import InputError
from ridgeless.stats.stocks import GROSS_EXPOSURE
from ridgeless.studies.cross_section.portfolio.accounts import Opening
from ridgeless.studies.cross_section.portfolio.options import Limits
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.words import listing, option

# The limits that may be at fault when there is no answer.
_SUSPECTS = ("max_turnover", "max_names", "neutral", "max_weight")
# No stock is allowed more than this even without a cap, since the solvers need finite bounds.
_NO_CAP = 1e3


@dataclass(frozen=True, eq=False)
class Choice:
    """One period's choice of weights. Arrays have a value for each of the opening's stocks."""

    opening: Opening
    terms: Terms
    centred: bool
    target: np.ndarray
    trade_scale: float  # What a unit of trading cost weighs against missing the target.
    fee_scale: float  # The same for a unit of borrowing fee.

    def weights(self, limits: Limits, period: pd.Period) -> np.ndarray:
        """The best weights within the limits. If there are none, an error names the limit."""
        if not (limits.has_limits or self.fee_scale or self.opening.is_frozen.any()):
            return self.target
        weights = self._within(limits)
        if weights is None:
            raise InputError(f"The limits cannot all be met for {period}. {self._cause(limits)}")
        return weights

    def _within(self, limits: Limits) -> np.ndarray | None:
        step = self._step(limits)
        # Drift can take gross exposure above its usual level, and the limits may keep it there.
        drifted = max(float(np.abs(step.held).sum()), GROSS_EXPOSURE)
        levels = [math.inf] if limits.long_only else [GROSS_EXPOSURE, drifted, 2 * drifted]
        for gross in dict.fromkeys(levels):
            weights = self._within_names(replace(step, gross=gross), limits)
            if weights is not None:
                return weights
        return None

    def _step(self, limits: Limits) -> Step:
        opening, terms = self.opening, self.terms
        rows, held = opening.rows, opening.held
        upper = terms.may_hold[rows] * (limits.max_weight or _NO_CAP)
        lower = np.zeros(len(rows)) if limits.long_only else -upper
        exposures, required = self._equalities(limits)
        turnover = math.inf
        if limits.max_turnover and not (limits.long_only and opening.is_cash):
            turnover = limits.max_turnover - float(np.abs(opening.departed).sum())
        return Step(
            target=self.target,
            held=held,
            cost=self.trade_scale * terms.cost[rows],
            impact=self.trade_scale * terms.impact[rows],
            borrow=self.fee_scale * terms.borrow[rows],
            lower=np.where(opening.is_frozen, held, lower),
            upper=np.where(opening.is_frozen, held, upper),
            exposures=exposures,
            required=required,
            turnover=turnover,
        )

    def _equalities(self, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
        """The groups, the exposures and the sum of the weights, and what each must come to."""
        rows = self.opening.rows
        table = self.terms.neutral_table(rows) if limits.neutral else np.empty((0, len(rows)))
        if limits.long_only or self.centred:
            table = np.vstack([table, np.ones(len(rows))])
        exposures = np.nan_to_num(table)
        if not limits.long_only:
            return exposures, np.zeros(len(table))
        benchmark = self.opening.benchmark
        known = ~np.isnan(table) @ benchmark
        return exposures, exposures @ benchmark / np.where(known > 0, known, 1)

    def _within_names(self, step: Step, limits: Limits) -> np.ndarray | None:
        """The best weights on at most `max_names` stocks, which are chosen first."""
        weights = solve(step)
        most = limits.max_names
        if weights is None or most is None or np.count_nonzero(weights) <= most:
            return weights
        appeal = step.target if limits.long_only else np.abs(step.target)
        keys = [appeal, np.abs(weights), step.upper > step.lower]
        needed = self._needed(step, np.lexsort(keys)[::-1], limits)
        is_stuck = self.opening.is_frozen & (step.held != 0)
        # If selling the smallest holdings takes too much turnover, those held keep their places.
        for is_favoured in (needed, (step.held != 0) & (step.upper > step.lower)):
            dropped = np.lexsort([*keys, needed, is_favoured, is_stuck])[:-most]
            if is_stuck[dropped].any():
                return None
            lower, upper = step.lower.copy(), step.upper.copy()
            lower[dropped] = upper[dropped] = 0
            found = solve(replace(step, lower=lower, upper=upper))
            if found is not None:
                return found
        return None

    def _needed(self, step: Step, best_first: np.ndarray, limits: Limits) -> np.ndarray:
        """The best stocks of each group, as many as it takes to match the benchmark's weight."""
        is_needed = np.zeros(len(best_first), bool)
        for members, weight in zip(step.exposures, step.required, strict=True):
            is_group = np.isin(members, (0, 1)).all() and not members.all()
            if weight > 0 and is_group:
                count = math.ceil(weight / (limits.max_weight or 1) - 1e-9)
                is_needed[best_first[members[best_first] == 1][:count]] = True
        return is_needed

    def _cause(self, limits: Limits) -> str:
        """Which limits would give an answer if they were left out."""
        given = [name for name in _SUSPECTS if getattr(limits, name)]
        free = int((self.terms.may_hold[self.opening.rows] & ~self.opening.is_frozen).sum())
        facts = f"{free:,} stocks could be held and traded then."
        if not self.terms.may_hold[self.opening.rows[: self.opening.listed]].any():
            columns = listing(repr(name) for name in (limits.universe, *limits.neutral) if name)
            return f"{facts} Check that period's values in {columns}."
        at_fault = [
            name
            for name in given
            if self._within(replace(limits, **{name: getattr(Limits(), name)})) is not None
        ]
        if at_fault:
            return f"{facts} Loosen {' or '.join(map(option, at_fault))}."
        others = [name for name in ("universe", "halted", "long_only") if getattr(limits, name)]
        return f"{facts} Check {listing(map(option, [*others, *given])) or 'the halted stocks'}."
