"""What a command prints. Results go to standard output, and all else to standard error."""

import json
import math
import sys
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ridgeless.report.tables import Table, plain

if TYPE_CHECKING:  # The page imports Matplotlib, which a forecast should not wait for.
    from ridgeless.report.findings import Finding


def note(message: str) -> None:
    """Tell the user something that is not the result."""
    print(message, file=sys.stderr)


def to_json(result: Mapping[str, Any]) -> str:
    """One strict JSON object, in which an undefined number is null."""
    return json.dumps(_plain(result), indent=2, allow_nan=False)


def print_json(result: Mapping[str, Any], report: Path) -> None:
    """The result and the path of its report."""
    print(to_json({**result, "report": report}))


def print_summary(table: Table, findings: Iterable["Finding"]) -> None:
    """The main table and the findings, for a reader at a terminal."""
    print(f"\n{plain(table.title)}\n\n{table.to_text()}\n")
    for finding in findings:
        print(textwrap.fill(plain(f"{finding.claim} {finding.evidence}"), 88), end="\n\n")
    sys.stdout.flush()


def _plain(value: Any) -> Any:
    if value is pd.NaT or value is pd.NA:
        return None
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif isinstance(value, pd.Series):
        value = value.to_dict()
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, pd.Period | Path):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
