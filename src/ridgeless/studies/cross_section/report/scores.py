"""The report's sections on the scores: how they forecast, and what carries them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, Chart
from ridgeless.report.page import Block, Section
from ridgeless.report.plots import date_axis, dates, draw_zero
from ridgeless.report.tables import Column, Table, label, percentage
from ridgeless.studies.cross_section.report import names
from ridgeless.studies.cross_section.report.charts import decile_chart

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

_MOST_ROWS = 30
_TERMS_OF_A_KIND = 6
_COLOURS = (BLUE, ORANGE, GREEN, PURPLE)
_THREE_PLACES = partial(text.number, spec=".3f")
_FOUR_PLACES = partial(text.number, spec=".4f")
_IC = (Column("ic", "Rank IC", _THREE_PLACES), Column("ic_t", "t(IC)"))


def score_sections(result: CrossSection) -> list[Section]:
    """The sections that this result has the numbers for."""
    scores: list[Block] = []
    if result.ic is not None and result.horizons is not None:
        scores += [
            _ic_chart(result, result.ic[result.settings.span]),
            _horizon_table(result, result.horizons),
        ]
    if "decile_return" in result.history:
        scores.append(decile_chart(result))
    if result.quantiles is not None:
        scores.append(_decile_table(result.quantiles))
    if result.by_group is not None:
        scores.append(_group_table(result.by_group))
    sections = [Section("The scores", scores)] if scores else []
    if result.drivers is not None and result.curves is not None:
        blocks = [*_driver_tables(result, result.drivers), _curve_chart(result, result.curves)]
        sections.append(Section("What carries the result", blocks))
    return sections


def _ic_chart(result: CrossSection, ic: pd.Series) -> Chart:
    year = result.settings.periods_per_year
    autocorrelation = result.autocorrelation
    assert autocorrelation is not None
    series = pd.DataFrame({"ic": ic, "autocorrelation": autocorrelation[1]})

    def draw(ax: Axes, name: str, title: str) -> None:
        days = dates(series.index)
        ax.plot(days, series[name], color=GREY, linewidth=0.7, label="Each period")
        smoothed = series[name].rolling(year, min_periods=year // 2).mean()
        ax.plot(days, smoothed, color=BLUE, label="Mean of the last year")
        draw_zero(ax)
        date_axis(ax)
        ax.set_title(title)

    return Chart(
        "ic",
        "The headline's scores through time",
        "The rank correlation of the scores with the next returns, and with the scores of the "
        "period before.",
        [
            partial(draw, name="ic", title="Rank IC"),
            partial(draw, name="autocorrelation", title="Autocorrelation"),
        ],
        data=series.reset_index(),
    )


def _horizon_table(result: CrossSection, horizons: pd.DataFrame) -> Table:
    return Table(
        "horizons",
        "By horizon",
        "The rank IC is with the return compounded over this many periods, in which a "
        f"{names.holding(result)} that leaves earns nothing more. Its t-statistic allows for the "
        "overlap. The autocorrelation is with the scores of as many periods before.",
        horizons.reset_index(),
        [
            label("horizon", "Periods"),
            *_IC,
            Column("ic_ir", "Mean / deviation"),
            Column("autocorrelation", "Autocorrelation"),
        ],
    )


def _decile_table(quantiles: pd.DataFrame) -> Table:
    return Table(
        "quantiles",
        "The headline by decile",
        "Annual, equally weighted and before costs. Turnover is the share of a decile's members "
        "that were not in it a period before.",
        quantiles.reset_index(),
        [
            label("decile", "Decile"),
            percentage("expected_return", "Return", 1),
            percentage("over_market", "Over the market", 1),
            percentage("turnover", "Turnover"),
        ],
    )


def _group_table(groups: pd.DataFrame) -> Table:
    note = (
        "The rank IC is within the group. Weights are the headline's means, and the contributions "
        "add up to its annual return before costs."
    )
    if len(groups) > _MOST_ROWS:
        note += f" These are the {_MOST_ROWS} largest of {len(groups):,} groups."
        groups = groups.nlargest(_MOST_ROWS, "stocks")
    return Table(
        "by_group",
        "By group",
        note,
        groups.reset_index(),
        [
            label("group", "Group"),
            Column("stocks", "Stocks", partial(text.number, spec=",.0f")),
            *_IC,
            percentage("net_weight", "Net weight", 1),
            percentage("gross_weight", "Gross weight", 1),
            percentage("contribution", "Contribution", 1),
        ],
    )


def _driver_tables(result: CrossSection, drivers: pd.DataFrame) -> list[Block]:
    assert result.attribution is not None
    explained = text.percent(float(result.attribution["explained"]))
    totals = drivers.groupby("kind")["ic"].sum()
    lines, curves, pairs, rest = (
        _FOUR_PLACES(totals.get(kind, 0.0)) for kind in ("line", "curve", "pair", "rest")
    )
    summary = (
        "One regression over all the tested periods describes the headline's ranked scores by a "
        "line and a curve in each characteristic, and by the products of a few pairs. It explains "
        f"{explained} of their variance. Of the rank IC, lines carry {lines}, curves {curves} and "
        f"pairs {pairs}. The rest, {rest}, comes from other shapes, from earlier values of the "
        "characteristics, and from changes in the model through time."
    )
    table = Table(
        "drivers",
        "The lines, curves and pairs with the largest parts of the rank IC",
        "They describe the past, and are no test. Characteristics that move together share a part.",
        drivers[drivers["kind"] != "rest"].groupby("kind").head(_TERMS_OF_A_KIND),
        [label("term", "Term"), label("kind", "Kind"), Column("ic", "Part of IC", _FOUR_PLACES)],
    )
    return [summary, table]


def _curve_chart(result: CrossSection, curves: pd.DataFrame) -> Chart:
    attribution = result.attribution
    assert attribution is not None
    parts = (attribution["line_ic"] + attribution["curve_ic"]).to_numpy()
    shown = curves.iloc[:, (-parts).argsort(kind="stable")[: len(_COLOURS)]]

    def draw(ax: Axes) -> None:
        for (name, curve), colour in zip(shown.items(), _COLOURS, strict=False):
            # Matplotlib reads dollar signs as mathematics, and hides a label after an underscore.
            ax.plot(curve, color=colour, label=" " + str(name).replace("$", r"\$"))
        draw_zero(ax)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlabel="Rank of the characteristic", ylabel="Score, in standard deviations")
        ax.set_title("Curves")

    return Chart(
        "curves",
        "How the score bends with the leading characteristics",
        "Each is the characteristic's line and curve together, with the others held still.",
        [draw],
        data=curves.reset_index(names="rank of the characteristic"),
    )
