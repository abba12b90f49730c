"""Charts as lists of panels, drawn without pyplot so that no display or global state is used.

A page shows each panel as its own image, which lets a phone stack them; a figure file has all
of a chart's panels on one sheet.
"""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from ridgeless.report.cutting import panel_images
from ridgeless.report.fonts import families
from ridgeless.report.recording import POINTS_PER_INCH, Replay, Stroke, record
from ridgeless.report.ticks import use_one_tick

INK, GREY, SHADE = "#1d2433", "#7b8494", "#dfe2e8"
BLUE, ORANGE, GREEN, PURPLE = "#1f4e9c", "#d9730d", "#2a9470", "#9255b5"

Panel = Callable[[Axes], None]

_PANEL_INCHES = (4.4, 3.0)
_WIDE_PANEL_INCHES = (8.8, 3.1)
_MARGIN_INCHES = (0.78, 0.48, 0.18, 0.3)
_LEGEND_ROW_INCHES = 0.19
_STYLE = {
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # spares a search for the place on every draw
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef2",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "svg.hashsalt": "ridgeless",
}
# Without dates, the same results give the same files.
_UNDATED: dict[str, Any] = {
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
    "png": None,
}


class Sheet(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """As Matplotlib's, with TrueType text: journals refuse its default, Type 3."""
        with matplotlib.rc_context({"pdf.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return _render(self, "png")


@dataclass(frozen=True, eq=False)
class Chart:
    """Panels that share a caption and a legend. `data`, if any, is exported as CSV."""

    name: str
    title: str
    note: str
    panels: Sequence[Panel]
    wide: bool = False
    data: pd.DataFrame | None = None


@dataclass(frozen=True)
class Key:
    """A legend entry. `mark` is "solid", "dashed", "point" or "area"."""

    label: str
    colour: str
    mark: str


@dataclass(frozen=True)
class Drawing:
    """A chart's files by format, each panel's title and SVG, and the legend that they share."""

    files: dict[str, bytes]
    panels: list[tuple[str, bytes]]
    keys: list[Key]


def house_style() -> AbstractContextManager[None]:
    """The reports' look, whatever the user's settings, which are restored on exit."""
    return matplotlib.style.context(["default", _STYLE])


def single_figure(panel: Panel, ax: Axes | None) -> Figure:
    """Draw on the given axes in the caller's style, or else on a new figure outside pyplot."""
    if ax is None:
        with house_style():
            return single_figure(panel, Sheet((7, 4), layout="constrained").add_subplot())
    panel(ax)
    if _legend([ax]):
        ax.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure = ax.figure
    while not isinstance(figure, Figure):
        figure = figure.figure
    return figure


def drawing(chart: Chart, formats: Sequence[str]) -> Drawing:
    """Draw the chart once, for the whole sheet in each format and for each panel alone."""
    with _file_style():
        sheet, cells = _lay_out(chart.panels, chart.wide, 1 if chart.wide else 2)
        legend = _legend(sheet.axes)
        recorded = [record(ax) for ax in sheet.axes]
        titles = [ax.get_title("left") for ax in sheet.axes]
        rest = []
        if titles == [""]:  # A page has the chart's heading above it, and a file does not.
            rest += record(sheet.axes[0].set_title(chart.title, parse_math=False))
        frame = Bbox.union(cells)
        if legend and formats:
            per_row = 5 if frame.width > _PANEL_INCHES[0] else 2
            below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
            rest += record(sheet.legend(legend.values(), legend, ncols=per_row, **below))
            height = _LEGEND_ROW_INCHES * (math.ceil(len(legend) / per_row) + 1)
            frame = Bbox.from_extents(0, -height, *frame.max)
        replayed = _replay([*recorded, rest], frame)
        files = {suffix: _render(replayed, suffix) for suffix in formats}
        images = panel_images(files.get("svg") or _render(replayed, "svg"), cells)
    keys = [_key(name.replace(r"\$", "$"), artist) for name, artist in legend.items()]
    return Drawing(files, list(zip(titles, images, strict=True)), keys)


def phone_images(chart: Chart) -> list[bytes]:
    """A wide chart's panels, drawn again to fit a narrow screen."""
    with _file_style():
        sheet, cells = _lay_out(chart.panels, wide=False, columns=1)
        replayed = _replay([*map(record, sheet.axes), []], Bbox.union(cells))
        return panel_images(_render(replayed, "svg"), cells)


def _file_style() -> AbstractContextManager[None]:
    # A figure that is handed to the user keeps a font that every Matplotlib has.
    return matplotlib.style.context(["default", _STYLE, {"font.family": list(families())}])


def _lay_out(panels: Sequence[Panel], wide: bool, columns: int) -> tuple[Sheet, list[Bbox]]:
    """The sheet, and each panel's part of it in inches."""
    # Fixed margins line the panels up, and take half the time of an automatic layout.
    width, height = _WIDE_PANEL_INCHES if wide else _PANEL_INCHES
    left, bottom, right, top = _MARGIN_INCHES
    across, down = min(columns, len(panels)) * width, math.ceil(len(panels) / columns) * height
    sheet, cells = Sheet((across, down), dpi=POINTS_PER_INCH), []
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        x, y = column * width, down - (row + 1) * height
        cells.append(Bbox.from_bounds(x, y, width, height))
        size = (width - left - right) / across, (height - bottom - top) / down
        ax = sheet.add_axes(((x + left) / across, (y + bottom) / down, *size))
        panel(ax)
        use_one_tick(ax)
    return sheet, cells


def _replay(recordings: Sequence[Sequence[Stroke]], inches: Bbox) -> Sheet:
    """A figure of the recordings in this part of their sheet."""
    figure = Sheet((inches.width, inches.height))
    for strokes in recordings:
        figure.add_artist(Replay(strokes, POINTS_PER_INCH * inches.min))
    return figure


def _render(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, dpi=150, metadata=_UNDATED[suffix])
    return buffer.getvalue()


def _legend(axes: Iterable[Axes]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for ax in axes:
        artists, names = ax.get_legend_handles_labels()
        entries |= zip(names, artists, strict=True)
    return entries


def _key(name: str, artist: Any) -> Key:
    if not isinstance(artist, Line2D):
        return Key(name, to_hex(artist.get_facecolor()), "area")
    mark = {"None": "point", "-": "solid"}.get(str(artist.get_linestyle()), "dashed")
    return Key(name, to_hex(artist.get_color()), mark)
