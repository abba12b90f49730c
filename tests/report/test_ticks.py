import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ridgeless.report.charts import house_style
from ridgeless.report.plots import date_axis
from ridgeless.report.ticks import use_one_tick


def offsets(ax):
    ax.plot(1e9 + np.arange(3), [0, 3e-12, 1e-12])


def dates(ax):
    ax.plot(pd.date_range("2020-03-02", periods=9), range(9))
    date_axis(ax)


def minor_ticks(ax):
    ax.plot([0, 2, 30], [1, 300, 5])
    ax.set(xscale="log", yscale="symlog")


def names_upside_down(ax):
    ax.barh(range(3), [0.1, 0.2, 0.3])
    ax.set_yticks(range(3), ["$a$", "a longer name", "two\nlines"], parse_math=False, fontsize=7)
    ax.set(xlim=(0, 0.1 + 0.2), ylim=(2, 0))
    ax.grid(False, axis="y")


def no_ticks(ax):
    ax.set(xticks=[], yticks=[])


def pixels(panel, finish):
    with house_style():
        canvas = FigureCanvasAgg(Figure((4, 3)))
        ax = canvas.figure.add_axes((0.35, 0.3, 0.6, 0.6), xlabel="Across", ylabel="Up")
        panel(ax)
        finish(ax)
        canvas.draw()
    return np.asarray(canvas.buffer_rgba())


@pytest.mark.parametrize("panel", [offsets, dates, minor_ticks, names_upside_down, no_ticks])
def test_one_tick_draws_what_matplotlib_does(panel):
    np.testing.assert_array_equal(pixels(panel, use_one_tick), pixels(panel, lambda ax: None))
