"""The first paragraph of a backtest's report."""

import math

import pandas as pd

from ridgeless.report import text
from ridgeless.report.audit.findings import conclusion
from ridgeless.report.page import Finding
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.studies.audit.result import RULED_OUT, SKIPPED
from ridgeless.studies.evaluation import Evaluation
from ridgeless.studies.result import Study
from ridgeless.studies.settings import FEWEST_FORECASTS

_NOT_THE_CAUSE = " It does not show that the predictors, rather than past returns, are the cause."
# Half the chance that SIGNIFICANT_T allows, because it is the second of two looks.
SECOND_LOOK_T = 2.24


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


def verdict(study: Study, evaluation: Evaluation | None = None) -> Finding:
    """Only the headline's alpha against holding counts: never its mean return, nor the curve."""
    if study.suspects:
        return Finding(
            "These results cannot be trusted.",
            f"What looks like the future is among the predictors: {text.listed(study.suspects)}. "
            "Check that each row holds only what was known at its period's end.",
        )
    t = float(study.headline["alpha_t_hac"])
    if not allows_verdict(study) or not math.isfinite(t):
        return Finding(
            "These data allow no verdict.",
            f"It takes at least {FEWEST_FORECASTS} forecasts, and a strategy whose returns vary "
            "apart from the asset's.",
        )
    net_t = math.nan
    if evaluation and study.is_tradable:
        net_t = evaluation.strategies["model"].statistics["alpha_t_hac"]
    if t < SIGNIFICANT_T:
        claim, more = _no_evidence(study, evaluation.longer_window if evaluation else None)
    else:
        claim, more = _evidence(net_t, evaluation.checks if evaluation else None)
    traded = f", and {number(net_t)} as a position after costs" if math.isfinite(net_t) else ""
    return Finding(
        claim,
        f"The headline model ({_headline(study)}) has an information ratio of "
        f"{number(float(study.headline['information_ratio']))} against holding. The Newey-West "
        f"t-statistic of its alpha is {number(t)}{traded}. Evidence takes {SIGNIFICANT_T} or "
        f"above, and more if other settings were tried.{more}",
    )


def _no_evidence(study: Study, longer: Study | None) -> tuple[str, str]:
    """The claim, and what to add to its evidence, for an alpha that is not significant."""
    claim, window = "There is no evidence that the model times the asset.", study.settings.window
    power = (
        f" The window has {window:,} periods, and a short window has little power: it can miss a "
        "real signal."
    ) * (not study.settings.expanding)
    if longer is None:
        return claim, power
    t, rows = float(longer.headline["alpha_t_hac"]), longer.settings.window
    power += (
        f" With a window of {rows:,} ({_headline(longer)}) the t-statistic is {number(t)} before "
        f"costs; as a second look, it takes {SECOND_LOOK_T}."
    )
    if not t >= SECOND_LOOK_T:
        return claim, power
    return (
        f"A longer window, of {rows:,} periods, finds evidence of an alpha that the headline's "
        f"{window:,} does not.",
        f"{power} To test its costs and its source, run with window={rows} (--window {rows}).",
    )


def _evidence(net_t: float, checks: pd.DataFrame | None) -> tuple[str, str]:
    """The same for an alpha that is significant."""
    costs = ", after costs too" if net_t >= SIGNIFICANT_T else ", though only before costs"
    costs = costs if math.isfinite(net_t) else " before costs"
    doubt, checked = _other_explanations(checks)
    if checks is not None and checks.loc["shifted_predictors", "verdict"] == RULED_OUT:
        return f"There is evidence that the model times the asset{costs}.{doubt}", checked
    source = "but the predictors are not shown to be the source"
    return f"There is evidence of an alpha{costs}, {source}.", checked


def _other_explanations(checks: pd.DataFrame | None) -> tuple[str, str]:
    """What to add to the claim and to the evidence, for an alpha that is significant."""
    if checks is None:
        return "", f"{_NOT_THE_CAUSE} ridgeless.evaluate tests that."
    checks = checks.drop("market")
    sentences = [
        f" The test {name} could not run. {row['sentence']}"
        if row["verdict"] == SKIPPED
        else conclusion(row, subject=f"The test {name}")
        for name, row in checks.iterrows()
    ]
    doubt = " The predictors may not be the reason." * (checks["verdict"] != RULED_OUT).any().item()
    return doubt, "".join(sentences) + " For the other objections, run ridgeless audit."


def _headline(study: Study) -> str:
    settings = study.settings
    size = settings.sizes[-1]
    model = "the exact kernel" if math.isinf(size) else text.counted(int(size), "feature")
    return f"{model}, z = {text.penalty(settings.ridge[-1])}"
