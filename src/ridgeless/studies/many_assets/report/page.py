"""The page for many assets, whether a user's or those of `ridgeless everywhere`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.report.sections import settings_facts
from ridgeless.studies.evaluate.report.costs import costs_section, rule_in_options
from ridgeless.studies.many_assets.classes import Group
from ridgeless.studies.many_assets.report import charts, tables
from ridgeless.studies.many_assets.report.findings import is_tradable, panel_findings
from ridgeless.studies.many_assets.report.names import class_name

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation
_CONTROLS = (
    "Each asset is timed on its own, and the position is the forecast. Always long holds one unit "
    "of the scaled asset. The trailing mean bets on the mean return of the training window."
)
_SHIFTED = (
    " Shifted predictors are the same model with its predictors moved in a circle by half the "
    "sample. That is a placebo, not a strategy. It is no placebo for calendar predictors, such as "
    "the month: shifted, they still tell the season, so the control can earn what the model does "
    "and hide real skill."
)
_UNSHIFTED = " This report was made from a study alone; ridgeless.evaluate adds shifted predictors."
PORTFOLIOS = (
    "A class gives equal capital to each live asset's position, and is then scaled to the "
    "volatility target by its own last three years. Classes get equal capital while they are live."
)
_BY_CLASS = ("Predictors", "Timing")


def panel_page(result: PanelEvaluation) -> Page:
    """The report."""
    whole = result.by_class().iloc[-1]
    settings = result.study.settings
    controls = _CONTROLS + (_SHIFTED if "sharpe_shifted_largest" in whole else _UNSHIFTED)
    curves: list[Block] = [controls, charts.curves_chart(result, every_ridge=False)]
    curves += [tables.class_table(result), tables.lead_table(result)]
    if len(settings.ridge) > 1:
        curves.append(charts.curves_chart(result, every_ridge=True))
    shared = {k: v for k, v in settings_facts(result.study).values.items() if k not in _BY_CLASS}
    by_class = {class_name(name): _class_settings(group) for name, group in result.classes.items()}
    traded = []
    if is_tradable(result):
        portfolios = charts.growth_chart(result), tables.portfolio_table(result)
        traded.append(Section("Portfolios", [PORTFOLIOS, *portfolios]))
        traded.append(portfolio_costs(result))
    live = int((result.by_asset()["periods"] > 0).sum())
    return Page(
        "Many assets",
        f"{text.counted(live, 'asset')}, {settings.frequency} forecasts from "
        f"{text.date(whole['start'])} to {text.date(whole['end'])}",
        panel_findings(result),
        [
            Section("Complexity and its controls", curves),
            *traded,
            Section("Each asset", [tables.asset_table(result)]),
            Section(
                "How to reproduce it", [Facts(by_class), Facts(result.study.origin.facts | shared)]
            ),
        ],
    )


def portfolio_costs(result: PanelEvaluation) -> Section:
    """The section on costs, for the portfolio of all assets."""
    rule = next(iter(result.classes.values())).rule
    return costs_section(result.portfolio(), result._retrade, rule, result._periods_per_year)


def trading_fact(rule: TradingRule) -> str:
    """A class's trading rule, as a sentence."""
    return f"Trading: {rule_in_options(rule)}."


def _class_settings(group: Group) -> str:
    facts = settings_facts(group.study).values
    lines = [f"{name}: {facts[name]}." for name in _BY_CLASS]
    if group.study.is_tradable:
        lines.append(trading_fact(group.rule))
    return " ".join([group.description, *lines]).strip()
