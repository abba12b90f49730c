import pandas as pd
import pytest
from matplotlib.figure import Figure

from ridgeless.report.charts import house_style
from ridgeless.studies.adaptive.report.charts import _draw_bars

LONG = "the twelve-month change in the term spread of Treasury yields, in percentage points"


@pytest.mark.parametrize("inches", [3.4, 7.8])
@pytest.mark.parametrize("second", [1, -1])
def test_a_long_name_ends_within_the_axes(inches, second):
    with house_style():
        ax = Figure((inches, 2)).add_axes((0, 0, 1, 1))
        _draw_bars(pd.Series({LONG: 2, "short": second}), "", ax)
        ax.figure.draw_without_rendering()
    assert ax.texts[0].get_text().startswith("the twelve-month change")
    assert ax.texts[0].get_window_extent().x1 <= ax.bbox.x1
