"""The page for a cross-sectional study."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.page import Block, Facts, Page, Section
from ridgeless.studies.cross_section.report import charts, names, outside, tables
from ridgeless.studies.cross_section.report.costs import costs_section
from ridgeless.studies.cross_section.report.findings import cross_section_findings
from ridgeless.studies.cross_section.report.scores import score_sections
from ridgeless.studies.cross_section.settings import describe_window

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

_SDF = (
    "Each feature of the ranked characteristics weights the stocks, and so makes a factor. "
    "Ridge regression finds the mix of those factors that prices them best in the window: the "
    "stochastic discount factor (SDF). The linear model does the same with the characteristics "
    "themselves. An SDF's leverage is arbitrary, so both are traded {weights}, while the curves "
    "show the SDF as fitted."
)
_FACTORS = (
    "Ridge regression finds the mix of the factors that prices them best in the window: the "
    "stochastic discount factor (SDF). Smaller models take random subsets of the factors. An SDF's "
    "leverage is arbitrary, so it is traded {weights}, while the curves show it as fitted."
)
_POOLED = (
    "One ridge regression on many features of the ranked characteristics forecasts every "
    "stock's next return.{deciles} The linear model does the same with the characteristics "
    "themselves. The rank IC is the correlation of the forecasts' order with that of the returns, "
    "averaged over periods."
)
_HEADLINE = "The headline is the largest model, with every choice made from earlier periods."
_BLEND = (
    " The headline blends several penalties, in the shares that do best when each period of the "
    "window is left out in turn."
)
_LEVERAGE = " Only the first period has that exposure, and later ones follow the fit."
_METHODS = {"sdf": _SDF, "pooled": _POOLED}


def cross_section_page(result: CrossSection) -> Page:
    """The whole report."""
    settings = result.settings
    time = result.history.indexes["time"]
    stocks = result.history["stocks"]
    is_pooled = settings.method == "pooled"
    method = _FACTORS if settings.ready_made else _METHODS[settings.method]
    method = method.format(weights=_weights(result), deciles=names.deciles_held(result))
    is_outside = result.entrants.is_outside
    if is_outside:
        method = outside.method(result)
    if settings.keeps_leverage:
        method += _LEVERAGE
    if settings.is_universal:
        method += _BLEND
    if settings.horizon > 1:
        method += (
            f" The models learn from returns over {settings.horizon} periods, and the portfolios "
            f"of the last {settings.horizon} periods are held together."
        )
    if settings.execution_lag:
        method += f" Scores are traded {text.counted(settings.execution_lag, 'period')} late."
    portfolios: list[Block] = [tables.trading_table(result)]
    if is_pooled:
        portfolios.insert(0, tables.spread_table(result))
    groups = result.size_groups
    if groups is not None:
        portfolios.append(tables.size_table(groups))
    evidence: list[Block] = [
        charts.growth_chart(result),
        tables.summary_table(result),
        tables.alpha_table(result),
    ]
    model: list[Block] = [method]
    if not is_outside:
        model = [f"{method} {_HEADLINE}", charts.complexity_chart(result)]
    title = "Stock selection by pooled forecasts" if is_pooled else "A large factor model"
    sections = [
        Section("The result", evidence),
        *outside.rival_sections(result),
        *score_sections(result),
        Section("The model", model),
        Section("Portfolios", portfolios),
        costs_section(result),
        Section("The next period", [result.incomplete or tables.position_table(result)]),
    ]
    if result.notes:
        sections.append(Section("How the data were read", result.notes))
    sections.append(Section("How to reproduce it", [Facts(_settings(result))]))
    return Page(
        f"Stock selection by {result.entrants.model or 'given scores'}" if is_outside else title,
        f"{text.counted(len(time), f'{settings.frequency} return')} out of sample, {time[0]} to "
        f"{time[-1]}, on {float(stocks.mean()):,.0f} {names.holding(result)}s on average",
        cross_section_findings(result),
        sections,
    )


def _weights(result: CrossSection) -> str:
    """How an SDF's weights are scaled."""
    if result.portfolio.long_only:
        return "long only, with all capital in the best scores"
    less = ", or less where limits or costs require it" if names.on_paper(result) else ""
    return f"with weights whose absolute values sum to 2{less}"


def _settings(result: CrossSection) -> dict[str, str]:
    settings = result.settings
    provenance = result.provenance
    switches = ("rerank", "scale_ridge", "refit", "precision")
    facts = {
        "Method": settings.method,
        "Characteristics": "" if settings.ready_made else ", ".join(settings.characteristics),
        "Test assets": ", ".join(settings.test_assets),
        "Gamma": text.gammas(settings.gamma),
        "Window": f"{describe_window(settings)} {settings.frequency} periods",
        "Timing": f"horizon={settings.horizon}, execution_lag={settings.execution_lag}",
        "Sizes": "; ".join(map(text.model_size, settings.sizes)),
        "Ridge": "; ".join(map(text.penalty, settings.ridge)),
        "Draws": f"{settings.draws:,}, from seed {settings.seed}",
        "Switches": ", ".join(f"{name}={getattr(settings, name)}" for name in switches),
        "Device": provenance.device,
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
    }
    if result.entrants.is_outside:
        facts = {name: facts[name] for name in ("Characteristics", "Timing", "Versions")}
    return {name: value for name, value in (outside.facts(result) | facts).items() if value}
