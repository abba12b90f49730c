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
    if result.settings.ready_made:
        rival = "One penalty" if result.settings.is_universal else "No shrinkage"
        return {"headline": "Headline", "linear": rival, "market": "Equal weights"}
    return {"headline": "Headline", "linear": "Linear model", "market": "Equal-weighted market"}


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


def holding(result: CrossSection) -> str:
    """The word for one of the things that the portfolio holds."""
    return "factor" if result.settings.ready_made else "stock"


def size_unit(result: CrossSection) -> str:
    """The word for what a model's size counts."""
    if result.settings.is_universal and not result.settings.ready_made:
        return "random feature"
    return "factor" if result.settings.method == "sdf" else "feature"
