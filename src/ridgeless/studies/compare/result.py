"""The result of `ridgeless.compare`."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ridgeless.data.periods import last_days
from ridgeless.stats.comparing import (
    Reference,
    confidence_set,
    deflated_sharpe,
    difference,
    first_alike,
    mean_t,
    sharpe_terms,
    superior_ability,
)
from ridgeless.stats.statistics import LEVEL, sharpe_ratio
from ridgeless.studies.compare import statistics
from ridgeless.studies.compare.record import TrackRecord
from ridgeless.studies.compare.statistics import ForecastErrors, series
from ridgeless.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page, Section
    from ridgeless.report.tables import Table
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    """Results on their common dates, ranked by Sharpe ratio after costs. `compare` returns it.

    Attributes
    ----------
    records : mapping
        By name, each result's returns and forecasts on those dates.
    benchmark : name or None
        The result to beat. None stands for holding the assets, or for cash.
    declared_trials : int or None
        The `trials` that were passed.
    """

    records: Mapping[Hashable, TrackRecord]
    benchmark: Hashable | None
    declared_trials: int | None
    recipe: Recipe

    @property
    def returns(self) -> pd.DataFrame:
        """Each result's excess returns after costs, dated by the last day of the period."""
        return pd.DataFrame(self._net.T, last_days(self._periods), self._names)

    @cached_property
    def untrusted(self) -> dict[Hashable, str]:
        """The results that may not win, each with the reason. A copy of one is as doubtful."""
        doubts = {
            first: record.doubt
            for first, record in zip(self._firsts, self._records, strict=True)
            if record.doubt
        }
        named = zip(self._names, self._firsts, strict=True)
        return {name: doubts[first] for name, first in named if first in doubts}

    @property
    def leader(self) -> Hashable | None:
        """The trusted result with the highest Sharpe ratio, whether by skill or by luck."""
        return None if self._leader is None else self._names[self._leader]

    @property
    def winner(self) -> Hashable | None:
        """The `leader`, if the verdict claims evidence for it."""
        return self.leader if self.has_evidence else None

    @property
    def confidence_set(self) -> list[Hashable]:
        """The results that the data cannot tell from the best, with 95% confidence."""
        return list(self._names[self._mcs_p >= LEVEL])

    @property
    def trials(self) -> int:
        """How many models the search is taken to have tried."""
        return max(self.declared_trials or 0, len(set(self._firsts)))

    @cached_property
    def spa_p_value(self) -> float:
        """The p-value of the claim that no result has a higher Sharpe ratio than the benchmark."""
        return np.nan if self._leader is None else superior_ability(self._gains[self._is_distinct])

    @cached_property
    def leader_p_value(self) -> float:
        """The p-value of the leader's gain over the benchmark, once all `trials` are paid for."""
        if self._leader is None:
            return np.nan
        reference = Reference(len(self._periods))
        own = float(reference.p_above(mean_t(self._gains[self._leader], reference)))
        # Nothing is known of further trials, so they get Bonferroni's bound.
        if self.trials > len(set(self._firsts)):
            own *= self.trials
        return min(max(own, self.spa_p_value), 1.0)

    @property
    def has_evidence(self) -> bool:
        """Whether the leader wins by more than luck.

        It must beat the benchmark and have a deflated Sharpe ratio of 95%. Unless a result was
        named as the benchmark, it must also be alone in the model confidence set.
        """
        if self._leader is None or len(set(self._firsts[self._is_trusted])) < 2:
            return False
        is_ahead = (
            self._is_alone if self.benchmark is None else self.benchmark not in self.untrusted
        )
        is_skilled = self._deflated[self._leader] >= 1 - LEVEL
        return bool(is_ahead and is_skilled and self.leader_p_value < LEVEL)

    def summary(self) -> pd.DataFrame:
        """A row for each result, in the order given. Figures are after costs, on common dates.

        `sharpe_difference` is from the leader's, with a paired 95% interval. `mcs_p` is the
        p-value in the model confidence set, and `alpha_t` tests the alpha over all other results.
        Forecasts add `r2` against zero and `forecast_mcs_p`, and stocks add their rank `ic`.
        """
        return self._summary.copy()

    def pairs(self) -> pd.DataFrame:
        """The tests of each `first` result against each `second`. Positive favours the first.

        `alpha` is the first's over the second, which spans it unless `alpha_p` is small. Clark and
        West's test is for a second model that is a special case of the first. Both are one-sided.
        No p-value here allows for the number of pairs.
        """
        tables = {second: self._against(second) for second in range(len(self._names))}
        table = pd.concat(tables).swaplevel().sort_index()
        first, second = (table.index.get_level_values(level) for level in (0, 1))
        labels = [self._names[first], self._names[second]]
        index = pd.MultiIndex.from_arrays(labels, names=["first", "second"])
        return table.set_axis(index)[first != second]

    def plot(self, kind: str = "sharpe", ax: Axes | None = None) -> Figure:
        """Draw each "sharpe" ratio, its "difference" from the leader's, or cumulative "returns"."""
        from ridgeless.studies.compare.report.charts import plot

        return plot(self, kind, ax)

    def section(self, title: str = "Which model is best?") -> Section:
        """The verdict, its picture and the league table, as a section for another report."""
        from ridgeless.studies.compare.report.page import league_section

        return league_section(self, title)

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}>"

    def _findings(self) -> Sequence[Finding]:
        from ridgeless.studies.compare.report.findings import findings

        return findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.compare.report.page import comparison_page

        return comparison_page(self)

    def _main_tables(self) -> Sequence[Table]:
        from ridgeless.studies.compare.report.tables import league_table

        return [league_table(self)]

    def _json(self) -> Mapping[str, object]:
        pairs = self.pairs().reset_index().astype({"first": str, "second": str})
        return {
            "periods": len(self._periods),
            "start": self._periods[0],
            "end": self._periods[-1],
            "leader": _text(self.leader),
            "winner": _text(self.winner),
            "benchmark": _text(self.benchmark),
            "benchmark_sharpe": self._benchmark_sharpe,
            "trials": self.trials,
            "spa_p_value": self.spa_p_value,
            "leader_p_value": self.leader_p_value,
            "confidence_set": [str(name) for name in self.confidence_set],
            "untrusted": self.untrusted,
            "results": self._summary.to_dict("index"),
            "pairs": pairs,
        }

    def _recipe(self) -> Recipe:
        return self.recipe

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(list(self.records), name="name", tupleize_cols=False)

    @property
    def _records(self) -> list[TrackRecord]:
        return list(self.records.values())

    @property
    def _periods(self) -> pd.PeriodIndex:
        return self._records[0].trades.index

    @cached_property
    def _per_year(self) -> float:
        # A study knows its calendar, which for plain returns is only inferred.
        return max(self._records, key=lambda record: "gross" in record.trades).periods_per_year

    @cached_property
    def _net(self) -> np.ndarray:
        return series(self._records, "net")

    @cached_property
    def _terms(self) -> np.ndarray:
        return sharpe_terms(self._net)

    @cached_property
    def _firsts(self) -> np.ndarray:
        """For each result, the first that has the same returns but for their scale."""
        return first_alike(self._terms)

    @cached_property
    def _is_trusted(self) -> np.ndarray:
        return np.array([name not in self.untrusted for name in self._names])

    @cached_property
    def _is_rival(self) -> np.ndarray:
        """Whether each result is trusted and has a Sharpe ratio."""
        return self._is_trusted & ~np.isnan(self._terms[:, 0])

    @property
    def _is_distinct(self) -> np.ndarray:
        """Whether each result is a rival and no copy of an earlier one."""
        return self._is_rival & (self._firsts == np.arange(len(self._firsts)))

    @cached_property
    def _leader(self) -> int | None:
        if not self._is_rival.any():
            return None
        best = np.where(self._is_rival, self._terms.mean(1), -np.inf).argmax()
        return int(self._firsts[best])

    @property
    def _is_alone(self) -> bool:
        """Whether the confidence set holds only the leader and its copies."""
        return set(self._firsts[self._mcs_p >= LEVEL]) == {self._leader}

    @cached_property
    def _benchmark_returns(self) -> np.ndarray | None:
        """None for cash. Results size many assets differently, so the best holding counts."""
        if self.benchmark is not None:
            return self._net[list(self.records).index(self.benchmark)]
        holding = series(self._records, "holding")
        holding = holding[~np.isnan(holding).any(1)]
        return holding[sharpe_ratio(holding, 1).argmax()] if len(holding) else None

    @cached_property
    def _benchmark_terms(self) -> np.ndarray:
        returns = self._benchmark_returns
        return np.zeros(1) if returns is None else np.nan_to_num(sharpe_terms(returns))

    @property
    def _benchmark_sharpe(self) -> float:
        return float(self._benchmark_terms.mean() * np.sqrt(self._per_year))

    @cached_property
    def _gains(self) -> np.ndarray:
        return difference(self._terms, self._benchmark_terms)

    @cached_property
    def _mcs_p(self) -> np.ndarray:
        p_values = np.full(len(self._names), np.nan)
        if self._is_rival.any():
            p_values[self._is_rival] = confidence_set(-self._terms[self._is_rival])
        return p_values

    @cached_property
    def _deflated(self) -> np.ndarray:
        return np.where(self._is_rival, deflated_sharpe(self._net, self.trials), np.nan)

    @cached_property
    def _errors(self) -> list[tuple[list[int], ForecastErrors]]:
        """For each horizon, the places of the results that forecast it, and their errors."""
        places: dict[int, list[int]] = {}
        for place, record in enumerate(self._records):
            if record.forecasts is not None:
                places.setdefault(record.horizon, []).append(place)
        found = [(own, ForecastErrors([self._records[i] for i in own])) for own in places.values()]
        return [(own, errors) for own, errors in found if errors.is_testable]

    @cached_property
    def _ics(self) -> np.ndarray | None:
        return statistics.rank_ics(self._records)

    def _against(self, second: int) -> pd.DataFrame:
        """Every result's paired tests against one of them, indexed by place."""
        table = pd.DataFrame(statistics.against(self._net, self._ics, second, self._per_year))
        for places, errors in self._errors:
            if second in places:
                table = table.join(pd.DataFrame(errors.against(places.index(second)), places))
        return table

    @cached_property
    def _summary(self) -> pd.DataFrame:
        table = pd.DataFrame(statistics.performance(self._records, self._per_year))
        gaps = self._against(self._leader or 0).filter(like="sharpe_difference")
        table = table.join(gaps * np.nan if self._leader is None else gaps).assign(
            mcs_p=self._mcs_p,
            in_confidence_set=self._mcs_p >= LEVEL,
            deflated_sharpe=self._deflated,
            **statistics.over_all_others(self._net, self._firsts, self._is_rival),
        )
        for places, errors in self._errors:
            table.loc[places, "r2"] = errors.r2()
            table.loc[places, "forecast_mcs_p"] = errors.confidence_set(self._is_trusted[places])
        if self._ics is not None:
            table["ic"] = self._ics.mean(1)
        table = table.assign(trusted=self._is_trusted, periods=len(self._periods))
        return table.set_axis(self._names)


def _text(name: Hashable | None) -> str | None:
    return None if name is None else str(name)
