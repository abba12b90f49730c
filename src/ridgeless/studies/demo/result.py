"""The demo's result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ridgeless.report.findings import Finding
from ridgeless.studies.evaluate.rolling import RollingEvaluation

if TYPE_CHECKING:
    from ridgeless.report.page import Page
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True, repr=False, eq=False)
class Demo(RollingEvaluation):
    """An `Evaluation` of the US market, which says that its predictors are not the paper's."""

    source: str = field(kw_only=True)
    recipe: Recipe = field(kw_only=True)

    @property
    def cautions(self) -> tuple[str, ...]:
        """That these are not the paper's predictors."""
        return (str(self._caveat()),)

    def _findings(self) -> Sequence[Finding]:
        return [*super()._findings(), self._caveat()]

    def _page(self) -> Page:
        page = super()._page().with_fact("Data", self.source)
        findings = [*page.findings, self._caveat()]
        return replace(page, title="Timing the US market", findings=findings)

    def _recipe(self) -> Recipe:
        return self.recipe

    def _caveat(self) -> Finding:
        return Finding(
            "These are not the paper's predictors.",
            f"The demo uses {len(self.study.settings.predictors)} series that need no download. "
            "For the paper's 15 and its published figures, run: ridgeless replicate",
        )
