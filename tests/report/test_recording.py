import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ridgeless.report.recording import POINTS_PER_INCH, Replay, record


def pixels(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).astype(int)


@pytest.mark.parametrize("left", [0, 72])
def test_a_replay_is_what_matplotlib_draws(left):
    figure = Figure((4, 3), dpi=POINTS_PER_INCH)
    ax = figure.add_axes((0.3, 0.1, 0.6, 0.8), xlim=(0, 2), ylim=(0, 2))
    ax.plot([-1, 1, 3], [0, 1.5, 0], "o-")  # It leaves the axes, and is clipped.
    ax.fill_between([0, 1], [0.2, 0.9], alpha=0.5)
    ax.bar([1.2, 1.7], [0.5, 1.0], width=0.3, color=["red", "green"])
    ax.set_axis_off()
    copy = Figure((4 - left / POINTS_PER_INCH, 3), dpi=POINTS_PER_INCH)
    copy.add_artist(Replay(record(ax), (left, 0)))
    expected = pixels(figure)[:, left:]
    assert (expected < 255).mean() > 0.05
    assert abs(pixels(copy) - expected).max() <= 8
