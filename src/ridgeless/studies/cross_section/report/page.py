"""The page for a cross-sectional study."""

import os
from collections.abc import Mapping
from pathlib import Path

from ridgeless.report import text
from ridgeless.report.page import Block, Facts, Page, Section, write_html
from ridgeless.studies.cross_section.report import charts, names, tables
from ridgeless.studies.cross_section.report.findings import cross_section_findings
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.settings import describe_window

_SDF = (
    "Each random feature of the ranked characteristics weights the stocks, and so makes a factor. "
    "Ridge regression finds the mix of those factors that prices them best in the window: the "
    "stochastic discount factor (SDF). The linear model does the same with the characteristics "
    "themselves. An SDF's leverage is arbitrary, so both are traded with weights whose absolute "
    "values sum to 2, while the curves show the SDF as fitted."
)
_FACTORS = (
    "Ridge regression finds the mix of the factors that prices them best in the window: the "
    "stochastic discount factor (SDF). Smaller models take random subsets of the factors. An SDF's "
    "leverage is arbitrary, so it is traded with weights whose absolute values sum to 2, while the "
    "curves show it as fitted."
)
_POOLED = (
    "One ridge regression on random features of the ranked characteristics forecasts every "
    "stock's next return. The portfolio buys the top tenth and sells the bottom tenth. The linear "
    "model does the same with the characteristics themselves. The rank IC is the correlation of "
    "the forecasts' order with that of the returns, averaged over periods."
)


def cross_section_page(result: CrossSection, origin: Mapping[str, str] | None = None) -> Page:
    """`origin` has what only the caller knows, such as the file and the command."""
    settings, time = result.settings, result.history.indexes["time"]
    is_pooled, stocks = settings.method == "pooled", result.history["stocks"]
    method = _POOLED if is_pooled else _FACTORS if settings.ready_made else _SDF
    portfolios: list[Block] = [charts.growth_chart(result), tables.trading_table(result)]
    if is_pooled:
        portfolios[:0] = [charts.decile_chart(result), tables.spread_table(result)]
    if (groups := result.size_groups) is not None:
        portfolios.append(tables.size_table(groups))
    sections = [
        Section("The model", [method, tables.summary_table(result), tables.alpha_table(result)]),
        Section("Complexity", [charts.complexity_chart(result)]),
        Section("Portfolios", portfolios),
        Section("The next period", [tables.position_table(result)]),
        *([Section("How the data were read", result.notes)] if result.notes else []),
        Section("How to reproduce it", [Facts({**(origin or {}), **_settings(result)})]),
    ]
    return Page(
        "Stock selection by pooled forecasts" if is_pooled else "A large factor model",
        f"{text.counted(len(time), f'{settings.frequency} return')} out of sample, {time[0]} to "
        f"{time[-1]}, on {float(stocks.mean()):,.0f} {names.holding(result)}s on average",
        cross_section_findings(result),
        sections,
    )


def write_report(result: CrossSection, path: str | os.PathLike[str]) -> Path:
    """Write a self-contained HTML report, and return its path."""
    return write_html(cross_section_page(result), path)


def _settings(result: CrossSection) -> dict[str, str]:
    settings, provenance = result.settings, result.provenance
    switches = ("rerank", "scale_ridge", "refit", "precision", "cost")
    facts = {
        "Method": settings.method,
        "Characteristics": "" if settings.ready_made else ", ".join(settings.characteristics),
        "Test assets": ", ".join(settings.test_assets),
        "Gamma": text.gammas(settings.gamma),
        "Window": f"{describe_window(settings)} {settings.frequency} periods",
        "Sizes": "; ".join(map(text.model_size, settings.sizes)),
        "Ridge": "; ".join(map(text.penalty, settings.ridge)),
        "Draws": f"{settings.draws:,}, from seed {settings.seed}",
        "Switches": ", ".join(f"{name}={getattr(settings, name)}" for name in switches),
        "Device": provenance.device,
        "Versions": ", ".join(f"{name} {version}" for name, version in provenance.versions.items()),
    }
    return {name: value for name, value in facts.items() if value}
