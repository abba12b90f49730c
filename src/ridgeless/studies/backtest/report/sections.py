"""The charts, tables and facts that every backtest's report has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ridgeless.errors import OptionError
from ridgeless.report import text
from ridgeless.report.charts import BLUE, INK, Chart, single_figure
from ridgeless.report.page import Facts, Section
from ridgeless.report.plots import MARKET_LINE, draw_curves, draw_growth
from ridgeless.report.tables import ALPHA_COLUMNS, SHARPE, Column, Table, percentage

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study

_MOST_LISTED = 25
_MOST_MAP_ROWS = 10
_CELL_INCHES = 0.38  # The room that a cell's number needs.
_CELL_TEXT: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 7}
_ON_WHITE = {"color": INK, "bbox": {"facecolor": "white", "linewidth": 0, "pad": 0.8}, "zorder": 4}
_STATISTIC_COLUMNS = (SHARPE, *ALPHA_COLUMNS, percentage("r2", "R²", 1), Column("skew", "Skew"))


def plot_study(study: Study, statistic: str = "sharpe", ax: Axes | None = None) -> Figure:
    """Draw a statistic, averaged over draws and assets, against size, with a line per ridge."""
    return single_figure(partial(draw_statistic, study=study, statistic=statistic), ax)


def size_section(study: Study) -> Section:
    """The curves, the map of every cell, and the table by size."""
    statistics = ("sharpe", "information_ratio", "expected_return", "r2")
    curves = Chart(
        "complexity",
        "Performance against model size",
        curves_note(study),
        [partial(draw_statistic, study=study, statistic=name) for name in statistics],
    )
    sharpe = _sharpe_by_cell(study)
    note = "Of the forecast averaged over draws, before costs. The frame marks the headline."
    if sharpe.size > 1 and sharpe.notna().any(axis=None):
        ridge, size = sharpe.stack().idxmax()
        note += (
            f" The best cell in hindsight has {text.number(sharpe.loc[ridge, size])}, at size "
            f"{text.model_size(size)} and z = {text.penalty(ridge)}; nobody could have known it."
        )
    cells = study.ensemble.to_dataframe().reset_index()
    panels = [partial(draw_map, study=study)]
    grid = Chart("map", "Every size and shrinkage", note, panels, wide=True, data=cells)
    return Section("Size and shrinkage", [curves, grid, size_table(study)])


def headline_section(study: Study) -> Section:
    """The headline in scaled units, for a study that cannot be traded."""
    return Section("The headline model", [_headline_table(study), _growth_chart(study)])


def draw_map(ax: Axes, study: Study) -> None:
    """The Sharpe ratio of each size and ridge: blue above zero and red below."""
    sharpe = _sharpe_by_cell(study)
    values = sharpe.to_numpy()
    rows, columns = values.shape
    reach = np.abs(values[np.isfinite(values)]).max(initial=0.1)
    ax.pcolormesh(
        np.arange(columns + 1), np.arange(rows + 1), values, cmap="RdBu", vmin=-reach, vmax=reach
    )
    across = min(int(ax.bbox.width / ax.figure.dpi / _CELL_INCHES), _MOST_LISTED)
    labelled_columns = text.spread(columns, max(across, 2))
    labelled_rows = text.spread(rows, _MOST_MAP_ROWS)
    # Where only some columns are labelled, a number is wider than its cell and needs a backing.
    is_crowded = columns > across
    for column, row in product(labelled_columns, labelled_rows):
        value = values[row, column]
        colour = "white" if abs(value) > 0.6 * reach else INK
        style = _CELL_TEXT | (_ON_WHITE if is_crowded else {"color": colour})
        ax.text(column + 0.5, row + 0.5, text.number(value), **style)
    ax.add_patch(Rectangle((columns - 1, rows - 1), 1, 1, fill=False, ec=INK, lw=2, clip_on=False))
    sizes = [text.model_size(size) for size in sharpe.columns[labelled_columns]]
    ax.set_xticks(np.add(labelled_columns, 0.5), sizes, fontsize=7.5)
    penalties = [text.penalty(ridge) for ridge in sharpe.index[labelled_rows]]
    ax.set_yticks(np.add(labelled_rows, 0.5), penalties)
    ax.grid(False)
    ax.set(xlabel="Features, P", ylabel="Shrinkage, z")
    ax.set_title("Sharpe ratio")


def _sharpe_by_cell(study: Study) -> pd.DataFrame:
    return study.ensemble["sharpe"].to_pandas().T


def draw_statistic(ax: Axes, study: Study, statistic: str, title: str | None = None) -> None:
    """One panel of curves, without a legend."""
    if statistic not in study.metrics.data_vars and statistic not in study.ensemble.data_vars:
        known = ", ".join(map(str, study.ensemble.data_vars))
        raise OptionError(f"There is no statistic named {statistic!r}. Choose one of: {known}.")
    title = title or text.STATISTIC_NAMES[statistic]
    if statistic in study.metrics:
        per_draw = study.metrics[statistic]
    else:
        per_draw = study.ensemble[statistic].expand_dims("draw")
    if "asset" in per_draw.dims:
        per_draw = per_draw.mean("asset")
        title += ", mean of assets"
    draw_curves(ax, per_draw, study.settings.window)
    held = float(study.market["sharpe"].mean())
    if statistic == "sharpe" and np.isfinite(held):
        ax.axhline(held, label="Holding", **MARKET_LINE)
    ax.set_title(title)


def curves_note(study: Study) -> str:
    """The caption for panels of `draw_statistic`."""
    settings = study.settings
    notes = ["A colour per shrinkage z. Returns and their ratios are annualised."]
    if settings.draws > 1:
        notes.append(f"Each statistic is averaged over {settings.draws:,} draws.")
        if len(settings.sizes) > 1:
            notes.append("The band is two Monte Carlo errors either side of the largest z.")
    if settings.sizes[0] < settings.window < settings.sizes[-1]:
        window = "first window" if settings.expanding else "window"
        notes.append(f"The dotted line marks P = {settings.window}, the length of the {window}.")
    return " ".join(notes)


def span(study: Study) -> str:
    """How many forecasts there are, and of which periods."""
    time = study.forecasts.indexes["time"]
    forecasts = text.counted(len(time), f"{study.settings.frequency} forecast")
    return f"{forecasts}, {text.date(time[0])} to {text.date(time[-1])}"


def settings_facts(study: Study) -> Facts:
    """Everything needed to run the backtest again."""
    settings = study.settings
    provenance = study.provenance
    switches = ("scale_returns", "scale_predictors", "scale_features", "intercept")
    window = text.counted(settings.window, f"{settings.frequency} period")
    if settings.expanding:
        window += " at first, then expanding"
    facts = {
        "Predictors": ", ".join(settings.predictors),
        "Features": settings.features,
        "Gamma": text.gammas(settings.gamma),
        "Window": window,
        "Timing": f"horizon={settings.horizon}, execution_lag={settings.execution_lag}",
        "Sizes": _abridged([text.model_size(size) for size in settings.sizes]),
        "Ridge": _abridged([text.penalty(ridge) for ridge in settings.ridge]),
        "Draws": f"{settings.draws:,}, from seed {settings.seed}",
        "Switches": ", ".join(f"{name}={getattr(settings, name)}" for name in switches),
        "Volatility floor": f"{settings.volatility_floor:g}" if settings.scale_returns else "",
        "Device": provenance.device,
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
    }
    return Facts({name: value for name, value in facts.items() if value})


def _abridged(values: Sequence[str]) -> str:
    if len(values) <= _MOST_LISTED:
        return "; ".join(values)
    return f"{len(values):,} values from {values[0]} to {values[-1]}"


def size_table(study: Study) -> Table:
    """The statistics of each size, at the largest ridge."""
    cells = study.ensemble.isel(ridge=-1, drop=True)
    cells["single"] = study.metrics["sharpe"].isel(ridge=-1, drop=True).mean("draw")
    note = (
        "A single draw's mean Sharpe ratio, as in the curves; then statistics of the forecast "
        "averaged over draws. All are before costs, and R² is against zero."
    )
    sizes = cells.sizes["size"]
    shown = text.spread(sizes, _MOST_LISTED)
    if len(shown) < sizes:
        note += f" {len(shown)} of the {sizes:,} sizes are shown."
    return Table(
        "sizes",
        f"By size, at z = {text.penalty(study.settings.ridge[-1])}",
        note,
        cells.isel(size=shown).to_dataframe().reset_index(),
        [
            Column("size", "Features", text.model_size),
            replace(SHARPE, key="single", heading="One draw's Sharpe"),
            *_STATISTIC_COLUMNS,
        ],
    )


def _headline_table(study: Study) -> Table:
    cells = study.headline.assign(held=study.market["sharpe"])
    data = pd.DataFrame({name: np.atleast_1d(values) for name, values in cells.items()})
    columns = [replace(SHARPE, key="held", heading="Sharpe of holding"), *_STATISTIC_COLUMNS]
    return Table(
        "headline",
        "The largest model with the most shrinkage",
        "The headline is always this cell, whichever does best. The position is the forecast, "
        "and alpha is measured against holding the asset.",
        data,
        columns,
    )


def _growth_chart(study: Study) -> Chart:
    gains = {
        "model": study.forecasts.isel(size=-1, ridge=-1) * study.returns,
        "held": study.returns,
    }
    note = "Before costs. Each line is rescaled with hindsight to the same volatility."
    lines = {
        "model": {"color": BLUE, "label": "Headline model"},
        "held": MARKET_LINE | {"label": "Holding"},
    }
    table = pd.DataFrame({name: series.to_series() for name, series in gains.items()})
    non_overlapping = table.iloc[:: study.settings.horizon]
    panel = partial(
        draw_growth,
        returns=non_overlapping,
        periods_per_year=study.settings.periods_per_year / study.settings.horizon,
        lines=lines,
    )
    return Chart("growth", "Over time", note, [panel], wide=True)
