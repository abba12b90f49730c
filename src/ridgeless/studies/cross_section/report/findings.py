"""What a cross-sectional study shows, in words that follow the numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.studies.cross_section.report import names, outside
from ridgeless.studies.cross_section.report.costs import cost_findings
from ridgeless.studies.cross_section.verdict import Outcome, deciding_alpha, echo_of, fewest_periods

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

# US stocks leave at under 1% a month.
_MANY_FILLS = 0.03


def cross_section_findings(result: CrossSection) -> list[Finding]:
    """The conclusions, with the verdict first and any doubts about the data last."""
    return [
        verdict(result),
        _against_rivals(result),
        *cost_findings(result),
        *outside.beside_findings(result),
        *_curve(result),
        *_by_size(result),
        *_caveats(result),
    ]


def verdict(result: CrossSection) -> Finding:
    """The verdict, which rests only on the headline's alpha over both rivals at once."""
    row = result.headline
    periods = result.history.sizes["time"]
    outcome = result.outcome
    if result.entrants.doubt:
        return outside.doubt(result)
    if outcome is Outcome.LEAK:
        return Finding("These results cannot be trusted.", _suspicion(result))
    if outcome is Outcome.UNDECIDABLE:
        cause = (
            "The headline's return is the same in every period, as when all its scores are equal."
        )
        fewest = fewest_periods(result.settings.span)
        if periods < fewest:
            cause = f"It takes {fewest:,} periods out of sample, and there are {periods:,}."
        return Finding("These data allow no verdict.", cause)
    subject = names.subject(result)
    both = text.listed(names.rivals(result))
    name = deciding_alpha(row)
    t = row[f"{name}_t"]
    matched = "the mix of those two that best matches it"
    if result.entrants.is_outside:
        claim = outside.claim(result)
        matched = "its exposure to the market explains"
    elif outcome is Outcome.NO_EVIDENCE:
        claim = f"There is no evidence that {subject} adds to {both}."
    elif outcome is Outcome.ONLY_WITHOUT_SKIPPING:
        claim = f"There is no evidence that {subject} adds to {both} once trading is delayed."
    elif outcome is Outcome.ONLY_BEFORE_COSTS:
        shortfall = "trails its benchmark" if outside.trails_benchmark(result) else "loses money"
        claim = f"{subject.capitalize()} adds to {both} before costs, but {shortfall} after them."
    else:
        claim = f"There is evidence that {subject} adds to {both}."
    if math.isnan(t):
        return Finding(claim, _no_statistic(result))
    alpha = row[name]
    luck = "more than luck readily explains" if t >= SIGNIFICANT_T else "within the reach of luck"
    if t <= -SIGNIFICANT_T:
        luck = "a clear shortfall"
    return Finding(
        claim,
        f"Before costs, {names.tested(result)} earned {text.percent(abs(alpha), 1)} a year "
        f"{'less' if alpha < 0 else 'more'} than {matched}. That "
        f"is {luck}: the t-statistic of this alpha is {number(t)}. Evidence takes {SIGNIFICANT_T} "
        f"or above, and more if other settings were tried.{_huge_moves(result)}{_skipping(result)}"
        f"{_held(result)}",
    )


def _held(result: CrossSection) -> str:
    """A sentence on the portfolio that is held, if the verdict tests another."""
    if not result.is_cost_aware:
        return ""
    earned = text.percent(result.headline["expected_return"], 1)
    return (
        " The portfolio that is held (the headline) allows for costs, and returned "
        f"{earned} a year before them."
    )


def _no_statistic(result: CrossSection) -> str:
    """Why the alpha has no t-statistic."""
    if f"{deciding_alpha(result.headline)}_left_out" in result.headline:
        return f"Its alpha cannot be measured on the periods that remain.{_huge_moves(result)}"
    cause = "Its rivals' returns explain the headline's entirely, so it has no alpha to test."
    if len(result.settings.characteristics) == 1:
        cause += " With one characteristic, both models can put the stocks in the same order."
    return cause


def _huge_moves(result: CrossSection) -> str:
    """A sentence on the periods that the alpha leaves out, if any."""
    count = int(result.headline.get(f"{deciding_alpha(result.headline)}_left_out", 0))
    if not count:
        return ""
    return (
        f" This leaves out {text.counted(count, 'period')} in which a huge move in the headline or "
        "a rival would have exaggerated the t-statistic. Check the largest returns."
    )


def _skipping(result: CrossSection) -> str:
    """Sentences on smoothing or a bounce, to follow the verdict's others."""
    row = result.headline
    echo = echo_of(row)
    if not echo.periods:
        return ""
    alpha = f"skipped_{deciding_alpha(row)}"
    cause = echo.describe(f"The returns of some {names.holding(result)}s")
    return (
        f" {cause} So only what survives skipping {text.counted(echo.periods, 'period')} "
        f"counts: an alpha of {text.percent(row[alpha], 1)} with a t-statistic of "
        f"{number(row[f'{alpha}_t'])}, and a Sharpe ratio after costs of "
        f"{number(row['skipped_net_sharpe'])}, both blind to costs and without caps."
    )


