"""The demo's result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.files import write_file
from ridgeless.studies.demo.options import PLANTED_FILE, REAL_FILE
from ridgeless.studies.demo.planting import planted_share, planted_table
from ridgeless.studies.demo.report import findings
from ridgeless.studies.evaluate.rolling import RollingEvaluation

if TYPE_CHECKING:
    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.studies.adaptive.result import AdaptiveStudy
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True, repr=False, eq=False)
class Demo(RollingEvaluation):
    """An `Evaluation` of the paper's model on the US market, with two adaptive studies beside it.

    `verdict` and `has_evidence` are about the paper's model on the real market.

    Attributes
    ----------
    planted, real : AdaptiveStudy
        The adaptive model on the returns with a planted signal, and on the real ones.
    table : pandas.DataFrame
        The real returns and predictors.
    source : str
        Where they come from.
    """

    planted: AdaptiveStudy = field(kw_only=True)
    real: AdaptiveStudy = field(kw_only=True)
    table: pd.DataFrame = field(kw_only=True)
    source: str = field(kw_only=True)
    recipe: Recipe = field(kw_only=True)

    @property
    def cautions(self) -> tuple[str, ...]:
        """That these are not the paper's predictors."""
        return (str(findings.caveat(self)),)

    def to_text(self) -> str:
        """What the command prints: the three parts in turn."""
        return findings.screen(self)

    def _findings(self) -> Sequence[Finding]:
        return findings.overview(self)

    def _page(self) -> Page:
        from ridgeless.studies.demo.report.page import demo_page

        return demo_page(self, super()._page())

    def _json(self) -> Mapping[str, object]:
        planted = {"planted_r2": planted_share(self.table), **self.planted.to_dict()}
        return {**super()._json(), "planted": planted, "real": self.real.to_dict()}

    def _recipe(self) -> Recipe:
        return self.recipe

    def _write_own_files(self, folder: Path) -> None:
        write_file(folder / PLANTED_FILE, planted_table(self.table).to_csv(lineterminator="\n"))
        write_file(folder / REAL_FILE, self.table.to_csv(lineterminator="\n"))
