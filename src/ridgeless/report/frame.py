"""The frame of every report: a verdict and its picture, other findings, then sections.

It draws nothing, so that a page without charts need not wait for Matplotlib to load.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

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


Block: TypeAlias = "str | Finding | Chart | Table | Facts | Widget"


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. A string is a paragraph of plain text."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A whole report. All of its text is plain, and is escaped where it is written.

    It opens with the first finding, which is the verdict, and the chart that supports it. That is
    the one named by `picture`, or else the first, and it is moved there from its section.
    """

    title: str
    subtitle: str
    findings: Sequence[Finding]
    sections: Sequence[Section]
    picture: str | None = None

    def opening_chart(self) -> "Chart | None":
        """The chart that stands under the verdict, if the page has any."""
        charts = [block for block in self.blocks() if _is_chart(block)]
        named = [chart for chart in charts if chart.name == self.picture]
        return next(iter(named or charts), None)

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
    picture = page.opening_chart()
    rest = [
        Section(section.title, [block for block in section.blocks if block is not picture])
        for section in page.sections
    ]
    sections = [section for section in rest if section.blocks]
    template = environment.get_template("page.html")
    return template.render(page=page, picture=picture, sections=sections, version=__version__)


def _is_chart(block: Block) -> TypeGuard["Chart"]:
    return not isinstance(block, str | Finding | Table | Facts | Widget)
