"""The last period of a portfolio, as a table of trades."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.studies.cross_section.monthly.report import NOTES
from ridgeless.studies.cross_section.portfolio.manager import Manager

# A solver leaves a position that it does not mean to change within this of where it was.
_DUST = 1e-9


def last_step(
    manager: Manager,
    is_cost_aware: bool,
    scores: np.ndarray,
    holdings: pd.Series | None,
    in_data: Sequence[str],
) -> tuple[pd.DataFrame, float]:
    """Each stock's score, weights and trade, best first, and the cost of those trades.

    `holdings` are real weights by stock, which take the place of the portfolio's own.
    `in_data` are the stocks that have a row in the last period, with a score or without.
    """
    terms = manager.terms
    known = pd.Index(terms.panel.stock_names)
    unknown = pd.Series(dtype=float)
    if holdings is not None:
        unknown = holdings[~holdings.index.isin(known) & (holdings != 0)]
        manager = replace(manager, holdings=np.append(holdings.reindex(known).fillna(0), unknown))
    portfolio = manager.aware() if is_cost_aware else manager.blind()
    opening, weights = portfolio.opening, portfolio.positions[-1].weights

    listed = pd.DataFrame(
        {
            "score": np.pad(scores, (0, len(weights) - len(scores)), constant_values=np.nan),
            "weight": weights,
            "held": opening.held,
            "note": np.where(opening.is_frozen, NOTES["halted"], ""),
        },
        known[opening.stocks],
    )
    departed = pd.Series(portfolio.held, known).drop(listed.index)
    departed = departed[departed != 0]
    is_unscored = departed.index.isin(in_data)
    kinds = {
        "unscored": departed[is_unscored],
        "departed": departed[~is_unscored],
        "unknown": unknown,
    }
    closed = [
        pd.DataFrame({"weight": 0.0, "held": held, "note": NOTES[kind]})
        for kind, held in kinds.items()
        if len(held)
    ]
    table = pd.concat([listed, *closed]).rename_axis("asset")
    trade = table["weight"] - table["held"]
    table.insert(3, "trade", trade.mask((trade.abs() < _DUST) & (table["weight"] != 0), 0.0))
    numbers = ["weight", "held", "trade"]
    table[numbers] += 0.0  # A negative zero would be written as -0.0.

    trades, rows = opening.trades(weights)
    cost = np.abs(trades) @ terms.cost[rows] + trades**2 @ terms.impact[rows]
    return table.sort_values("score", ascending=False, kind="stable"), float(cost)
