"""The charts of a deep ensemble's report."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter, StrMethodFormatter

from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREY, INK, ORANGE, Chart
from ridgeless.studies.deep.report.tables import score_name

if TYPE_CHECKING:
    from ridgeless.studies.deep.result import DeepStudy

_MOST_LABELLED_CLASSES = 15
_LONGEST_NAME = 14
_MOST_POINTS = 1000


def size_chart(study: DeepStudy) -> Chart:
    """Scores against the first layer's width, and against depth."""
    stages, name = study.stages, score_name(study)

    def draw(ax: Axes, rows: pd.DataFrame, x: str, title: str, label: str) -> None:
        ax.plot(rows[x], rows["validation"], "o-", color=ORANGE, ms=3, label="Held out in training")
        ax.plot(rows[x], rows["test"], "o-", color=BLUE, ms=3, label="Test")
        chosen = rows[rows["chosen"]]
        if len(chosen):
            ax.plot(chosen[x], chosen["validation"], "o", c=INK, mfc="none", ms=9, label="Chosen")
        # One scale, so that a small gain from depth looks small.
        ax.update_datalim([(rows[x].iloc[0], y) for y in _range(stages[["validation", "test"]])])
        ticks = rows[x].iloc[text.spread(len(rows), 5)]
        # A narrow block would put two labels in one place.
        crowded = -ticks.diff(-1) < (ticks.max() - ticks.min()) / 10
        ax.set(title=title, xlabel=label, xticks=ticks[~crowded])
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        _score_axis(ax, study)

    widths, depths = stages[stages["depth"] == 1], stages.drop_duplicates("depth", keep="last")
    # A table's grids have so many cells that its other blocks would share one point.
    width = "features" if study.examples.are_images else "blocks"
    return Chart(
        "width_and_depth",
        f"{name[0].upper()}{name[1:]} against width and depth",
        "Left: one layer, as blocks are added to it. Right: layers added to the widest. The "
        "panels share their scale. The test curve played no part in the choice.",
        [
            partial(draw, rows=widths, x=width, title="Width", label=f"First-layer {width}"),
            partial(draw, rows=depths, x="depth", title="Depth", label="Layers"),
        ],
    )


def descent_chart(study: DeepStudy) -> Chart:
    """Flat ridge on a small sample, on both sides of as many features as examples."""
    curve, examples = study.double_descent, study.examples
    trained_on, tested_on = curve["trained_on"].iloc[0], curve["tested_on"].iloc[0]

    def draw(ax: Axes) -> None:
        for column, colour, label in (
            ("ridgeless", ORANGE, "No penalty"),
            ("ridge", BLUE, "Leave-one-out penalty"),
        ):
            ax.plot(curve["features"], 1 - curve[column], "o-", color=colour, ms=3, label=label)
        ax.axvline(trained_on, c=GREY, ls="--", lw=1, label=f"Training {examples.unit}s")
        ax.set(xscale="log", title="Test error", xlabel="Features, P")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.xaxis.set_minor_locator(NullLocator())
        if examples.has_classes:
            ax.set(ylabel="Share wrong", ylim=(0, None))
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        else:
            ax.set(ylabel="1 − R²", yscale="log" if (curve["ridgeless"] < 1).any() else "linear")

    kind = "the first bank's convolutional" if examples.are_images else "random Fourier"
    return Chart(
        "double_descent",
        "Double descent of flat ridge",
        f"One regression on a growing share of {kind} features, trained on a random "
        f"{text.counted(trained_on, examples.unit)} and tested on {tested_on:,}. Without a "
        "penalty, the error tends to peak where there are as many features as examples; with "
        "few inputs it may never fall again. The penalty is chosen on the training sample.",
        [draw],
        data=curve,
    )


def confusion_chart(study: DeepStudy) -> Chart:
    """The share of each class that is given each label."""
    counts, classes = study.confusion.to_numpy(), study.confusion.index.astype(str)
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(ax: Axes) -> None:
        ax.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
        ax.set(title="Percent of each actual class", xlabel="Predicted class")
        ax.grid(False)
        if len(classes) > _MOST_LABELLED_CLASSES:
            ax.set_ylabel("Actual class")
            return
        places = range(len(classes))
        # The font lacks most other scripts. The table of classes has every name in full.
        names = [name[:_LONGEST_NAME] if name.isascii() else "" for name in classes]
        names = [f"{name} ({at})" for at, name in enumerate(names)]
        ax.set_yticks(places, names, fontsize=7, parse_math=False)
        ax.set_xticks(places, [f"({at})" for at in places], fontsize=7)
        shift = 0.1  # Makes room for the names.
        box = ax.get_position()
        ax.set_position((box.x0 + shift * box.width, box.y0, (1 - shift) * box.width, box.height))
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            colour = "white" if share > 55 else INK
            ax.text(column, row, f"{share + 1e-9:.0f}", c=colour, ha="center", va="center", size=7)

    return Chart(
        "confusion",
        "Confusion matrix",
        f"Rows are the actual classes of the test {study.examples.unit}s, numbered as in the table "
        "below. Shares under half a percent are not printed.",
        [draw],
        data=study.confusion.stack().rename("count").reset_index(),
    )


def prediction_chart(study: DeepStudy) -> Chart:
    """Actual against predicted values."""
    shown = study.predictions.iloc[text.spread(len(study.predictions), _MOST_POINTS)]

    def draw(ax: Axes) -> None:
        ax.plot(shown["predicted"], shown["actual"], ".", color=BLUE, alpha=0.5)
        ends = _range(shown[["predicted"]])
        ax.plot(ends, ends, color=INK, linestyle="--", linewidth=1, label="Exactly right")
        ax.set(title="Test rows", xlabel="Predicted", ylabel="Actual")

    note = f"{len(shown):,} of the {len(study.predictions):,} test rows."
    return Chart("predicted_and_actual", "Predicted and actual values", note, [draw])


def _range(values: pd.DataFrame) -> tuple[float, float]:
    return values.min(axis=None), values.max(axis=None)


def _score_axis(ax: Axes, study: DeepStudy) -> None:
    ax.set_ylabel("Accuracy" if study.examples.has_classes else "R²")
    if study.examples.has_classes:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
