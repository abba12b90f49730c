"""A picture of each test's evidence."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREY, ORANGE, Chart, single_figure
from ridgeless.report.plots import MARKET_LINE, date_axis, dates, draw_growth, draw_zero, size_axis
from ridgeless.stats.statistics import SIGNIFICANT_T
from ridgeless.studies.audit.about import About
from ridgeless.studies.audit.evidence import SKIPPED, Evidence

if TYPE_CHECKING:
    from ridgeless.studies.audit.result import Audit
Picture = Callable[[Axes, Evidence, About], None]

_BARS = "#b9c0cc"
_MOST_BARS = 20
_MOST_POINTS = 1200
_LONGEST_NAME = 16


def chart(test: str, audits: Mapping[str, Audit]) -> list[Chart]:
    """A test's chart, with panels for each audit in which it ran; none if it ran in none."""
    title, note, *pictures = _PICTURES[test]

    def panel(ax: Axes, picture: Picture, name: str) -> None:
        picture(ax, audits[name].evidence[test], audits[name].about)
        ax.set_title(name if len(audits) > 1 else "")

    ran = [name for name, audit in audits.items() if audit.evidence[test].verdict != SKIPPED]
    if all(audits[name].evidence[test].data.empty for name in ran):
        # A second picture draws the data, which only the rolling model's test has.
        pictures = pictures[:1]
    panels = [partial(panel, picture=picture, name=name) for picture in pictures for name in ran]
    return [Chart(test, title, note, panels, data=_numbers(test, audits, ran))] if ran else []


def plot_audit(audit: Audit, test: str, ax: Axes | None) -> Figure:
    """A test's first picture on its own."""
    picture = _PICTURES[test][2]
    return single_figure(lambda ax: picture(ax, audit.evidence[test], audit.about), ax)


def _numbers(test: str, audits: Mapping[str, Audit], names: list[str]) -> pd.DataFrame:
    tables = {}
    for name in names:
        found = audits[name].evidence[test]
        tables[name] = pd.DataFrame({"simulated": found.null}) if found.data.empty else found.data
    return (
        pd.concat(tables, names=["settings"]).reset_index().drop(columns="level_1", errors="ignore")
    )


def _growth(ax: Axes, found: Evidence, about: About) -> None:
    lines: dict[str, dict[str, Any]] = {
        "model": {"color": BLUE, "label": "Model"},
        "rival": {"color": ORANGE, "label": "Momentum rule"},
        "linear": {"color": ORANGE, "label": "Linear model"},
        "holding": MARKET_LINE | {"label": "Holding"},
    }
    shown = {name: style for name, style in lines.items() if name in found.data}
    draw_growth(ax, found.data, about.periods_per_year, shown)
    date_axis(ax, show_offset=False)


