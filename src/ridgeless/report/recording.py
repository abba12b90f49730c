"""Draws a panel once, and replays the strokes into any number of files.

Most of Matplotlib's time goes to choosing ticks and measuring text, which it would do again for
each format. What it finally asks a renderer to draw is the same every time.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform, TransformedPath

# A recording's unit is the point, as in SVG and PDF.
POINTS_PER_INCH = 72
# In SVG, each replay is a group with this name and a number.
GROUP = "replay"


class Stroke(NamedTuple):
    """One call to a renderer. `draw` takes the renderer, the pen and a shift of the origin."""

    pen: GraphicsContextBase
    draw: Callable[[Any, GraphicsContextBase, Affine2D], None]


class Replay(Artist):
    """Recorded strokes as an artist, with the point `origin` at the figure's lower left corner."""

    def __init__(self, strokes: Sequence[Stroke], origin: Sequence[float]) -> None:
        super().__init__()
        self._strokes = strokes
        self._shift = Affine2D().translate(-origin[0], -origin[1])

    def draw(self, renderer: RendererBase) -> None:
        renderer.open_group(GROUP)
        for stroke in self._strokes:
            pen = renderer.new_gc()
            pen.copy_properties(stroke.pen)
            if (box := pen.get_clip_rectangle()) is not None:
                pen.set_clip_rectangle(box.transformed(self._shift))
            outline: Any  # Matplotlib's annotation of it is wrong.
            outline, placing = pen.get_clip_path()
            if outline is not None and placing is not None:
                pen.set_clip_path(TransformedPath(outline, placing + self._shift))
            stroke.draw(renderer, pen, self._shift)
        renderer.close_group(GROUP)


def record(artist: Artist) -> list[Stroke]:
    """The strokes that draw an artist, whose figure must have `POINTS_PER_INCH` dots an inch."""
    recorder = _recorder()
    recorder.strokes = []
    artist.draw(recorder)
    return recorder.strokes


class _Recorder(RendererBase):
    """Keeps paths, markers, text and images. The base class reduces collections to paths."""

    strokes: list[Stroke]

    def flipy(self) -> bool:
        return False

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        placing: Any = transform.frozen()
        self._keep(gc, lambda to, pen, shift: to.draw_path(pen, path, placing + shift, rgbFace))

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        marker: tuple[Path, Any] = (marker_path, marker_trans.frozen())
        placing: Any = trans.frozen()

        def draw(to: RendererBase, pen: GraphicsContextBase, shift: Affine2D) -> None:
            to.draw_markers(pen, *marker, path, placing + shift, rgbFace)

        self._keep(gc, draw)

    def draw_text(
        self, gc: GraphicsContextBase, x: float, y: float, *text: Any, **options: Any
    ) -> None:
        def draw(to: Any, pen: GraphicsContextBase, shift: Affine2D) -> None:
            across, up = shift.transform((x, y))
            if to.flipy():
                up = to.get_canvas_width_height()[1] - up
            to.draw_text(pen, across, up, *text, ismath=options["ismath"])

        self._keep(gc, draw)

    def option_scale_image(self) -> bool:
        return True

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None
    ) -> None:
        def draw(to: RendererBase, pen: GraphicsContextBase, shift: Affine2D) -> None:
            across, up = shift.transform((x, y))
            to.draw_image(pen, across, up, im, transform)

        self._keep(gc, draw)

    def _keep(
        self, gc: GraphicsContextBase, draw: Callable[[Any, GraphicsContextBase, Affine2D], None]
    ) -> None:
        pen = self.new_gc()  # Collections change one pen as they go.
        pen.copy_properties(gc)
        self.strokes.append(Stroke(pen, draw))


@cache
def _recorder() -> _Recorder:
    """One for the process, since Matplotlib remembers the size of a text for each renderer."""
    return _Recorder()
