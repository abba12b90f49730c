"""The charts of an adaptive study."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from ridgeless.report import text
from ridgeless.report.charts import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    SHADE,
    Chart,
    single_figure,
)
from ridgeless.report.plots import date_axis, dates, draw_zero
from ridgeless.studies.adaptive.report.findings import amount
from ridgeless.studies.adaptive.report.kinds import grouped

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.forecast_study import ForecastStudy
    from ridgeless.studies.adaptive.result import AdaptiveStudy

_KIND_COLOURS = (SHADE, BLUE, "#8fb3e8", GREEN, ORANGE, "#e8c35a", PURPLE)
_MOST_BARS = 10
_MOST_CURVES = 4
_MOST_POINTS = 1000
_LONGEST_NAME = 40
_LETTER_INCHES = 0.066  # The room that a letter of a bar's name needs, on average.
_VIEW_NAMES = {
    "level": "Its value",
    "gap": "Its gap from its recent mean, in typical gaps",
    "change": "Its latest change, in typical changes",
}


def plot_weights(study: AdaptiveStudy, ax: Axes | None) -> Figure:
    """The figure of `AdaptiveStudy.plot`."""
    return single_figure(partial(_draw_weights, study.weights), ax)


def gains_over_baseline(study: ForecastStudy) -> pd.Series:
    """By period, the squared error that the model saves, in units of the forecast variance."""
    rows = study.forecasts.assign(outcome=study.outcomes)
    gains = (rows["outcome"] - rows["baseline"]) ** 2
    gains -= (rows["outcome"] - rows["expected_return"]) ** 2
    return (gains / rows["deviation"] ** 2).groupby("period").mean().dropna()


def forecast_chart(study: ForecastStudy) -> Chart:
    """The forecasts through time, and how their errors compare with the baseline's."""
    rows = study.forecasts.assign(outcome=study.outcomes)
    means = rows.groupby("period").mean()
    note = (
        "The first line rises while the model forecasts better than the baseline, which expects "
        "the average return. It sums the squared error saved, in units of the forecast variance."
    )
    if study.settings.shared:
        note += " Both pictures average over the assets."
    panels = [partial(_draw_gains, gains_over_baseline(study)), partial(_draw_forecasts, means)]
    return Chart(
        "adaptive_forecasts",
        "The forecasts against the baseline",
        note,
        panels,
        data=rows.reset_index(),
    )


def weights_chart(study: AdaptiveStudy) -> Chart:
    """The weight on each kind of model through time."""
    note = (
        "Each kind of model starts with a fixed weight, and gains or loses by how well it "
        "explains the returns so far. The complex models are random features and quadratics of "
        "all the predictors. A sum adds several simpler terms together."
    )
    return Chart(
        "adaptive_weights",
        "Which kind of model is trusted",
        note,
        [partial(_draw_weights, study.weights)],
        wide=True,
        data=study.weights.reset_index(),
    )


def importance_chart(study: AdaptiveStudy) -> Chart:
    """The most important predictors."""
    note = (
        "The standard deviation of each predictor's part in the last model's forecasts, in the "
        f"units of the returns. At most {_MOST_BARS} are drawn."
    )
    panel = partial(_draw_bars, study.importance.head(_MOST_BARS), "Typical effect on the forecast")
    data = study.importance.reset_index()
    return Chart("adaptive_importance", "Which predictors matter", note, [panel], True, data)


def curves_chart(study: AdaptiveStudy) -> Chart | None:
    """The fitted curves of the most important predictors, if any is fitted."""
    fitted = study.importance.index[study.importance.index.isin(study.curves["predictor"])]
    curves = [study.curve(name) for name in fitted[:_MOST_CURVES]]
    if not curves:
        return None
    limit = 1.1 * max(curve.abs().max() for curve in curves)
    note = (
        "What each predictor adds to the forecast at typical volatility, with the others at "
        "neutral values. One that acts only in a pair is flat here, and a drifting slope is at its "
        "last value. The pictures share one scale."
    )
    panels = [partial(_draw_curve, curve, limit) for curve in curves]
    return Chart("adaptive_curves", "The fitted curves", note, panels, data=study.curves)


