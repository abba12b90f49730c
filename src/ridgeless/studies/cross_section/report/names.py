"""What the report calls things, which differs for ready-made factors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection

STATISTICS = {
    **{name: text.STATISTIC_NAMES[name] for name in ("sharpe", "expected_return", "volatility")},
    "hjd": "Pricing error (Hansen-Jagannathan)",
    "ic": "Rank IC",
    "ic_t": "t-statistic of the rank IC",
    "r2": "R² of returns less their period's mean",
}


def models(result: CrossSection) -> dict[str, str]:
    """Labels for legends and tables."""
    labels = {"headline": "Headline", "benchmark": "Benchmark"}
    if result.settings.ready_made:
        rival = "One penalty" if result.settings.is_universal else "No shrinkage"
        return labels | {"linear": rival, "market": "Equal weights"}
    return labels | {"linear": "Linear model", "market": "Equal-weighted market"}


def rivals(result: CrossSection) -> tuple[str, str]:
    """The linear model and the market, as a sentence names them."""
    if result.settings.ready_made and result.settings.is_universal:
        return "ridge with one penalty", "equal weights"
    if result.settings.ready_made:
        return "the portfolio without shrinkage", "equal weights"
    return "the linear model", "the equal-weighted market"


def subject(result: CrossSection) -> str:
    """What the verdict credits with any gain over the rivals."""
    if not result.settings.ready_made:
        return "the complex model"
    return "blending penalties" if result.settings.is_universal else "shrinkage"


def tested(result: CrossSection) -> str:
    """The portfolio whose alpha the verdict tests."""
    if result.is_cost_aware:
        return "its cost-blind portfolio"
    return "its portfolio (the headline)"


def on_paper(result: CrossSection) -> str:
    """A sentence on the portfolios of the curves and size groups, if they are not the one held."""
    if not (result.portfolio.has_limits or result.is_cost_aware):
        return ""
    held = "the long-only one" if result.portfolio.long_only else "the one"
    return (
        f" These are long-short portfolios, without limits and blind to costs, and not {held} that "
        "is held."
    )


def deciles_held(result: CrossSection) -> str:
    """A sentence on how forecasts are traded."""
    short = "" if result.portfolio.long_only else " and sells the bottom tenth"
    limits = ", as far as its limits allow" if result.portfolio.has_limits else ""
    return f" Where costs are ignored, the portfolio buys the top tenth{short}{limits}."


def holding(result: CrossSection) -> str:
    """The word for one of the things that the portfolio holds."""
    return "factor" if result.settings.ready_made else "stock"


def size_unit(result: CrossSection) -> str:
    """The word for what a model's size counts."""
    if result.settings.is_universal and not result.settings.ready_made:
        return "random feature"
    return "factor" if result.settings.method == "sdf" else "feature"
