"""The replication's tables."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.tables import (
    ALPHA_COLUMNS,
    SHARPE,
    Column,
    Table,
    blank_if_missing,
    label,
    percentage,
)
from ridgeless.studies.replication import published
from ridgeless.studies.replication.report import names

if TYPE_CHECKING:
    from ridgeless.studies.replication.result import Replication

_WINDOW = label("window", "T")
_P_VALUE = Column("p_value", "p", text.p_value)
_TENTHS = partial(text.number, spec=",.1f")
_THOUSANDTHS = partial(text.number, spec=".3f")
_BASIS_POINTS = partial(text.percent, digits=2)


def table_one(result: Replication) -> Table:
    """Table I, with the published row under each of ours."""
    tenths, hundredths = blank_if_missing(_TENTHS), blank_if_missing(text.number)
    return Table(
        "table1",
        "Table I. Linear and complex models",
        "T is the training window in months and z the shrinkage; z = 0 is the exact ridgeless fit. "
        "R² is one minus the ratio of error variance to return variance, which forgives bias. IR "
        "is the information ratio against the scaled market, or against the linear model with z = "
        "1,000. Each t belongs to the column before it and is plain OLS. Ratios are annualised; "
        "the largest loss is in monthly standard deviations of the market. The paper has no "
        "market row.",
        result.table,
        [
            _WINDOW,
            label("model", "Model", names.MODELS),
            Column("ridge", "z", blank_if_missing(text.penalty)),
            Column("r2_paper", "R²", blank_if_missing(_r_squared)),
            SHARPE,
            Column("sharpe_t", "t", tenths),
            Column("information_ratio", "IR v market", hundredths),
            Column("alpha_t", "t", tenths),
            Column("information_ratio_vs_linear", "IR v linear", hundredths),
            Column("alpha_t_vs_linear", "t", tenths),
            Column("max_loss", "Max loss", tenths),
            Column("skew", "Skew", tenths),
        ],
        published_rows=True,
        group="window",
    )


def monte_carlo(result: Replication) -> Table:
    """How much Table I's complex rows would move with another seed."""
    rows = result.table[result.table["model"] == "complex"]
    return Table(
        "table1_errors",
        "Monte Carlo standard errors of the complex rows",
        "How far another seed would typically move each figure: the standard deviation of the "
        "statistic across single draws, over the square root of their number. To first order that "
        "is the error of the averaged forecast's statistic. It is rough with few draws and "
        "undefined with one, and it is not the sampling error of the returns, which the "
        "t-statistics measure.",
        rows.filter(regex="^(window|draws)$|_error$"),
        [
            _WINDOW,
            Column("draws", "Draws", "{:,}".format),
            Column("r2_paper_error", "R²", partial(text.percent, digits=3)),
            Column("sharpe_error", "Sharpe", partial(text.number, spec=".4f")),
            Column("information_ratio_error", "IR v market", partial(text.number, spec=".4f")),
            Column("alpha_t_error", "t(alpha)", _THOUSANDTHS),
        ],
    )


def curve_points(result: Replication) -> Table:
    """The curves at the points read from the paper's plots, a column per ridge."""
    keys = ["window", "size", "statistic"]
    points = result.curve_points
    ridges = {ridge: f"z_{ridge:g}" for ridge in points["ridge"].unique()}
    parts = {"value": "{}", "published_value": "published_{}", "value_error": "{}_error"}
    wide = points.pivot_table(list(parts), keys, "ridge", sort=False, observed=True)
    wide.columns = [parts[part].format(ridges[ridge]) for part, ridge in wide.columns]
    return Table(
        "curve_points",
        "The curves beside the paper's",
        "Published values are read from the paper's plots. Ours are interpolated in log size where "
        "P is not on the grid. Return and volatility are annualised, in scaled units.",
        wide.reindex(
            columns=[f.format(z) for z in ridges.values() for f in parts.values()]
        ).reset_index(),
        [
            _WINDOW,
            Column("size", "P", text.model_size),
            label("statistic", "Statistic", text.STATISTIC_NAMES),
            *(Column(key, f"z = {text.penalty(z)}", _THOUSANDTHS) for z, key in ridges.items()),
        ],
        published_rows=True,
        group="window",
    )


