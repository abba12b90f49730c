"""The tables of a cross-sectional report."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.tables import SHARPE, Column, Table, label, percentage
from ridgeless.studies.cross_section.report import names
from ridgeless.studies.cross_section.report.costs import describe_costs

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

_POSITIONS_SHOWN = 10
_RETURN = percentage("expected_return", "Return", 1)
_NET = Column("net_sharpe", "Net Sharpe")
_TURNOVER = Column("turnover", "Turnover", partial(text.number, spec=",.1f"))
_IC = (Column("ic", "Rank IC", partial(text.number, spec=".3f")), Column("ic_t", "t(IC)"))


def summary_table(result: CrossSection) -> Table:
    """The headline beside the linear model and the market."""
    note = (
        "Annual figures, before costs unless net. Turnover is the value traded in a year as a "
        f"multiple of capital. {describe_costs(result.portfolio)}"
    )
    if result.settings.method == "sdf" and not result.settings.is_universal:
        note += " The pricing error takes, at each date, the shrinkage that had priced best."
    if result.history["gross"].isnull().any():
        note += " The models that had to be trained start later than the scores."
    rows = _statistics(result)
    if "benchmark" in result.history:
        row = result.headline
        earned = row["net_expected_return"] - row["active_return"]
        sharpe = row["benchmark_sharpe"]
        benchmark = {"model": "benchmark", "sharpe": sharpe, "expected_return": earned}
        rows = pd.concat(
            [rows, pd.DataFrame([benchmark | {"volatility": earned / sharpe}])], ignore_index=True
        )
    return _table(
        "summary",
        "Out of sample",
        note,
        rows,
        [
            label("model", "Portfolio", names.models(result)),
            *(SHARPE, _NET, _RETURN, percentage("volatility", "Volatility", 1), _TURNOVER),
            Column("hjd", "Pricing error", partial(text.number, spec=".3f")),
            *_IC,
        ],
    )


def alpha_table(result: CrossSection) -> Table:
    """What the headline earns beyond each rival."""
    row = result.headline
    linear, market = names.rivals(result)
    rows = [(market, row["alpha"], row["alpha_t_hac"])]
    if "alpha_market" in row:
        rows = [(market, row["alpha_market"], row["alpha_market_t"])]
    if result.has_linear:
        rows.append((linear, row["alpha_linear"], row["alpha_linear_t"]))
        rows.append(("both at once", row["alpha_both"], row["alpha_both_t"]))
    note = "A year, before costs, from a regression on the returns of the rival."
    if result.is_cost_aware and result.entrants.is_outside:
        note += " These are the cost-blind portfolios, and not the one that is held."
    elif result.is_cost_aware:
        note += " The first row is of the portfolio held, and the others of the cost-blind ones."
    if result.settings.method == "pooled" and result.has_linear:
        note += " The linear model enters as its decile spread and in proportion to its forecasts."
    if "alpha_both_left_out" in row or "alpha_linear_left_out" in row:
        note += " The last two rows leave out periods of huge moves that would strengthen them."
    return Table(
        "alpha",
        "The headline's alpha",
        note,
        pd.DataFrame(rows, columns=["over", "alpha", "t"]),
        [label("over", "Over"), percentage("alpha", "Alpha", 1), Column("t", "Newey-West t")],
    )


def trading_table(result: CrossSection) -> Table:
    """What it takes to hold the portfolios."""
    beyond = " over the benchmark" if result.portfolio.long_only else ""
    note = f"After costs. The break-even cost, per unit traded, would leave no mean return{beyond}."
    if result.settings.method == "sdf":
        note += " Unscaled exposure is the mean sum of the SDF's own absolute weights."
    return _table(
        "trading",
        "Trading",
        note,
        _statistics(result).iloc[:-1],
        [
            label("model", "Portfolio", names.models(result)),
            percentage("net_expected_return", "Net return", 1),
            percentage("max_drawdown", "Worst drawdown"),
            percentage("break_even_cost", "Break-even cost", 2),
            Column("gross_exposure", "Exposure"),
            Column("sdf_exposure", "Unscaled exposure", partial(text.number, spec=",.3g")),
        ],
    )


def spread_table(result: CrossSection) -> Table:
    """The decile spreads under each weighting, and the fit of the forecasts."""
    note = "Annual, before costs."
    if "r2" in result.statistics:
        note += (
            " R² is of each stock's return less its period's mean, and then of the whole return "
            "against a forecast of zero."
        )
    return _table(
        "spreads",
        "Top decile less bottom decile",
        note,
        _statistics(result).iloc[:-1],
        [
            label("model", "Portfolio", names.models(result)),
            percentage("spread_return", "Equal: return", 1),
            Column("spread_sharpe", "Equal: Sharpe"),
            percentage("value_weighted_return", "Value: return", 1),
            Column("value_weighted_sharpe", "Value: Sharpe"),
            percentage("r2", "R²", 2),
            percentage("r2_zero", "R² against zero", 2),
        ],
    )


def size_table(groups: pd.DataFrame) -> Table:
    """The headline within each third by market value."""
    return _table(
        "size_groups",
        "By market value",
        "The same scores, not refitted, traded within each third of the stocks at formation. "
        "Both models are long and short here, without limits. All stocks pay the mean cost, though "
        "small ones cost more.",
        groups.reset_index(),
        [
            label("group", "Stocks", {name: name.capitalize() for name in groups.index}),
            *(SHARPE, _NET, _RETURN, _TURNOVER, *_IC),
            Column("linear_sharpe", "Linear Sharpe"),
            Column("market_sharpe", "Market Sharpe"),
        ],
    )


def next_weights(result: CrossSection) -> pd.DataFrame:
    """Every holding for the next period, best first."""
    table = result.next_weights.rename_axis(names.holding(result)).reset_index()
    table.insert(0, "period", str(result.next_period))
    return table


def position_table(result: CrossSection) -> Table:
    """The two ends of `next_weights`."""
    table = next_weights(result)
    holding = names.holding(result)
    note = "Weights are shares of capital. "
    if result.settings.method == "sdf":
        note += "The score is the SDF's own weight, before rescaling."
    elif not result.entrants.scores:
        note += "The score is the forecast return over the period's mean."
    count = len(table)
    if count > 2 * _POSITIONS_SHOWN:
        table = pd.concat([table.head(_POSITIONS_SHOWN), table.tail(_POSITIONS_SHOWN)])
        note = f"The {_POSITIONS_SHOWN} at each end of {count:,} {holding}s. {note}"
    return _table(
        "extreme_positions",
        f"Highest and lowest scores for {result.next_period}",
        note,
        table,
        [
            label(holding, holding.capitalize()),
            percentage("weight", "Weight", 2),
            Column("score", "Score", partial(text.number, spec=".3g")),
        ],
    )


def _statistics(result: CrossSection) -> pd.DataFrame:
    return result.statistics.to_dataframe().reset_index()


def _table(name: str, title: str, note: str, data: pd.DataFrame, shown: Sequence[Column]) -> Table:
    """A table with those of the `shown` columns that this method and these data give."""
    return Table(name, title, note, data, [column for column in shown if column.key in data])
