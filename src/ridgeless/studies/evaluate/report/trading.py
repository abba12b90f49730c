"""A report's account of trading the forecasts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREEN, ORANGE, Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Section
from ridgeless.report.plots import MARKET_LINE, dates, draw_zero
from ridgeless.report.tables import ALPHA_COLUMNS, SHARPE, Column, Table, label, percentage
from ridgeless.report.text import number
from ridgeless.stats.selection import YEARS_BEFORE_CHOOSING
from ridgeless.stats.trading import drawdown, wealth
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.evaluate.report.costs import costs_in_words, costs_section

if TYPE_CHECKING:
    from ridgeless.studies.evaluate.result import Evaluation
    from ridgeless.studies.evaluate.rolling import RollingEvaluation

_NAMES = {
    "model": "Headline model",
    "baseline": "Baseline",
    "rolling": "Paper's model",
    "real_time": "Real-time choice",
    "linear": "Linear ridge",
    "trailing_mean": "Trailing mean",
    "historical_mean": "Historical mean",
    "buy_and_hold": "Buy and hold",
}
_LINES: dict[str, dict[str, Any]] = {
    "buy_and_hold": MARKET_LINE,
    "historical_mean": {"color": ORANGE, "linewidth": 0.9},
    "linear": {"color": GREEN, "linewidth": 0.9},
    "model": {"color": BLUE},
}
_LINES_BESIDE_A_BASELINE: dict[str, dict[str, Any]] = {
    "buy_and_hold": MARKET_LINE,
    "rolling": {"color": GREEN, "linewidth": 0.9},
    "baseline": {"color": ORANGE, "linewidth": 0.9},
    "model": {"color": BLUE},
}


def trading_findings(evaluation: RollingEvaluation) -> list[Finding]:
    """The position after costs against holding, and against the simpler forecasts."""
    sharpe = evaluation.summary()["sharpe"]
    if pd.isna(sharpe["model"]):
        return []
    simple = sharpe.drop(["model", "real_time", "buy_and_hold"])
    if (simple.round(2) < round(sharpe["model"], 2)).all():
        standing = "It is ahead of each simpler forecast."
    else:
        standing = "A simpler forecast does as well."
    rivals = text.listed(f"{number(value)} for {_NAMES[k].lower()}" for k, value in simple.items())
    return [
        against_holding(evaluation),
        Finding(
            standing,
            f"Traded alike, the Sharpe ratio is {rivals}. Choosing the model's settings in real "
            f"time gives {number(sharpe['real_time'])}.",
        ),
    ]


def against_holding(evaluation: Evaluation) -> Finding:
    """The position after costs against buy-and-hold."""
    table = evaluation.summary()
    model = table.loc["model"]
    held = table.loc["buy_and_hold", "sharpe"]
    verb = text.compared(model["sharpe"], held, "beats", "ties with", "trails")
    ruin = evaluation.strategies["model"].ruin
    ruined = "" if ruin is None else f" It loses all its capital in {text.date(ruin)}."
    return Finding(
        f"Traded with costs, the model {verb} buy-and-hold in this sample.",
        f"Its Sharpe ratio is {number(model['gross_sharpe'])} before costs and "
        f"{number(model['sharpe'])} after {costs_in_words(evaluation.rule)}, against "
        f"{number(held)}. The 95% interval of the difference is "
        f"{_interval(model, 'sharpe_gain')}. It trades {model['turnover']:.1f} times its "
        f"capital a year.{ruined}",
    )


def trading_section(evaluation: Evaluation, rule_in_words: str) -> Section:
    """Wealth and positions over time, the rule, and each strategy's statistics."""
    trades = evaluation.strategies["model"].trades
    chart = Chart(
        "trades",
        "Wealth, drawdown and positions",
        "Excess returns after costs, compounded: wealth is measured against holding cash.",
        [partial(f, evaluation=evaluation) for f in (draw_wealth, draw_drawdown, draw_position)],
        wide=True,
        data=trades.reset_index(),
    )
    tables = [strategy_table(evaluation), _test_table(evaluation)]
    return Section("After costs", [chart, rule_in_words, *tables, _decade_table(evaluation)])


def model_costs(evaluation: Evaluation) -> Section:
    """The section on the headline model's costs."""
    model = evaluation.strategies["model"]
    return costs_section(model.trades, evaluation._retrade, evaluation.rule, model.periods_per_year)


def strategy_table(evaluation: Evaluation) -> Table:
    """Every strategy as a position in the asset."""
    table = evaluation.summary()
    dates_note = "on the same dates"
    counts = []
    if "periods" in table and table["periods"].nunique() > 1:
        dates_note = "over each strategy's own periods, since the rolling models start later"
        counts = [Column("periods", "Periods", "{:,}".format)]
    return Table(
        "strategies",
        "Each strategy as a position in the asset, after costs",
        f"Annualised excess returns {dates_note}. Turnover is in times capital a year. The "
        "break-even cost, in basis points of the value traded, leaves a mean return of zero.",
        table.reset_index(),
        [
            label("strategy", "Strategy", _names(evaluation)),
            *counts,
            percentage("expected_return", "Return", 1),
            percentage("volatility", "Volatility", 1),
            SHARPE,
            percentage("max_drawdown", "Drawdown"),
            Column("turnover", "Turnover", partial(number, spec=".1f")),
            Column("break_even_cost", "Break-even (bp)", lambda cost: number(cost * 1e4, ",.0f")),
        ],
    )


