"""What a backtest shows, in plain words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import number

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study

_CLEAR_PEAK = 0.02
_NOT_SKILL = (
    "A rising curve is not evidence of skill. A larger model is less noisy, so in an asset that "
    "rose on average its Sharpe ratio can climb even if the predictors say nothing. The test is "
    "the alpha against holding."
)


def study_findings(study: Study) -> list[Finding]:
    """The comparison with holding, and the effect of size."""
    return [_against_holding(study), *_size(study)]


def _against_holding(study: Study) -> Finding:
    model, held = (float(cells["sharpe"]) for cells in (study.headline, study.market))
    verb = text.compared(model, held, "is above", "is level with", "is below")
    if math.isnan(model - held):
        verb = "cannot be compared with"
    scaled = ", both on volatility-scaled returns" if study.settings.scale_returns else ""
    return Finding(
        f"Before costs, the headline's Sharpe ratio {verb} that of holding.",
        f"The model has {number(model)} and holding has {number(held)}{scaled}.",
    )


def size_effect(study: Study) -> str:
    """A draw's mean Sharpe ratio at each end of the sizes, and at any clear peak between."""
    curve = sharpe_by_size(study)
    first, last = (
        f"{number(curve.iloc[i])} at size {text.model_size(curve.index[i])}" for i in (0, -1)
    )
    peak = ""
    if curve.max() > max(curve.iloc[0], curve.iloc[-1]) + _CLEAR_PEAK:
        peak = (
            f", having peaked in hindsight at {number(curve.max())} at size "
            f"{text.model_size(curve.idxmax())}"
        )
    return f"a single draw's Sharpe ratio averages {first} and {last}{peak}"


def sharpe_by_size(study: Study) -> pd.Series:
    """The Sharpe ratio at the largest ridge, averaged over draws."""
    return study.metrics["sharpe"].isel(ridge=-1).mean("draw").to_series()


def size_claim(curve: pd.Series) -> str:
    """How the largest model compares with the smallest, by their Sharpe ratios."""
    return f"{_size_comparison(curve)}."


def _size_comparison(curve: pd.Series) -> str:
    verb = text.compared(curve.iloc[-1], curve.iloc[0], "beats", "ties with", "trails")
    return f"The largest model {verb} the smallest"


def _size(study: Study) -> list[Finding]:
    """The finding on size, both draw by draw and for the averaged forecast.

    The two can disagree, since averaging small models over draws makes a larger one.
    """
    curve = study.ensemble["sharpe"].isel(ridge=-1).to_series()
    gain = curve.iloc[-1] - curve.iloc[0]
    if len(curve) == 1 or math.isnan(gain):
        return []
    single = sharpe_by_size(study)
    claim = size_claim(single)
    if claim != size_claim(curve):
        claim = (
            f"{_size_comparison(single)} draw by draw, but not once forecasts are averaged over "
            "draws."
        )
    caution = f" {_NOT_SKILL}" if gain > 0 or single.iloc[-1] > single.iloc[0] else ""
    evidence = (
        f"With the most shrinkage, {size_effect(study)}. Averaging forecasts gives "
        f"{number(curve.iloc[0])} and {number(curve.iloc[-1])}.{caution}"
    )
    return [Finding(claim, evidence)]
