"""The result of `ridgeless.everywhere`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ridgeless.report.findings import Finding
from ridgeless.studies.many_assets.result import PanelEvaluation
from ridgeless.studies.recipe import Recipe

if TYPE_CHECKING:
    from ridgeless.report.page import Page

_NOT_THE_PAPERS_DATA = Finding(
    "These are not the paper's data.",
    "The paper times futures and 159 equity factors. These are public stand-ins, described under "
    "'How to reproduce it', so the numbers will not match the paper's. Costs are assumptions.",
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Everywhere(PanelEvaluation):
    """A `PanelEvaluation` of the public asset classes, whose report says what those are."""

    recipe: Recipe

    def _findings(self) -> list[Finding]:
        return [*super()._findings(), _NOT_THE_PAPERS_DATA]

    def _page(self) -> Page:
        page = super()._page()
        findings = [*page.findings, _NOT_THE_PAPERS_DATA]
        return replace(page, title="Complexity everywhere", findings=findings)

    def _recipe(self) -> Recipe:
        return self.recipe
