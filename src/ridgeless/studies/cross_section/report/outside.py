"""What the report says of scores and models that are not ours, and of rivals."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.page import Section
from ridgeless.report.tables import SHARPE, Column, Table, label, percentage
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.studies.cross_section.report import names
from ridgeless.studies.cross_section.settings import refit_of_regressors
from ridgeless.studies.cross_section.verdict import Outcome

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection


def claim(result: CrossSection) -> str:
    """The verdict's first sentence, for an outcome that rests on the alpha over the market."""
    model = result.entrants.model
    subject, s = (f"the model {model}", "s") if model else ("the scores", "")
    predicts = f"{subject} predict{s} returns beyond the market"
    if result.outcome is Outcome.ONLY_BEFORE_COSTS:
        shortfall = f"trail{s} the benchmark" if trails_benchmark(result) else f"lose{s} money"
        return f"{predicts[0].upper()}{predicts[1:]} before costs, but {shortfall} after them."
    if result.outcome is Outcome.EVIDENCE:
        return f"There is evidence that {predicts}."
    delay = " once trading is delayed" if result.outcome is Outcome.ONLY_WITHOUT_SKIPPING else ""
    return f"There is no evidence that {predicts}{delay}."


def trails_benchmark(result: CrossSection) -> bool:
    """Whether the headline is long only, and earns no more than its benchmark after costs."""
    return bool(result.portfolio.long_only and result.headline["active_return"] <= 0)


def doubt(result: CrossSection) -> Finding:
    """The verdict on scores that knew their returns."""
    advice = (
        "Date each score by the period at whose end it was known, and make it with a model that "
        "was trained on earlier returns alone."
    )
    return Finding("These scores cannot be trusted.", f"{result.entrants.doubt} {advice}")


def beside_findings(result: CrossSection) -> list[Finding]:
    """How the headline stands to the models beside it, and what no check of scores can show."""
    table = result.standings
    found = []
    if table is not None and "linear" in table.index:
        row = table.loc["linear"]
        adds = "adds" if row["headline_alpha_t"] >= SIGNIFICANT_T else "does not clearly add"
        evidence = (
            "On the periods that both have, its Sharpe ratio before costs is "
            f"{number(row['headline_sharpe'])} against {number(row['sharpe'])}."
        )
        if not math.isnan(row["headline_alpha_t"]):
            evidence += (
                f" The alpha of {names.tested(result)} over that model and the market is "
                f"{text.percent(row['headline_alpha'], 1)} a year "
                f"(t = {number(row['headline_alpha_t'])})."
            )
        found.append(Finding(f"The headline {adds} to the linear model.", evidence))
    if table is not None and result.entrants.rivals:
        rivals = table.loc[list(result.entrants.rivals)]
        count = int((rivals["headline_alpha_t"] >= SIGNIFICANT_T).sum())
        best = rivals["net_sharpe"].fillna(-math.inf).idxmax()
        row = rivals.loc[best]
        found.append(
            Finding(
                f"It has a significant alpha over {count} of {text.counted(len(rivals), 'rival')}.",
                f"After costs the best of them, in hindsight, is {best}, with a Sharpe ratio of "
                f"{number(row['net_sharpe'])} against {number(row['headline_net_sharpe'])}.",
            )
        )
    if result.entrants.scores and not result.entrants.doubt and result.has_evidence:
        found.append(
            Finding(
                "The scores' dates are taken on trust.",
                "They passed the checks for later returns and for a fit in sample. No check can "
                "see a slight leak, or the other models that were tried and dropped.",
            )
        )
    return found


def method(result: CrossSection) -> str:
    """How the headline was made and traded."""
    if result.entrants.model:
        made = f"The headline is {result.entrants.model}. {_walking(result)}"
    else:
        made = "The headline is the scores that were given, each traded after its own period."
    made += names.deciles_held(result)
    if result.has_linear:
        made += " The linear model is a ridge regression on the ranked characteristics."
    return made


def facts(result: CrossSection) -> dict[str, str]:
    """The settings that name what was judged."""
    entrants = result.entrants
    return {
        "Scores": entrants.scores,
        "Model": entrants.model,
        "Rivals": ", ".join(entrants.rivals),
    }


def rival_sections(result: CrossSection) -> list[Section]:
    """The headline against each model beside it, if there is any."""
    if result.standings is None:
        return []
    table = Table(
        "rivals",
        "The headline against each model",
        "Each is traded on the same stocks, under the same limits and costs. The headline's "
        "figures are for that model's periods. Its alpha is a year, before costs, over that model "
        "and the market, and compares the cost-blind portfolios.",
        result.standings.reset_index(),
        [
            label("model", "Model", names.models(result)),
            SHARPE,
            Column("net_sharpe", "Net Sharpe"),
            Column("headline_sharpe", "Headline: Sharpe"),
            Column("headline_net_sharpe", "Net Sharpe"),
            percentage("headline_alpha", "Alpha", 1),
            Column("headline_alpha_t", "t"),
        ],
    )
    blocks = [f"A rival is a pooled model. {_walking(result)}"] if result.entrants.rivals else []
    return [Section("Against other models", [*blocks, table])]


def _walking(result: CrossSection) -> str:
    settings = result.settings
    every = text.counted(refit_of_regressors(settings), "period")
    past = f"the last {settings.window:,} periods" if settings.window else "the whole past"
    return (
        "It forecasts each stock's return, less its period's mean, from the ranked "
        f"characteristics. It is refitted every {every} on {past}, with only the returns known by "
        "then."
    )