def pairs_chart(study: AdaptiveStudy) -> Chart | None:
    """The pairs most likely to interact, if there are two predictors."""
    if study.pairs.empty:
        return None
    top = study.pairs.head(_MOST_BARS)
    names = top["first"].map(_short) + " × " + top["second"].map(_short)
    note = (
        "The standard deviation of what two predictors add together beyond their effects alone. "
        "The scale reaches to the effect of the most important predictor."
    )
    panel = partial(_draw_pairs, top["strength"].set_axis(names), study.importance.iloc[0])
    return Chart("adaptive_pairs", "The strongest pairs", note, [panel], True, study.pairs)


def latest_chart(study: AdaptiveStudy) -> Chart | None:
    """Each predictor's part in the latest forecast, if there is one."""
    parts = study.latest_parts.dropna()
    if parts.empty:
        return None
    note = (
        "What each predictor adds to the baseline, in the units of the returns. Two that interact "
        "share their joint effect equally."
    )
    sizes = parts.iloc[0]
    if study.settings.shared:
        sizes = parts.abs().mean()
        note += " The bars show the mean size over the assets, whatever its sign."
    largest = sizes.sort_values(key=abs, ascending=False).head(_MOST_BARS)
    panel = partial(_draw_bars, largest, f"The forecast for {text.date(study.next_period)}")
    data = parts.melt(value_name="part", ignore_index=False).rename_axis("asset").reset_index()
    return Chart("adaptive_latest", "The parts of the latest forecast", note, [panel], True, data)


def _draw_weights(weights: pd.DataFrame, ax: Axes) -> None:
    groups = grouped(weights.iloc[text.spread(len(weights), _MOST_POINTS)])
    areas = groups.to_numpy().T
    ax.stackplot(dates(groups.index), areas, labels=groups.columns, colors=_KIND_COLOURS, lw=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.margins(0)
    date_axis(ax)
    ax.set_title("Weight on each kind of model")


def _draw_forecasts(means: pd.DataFrame, ax: Axes) -> None:
    time = dates(means.index)
    ax.plot(time, means["expected_return"], color=BLUE, linewidth=0.8, label="Model")
    ax.plot(time, means["baseline"], color=ORANGE, label="Baseline")
    draw_zero(ax)
    date_axis(ax)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    ax.set_title("Expected return")


def _draw_gains(gains: pd.Series, ax: Axes) -> None:
    ax.plot(dates(gains.index), gains.cumsum(), color=BLUE)
    draw_zero(ax)
    date_axis(ax)
    ax.set_title("Gain over the baseline so far")


def _draw_curve(curve: pd.Series, limit: float, ax: Axes) -> None:
    ax.plot(curve.index, curve, color=BLUE, marker=".")
    draw_zero(ax)
    if limit > 0:
        ax.set_ylim(-limit, limit)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.set_xlabel(_VIEW_NAMES[curve.index.name])
    ax.set_title(_short(curve.name), parse_math=False)


def _draw_bars(values: pd.Series, title: str, ax: Axes) -> None:
    """Each name stands above its bar, since the margin has no room for long ones."""
    places = range(len(values))
    colours = [BLUE if value >= 0 else ORANGE for value in values]
    ax.barh(places, values, height=0.25, color=colours)
    # A name starts at zero, which is in the middle if any bar is negative.
    inches = ax.bbox.width / ax.figure.dpi / (2 if values.min() < 0 else 1)
    for place, name in enumerate(values.index):
        ax.annotate(
            _short(name, int(inches / _LETTER_INCHES)),
            (0, place - 0.15),
            xytext=(3, 0),
            textcoords="offset points",
            va="bottom",
            color=INK,
            fontsize=8,
            parse_math=False,
        )
    reach = 1.05 * values.abs().max()
    if reach > 0:
        ax.set_xlim(-reach if values.min() < 0 else 0, reach)
    ax.axvline(0, color=GREY, linewidth=0.7)
    ax.set_ylim(max(len(values), 4) - 0.6, -0.9)
    ax.set_yticks([])
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    ax.set_title(title)


def _draw_pairs(strengths: pd.Series, reach: float, ax: Axes) -> None:
    _draw_bars(strengths, "Typical joint effect on the forecast", ax)
    ax.set_xlim(0, max(ax.get_xlim()[1], reach))


def _short(name: str, most: int = _LONGEST_NAME) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"
