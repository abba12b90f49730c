"""The kinds of plot that reports share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, SymmetricalLogLocator

from ridgeless.report import text
from ridgeless.report.charts import GREY, INK
from ridgeless.stats.monte_carlo import monte_carlo_error

MARKET_LINE: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1.0}
_MOST_NAMED_RIDGES = 9
_SINGLE_POINT: dict[str, Any] = {"marker": "o", "linestyle": "None", "mfc": "none", "mew": 1.6}

# These explode where the model has as many features as the window has rows.
_POSITIVE_AND_SPIKY = ("beta_norm_sq", "volatility", "max_loss")
_R_SQUARED = ("r2", "r2_paper")
_LINEAR_R_SQUARED = 0.01


def ridge_colours(ridges: Sequence[float]) -> dict[float, Any]:
    """From light for the least shrinkage to dark for the most."""
    shades = np.linspace(0.0, 0.88, len(ridges))[::-1]
    return {ridge: colormaps["viridis"](shade) for ridge, shade in zip(ridges, shades, strict=True)}


def draw_curves(ax: Axes, per_draw: xr.DataArray, window: int, per_row: bool = False) -> None:
    """A statistic (size, ridge, draw) averaged over draws against size, with a line per ridge.

    The largest ridge has a band of two Monte Carlo errors. `per_row` divides size by the window.
    """
    per_draw = per_draw.where(np.isfinite(per_draw))
    means, sizes = per_draw.mean("draw"), per_draw["size"].to_numpy()
    # One size, which may be the kernel's infinite one, has no place on a log axis.
    x = sizes / (window if per_row else 1) if len(sizes) > 1 else np.zeros(1)
    colours = ridge_colours(per_draw["ridge"].values.tolist())
    marks = _SINGLE_POINT if len(x) == 1 else {}
    named = text.spread(len(colours), _MOST_NAMED_RIDGES)
    for place, (ridge, colour) in enumerate(colours.items()):
        name = f"z = {text.penalty(ridge)}" if place in named else None
        ax.plot(x, means.sel(ridge=ridge), color=colour, label=name, **marks)
    _statistic_axis(ax, str(per_draw.name), means.to_numpy())
    if len(x) == 1:
        ax.set_xticks(x, [text.model_size(sizes[0])])
        ax.set_xlabel("Features, P")
    else:
        mean, error = means.isel(ridge=-1), monte_carlo_error(per_draw.isel(ridge=-1))
        low, high = mean - 2 * error, mean + 2 * error
        if ax.get_yscale() == "log":
            low = mean**2 / high  # as far below as above, and never negative
        ax.fill_between(x, low, high, color=colours[max(colours)], alpha=0.15, linewidth=0)
        size_axis(ax, x, 1 if per_row else window)
        ax.set_xlabel("Complexity, c = P / T" if per_row else "Features, P")


def draw_growth(
    ax: Axes, returns: pd.DataFrame, periods_per_year: float, lines: Mapping[str, dict[str, Any]]
) -> None:
    """Running sums of the columns named in `lines`, each rescaled to 10% annual volatility."""
    for column, style in lines.items():
        volatility = returns[column].std() * periods_per_year**0.5
        if volatility > 0:
            ax.plot(dates(returns.index), returns[column].cumsum() * 0.1 / volatility, **style)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: text.number(100 * y, ",.4g") + "%"))
    ax.margins(x=0)
    ax.set_title("Cumulative excess return at 10% volatility")


def draw_zero(ax: Axes) -> None:
    """A horizontal rule at zero."""
    ax.axhline(0, color=GREY, linewidth=0.7, zorder=1)


def dates(labels: pd.Index) -> pd.DatetimeIndex:
    """A study's time labels as dates that Matplotlib can place."""
    return labels.to_timestamp() if isinstance(labels, pd.PeriodIndex) else labels.tz_localize(None)


def date_axis(ax: Axes, show_offset: bool = True) -> None:
    """Few enough dates to fit under a narrow panel."""
    ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=show_offset))


def size_axis(ax: Axes, x: np.ndarray, interpolation: float) -> None:
    """A log axis for these model sizes, with a dotted line at the interpolation point."""
    ax.set_xscale("log")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(FuncFormatter(_short_number))
    if x[-1] < 100 * x[0]:
        ax.set_xticks(x[:: -(-len(x) // 6)])
    if x[0] < interpolation < x[-1]:
        ax.axvline(interpolation, color=GREY, linestyle=":", linewidth=0.9, zorder=1)


def log_y_axis(ax: Axes) -> None:
    """A log scale with plain numbers. Typesetting powers of ten takes longer than a chart."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    multiples = (1,) if high > 100 * low else (1, 2, 5)
    ax.yaxis.set_major_locator(LogLocator(subs=multiples, numticks=7))
    ax.yaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(FuncFormatter(_short_number))


def _statistic_axis(ax: Axes, statistic: str, values: np.ndarray) -> None:
    values = values[np.isfinite(values)]
    if not len(values):
        ax.text(0.5, 0.5, "Undefined on these data", ha="center", transform=ax.transAxes)
    elif statistic in _R_SQUARED:
        if values.min() < -10 * _LINEAR_R_SQUARED:
            ax.set_yscale("symlog", linthresh=_LINEAR_R_SQUARED)
            ax.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=_LINEAR_R_SQUARED))
            ax.yaxis.set_minor_locator(NullLocator())
            ax.set_ylim(2 * values.min(), 1.2 * max(values.max(), _LINEAR_R_SQUARED))
        ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _short_number(100 * y) + "%"))
    elif statistic in _POSITIVE_AND_SPIKY and 0 < 100 * values.min() < values.max():
        log_y_axis(ax)


def _short_number(value: float, _place: int | None = None) -> str:
    return text.number(value, ",.6g" if 100 <= abs(value) < 1e6 else ".3g").replace("e−0", "e−")