def _against_rivals(result: CrossSection) -> Finding:
    row, linear, market = result.headline, result.linear, result.market
    rivals = list(zip((linear["sharpe"], market["sharpe"]), names.rivals(result), strict=True))
    # The linear model may then cover other periods, and has a finding of its own.
    is_outside = result.entrants.is_outside
    if is_outside:
        rivals = rivals[1:]
    places = [
        f"{text.compared(row['sharpe'], sharpe, 'above', 'beside', 'below')} {number(sharpe)} for "
        f"{name}"
        for sharpe, name in rivals
    ]
    years = result.history.sizes["time"] / result.settings.periods_per_year
    evidence = (
        f"Over {number(years, '.1f')} years, luck alone moves such a ratio by about "
        f"{number(_sharpe_error(result))} (one standard error)."
    )
    is_centred = result.settings.method == "pooled" or result.settings.rerank != "none"
    if is_centred and not (result.portfolio.long_only or is_outside):
        evidence += " Both are as short as they are long, so they lack the market's premium."
    if "ic" in row:
        evidence += (
            f" Its mean rank correlation with the next returns is {number(row['ic'], '.3f')} "
            f"(t = {number(row['ic_t'])})"
        )
        evidence += "." if is_outside else f", against {number(linear['ic'], '.3f')}."
    return Finding(
        f"Before costs its Sharpe ratio is {number(row['sharpe'])}, {text.listed(places)}.",
        evidence,
    )


def _sharpe_error(result: CrossSection) -> float:
    """The standard error of the headline's Sharpe ratio, if returns are independent and normal."""
    per_year = result.settings.periods_per_year
    sharpe = np.nan_to_num(result.headline["sharpe"])
    return math.sqrt((per_year + sharpe**2 / 2) / result.history.sizes["time"])


def _curve(result: CrossSection) -> list[Finding]:
    if result.entrants.is_outside:
        return []
    sizes = result.settings.sizes
    chosen, times = np.unique(result.history["ridge"].sel(model="headline"), return_counts=True)
    ridge = chosen[times.argmax()]
    ends = result.metrics.sel(ridge=ridge).mean("draw").isel(size=[0, -1])
    first, last = ends["sharpe"].to_numpy()
    if len(sizes) == 1 or not math.isfinite(last - first):
        return []
    trend = text.compared(last, first, "rises", "does not change", "falls")
    is_small = 0.005 < abs(last - first) < _sharpe_error(result)
    doubt = ", by less than one standard error" if is_small else ""
    evidence = (
        f"From {sizes[0]:,} to {sizes[-1]:,} {names.size_unit(result)}s it goes from "
        f"{number(first)} to {number(last)}."
    )
    count = len(result.settings.ridge)
    if count > 1:
        means = result.metrics["sharpe"].mean("draw")
        rises = int((means.isel(size=-1) > means.isel(size=0)).sum())
        evidence += (
            f" That is at the shrinkage that the headline chose most often (z = "
            f"{text.penalty(ridge)}), which only hindsight could have held throughout. The ratio "
            f"rises at {rises} of the {count} shrinkages."
        )
    if "hjd" in ends:
        least = result.metrics["hjd"].mean("draw").min("ridge").to_numpy()
        first, last = (number(value, ".3f") for value in least[[0, -1]])
        evidence += f" The least pricing error of any shrinkage goes from {first} to {last}."
    return [
        Finding(
            f"The Sharpe ratio {trend} with model size{doubt}.", evidence + names.on_paper(result)
        )
    ]


def _by_size(result: CrossSection) -> list[Finding]:
    groups = result.size_groups
    if groups is None or groups["sharpe"].hasnans:
        return []
    small, large = groups.iloc[0], groups.iloc[-1]
    gap = large["sharpe"] - small["sharpe"]
    claim = "It does not differ clearly between large stocks and small ones."
    # Each of the two ratios has its own error.
    if abs(gap) > SIGNIFICANT_T * math.sqrt(2) * _sharpe_error(result):
        claim = f"It does {'better' if gap > 0 else 'worse'} among large stocks than small ones."
    evidence = (
        "From the smallest third to the largest, its Sharpe ratio is "
        f"{text.listed(map(number, groups['sharpe']))}, and after costs "
        f"{text.listed(map(number, groups['net_sharpe']))}."
    )
    return [Finding(claim, evidence + names.on_paper(result))]


def _caveats(result: CrossSection) -> list[Finding]:
    counts = result.counts
    found = []
    if (result.suspects or counts.get("suspects")) and result.outcome is not Outcome.LEAK:
        found.append(Finding("A characteristic may hold the future.", _suspicion(result)))
    if result.settings.ready_made:
        hindsight = (
            "Published factors were kept, and often given their sign, because they had done well "
            "on part of this sample. No rolling window undoes that. Costs here cover only moves "
            "between factors, not the trading inside them."
        )
        return [*found, Finding("Ready-made factors may carry hindsight.", hindsight)]
    filled = counts.get("next_returns_filled")
    due = counts.get("next_returns", 0)
    if filled == 0 and not counts.get("delistings") and not counts.get("departures"):
        survivors = (
            "A list of survivors leaves out the failures, which flatters the market and any tilt "
            "to small, cheap or volatile stocks. No rolling window undoes that."
        )
        found.append(Finding("No stock ever leaves this panel.", survivors))
    elif filled and filled > _MANY_FILLS * due > 0:
        found.append(
            Finding(
                f"{text.percent(filled / due)} of the next returns are missing, and count as zero.",
                "Dropping those stocks would use the future. If their true returns were losses, "
                "the results are off by that much: supply them.",
            )
        )
    return found


def _suspicion(result: CrossSection) -> str:
    """Sentences on the characteristics that look like the future."""
    suspects = [f"{name} ({number(value)})" for name, value in result.suspects.items()]
    # The first format of file names them only in its notes.
    named = text.listed(suspects) if suspects else "the characteristics that the notes name"
    return (
        f"The rank correlation with next period's return is suspiciously high for {named}. Check "
        "that each was known at the end of its row's period, and lag or exclude any that was not."
    )
