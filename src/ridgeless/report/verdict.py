"""The first paragraph of a backtest's report."""

import math

import pandas as pd

from ridgeless.report import text
from ridgeless.report.audit.findings import conclusion
from ridgeless.report.page import Finding
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.studies.audit.case import FEWEST_FORECASTS
from ridgeless.studies.audit.result import RULED_OUT, SKIPPED
from ridgeless.studies.evaluation import Evaluation
from ridgeless.studies.result import Study

_NOT_THE_CAUSE = " It does not show that the predictors, rather than past returns, are the cause."


def verdict(study: Study, evaluation: Evaluation | None = None) -> Finding:
    """Only the headline's alpha against holding counts: never its mean return, nor the curve."""
    if study.suspects:
        return Finding(
            "These results cannot be trusted.",
            f"What looks like the future is among the predictors: {text.listed(study.suspects)}. "
            "Check that each row holds only what was known at its period's end.",
        )
    if "asset" in study.returns.dims:
        return _count_of_assets(study)
    t = float(study.headline["alpha_t_hac"])
    if len(study.returns) < FEWEST_FORECASTS or not math.isfinite(t):
        return Finding(
            "These data allow no verdict.",
            f"It takes at least {FEWEST_FORECASTS} forecasts, and a strategy whose returns vary "
            "apart from the asset's.",
        )
    net_t = evaluation.strategies["model"].statistics["alpha_t_hac"] if evaluation else math.nan
    if t < SIGNIFICANT_T:
        claim = "There is no evidence that the model times the asset."
    elif net_t >= SIGNIFICANT_T:
        claim = "There is evidence that the model times the asset, after costs too."
    else:
        claim = "There is evidence that the model times the asset, but only before costs."
    traded = f", and {number(net_t)} as a position after costs" if math.isfinite(net_t) else ""
    doubt, checked = "", ""
    if t >= SIGNIFICANT_T:
        doubt, checked = _other_explanations(evaluation.checks if evaluation else None)
    return Finding(
        (claim if evaluation else claim.replace("but only ", "")) + doubt,
        f"The headline model ({_headline(study)}) has an information ratio of "
        f"{number(float(study.headline['information_ratio']))} against holding. The Newey-West "
        f"t-statistic of its alpha is {number(t)}{traded}. Evidence takes {SIGNIFICANT_T} or "
        f"above, and more if other settings were tried.{checked}",
    )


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


def _count_of_assets(study: Study) -> Finding:
    t = study.headline["alpha_t_hac"]
    positive, negative = int((t >= SIGNIFICANT_T).sum()), int((t <= -SIGNIFICANT_T).sum())
    undefined = int(t.isnull().sum())
    return Finding(
        f"Alpha is significantly positive for {positive:,} of {text.counted(t.size, 'asset')}.",
        f"It is significantly negative for {negative:,}"
        + (f" and undefined for {undefined:,}" if undefined else "")
        + f", by the Newey-West t-statistic of the headline model ({_headline(study)}) before "
        "costs. Chance alone puts one asset in 40 on each side.",
    )


def _headline(study: Study) -> str:
    settings = study.settings
    size = settings.sizes[-1]
    model = "the exact kernel" if math.isinf(size) else text.counted(int(size), "feature")
    return f"{model}, z = {text.penalty(settings.ridge[-1])}"