def strategies(result: Replication) -> Table:
    """The model beside holding, floored, and mixed."""
    return Table(
        "strategies",
        "Timing beside holding",
        "Buy and hold is the market's plain excess return. Every other row trades the scaled "
        "market, which is the benchmark for alpha and is itself a strategy that cuts exposure "
        "after volatile years. Never short floors the position at zero, in the manner of Campbell "
        "and Thompson (2008). The mix gives its two parts equal volatility, measured on the whole "
        "sample.",
        result.strategies,
        [_WINDOW, label("strategy", "Strategy", names.STRATEGIES), SHARPE, *ALPHA_COLUMNS],
        published_rows=True,
        group="window",
    )


def short_positions(result: Replication) -> Table:
    """Whether the model is long-only at heart."""
    return Table(
        "short_positions",
        "Is it long-only at heart?",
        "The paper describes short positions as rare and small. Exposure is the sum of absolute "
        "monthly positions. The trailing mean of the market's last T returns is a forecast with no "
        "predictors. The p-value is the share of all circular shifts of the short months that "
        "catch at least as many falls.",
        result.short_positions,
        [
            _WINDOW,
            label("forecast", "Forecast", names.FORECASTS),
            percentage("short_months", "Months short"),
            percentage("short_exposure", "Exposure that is short"),
            percentage("fell_when_short", "Market fell, when short"),
            percentage("base_rate", "Market fell, all months"),
            _P_VALUE,
        ],
        group="window",
    )


def divestment(result: Replication) -> Table:
    """Whether the model divests before recessions."""
    claimed, recessions = published.RECESSIONS_ANTICIPATED
    return Table(
        "divestment",
        "Does it divest before recessions?",
        f"The paper counts {claimed} of {recessions} recessions and states no rule. Both rules "
        "here are fixed in the code, whatever the data: a month passes if the mean position of "
        "the six months to it is below the mean of a stretch before those six. A recession counts "
        "if its NBER peak month can be tested. The p-value is the share of all circular shifts of "
        "the peak dates that pass at least as often; it is not adjusted for the number of rows.",
        result.divestment,
        [
            _WINDOW,
            label("rule", "Below the mean of", names.RULES),
            Column("hits", "Peaks passing", str),
            Column("events", "Peaks", str),
            percentage("base_rate", "All months passing"),
            _P_VALUE,
            Column("missed", "Peaks missed", _years, label=True),
        ],
        group="window",
    )


def correlations(result: Replication) -> Table:
    """How alike the windows' positions are."""
    return Table(
        "correlations",
        "Correlation of positions between windows",
        "Monthly positions, on the months that both windows cover.",
        result.correlations,
        [
            _WINDOW,
            label("other_window", "Other T"),
            percentage("correlation", "Ours"),
            percentage("published_correlation", "Published"),
        ],
    )


def importance(result: Replication) -> Table:
    """The numbers behind Figure 11."""
    return Table(
        "importance",
        "What is lost without each predictor",
        "Errors are Monte Carlo standard errors, from each draw's own loss. Published values are "
        "read from the paper's plot, for its four largest bars.",
        result.importance,
        [
            label("predictor", "Predictor", {k: f"{k}: {v}" for k, v in names.PREDICTORS.items()}),
            Column("r2_lost", "R² lost", _BASIS_POINTS),
            Column("r2_lost_error", "Error", _BASIS_POINTS),
            Column("published_r2_lost", "Published", blank_if_missing(_BASIS_POINTS)),
            Column("sharpe_lost", "Sharpe lost", _THOUSANDTHS),
            Column("sharpe_lost_error", "Error", _THOUSANDTHS),
            Column("published_sharpe_lost", "Published", blank_if_missing(_THOUSANDTHS)),
        ],
    )


def samples(result: Replication) -> Table:
    """The halves, lagged inflation, and the years after the paper."""
    return Table(
        "samples",
        "The complex model on other samples",
        f"The halves are the paper's, split after {published.LAST_MONTH_OF_FIRST_HALF}, and appear "
        "where the file covers both; it reports an information ratio about half as large in the "
        "second. Lagged inflation is run in the shortest window. Every row of a window uses the "
        "same draws."
        + ("" if result.later else " The file has under a year of data after the paper's sample."),
        result.samples,
        [
            _WINDOW,
            label("sample", "Sample", names.SAMPLES),
            label("start", "From"),
            label("end", "To"),
            Column("market_sharpe", "Sharpe of scaled market"),
            SHARPE,
            *ALPHA_COLUMNS,
        ],
        group="window",
    )


def _r_squared(value: float) -> str:
    return text.percent(value, digits=0 if abs(value) >= 10 else 1)


def _years(months: str) -> str:
    return ", ".join(month[:4] for month in months.split())
