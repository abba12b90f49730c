"""Writing a page, with its charts drawn: as one file, or as an output folder."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from ridgeless.files import REPORT_FILE, write_file
from ridgeless.folders import output_folder
from ridgeless.machine.cores import available_cores
from ridgeless.report.charts import Chart, drawing, phone_images
from ridgeless.report.forking import Tasks, started
from ridgeless.report.frame import Block, Facts, Page, Section, Widget, page_html
from ridgeless.report.tables import Table, to_csv

__all__ = ["Block", "Facts", "Page", "Saveable", "Section", "Widget", "write_folder", "write_html"]

_FORMATS = ("pdf", "svg")


class Saveable(Protocol):
    """A result that can be kept in a file."""

    def save(self, path: str | os.PathLike[str]) -> Path: ...


def write_html(page: Page, path: str | os.PathLike[str]) -> Path:
    """Write the page as one file that needs no network. Only a widget brings a script."""
    return write_file(path, page_html(page, _drawings(page, formats=())))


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
        return write_file(folder / REPORT_FILE, page_html(page, done))


def _drawings(page: Page, formats: Sequence[str]) -> Tasks:
    """By kind and the chart's place in the page. The slowest are first, so cores end level."""
    charts = {i: block for i, block in enumerate(page.blocks()) if isinstance(block, Chart)}
    charts = dict(sorted(charts.items(), key=lambda item: -len(item[1].panels)))
    return {
        **{("chart", i): partial(drawing, chart, formats) for i, chart in charts.items()},
        **{("phone", i): partial(phone_images, chart) for i, chart in charts.items() if chart.wide},
    }
