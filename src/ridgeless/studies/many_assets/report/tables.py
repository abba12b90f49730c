"""The tables by class, by strategy and by asset."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.tables import Column, Table, label, percentage
from ridgeless.studies.many_assets.report.findings import interval
from ridgeless.studies.many_assets.report.names import CLASS_NAMES, STRATEGY_NAMES

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation
_CLASS = label("class", "Class", CLASS_NAMES)
_SHARPE_HEADINGS = {
    "sharpe_smallest": "Smallest",
    "sharpe_largest": "Largest",
    "sharpe_shifted_smallest": "Shifted smallest",
    "sharpe_shifted_largest": "Shifted largest",
    "sharpe_trailing_mean": "Trailing mean",
    "sharpe_always_long": "Always long",
}


def class_table(result: PanelEvaluation) -> Table:
    """Each class's mean Sharpe ratios."""
    span = (Column("start", "From", text.date), Column("end", "To", text.date))
    return Table(
        "classes",
        "Mean of per-asset Sharpe ratios, before costs",
        "The smallest and the largest model have the most shrinkage. Their Sharpe ratios are "
        "averaged over draws, then over assets. Each control has the model's dates.",
        result.by_class().reset_index(),
        [_CLASS, Column("assets", "Assets", str), *_sharpe_columns(result), *span],
    )


def lead_table(result: PanelEvaluation) -> Table:
    """The model's lead over each control."""
    return _by_strategy(
        result,
        "controls",
        "The largest model against each control",
        "Before costs, with forecasts averaged over draws. The 95% intervals resample blocks of "
        "dates, the same for every asset, since assets move together.",
        {"mean_sharpe": "Mean of Sharpe ratios", "model_lead": "The model's lead"},
        [],
    )


def portfolio_table(result: PanelEvaluation, names: dict[str, str] = STRATEGY_NAMES) -> Table:
    """Each portfolio's statistics after costs."""
    return _by_strategy(
        result,
        "portfolio_statistics",
        "Sharpe ratio of the portfolio",
        "After costs, with 95% intervals. Turnover is the value traded in a year over capital. "
        "Alpha is measured against the portfolio that is always long.",
        {"portfolio_sharpe": "Portfolio Sharpe"},
        [
            Column("portfolio_gross_sharpe", "Before costs"),
            Column("portfolio_alpha_t_hac", "t(alpha)"),
            percentage("portfolio_volatility", "Volatility"),
            percentage("portfolio_max_drawdown", "Drawdown"),
            Column("portfolio_turnover", "Turnover", lambda value: text.number(value, ",.0f")),
        ],
        names,
    )


def asset_table(result: PanelEvaluation) -> Table:
    """Each asset's Sharpe ratios and alpha."""
    classes = [_CLASS] if len(result.classes) > 1 else []
    alpha = Column("alpha_t_hac", "t(alpha)")
    periods = Column("periods", "Periods", "{:,}".format)
    return Table(
        "assets",
        "Sharpe ratios by asset, before costs",
        "t(alpha) is the Newey-West t-statistic of the largest model's alpha on staying long. "
        "Chance alone puts one asset in 40 above 1.96.",
        result.by_asset().reset_index(),
        [*classes, label("asset", "Asset"), *_sharpe_columns(result), alpha, periods],
        group="class",
    )


def _sharpe_columns(result: PanelEvaluation) -> list[Column]:
    known = result.by_class().columns
    return [Column(key, heading) for key, heading in _SHARPE_HEADINGS.items() if key in known]


def _by_strategy(
    result: PanelEvaluation,
    name: str,
    title: str,
    note: str,
    intervals: dict[str, str],
    others: list[Column],
    names: dict[str, str] = STRATEGY_NAMES,
) -> Table:
    summary = result.summary()
    prefixes = (*intervals, *(column.key for column in others))
    data = summary.loc[:, summary.columns.str.startswith(prefixes)]
    columns = [_CLASS, label("strategy", "Strategy", names)]
    for key, heading in intervals.items():
        shown = summary.apply(interval, axis=1, key=key).where(summary[key].notna(), "")
        data = data.assign(**{f"{key}_text": shown})
        columns.append(Column(f"{key}_text", heading, str))
    return Table(name, title, note, data.reset_index(), [*columns, *others], group="class")
