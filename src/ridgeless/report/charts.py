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

INK, GREY, SHADE = "#1d2433", "#7b8494", "#dfe2e8"
BLUE, ORANGE, GREEN, PURPLE = "#1f4e9c", "#d9730d", "#2a9470", "#9255b5"

Panel = Callable[[Axes], None]

_PANEL_INCHES = (4.4, 3.0)
_WIDE_PANEL_INCHES = (8.8, 3.1)
_MARGIN_INCHES = (0.78, 0.48, 0.18, 0.3)
_LEGEND_INCHES = 0.55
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


def panel_images(chart: Chart) -> tuple[list[tuple[str, bytes]], list[Key]]:
    """Each panel's title and SVG, and the legend that they share."""
    with house_style():
        sheets = [_draw([panel], chart.wide, columns=1, footer=0) for panel in chart.panels]
        images = [(sheet.axes[0].get_title("left"), _render(sheet, "svg")) for sheet in sheets]
    legend = _legend(sheet.axes[0] for sheet in sheets)
    return images, [_key(name, artist) for name, artist in legend.items()]


def phone_images(chart: Chart) -> list[bytes]:
    """A wide chart's panels, drawn again to fit a narrow screen."""
    with house_style():
        return [
            _render(_draw([panel], False, columns=1, footer=0), "svg") for panel in chart.panels
        ]


def figure_files(chart: Chart, formats: Iterable[str]) -> dict[str, bytes]:
    """The whole chart on one sheet, in each format."""
    with house_style():
        sheet = _draw(chart.panels, chart.wide, 1 if chart.wide else 2, footer=_LEGEND_INCHES)
        if legend := _legend(sheet.axes):
            sheet.legend(legend.values(), legend, loc="lower center", ncols=5)
        return {suffix: _render(sheet, suffix) for suffix in formats}


def _draw(panels: Sequence[Panel], wide: bool, columns: int, footer: float) -> Sheet:
    # Fixed margins line the panels up, and take half the time of an automatic layout.
    width, height = _WIDE_PANEL_INCHES if wide else _PANEL_INCHES
    left, bottom, right, top = _MARGIN_INCHES
    rows = math.ceil(len(panels) / columns)
    across, down = columns * width, rows * height + footer
    sheet = Sheet((across, down))
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        x, y = column * width + left, down - (row + 1) * height + bottom
        size = (width - left - right) / across, (height - bottom - top) / down
        panel(sheet.add_axes((x / across, y / down, *size)))
    return sheet


def _render(sheet: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    sheet.savefig(buffer, format=suffix, dpi=150, metadata=_UNDATED[suffix])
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
