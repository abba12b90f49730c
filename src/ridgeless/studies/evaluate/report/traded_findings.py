"""What a table of forecasts shows once it is traded, in plain words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.studies.backtest.decision import Claim
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

if TYPE_CHECKING:
    from ridgeless.studies.evaluate.traded import TradedForecasts


def verdict(evaluation: TradedForecasts) -> Finding:
    """The model's own verdict and, if that finds evidence, what survives costs."""
    found = evaluation.headline.verdict()
    if not evaluation.has_evidence:
        return found
    skipped = evaluation.headline.skipped
    gross_t = evaluation.gain_t(with_costs=False, skipped=skipped)
    net_t = evaluation.gain_t(skipped=skipped)
    if net_t >= SIGNIFICANT_T:
        costs = "Trading on them pays, after costs too."
    elif gross_t >= SIGNIFICANT_T:
        costs = "Trading on them pays, though only before costs."
    else:
        costs = "Trading on them is not shown to pay, even before costs."
    late = f" Traded {text.counted(skipped, 'period')} late, the" if skipped else " The"
    return Finding(
        f"{found.claim} {costs}",
        f"{found.evidence}{late} gain over investing without them has a t-statistic of "
        f"{number(gross_t)} before costs and {number(net_t)} after; {SIGNIFICANT_T} is enough.",
    )


def findings(evaluation: TradedForecasts) -> list[Finding]:
    """The verdict and, if the data allow one, the other conclusions."""
    # Only this needs the drawing libraries, which the verdict alone should not load.
    from ridgeless.studies.evaluate.report.trading import against_holding

    found = [verdict(evaluation)]
    if evaluation.headline.claim in (Claim.NO_VERDICT, Claim.UNTRUSTED, Claim.LEVELS):
        return found
    if math.isfinite(evaluation.strategies["model"].statistics["sharpe"]):
        found += [against_holding(evaluation), _against_baseline(evaluation)]
        found += _against_rolling(evaluation)
    return [*found, *evaluation.headline.findings()]


def _against_baseline(evaluation: TradedForecasts) -> Finding:
    model = evaluation.strategies["model"].statistics
    baseline = evaluation.strategies["baseline"].statistics
    verb = text.compared(model["sharpe"], baseline["sharpe"], "beats", "ties with", "trails")
    return Finding(
        f"It {verb} its baseline in this sample.",
        "The baseline always expects the average return. Traded alike, it has a Sharpe ratio of "
        f"{number(baseline['sharpe'])} after costs, and trades "
        f"{baseline['turnover']:.1f} times its capital a year.",
    )


def _against_rolling(evaluation: TradedForecasts) -> list[Finding]:
    """The comparison with the paper's model, on the periods that both trade."""
    if evaluation.rolling is None:
        return []
    own = evaluation.strategies["model"]
    other = evaluation.strategies["rolling"]
    both = own.trades["net"].align(other.trades["net"], join="inner")
    model, rolling = (float(sharpe_ratio(net.to_numpy(), own.periods_per_year)) for net in both)
    periods = len(both[0])
    if periods < FEWEST_FORECASTS or math.isnan(model - rolling):
        return []
    verb = text.compared(model, rolling, "beats", "ties with", "trails")
    return [
        Finding(
            f"It {verb} the paper's rolling model in this sample.",
            f"Over the {periods:,} periods that both trade, their Sharpe ratios after costs are "
            f"{number(model)} and {number(rolling)}. The verdict does not rest on the rolling "
            'model; for its own, run with model="rolling" (--model rolling).',
        )
    ]
