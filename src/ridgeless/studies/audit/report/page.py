"""The page: findings, a table of all tests, then a section for each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.report.tables import Column, Table, blank_if_missing, label
from ridgeless.studies.audit.evidence import DESCRIBES, SKIPPED
from ridgeless.studies.audit.report.findings import audit_findings, conclusion, typeset
from ridgeless.studies.audit.report.pictures import chart

if TYPE_CHECKING:
    from ridgeless.studies.audit.result import Audit
_HOW_TO_READ = (
    "Each p-value tests one sceptical explanation, at the 5% level. An explanation that is not "
    "ruled out is not thereby shown to be true: the sample may be too short to tell. The tests "
    "ask different questions, so there is no overall pass or fail, and they allow for no settings "
    "or predictors that were tried and dropped before this run."
)


def audit_page(audits: Mapping[str, Audit]) -> Page:
    """One report for audits of the same tests and data, by their titles."""
    audit = next(iter(audits.values()))
    sections = [Section("All tests", [_HOW_TO_READ, *audit_tables(audits)])]
    for test, question in audit.tests["question"].items():
        # The findings say why a test was skipped.
        if any(each.evidence[test].verdict != SKIPPED for each in audits.values()):
            sections.append(Section(question, _test(test, audits)))
    subtitle = audit.about.span
    notes = audit.about.notes
    facts = {"Data": " ".join(notes)} if notes else {}
    if len(audits) == 1:
        subtitle += f". {audit.about.description}."
        facts |= audit.about.facts
    else:
        subtitle += f". {heading(audit)}"
        sections += [
            Section(name, [Facts(dict(each.about.facts))]) for name, each in audits.items()
        ]
    sections.append(Section("How to reproduce it", [Facts(facts)]))
    return Page("Audit of a backtest", subtitle, _headed_findings(audits), sections)


def heading(audit: Audit) -> Finding:
    """The line that says which settings the next findings are about."""
    return Finding(f"{audit.title}.", f"{audit.about.description}.")


def _headed_findings(audits: Mapping[str, Audit]) -> list[Finding]:
    """Each audit's findings. The subtitle heads the first's, so that its verdict opens the page."""
    findings: list[Finding] = []
    for audit in audits.values():
        if findings:
            findings.append(heading(audit))
        findings += audit_findings(audit)
    return findings


def audit_tables(audits: Mapping[str, Audit]) -> list[Table]:
    """A table of tests for each audit."""
    columns = [
        label("test", "Test"),
        label("verdict", "Explanation", {DESCRIBES: ""}),
        Column("p_value", "p", blank_if_missing(text.p_value)),
        Column("statistic", "Statistic"),
        label("measure", "What it is"),
    ]
    return [
        Table(
            "tests" if place == 0 else f"tests_{place + 1}",
            f"{name}: {audit.about.description}" if len(audits) > 1 else audit.about.description,
            "A test without a p-value describes the model. A regression has "
            "Newey-West errors and a two-sided p-value, or 1 if its alpha is negative. A rank "
            "among simulations is one-sided.",
            audit.tests.reset_index(),
            columns,
        )
        for place, (name, audit) in enumerate(audits.items())
    ]


def _test(test: str, audits: Mapping[str, Audit]) -> list[Block]:
    paragraphs = []
    for name, audit in audits.items():
        row = audit.tests.loc[test]
        lead = f"{name}. " if len(audits) > 1 else ""
        if row["verdict"] == SKIPPED:
            lead += "Skipped. "
        paragraphs.append(lead + typeset(row["sentence"]) + conclusion(row))
    return [*paragraphs, *chart(test, audits)]
