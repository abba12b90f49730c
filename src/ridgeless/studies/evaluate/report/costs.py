"""The report's section on costs, for one asset or a portfolio of many."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ridgeless.options.costs import CAPITAL_MULTIPLES
from ridgeless.report import text
from ridgeless.report.costs import net_chart, room_chart
from ridgeless.report.page import Section
from ridgeless.report.text import number
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.stats.trading_rule import TradingRule

# It gives the headline's trades by period, with some of the trading options changed.
Retrade: TypeAlias = Callable[..., pd.DataFrame]

_AWARE = (
    "The position allows for its costs. It aims at the part of the forecast that lasts, and skips "
    "the trades that would not pay. It learns both from earlier periods alone."
)


def costs_section(
    trades: pd.DataFrame, retrade: Retrade, rule: TradingRule, periods_per_year: int
) -> Section:
    """Net against gross, and the room for higher costs and for more capital."""

    def sharpe(trades: pd.DataFrame) -> float:
        return float(sharpe_ratio(trades["net"].to_numpy(), periods_per_year))

    def turnover(trades: pd.DataFrame) -> str:
        return number(trades["traded"].mean() * periods_per_year, ",.1f")

    words = [f"The headline trades {turnover(trades)} times its capital a year."]
    if trades["gross"].sum() > 0:
        break_even = trades["gross"].sum() / trades["traded"].sum()
        words.append(f"It would break even at {text.percent(break_even, 2)} a trade.")
    blind = trades if rule.cost_aware is False else retrade(cost_aware=False)
    is_aware = not blind.equals(trades)
    history = trades
    if is_aware:
        history = trades.join(blind.add_prefix("blind_"))
        words.append(
            f"{_AWARE} Blind to costs, it would trade {turnover(blind)} times, and its Sharpe "
            f"ratio after costs would be {number(sharpe(blind))} in place of "
            f"{number(sharpe(trades))}."
        )
    capacity = None
    if rule.has_impact and rule.capital:
        amounts = pd.Index(rule.capital * np.array(CAPITAL_MULTIPLES), name="capital")
        capacity = pd.DataFrame(index=amounts)
        by_amount = [retrade(capital=amount) for amount in amounts]
        capacity["net_sharpe"] = list(map(sharpe, by_amount))
        capacity["net_return"] = [each["net"].mean() * periods_per_year for each in by_amount]
        if is_aware:
            blinded = (retrade(capital=amount, cost_aware=False) for amount in amounts)
            capacity["blind_net_sharpe"] = list(map(sharpe, blinded))
    charts = net_chart(history), room_chart(history, periods_per_year, capacity)
    return Section("Costs", [" ".join(words), *charts])


def costs_in_words(rule: TradingRule) -> str:
    """What a position pays, as a phrase."""
    parts = ["the asset's own cost of trading"]
    if rule.flat_cost is not None:
        parts = [f"{rule.flat_cost * 10_000:g} basis points of the value traded"]
    if rule.has_impact:
        parts.append(f"price impact at a capital of {rule.capital:,.0f}")
    if rule.borrow_fee != 0:
        parts.append("a fee on short positions")
    return text.listed(parts)


def rule_in_options(rule: TradingRule) -> str:
    """The rule as keywords, without those that play no part."""
    unused = ["impact"] if rule.traded_value is None else []
    values = {name: value for name, value in rule.values().items() if name not in unused}
    return ", ".join(f"{name}={value}" for name, value in values.items() if value is not None)