def _weights(ax: Axes, found: Evidence, about: About) -> None:
    ax.bar(found.data.index, found.data["weight"], color=BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Periods before the one forecast", ylabel="Mean weight")
    draw_zero(ax)


def _scatter(ax: Axes, found: Evidence, about: About, rival: str) -> None:
    shown = found.data.iloc[:: math.ceil(len(found.data) / _MOST_POINTS)]
    ax.plot(shown["rival"], shown["model"], ".", color=BLUE, alpha=0.4, markersize=3)
    ax.locator_params(nbins=5)
    ax.set(xlabel=rival, ylabel="Model's forecast")


def _histogram(ax: Axes, found: Evidence, label: str, axis: str) -> None:
    counts, edges = np.histogram(found.null, bins=round(1.2 * len(found.null) ** 0.5))
    ax.stairs(counts, edges, fill=True, color=_BARS, label=label)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
    ax.set(xlabel=axis, ylabel="Cases")


def _rank(ax: Axes, found: Evidence, about: About, label: str, axis: str) -> None:
    _histogram(ax, found, label, axis)
    ax.axvline(found.figures["null_95"], label="Their 95th percentile", **MARKET_LINE)
    ax.axvline(found.statistic, color=BLUE, linewidth=2, label="Real data")


def _reversal(ax: Axes, found: Evidence, about: About) -> None:
    _histogram(ax, found, "Returns that reverse", "t-statistic of alpha")
    ax.axvline(0, label="No alpha", **MARKET_LINE)


def _by_size(ax: Axes, found: Evidence, about: About, **labels: str) -> None:
    sizes = found.data.index.to_numpy()
    # One size, which may be the kernel's infinite one, has no place on a log axis.
    x = sizes if len(sizes) > 1 else np.zeros(1)
    for (column, label), colour in zip(labels.items(), (BLUE, ORANGE), strict=True):
        ax.plot(x, found.data[column], color=colour, label=label, marker="o", markersize=2.5)
    if "trailing_mean" in found.figures:
        ax.axhline(found.figures["trailing_mean"], label="The window's mean alone", **MARKET_LINE)
    if len(sizes) > 1:
        size_axis(ax, x, about.window)
    else:
        ax.set_xticks(x, [text.model_size(sizes[0])])
    ax.set(xlabel="Features, P", ylabel="Sharpe ratio")
    draw_zero(ax)


def _linear(ax: Axes, found: Evidence, about: About) -> None:
    penalties = [text.penalty(ridge) for ridge in found.data.index]
    ax.bar(penalties, found.data["sharpe"], color=_BARS)[0].set_label("Linear ridge")
    ax.axhline(found.figures["sharpe"], color=BLUE, linewidth=2, label="Model")
    ax.set(xlabel="Shrinkage, z", ylabel="Sharpe ratio")
    draw_zero(ax)


def _lags(ax: Axes, found: Evidence, about: About) -> None:
    changes = found.data["sharpe"] - found.figures["sharpe"]
    _named_bars(ax, changes.nsmallest(_MOST_BARS), "Change in the Sharpe ratio")


def _noise(ax: Axes, found: Evidence, about: About) -> None:
    ax.plot(found.data.index, found.data["sharpe"], color=BLUE, marker="o", markersize=3)
    ax.set(xlabel="Noise, in standard deviations of a predictor", ylabel="Sharpe ratio")
    draw_zero(ax)


def _parameters(ax: Axes, found: Evidence, about: About) -> None:
    ax.plot(dates(found.data.index), found.data["parameters"], color=BLUE, label="Model")
    ax.axhline(about.window, label="Periods in the window", **MARKET_LINE)
    ax.set(ylabel="Effective parameters", ylim=(0, 1.08 * about.window))
    date_axis(ax, show_offset=False)


def _samples(ax: Axes, found: Evidence, about: About) -> None:
    _named_bars(ax, found.data["information_ratio"], "Information ratio")


def _delays(ax: Axes, found: Evidence, about: About) -> None:
    ax.bar(found.data.index, found.data["alpha_t_hac"], color=BLUE)
    ax.axhline(SIGNIFICANT_T, label="Significant", **MARKET_LINE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Periods late", ylabel="t-statistic of alpha")
    draw_zero(ax)


def _named_bars(ax: Axes, values: pd.Series, axis: str) -> None:
    names = [str(name) for name in values.index]
    names = [
        name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…" for name in names
    ]
    ax.barh(range(len(names)), values, color=BLUE)
    # A user's names are not formulas, and need more room than numbers do.
    ax.set_yticks(range(len(names)), names, parse_math=False, fontsize=7.5)
    box = ax.get_position()
    ax.set_position((box.x0 + box.width / 8, box.y0, box.width * 7 / 8, box.height))
    ax.axvline(0, color=GREY, linewidth=0.7)
    ax.locator_params("x", nbins=5)
    ax.set(xlabel=axis, ylim=(len(names) - 0.4, -0.6))


_RESCALED = "Before costs. Each line is rescaled with hindsight to 10% volatility a year."
_RANKED = "The real result stands out if it lies to the right of the dashed line."
_POINTS = "A point is a forecast. The nearer the points are to a line, the more alike the two."
_PICTURES: dict[str, tuple[str, str, Picture, *tuple[Picture, ...]]] = {
    "market": ("Cumulative excess return", _RESCALED, _growth),
    "weights": (
        "Weights on past returns",
        "Positive weights that fade with age make a momentum strategy.",
        _weights,
    ),
    "momentum": ("Cumulative excess return, beside the rule's", _RESCALED, _growth),
    "kernel": ("Against the kernel", _POINTS, partial(_scatter, rival="Kernel's forecast")),
    "reversal": (
        "Alpha when returns reverse",
        "A model that learned from the returns would lie to the right of zero.",
        _reversal,
    ),
    "shifted_predictors": (
        "Among predictors from the wrong dates",
        _RANKED,
        partial(_rank, label="Shifted predictors", axis="Information ratio"),
    ),
    "bootstrap_predictors": (
        "Among artificial predictors",
        f"{_RANKED} The real result here is fitted just as each placebo is.",
        partial(_rank, label="Artificial predictors", axis="Information ratio"),
    ),
    "noise_returns": (
        "Among returns that cannot be predicted",
        f"{_RANKED} A model can earn a Sharpe ratio on noise by following the mean return, which "
        "a larger one does more steadily.",
        partial(_rank, label="Noise", axis="Sharpe ratio"),
        partial(_by_size, real="Real data", noise="Mean on noise"),
    ),
    "intercept": (
        "Size, with and without an intercept",
        "A rise that vanishes with an intercept came from learning the mean return.",
        partial(_by_size, without="Without an intercept", with_intercept="With one"),
    ),
    "aggregation": (
        "One draw against the mean of all",
        "Either can be traded. The paper's curves show the first, and its table the second.",
        partial(_by_size, single="A single draw, on average", averaged="The mean forecast"),
    ),
    "trailing_mean": (
        "Against the moving average",
        _POINTS,
        partial(_scatter, rival="Mean return in the window"),
    ),
    "simple_model": (
        "Against linear ridge",
        "A linear model may have the higher Sharpe ratio and still not earn the model's alpha.",
        _linear,
    ),
    "publication_lag": (
        "With one predictor a period late",
        f"The largest falls first; at most {_MOST_BARS} predictors are shown.",
        _lags,
    ),
    "noisy_predictors": (
        "With noise in the predictors",
        "A steep fall means that small revisions to the data would change the result.",
        _noise,
    ),
    "effective_size": (
        "Effective parameters over time",
        "The trace of the matrix that turns a window's returns into its fitted values.",
        _parameters,
    ),
    "search": (
        "Among searches that can find only luck",
        f"{_RANKED} Forecasts are averaged over draws.",
        partial(_rank, label="Resamples without alpha", axis="Largest t-statistic of alpha"),
    ),
    "subperiods": (
        "By part of the sample",
        "A decade is short, so its ratio is noisy. Leaving out the best periods lowers any "
        "strategy's ratio.",
        _samples,
    ),
    "skipped_period": (
        "With every trade late",
        "A slow signal loses little. One that is gone after a period is costly to trade.",
        _delays,
    ),
    "linear_model": ("Cumulative excess return, beside the linear model's", _RESCALED, _growth),
    "shuffled_characteristics": (
        "Among shuffled stocks",
        _RANKED,
        partial(_rank, label="Shuffles", axis="t-statistic of alpha"),
    ),
    "without_smallest": (
        "Without the smallest stocks",
        "Small stocks cost the most to trade. Fewer stocks lower any strategy's ratio somewhat.",
        _samples,
    ),
    "factor_alpha": (
        "Beyond your factors",
        "The ratio falls if the factors earn part of the alpha.",
        _samples,
    ),
    "breadth": (
        "Without the best assets",
        "The best tenth of the assets is picked with hindsight, by their part in the alpha.",
        _samples,
    ),
}
