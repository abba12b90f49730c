"""The frame of every report: findings, then sections of prose, charts and tables."""

import base64
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import jinja2

from ridgeless import __version__
from ridgeless.files import REPORT_FILE, write_file
from ridgeless.folders import output_folder
from ridgeless.machine.cores import available_cores
from ridgeless.report.charts import Chart, drawing, phone_images
from ridgeless.report.findings import Finding
from ridgeless.report.forking import Tasks, started
from ridgeless.report.tables import Table, to_csv

_FORMATS = ("pdf", "svg")


@dataclass(frozen=True)
class Facts:
    """Named values, such as the settings of a run."""

    values: dict[str, str]


@dataclass(frozen=True)
class Widget:
    """Controls from `templates/<name>.html`, run by `templates/<name>.js` on `data`."""

    name: str
    data: dict[str, object]


Block = str | Chart | Table | Facts | Widget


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


class Saveable(Protocol):
    """A result that can be kept in a file."""

    def save(self, path: str | os.PathLike[str]) -> Path: ...


def write_html(page: Page, path: str | os.PathLike[str]) -> Path:
    """Write the page as one file that needs no network. Only a widget brings a script."""
    return write_file(path, _html(page, _drawings(page, formats=())))


def write_folder(
    page: Page,
    folder: str | os.PathLike[str],
    threads: int | None = None,
    studies: Mapping[str, Saveable | None] | None = None,
) -> Path:
    """Write the page, each chart as PDF and SVG, each table as CSV and LaTeX, and the studies.

    The work is shared among `threads` cores, by default all. `studies` maps a file's stem to
    anything with a `save`, or to None. Returns the path of the page. Only files that an earlier
    run wrote are replaced, as `ridgeless.folders.output_folder` describes.
    """
    folder = Path(folder).expanduser()
    saves = {
        name: partial(study.save, folder / "studies" / f"{name}.nc")
        for name, study in (studies or {}).items()
        if study is not None
    }
    tasks: Tasks = {**saves, **_drawings(page, _FORMATS)}
    with (
        output_folder(folder, writes=[REPORT_FILE]),
        started(tasks, threads or available_cores()) as done,
    ):
        for name in saves:
            done[name]()
        for place, block in enumerate(page.blocks()):
            if isinstance(block, Chart):
                for suffix, content in done["chart", place]().files.items():
                    write_file(folder / "figures" / f"{block.name}.{suffix}", content)
            if isinstance(block, Chart | Table) and block.data is not None:
                write_file(folder / "tables" / f"{block.name}.csv", to_csv(block.data))
            if isinstance(block, Table):
                write_file(folder / "tables" / f"{block.name}.tex", block.to_latex())
        return write_file(folder / REPORT_FILE, _html(page, done))


def _drawings(page: Page, formats: Sequence[str]) -> Tasks:
    """By kind and the chart's place in the page. The slowest are first, so cores end level."""
    charts = {i: block for i, block in enumerate(page.blocks()) if isinstance(block, Chart)}
    charts = dict(sorted(charts.items(), key=lambda item: -len(item[1].panels)))
    return {
        **{("chart", i): partial(drawing, chart, formats) for i, chart in charts.items()},
        **{("phone", i): partial(phone_images, chart) for i, chart in charts.items() if chart.wide},
    }


def _html(page: Page, drawn: Tasks) -> str:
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
