"""A comparison's conclusions, in words."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ridgeless.report.findings import Finding
from ridgeless.report.text import counted, listed, number, p_statement, percent
from ridgeless.stats.statistics import LEVEL
from ridgeless.studies.compare.report.tables import confidence

if TYPE_CHECKING:
    from ridgeless.studies.compare.result import Comparison

_MOST_NAMED = 5


def findings(result: Comparison) -> list[Finding]:
    """The verdict, then whatever else applies."""
    return [verdict(result), *caveats(result), *details(result)]


def caveats(result: Comparison) -> list[Finding]:
    """What a reader must know beside the verdict."""
    return list(filter(None, [_untrusted(result), _overlap(result), _costs(result)]))


def details(result: Comparison) -> list[Finding]:
    """The conclusions on which the verdict does not rest."""
    found = [_copies(result), _spanning(result), _forecasts(result), _rank_ics(result)]
    return list(filter(None, found))


def verdict(result: Comparison) -> Finding:
    """Who wins, if anyone does."""
    leader = result._leader
    if leader is None:
        return Finding(
            "No result can be ranked.", "Each either cannot be trusted or has constant returns."
        )
    table = result._summary
    name = _name(result.leader)
    periods = result._periods
    facts = (
        f"Over {len(periods):,} {result._records[0].frequency} returns, {periods[0]} to "
        f"{periods[-1]}, {name} has a Sharpe ratio after costs of "
        f"{number(table['sharpe'].iloc[leader])}"
    )
    if len(set(result._firsts)) == 1:
        return Finding("The results are identical, so none is better.", f"{facts}, as all have.")
    if len(set(result._firsts[result._is_trusted])) == 1:
        claim = f"No winner: only {name} can be trusted, so it has no rival to beat."
        return Finding(claim, f"{facts}.")
    others = table[result._is_rival & (result._firsts != leader)]
    if len(others):
        second = others.sort_values("sharpe", ascending=False).iloc[:1]
        row = second.iloc[0]
        facts += (
            f", against {number(row['sharpe'])} for {_name(second.index[0])}, which comes next. "
            f"The lead is {number(-row['sharpe_difference'])} (95% interval "
            f"{number(-row['sharpe_difference_high'])} to {number(-row['sharpe_difference_low'])})"
        )
    return Finding(_claim(result), f"{facts}. {_search(result)}")


def benchmark_name(result: Comparison) -> str:
    """What the results have to beat, for a sentence."""
    if result.benchmark is not None:
        return _name(result.benchmark)
    if result._benchmark_returns is None:
        return "cash"
    assets = [each.returns.shape[1] for each in result._records if each.returns is not None]
    if not assets:
        return "holding the benchmark"
    return "holding the asset" if max(assets) == 1 else "holding the assets"


def _claim(result: Comparison) -> str:
    name = _name(result.leader)
    benchmark = benchmark_name(result)
    if result.benchmark is not None:
        if result.benchmark in result.untrusted:
            return f"No verdict: the benchmark, {benchmark}, cannot be trusted."
        if result.has_evidence:
            return f"{name} beats {benchmark} by more than luck would explain."
        if result.leader_p_value < LEVEL:
            return f"{name} beats {benchmark}, but its own gains could be luck."
        return f"No evidence that any result beats {benchmark}."
    if result.has_evidence:
        return f"{name} is the best, by more than luck would explain."
    if not result._is_alone:
        tied = _names(result.confidence_set)
        return f"No clear winner: the data cannot tell {tied} apart."
    if result.leader_p_value < LEVEL:
        return f"{name} is ahead of the others, but its own gains could be luck."
    return f"{name} is ahead of the others, but there is no evidence that it beats {benchmark}."


def _search(result: Comparison) -> str:
    benchmark = benchmark_name(result)
    if result._benchmark_returns is not None:
        benchmark += f", at {number(result._benchmark_sharpe)},"
    p_value = result.leader_p_value
    found = "is significant" if p_value < LEVEL else "could be luck"
    gain = f"its gain over {benchmark} {found} ({p_statement(p_value)})"
    assert result._leader is not None
    if not result._gains[result._leader].mean() > 0:
        gain = f"it does no better than {benchmark.rstrip(',')}"
    deflated = result._deflated[result._leader]
    shortfall = "" if deflated >= 1 - LEVEL else ", where evidence takes 95%"
    return (
        f"Allowing for {counted(result.trials, 'model')} tried, {gain}. The confidence that it "
        f"beats the luckiest of as many useless models, its deflated Sharpe ratio, is "
        f"{confidence(deflated)}{shortfall}."
    )


def _untrusted(result: Comparison) -> Finding | None:
    if not result.untrusted:
        return None
    by_reason: dict[str, list[Hashable]] = {}
    for name, reason in result.untrusted.items():
        by_reason.setdefault(reason, []).append(name)
    reasons = [f"For {_names(names)}, {reason}." for reason, names in by_reason.items()]
    claim = f"{_names(list(result.untrusted))} cannot be trusted, and cannot win."
    return Finding(claim, " ".join(reasons))


def _overlap(result: Comparison) -> Finding | None:
    span = result._records[0].span
    if span == 1:
        return None
    return Finding(
        f"Each return spans {span} periods, so only one in {span} is compared.",
        "Those do not overlap. A result's own figures use them all, and differ a little.",
    )


def _copies(result: Comparison) -> Finding | None:
    firsts = result._firsts
    groups = [list(result._names[firsts == first]) for first in np.unique(firsts)]
    alike = [_names(names) for names in groups if len(names) > 1]
    if not alike or len(groups) == 1:
        return None
    return Finding(
        f"{'; '.join(alike)} have identical returns, but for any difference in scale.",
        "The tests count them as one.",
    )


def _spanning(result: Comparison) -> Finding | None:
    p_values = result._summary["alpha_p"][result._is_distinct].dropna()
    if p_values.empty:
        return None
    adding = list(p_values.index[p_values * len(p_values) < LEVEL])
    method = (
        "The test is of each result's alpha over all the others at once, and allows for the number "
        "of results."
    )
    if not adding:
        return Finding("No result is shown to add to a mix of the others.", method)
    verb = "adds" if len(adding) == 1 else "each add"
    return Finding(f"{_names(adding)} {verb} to a mix of the others.", method)


def _forecasts(result: Comparison) -> Finding | None:
    horizons = {each.horizon for each in result._records if each.forecasts is not None}
    if len(horizons) > 1:
        return Finding(
            f"The forecasts are for different horizons: {listed(sorted(horizons))} periods.",
            "Their trades are compared period by period, and their errors only within a horizon.",
        )
    if not result._errors:
        return None
    table = result._summary.dropna(subset="forecast_mcs_p").drop_duplicates("r2")
    table = table.sort_values("r2", ascending=False)
    if len(table) < 2:
        return None
    kept = list(table.index[table["forecast_mcs_p"] >= LEVEL])
    best = _name(table.index[0])
    claim = f"{best} has the most accurate forecasts."
    if len(kept) > 1:
        claim = f"The forecasts of {_names(kept)} cannot be told apart in accuracy."
    first, second = (percent(value, 2) for value in table["r2"].iloc[:2])
    return Finding(
        claim,
        f"The R² against a forecast of zero is {first} for {best}, and {second} for "
        f"{_name(table.index[1])}, which comes next.",
    )


def _rank_ics(result: Comparison) -> Finding | None:
    if result._ics is None:
        return None
    ics = (
        result._summary["ic"].reset_index(drop=True)[result._is_trusted].dropna().drop_duplicates()
    )
    if len(ics) < 2:
        return None
    first, second = ics.sort_values(ascending=False).index[:2]
    p_value = result._against(second).loc[first, "ic_difference_p"]
    best, other = _name(result._names[first]), _name(result._names[second])
    claim = f"{best} ranks the stocks best."
    if not p_value < LEVEL:
        claim = f"{best} and {other} cannot be told apart in how well they rank the stocks."
    return Finding(
        claim,
        f"The mean rank IC is {number(ics[first], '.3f')} for {best}, and "
        f"{number(ics[second], '.3f')} for {other} ({p_statement(p_value)}).",
    )


def _costs(result: Comparison) -> Finding | None:
    costs = sorted({each.cost for each in result._records if each.cost is not None})
    plain = [name for name, each in result.records.items() if "gross" not in each.trades]
    sentences = []
    if len(costs) > 1:
        low, high = (number(cost * 1e4, ".3g") for cost in (costs[0], costs[-1]))
        sentences.append(f"They pay from {low} to {high} basis points of the value traded.")
    if plain and len(plain) < len(result.records):
        sentences.append(f"The returns of {_names(plain)} are taken to be after costs already.")
    if not sentences:
        return None
    return Finding("The results may not bear the same costs.", " ".join(sentences))


def _name(name: Hashable) -> str:
    return f'"{name}"'


def _names(names: Sequence[Hashable]) -> str:
    shown = [_name(name) for name in names]
    if len(shown) > _MOST_NAMED:
        shown[_MOST_NAMED - 1 :] = [f"{len(shown) - _MOST_NAMED + 1} others"]
    return listed(shown)
