"""The result of an audit."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless.studies.backtest.result import Study

LEVEL = 0.05
RULED_OUT, NOT_RULED_OUT, DESCRIBES, SKIPPED = "ruled out", "not ruled out", "describes", "skipped"


@dataclass(frozen=True)
class Design:
    """How the audit was run, defaults filled in. See `ridgeless.audit`.

    `weight_draws` are those behind the weights on past returns.
    """

    average: str
    refits: int
    refit_draws: int
    weight_draws: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one test found.

    Attributes
    ----------
    statistic : float
    sentence : str
        The finding in plain words, or why the test was skipped.
    figures : dict of str to float
        Further numbers, by name.
    data : pandas.DataFrame
        What the test's picture shows.
    null : numpy.ndarray
        The statistic in each simulated case, for a test that simulates.
    p_value : float
        NaN for a test that only describes.
    """

    statistic: float
    sentence: str
    figures: dict[str, float] = field(default_factory=dict)
    data: pd.DataFrame = field(default_factory=pd.DataFrame)
    null: np.ndarray = field(default_factory=lambda: np.empty(0))
    p_value: float = math.nan

    @property
    def verdict(self) -> str:
        """What becomes of the sceptic's explanation, at the 5% level."""
        if math.isnan(self.statistic):
            return SKIPPED
        if math.isnan(self.p_value):
            return DESCRIBES
        return RULED_OUT if self.p_value <= LEVEL else NOT_RULED_OUT


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """A backtest's headline model against each published objection.

    Attributes
    ----------
    tests : pandas.DataFrame
        By test name: `statistic`, `p_value` (NaN where there is none), `verdict`, `question`,
        `measure` (what the statistic is), `explanation` (what a small p-value rules out) and
        `sentence`. The verdict is "ruled out", "not ruled out", "describes" or "skipped".
    evidence : dict of str to Evidence
        By test name: further figures, and the data behind the picture.
    study : Study
        The backtest that was audited.
    design : Design
    other_gammas : tuple of Study
        In a full audit, the backtest at "auto" and at 2, where `study` is not that already.
    """

    tests: pd.DataFrame
    evidence: dict[str, Evidence]
    study: Study
    design: Design
    other_gammas: tuple[Study, ...]

    @property
    def has_evidence(self) -> bool:
        """Whether the report says that there is alpha to explain. That takes the test `market`."""
        market = self.evidence.get("market")
        return market is not None and market.verdict == RULED_OUT and not self.study.suspects

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write a self-contained HTML report."""
        from ridgeless.studies.audit.report import write_audit_report

        return write_audit_report(self, path)

    def __repr__(self) -> str:
        table = self.tests[["statistic", "p_value", "verdict"]]
        return f"Audit of {self.study!r}\n{table.to_string(float_format='{:.3f}'.format)}"
