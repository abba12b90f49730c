"""The demo's result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ridgeless.report.findings import Finding
from ridgeless.studies.evaluate.result import Evaluation

if TYPE_CHECKING:
    from ridgeless.report.page import Page


class Demo(Evaluation):
    """An `Evaluation` of the US market, which says that its predictors are not the paper's."""

    @property
    def cautions(self) -> tuple[str, ...]:
        """That these are not the paper's predictors."""
        return (str(self._caveat()),)

    def _findings(self) -> Sequence[Finding]:
        return [*super()._findings(), self._caveat()]

    def _page(self) -> Page:
        page = super()._page()
        findings = [*page.findings, self._caveat()]
        return replace(page, title="Timing the US market", findings=findings)

    def _caveat(self) -> Finding:
        return Finding(
            "These are not the paper's predictors.",
            f"The demo uses {len(self.study.settings.predictors)} series that need no download. "
            "For the paper's 15 and its published figures, run: ridgeless replicate",
        )
