"""Which explanations an audit rules out, and which it does not."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.studies.audit.evidence import NOT_RULED_OUT, RULED_OUT, SKIPPED

if TYPE_CHECKING:
    from ridgeless.studies.audit.result import Audit
_CHASING_SHARE = 0.9
_ONLY_DESCRIBES = Finding(
    "These tests only describe the model.", "The test market asks whether it has any alpha."
)


def audit_findings(audit: Audit) -> list[Finding]:
    """Whether there is alpha, then what becomes of each explanation of it."""
    tests = audit.tests
    findings = [
        *_leaks(audit),
        *_alpha(audit),
        *explanations(tests),
        *_chasing(audit),
        *_bandwidth(audit),
        *_skipped(tests),
    ]
    return findings or [_ONLY_DESCRIBES]


def explanations(tests: pd.DataFrame) -> list[Finding]:
    """The explanations that are ruled out, then those that stand."""
    ruled_out = tests[tests["verdict"] == RULED_OUT]
    standing = tests[tests["verdict"] == NOT_RULED_OUT]
    total = text.counted(len(ruled_out) + len(standing), "sceptical explanation")
    findings = []
    if len(ruled_out):
        claim = f"The data rule out {len(ruled_out)} of {total}:"
        findings.append(Finding(claim, _clauses(ruled_out)))
    if len(standing):
        if ruled_out.empty:
            claim = f"The data rule out none of {total}:"
        elif len(standing) == 1:
            claim = "They do not rule out the other:"
        else:
            claim = f"They do not rule out the other {len(standing)}:"
        findings.append(Finding(claim, _clauses(standing)))
    return findings


def conclusion(test: pd.Series, subject: str = "This") -> str:
    """What a row of `Audit.tests` says of its explanation, to follow its sentence."""
    if test["verdict"] not in (RULED_OUT, NOT_RULED_OUT):
        return ""
    verb = "rules out" if test["verdict"] == RULED_OUT else "does not rule out"
    return f" {subject} {verb} {_clause(test)}."


def typeset(sentence: str) -> str:
    """A test's sentence with true minus signs."""
    return re.sub(r"(?<=[ (])-(?=\d)", "−", sentence)


def _clauses(tests: pd.DataFrame) -> str:
    return "; ".join(_clause(test) for _, test in tests.iterrows()) + "."


def _clause(test: pd.Series) -> str:
    """A row's explanation and p-value, to follow "rules out"."""
    return f"that {test['explanation']} ({text.p_statement(test['p_value'])})"


def _leaks(audit: Audit) -> list[Finding]:
    if not audit.about.suspects:
        return []
    found = f"These predictors look like later returns: {text.listed(audit.about.suspects)}."
    if audit.about.suspects == ("forecasts",):
        found = "The forecasts look like the future, or like an in-sample fit."
    return [
        Finding(
            "Check the dates before reading on.",
            f"{found} A model that sees the future can pass every test below.",
        )
    ]


def _alpha(audit: Audit) -> list[Finding]:
    market = audit.evidence.get("market")
    if market is None:
        caveats = audit.about.caveats
        return [Finding("The gains may not be real.", typeset(caveats))] if caveats else []
    if market.verdict == SKIPPED:
        return []
    if audit.has_evidence:
        claim = "There is alpha to explain."
    elif audit.about.suspects:
        claim = "Its alpha cannot be trusted."
    else:
        claim = "There is no significant positive alpha to explain."
    return [Finding(claim, typeset(market.sentence))]


def _chasing(audit: Audit) -> list[Finding]:
    found = audit.evidence.get("reversal")
    if found is None or found.figures.get("negative_share", 0) < _CHASING_SHARE:
        return []
    return [Finding("The model chases recent returns.", typeset(found.sentence))]


def _bandwidth(audit: Audit) -> list[Finding]:
    results = [
        f"At gamma {study.settings.gamma:.3g}, the averaged forecast has a Sharpe ratio of "
        f"{text.number(float(study.headline['sharpe']))} and its alpha a t-statistic of "
        f"{text.number(float(study.headline['alpha_t_hac']))}."
        for study in audit.other_gammas
    ]
    return [Finding("The tests are for one bandwidth.", " ".join(results))] if results else []


def _skipped(tests: pd.DataFrame) -> list[Finding]:
    skipped = tests[tests["verdict"] == SKIPPED]
    if skipped.empty:
        return []
    if len(skipped) == len(tests):
        return [Finding("No test could run.", " ".join(skipped["sentence"].unique()))]
    reasons = (
        f"{text.listed(group.index)}: {reason}"
        for reason, group in skipped.groupby("sentence", sort=False)
    )
    return [Finding(f"{text.counted(len(skipped), 'test')} could not run.", " ".join(reasons))]
