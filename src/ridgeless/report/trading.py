"""A report's account of trading the headline forecast."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from ridgeless.evaluation.trading import Trading, TradingRule
from ridgeless.report import text
from ridgeless.report.charts import BLUE, Chart
from ridgeless.report.page import Finding, Section
from ridgeless.report.plots import MARKET_LINE, dates, draw_growth, draw_zero
from ridgeless.report.tables import ALPHA_COLUMNS, SHARPE, Table, label, percentage

_NAMES = {"gross": "Model, before costs", "net": "Model, after costs", "asset": "Buy and hold"}


def trading_finding(trading: Trading) -> Finding:
    """The position after costs against buying and holding."""
    sharpe = trading.statistics["sharpe"]
    turnover = trading.statistics.loc["net", "turnover"]
    verb = text.compared(sharpe["net"], sharpe["asset"], "beats", "ties with", "trails")
    return Finding(
        f"Traded with costs, the model {verb} buy-and-hold.",
        f"Its Sharpe ratio is {text.number(sharpe['gross'])} before costs and "
        f"{text.number(sharpe['net'])} after {_cost(trading.rule)}, against "
        f"{text.number(sharpe['asset'])} for the unscaled asset. It trades {turnover:.1f} times "
        "its capital a year.",
    )


def trading_section(trading: Trading) -> Section:
    """The rule, its statistics, and its returns and positions over time."""
    rule = trading.rule
    description = (
        "Each forecast is divided by the root mean square of the last year's forecasts, and sized "
        f"for {text.percent(rule.volatility_target)} annual volatility by the asset's volatility "
        f"over the year before. The position is capped at {rule.max_leverage:g} times capital, "
        f"long or short, and pays {_cost(rule)}. Nothing in the rule uses later data."
    )
    table = Table(
        "trading",
        "The headline model as a position in the asset",
        "Annualised excess returns. Alpha is against buying and holding the asset.",
        trading.statistics.reset_index(names="strategy"),
        [
            label("strategy", "Strategy", _NAMES),
            percentage("expected_return", "Return", 1),
            percentage("volatility", "Volatility", 1),
            SHARPE,
            *ALPHA_COLUMNS,
        ],
    )
    lines = {
        "net": {"color": BLUE, "label": _NAMES["net"]},
        "asset": MARKET_LINE | {"label": _NAMES["asset"]},
    }
    trades = trading.trades
    growth = partial(
        draw_growth, returns=trades, periods_per_year=trading.periods_per_year, lines=lines
    )
    chart = Chart(
        "trades",
        "Returns and positions",
        "The two return lines are rescaled with hindsight to the same volatility.",
        [growth, partial(_draw_position, position=trades["position"])],
        wide=True,
        data=trades.reset_index(),
    )
    return Section("After costs", [description, table, chart])


def _cost(rule: TradingRule) -> str:
    return f"{rule.cost * 10_000:g} basis points of the value traded"


def _draw_position(ax: Axes, position: pd.Series) -> None:
    ax.plot(dates(position.index), position, color=BLUE, linewidth=0.7)
    draw_zero(ax)
    ax.margins(x=0)
    ax.set_title("Position, as a share of capital")
