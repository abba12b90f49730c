"""The plot and the report of any backtest."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeless.errors import InputError
from ridgeless.report import text
from ridgeless.report.charts import BLUE, Chart, Sheet, house_style
from ridgeless.report.page import Facts, Page, Section, write_html
from ridgeless.report.plots import MARKET_LINE, draw_curves, draw_growth
from ridgeless.report.study_findings import study_findings
from ridgeless.report.tables import ALPHA_COLUMNS, SHARPE, Column, Table, label, percentage
from ridgeless.studies.result import Study

_MOST_LISTED = 25
_STATISTIC_COLUMNS = (SHARPE, *ALPHA_COLUMNS, percentage("r2", "R²", 1), Column("skew", "Skew"))


def plot_study(study: Study, statistic: str = "sharpe", ax: Axes | None = None) -> Figure:
    """Draw a statistic, averaged over draws and assets, against size, with a line per ridge.

    Given axes, draws on them in the caller's style; otherwise makes a figure outside pyplot.
    """
    if ax is None:
        with house_style():
            sheet = Sheet((7, 4), layout="constrained")
            return plot_study(study, statistic, sheet.add_subplot())
    draw_statistic(ax, study, statistic)
    ax.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    figure = ax.figure
    while not isinstance(figure, Figure):
        figure = figure.figure
    return figure


def write_study_report(study: Study, path: str | os.PathLike[str]) -> Path:
    """Write a self-contained HTML report, and return its path."""
    statistics = ("sharpe", "information_ratio", "expected_return", "r2")
    curves = Chart(
        "complexity",
        "Performance against model size",
        curves_note(study),
        [partial(draw_statistic, study=study, statistic=name) for name in statistics],
    )
    sections = [
        Section("Size and shrinkage", [curves, _size_table(study)]),
        Section("The headline model", [_headline_table(study), _growth_chart(study)]),
        Section("Settings", [settings_facts(study)]),
    ]
    page = Page("Out-of-sample backtest", span(study), study_findings(study), sections)
    return write_html(page, path)


def draw_statistic(ax: Axes, study: Study, statistic: str, title: str | None = None) -> None:
    """One panel of curves, without a legend."""
    if statistic not in study.metrics.data_vars and statistic not in study.ensemble.data_vars:
        known = ", ".join(map(str, study.ensemble.data_vars))
        raise InputError(f"There is no statistic named {statistic!r}. Choose one of: {known}.")
    title = title or text.STATISTIC_NAMES[statistic]
    if statistic in study.metrics:
        per_draw = study.metrics[statistic]
    else:
        per_draw = study.ensemble[statistic].expand_dims("draw")
    if "asset" in per_draw.dims:
        per_draw, title = per_draw.mean("asset"), f"{title}, mean of assets"
    draw_curves(ax, per_draw, study.settings.window)
    if statistic == "sharpe" and np.isfinite(held := float(study.market["sharpe"].mean())):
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
        notes.append(f"The dotted line marks P = {settings.window}, the length of the window.")
    return " ".join(notes)


def span(study: Study) -> str:
    """How many forecasts there are, and of which periods."""
    time = study.forecasts.indexes["time"]
    forecasts = text.counted(len(time), f"{study.settings.frequency} forecast")
    return f"{forecasts}, {text.date(time[0])} to {text.date(time[-1])}"


def settings_facts(study: Study) -> Facts:
    """Everything needed to run the backtest again."""
    settings, provenance = study.settings, study.provenance
    switches = ("scale_returns", "scale_predictors", "scale_features", "intercept")
    gammas = np.atleast_1d(settings.gamma or [])
    facts = {
        "Predictors": ", ".join(settings.predictors),
        "Features": settings.features,
        "Gamma": "; ".join(f"{gamma:.6g}" for gamma in gammas),
        "Window": text.counted(settings.window, f"{settings.frequency} period"),
        "Sizes": _abridged([text.model_size(size) for size in settings.sizes]),
        "Ridge": _abridged([text.penalty(ridge) for ridge in settings.ridge]),
        "Draws": f"{settings.draws:,}, from seed {settings.seed}",
        "Switches": ", ".join(f"{name}={getattr(settings, name)}" for name in switches),
        "Device": provenance.device,
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
    }
    return Facts({name: value for name, value in facts.items() if value})


def _abridged(values: Sequence[str]) -> str:
    if len(values) <= _MOST_LISTED:
        return "; ".join(values)
    return f"{len(values):,} values from {values[0]} to {values[-1]}"


def _size_table(study: Study) -> Table:
    cells = study.ensemble.isel(ridge=-1, drop=True)
    note = "Statistics of the forecast averaged over draws, before costs; R² is against zero."
    if "asset" in cells.dims:
        cells, note = cells.mean("asset"), f"{note} Means over assets."
    sizes = cells.sizes["size"]
    shown = text.spread(sizes, _MOST_LISTED)
    return Table(
        "sizes",
        f"By size, at z = {text.penalty(study.settings.ridge[-1])}",
        note + (f" {len(shown)} of the {sizes:,} sizes are shown." if len(shown) < sizes else ""),
        cells.isel(size=shown).to_dataframe().reset_index(),
        [Column("size", "Features", text.model_size), *_STATISTIC_COLUMNS],
    )


def _headline_table(study: Study) -> Table:
    cells = study.headline.assign(held=study.market["sharpe"])
    several = "asset" in cells.dims
    names = [str(name) for name in cells.indexes["asset"]] if several else [""]
    data = pd.DataFrame({name: np.atleast_1d(values) for name, values in cells.items()})
    columns = [replace(SHARPE, key="held", heading="Sharpe of holding"), *_STATISTIC_COLUMNS]
    return Table(
        "headline",
        "The largest model with the most shrinkage",
        "The headline is always this cell, whichever does best. The position is the forecast, "
        "and alpha is measured against holding the asset.",
        data.assign(asset=names),
        [label("asset", "Asset"), *columns] if several else columns,
    )


def _growth_chart(study: Study) -> Chart:
    gains = {
        "model": study.forecasts.isel(size=-1, ridge=-1) * study.returns,
        "held": study.returns,
    }
    note = "Before costs. Each line is rescaled with hindsight to the same volatility."
    if "asset" in study.returns.dims:
        gains = {name: series.mean("asset") for name, series in gains.items()}
        note += " Both are means over assets."
    lines = {
        "model": {"color": BLUE, "label": "Headline model"},
        "held": MARKET_LINE | {"label": "Holding"},
    }
    panel = partial(
        draw_growth,
        returns=pd.DataFrame({name: series.to_series() for name, series in gains.items()}),
        periods_per_year=study.settings.periods_per_year,
        lines=lines,
    )
    return Chart("growth", "Over time", note, [panel], wide=True)
