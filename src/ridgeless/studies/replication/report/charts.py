"""Figures 7 to 11, and the strategy's growth."""

from __future__ import annotations

from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ridgeless.data.public.recessions import nber_recessions
from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, SHADE, Chart
from ridgeless.report.plots import MARKET_LINE, dates, draw_curves, draw_growth, draw_zero
from ridgeless.studies.replication import claims, published
from ridgeless.studies.replication.performance import strategy_returns
from ridgeless.studies.replication.report import names

if TYPE_CHECKING:
    from ridgeless.studies.replication.result import Replication

_PUBLISHED_POINT: dict[str, Any] = {
    "linestyle": "None",
    "marker": "o",
    "markersize": 4.5,
    "markerfacecolor": "none",
    "color": ORANGE,
    "label": "Published",
}
_FIT = ("r2_paper", "beta_norm_sq", "expected_return", "volatility")
_TIMING = ("sharpe", "alpha", "information_ratio", "alpha_t")
_LONGER = ("information_ratio", "alpha_t")


def curves(result: Replication) -> list[Chart]:
    """Figures 7 and 8 for the shortest window, and Figure 9 for any others."""
    shortest, *longer = result.windows
    contents = {
        7: (f"Fit and risk against complexity, T = {shortest}", [shortest], _FIT),
        8: (f"Market timing against complexity, T = {shortest}", [shortest], _TIMING),
        9: ("Longer training windows", longer, _LONGER),
    }
    return [
        Chart(
            f"figure{figure}",
            f"Figure {figure}. {title}",
            _curves_note(result, windows, figure),
            [
                partial(draw_curve, result=result, window=window, statistic=statistic)
                for window in windows
                for statistic in statistics
            ],
            data=result.curves[result.curves["window"].isin(windows)].filter(
                regex=f"^(window|size|complexity|ridge|({'|'.join(statistics)})(_error)?)$"
            ),
        )
        for figure, (title, windows, statistics) in contents.items()
        if windows
    ]


def draw_curve(ax: Axes, result: Replication, window: int, statistic: str) -> None:
    """One panel of Figures 7 to 9, with the published points on it."""
    study = result.complex[window]
    draw_curves(ax, study.metrics[statistic], window, per_row=True)
    if statistic == "sharpe":
        ax.axhline(float(study.market["sharpe"]), label=names.MODELS["market"], **MARKET_LINE)
    points = result.curve_points
    points = points[(points["window"] == window) & (points["statistic"] == statistic)]
    if len(points):
        ax.plot(points["size"] / window, points["published_value"], **_PUBLISHED_POINT)
    suffix = "" if window == result.windows[0] else f", T = {window}"
    ax.set_title(text.STATISTIC_NAMES[statistic] + suffix)


def positions(result: Replication) -> Chart:
    """Figure 10."""
    table = pd.DataFrame({f"window_{w}": series for w, series in result.positions.items()})
    return Chart(
        "figure10",
        "Figure 10. Positions and recessions",
        "The complex model's position in the scaled market, averaged over the last six months. "
        "Shading runs from each NBER peak to its trough.",
        [partial(_draw_positions, result=result)],
        wide=True,
        data=table.reset_index(names="month"),
    )


def importance(result: Replication) -> Chart:
    """Figure 11."""
    assert result.undropped is not None
    draws = text.counted(result.undropped.settings.draws, "draw")
    panel = partial(_draw_losses, table=result.importance)
    return Chart(
        "figure11",
        f"Figure 11. Predictor importance, T = {published.IMPORTANCE_WINDOW}",
        f"The complex model with every predictor, less the model without one, on {draws}. Both "
        "use the same random weights, so that much of a draw's luck cancels. Whiskers are two "
        "Monte Carlo errors, where there are two draws or more.",
        [
            partial(panel, column="r2_lost", unit=100, title="R² lost, percentage points"),
            partial(panel, column="sharpe_lost", unit=1, title="Sharpe ratio lost"),
        ],
    )


def growth(result: Replication) -> Chart:
    """Cumulative returns of the strategies in the shortest window."""
    shortest = result.windows[0]
    returns = strategy_returns(result.complex[shortest], result.linear[shortest])
    styles: dict[str, dict[str, Any]] = {
        "complex": {"color": BLUE},
        "floored": {"color": GREEN},
        "market": MARKET_LINE,
        "buy_and_hold": {"color": GREY, "linewidth": 1.0},
    }
    lines = {key: style | {"label": names.STRATEGIES[key]} for key, style in styles.items()}
    periods = published.MONTHS_A_YEAR
    return Chart(
        "growth",
        f"Over time, T = {shortest}",
        "Running sums of monthly returns. Each line is rescaled with hindsight to the same "
        "volatility, so the lines end in the order of their Sharpe ratios.",
        [partial(draw_growth, returns=returns, periods_per_year=periods, lines=lines)],
        wide=True,
        data=returns.reset_index(names="month"),
    )


def _curves_note(result: Replication, windows: list[int], figure: int) -> str:
    draws = text.listed(
        f"{text.counted(result.complex[w].settings.draws, 'draw')} at T = {w}" for w in windows
    )
    notes = [f"Each statistic is averaged over {draws}, with a line per shrinkage z."]
    if all(result.complex[window].settings.draws > 1 for window in windows):
        notes.append("The band is two Monte Carlo errors either side of the largest z.")
    if figure == 7:
        notes.append(
            "Complexity is on a log axis, where the paper breaks a linear one. At the dotted line "
            "the model has as many features as months, and first fits its window exactly. Scales "
            "that span orders of magnitude are logarithmic too. Returns are annualised."
        )
    paper_windows = published.WINDOWS[1:] if figure == 9 else published.WINDOWS[:1]
    if tuple(windows) != paper_windows:
        notes.append(f"The paper draws this figure for T = {text.listed(paper_windows)}.")
    return " ".join(notes)


def _draw_positions(ax: Axes, result: Replication) -> None:
    colours = cycle((BLUE, ORANGE, GREEN, PURPLE, GREY))
    for (window, position), colour in zip(result.positions.items(), colours, strict=False):
        mean = claims.smoothed(position)
        ax.plot(dates(mean.index), mean, color=colour, linewidth=1.0, label=f"T = {window}")
    ax.margins(x=0)
    ax.set_xlim(ax.get_xlim())
    for peak, trough in nber_recessions()[["peak", "trough"]].itertuples(index=False):
        shading = ax.axvspan(peak.start_time, trough.start_time, color=SHADE, lw=0, zorder=0)
    shading.set_label("Recession")
    draw_zero(ax)
    ax.grid(axis="x", visible=False)
    ax.set_title("Six-month mean position")


def _draw_losses(ax: Axes, table: pd.DataFrame, column: str, unit: float, title: str) -> None:
    places = np.arange(len(table))
    errors = 2 * unit * table[f"{column}_error"].fillna(0)
    ax.barh(
        places, unit * table[column], xerr=errors, color="#8fb0e0", error_kw={"elinewidth": 0.8}
    )
    ax.plot(unit * table[f"published_{column}"], places, **_PUBLISHED_POINT)
    ax.set_yticks(places, table["predictor"])
    ax.set_ylim(len(table) - 0.4, -0.6)
    ax.axvline(0, color=GREY, linewidth=0.7)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="y", visible=False)
    ax.set_title(title)
