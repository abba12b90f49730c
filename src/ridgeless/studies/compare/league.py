"""A result's rivals, and the league table that its report gains from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ridgeless.errors import InputError
from ridgeless.report.findings import Finding
from ridgeless.studies.compare.aligning import on_common_periods
from ridgeless.studies.compare.result import Comparison
from ridgeless.studies.recipe import Recipe

if TYPE_CHECKING:
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table
    from ridgeless.studies.result import Result

_TITLE = "Against its rivals"


@dataclass(frozen=True, eq=False)
class League:
    """A result beside its rivals.

    Attributes
    ----------
    alone : Result
        The result as it would be without them.
    comparison : Comparison or None
        None if they cannot be compared, for the reason in `refusal`.
    recipe : Recipe
        How to repeat the run with its rivals.
    """

    alone: Result
    rivals: Mapping[str, Result]
    comparison: Comparison | None
    refusal: str
    recipe: Recipe

    @classmethod
    def of(cls, name: str, alone: Result, rivals: Mapping[str, Result], recipe: Recipe) -> League:
        """Compare a result, under this name, with its rivals."""
        while name in rivals:
            name += " (headline)"
        records = {key: each._track_record() for key, each in {name: alone, **rivals}.items()}
        try:
            common = on_common_periods({key: each for key, each in records.items() if each})
        except InputError as error:
            return cls(alone, rivals, None, str(error), recipe)
        own = Recipe.of("compare", in_memory=["results"])
        return cls(alone, rivals, Comparison(common, None, None, own), "", recipe)

    def findings(self) -> list[Finding]:
        """The result's own findings, then who leads."""
        return [*self.alone._findings(), self._standing()]

    def tables(self) -> list[Table]:
        """The result's main tables, then the league table."""
        league = () if self.comparison is None else self.comparison._main_tables()
        return [*self.alone._main_tables(), *league]

    def page(self) -> Page:
        """The result's report, with the league as its second section."""
        page = self.alone._page()
        sections = list(page.sections)
        if self.comparison is not None:
            sections.insert(1, self.comparison.section(_TITLE))
        return replace(page, findings=[*page.findings, self._standing()], sections=sections)

    def json(self) -> dict[str, object]:
        """The result's own values, and the comparison as `rivals`."""
        league = None if self.comparison is None else self.comparison.to_dict()
        return {**self.alone._json(), "rivals": league}

    def _standing(self) -> Finding:
        if self.comparison is None:
            return Finding("It cannot be compared with its rivals.", self.refusal)
        return self.comparison._findings()[0]
