"""A result as a terminal, a notebook or another program sees it."""

import html
import json
import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.report.findings import Finding
from ridgeless.report.tables import Table, plain

_TERMINAL_WIDTH = 88


def terminal_text(tables: Sequence[Table], findings: Sequence[Finding]) -> str:
    """The tables, then the findings, in characters that every terminal has."""
    parts = [f"{plain(table.title)}\n\n{table.to_text()}" for table in tables]
    parts += [textwrap.fill(plain(str(finding)), _TERMINAL_WIDTH) for finding in findings]
    return "\n\n".join(parts)


def notebook_html(findings: Sequence[Finding], tables: Sequence[Table]) -> str:
    """The verdict and the tables, with the other findings folded under them."""
    verdict, *others = (
        f"<p><strong>{html.escape(finding.claim)}</strong> {html.escape(finding.evidence)}</p>"
        for finding in findings
    )
    parts = [verdict, *map(_html_table, tables)]
    if others:
        parts += ["<details><summary>More findings</summary>", *others, "</details>"]
    return "\n".join(parts)


def _html_table(table: Table) -> str:
    headings = [column.heading for column in table.columns]
    cells = pd.DataFrame([row.cells for row in table.rows()], columns=headings)
    return f"<p>{html.escape(table.title)}</p>\n{cells.to_html(index=False, border=0)}"


def json_text(values: Mapping[str, object]) -> str:
    """One strict JSON object, in which an undefined number is null."""
    return json.dumps(json_ready(values), indent=2, allow_nan=False)


def json_ready(values: Mapping[Any, object]) -> dict[str, Any]:
    """The values in the types that JSON has."""
    return {str(key): _json_value(value) for key, value in values.items()}


def _json_value(value: object) -> object:
    if value is pd.NaT or value is pd.NA:
        return None
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, pd.Series):
        value = value.to_dict()
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return json_ready(value)
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    if isinstance(value, pd.Period | Path):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
