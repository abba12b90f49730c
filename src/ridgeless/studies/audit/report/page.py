"""The page: findings, a table of all tests, then a section for each."""

import os
from collections.abc import Mapping
from pathlib import Path

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.page import Block, Facts, Page, Section, write_html
from ridgeless.report.tables import Column, Table, blank_if_missing, label
from ridgeless.studies.audit.report.findings import audit_findings, conclusion, typeset
from ridgeless.studies.audit.report.pictures import chart
from ridgeless.studies.audit.result import DESCRIBES, SKIPPED, Audit
from ridgeless.studies.backtest.report.sections import settings_facts, span

OWN_SETTINGS = "Your settings"
_HOW_TO_READ = (
    "Each p-value tests one sceptical explanation, at the 5% level. An explanation that is not "
    "ruled out is not thereby shown to be true: the sample may be too short to tell. The tests "
    "ask different questions, so there is no overall pass or fail, and they allow for no settings "
    "or predictors that were tried and dropped before this run."
)


def write_audit_report(audit: Audit, path: str | os.PathLike[str]) -> Path:
    """Write a self-contained HTML report, and return its path."""
    return write_html(audit_page({OWN_SETTINGS: audit}), path)


def audit_page(audits: Mapping[str, Audit], origin: Mapping[str, str] | None = None) -> Page:
    """One page for audits of the same tests and data, by the names of their settings.

    `origin` has what only the caller knows, such as how the files were read.
    """
    first = next(iter(audits.values()))
    sections = [
        Section("All tests", [_HOW_TO_READ, *tables(audits)]),
        *(
            Section(first.tests["question"][test], _test(test, audits))
            for test in first.tests.index
        ),
        *(
            Section(
                name if len(audits) > 1 else "How to reproduce it", [_facts(audit, origin or {})]
            )
            for name, audit in audits.items()
        ),
    ]
    subtitle = span(first.study) + (f". {describe(first)}." if len(audits) == 1 else "")
    return Page("Audit of a backtest", subtitle, _findings(audits), sections)


def _findings(audits: Mapping[str, Audit]) -> list[Finding]:
    """Each audit's findings, headed by its settings if there are several."""
    return [
        finding
        for name, audit in audits.items()
        for finding in [Finding(f"{name}.", f"{describe(audit)}.")] * (len(audits) > 1)
        + audit_findings(audit)
    ]


def tables(audits: Mapping[str, Audit]) -> list[Table]:
    """Each audit's tests."""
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
            f"{name}: {describe(audit)}" if len(audits) > 1 else describe(audit),
            "A test without a p-value describes the model. A regression has "
            "Newey-West errors and a two-sided p-value, or 1 if its alpha is negative. A rank "
            "among simulations is one-sided.",
            audit.tests.reset_index(),
            columns,
        )
        for place, (name, audit) in enumerate(audits.items())
    ]


def describe(audit: Audit) -> str:
    """The settings that can change a verdict."""
    settings = audit.study.settings
    ridge = f"z = {text.penalty(settings.ridge[-1])}" if settings.ridge[-1] else "ridgeless"
    gammas = f"gamma {text.gammas(settings.gamma, digits=3)}, " if settings.gamma else ""
    return (
        f"{'Scaled' if settings.scale_returns else 'Raw'} returns, size "
        f"{text.model_size(settings.sizes[-1])}, {gammas}{ridge}, {audit.design.average} "
        f"averaged over {text.counted(settings.draws, 'draw')}"
    )


def _test(test: str, audits: Mapping[str, Audit]) -> list[Block]:
    paragraphs = []
    for name, audit in audits.items():
        row = audit.tests.loc[test]
        lead = f"{name}. " * (len(audits) > 1) + "Skipped. " * (row["verdict"] == SKIPPED)
        paragraphs.append(lead + typeset(row["sentence"]) + conclusion(row))
    return [*paragraphs, *chart(test, audits)]


def _facts(audit: Audit, origin: Mapping[str, str]) -> Facts:
    design = audit.design
    refits = (
        f"{text.counted(design.refit_draws, 'draw')} in each fit on altered predictors, and "
        f"{design.refits:,} sets of artificial ones"
    )
    return Facts(
        {
            **origin,
            "Averaged": design.average,
            "Refits": refits,
            "Weights on past returns": f"from {text.counted(design.weight_draws, 'draw')}",
        }
        | settings_facts(audit.study).values
    )