def draw_wealth(ax: Axes, evaluation: Evaluation) -> None:
    """What one unit grows to, on a log scale. A ruined strategy's line ends."""
    names = tuple(_lines(evaluation))
    _draw_lines(ax, evaluation, names, lambda net: wealth(net).where(lambda w: w > 0))
    low, high = ax.dataLim.intervaly
    if high > 4 * low:
        ax.set_yscale("log")
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        ax.yaxis.set_minor_locator(NullLocator())
        ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: number(y, ",.6g")))
    ax.set_title("Wealth from one unit")


def draw_drawdown(ax: Axes, evaluation: Evaluation) -> None:
    """The fall from the peak so far."""
    _draw_lines(ax, evaluation, ("buy_and_hold", "model"), drawdown)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_title("Drawdown")


def draw_position(ax: Axes, evaluation: Evaluation) -> None:
    """The headline model's position."""
    position = evaluation.strategies["model"].trades["position"]
    ax.plot(dates(position.index), position, color=BLUE, linewidth=0.7)
    draw_zero(ax)
    ax.margins(x=0)
    ax.set_title("Position, as a share of capital")


PLOTS = {"wealth": draw_wealth, "drawdown": draw_drawdown, "position": draw_position}


def _draw_lines(
    ax: Axes,
    evaluation: Evaluation,
    names: tuple[str, ...],
    curve: Callable[[pd.Series], pd.Series],
) -> None:
    for name in names:
        if name in evaluation.strategies:
            net = evaluation.strategies[name].trades["net"]
            style = _lines(evaluation)[name]
            ax.plot(dates(net.index), curve(net), label=_names(evaluation)[name], **style)
    ax.margins(x=0)


def _lines(evaluation: Evaluation) -> dict[str, dict[str, Any]]:
    return _LINES_BESIDE_A_BASELINE if "baseline" in evaluation.strategies else _LINES


def _names(evaluation: Evaluation) -> dict[str, str]:
    if evaluation.model == "rolling":
        return _NAMES
    own = {"adaptive": "Adaptive model", "forecasts": "Your forecasts"}
    return _NAMES | {
        "model": own.get(evaluation.model, evaluation.model),
        "real_time": "Paper's, best so far",
        "linear": "Paper's, linear",
    }


def limits_in_words(rule: TradingRule, horizon: int) -> str:
    """The sentences that every position rule ends with."""
    staggered = f"The position averages the last {horizon} of these. " if horizon > 1 else ""
    return (
        f"{staggered}The position is capped at {rule.max_leverage:g} times capital, "
        f"{'long only' if rule.long_only else 'long or short'}, and pays {costs_in_words(rule)}."
    )


def rolling_rule_in_words(evaluation: RollingEvaluation) -> str:
    """How the rolling model's forecasts become positions."""
    rule = evaluation.rule
    horizon = evaluation.study.settings.horizon
    among = "gamma, window, size and shrinkage" if evaluation.candidates else "size and shrinkage"
    return (
        "Each forecast is divided by the root mean square of the last year's forecasts, and sized "
        f"for {rule.volatility_target * 100:g}% annual volatility by the asset's volatility over "
        f"the year before. {limits_in_words(rule, horizon)} "
        f"The real-time choice takes the {among} with the best out-of-sample Sharpe ratio so far, "
        f"and the headline until there are {YEARS_BEFORE_CHOOSING} years to judge by. Nothing here "
        "uses later data."
    )


def _test_table(evaluation: Evaluation) -> Table:
    table = evaluation.summary()
    intervals = {
        f"{name}_interval": table.apply(_interval, axis=1, name=name)
        for name in ("sharpe", "sharpe_gain")
    }
    return Table(
        "tests",
        "How sure the differences are",
        "Intervals are 95%, from a block bootstrap of the returns after costs. Alpha is against "
        "holding the asset. R² and Clark-West compare forecasts with the historical mean.",
        table.assign(**intervals).reset_index(),
        [
            label("strategy", "Strategy", _names(evaluation)),
            Column("sharpe_interval", "Sharpe", str),
            Column("sharpe_gain_interval", "Sharpe less holding's", str),
            Column("alpha_t_hac", "Newey-West t(alpha)"),
            percentage("r2_historical", "R²", 1),
            Column("clark_west_t", "Clark-West t"),
        ],
    )


def _decade_table(evaluation: Evaluation) -> Table:
    return Table(
        "decades",
        "The headline model by decade, after costs",
        "The first and last decade may be partial.",
        evaluation.by_decade().reset_index(),
        [
            Column("decade", "Decade", "{}s".format, label=True),
            Column("periods", "Periods", "{:,}".format),
            percentage("expected_return", "Return", 1),
            SHARPE,
            Column("buy_and_hold", "Sharpe of holding"),
            *ALPHA_COLUMNS[::2],  # Without the t-statistic that ignores autocorrelation.
        ],
    )


def _interval(row: pd.Series, name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return text.MISSING if pd.isna(low) else f"{number(low)} to {number(high)}"
