"""The charts for many assets, each with a panel for each class."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ridgeless.report import text
from ridgeless.report.charts import BLUE, GREEN, ORANGE, Chart, single_figure
from ridgeless.report.plots import MARKET_LINE, date_axis, draw_curves, draw_growth, draw_zero
from ridgeless.studies.many_assets.report.names import STRATEGY_NAMES, class_name

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation
_LINES: dict[str, dict[str, Any]] = {
    "always_long": MARKET_LINE,
    "trailing_mean": {"color": GREEN, "linestyle": "--", "linewidth": 1.0},
    "shifted": {"color": ORANGE},
    "model": {"color": BLUE},
}
_SHARED_LINES: dict[str, dict[str, Any]] = {
    "always_long": MARKET_LINE,
    "baseline": _LINES["trailing_mean"],
    "rolling": {"color": ORANGE},
    "model": _LINES["model"],
}


def plot_class(result: PanelEvaluation, name: str, ax: Axes | None) -> Figure:
    """One class's curve beside its controls."""
    return single_figure(lambda ax: _draw_class(ax, result, name, every_ridge=False), ax)


def curves_chart(result: PanelEvaluation, every_ridge: bool) -> Chart:
    """The mean Sharpe ratio against size, at the largest ridge or at each."""
    settings = result.study.settings
    panels = [
        partial(_draw_class, result=result, name=n, every_ridge=every_ridge) for n in result.members
    ]
    largest = f"z = {text.penalty(settings.ridge[-1])}"
    if every_ridge:
        note = f"As above, with a colour per shrinkage z. Shifted predictors are at {largest}."
        return Chart("shrinkage", "Every shrinkage", note, panels, data=_curve_data(result))
    note = (
        f"Each asset's Sharpe ratio before costs at {largest}, averaged over "
        f"{text.counted(settings.draws, 'draw')} and then over assets. No portfolio earns this "
        "number. The band is two Monte Carlo errors, and says nothing of luck in the returns. "
        "Panels have their own scales."
    )
    if not settings.scale_features:
        note += " Features are not rescaled, so the same z shrinks a larger model less."
    return Chart("complexity", "Mean of Sharpe ratios against model size", note, panels)


def growth_chart(result: PanelEvaluation, names: dict[str, str] = STRATEGY_NAMES) -> Chart:
    """Each portfolio's cumulative return after costs."""
    strategies = result.summary().index.unique("strategy")
    net = {
        name: pd.DataFrame({s: result.portfolio(name, s)["net"] for s in strategies})
        for name in result.members
    }
    styles = _SHARED_LINES if "baseline" in strategies else _LINES
    lines = {s: line | {"label": names[s]} for s, line in styles.items() if s in strategies}

    def draw(ax: Axes, name: str) -> None:
        draw_growth(ax, net[name], result.trading(name).periods_per_year, lines)
        date_axis(ax)
        ax.set_ylabel("Sum of excess returns")
        ax.set_title(class_name(name), parse_math=False)

    return Chart(
        "portfolios",
        "Portfolios after costs",
        "Each line is rescaled with hindsight to 10% volatility a year.",
        [partial(draw, name=name) for name in net],
        data=pd.concat(net, names=["class", "time"]).reset_index(),
    )


def _draw_class(ax: Axes, result: PanelEvaluation, name: str, every_ridge: bool) -> None:
    curves, shifted = result.curves(name)
    row = result.by_class().loc[name]
    draw_curves(ax, curves if every_ridge else curves[:, -1:], result.study.settings.window)
    model = ax.lines[curves.sizes["ridge"] - 1 if every_ridge else 0]
    if not every_ridge:
        model.set(label="Model", color=BLUE, linewidth=1.9)
        for band in ax.collections:
            band.set_color(BLUE)
    if shifted is not None:
        style: dict[str, Any] = _LINES["shifted"] | {"label": STRATEGY_NAMES["shifted"]}
        style |= {"marker": model.get_marker(), "linestyle": model.get_linestyle()}
        ax.plot(model.get_xdata(), shifted[:, -1].mean("draw"), **style)
    for control in ("always_long", "trailing_mean"):
        sharpe = row.get(f"sharpe_{control}")
        if sharpe is not None:
            ax.axhline(sharpe, label=STRATEGY_NAMES[control], **_LINES[control])
    draw_zero(ax)
    ax.set_ylabel("Mean of Sharpe ratios")
    ax.set_title(f"{class_name(name)} ({row['assets']:,})", parse_math=False)


def _curve_data(result: PanelEvaluation) -> pd.DataFrame:
    tables = {
        (name, predictors): curves.mean("draw").to_dataframe("mean_sharpe")
        for name in result.members
        for predictors, curves in zip(("true", "shifted"), result.curves(name), strict=True)
        if curves is not None
    }
    return pd.concat(tables, names=["class", "predictors"]).reset_index()
