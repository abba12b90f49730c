"""The report of a table of forecasts: its trades, its explanations, then the paper's model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeless.errors import OptionError
from ridgeless.report import text
from ridgeless.report.charts import single_figure
from ridgeless.report.page import Facts, Page, Section
from ridgeless.stats.trading import TYPICAL_SHARPE, TYPICAL_YEARS
from ridgeless.studies.backtest.report.sections import size_section, span
from ridgeless.studies.evaluate.report import comparisons, trading
from ridgeless.studies.evaluate.report.costs import rule_in_options
from ridgeless.studies.evaluate.report.page import check_plot_name
from ridgeless.studies.evaluate.report.traded_findings import findings
from ridgeless.words import listing

if TYPE_CHECKING:
    from ridgeless.studies.evaluate.traded import TradedForecasts

_PAPER = "The paper's model"


def page(evaluation: TradedForecasts) -> Page:
    """The whole report."""
    headline = evaluation.headline
    rule = rule_in_options(evaluation.rule)
    sections = [
        trading.trading_section(evaluation, _rule_in_words(evaluation)),
        trading.model_costs(evaluation),
        *headline.sections(),
        *([] if evaluation.adaptive is None else [_rolling_section(evaluation)]),
        Section("How to reproduce it", [Facts(headline.facts() | {"Trading": rule})]),
    ]
    time = headline.table.index
    subtitle = (
        f"{text.counted(len(time), 'forecast')} of {headline.title}, "
        f"{text.date(time[0])} to {text.date(time[-1])}"
    )
    return Page(
        "Out-of-sample backtest", subtitle, findings(evaluation), sections, "adaptive_forecasts"
    )


def plot(evaluation: TradedForecasts, kind: str, ax: Axes | None) -> Figure:
    """One of the report's panels."""
    check_plot_name(kind)
    if kind in trading.PLOTS:
        return single_figure(lambda ax: trading.PLOTS[kind](ax, evaluation), ax)
    if kind == "importance":
        return single_figure(evaluation.headline.draw_importance, ax)
    if evaluation.rolling is None:
        raise OptionError(f"That plot is of the paper's model. {evaluation.why_no_rolling}")
    return evaluation.rolling.plot(kind, ax)


def _rolling_section(evaluation: TradedForecasts) -> Section:
    rolling = evaluation.rolling
    if rolling is None:
        return Section(_PAPER, [f"It could not run on these data. {evaluation.why_no_rolling}"])
    settings = rolling.study.settings
    introduction = (
        f"Ridge regression on random features of {listing(settings.predictors)}, "
        f"refitted on the last {settings.window} periods and "
        f"averaged over {text.counted(settings.draws, 'draw')} from seed {settings.seed}: "
        f"{span(rolling.study)}. From here on, the headline means its largest size with the most "
        f"shrinkage. {trading.rolling_rule_in_words(rolling)}"
    )
    parts = [size_section(rolling.study), *comparisons.sections(rolling)]
    return Section(_PAPER, [introduction, *(block for part in parts for block in part.blocks)])


def _rule_in_words(evaluation: TradedForecasts) -> str:
    rule = evaluation.rule
    timing = "The positions use nothing later than the forecasts do."
    if evaluation.headline.suspects:
        timing = "The forecasts seem to use later data, so nobody could have earned these returns."
    return (
        "The risk taken is in proportion to the forecast over its deviation. An expected Sharpe "
        f"ratio of {TYPICAL_SHARPE} gets {rule.volatility_target * 100:g}% annual volatility; if "
        f"those of the last {TYPICAL_YEARS} years were larger, their root mean square does. "
        f"{trading.limits_in_words(rule, evaluation.headline.timing.horizon)} The baseline is the "
        f"forecast of the mean alone, traded in the same way. {timing}"
    )
