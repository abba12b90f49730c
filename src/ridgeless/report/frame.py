"""The frame of every report: findings, then sections of prose, charts and tables.

It draws nothing, so that a page without charts need not wait for Matplotlib to load.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import jinja2

from ridgeless import __version__
from ridgeless.report.findings import Finding
from ridgeless.report.forking import Tasks
from ridgeless.report.tables import Table

if TYPE_CHECKING:
    from ridgeless.report.charts import Chart


@dataclass(frozen=True)
class Facts:
    """Named values, such as the settings of a run."""

    values: dict[str, str]


@dataclass(frozen=True)
class Widget:
    """Controls from `templates/<name>.html`, run by `templates/<name>.js` on `data`."""

    name: str
    data: dict[str, object]


Block: TypeAlias = "str | Chart | Table | Facts | Widget"


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. A string is a paragraph of plain text."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A whole report. All of its text is plain, and is escaped where it is written."""

    title: str
    subtitle: str
    findings: Sequence[Finding]
    sections: Sequence[Section]

    def blocks(self) -> Iterator[Block]:
        """Every block, top to bottom."""
        for section in self.sections:
            yield from section.blocks

    def with_fact(self, name: str, value: str) -> "Page":
        """The page with this fact at its end, in place of any of the same name there."""
        *sections, last = self.sections
        blocks = list(last.blocks)
        facts = blocks.pop() if blocks and isinstance(blocks[-1], Facts) else None
        known = facts.values if isinstance(facts, Facts) else {}
        blocks.append(Facts(known | {name: value}))
        return replace(self, sections=[*sections, Section(last.title, blocks)])


def page_html(page: Page, drawn: Tasks) -> str:
    """The page as HTML. `drawn` gives its charts' images, by kind and by place in the page."""
    places = {id(block): place for place, block in enumerate(page.blocks())}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ridgeless.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["images"] = lambda chart, kind: drawn[kind, places[id(chart)]]()
    return environment.get_template("page.html").render(page=page, version=__version__)
