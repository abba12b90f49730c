"""A comparison's pictures. Names are drawn as plain text, whatever signs they hold."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeless.options.checks import one_of
from ridgeless.report.charts import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, Chart, single_figure
from ridgeless.report.plots import date_axis, draw_growth, draw_zero
from ridgeless.studies.compare.report.findings import benchmark_name
from ridgeless.studies.compare.report.tables import league

if TYPE_CHECKING:
    from ridgeless.studies.compare.result import Comparison

_MOST_ROWS = 10
_LONGEST_NAME = 32
_LINE_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, INK)
_STANDINGS = {
    "winner": ("Could be the best", BLUE),
    "leads": ("Could be the best", BLUE),
    "could be best": ("Could be the best", BLUE),
    "behind": ("Behind", ORANGE),
}


def plot(result: Comparison, kind: str, ax: Axes | None) -> Figure:
    """One of the report's panels as a figure."""
    panels = {"sharpe": _draw_sharpe, "difference": _draw_difference, "returns": _draw_returns}
    one_of("kind", kind, *panels)
    return single_figure(partial(panels[kind], result), ax)


def league_chart(result: Comparison) -> Chart:
    """The Sharpe ratios and their distances from the leader's, with intervals."""
    return Chart(
        "league",
        "Sharpe ratios after costs",
        "Lines are 95% intervals. Results that move together can be told apart even where their "
        "own intervals overlap, so judge a lead by whether its paired interval covers zero."
        + _omissions(result, _MOST_ROWS),
        [partial(_draw_sharpe, result), partial(_draw_difference, result)],
    )


def returns_chart(result: Comparison) -> Chart:
    """The leading results' returns through time."""
    returns = result.returns.set_axis([str(name) for name in result.records], axis=1)
    return Chart(
        "league_returns",
        "When the gains were made",
        "Running sums of returns after costs. Each is scaled to the same risk, so the line that "
        "ends highest has the highest Sharpe ratio." + _omissions(result, len(_LINE_COLOURS)),
        [partial(_draw_returns, result)],
        wide=True,
        data=returns.reset_index(names="time" if "time" not in returns else "time (period end)"),
    )


def _ranked(result: Comparison) -> pd.DataFrame:
    table = league(result)
    return table[table["standing"].isin(_STANDINGS)]


def _omissions(result: Comparison, most: int) -> str:
    note = f" The best {most} are shown." if len(_ranked(result)) > most else ""
    return note + (" Results that cannot be trusted are left out." if result.untrusted else "")


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def _draw_intervals(result: Comparison, column: str, ax: Axes) -> None:
    table = _ranked(result).iloc[:_MOST_ROWS]
    for place, row in enumerate(table.to_dict("records")):
        label, colour = _STANDINGS[row["standing"]]
        is_first = label not in ax.get_legend_handles_labels()[1]
        ax.hlines(-place, row[f"{column}_low"], row[f"{column}_high"], colour)
        ax.plot(row[column], -place, "o", color=colour, ms=4, label=label if is_first else None)
        ax.annotate(
            _short(row["name"]),
            (0, -place),
            (3, 3),
            xycoords=ax.get_yaxis_transform(),
            textcoords="offset points",
            fontsize=8,
            parse_math=False,
        )
    ax.axvline(0, color=GREY, linewidth=0.7, zorder=1)
    ax.set(yticks=[], ylim=(-len(table) + 0.5, 0.8))
    ax.locator_params("x", nbins=6)
    ax.spines["left"].set_visible(False)


def _draw_sharpe(result: Comparison, ax: Axes) -> None:
    _draw_intervals(result, "sharpe", ax)
    if result._benchmark_returns is not None:
        label = "Benchmark" if result.benchmark is not None else benchmark_name(result).capitalize()
        ax.axvline(result._benchmark_sharpe, color=GREY, linestyle="--", zorder=1, label=label)
    ax.set_title("Each on its own")
    ax.set_xlabel("Sharpe ratio after costs")


def _draw_difference(result: Comparison, ax: Axes) -> None:
    _draw_intervals(result, "sharpe_difference", ax)
    ax.set_title("Paired with the leader")
    ax.set_xlabel("Sharpe ratio less the leader's")


def _draw_returns(result: Comparison, ax: Axes) -> None:
    table = _ranked(result).iloc[: len(_LINE_COLOURS)]
    returns = pd.DataFrame(result._net.T, result._periods).rename(columns=str)
    lines = {
        # The rank keeps a name that starts with an underscore in the legend, and the backslash
        # keeps a pair of dollars from being read as mathematics.
        str(place): {"color": colour, "label": f"{rank}. {_short(name)}".replace("$", r"\$")}
        for rank, (place, name, colour) in enumerate(
            zip(table.index, table["name"], _LINE_COLOURS, strict=False), 1
        )
    }
    if result.benchmark is None and result._benchmark_returns is not None:
        returns["holding"] = result._benchmark_returns
        label = benchmark_name(result).capitalize()
        lines["holding"] = {"color": GREY, "linestyle": "--", "label": label}
    draw_growth(ax, returns, result._per_year, lines)
    draw_zero(ax)
    date_axis(ax)
