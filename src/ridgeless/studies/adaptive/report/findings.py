"""What an adaptive study shows, in plain words."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import counted, number, p_statement, percent
from ridgeless.stats.statistics import LEVEL
from ridgeless.studies.adaptive.report import kinds
from ridgeless.studies.backtest.decision import Claim
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.evaluate.report.verdict import withheld

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.forecast_study import ForecastStudy
    from ridgeless.studies.adaptive.result import AdaptiveStudy

# A larger mean absolute return suggests percentages or some other unit.
_LARGEST_DECIMAL_MOVE = 0.15
_MOST_NAMED = 3
# A predictor is named if it has this share of the most important one's importance.
_WORTH_NAMING = 0.25
# The same share for the strongest pair.
_STRONG_PAIR = 0.5
_LIKELY = 0.5
_COMPLEXITY = {
    kinds.NO_PREDICTOR: "The model still leans on no predictor, so complexity has not helped yet.",
    kinds.LINES: "Complexity does not help here: straight lines do best.",
    kinds.DRIFTING: "Straight lines whose slopes change through time do best here.",
    kinds.CURVES: "A little complexity helps here: curves do better than straight lines.",
    kinds.PAIRS: "Some complexity helps here: a pair of predictors acts together.",
    kinds.SUMS: "A few effects added together do best here, ahead of the most complex models.",
    kinds.COMPLEX: "Complexity helps here: large models of all the predictors do best.",
}


def findings(study: AdaptiveStudy) -> list[Finding]:
    """The verdict, what the model has learned, and its latest forecast."""
    return [verdict(study), *explanations(study), latest_finding(study)]


def verdict(study: ForecastStudy, subject: str = "the predictors forecast") -> Finding:
    """Whether the predictors forecast the returns and, if not, what could have been missed."""
    refusal = withheld(study.claim, study.suspects)
    if refusal is not None:
        return refusal
    if study.claim is Claim.NO_VERDICT:
        return Finding(
            "There are too few forecasts for a verdict.",
            f"They cover {counted(len(study.periods), 'period')}, and a test needs "
            f"{FEWEST_FORECASTS}. Supply a longer sample.",
        )
    p_value = study.p_values["predictors"]
    if study.has_evidence:
        caveat = ""
        if study.statistics["r2_baseline"] <= 0:
            caveat = ", but the forecasts have been no more accurate than the average return"
        return Finding(
            f"There is evidence that {subject} returns{caveat}.",
            f"{_record(study)} Weighing each period by its risk, useless predictors would seldom "
            f"point the right way so often ({p_statement(p_value)}).{smoothing(study)}",
        )
    if p_value < LEVEL:
        return Finding(
            "There is no evidence of forecasts that could be traded.",
            f"The predictors seem to help ({p_statement(p_value)}).{smoothing(study)}",
        )
    return Finding(
        f"There is no evidence that {subject} returns.",
        f"{_record(study)} Useless predictors could do as well ({p_statement(p_value)}). "
        f"{missable(study)}",
    )


def missable(study: ForecastStudy) -> str:
    """A sentence on the size of signal that the sample could have missed."""
    r2 = study.missable_r2
    worth = ""
    if not study.settings.shared and r2 < 1:
        bets = study.settings.periods_per_year / study.settings.horizon
        ratio = math.sqrt(bets * r2 / (1 - r2))
        worth = f", which is worth an information ratio of {number(ratio)}"
    return (
        "A sample of this size could have missed a signal that explains less than "
        f"{number(100 * r2, '.2g')}% of the variance of returns{worth}. A signal that is not a "
        "straight line could be twice as large."
    )


def explanations(study: AdaptiveStudy) -> list[Finding]:
    """Whether complexity helps and, if there is evidence, which predictors matter."""
    if study.has_evidence:
        return [_complexity(study), _drivers(study)]
    return [_complexity(study)] if study.claim is Claim.NO_EVIDENCE else []


def latest_finding(study: AdaptiveStudy) -> Finding:
    """The forecast for the period after the last row."""
    latest = study.latest.dropna()
    span = text.date(study.next_period)
    if study.settings.horizon > 1:
        span = f"the {study.settings.horizon} periods from {span}"
    if latest.empty:
        return Finding(f"There is no forecast for {span}.", "The last returns are too few.")
    if study.settings.shared:
        above = int((latest["expected_return"] > latest["baseline"]).sum())
        return Finding(
            f"There are forecasts for {counted(len(latest), 'asset')} for {span}.",
            f"The number above their baseline is {above:,}.",
        )
    row = latest.iloc[0].map(return_format(study))
    return Finding(
        f"The forecast for {span} is {row['expected_return']}.",
        f"The baseline is {row['baseline']} and a typical error is {row['deviation']}.",
    )


def return_format(study: ForecastStudy) -> Callable[[float], str]:
    """How to print a part of a return: in percent if the returns look like decimals."""
    if study.paths.returns.abs().mean().max() > _LARGEST_DECIMAL_MOVE:
        return amount
    return lambda value: f"{amount(100 * value)}%"


def amount(value: float) -> str:
    """A quantity in the returns' units, which may be on any scale."""
    return number(value, ",.0f" if abs(value) >= 100 else ".3g")


