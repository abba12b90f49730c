"""A report's account of the refits: a longer window, the other bandwidth, fewer predictors."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ridgeless.errors import OptionError
from ridgeless.report import text
from ridgeless.report.charts import BLUE, Chart
from ridgeless.report.findings import Finding
from ridgeless.report.page import Block, Section
from ridgeless.report.plots import draw_zero
from ridgeless.report.tables import ALPHA_COLUMNS, SHARPE, Column, Table, label
from ridgeless.studies.backtest.report.sections import draw_statistic

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.evaluate.rolling import RollingEvaluation

_MOST_BARS = 16
_LONGEST_LABEL = 20
_ROOM_FOR_LABELS = 0.24
# The bundled font ends with Cyrillic; the table beside the chart has every name in full.
_FIRST_MISSING_GLYPH = "\u0500"


def by_gamma(evaluation: RollingEvaluation) -> dict[str, Study]:
    """The backtests at each gamma, under the names that readers see. The headline is first."""
    studies = {_gamma_name(evaluation.study, evaluation.gamma_is_auto): evaluation.study}
    for gamma, study in evaluation.other_gammas.items():
        studies[_gamma_name(study, gamma == "auto")] = study
    return studies


def _gamma_name(study: Study, is_auto: bool) -> str:
    gamma = study.settings.gamma
    return f"gamma auto ({gamma:.3g})" if is_auto else f"gamma {text.gammas(gamma)}"


def gamma_findings(evaluation: RollingEvaluation) -> list[Finding]:
    """The finding on the other bandwidths, if any was tried."""
    (first, _), *others = by_gamma(evaluation).items()
    results = [
        f"With {name}, the Sharpe ratio before costs is "
        f"{text.number(float(study.headline['sharpe']))} and the t-statistic of alpha "
        f"{text.number(float(study.headline['alpha_t_hac']))}."
        for name, study in others
    ]
    return [Finding(f"Those figures are for {first}.", " ".join(results))] if others else []


def sections(evaluation: RollingEvaluation) -> list[Section]:
    """A section for each kind of refit that was made."""
    windows = window_table(evaluation)
    blocks: dict[str, list[Block]] = {
        "Window": [] if windows is None else [windows],
        "Bandwidth": _bandwidth(evaluation),
        "Predictors": _predictors(evaluation),
    }
    return [Section(title, content) for title, content in blocks.items() if content]


def draw_importance(ax: Axes, evaluation: RollingEvaluation) -> None:
    """The Sharpe ratio lost without each predictor."""
    loss = _computed(evaluation.importance, "importance=True and two or more predictors")["sharpe"]
    names = [_bar_label(name, rank) for rank, name in enumerate(loss.index[:_MOST_BARS], 1)]
    ax.barh(range(len(names)), loss[:_MOST_BARS], color=BLUE, height=0.65)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(False, axis="y")
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.set_title("Sharpe ratio lost without it")


def draw_predictor_count(ax: Axes, evaluation: RollingEvaluation) -> None:
    """The headline's Sharpe ratio against the number of predictors."""
    sharpe = _computed(evaluation.by_predictor_count, "predictor_counts=True")["sharpe"]
    ax.plot(sharpe.index, sharpe, color=BLUE, marker="o", markersize=3)
    draw_zero(ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Predictors, in the order given")
    ax.set_title("Sharpe ratio")


def window_table(evaluation: RollingEvaluation) -> Table | None:
    """The headline beside the same model with a longer window."""
    if evaluation.longer_window is None:
        return None
    rows = [
        {
            "window": study.settings.window,
            "size": study.settings.sizes[-1],
            "draws": study.settings.draws,
            "periods": len(study.returns),
            **study.headline.to_pandas(),
        }
        for study in (evaluation.study, evaluation.longer_window)
    ]
    columns = [
        Column("window", "Window", "{:,}".format),
        Column("size", "Features", text.model_size),
        Column("draws", "Draws", "{:,}".format),
        Column("periods", "Forecasts", "{:,}".format),
    ]
    return Table(
        "windows",
        "The headline, and a longer window",
        "Before costs, with the most shrinkage. The longer window's forecasts begin later.",
        pd.DataFrame(rows),
        [*columns, SHARPE, *ALPHA_COLUMNS],
    )


def _bandwidth(evaluation: RollingEvaluation) -> list[Block]:
    studies = by_gamma(evaluation)
    if len(studies) == 1:
        return []
    means = [study.metrics["sharpe"].mean("draw") for study in studies.values()]
    extremes = [(2, float(end)) for mean in means for end in (mean.min(), mean.max())]

    def draw(ax: Axes, name: str) -> None:
        draw_statistic(ax, studies[name], "sharpe", title=f"Sharpe ratio, {name}")
        # One scale for all panels, so that the eye can compare them.
        ax.update_datalim(extremes, updatex=False)
        ax.autoscale_view()

    rows = [
        {"gamma": name, "draws": study.settings.draws, **study.headline.to_pandas()}
        for name, study in studies.items()
    ]
    note = (
        "Gamma sets how fast the features change with the predictors. The paper's 2 suits slow "
        "predictors, and auto is set from the first training window."
    )
    panels = [partial(draw, name=name) for name in studies]
    return [
        Chart("bandwidth", "Sharpe ratio against size", note, panels),
        Table(
            "gammas",
            "The largest model with the most shrinkage",
            "The forecast averaged over draws, before costs. The first row is the headline.",
            pd.DataFrame(rows),
            [label("gamma", "Bandwidth"), Column("draws", "Draws", str), SHARPE, *ALPHA_COLUMNS],
        ),
    ]


def _predictors(evaluation: RollingEvaluation) -> list[Block]:
    blocks: list[Block] = []
    model = "The headline model"
    if evaluation.subset_size != evaluation.study.settings.sizes[-1]:
        model = f"A model of {evaluation.subset_size:,} features"
    method = (
        f"{model} before costs, on {text.counted(evaluation.subset_draws, 'draw')} "
        "with the same gamma and random weights."
    )
    columns = [SHARPE, ALPHA_COLUMNS[0]]
    losses = evaluation.importance
    if losses is not None:
        data = losses.reset_index().assign(rank=range(1, len(losses) + 1))
        names = [Column("rank", "Rank", str, label=True), label("predictor", "Predictor")]
        caution = "A negative number means that the model did better without it, in hindsight."

        def draw(ax: Axes) -> None:
            left, bottom, width, height = ax.get_position().bounds
            ax.set_position((left + _ROOM_FOR_LABELS, bottom, width - _ROOM_FOR_LABELS, height))
            draw_importance(ax, evaluation)

        blocks += [
            Chart("importance", "Dropping each predictor", method, [draw]),
            Table("dropped", "What is lost without each", caution, data, [*names, *columns]),
        ]
    counts = evaluation.by_predictor_count
    if counts is not None:
        panel = partial(draw_predictor_count, evaluation=evaluation)
        title = "Performance against the number of predictors"
        blocks.append(Chart("predictor_count", title, method, [panel], data=counts.reset_index()))
    return blocks


def _computed(table: pd.DataFrame | None, needs: str) -> pd.DataFrame:
    if table is None:
        raise OptionError(f"This plot needs refits. Call ridgeless.evaluate with {needs}.")
    return table


def _bar_label(name: str, rank: int) -> str:
    if not name.isprintable() or max(name, default="") >= _FIRST_MISSING_GLYPH:
        return f"rank {rank}"
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
