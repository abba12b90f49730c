"""The conclusions for many assets."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import number
from ridgeless.studies.backtest.decision import Claim
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.evaluate.report.verdict import untradable, withheld
from ridgeless.studies.many_assets.classes import ALL
from ridgeless.studies.many_assets.report.names import class_name
from ridgeless.words import listing

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation
_CONTROLS = {
    "always_long": "staying long",
    "trailing_mean": "the trailing mean",
    "shifted": "shifted predictors",
}


def panel_findings(result: PanelEvaluation) -> list[Finding]:
    """The findings on all assets, of which the first is the verdict."""
    whole = list(result.members)[-1]
    groups = result.classes.values()
    suspects = dict.fromkeys(name for group in groups for name in group.study.suspects)
    findings = [
        withheld(result.claim(), list(suspects)) or _against_controls(result, whole),
        *_curve(result, whole),
        _portfolio(result, whole) if is_tradable(result) else untradable(result.study),
    ]
    return findings + missing_classes(result)


def missing_classes(result: PanelEvaluation) -> list[Finding]:
    """Why each class that could not run is absent."""
    return [
        Finding(f"Missing: {class_name(name)}.", reason) for name, reason in result.missing.items()
    ]


def is_tradable(result: PanelEvaluation) -> bool:
    """Whether every class's returns can be decimals."""
    return all(group.study.is_tradable for group in result.classes.values())


def interval(row: pd.Series, key: str) -> str:
    """A value with its interval, as `0.31 (0.12 to 0.50)`."""
    return f"{number(row[key])} ({number(row[f'{key}_low'])} to {number(row[f'{key}_high'])})"


def _against_controls(result: PanelEvaluation, whole: str) -> Finding:
    rows = result.summary().loc[whole]
    claim = result.claim()
    if claim is Claim.NO_VERDICT:
        return Finding(
            "These data allow no verdict.",
            f"It takes an asset with at least {FEWEST_FORECASTS} forecasts, and returns that vary."
            + _left_out(result),
        )
    evidence = (
        f"Its mean of per-asset Sharpe ratios is {interval(rows.loc['model'], 'mean_sharpe')} "
        f"before costs. Its lead is {_leads(result.leads())}. Intervals are 95% and resample "
        "dates; evidence takes every lead's interval above zero."
    )
    evidence += _smoothing(result)
    if len(result.classes) > 1:
        winners = [class_name(name) for name in result.classes if result.claim(name).is_evidence]
        count = f"{len(winners)} of the {len(result.classes)} classes: {text.listed(winners)}"
        evidence += f" That holds in {count if winners else 'no single class'}."
    evidence += _left_out(result)
    some = "evidence" if claim.is_evidence else "no evidence"
    return Finding(f"There is {some} that the largest model beats all its controls.", evidence)


def _leads(leads: pd.DataFrame) -> str:
    return text.listed(
        f"{interval(row, 'model_lead')} over {_CONTROLS[name]}" for name, row in leads.iterrows()
    )


def _smoothing(result: PanelEvaluation) -> str:
    """Sentences on smoothed returns, where that is strong or could decide the verdict."""
    sentences = []
    for name, group in result.classes.items():
        subject = "The returns" if name == ALL else f"The returns of {class_name(name)}"
        is_shared = group.echo.periods > group.study.settings.execution_lag
        matters = result.beats_controls() or result.beats_controls(name)
        if is_shared and (matters or group.echo.is_strong):
            sentences.append(group.echo.describe(subject))
        elif group.skipped.any() and matters:
            assets = listing(map(str, group.study.returns.indexes["asset"][group.skipped > 0]))
            sentences.append(f"The returns of {assets} look smoothed, or bounce.")
    if not sentences:
        return ""
    most = max(int(group.skipped.max()) for group in result.classes.values())
    late = "a period" if most == 1 else f"up to {most} periods"
    return (
        f" {' '.join(sentences)} That cannot be traded, so the leads must also survive trading "
        f"those assets {late} later. They are then {_leads(result.leads(skipping=True))}."
    )


def _left_out(result: PanelEvaluation) -> str:
    names = listing(map(str, result.left_out))
    if not names:
        return ""
    return f" Left out of every mean, with under {FEWEST_FORECASTS} forecasts: {names}."


def _curve(result: PanelEvaluation, whole: str) -> list[Finding]:
    table = result.by_class()
    sizes = result.study.settings.sizes
    row = table.loc[whole]
    if len(sizes) == 1 or not row["assets"]:
        return []

    def trend(prefix: str, row: pd.Series = row) -> str:
        ends = row[f"{prefix}_largest"], row[f"{prefix}_smallest"]
        return text.compared(*ends, "rises", "is flat", "falls")

    def change(prefix: str) -> str:
        return f"{number(row[f'{prefix}_smallest'])} to {number(row[f'{prefix}_largest'])}"

    claim = f"The curve {trend('sharpe')} with model size"
    evidence = (
        f"From {text.model_size(sizes[0])} to {text.model_size(sizes[-1])} features, the mean of "
        f"Sharpe ratios goes from {change('sharpe')}"
    )
    if "sharpe_shifted_largest" not in row:
        return [Finding(f"{claim}.", f"{evidence}. It can rise on useless predictors too.")]
    both_rise = trend("sharpe") == trend("sharpe_shifted") == "rises"
    claim += f", and {trend('sharpe_shifted')} on shifted predictors"
    claim += " too." if both_rise else "."
    evidence += f"; with the predictors shifted in time, from {change('sharpe_shifted')}."
    if len(result.classes) > 1:
        true, shifted = (
            sum(trend(prefix, table.loc[name]) == "rises" for name in result.classes)
            for prefix in ("sharpe", "sharpe_shifted")
        )
        evidence += f" It rises in {true} of {len(result.classes)} classes; shifted, in {shifted}."
    if both_rise:
        evidence += (
            " A large model averages the window's returns whatever its predictors are, so the "
            "rise alone shows no skill."
        )
    return [Finding(claim, evidence)]


def _portfolio(result: PanelEvaluation, whole: str) -> Finding:
    rows = result.summary().loc[whole]
    model = rows.loc["model"]
    sharpe = rows["portfolio_sharpe"]
    others = [f"{number(sharpe[control])} for {_CONTROLS[control]}" for control in rows.index[1:]]
    t = rows["portfolio_alpha_t_hac"].map(number)
    return Finding(
        f"Traded as one portfolio, it has a Sharpe ratio of {interval(model, 'portfolio_sharpe')} "
        "after costs.",
        f"That compares with {text.listed(others)}. Before costs it is "
        f"{number(model['portfolio_gross_sharpe'])}. The Newey-West t-statistic of its alpha on "
        f"the long portfolio is {t['model']}, and that of the trailing mean's is "
        f"{t['trailing_mean']}. A portfolio diversifies, so its ratio cannot be compared with a "
        "mean of Sharpe ratios.",
    )