def _record(study: ForecastStudy) -> str:
    r2 = study.statistics["r2_baseline"]
    periods = study.periods
    assets = ""
    if study.settings.shared:
        assets = f" of {counted(study.paths.returns.shape[1], 'asset')}"
    return (
        f"The model made {study.statistics['forecasts']:,.0f} {study.settings.frequency} forecasts"
        f"{assets} from {text.date(periods[0])} to {text.date(periods[-1])}, each from earlier "
        f"data alone. Their squared errors were {percent(abs(r2), 2)} "
        f"{'smaller' if r2 > 0 else 'larger'} than those of expecting the average return."
    )


def smoothing(study: ForecastStudy) -> str:
    """Sentences on any smoothing that the test waits out, after a space."""
    if not study.evidence.skipped:
        return ""
    subject = "Some assets' returns" if study.settings.shared else "The returns"
    periods = study.echo.periods
    test = p_statement(study.p_values["after_skipping"])
    if study.evidence.level < LEVEL:
        test += f", where evidence needs less than {study.evidence.level}"
    return (
        f" {study.echo.describe(subject)} That cannot be traded, so the test that counts was "
        f"repeated with a delay in trading ({test}). For all figures "
        f"with that delay, run with execution_lag={periods} (--execution-lag {periods})."
    )


def _complexity(study: AdaptiveStudy) -> Finding:
    last = kinds.grouped(study.weights).iloc[-1].sort_values(ascending=False)
    shares = text.listed(
        f"{percent(weight)} on {name.lower()}"
        for name, weight in last.head(_MOST_NAMED).items()
        if weight >= 0.005
    )
    claim = "No kind of model, simple or complex, is shown to help here."
    if study.has_evidence:
        claim = _COMPLEXITY[last.index[0]]
        if last.iloc[0] < _LIKELY:
            claim = "The data do not settle whether complexity helps here."
    return Finding(claim, f"At the end, the model's weight is {shares}.")


def _drivers(study: AdaptiveStudy) -> Finding:
    importance = study.importance
    named = importance[importance >= _WORTH_NAMING * importance.iloc[0]].head(_MOST_NAMED)
    show = return_format(study)
    sizes = text.listed(f"{show(size)} for {name}" for name, size in named.items())
    evidence = f"A typical effect on the forecast is {sizes}."
    if len(study.pairs) and study.pairs["strength"].iloc[0] >= _STRONG_PAIR * named.iloc[0]:
        first, second, strength = study.pairs.iloc[0]
        evidence += f" In the model, {first} and {second} act together, with a joint effect of "
        evidence += f"{show(strength)}."
    return Finding(f"The forecasts rest most on {text.listed(named.index)}.", evidence)
