"""The first paragraph of a backtest's report."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.studies.audit.evidence import RULED_OUT, SKIPPED
from ridgeless.studies.audit.report.findings import conclusion, typeset
from ridgeless.studies.backtest.decision import SECOND_LOOK_T, Claim, Decision, decide
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.evaluate.rolling import RollingEvaluation

_NOT_THE_CAUSE = " It does not show that the predictors, rather than past returns, are the cause."


def untradable(study: Study) -> Finding:
    """Why a study that is not tradable has no wealth or costs."""
    if study.history is None:
        why = "The study was saved in format 1, which lacks what trading takes. Run it again."
    else:
        why = (
            "The returns cannot be decimals, so wealth and costs would mean nothing. Divide "
            "percentages by 100, or turn prices into returns, and run it again."
        )
    return Finding("There are no trading figures.", why)


def allows_verdict(study: Study) -> bool:
    """Whether there are enough forecasts to claim anything."""
    return len(study.returns) >= FEWEST_FORECASTS


def withheld(claim: Claim, suspects: Sequence[str]) -> Finding | None:
    """The verdict on data that cannot be judged at all, for one asset or many."""
    if claim is Claim.UNTRUSTED:
        return Finding(
            "These results cannot be trusted.",
            f"What looks like the future is among the predictors: {text.listed(suspects)}. "
            "Check that each row holds only what was known at its period's end.",
        )
    if claim is Claim.LEVELS:
        return Finding(
            "These data allow no verdict.",
            "The target is always positive and moves slowly, as prices, gross returns and yields "
            "do, so it foretells itself. Turn it into excess returns, and run it again.",
        )
    return None


def verdict(study: Study, evaluation: RollingEvaluation | None = None) -> Finding:
    """The verdict on one asset. It rests on the headline's alpha against holding, and no more."""
    longer = evaluation.longer_window if evaluation else None
    decision = decide(study, longer)
    test = decision.headline
    refusal = withheld(decision.claim, study.suspects)
    if refusal is not None:
        return refusal
    if decision.claim is Claim.NO_VERDICT:
        return Finding(
            "These data allow no verdict.",
            f"It takes at least {FEWEST_FORECASTS} forecasts, and a strategy whose returns vary "
            "apart from the asset's.",
        )
    net_t = skipped_net_t = math.nan
    if evaluation and study.is_tradable:
        net_t = evaluation.strategies["model"].statistics["alpha_t_hac"]
        skipped_net_t = evaluation.net_alpha_t(test.skipped) if test.skipped else net_t
    if decision.claim is Claim.EVIDENCE:
        checks = evaluation.checks if evaluation else None
        claim, more = _evidence(min(net_t, skipped_net_t), checks, test.skipped)
    else:
        claim, more = _no_evidence(decision, study, longer)
    traded = f", and {number(net_t)} as a position after costs" if math.isfinite(net_t) else ""
    return Finding(
        claim,
        f"The headline model ({_headline(study)}) has an information ratio of "
        f"{number(float(study.headline['information_ratio']))} against holding. The Newey-West "
        f"t-statistic of its alpha is {number(test.t)}{traded}. Evidence takes {SIGNIFICANT_T} or "
        f"above, and more if other settings were tried.{typeset(test.caveats())}{more}",
    )


def _no_evidence(decision: Decision, study: Study, longer: Study | None) -> tuple[str, str]:
    """The claim, and what to add to its evidence, for a headline that does not pass."""
    window = study.settings.window
    second = decision.longer
    claim = "There is no evidence that the model times the asset."
    if decision.headline.skipped:
        cause = "smoothing" if decision.headline.echo.autocorrelation > 0 else "bounce"
        claim = f"There is no evidence that the model times the asset, beyond the {cause} in it."
    power = ""
    if not study.settings.expanding:
        power = (
            f" The window has {window:,} periods, and a short window has little power: it can "
            "miss a real signal."
        )
    if longer is None or second is None:
        return claim, power
    rows = longer.settings.window
    others = ""
    if second.skipped:
        others = f", and {number(second.skipped_t)} with {_periods(second.skipped)} skipped"
    if second.unscaled_t < SECOND_LOOK_T <= second.t:
        others += f", but {number(second.unscaled_t)} against the unscaled asset too"
    power += (
        f" With a window of {rows:,} ({_headline(longer)}) the t-statistic is {number(second.t)} "
        f"before costs{others}; a second test must reach {SECOND_LOOK_T}."
    )
    if decision.claim is not Claim.LONGER_WINDOW:
        return claim, power
    return (
        f"A longer window, of {rows:,} periods, finds evidence of an alpha that the headline's "
        f"{window:,} does not.",
        f"{power} To test its costs and its source, run with window={rows} (--window {rows}).",
    )


def _evidence(net_t: float, checks: pd.DataFrame | None, skipped: int) -> tuple[str, str]:
    """The claim, and what to add to its evidence, for an alpha that is significant."""
    if not math.isfinite(net_t):
        costs = " before costs"
    elif net_t >= SIGNIFICANT_T:
        costs = ", after costs too"
    else:
        costs = ", though only before costs"
    if skipped:
        # The checks of its source skip nothing, so they cannot speak for what is left.
        claim = f"With {_periods(skipped)} skipped, there is evidence of an alpha{costs}."
        return claim, _NOT_THE_CAUSE
    doubt, checked = _other_explanations(checks)
    if checks is not None and checks.loc["shifted_predictors", "verdict"] == RULED_OUT:
        return f"There is evidence that the model times the asset{costs}.{doubt}", checked
    source = "but the predictors are not shown to be the source"
    return f"There is evidence of an alpha{costs}, {source}.", checked


def _periods(count: int) -> str:
    return text.counted(count, "period")


def _other_explanations(checks: pd.DataFrame | None) -> tuple[str, str]:
    """What the quick checks add to the claim, and to its evidence."""
    if checks is None:
        return "", f"{_NOT_THE_CAUSE} ridgeless.evaluate tests that."
    checks = checks.drop("market")
    sentences = [
        f" The test {name} could not run. {row['sentence']}"
        if row["verdict"] == SKIPPED
        else conclusion(row, subject=f"The test {name}")
        for name, row in checks.iterrows()
    ]
    all_ruled_out = (checks["verdict"] == RULED_OUT).all()
    doubt = "" if all_ruled_out else " The predictors may not be the reason."
    return doubt, "".join(sentences) + " For the other objections, run ridgeless audit."


def _headline(study: Study) -> str:
    settings = study.settings
    size = settings.sizes[-1]
    model = "the exact kernel" if math.isinf(size) else text.counted(int(size), "feature")
    return f"{model}, z = {text.penalty(settings.ridge[-1])}"
