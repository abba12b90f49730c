"""Draws an axis with one tick, which is moved to each place in turn.

Matplotlib builds five artists for every tick, and measures each label three times. That takes
longer than the rest of a panel. The ticks of a report's axis are all alike, so one is enough.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, Tick
from matplotlib.backend_bases import RendererBase
from matplotlib.ticker import Formatter, NullLocator
from matplotlib.transforms import Bbox

# Rounding must not drop a tick at the end of its axis. This is a share of the axis's length.
_TOLERANCE = 1e-10


def use_one_tick(ax: Axes) -> None:
    """Speed up axes that are finished, and whose ticks are at the bottom and on the left."""
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_visible(False)
        ax.add_artist(_StandIn(axis))


class _StandIn(Artist):
    """Draws what a hidden axis would."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self._axis = axis
        self.set_zorder(axis.get_zorder())

    def draw(self, renderer: RendererBase) -> None:
        axis = self._axis
        offset = axis.get_offset_text()
        drawn = [axis.axes.bbox]
        for tick in _ticks(axis):
            tick.draw(renderer)
            drawn.append(tick.label1.get_window_extent(renderer))
        taken = Bbox.union(drawn)
        label_pad = renderer.points_to_pixels(axis.labelpad)
        offset_pad = renderer.points_to_pixels(axis.OFFSETTEXTPAD)
        if axis is axis.axes.xaxis:
            axis.label.set_y(taken.y0 - label_pad)
            offset.set_y(taken.y0 - offset_pad)
        else:
            axis.label.set_x(taken.x0 - label_pad)
            offset.set_y(axis.axes.bbox.y1 + offset_pad)
        offset.set_text(axis.get_major_formatter().get_offset())
        axis.label.draw(renderer)
        offset.draw(renderer)


def _ticks(axis: Axis) -> Iterator[Tick]:
    [major] = axis.get_major_ticks(1)
    yield from _moved(major, axis, axis.get_majorticklocs(), axis.get_major_formatter())
    if not isinstance(axis.get_minor_locator(), NullLocator):
        [minor] = axis.get_minor_ticks(1)
        yield from _moved(minor, axis, axis.get_minorticklocs(), axis.get_minor_formatter())


def _moved(tick: Tick, axis: Axis, places: Any, formatter: Formatter) -> Iterator[Tick]:
    """The tick at each of the places that are in view, with that place's label."""
    scale = axis.get_transform()
    start, end = scale.transform(axis.get_view_interval())
    shares = (scale.transform(np.asarray(places, float)) - start) / (end - start)
    for place, share, label in zip(places, shares, formatter.format_ticks(places), strict=True):
        if -_TOLERANCE <= share <= 1 + _TOLERANCE:
            tick.update_position(place)
            tick.label1.set_text(label)
            yield tick
