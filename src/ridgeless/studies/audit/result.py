"""The result of an audit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ridgeless.errors import OptionError
from ridgeless.folders import writers
from ridgeless.options.settings import SETTINGS_FILE
from ridgeless.report.findings import Finding
from ridgeless.report.screens import terminal_text
from ridgeless.studies.audit.evidence import RULED_OUT, SKIPPED, Design, Evidence
from ridgeless.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.page import Page, Saveable
    from ridgeless.report.tables import Table
    from ridgeless.studies.audit.about import About
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.recipe import Recipe

AUDIT_SETTINGS_FILE = "audit.toml"


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """A result's headline model against each published objection.

    Attributes
    ----------
    tests : pandas.DataFrame
        By test name: `statistic`, `p_value` (NaN where there is none), `verdict`, `question`,
        `measure` (what the statistic is), `explanation` (what a small p-value rules out) and
        `sentence`. The verdict is "ruled out", "not ruled out", "describes" or "skipped".
    evidence : dict of str to Evidence
        By test name: further figures, and the data behind the picture.
    study : Study, AdaptiveStudy, Evaluation or PanelEvaluation
        The result that was audited. For one asset's rolling model it is the `Study`.
    design : Design
    other_gammas : tuple of Study
        In a full audit, the backtest at "auto" and at 2, where `study` is not that already.
    recipe : Recipe
        How to repeat the run.
    title : str
        What the report calls these settings.
    about : About
        What the report says of the result.
    nagel : Audit or None
        The second audit, under Nagel's settings, if it was asked for.

    JSON keys
    ---------
    tests
        By name, the columns of `tests` and the further `figures`.
    settings, nagel
        The values used, and the same keys for the second audit.
    """

    tests: pd.DataFrame
    evidence: dict[str, Evidence]
    study: Any
    design: Design
    other_gammas: tuple[Study, ...]
    recipe: Recipe
    title: str
    about: About
    nagel: Audit | None = None

    @property
    def has_evidence(self) -> bool:
        """Whether the report says that there is alpha to explain. That takes the test `market`."""
        market = self.evidence.get("market")
        return market is not None and market.verdict == RULED_OUT and not self.about.suspects

    def summary(self) -> pd.DataFrame:
        """Each test's statistic, p-value and verdict."""
        return self.tests[["statistic", "p_value", "verdict"]].copy()

    def plot(self, test: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw a test's picture; by default, that of the first test that ran.

        If none could run, it draws the result's own picture.
        """
        from ridgeless.studies.audit.report.pictures import plot_audit

        ran = [name for name, found in self.evidence.items() if found.verdict != SKIPPED]
        if test is not None and test not in ran:
            raise OptionError(
                f"The test {test!r} did not run. These did: {', '.join(ran) or 'none'}."
            )
        if not ran:
            figure: Figure = self.study.plot(ax=ax)
            return figure
        return plot_audit(self, test or ran[0], ax)

    def to_text(self) -> str:
        """What the command prints: each audit's tests, then its findings."""
        from ridgeless.studies.audit.report.findings import audit_findings

        pairs = zip(self._main_tables(), self._by_title().values(), strict=True)
        return "\n\n".join(terminal_text([table], audit_findings(each)) for table, each in pairs)

    def __repr__(self) -> str:
        return f"Audit of {self.study!r}\n{self.summary().to_string(float_format='{:.3f}'.format)}"

    def _by_title(self) -> dict[str, Audit]:
        return {each.title: each for each in (self, self.nagel) if each is not None}

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.audit.report.findings import audit_findings
        from ridgeless.studies.audit.report.page import heading

        findings = audit_findings(self)
        if self.nagel is not None:
            findings += [heading(self.nagel), *audit_findings(self.nagel)]
        return findings

    def _page(self) -> Page:
        from ridgeless.studies.audit.report.page import audit_page

        return audit_page(self._by_title())

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.audit.report.page import audit_tables

        return audit_tables(self._by_title())

    def _json(self) -> dict[str, object]:
        tests = {
            name: row | {"figures": self.evidence[name].figures}
            for name, row in self.tests.to_dict("index").items()
        }
        values: dict[str, object] = {"tests": tests, "settings": self.about.settings}
        if self.nagel is not None:
            values["nagel"] = self.nagel.to_dict()
        return values

    def _recipe(self) -> Recipe:
        return self.recipe

    def _saved_studies(self) -> Mapping[str, Saveable | None]:
        nagel = None if self.nagel is None else self.nagel.study
        return {**self.study._saved_studies(), "nagel": nagel}

    def _settings_name(self, folder: Path) -> str:
        # Live forecasts read a backtest's settings, so an audit writes its own beside them.
        is_own_folder = writers(folder) - {"forecast"} == {"audit"}
        is_taken = (folder / SETTINGS_FILE).exists() and not is_own_folder
        return AUDIT_SETTINGS_FILE if is_taken else SETTINGS_FILE
