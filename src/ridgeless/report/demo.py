"""The demo's report: one backtest at two bandwidths, and the headline traded after costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from ridgeless.evaluation.trading import Trading
from ridgeless.report import text
from ridgeless.report.charts import Chart
from ridgeless.report.page import Facts, Finding, Page, Section
from ridgeless.report.study import curves_note, draw_statistic, settings_facts, span
from ridgeless.report.study_findings import sharpe_by_size, size_effect, study_findings
from ridgeless.report.tables import ALPHA_COLUMNS, SHARPE, Column, Table, label
from ridgeless.report.trading import trading_finding, trading_section
from ridgeless.studies.result import Study


@dataclass(frozen=True)
class Demo:
    """Backtests at the paper's gamma, which is the headline, and at the automatic one."""

    paper: Study
    auto: Study
    trading: Trading
    source: str

    @property
    def by_gamma(self) -> Mapping[str, Study]:
        """The studies under the names that readers see."""
        return {
            f"gamma {self.paper.settings.gamma:g}": self.paper,
            f"gamma auto ({self.auto.settings.gamma:.2f})": self.auto,
        }


def demo_page(demo: Demo) -> Page:
    """The whole report."""
    panels = [partial(_draw_sharpe, demo=demo, name=name) for name in demo.by_gamma]
    curves = Chart("complexity", "Sharpe ratio against size", curves_note(demo.paper), panels)
    facts = settings_facts(demo.paper).values | {
        "Gamma": text.listed(demo.by_gamma) + "; the first is the headline",
        "Data": demo.source,
    }
    sections = [
        Section("Size and shrinkage", [curves, sharpe_table(demo), _bandwidth_table(demo)]),
        trading_section(demo.trading),
        Section("Settings", [Facts(facts)]),
    ]
    subtitle = f"The US stock market's excess return: {span(demo.paper)}"
    return Page("Market timing with random features", subtitle, demo_findings(demo), sections)


def demo_findings(demo: Demo) -> list[Finding]:
    """The backtest's findings, with what the demo adds to them."""
    (first, _), (second, _) = demo.by_gamma.items()
    return [
        *study_findings(demo.paper),
        Finding(
            f"Those figures are for the paper's bandwidth, {first}.",
            f"With {second}, {size_effect(demo.auto)}. The headline's t-statistic of alpha is then "
            f"{text.number(float(demo.auto.headline['alpha_t_hac']))}.",
        ),
        trading_finding(demo.trading),
        Finding(
            "These are not the paper's predictors.",
            f"The demo uses {len(demo.paper.settings.predictors)} series that need no download. "
            "For the paper's 15 and its published figures, run: ridgeless replicate",
        ),
    ]


def sharpe_table(demo: Demo) -> Table:
    """A draw's mean Sharpe ratio by size, for each gamma, beside holding the market."""
    columns = {name: sharpe_by_size(study) for name, study in demo.by_gamma.items()}
    data = pd.DataFrame(columns).assign(holding=float(demo.paper.market["sharpe"])).reset_index()
    settings = demo.paper.settings
    return Table(
        "sharpe_by_size",
        f"Sharpe ratio by size at z = {text.penalty(settings.ridge[-1])}, "
        f"mean of {text.counted(settings.draws, 'draw')}",
        "Before costs, on volatility-scaled returns. The headline averages the draws' forecasts "
        "instead, so it can differ from the last row.",
        data,
        [
            Column("size", "Features", text.model_size),
            *(Column(name, name) for name in columns),
            Column("holding", "holding the market"),
        ],
    )


def _bandwidth_table(demo: Demo) -> Table:
    rows = [{"gamma": name, **study.headline.to_pandas()} for name, study in demo.by_gamma.items()]
    return Table(
        "headline",
        "The largest model with the most shrinkage",
        "The forecast averaged over draws, before costs. Gamma sets how fast the features change "
        "with the predictors; auto chooses it from the first training window.",
        pd.DataFrame(rows),
        [label("gamma", "Bandwidth"), SHARPE, *ALPHA_COLUMNS],
    )


def _draw_sharpe(ax: Axes, demo: Demo, name: str) -> None:
    draw_statistic(ax, demo.by_gamma[name], "sharpe", title=f"Sharpe ratio, {name}")
    # One scale for both panels, so that the eye can compare them.
    means = [study.metrics["sharpe"].mean("draw") for study in demo.by_gamma.values()]
    ax.update_datalim(
        [(2, float(f())) for mean in means for f in (mean.min, mean.max)], updatex=False
    )
    ax.autoscale_view()
