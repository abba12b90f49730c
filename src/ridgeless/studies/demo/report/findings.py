"""What the demo shows, in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.screens import terminal_text
from ridgeless.studies.backtest.report.findings import study_findings
from ridgeless.studies.demo.planting import CENTRE, DRIVER, PEAK, planted_share
from ridgeless.studies.evaluate.report.verdict import verdict

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.result import AdaptiveStudy
    from ridgeless.studies.demo.result import Demo

PLANTED = "1. A signal planted in real returns"
REAL = "2. The same data without it"
PAPER = "3. The paper's model on the real market"


def overview(demo: Demo) -> list[Finding]:
    """The outcome of the first two parts, then that of the paper's model."""
    found = "finds" if demo.planted.has_evidence else "misses"
    without = "also finds evidence" if demo.real.has_evidence else "claims nothing"
    outcome = Finding(
        f"The model {found} a signal planted in real returns, and {without} without it.",
        f"A made-up effect of the term spread ({DRIVER}), worth {_share(demo)} of the variance, "
        f"was added to the returns. Given {demo.table.shape[1]} predictors and no hint, the "
        f"adaptive model relies most on {demo.planted.importance.index[0]}, and "
        f"{_test(demo.planted)}. On the real returns, {_test(demo.real)}.",
    )
    paper = verdict(demo.study, demo)
    return [
        outcome,
        Finding("The paper's model also ran on the real market.", str(paper)),
        caveat(demo),
    ]


def planted_findings(demo: Demo) -> list[Finding]:
    """What was planted, and what the adaptive model made of it."""
    peak = text.percent(PEAK)
    planting = Finding(
        "These returns are made up.",
        f"The US market's return was raised by {peak} after each month with a term spread "
        f"({DRIVER}) of {text.percent(CENTRE, 1)}, and lowered by up to {peak} after a much wider "
        f"or narrower one. That is {_share(demo)} of the variance, far more than real predictors "
        "explain. The model is told nothing of it. The spread moves slowly, so the signal also "
        "makes successive returns alike, and the verdict allows for that.",
    )
    return [planting, demo.planted.verdict_finding(), *demo.planted.explanations()]


def caveat(demo: Demo) -> Finding:
    """That the paper's figures need other data."""
    return Finding(
        "These are not the paper's predictors.",
        f"The demo uses {len(demo.study.settings.predictors)} series that need no download. "
        "For the paper's 15 and its published figures, run: ridgeless replicate",
    )


def screen(demo: Demo) -> str:
    """The three parts, for a terminal."""
    sizes, *_, strategies = demo._main_tables()
    _, *size_effect = study_findings(demo.study)
    paper = [verdict(demo.study, demo), *size_effect, caveat(demo)]
    parts = {
        PLANTED: terminal_text([], planted_findings(demo)),
        REAL: terminal_text([], [demo.real.verdict_finding()]),
        PAPER: terminal_text([sizes, strategies], paper),
    }
    return "\n\n".join(f"{title}\n{'-' * len(title)}\n{part}" for title, part in parts.items())


def _share(demo: Demo) -> str:
    return text.percent(planted_share(demo.table), 1)


def _test(study: AdaptiveStudy) -> str:
    outcome = "passes" if study.has_evidence else "fails"
    return f"its test of skill {outcome} ({text.p_statement(study.p_values['predictors'])})"
